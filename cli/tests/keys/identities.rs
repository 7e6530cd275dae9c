//! Which keyless receipts are trusted. Each case changes one thing in a receipt that passes.

use jiff::{SignedDuration, Timestamp};
use scanseal_schemas::policy::Policy;
use serde_json::{Value, json};

use crate::ci::{GITHUB, Job, SCAN, claims, identity};
use crate::lab::Done;
use crate::receipts::{self, assert_untrusted, dated, decode, edited, encode};
use crate::stand_in::authority::{Authority, ISSUER, REF, REPOSITORY, REPOSITORY_ID, RUN, TRIGGER, WORKFLOW};

const NOON: &str = "2025-06-01T12:00:00Z";

struct Signed {
    job: Job,
    bundle: Value,
}

impl Signed {
    fn new() -> Self {
        let job = Job::new();
        job.run("").is("pass");
        Self { bundle: receipts::read(&job.lab, "evidence"), job }
    }

    fn resign(&self, changes: &[(u8, &str)], edit: impl FnOnce(&mut Value)) -> &Job {
        self.put(&self.job.sigstore.authority.sign(&edited(&self.bundle, edit), &claims(changes), Timestamp::now()))
    }

    /// Judges at noon a receipt that says `dated_at`, and that the authority saw at `signed_at`.
    fn judge_at_noon(&self, dated_at: Timestamp, signed_at: Timestamp, policy: &str) -> Done {
        let payload = dated(&self.bundle, &dated_at.to_string());
        let job = self.put(&self.job.sigstore.authority.sign(&payload, &claims(&[]), signed_at));
        job.verify_with(policy, &format!("--at {NOON}"))
    }

    fn put(&self, bundle: &Value) -> &Job {
        receipts::write(&self.job.lab, "evidence", bundle);
        &self.job
    }
}

fn noon(seconds_later: i64) -> Timestamp {
    NOON.parse::<Timestamp>().unwrap() + SignedDuration::from_secs(seconds_later)
}

#[test]
fn only_the_named_issuer_and_workflow_are_trusted() {
    let (signed, policy) = (Signed::new(), identity(SCAN, ""));
    signed.resign(&[], |_| {}).verify(&policy).is("pass");
    for (claim, value) in [
        (WORKFLOW, SCAN.replace("acme", "acme-evil")),
        (WORKFLOW, SCAN.replace("scan.yml", "other.yml")),
        (WORKFLOW, format!("{SCAN}-2")),
        (ISSUER, format!("{GITHUB}/evil")),
    ] {
        assert_untrusted(&signed.resign(&[(claim, &value)], |_| {}).verify(&policy), "no [[identity]] has");
    }
}

#[test]
fn patterns_match_whole_values() {
    let url = |text: &str| format!("https://github.com/{}", text.replace('~', "/.github/workflows/"));
    for (pattern, workflow, is_match) in [
        ("acme/*~scan.yml@refs/heads/main", "acme/app~scan.yml@refs/heads/main", true),
        ("acme/*~scan.yml@refs/heads/main", "acme2/app~scan.yml@refs/heads/main", false),
        ("acme/*~scan.yml@refs/heads/main", "acme/app~evil.yml@refs/heads/x~scan.yml@refs/heads/main", false),
        ("acme/app~scan.yml@refs/pull/*/merge", "acme/app~scan.yml@refs/pull/7/merge", true),
        ("acme/app~scan.yml@refs/pull/*/merge", "acme/app~scanxyml@refs/pull/7/merge", false),
        ("acme/app~scan.yml@refs/heads/*", "acme/app~scan.yml@refs/heads/a/b", false),
        ("acme/app~scan.yml@refs/heads/**", "acme/app~scan.yml@refs/heads/a/b", true),
        ("acme/app~scan.yml@refs/heads/**", "acme/app~scan.yml@refs/tags/a", false),
        ("acme/app~scan.yml@refs/**", "acme/app~scan.yml@refs/pull/7/merge", true),
        ("acme/app~scan.yml@refs/**", "acme/app~scan.yml@refs.yml@refs/heads/a", false),
        ("acme/app~scan.yml@refs/**", "evil/x~a.yml@https://github.com/acme/app~scan.yml@refs/heads/a", false),
    ] {
        let policy = Policy::parse(&format!("version = 1\n{}", identity(&url(pattern), ""))).unwrap();
        assert_eq!(policy.identities[0].matches(GITHUB, &url(workflow)), is_match, "{pattern} on {workflow}");
    }
}

