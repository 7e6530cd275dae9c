//! The policy, its signers and its waivers.

use std::os::unix::fs::symlink;

use crate::set_up::{POLICY, RUFF, SetUp, in_days};

#[test]
fn a_policy_goes_from_absent_to_merged() {
    let set_up = SetUp::bare();
    set_up.doctor("").finds("failure policy").says("policy", "scanseal init");
    let text = format!("\u{feff}version = 1\n{RUFF}{}", set_up.key_table("ci", "")).replace('\n', "\r\n");
    set_up.lab.write(format!("repo/{POLICY}"), &text);
    set_up.doctor("").finds("warning policy.merged").says("policy", "in the work tree");
    set_up.doctor(&format!("--policy repo/{POLICY}")).finds("warning policy.merged");
    set_up.lab.write("central.toml", &text);
    set_up.doctor("--policy central.toml").finds("");
    set_up.lab.commit(&[], "Adopt");
    set_up.doctor("").finds("").says("policy", "on main").never_says("policy.edited");
}

#[test]
fn an_invalid_policy_is_named_with_its_place() {
    let set_up = SetUp::new();
    set_up.doctor("--policy absent.toml").finds("failure policy").says("policy", "absent.toml");
    set_up.lab.write(format!("repo/{POLICY}"), "version = 1\n");
    set_up.doctor("").finds("").says("policy.edited", "--policy");
    set_up.lab.write(format!("repo/{POLICY}"), "version = 1\nscaner = 1\n");
    set_up.doctor("").finds("warning policy.edited").says("policy.edited", "scaner");
    set_up.lab.commit(&[], "Break it");
    set_up.doctor("").finds("failure policy").says("policy", "on main is invalid");
    set_up.merge("");
    set_up.doctor("").finds("warning policy").says("policy", "no scanner");
}

#[test]
fn a_link_in_place_of_the_policy_is_not_followed() {
    let set_up = SetUp::bare();
    set_up.lab.write("secret", "private_words = 1");
    set_up.lab.write("repo/.scanseal/other", "");
    symlink(set_up.lab.path("secret"), set_up.lab.path("repo").join(POLICY)).unwrap();
    set_up.doctor("").finds("failure policy").says("policy", "not a regular file").never_says("private_words");
}

#[test]
fn the_files_with_no_scanner_are_those_that_check_refuses() {
    let set_up = SetUp::new();
    let files = [("run.sh", "true\n"), ("data.json", "{}"), ("README.md", "Hi\n"), ("empty.sh", "")];
    set_up.lab.commit(&files, "Add files");
    set_up.doctor("").finds("warning policy.files").says("policy.files", r#"["data.json","run.sh"]"#);
    set_up.merge(&format!("[scope]\nunassigned = 'refuse-code'\n{RUFF}"));
    set_up.doctor("").finds("warning policy.files").says("policy.files", r#"["run.sh"]"#);
    set_up.merge(&format!("{RUFF}[[repository]]\nname = 'acme/app'\nscope.exclude = ['*.sh', '*.json']\n"));
    set_up.doctor("").finds("warning policy.files");
    set_up.doctor("--repository acme/app").finds("");
}

#[test]
fn some_signer_must_be_valid() {
    let set_up = SetUp::new();
    let workflow =
        "[[identity]]\nissuer = 'https://ci.invalid'\nworkflow = 'https://ci.invalid/acme/app/a.yml@refs/x'\n";
    let until = |days| set_up.key_table("ci", &format!("not_after = {}", in_days(days)));
    for (signers, found) in [
        (String::new(), "warning policy.signers"),
        (until(-1), "failure policy.signers"),
        (until(5), "warning policy.signers"),
        (until(30), ""),
        (set_up.key_table("ci", "revoked = true") + &set_up.key_table("again", ""), "failure policy.signers"),
        (set_up.key_table("ci", &format!("not_before = {}", in_days(2))), "failure policy.signers"),
        (until(-1) + workflow, ""),
        (format!("{workflow}revoked = true"), "failure policy.signers"),
    ] {
        set_up.merge_only(&format!("{RUFF}{signers}"));
        set_up.doctor("").finds(found);
    }
    set_up.merge_only(RUFF);
    set_up.doctor("--trusted-key keys/scanseal.pub --key keys/scanseal.key").finds("");
}

#[test]
fn a_waiver_that_runs_out_is_named_unless_it_was_renewed() {
    let set_up = SetUp::new();
    let waiver =
        |days| format!("[[waiver]]\nscanner = 'ruff'\nrule = 'S307'\nreason = 'x'\nexpires = {}\n", in_days(days));
    for (waivers, found, words) in [
        (waiver(-1), "warning policy.waivers", "have expired"),
        (waiver(3), "warning policy.waivers", "within 14 days"),
        (waiver(3), "warning policy.waivers", "ruff S307, until 2"),
        (waiver(30) + &waiver(-1), "", "No waiver expires"),
    ] {
        set_up.merge(&format!("{RUFF}{waivers}"));
        set_up.doctor("").finds(found).says("policy.waivers", words);
    }
}
