//! The scan finished.

use scanseal_scanners::{Finish, Scan};
use scanseal_schemas::receipt::Outcome;
use scanseal_schemas::verdict::{Code, Note, NoteCode, Reason};

use super::Reading;
use crate::judgement::Tally;

const LOOK_AT_THE_LOG: &str = "Read its output in the scan job's log. It must be on PATH and write to {sarif}, and it \
                               starts in an empty folder, so name your own files as {cwd}/FILE.";

/// Returns the last try, if it finished.
pub(super) fn check<'a>(reading: &'a Reading, tally: &mut Tally) -> Option<&'a Scan> {
    let name = reading.name();
    let (Some(last), Some(scan)) = (reading.receipt.tries.last(), reading.scans.last()) else {
        let hint = "Scan again under the policy that the verifier uses.";
        tally.object(Reason::new(Code::ScanIncomplete, format!("{name} was never started."), hint));
        return None;
    };
    let earlier = reading.scans.iter().map(|scan| scan.runs.len().max(1)).sum::<usize>() - 1;
    if earlier > 0 {
        let message = format!("{name} ran {} times. The last run decides, and the findings of all count.", earlier + 1);
        tally.note(Note::new(NoteCode::ScanRetried, message));
    }

    let finish = match reading.observations.rejected.first() {
        Some(file) => Finish::Unfinished(format!("{} {}.", file.name, file.why)),
        None => scan.finish(name, last.exit_code),
    };
    // Only the signer saw the clock, the signals and the logs. Its word can stop a scan from counting, never the reverse.
    let (code, message, hint) = match (last.outcome, finish) {
        (Outcome::Timeout, _) => (Code::ScanTimeout, "ran out of time.".into(), "Scan again, or raise --timeout."),
        (Outcome::Interrupted, _) => (Code::ScanIncomplete, "was interrupted.".into(), "Scan again."),
        (Outcome::ProviderUnavailable, _) => (
            Code::ScanProviderUnavailable,
            "could not use its provider, so the change is neither cleared nor faulted.".into(),
            "Check the provider's quota, rate limit and credentials, and scan again. --retries waits out a short outage.",
        ),
        (Outcome::SandboxUnavailable, _) => (
            Code::ScanSandboxUnavailable,
            "could not start its sandbox, so the change is neither cleared nor faulted.".into(),
            "Check Docker and the sandbox image on the runner, and scan again. The model provider is not at fault.",
        ),
        (_, Finish::Unfinished(why)) => (Code::ScanIncomplete, format!("did not finish: {why}"), LOOK_AT_THE_LOG),
        (Outcome::Incomplete | Outcome::NotStarted, _) => {
            (Code::ScanIncomplete, "did not finish.".into(), LOOK_AT_THE_LOG)
        }
        (Outcome::Completed, Finish::CompletedDespite(what)) => {
            tally.note(Note::new(NoteCode::ScanExitCode, what));
            return Some(scan);
        }
        (Outcome::Completed, Finish::Completed) => return Some(scan),
    };
    let reason = Reason::new(code, format!("{name} {message}"), hint);
    let logs = reading.observations.logs.iter().filter(|log| log.of_try as usize == reading.scans.len());
    tally.object(match logs.filter_map(|log| log.excerpt.as_ref()).next() {
        Some(excerpt) => reason.comparing("a finished scan", excerpt),
        None => reason,
    });
    None
}
