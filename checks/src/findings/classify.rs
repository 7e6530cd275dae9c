//! Gives each finding its class.

use jiff::Timestamp;
use scanseal_schemas::RepoPath;
use scanseal_schemas::manifest::Manifest;
use scanseal_schemas::policy::definition::{Blocks, Definition};
use scanseal_schemas::policy::{Policy, Suppressed};
use scanseal_schemas::verdict::full::{FullFinding, FullNote};
use scanseal_schemas::verdict::{Class, Finding};

use super::anchor::{Anchor, Bearing, Tree};
use super::fingerprint::Fingerprints;
use super::pairing::{Age, Comparison};
use super::waivers::{Claim, Waivers};
use super::{message, text};
use crate::facts::{BaseScan, Filed, Reported};

pub(crate) struct Classified<'a> {
    pub(crate) filed: &'a Filed,
    pub(crate) full: FullFinding,
    pub(crate) fingerprints: Fingerprints,
    pub(super) waiver_note: Option<FullNote>,
}

impl Classified<'_> {
    pub(crate) fn class(&self) -> Class {
        self.full.finding.class
    }
}

/// Every finding but the canary's, in the order of their paths.
pub(crate) fn classify<'a>(
    policy: &Policy,
    now: Timestamp,
    scanner: &'a Definition,
    manifest: &'a Manifest,
    reported: &'a Reported,
) -> Vec<Classified<'a>> {
    let tree = |sources, canary, is_merge_base| Tree {
        scanner,
        manifest,
        canary,
        texts: text::texts(sources, manifest, scanner),
        is_merge_base,
    };
    let head = tree(&reported.sources, reported.canary.as_ref(), false);
    let base = tree(&reported.old_sources, None, true);
    let mut waivers = Waivers::of(policy, now, &head, &base);

    let mut found: Vec<_> = reported.filed.iter().map(|filed| (filed, head.anchor(filed))).collect();
    found.retain(|(_, anchor)| anchor.bearing != Bearing::Canary);
    found.sort_by_key(|(_, anchor)| (anchor.entry.map(|entry| &entry.path), anchor.place.map(|place| place.line)));
    let ages = ages(&found, reported, &head, &base, &waivers);

    let mut classified: Vec<_> =
        found.iter().zip(&ages).map(|((filed, anchor), age)| describe(&head, reported, filed, anchor, *age)).collect();
    if waivers.is_empty() {
        return classified;
    }
    let mut old_first: Vec<_> =
        (0..found.len()).filter(|&index| classified[index].class() != Class::Withdrawn).collect();
    old_first.sort_by_cached_key(|&index| {
        (classified[index].class() != Class::Baseline, head.is_touched(found[index].0, &found[index].1))
    });
    for index in old_first {
        let one = &mut classified[index];
        let path = one.full.finding.path.as_ref();
        let claim = Claim {
            filed: one.filed,
            anchor: &found[index].1,
            path,
            fingerprints: &one.fingerprints,
            age: ages[index],
        };
        if let Some(ruling) =
            waivers.rule_on(&claim).filter(|_| matches!(one.class(), Class::Blocking | Class::Unbound))
        {
            one.full.finding.class = if ruling.is_waived { Class::Waived } else { one.class() };
            one.waiver_note = Some(ruling.note);
        }
    }
    classified
}

/// `None` for each finding, unless the policy asks for a comparison and the merge base's scan finished.
fn ages<'a>(
    found: &[(&'a Filed, Anchor<'a>)],
    reported: &'a Reported,
    head: &'a Tree<'a>,
    base: &'a Tree<'a>,
    waivers: &Waivers,
) -> Vec<Option<Age>> {
    let (Blocks::New, BaseScan::Finished(at_base)) = (head.scanner.blocks, &reported.base) else {
        return vec![None; found.len()];
    };
    let is_waived = |filed: &Filed, anchor: &Anchor| {
        let path = path_of(anchor);
        let fingerprints = Fingerprints::of(base, filed, anchor, path.as_ref(), reported.change_set);
        waivers.name(&Claim { filed, anchor, path: path.as_ref(), fingerprints: &fingerprints, age: None })
    };
    let tip = &text::texts(&reported.tip_sources, head.manifest, head.scanner);
    let comparison = Comparison { head, base, tip, renames: &reported.renames, is_waived: &is_waived };
    comparison.ages(found, at_base).into_iter().map(Some).collect()
}

/// The finding as it stands before any waiver.
fn describe<'a>(
    head: &Tree,
    reported: &Reported,
    filed: &'a Filed,
    anchor: &Anchor,
    age: Option<Age>,
) -> Classified<'a> {
    let scanner = head.scanner;
    let class = match anchor.bearing {
        _ if filed.withdrawn.is_some() => Class::Withdrawn,
        Bearing::Outside if filed.self_negating => Class::SelfNegating,
        _ if age == Some(Age::Old) => Class::Baseline,
        Bearing::Unchanged if scanner.blocks != Blocks::New => Class::Baseline,
        _ if filed.suppressed && scanner.rule.suppressed == Suppressed::Allow => Class::Suppressed,
        _ if filed.severity < scanner.rule.fail_on => Class::BelowThreshold,
        Bearing::Changed | Bearing::Unchanged => Class::Blocking,
        Bearing::Outside | Bearing::Canary => Class::Unbound,
    };
    let path = path_of(anchor);
    let fingerprints = Fingerprints::of(head, filed, anchor, path.as_ref(), reported.change_set);
    let shows_v2 =
        head.manifest.rules > 1 && (fingerprints.needs_v2 || (scanner.blocks == Blocks::New && !scanner.is_agent()));
    let may_quote = class == Class::Blocking;
    let source = head.lines(filed, anchor).filter(|_| may_quote).and_then(|(text, first, _)| text.line(first));
    let finding = Finding {
        fingerprint: if shows_v2 { fingerprints.v2.clone() } else { fingerprints.v1.clone() },
        scanner: scanner.name().into(),
        rule: filed.rule.clone(),
        severity: filed.severity,
        class,
        path,
        line: anchor.place.and_then(|place| place.line),
        title: message::title_to_show(filed),
    };
    let end_line = anchor.place.and_then(|place| place.end_line);
    let full = FullFinding { finding, end_line, package: message::package(scanner, filed), source };
    Classified { filed, full, fingerprints, waiver_note: None }
}

/// In the repository's spelling, or the scanner's if the file is unknown.
fn path_of(anchor: &Anchor) -> Option<RepoPath> {
    let as_spelled = || anchor.place.map(|place| RepoPath::new(place.spelling.as_bytes()));
    anchor.entry.map(|entry| entry.path.clone()).or_else(as_spelled)
}
