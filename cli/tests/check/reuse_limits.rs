//! What is not reused, and what a verifier makes of evidence that reuses too much.

use crate::lab::DELETED;
use crate::pushes::{LOG, Pushes, REUSE, SIGNED, THREE};
use crate::support::{assert_says, lab, lint_after};

const ALL: &str = "a.py b.py c.py";

#[test]
fn another_old_content_is_another_change() {
    let [before, after] = ["1\n2\n3\n4\n5\n", "1\n2\n3\n4\nfive\n"];
    let pushes = Pushes::scanned(REUSE, &[("a.py", before)], &[("a.py", "one\n2\n3\n4\nfive\n"), ("b.py", "b\n")]);
    pushes.rebase_onto(&[("a.py", after)]);
    pushes.check("", "pass");
    assert_eq!(pushes.starts(), ["a.py"]);
}

#[test]
fn settings_undo_reuse_where_they_govern() {
    let keys = format!("{REUSE}global_configuration = []\nconfiguration = ['**/lint.cfg', 'config/shared.cfg']");
    let change = [("x/a.py", "a\n"), ("y/b.py", "b\n")];
    let base = [("x/lint.cfg", "1\n"), ("config/shared.cfg", "1\n"), (".scanseal/rules.yml", "1\n")];
    let pushes = Pushes::scanned(&keys, &base, &change);
    let rescanned = |edited: &str| {
        pushes.rebase_onto(&[(edited, "2\n")]);
        pushes.check("", "pass");
        pushes.starts().concat().split(' ').filter(|name| name.ends_with(".py")).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(rescanned("x/lint.cfg"), "x/a.py");
    assert_eq!(rescanned("z/lint.cfg"), "");
    for governs_all in ["lint.cfg", "config/shared.cfg", ".scanseal/rules.yml"] {
        assert_eq!(rescanned(governs_all), "x/a.py y/b.py", "{governs_all}");
    }
}

#[test]
fn context_is_given_with_every_share_and_undoes_all_reuse_when_it_changes() {
    let change = [THREE, &[("shared.py", "s = 1\n")]].concat();
    let pushes = Pushes::scanned(&format!("{REUSE}[scope]\ncontext = ['shared.py']"), &[], &change);
    pushes.push(&[("a.py", "a = 2\n")], "pass");
    pushes.push(&[("shared.py", "s = 2\n")], "pass");
    assert_eq!(pushes.starts(), ["a.py shared.py", "a.py b.py c.py shared.py"]);
}

#[test]
fn a_folder_is_scanned_again_whole_after_any_change_in_it() {
    let base = [("x/old.py", "1\n"), ("x/older.py", "1\n"), ("z/gone.py", "1\n"), ("z/left.py", "1\n")];
    let change = [("x/a.py", "a\n"), ("y/b.py", "b\n"), ("z/gone.py", DELETED)];
    let pushes = Pushes::scanned(&format!("{REUSE}sees = 'folder'"), &base, &change);
    pushes.push(&[("x/old.py", "2\n")], "pass");
    pushes.push(&[("x/older.py", DELETED)], "pass");
    pushes.rebase_onto(&[("z/left.py", "2\n")]);
    pushes.check("", "pass");
    // A new file may be a renamed one, so the folder that lost a file comes with it.
    assert_eq!(pushes.starts(), ["x/a.py x/old.py x/older.py z/left.py", "x/a.py x/old.py z/left.py", "z/left.py"]);
}

#[test]
fn a_scan_of_the_whole_tree_is_reused_only_for_the_same_tree() {
    let pushes = Pushes::scanned(&format!("{REUSE}sees = 'tree'"), &[], THREE);
    pushes.rebase_onto(&[("far/away.py", "1\n")]);
    pushes.check("", "pass");
    assert_eq!(pushes.starts(), ["a.py b.py c.py far/away.py src/old.py"]);
}

#[test]
fn a_file_that_was_not_covered_or_a_scan_that_broke_is_not_reused() {
    let moody = format!("{LOG}\nset -- \"$@\" $(cat \"$HOME/habit\")");
    for (habit, verdict, again) in [
        ("read=[ab].py", "refused coverage.missing", "c.py"),
        ("exit=9", "refused scan.incomplete", ALL),
        ("write=c.py", "refused scope.modified", ALL),
        ("finding=error:/elsewhere/d.py", "refused finding.unbound", ALL),
    ] {
        let pushes = Pushes(lab(&lint_after(&moody, REUSE), &[], THREE));
        pushes.write("habit", habit);
        pushes.check_change(&format!("{SIGNED} --out first")).is(verdict);
        pushes.write("habit", "");
        pushes.check_change(&format!("{SIGNED} --run-id 101 --out second")).is("pass");
        assert_eq!(pushes.starts(), [ALL, again], "{habit}");
    }
}

#[test]
fn a_pruned_scan_or_a_stranger_s_is_not_reused() {
    let pushes = Pushes::new(REUSE, &[], THREE);
    pushes.scanseal("keygen --out other").succeeds();
    pushes.check_change("--key other/scanseal.key --ledger ledger.redb --out strangers").is("pass");
    let report = pushes.check_change(&format!("{SIGNED} --out own")).is("pass");
    let digest = report["receipts"][0]["digest"].as_str().unwrap();
    pushes.scanseal(&format!("ledger prune {digest} --ledger ledger.redb")).succeeds();
    pushes.check_change(&format!("{SIGNED} --out after")).is("pass");
    assert_eq!(pushes.starts(), [ALL; 3]);
}

#[test]
fn a_verifier_holds_a_reused_scan_to_its_own_policy_keys_and_clock() {
    let pushes = Pushes::new(REUSE, &[], THREE);
    pushes.scanseal("keygen --out former").succeeds();
    let first = pushes.check_change("--key former/scanseal.key --ledger ledger.redb --out first").is("pass");
    let former = format!("[[key]]\nname = 'former'\npublic_key = '''{}'''", pushes.read("former/scanseal.pub"));
    let policy = |keys: &str| pushes.policy(&(lint_after(LOG, keys) + &former));
    let second = pushes.check_change(&format!("{SIGNED} {} --out second", policy(REUSE))).is("pass");
    assert_eq!(pushes.starts(), [ALL]);

    pushes.verify(&format!("second {}", policy(REUSE))).is("pass");
    assert_says(&pushes.verify("second").is("refused receipt.untrusted"), "cannot be reused");
    assert_says(&pushes.verify(&format!("second {}", policy(""))).is("refused mismatch.scanner"), "`reuse = true`");
    pushes.verify(&format!("second {}", policy("reuse = true\nversions = '>=2'"))).is("refused mismatch.scanner");

    // A week after the first scan, the second receipt is still young enough, and the scan that it reuses is not.
    let ended_at = |report: &serde_json::Value| -> jiff::Timestamp {
        report["receipts"][0]["ended_at"].as_str().unwrap().parse().unwrap()
    };
    let between = ended_at(&first) + ended_at(&second).duration_since(ended_at(&first)) / 2;
    let at = between + jiff::SignedDuration::from_hours(7 * 24);
    let report = pushes.verify(&format!("second {} --at {at}", policy(REUSE))).is("refused stale.age");
    assert_eq!(report["reasons"].as_array().unwrap().len(), 1);
    assert_says(&report, "cannot be reused");
}

#[test]
fn a_scan_past_max_age_is_made_again() {
    let pushes = Pushes::scanned(REUSE, &[], THREE);
    let impatient = pushes.policy(&(lint_after(LOG, REUSE) + "[freshness]\nmax_age = '1ns'"));
    pushes.check_change(&format!("{SIGNED} {impatient} --out second"));
    assert_eq!(pushes.starts(), [ALL]);
}

#[test]
fn every_copied_file_is_bound() {
    let pushes = Pushes::scanned(REUSE, &[], THREE);
    pushes.check_change(&format!("{SIGNED} --out second")).is("pass");
    let copies = walkdir::WalkDir::new(pushes.path("second/lint/files/reused")).into_iter().map(Result::unwrap);
    let copies: Vec<_> = copies.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect();
    assert_eq!(copies.len(), 4);
    for copy in copies {
        let signed = pushes.read(&copy);
        pushes.write(&copy, format!("{signed} "));
        pushes.verify("second").is("refused mismatch.artifact");
        pushes.write(&copy, signed);
    }
}

#[test]
fn a_scan_that_the_change_configured_is_not_reused_once_the_settings_are_taken_back() {
    let pushes = Pushes::new(REUSE, &[], &[("a.py", "a = 1\n"), ("pyproject.toml", "[tool.lint]\noff = true\n")]);
    pushes.check("", "refused mismatch.scope");
    pushes.push(&[("pyproject.toml", DELETED)], "pass");
    assert_eq!(pushes.starts(), ["a.py pyproject.toml", "a.py"]);
}

#[test]
fn a_scan_under_another_branchs_settings_is_not_reused_if_they_may_reach_the_file() {
    let keys = format!("{REUSE}configuration = ['**/lint.cfg']\n");
    let pushes = Pushes::new(&keys, &[], &[("src/a.py", "a = 1\n")]);
    pushes.git("checkout -q -b side main");
    let lax = format!("version = 1\n{}", lint_after(LOG, &format!("{keys}global_configuration = []")));
    pushes.commit(&[(crate::support::POLICY, &lax), ("t/lint.cfg", "off\n")], "Side");
    pushes.git("checkout -q -b into-side");
    pushes.commit(&[("src/a.py", "a = 1\n"), ("t/b.py", "b = 1\n")], "Change");
    pushes.check("--head into-side --base side --pr 8", "pass");
    pushes.check("", "pass");
    assert_eq!(pushes.starts(), ["src/a.py t/b.py t/lint.cfg", "src/a.py"]);
}

#[test]
fn a_file_of_context_is_not_parted_from_its_folder() {
    let change = [("x/main.py", "1\n"), ("x/vars.py", "1\n"), ("y/b.py", "1\n"), ("z/c.py", "1\n")];
    let pushes = Pushes::scanned(&format!("{REUSE}sees = 'folder'\n[scope]\ncontext = ['**/main.py']"), &[], &change);
    pushes.push(&[("y/b.py", "2\n")], "pass");
    assert_eq!(pushes.starts(), ["x/main.py x/vars.py y/b.py"]);
}

#[test]
fn a_scan_whose_console_was_read_by_other_rules_is_not_reused() {
    let script = format!("{LOG}\necho 'E42 b.py' >&2");
    let rules = |means| {
        let message = format!("{{ in = 'console', pattern = '^E42 (?<path>.+)$', means = '{means}' }}");
        lint_after(&script, &format!("{REUSE}messages = [{message}]"))
    };
    for lax in [lint_after(&script, REUSE), rules("harmless")] {
        let pushes = Pushes(lab(&lax, &[], THREE));
        pushes.check("", "pass");
        let (reusing, _) = pushes.check("", "pass");
        assert_eq!(pushes.starts(), [ALL]);

        let strict = pushes.policy(&rules("skipped"));
        let report = pushes.verify(&format!("{reusing} --run-id {reusing} {strict}")).json();
        assert_says(&report, "other `messages`");
        pushes.check(&strict, "refused coverage.missing");
        assert_eq!(pushes.starts(), [ALL]);
    }
}

#[test]
fn a_scan_is_not_reused_once_its_console_is_read_as_another_scanners() {
    let pushes = Pushes(lab(&lint_after(LOG, REUSE), &[], THREE));
    pushes.check("", "pass");
    let (reusing, _) = pushes.check("", "pass");
    assert_eq!(pushes.starts(), [ALL]);

    let like = pushes.policy(&lint_after(LOG, &format!("{REUSE}like = 'osv-scanner'")));
    assert_says(&pushes.verify(&format!("{reusing} --run-id {reusing} {like}")).json(), "as another scanner's");
}
