//! The checks, one to a file, and the order in which they run. Only this module concludes that evidence passes.

pub(crate) mod artifacts;
mod attempts;
mod canary;
mod change;
mod coverage;
mod findings;
mod fingerprint;
mod freshness;
mod identity;
mod inclusion;
mod isolation;
mod outcome;
mod report;
mod scanner;
mod scope;
mod target;

use std::collections::BTreeSet;

use anyhow::Result;
use scanseal_scanners::{Locator, Record, Scan};
use scanseal_schemas::manifest::Manifest;
use scanseal_schemas::observations::Observations;
use scanseal_schemas::policy::ScannerRule;
use scanseal_schemas::receipt::{Contents, Receipt};
use scanseal_schemas::verdict::{Code, Note, NoteCode, Reason, Verdict};

use crate::judgement::Tally;
use crate::{Authentic, Case, Evidence, History, Judgement, Trust};

/// Judges a change by all the evidence for it.
pub fn verify(case: &Case, evidence: &[Evidence], trust: &Trust, history: Option<&History>) -> Result<Judgement> {
    let mut tally = Tally::default();
    if change::check(case, &mut tally)? == change::Needs::NoScan {
        return Ok(tally.conclude(Verdict::NotApplicable, change::NOTHING_TO_SCAN.into()));
    }
    let judged = examine_all(case, evidence, trust, history, &mut tally)?;
    identity::check_pins_were_met(case, &mut tally);
    scanner::check_required(case, &judged, &mut tally);
    if history.is_none() && !judged.is_empty() {
        let message = "No ledger was given, so later attempts and earlier findings were not looked for.";
        tally.note(Note::new(NoteCode::LedgerNotConsulted, message));
    }
    Ok(conclude(case, tally))
}

/// Judges one scanner's evidence as its signer sees it: other scanners are not asked for, and no ledger is consulted.
pub fn self_check(case: &Case, evidence: Evidence, trust: &Trust) -> Result<Judgement> {
    let mut tally = Tally::default();
    if change::check(case, &mut tally)? == change::Needs::NoScan {
        return Ok(tally.conclude(Verdict::NotApplicable, change::NOTHING_TO_SCAN.into()));
    }
    let judged = examine_all(case, &[evidence], trust, None, &mut tally)?;
    if judged.iter().all(|name| !scanner::is_required(case, name)) {
        return Ok(tally.conclude(Verdict::NotApplicable, "This scanner answers for no file of this change.".into()));
    }
    Ok(conclude(case, tally))
}

/// Returns the names of the scanners that have an authentic receipt.
fn examine_all(
    case: &Case,
    evidence: &[Evidence],
    trust: &Trust,
    history: Option<&History>,
    tally: &mut Tally,
) -> Result<BTreeSet<String>> {
    let (mut scanners, mut digests) = (BTreeSet::new(), BTreeSet::new());
    for evidence in evidence {
        let (bundle, authentic) = match evidence.bundle().and_then(|bundle| Ok((bundle, trust.authenticate(bundle)?))) {
            Ok(signed) => signed,
            Err(reason) => {
                tally.object(reason);
                continue;
            }
        };
        let receipt = authentic.receipt();
        scanners.insert(receipt.scanner.name.clone());
        tally.receipts.push(authentic.summary());
        identity::check(case, &authentic, tally);
        if !evidence.is_unsigned() {
            inclusion::check(case, evidence, bundle, trust, history, tally)?;
        }
        artifacts::check_nothing_is_unbound(receipt, evidence, tally);
        let is_intact = artifacts::check(receipt, &evidence.folder, tally);
        let Some(scanned) = freshness::check(case, receipt, tally)? else { continue };
        if is_intact
            && digests.insert(authentic.digest())
            && let Some(manifest) = scope::check(case, receipt, scanned, &evidence.folder, tally)?
        {
            examine_scan(
                case,
                &authentic,
                &manifest,
                &evidence.folder,
                history.map(|history| (history, trust)),
                tally,
            )?;
        }
    }
    Ok(scanners)
}

