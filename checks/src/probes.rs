//! A read shows that a file was opened. A reported probe shows that it was understood.

use std::collections::HashMap;

use scanseal_schemas::RepoPath;
use scanseal_schemas::manifest::{Entry, SourceClass};

use crate::facts::{Filed, Location, Scan};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ProbeResult {
    NoProbe,
    Reported,
    Missed,
}

type ByFile<'a> = HashMap<&'a RepoPath, Vec<(&'a Filed, &'a Location)>>;

pub(crate) struct Probes<'a> {
    scan: &'a Scan,
    plain: ByFile<'a>,
    probed: ByFile<'a>,
}

impl<'a> Probes<'a> {
    pub(crate) fn of(scan: &'a Scan) -> Self {
        match scan.probe_scan.as_ref().filter(|probes| probes.unfinished.is_none()) {
            Some(probes) => Self { scan, plain: by_file(scan.reported.of_last_try()), probed: by_file(&probes.filed) },
            None => Self { scan, plain: HashMap::new(), probed: HashMap::new() },
        }
    }

    pub(crate) fn result(&self, entry: &Entry) -> ProbeResult {
        // `scanner::check_method` has compared these with the policy's.
        let Some(probe) = self.scan.observed.method.probes.iter().find(|probe| probe.names(&entry.path)) else {
            return ProbeResult::NoProbe;
        };
        let first_line = self.scan.probe_scan.as_ref().and_then(|probes| probes.first_lines.get(&entry.path));
        let (Some(&first_line), Some(found)) = (first_line, self.probed.get(&entry.path)) else {
            return ProbeResult::Missed;
        };
        let plain = self.plain.get(&entry.path).map_or(&[][..], Vec::as_slice);
        let answers = |(filed, place): &(&Filed, &Location)| {
            let of_its_rule =
                |all: &[(&Filed, &Location)]| all.iter().filter(|(other, _)| other.rule == filed.rule).count();
            let has_no_line = match place.line {
                None => probe.rule.is_some() || entry.class == SourceClass::Dependencies,
                Some(line) => line == 1 && entry.class == SourceClass::Dependencies,
            };
            !filed.suppressed
                && probe.rule.as_ref().is_none_or(|rule| *rule == filed.rule)
                && (has_no_line || place.end_line.or(place.line) >= Some(first_line))
                // A finding that the file has anyway, such as one at its last line, moves onto the probe.
                && of_its_rule(found) > of_its_rule(plain)
        };
        if found.iter().any(answers) { ProbeResult::Reported } else { ProbeResult::Missed }
    }

    /// A message and a hint for the files whose probes were missed.
    pub(crate) fn explain(&self) -> (String, String) {
        let name = self.scan.name();
        match self.scan.probe_scan.as_ref().map(|probes| &probes.unfinished) {
            None => (
                format!("The probes of these files were missed, as {name} was not run on them."),
                "Scan with `scanseal check` or `run`, under the policy that the verifier uses.".into(),
            ),
            Some(Some(why)) => (
                format!("The probes of these files were missed, as the scan with them did not finish: {why}"),
                "Scan again. If this stays, check that the probe's text is valid at the end of such a file.".into(),
            ),
            Some(None) => (
                format!("{name} read these files, but their probe was missed: it did not report a known-bad line."),
                "Look for a file-wide suppression, an odd encoding, a build tag, or settings that turn the probe's \
                 rule off. If the scanner cannot analyse such a file, take it out of its `paths` or its `probes`."
                    .into(),
            ),
        }
    }
}

fn by_file(filed: &[Filed]) -> ByFile<'_> {
    let mut groups = ByFile::new();
    for one in filed.iter().filter(|one| one.withdrawn.is_none() && !one.self_negating) {
        if let Some((place, path)) = one.places.first().and_then(|place| Some((place, place.only_file()?))) {
            groups.entry(path).or_default().push((one, place));
        }
    }
    groups
}
