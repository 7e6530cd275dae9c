//! The private key.

use std::fs;
use std::os::unix::fs::PermissionsExt as _;

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::json;

use crate::set_up::{Diagnosis, RUFF, SetUp, in_days};

const KEY: &str = "--key keys/scanseal.key";
const WORKFLOW: &str =
    "[[identity]]\nissuer = 'https://ci.invalid'\nworkflow = 'https://ci.invalid/a/b/c.yml@refs/x'\n";

#[test]
fn the_key_is_found_as_a_scan_finds_it_and_is_never_printed() {
    let set_up = SetUp::new();
    let text = set_up.lab.read("keys/scanseal.key");
    let body = text.lines().nth(1).unwrap();
    let secret = &body[24..56];
    set_up.doctor("").finds("").says("key", "skipped");
    set_up.doctor(KEY).finds("").says("key", "as `ci`").never_says(secret);
    let with_variable = |text: &str| Diagnosis::of(set_up.command("").env("SCANSEAL_KEY", text));
    with_variable(body).finds("").says("key", "as `ci`").never_says(secret);
    with_variable(&text.replace("END", "")).finds("failure key").never_says(secret);
    set_up.doctor(&format!("--key {body}")).finds("failure key").never_says(secret);
    set_up.doctor("--key keys/scanseal.pub").finds("failure key").says("key", "this is a public key");
    set_up.doctor("--key absent").finds("failure key");
}

#[test]
fn the_policy_must_trust_it_today() {
    let set_up = SetUp::new();
    set_up.lab.scanseal("keygen --out other").succeeds();
    set_up.doctor("--key other/scanseal.key").finds("failure key").says("key", "does not trust");
    for (limit, found, words) in [
        ("revoked = true".into(), "failure key", "is revoked"),
        (format!("not_after = {}", in_days(-1)), "failure key", "only until"),
        (format!("not_before = {}", in_days(2)), "failure key", "only from"),
        (format!("not_after = {}", in_days(3)), "warning key", "only until"),
    ] {
        set_up.merge(&format!("{RUFF}{WORKFLOW}{}", set_up.key_table("same", &limit)));
        set_up.doctor(KEY).finds(found).says("key", words);
    }
}

#[test]
fn a_key_may_sign_only_receipts_or_only_checkpoints() {
    let set_up = SetUp::new();
    set_up.lab.scanseal("keygen --out other").succeeds();
    let ledger = format!("[ledger]\norigin = 'log'\nkeys = ['''{}''']\n{RUFF}", set_up.lab.read("other/scanseal.pub"));
    set_up.merge(&ledger);
    set_up.doctor(KEY).finds("warning key").says("key", "[ledger]");
    set_up.doctor("--key other/scanseal.key").finds("failure key");
    set_up.merge(&format!("{ledger}{WORKFLOW}"));
    set_up.doctor("--key other/scanseal.key").finds("").says("key", "checkpoints");
}

#[test]
fn its_file_must_be_private_and_out_of_git() {
    let set_up = SetUp::new();
    let path = set_up.lab.path("repo/[a].key");
    fs::rename(set_up.lab.path("keys/scanseal.key"), &path).unwrap();
    let flag = "--key repo/[a].key";
    set_up.doctor(flag).finds("warning key.file").says("key.file", "in the work tree");
    set_up.lab.write("repo/.git/info/exclude", "*.key\n");
    set_up.doctor(flag).finds("");
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    set_up.doctor(flag).finds("warning key.file").says("key.file", "chmod 600 'repo/[a].key'");
    fs::set_permissions(&path, fs::Permissions::from_mode(0o400)).unwrap();
    set_up.lab.git("add -Af");
    set_up.doctor(flag).finds("failure key.file").says("key.file", "revoked = true");
}

#[test]
fn keyless_signing_needs_a_token_and_an_identity() {
    let set_up = SetUp::new();
    let in_a_job = || {
        let mut command = set_up.command("--keyless");
        command.env("ACTIONS_ID_TOKEN_REQUEST_URL", "http://127.0.0.1:1/token");
        Diagnosis::of(command.env("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "bearer-of-the-job")).never_says("bearer-of")
    };
    in_a_job().finds("failure key.keyless").says("key.keyless", "[[identity]]");
    set_up.merge(&format!("{RUFF}{WORKFLOW}"));
    in_a_job().finds("");
    set_up.doctor("--keyless").finds("failure key.keyless").says("key.keyless", "id-token: write");
    fs::create_dir(set_up.lab.path("home")).unwrap();
    set_up.merge(&format!("[ledger]\nurl = 'file://{}'\n{RUFF}{WORKFLOW}", set_up.lab.path("home").display()));
    in_a_job().finds("failure key").says("key", "checkpoint");
}

#[test]
fn a_gitlab_token_must_name_the_pipelines_file() {
    let set_up = SetUp::new();
    set_up.merge(&format!("{RUFF}{WORKFLOW}"));
    let with_claim = |uri: Option<&str>| {
        let expiry = jiff::Timestamp::now().as_second() + 3600;
        let claims = json!({
            "iss": "https://ci.invalid", "sub": "job", "aud": "sigstore", "exp": expiry,
            "project_path": "a/b", "pipeline_id": "1", "ci_config_ref_uri": uri,
        });
        let token = format!("e30.{}.c2ln", URL_SAFE_NO_PAD.encode(claims.to_string()));
        Diagnosis::of(set_up.command("--keyless").env("SIGSTORE_ID_TOKEN", token)).never_says("e30.")
    };
    with_claim(Some("ci.invalid/a/b//.gitlab-ci.yml@refs/heads/main")).finds("");
    with_claim(None).finds("failure key.keyless").says("key.keyless", "outside the project");
}
