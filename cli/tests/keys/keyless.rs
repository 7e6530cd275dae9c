//! Signing with no key, against the stand-in.

use std::process::Command;

use crate::ci::{Job, SCAN, claims, identity};
use crate::lab::{Done, fake};
use crate::receipts::{self, assert_untrusted};
use crate::stand_in::authority::{ISSUER, REF, REPOSITORY, REPOSITORY_ID, RUN, WORKFLOW};
use crate::stand_in::{BEARER, token};

pub(crate) const TOKEN_PATH: &str = "/token?version=2&audience=sigstore";
pub(crate) const FULCIO_PATH: &str = "/api/v2/signingCert";

/// Runs a shell command and then the stand-in scanner.
fn scanner_after(script: &str) -> Vec<String> {
    [vec!["sh".into(), "-c".into(), format!("{script}; exec \"$@\""), "sh".into()], fake("")].concat()
}

#[test]
fn by_default_only_a_timestamp_authority_sees_the_signature() {
    let job = Job::new();
    job.run("").is("pass");
    assert_eq!(job.paths(), [TOKEN_PATH, FULCIO_PATH, "/timestamp"]);
    assert_eq!(job.verify(&identity(SCAN, "")).is("pass")["receipts"][0]["signer"], SCAN);
    assert_untrusted(&job.verify(""), SCAN);
    assert_untrusted(&job.verify(&identity(SCAN, "require_transparency_log = true")), "transparency log");
    assert_eq!(job.paths().len(), 3, "verification is offline");
}

#[test]
fn rekor_v2_is_sent_no_part_of_the_statement() {
    let job = Job::new();
    job.run(&format!("--rekor-url {}", job.sigstore.url)).is("pass");
    assert_eq!(job.paths(), [TOKEN_PATH, FULCIO_PATH, "/api/v2/log/entries", "/timestamp"]);
    let demanding = identity(SCAN, "require_transparency_log = true");
    job.verify(&demanding).is("pass");

    let mut bundle = receipts::read(&job.lab, "evidence");
    let (payload, head) = (bundle["dsseEnvelope"]["payload"].as_str().unwrap(), job.lab.git("rev-parse pr"));
    for (path, body) in job.sigstore.requests() {
        let body = String::from_utf8_lossy(&body);
        assert!(!body.contains(&payload[..40]) && !body.contains(&head), "{path}: {body}");
    }
    let checkpoint = &mut bundle["verificationMaterial"]["tlogEntries"][0]["inclusionProof"]["checkpoint"]["envelope"];
    *checkpoint = checkpoint.as_str().unwrap().replacen("\n1\n", "\n2\n", 1).into();
    receipts::write(&job.lab, "evidence", &bundle);
    assert_untrusted(&job.verify(&identity(SCAN, "")), "does not hold");
    bundle["verificationMaterial"].as_object_mut().unwrap().remove("tlogEntries");
    receipts::write(&job.lab, "evidence", &bundle);
    assert_untrusted(&job.verify(&demanding), "transparency log");
}

#[test]
fn gitlab_signs_with_the_token_that_the_job_was_given() {
    let workflow = "https://gitlab.com/acme/app//.gitlab-ci.yml@refs/heads/feature/x";
    let sign_in_job = |id: &str| {
        let job = Job::new();
        let claims = claims(&[
            (ISSUER, "https://gitlab.com"),
            (WORKFLOW, workflow),
            (REPOSITORY, "https://gitlab.com/acme/app"),
            (REF, "refs/heads/feature/x"),
            (RUN, &format!("https://gitlab.com/acme/app/-/jobs/{id}")),
        ]);
        let mut command =
            job.lab.run_command("evidence", &format!("{} --key none --attempt none", job.keyless()), &fake(""));
        command.envs([
            ("GITLAB_CI", "true"),
            ("CI_SERVER_URL", "https://gitlab.com"),
            ("CI_PROJECT_PATH", "acme/app"),
            ("CI_PROJECT_ID", "42"),
            ("CI_PIPELINE_ID", "100"),
            ("CI_JOB_ID", "555"),
            ("CI_COMMIT_SHA", &job.lab.git("rev-parse pr")),
            ("SIGSTORE_ID_TOKEN", &(token(&claims, "sigstore", 3600) + "\n")),
        ]);
        (Done::of(&mut command), job)
    };
    let (done, job) = sign_in_job("555");
    done.is("pass");
    assert_eq!(job.paths(), [FULCIO_PATH, "/timestamp"]);
    let policy = "[[identity]]\nissuer = 'https://gitlab.com'\nworkflow = 'https://gitlab.com/acme/app//.gitlab-ci.yml@refs/heads/**'";
    job.verify_with(policy, "--attempt none").is("pass");
    assert_untrusted(&sign_in_job("556").0, "job is 556");
}

