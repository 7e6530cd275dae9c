//! `run`. Reads are watched only on Linux, so most of this needs it.
#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use std::time::Duration;

use crate::cases::strix_lab;
use crate::lab::{Done, Lab, fake, project, replay};

/// Runs `script`, in which `"$@"` is the stand-in scanner.
fn around(script: &str) -> Vec<String> {
    [vec!["sh".into(), "-c".into(), script.into(), "sh".into()], fake("")].concat()
}

fn wait_until(condition: impl Fn() -> bool) {
    assert!((0..3000).any(|_| condition() || {
        std::thread::sleep(Duration::from_millis(20));
        false
    }));
}

fn is_gone(lab: &Lab) -> bool {
    fs::read_to_string(format!("/proc/{}/stat", lab.read("pid").trim())).map_or(true, |stat| stat.contains(") Z "))
}

#[test]
fn what_would_waste_a_scan_is_reported_before_it() {
    let lab = Lab::new();
    lab.write("full/receipt.sigstore.json", "precious");
    lab.write("damaged.redb", "not a ledger");
    let two = lab.policy("[[scanner]]\nname = 'a'\nrequire_isolation = true\n[[scanner]]\nname = 'b'");
    for (out, flags, cause) in [
        ("new", "--key none", "no key"),
        ("new", "--key absent.key", "absent.key"),
        ("new", "--key keys/scanseal.pub", "public key"),
        ("new", "--ledger damaged.redb", "damaged.redb"),
        ("new", "--policy absent.toml", "absent.toml"),
        ("new", &two, "--scanner"),
        ("full", "", "never overwritten"),
        ("damaged.redb/new", "", "cannot write evidence"),
    ] {
        Done::of(&mut lab.run_command(out, flags, &around("touch ~/started"))).is_error(cause);
    }
    assert!(!lab.path("started").exists() && !lab.path("new").exists());
    assert_eq!([lab.read("full/receipt.sigstore.json"), lab.read("damaged.redb")], ["precious", "not a ledger"]);
    assert_eq!(fs::read_dir(lab.path("tmp")).unwrap().count(), 0);
}

#[test]
fn a_key_is_private_and_never_overwritten() {
    let lab = Lab::empty();
    let key = lab.read("keys/scanseal.key");
    assert_eq!(fs::metadata(lab.path("keys/scanseal.key")).unwrap().permissions().mode() & 0o077, 0);
    lab.scanseal("keygen --out keys").is_error("never overwritten");
    assert_eq!(lab.read("keys/scanseal.key"), key);
}

#[test]
fn the_scanner_starts_in_an_empty_folder_without_the_key() {
    let lab = Lab::new();
    lab.write("wrapper", "#!/bin/sh\n{ ls -A; pwd; env; for pid in $(cat /proc/$PPID/task/*/children); do tr -d \"\\0\" </proc/$pid/environ; done; } >\"$SCANSEAL_CWD/seen\"; exec \"$@\"\n");
    fs::set_permissions(lab.path("wrapper"), fs::Permissions::from_mode(0o755)).unwrap();
    let mut run = lab.run_command("evidence", "--key none", &[vec!["./wrapper".into()], fake("")].concat());
    Done::of(run.env("SCANSEAL_KEY", lab.read("keys/scanseal.key"))).is("pass");
    let seen = lab.read("seen");
    assert!(
        seen.contains(&format!("SCANSEAL_OUT={}\n", seen.lines().next().unwrap())) && !seen.contains("PRIVATE"),
        "{seen}"
    );
    assert_eq!(fs::read_dir(lab.path("tmp")).unwrap().count(), 0);
}

#[test]
fn opening_or_listing_a_file_is_not_reading_it() {
    let script = r#"cd "$SCANSEAL_SCOPE"; ls -lR; : <src/a.py; cksum src/b.py; exec "$@" read=none"#;
    let report = Lab::new().run("", &around(script)).1.is("refused coverage.missing");
    assert_eq!(report["reasons"][0]["paths"], serde_json::json!(["src/a.py"]));
}

#[test]
fn a_timeout_ends_the_whole_process_group() {
    let lab = Lab::new();
    let script = "(trap '' TERM; exec sleep 600) & echo $! >~/pid; wait";
    lab.run("--timeout 2s", &around(script)).1.is("deferred scan.timeout");
    wait_until(|| is_gone(&lab));
}