#[test]
fn an_identity_that_could_be_someone_else_does_not_load() {
    for (table, cause) in [
        (identity(&SCAN.replace("acme", "acme*"), ""), "host or owner"),
        (identity(&SCAN.replace("acme", "*"), ""), "host or owner"),
        (identity(&SCAN.replace("github.com", "*.com"), ""), "host or owner"),
        (identity(&SCAN.replace("acme", "acm?"), ""), "only the patterns"),
        (identity(&SCAN.replace("acme", "{acme,evil}"), ""), "only the patterns"),
        (identity(&SCAN.replace("/ci/", "/**/"), ""), "only the patterns"),
        (identity(&SCAN.replace("acme", ""), ""), "must be a URL"),
        (identity(&SCAN.replace("https", "*"), ""), "must be a URL"),
        (identity("https://github.com/acme/ci/.github/workflows/scan.yml", ""), "with a ref"),
        (identity(SCAN, "").replace(GITHUB, "https://*"), "must be exact"),
        (identity(SCAN, "runs_in = 'acme/*'"), "one repository"),
    ] {
        let error = Policy::parse(&format!("version = 1\n{table}")).unwrap_err().0;
        assert!(error.contains(cause), "{table}: {error}");
    }
}

#[test]
fn the_certificate_must_agree_with_the_receipt() {
    let (signed, policy) = (Signed::new(), identity(SCAN, ""));
    let run = |rest| format!("https://github.com/{rest}");
    for (claim, value, cause) in [
        (REPOSITORY, "https://github.com/acme/app2", "ran in acme/app2"),
        (REPOSITORY, "https://github.com.invalid/acme/app", "another server"),
        (REPOSITORY, "", "names no repository"),
        (REPOSITORY_ID, "43", "repository id is 43"),
        (REPOSITORY_ID, "", "names no repository id"),
        (REF, "refs/pull/70/merge", "pull request is 70"),
        (REF, "", "names no ref"),
        (RUN, &run("acme/app/actions/runs/1000/attempts/1"), "run is 1000"),
        (RUN, &run("acme/app/actions/runs/100/attempts/2"), "attempt is 2"),
        (RUN, &run("acme/app2/actions/runs/100/attempts/1"), "is not one of"),
        (RUN, "", "names no run"),
    ] {
        assert_untrusted(&signed.resign(&[(claim, value)], |_| {}).verify(&policy), cause);
    }
    for (pointer, value, cause) in [
        ("/repository/id", Value::Null, "receipt's is missing"),
        ("/repository/server", Value::Null, "receipt's is missing"),
        ("/repository/server", json!("https://ghe.invalid"), "server is"),
        ("/run", Value::Null, "names no CI run"),
        ("/run/attempt", json!(2), "attempt is 1"),
    ] {
        let job = signed.resign(&[], |receipt| *receipt.pointer_mut(pointer).unwrap() = value);
        assert_untrusted(&job.verify(&policy), cause);
    }
}

#[test]
fn our_reusable_workflow_called_by_a_stranger_vouches_for_nothing() {
    let (signed, run) = (Signed::new(), "https://github.com/evil/app/actions/runs/100/attempts/1");
    let job = signed.resign(&[(REPOSITORY, "https://github.com/evil/app"), (RUN, run)], |_| {});
    assert_untrusted(&job.verify(&(identity(SCAN, "") + &identity(SCAN, "runs_in = 'acme/ci'"))), "ran in evil/app");
}

#[test]
fn a_later_job_may_sign_an_earlier_scan() {
    let signed = Signed::new();
    let policy = identity(SCAN, "[[scanner]]\nname = 'fake'\naccept_unsigned_scan = true");
    let second = (RUN, "https://github.com/acme/app/actions/runs/100/attempts/2");
    signed
        .resign(&[second], |receipt| receipt["execution"]["runner"] = "unsigned-job".into())
        .verify(&policy)
        .is("pass");
}