#[test]
fn a_central_workflow_signs_for_another_repository() {
    let run = "https://github.com/acme/ci/actions/runs/100/attempts/1";
    let job = Job::with(claims(&[(REPOSITORY, "https://github.com/acme/ci"), (REPOSITORY_ID, "9"), (RUN, run)]));
    let mut command = job.run_command("", &fake(""));
    Done::of(command.env("GITHUB_REPOSITORY", "acme/ci").env("GITHUB_REPOSITORY_ID", "9")).is("pass");
    job.verify(&identity(SCAN, "runs_in = 'acme/ci'")).is("pass");
    assert_untrusted(&job.verify(&identity(SCAN, "")), "ran in acme/ci");
    assert_untrusted(&job.verify(&identity(SCAN, "runs_in = 'acme/other'")), "ran in acme/ci");
}

#[test]
fn the_self_check_honours_the_policy_s_revocation() {
    let job = Job::new();
    assert_untrusted(&job.run(&job.lab.policy(&identity(SCAN, "revoked = true"))), "revoked");
}

#[test]
fn what_can_be_known_before_the_scan_stops_it() {
    let job = Job::new();
    let scanner = scanner_after("touch \"$SCANSEAL_CWD/scanned\"");
    let fails = |flags: &str, change: &dyn Fn(&mut Command) -> &mut Command, cause| {
        let done = Done::of(change(&mut job.run_command(flags, &scanner)));
        done.is_error(cause);
        assert!(!job.lab.path("scanned").exists() && !job.lab.path("evidence").exists() && job.paths().is_empty());
        assert!(!done.stderr.contains("e30.") && !done.stderr.contains(BEARER), "{done:?}");
    };
    fails("", &|run| run.env_remove("ACTIONS_ID_TOKEN_REQUEST_TOKEN"), "id-token: write");
    fails("", &|run| run.env("SIGSTORE_ID_TOKEN", "e30.x"), "not an OIDC token");
    fails("", &|run| run.env("SIGSTORE_ID_TOKEN", token(&claims(&[]), "vault", 300)), "audience");
    fails("", &|run| run.env("SIGSTORE_ID_TOKEN", token(&claims(&[]), "sigstore", -1)), "expired");
    fails("--rekor-url ftp://127.0.0.1", &|run| run, "https://");
    fails("--unsigned --ledger none", &|run| run, "cannot be used with");
    let shared = job.lab.policy(&format!("[ledger]\nurl = 'file://{}'", job.lab.path("home").display()));
    fails(&shared, &|run| run, "needs a key for the log's checkpoint");
    job.lab.write("root.json", "{");
    fails("", &|run| run, "could not use the trusted root");
}

#[test]
fn the_scanner_gets_no_token_and_none_is_fetched_until_it_ends() {
    let job = Job::new();
    let scanner = scanner_after("env >\"$SCANSEAL_CWD/environment\"; cat \"$SCANSEAL_CWD/gate\"");
    Done::of(job.lab.command("mkfifo").arg("gate")).succeeds();
    let mut command = job.run_command("", &scanner);
    command.envs([("SIGSTORE_ID_TOKEN", ""), ("SCANSEAL_KEY_PASSWORD", "x"), ("COSIGN_PASSWORD", "x")]);
    let (gate, sigstore) = (job.lab.path("gate"), job.sigstore.clone());
    // Opening the pipe waits for the scanner, which then waits until it is closed.
    let during = std::thread::spawn(move || std::fs::File::create(gate).map(|_open| sigstore.requests()).unwrap());
    Done::of(&mut command).is("pass");
    assert_eq!(during.join().unwrap(), []);
    let environment = job.lab.read("environment");
    assert!(
        environment.contains("GITHUB_RUN_ID") && !environment.contains("TOKEN") && !environment.contains("PASSWORD")
    );
}

#[test]
fn a_key_signs_only_the_checkpoint() {
    let check =
        |job: &Job| job.lab.scanseal("ledger check --ledger ledger.redb --trusted-key keys/scanseal.pub --format json");
    let job = Job::new();
    job.run("").is("pass");
    assert!(check(&job).is("pass")["notes"].to_string().contains("ledger.unsigned"));

    let job = Job::new();
    let shared = format!("[ledger]\nurl = 'file://{}'\n", job.lab.path("home").display()) + &identity(SCAN, "");
    let policy = job.lab.policy(&shared);
    job.run(&format!("--key keys/scanseal.key {policy}")).is("pass");
    assert!(!check(&job).is("pass")["notes"].to_string().contains("ledger.unsigned"));
    let report = job.lab.verify(&format!("evidence --trusted-root root.json {policy}")).is("pass");
    assert_eq!(report["receipts"][0]["signer"], SCAN);
}