#[test]
fn ctrl_c_ends_the_scan_and_leaves_a_receipt() {
    let lab = Lab::new();
    let mut command =
        lab.run_command("evidence", "", &around(r#""$@"; sleep 600 & echo $! >~/new; mv ~/new ~/pid; wait"#));
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until(|| lab.path("pid").exists());
    Done::of(lab.command("sh").args(["-c", &format!("kill -INT {}", child.id())])).succeeds();
    Done::from(child.wait_with_output().unwrap()).is("refused scan.incomplete");
    lab.verify("evidence").is("refused scan.incomplete");
    wait_until(|| is_gone(&lab));
}

#[test]
fn a_scanner_that_cannot_start_is_a_failed_attempt() {
    let report = Lab::new().run("", &["no-such-scanner"]).1.is("refused scan.incomplete");
    assert!(report["reasons"][0]["actual"].as_str().unwrap().contains("could not start `no-such-scanner`"));
}

#[test]
fn an_output_that_links_to_the_key_is_not_followed() {
    let lab = Lab::new();
    let (evidence, done) = lab.run("", &around(r#"ln -s ~/keys/scanseal.key "$SCANSEAL_SARIF""#));
    assert!(done.is("refused scan.incomplete")["reasons"][0]["message"].as_str().unwrap().contains("results.sarif"));
    assert_eq!(fs::read_dir(lab.path(evidence).join("files")).unwrap().count(), 0);
}

#[test]
fn logs_and_attachments_are_redacted() {
    let lab = Lab::new();
    let script = r#"echo "LLM_API_KEY=hunter2hunter2" | tee .env; echo '{"token": "hunter2"}' >config.json; exit 9"#;
    let evidence = lab.scan("--attach {out}/.env --attach absent", &around(script));
    assert!(lab.read(format!("{evidence}/files/attachments/_env")).starts_with("LLM_API_KEY="));
    assert_eq!(Done::of(lab.command("grep").args(["-r", "hunter2", &evidence, "ledger.redb"])).code, Some(1));
}

#[test]
fn a_scanners_own_file_list_is_kept_and_counts() {
    let lab = Lab::new();
    let script = r#"echo '{"paths": {"scanned": ["src/a.py", "src/b.py"]}}' >list.json
        echo '{"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "Semgrep OSS", "rules": [{"id": "r"}]}}, "results": []}]}' >a.sarif"#;
    assert_eq!(lab.run("", &around(script)).1.is("pass")["files"][0]["evidence"], serde_json::json!(["declared"]));
}

#[test]
fn only_outages_are_tried_again_and_only_so_often() {
    for (recordings, expected, tries) in [
        ("failed-sandbox clean-substantive", "pass", 2),
        ("failed-warmup failed-warmup", "deferred scan.provider_unavailable", 2),
        ("real-high-finding clean-substantive", "fail finding.blocking", 1),
        ("interrupted clean-substantive", "refused scan.incomplete", 1),
    ] {
        let lab = strix_lab();
        let script = r#"echo >>~/calls; replay=$1 instruction=$2; shift $(($(wc -l <~/calls) + 1)); exec sh "$replay" "$instruction" "$1""#;
        let replay = replay(&recordings.split(' ').map(|name| format!("1.5.3/{name} ")).collect::<String>());
        let command = [&["sh", "-c", script, "sh"].map(String::from), &replay[1..]].concat();
        let (evidence, done) = lab.run("--scanner strix --retries 1", &command);
        done.is(expected);
        let shown = lab.scanseal(&format!("show {evidence} --format json")).json();
        assert_eq!((lab.read("calls").len(), shown["receipt"]["tries"].as_array().unwrap().len()), (tries, tries));
    }
}

#[test]
fn old_runs_elsewhere_are_ignored_but_never_stand_in() {
    let lab = strix_lab();
    let old = project("testdata/recordings/strix/1.5.3/real-high-finding/strix_runs");
    Done::of(lab.command("cp").arg("-R").arg(old).arg("strix_runs")).succeeds();
    let flags = "--scanner strix --strix strix_runs";
    assert_eq!(lab.run(flags, &["true"]).1.json()["reasons"][0]["code"], "mismatch.target");
    let from_home = ["sh", "-c", "cd; exec \"$@\"", "sh"].map(String::from);
    let (evidence, done) = lab.run(flags, &[&from_home[..], &replay("1.5.3/clean-substantive")].concat());
    done.is("pass");
    assert_eq!(
        Done::of(lab.command("grep").args(["-r", "self._ttl_seconds = ", &evidence])).code,
        Some(1),
        "source leaked"
    );
}

#[test]
fn a_confined_scanner_can_reach_neither_key_nor_ledger() {
    let lab = Lab::new();
    std::os::unix::fs::symlink("keys", lab.path("shortcut")).unwrap();
    let script = r#"for way in "cat ~/keys/scanseal.key" "cat ~/shortcut/scanseal.key" "ln ~/keys/scanseal.key copy" \
        "mv ~/keys moved" "cat ~/ledger.redb" "truncate -s 0 ~/ledger.redb" "rm ~/ledger.redb" "touch ~/evidence/planted" \
        "cat /proc/$PPID/environ"; do eval "$way" >/dev/null 2>&1 && echo "could: $way" && exit 9; done; mktemp && exec "$@""#;
    let policy = lab.policy("[[scanner]]\nname = 'fake'\nrequire_isolation = true");
    let done = Done::of(&mut lab.run_command("evidence", &policy, &around(script)));
    if done.code == Some(2) {
        // A kernel without Landlock must refuse to scan at all.
        done.is_error("cannot be confined here");
        return assert!(!lab.path("evidence").exists());
    }
    done.is("pass");
    assert!(lab.run("", &around(script)).1.stderr.contains("could: cat"), "without isolation the key is in reach");
    fs::hard_link(lab.path("keys/scanseal.key"), lab.path("repo/twin")).unwrap();
    lab.run(&policy, &fake("")).1.is_error("hard link");
}

#[test]
fn with_nothing_to_scan_no_scanner_starts() {
    let lab = Lab::with(&[], &[("NOTES.md", "prose\n")]);
    let evidence = lab.scan(&lab.policy("[scope]\nallow_empty = ['excluded']"), &around("touch ~/started"));
    assert!(!lab.path("started").exists());
    lab.verify(&evidence).is("refused scope.empty");
}