#[test]
fn after_workflow_run_only_the_run_is_not_compared() {
    let (signed, policy) = (Signed::new(), identity(SCAN, ""));
    let other = (RUN, "https://github.com/acme/app/actions/runs/101/attempts/1");
    let triggered = [(TRIGGER, "workflow_run"), (REF, "refs/heads/main"), other];
    signed.resign(&triggered, |_| {}).verify(&policy).is("pass");
    assert_untrusted(&signed.resign(&triggered[1..], |_| {}).verify(&policy), "run is 101");
    let elsewhere = [&triggered[..], &[(REPOSITORY_ID, "43")]].concat();
    assert_untrusted(&signed.resign(&elsewhere, |_| {}).verify(&policy), "repository id");
}

#[test]
fn windows_are_judged_at_the_timestamp_and_include_both_ends() {
    let signed = Signed::new();
    let anything = identity(&SCAN.replace("heads/main", "**"), "");
    for (field, outside, cause) in [("not_before", -1, "not valid until"), ("not_after", 1, "expired")] {
        let policy = anything.clone() + &identity(SCAN, &format!("{field} = {NOON}"));
        signed.judge_at_noon(noon(0), noon(0), &policy).is("pass");
        signed.judge_at_noon(noon(outside), noon(-outside), &policy).is("pass");
        assert_untrusted(&signed.judge_at_noon(noon(-outside), noon(outside), &policy), cause);
    }
    assert_untrusted(
        &signed.judge_at_noon(noon(0), noon(0), &(anything + &identity(SCAN, "revoked = true"))),
        "revoked",
    );
}

#[test]
fn the_receipt_s_time_must_be_the_timestamp_s() {
    let (signed, policy) = (Signed::new(), identity(SCAN, ""));
    signed.judge_at_noon(noon(-900), noon(0), &policy).is("pass");
    assert_untrusted(&signed.judge_at_noon(noon(-901), noon(0), &policy), "but was signed at");
    assert_untrusted(&signed.judge_at_noon(noon(0), noon(-901), &policy), "but was signed at");
    signed.judge_at_noon(noon(3600), noon(3600), &policy).is("refused stale.age");
}

#[test]
fn no_part_of_a_bundle_can_be_swapped_or_left_out() {
    let (signed, policy) = (Signed::new(), identity(SCAN, ""));
    let payload = decode(&signed.bundle["dsseEnvelope"]["payload"]);
    let other = signed.job.sigstore.authority.sign(&payload, &claims(&[]), Timestamp::now());
    let (certificate, timestamps) =
        ("/verificationMaterial/certificate", "/verificationMaterial/timestampVerificationData");
    for (pointer, value) in [
        ("/dsseEnvelope/payload", json!(encode(edited(&signed.bundle, |receipt| receipt["pr"] = 8.into())))),
        ("/dsseEnvelope/payload", json!(encode(r#"{"subject": "PLANTED"}"#))),
        ("/dsseEnvelope/signatures/0/sig", json!("")),
        ("/dsseEnvelope/signatures", other["dsseEnvelope"]["signatures"].clone()),
        (certificate, other.pointer(certificate).unwrap().clone()),
        (certificate, Value::Null),
        (timestamps, other.pointer(timestamps).unwrap().clone()),
        (timestamps, json!({})),
    ] {
        let mut bundle = signed.bundle.clone();
        *bundle.pointer_mut(pointer).unwrap() = value;
        let done = signed.put(&bundle).verify(&policy);
        assert_untrusted(&done, "does not hold");
        assert!(!done.stdout.contains("PLANTED"), "{done:?}");
    }
    let foreign = Authority::new("theirs").sign(&payload, &claims(&[]), Timestamp::now());
    assert_untrusted(&signed.put(&foreign).verify(&policy), "does not hold");
    let lab = &signed.put(&signed.bundle).lab;
    assert_untrusted(&lab.verify(&format!("evidence {}", lab.policy(&policy))), "does not hold");
}
