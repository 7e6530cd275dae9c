//! Whether the scan finished.

use scanseal_schemas::Sha256;
use scanseal_schemas::observations::{LogDigest, RejectedFile};
use scanseal_schemas::receipt::{FileKind, Outcome};
use serde_json::{Value, json};

use crate::forge::result;
use crate::world::{Expect, World};

#[test]
fn the_signers_word_can_stop_a_scan_from_counting() {
    let world = World::new();
    let scan = world.scan().reading(&[]);
    for (outcome, expected) in [
        (Outcome::Timeout, "deferred scan.timeout"),
        (Outcome::ProviderUnavailable, "deferred scan.provider_unavailable"),
        (Outcome::SandboxUnavailable, "deferred scan.sandbox_unavailable"),
        (Outcome::Interrupted, "refused scan.incomplete"),
        (Outcome::Incomplete, "refused scan.incomplete"),
    ] {
        world.judge(&scan.ending(outcome, Some(0))).is(expected);
    }
}

#[test]
fn the_signers_word_cannot_make_a_scan_count() {
    let world = World::new();
    let scan = world.scan();
    for unfinished in [
        scan.ending(Outcome::Completed, Some(7)),
        scan.ending(Outcome::Completed, Some(1)),
        scan.ending(Outcome::Completed, None),
        scan.but(|scan| scan.sarif = Value::Null),
        scan.but(|scan| scan.sarif["invocations"] = json!([{"executionSuccessful": false}])),
        scan.but(|scan| (scan.receipt.tries, scan.sarif) = (Vec::new(), Value::Null)),
        scan.but(|scan| scan.seen.rejected.push(RejectedFile { name: "big.sarif".into(), why: "is too large".into() })),
    ] {
        assert_eq!(world.judge(&unfinished).is("refused scan.incomplete").receipts.len(), 1);
    }
}

#[test]
fn a_malformed_file_is_named() {
    let world = World::new();
    let scan = world
        .scan()
        .but(|scan| scan.files.push(("files/cut.sarif".into(), FileKind::Sarif, 1, b"{\"runs\": [".into())));
    assert!(world.judge(&scan).is("refused scan.incomplete").reasons[0].message.contains("cut.sarif"));
}

#[test]
fn a_finding_outranks_an_outage() {
    let world = World::new();
    let scan = world.scan().finding(result("error", "src/a.py", 1)).ending(Outcome::ProviderUnavailable, Some(1));
    world.judge(&scan).is("fail finding.blocking scan.provider_unavailable");
    let unbound = world.scan().finding(result("error", "go.mod", 1)).ending(Outcome::Timeout, None);
    world.judge(&unbound).is("deferred scan.timeout finding.unbound");
}

#[test]
fn the_last_try_decides_and_the_findings_of_all_count() {
    let world = World::new();
    assert!(world.judge(&world.scan()).note("scan.retried").is_none());
    let retried = world.scan().but(|scan| {
        scan.receipt.tries.insert(0, scan.receipt.tries[0].clone());
        scan.receipt.tries[0].outcome = Outcome::ProviderUnavailable;
        let log = |of_try, text: &str| LogDigest {
            name: "console".into(),
            of_try,
            size: 0,
            sha256: Sha256::of(b""),
            excerpt: Some(text.into()),
        };
        scan.seen.logs = vec![log(1, "first"), log(2, "second")];
    });
    assert!(world.judge(&retried).is("pass").note("scan.retried").unwrap().message.contains("2 times"));
    let failed_again = world.judge(&retried.but(|scan| scan.receipt.tries[1].outcome = Outcome::SandboxUnavailable));
    assert_eq!(failed_again.is("deferred scan.sandbox_unavailable").reasons[0].actual.as_deref(), Some("second"));

    let early = json!({"version": "2.1.0", "runs": [world.scan().finding(result("error", "src/a.py", 1)).sarif]});
    let found_first =
        retried.but(|scan| scan.files.push(("files/first.sarif".into(), FileKind::Sarif, 1, early.to_string().into())));
    world.judge(&found_first).is("fail finding.blocking");
}