/// Judges the receipts of a change that has landed, which were found by its change set. Its PR, run, head, base and
/// age are in the past, and are not compared.
pub(crate) fn verify_landed(
    case: &Case,
    receipts: &[&Authentic],
    trust: &Trust,
    history: &History,
) -> Result<Judgement> {
    let mut tally = Tally::default();
    if change::check(case, &mut tally)? == change::Needs::NoScan {
        return Ok(tally.conclude(Verdict::NotApplicable, change::NOTHING_TO_SCAN.into()));
    }
    let contents = history.ledger.contents();
    for authentic in receipts {
        let receipt = authentic.receipt();
        tally.receipts.push(authentic.summary());
        if artifacts::check(receipt, &contents, &mut tally)
            && let Some(manifest) = scope::check_landed(case, receipt, &contents, &mut tally)
        {
            let then = Case { now: receipt.ended_at, ..*case };
            examine_scan(&then, authentic, &manifest, &contents, Some((history, trust)), &mut tally)?;
        }
    }
    let judged = receipts.iter().map(|authentic| authentic.receipt().scanner.name.clone()).collect();
    scanner::check_required(case, &judged, &mut tally);
    Ok(conclude(case, tally))
}

/// An authentic receipt with its bound files read again.
pub(crate) struct Reading<'a> {
    receipt: &'a Receipt,
    manifest: &'a Manifest,
    rule: ScannerRule,
    observations: Observations,
    /// One for each try.
    scans: Vec<Scan>,
    locator: Locator,
}

impl<'a> Reading<'a> {
    fn new(
        receipt: &'a Receipt,
        manifest: &'a Manifest,
        rule: ScannerRule,
        contents: &dyn Contents,
    ) -> Result<Self, Reason> {
        let observations = artifacts::observations(receipt, contents)?;
        let scans = (1..=receipt.tries.len() as u32).map(|number| {
            let files: Vec<_> = receipt.files.iter().filter(|file| file.of_try == Some(number)).collect();
            scanseal_scanners::read(&files, contents)
        });
        let paths = manifest.files.iter().chain(&manifest.configuration).map(|entry| &entry.path);
        let locator = Locator::new(&observations.scope_root, paths.chain(observations.canary_path()));
        Ok(Self { receipt, manifest, rule, scans: scans.collect(), observations, locator })
    }

    fn name(&self) -> &str {
        &self.receipt.scanner.name
    }

    /// The findings of every try count, however it ended.
    fn records(&self) -> impl Iterator<Item = &Record> {
        self.scans.iter().flat_map(|scan| &scan.records)
    }
}

/// The checks on what the scanner did, for a receipt that is known to be about this change.
fn examine_scan(
    case: &Case,
    authentic: &Authentic,
    manifest: &Manifest,
    contents: &dyn Contents,
    history: Option<(&History, &Trust)>,
    tally: &mut Tally,
) -> Result<()> {
    let receipt = authentic.receipt();
    let read = |rule| Reading::new(receipt, manifest, rule, contents);
    let reading = match scanner::rule(case, receipt).and_then(read) {
        Ok(reading) => reading,
        Err(reason) => {
            tally.object(reason);
            return Ok(());
        }
    };
    if let Some((history, trust)) = history {
        attempts::check_superseded(receipt, history, trust, tally)?;
    }
    scope::check_unmodified(&reading, tally);
    target::check(&reading, tally);
    scanner::check(case, &reading, tally)?;
    let classified = findings::check(case, &reading, tally)?;
    if scanner::is_required(case, reading.name()) {
        isolation::check(&reading, tally);
        if let Some(scan) = outcome::check(&reading, tally) {
            scanner::check_version(&reading, scan, tally);
            isolation::check_transport(&reading, scan, tally);
            coverage::check(&reading, scan, tally);
            canary::check(&reading, scan, tally);
            report::check(case, &reading, scan, tally)?;
            if let Some((history, trust)) = history {
                attempts::check_conflict(case, authentic, &reading, &classified, history, trust, tally)?;
            }
        }
    }
    tally.findings.extend(classified);
    Ok(())
}

fn conclude(case: &Case, mut tally: Tally) -> Judgement {
    coverage::let_one_scanner_suffice(case, &mut tally);
    // A pass needs positive evidence, so a path through the checks that looked at no file cannot end in one.
    if tally.reasons.is_empty() && !tally.files.iter().any(|file| file.covered) {
        tally.object(Reason::new(Code::CoverageMissing, "No scan covered any file.", "Scan again."));
    }
    let scanners: BTreeSet<_> = tally.files.iter().map(|file| file.scanner.as_str()).collect();
    let covered: BTreeSet<_> = tally.files.iter().filter(|file| file.covered).map(|file| &file.path).collect();
    let summary = format!(
        "{} covered {} of {} at {}, with no blocking finding.",
        Vec::from_iter(scanners).join(" and "),
        covered.len(),
        crate::render::count(case.scope.manifest.admitted().count(), "admitted file"),
        case.scope.revisions.head.commit.short(),
    );
    tally.conclude(Verdict::Pass, summary)
}
