//! Keyless signing while a service of the stand-in fails.

use crate::ci::{Job, SCAN, identity};
use crate::keyless::{FULCIO_PATH, TOKEN_PATH};
use crate::lab::Done;
use crate::stand_in::{BEARER, Fault};

const REKOR_PATH: &str = "/api/v2/log/entries";
const SERVICES: [&str; 4] = [TOKEN_PATH, FULCIO_PATH, REKOR_PATH, "/timestamp"];

/// Side by side, since most of the time is spent waiting.
fn for_each_service(faults: &[Fault], times: usize, test: impl Fn(&Job, Done, usize) + Sync) {
    std::thread::scope(|scope| {
        for (path, &fault) in SERVICES.into_iter().flat_map(|path| faults.iter().map(move |fault| (path, fault))) {
            let test = &test;
            let run = move || {
                let job = Job::new();
                *job.sigstore.faults.lock().unwrap() = vec![(path, fault); times];
                let done = job.run(&format!("--rekor-url {}", job.sigstore.url));
                assert!(!done.stderr.contains("e30.") && !done.stderr.contains(BEARER), "{done:?}");
                test(&job, done, job.paths().iter().filter(|asked| *asked == path).count());
            };
            std::thread::Builder::new().name(format!("{fault:?} at {path}")).spawn_scoped(scope, run).unwrap();
        }
    });
}

fn is_signed_at_the_second_try(job: &Job, done: Done, requests: usize) {
    done.is("pass");
    assert_eq!((requests, done.stderr.matches("signing again in 1 s").count()), (2, 1), "{done:?}");
    job.verify(&identity(SCAN, "require_transparency_log = true")).is("pass");
    let entries = Vec::from_iter(job.sigstore.requests().into_iter().filter(|(path, _)| path == REKOR_PATH));
    assert!(entries.windows(2).all(|pair| pair[0] != pair[1]), "Rekor refuses an entry that it has already");
}

#[test]
fn one_error_or_lost_answer_does_not_waste_the_scan() {
    let faults = [Fault::Status(503), Fault::Status(429), Fault::Reset, Fault::Dropped, Fault::CutShort];
    for_each_service(&faults, 1, is_signed_at_the_second_try);
}

#[test]
fn one_timeout_does_not_waste_the_scan() {
    for_each_service(&[Fault::Stalled], 1, is_signed_at_the_second_try);
}

#[test]
fn a_refusal_is_not_tried_again() {
    for_each_service(&[Fault::Status(400), Fault::Status(403), Fault::Status(501)], 1, |_, done, requests| {
        done.is_error("The scan is kept, unsigned");
        assert_eq!(requests, 1, "{done:?}");
    });
}

#[test]
fn a_scan_survives_the_outage_of_each_service() {
    for_each_service(&[Fault::Status(503)], 100, |job, done, requests| {
        done.is_error("accept_unsigned_scan");
        assert!(done.stderr.contains("gave up after 5 tries") && done.stderr.contains("503"), "{done:?}");
        assert_eq!(requests, 5);
        job.verify(&identity(SCAN, "")).is("refused receipt.missing");

        job.sigstore.faults.lock().unwrap().clear();
        let policy = job.lab.policy(&identity(SCAN, "[[scanner]]\nname = 'fake'\naccept_unsigned_scan = true"));
        let words = format!("sign --work evidence --out signed --format json {policy} {}", job.keyless());
        Done::of(&mut job.on_github(job.lab.in_context(&words, &[]))).is("pass");
        job.lab.verify(&format!("signed --trusted-root root.json {policy}")).is("pass");
    });
}
