//! Waits out a service's short outage, which would otherwise waste a whole scan.

use std::time::{Duration, Instant};

use anyhow::Result;
use sigstore_sign::{Error, fulcio, rekor, reqwest, tsa};

const PAUSES: [Duration; 4] =
    [Duration::from_secs(1), Duration::from_secs(2), Duration::from_secs(4), Duration::from_secs(8)];
/// No try starts later than this, since a verifier wants the timestamp within 15 minutes of the scan's end.
const LAST_START: Duration = Duration::from_secs(120);

/// Why one try at signing failed.
pub(super) enum Failure {
    /// No answer came, or one that says "not now".
    Outage(anyhow::Error),
    /// Another try would end the same way.
    Final(anyhow::Error),
}

impl Failure {
    pub(super) fn new(error: anyhow::Error, is_outage: bool) -> Self {
        if is_outage { Self::Outage(error) } else { Self::Final(error) }
    }
}

pub(super) fn through_outages<T>(tell: &dyn Fn(String), mut attempt: impl FnMut() -> Result<T, Failure>) -> Result<T> {
    let start = Instant::now();
    let mut tries = 0;
    loop {
        tries += 1;
        let error = match attempt() {
            Ok(done) => return Ok(done),
            Err(Failure::Final(error)) => return Err(error),
            Err(Failure::Outage(error)) => error,
        };
        let Some(pause) = pause_after(tries, start.elapsed()) else {
            return Err(error.context(format!("gave up after {tries} tries")));
        };
        tell(format!("signing again in {} s, since {error:#}", pause.as_secs()));
        std::thread::sleep(pause);
    }
}

fn pause_after(tries: usize, elapsed: Duration) -> Option<Duration> {
    PAUSES.get(tries - 1).copied().filter(|&pause| elapsed + pause <= LAST_START)
}

pub(super) fn is_sigstore_outage(error: &Error) -> bool {
    match error {
        Error::Fulcio(fulcio::Error::Transport(_))
        | Error::Rekor(rekor::Error::Transport(_))
        | Error::Tsa(tsa::Error::Transport(_)) => true,
        Error::Fulcio(fulcio::Error::Status { status, .. })
        | Error::Rekor(rekor::Error::Status { status, .. })
        | Error::Tsa(tsa::Error::Status { status, .. }) => means_not_now(*status),
        _ => false,
    }
}

pub(super) fn is_http_outage(error: &reqwest::Error) -> bool {
    !error.is_builder() && error.status().is_none_or(|status| means_not_now(status.as_u16()))
}

/// 501 and 505 say that the server will never understand the request.
fn means_not_now(status: u16) -> bool {
    matches!(status, 408 | 429 | 500 | 502..=504 | 506..=599)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slow_failures_get_fewer_tries() {
        assert_eq!(pause_after(4, Duration::from_secs(112)), Some(Duration::from_secs(8)));
        assert_eq!(pause_after(4, Duration::from_secs(113)), None);
        assert_eq!(pause_after(5, Duration::ZERO), None);
    }
}
