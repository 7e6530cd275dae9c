//! Unites the transcripts of the Strix runs that one wrapper started.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;
use scanseal_scanners::transcript::{Event, Meter, Snapshot, logs_compaction};
use scanseal_scanners::{Run, Scan, strix};
use scanseal_schemas::Sha256;
use scanseal_schemas::observations::Observed;
use scanseal_schemas::policy::definition::Definition;

use super::{Followed, meter};
use crate::Target;

/// The runs of a try that finished.
pub(crate) struct StrixRuns<'a> {
    pub(crate) target: &'a Target<'a>,
    pub(crate) scanner: &'a Definition,
    pub(crate) scan: &'a Scan,
    /// Where each bound run folder came from.
    pub(crate) folders: &'a HashMap<String, PathBuf>,
    pub(crate) followed: &'a Followed,
}

impl StrixRuns<'_> {
    /// Fills in the transcript, unless the last run has none that can be read. `run_log` is that run's.
    pub(crate) fn measure(&self, tree: &Path, run_log: &str, observed: &mut Observed) -> Result<()> {
        let Some(last) = self.scan.runs.last() else { return Ok(()) };
        let fresh = meter(self.target, tree, self.scanner, observed)?;
        let Some((mut meter, sha256)) = self.with_run(fresh, last) else { return Ok(()) };
        if logs_compaction(run_log) {
            meter.add(Event::Compacted);
        }
        // Rules version 1 judges only the last run's report, so no other run may count.
        let earlier = self.scan.earlier_reports().filter(|_| self.target.scope.manifest.rules > 1);
        // A run that counts has its report judged. So the newest go first, and one that was repeated is left out.
        for (run, _) in Vec::from_iter(earlier).into_iter().rev() {
            let united = if self.scan.has_failed(run) { None } else { self.with_run(meter.clone(), run) };
            match united.filter(|(united, _)| fills_a_gap(&meter, united, observed)) {
                Some((united, _)) => meter = united,
                None => observed.unused_runs.insert(0, run.folder.clone()),
            }
        }
        observed.transcript = Some(meter.transcript(sha256));
        Ok(())
    }

    /// The meter after the run's events, and the digest of the database as the run left it.
    fn with_run(&self, mut meter: Meter, run: &Run) -> Option<(Meter, Sha256)> {
        let folder = self.folders.get(&run.folder)?;
        let database = folder.join(strix::TRANSCRIPT);
        database.symlink_metadata().ok()?;
        let mut read = || {
            let snapshot = Snapshot::of(&database)?;
            let sha256 = snapshot.sha256()?;
            self.followed.replay(folder, |event| meter.add(event))?;
            snapshot.read(|event| meter.add(event))?;
            Ok(sha256)
        };
        let tell = |why: io::Error| (self.target.tell)(format!("{} could not be read: {why}", database.display()));
        let sha256 = read().map_err(tell).ok()?;
        Some((meter, sha256))
    }
}

/// Whether `united` shows more of a file that is due and was not yet covered.
fn fills_a_gap(meter: &Meter, united: &Meter, observed: &Observed) -> bool {
    united.gains_over(meter).any(|path| observed.was_asked_for(path))
}
