//! The scans of the merge base and of the probed tree, on real commits.

use crate::lab::{DELETED, Lab, fake_table};
use crate::support::{BLOCKED, PROBES, assert_says, each, lab, lint, lint_after, paths};

const NEW: &str = "findings = 'new'\n";
const OLD: &str = "import os\nimport sys\neval(old)\n";

#[test]
fn the_merge_base_is_scanned_only_when_there_is_something_to_compare() {
    let lab = lab(&lint_after("echo >>~/starts", NEW), &[("a.py", OLD)], &[("src/old.py", "clean = 1\n")]);
    let starts = |expected| {
        lab.write("starts", "");
        lab.check_change("").is(expected);
        lab.read("starts").len()
    };
    assert_eq!(starts("pass"), 1);
    lab.commit(&[("a.py", &format!("import re\n{OLD}"))], "Touch");
    assert_eq!(starts("pass"), 2);
}

#[test]
fn it_is_the_merge_base_that_is_compared_and_not_the_bases_tip() {
    let lab = lab(&lint(NEW), &[("a.py", "a = 1\n")], &[("a.py", OLD)]);
    lab.commit_on("main", &[("a.py", OLD), ("theirs.py", "t = 1\n")]);
    lab.check_change("").is(BLOCKED);
}

#[test]
fn a_crash_on_the_merge_base_pairs_nothing() {
    let rules = lint_after("grep -q more \"$SCANSEAL_SCOPE/a.py\" || exit 7", NEW);
    let report = lab(&rules, &[("a.py", OLD)], &[("a.py", &format!("{OLD}more\n"))]).check_change("").is(BLOCKED);
    assert!(each(&report["notes"], "code").contains(&"finding.uncompared"));
}

#[test]
fn a_rename_is_followed_but_not_out_of_a_place_where_nothing_blocked() {
    let edited = format!("{OLD}more\n");
    let judge = |keys: &str, base: &[(&str, &str)]| {
        let rules = lint(&format!("{NEW}configuration = ['**/.lintrc']\n{keys}"));
        let base = [base, &[("lab/a.py", OLD)]].concat();
        lab(&rules, &base, &[("lab/a.py", DELETED), ("src/b.py", &edited)]).check_change("")
    };
    assert_eq!(each(&judge("", &[]).is("pass")["findings"], "class"), ["baseline"]);
    judge("[scope]\nexclude = ['lab/**']", &[]).is(BLOCKED);
    judge("paths = ['src/**']", &[]).is(BLOCKED);
    judge("", &[("lab/.lintrc", "lax\n")]).is(BLOCKED);
}

#[test]
fn a_renamed_files_flagged_argument_stays_old_beside_an_edited_one() {
    let old = "get(\n  url,\n  wait=1,\n  check=eval(x),\n)\nget(\n  url,\n)\n";
    let judge = |new: &str| lab(&lint(NEW), &[("a.py", old)], &[("a.py", DELETED), ("b.py", new)]).check_change("");
    judge(&old.replace("wait=1", "wait=2")).is("pass");
    judge("get(\n  url,\n  wait=1,\n)\nget(\n  url,\n  check=eval(x),\n)\n").is(BLOCKED);
}

#[test]
fn a_link_into_an_excluded_folder_makes_its_findings_new() {
    let rules = lint(&format!("{NEW}[scope]\nexclude = ['lab/**']"));
    let lab = lab(&rules, &[("lab/a.py", OLD)], &[("src/a.py", "-> ../lab/a.py")]);
    assert_eq!(paths(&lab.check_change("").is(BLOCKED)), ["lab/a.py"]);
}

#[test]
fn an_edit_or_a_deletion_can_cause_a_finding_in_another_file() {
    let script = "grep -qs on \"$SCANSEAL_SCOPE/app/vars.tf\" || set -- \"$@\" finding=error:app/main.tf:1";
    let rules = fake_table("lint", &format!("{NEW}sees = 'folder'"), script, "");
    for change in ["off\n", DELETED] {
        let lab = lab(&rules, &[("app/vars.tf", "on\n"), ("app/main.tf", "bucket\n")], &[("app/vars.tf", change)]);
        assert_eq!(paths(&lab.check_change("").is(BLOCKED)), ["app/main.tf"]);
    }
}

#[test]
fn a_file_that_is_read_and_not_understood_misses_its_probe() {
    let lab = Lab::with(&[], &[("plain.py", "a = 1"), ("windows.py", "a = 1\r\n")]);
    let policy = lab.policy(&lint(PROBES));
    let report = lab.check_change(&policy).is("pass");
    assert!(report["files"].as_array().unwrap().iter().all(|file| file["probed"] == true));
    assert!(each(&report["findings"], "rule").is_empty());

    lab.write("repo/wide.py", Vec::from_iter("\u{feff}eval(x)\n".encode_utf16().flat_map(u16::to_le_bytes)));
    lab.commit(&[], "Add a file in UTF-16");
    let report = lab.check_change(&policy).is("refused coverage.missing");
    assert_eq!(paths(&report), ["wide.py"]);
    assert_says(&report, "probe was missed");
    let unprobed = lab.check_change(&lab.policy(&lint(""))).is("pass");
    assert!(each(&unprobed["notes"], "code").contains(&"coverage.encoding"));
}

#[test]
fn a_marker_is_followed_through_a_rename() {
    let marked = "import os\nrun(x)  # nosec\n";
    let rules = lint("suppression_markers = ['nosec']\nsuppressed = 'block'");
    let lab = lab(&rules, &[("a.py", marked)], &[("a.py", DELETED), ("b.py", marked)]);
    lab.check_change("").is("pass");
    lab.commit(&[("b.py", &marked.replace("(x)", "(input())"))], "Edit");
    assert_eq!(paths(&lab.check_change("").is(BLOCKED)), ["b.py"]);
}

#[test]
fn a_file_that_becomes_a_link_is_gone_for_its_neighbours() {
    let script = "grep -qs on \"$SCANSEAL_SCOPE/app/vars.tf\" || set -- \"$@\" finding=error:app/main.tf:1";
    let rules = fake_table("lint", &format!("{NEW}sees = 'folder'"), script, "");
    let change = [("app/vars.tf", "-> /dev/null"), ("other/a.tf", "clean\n")];
    let lab = lab(&rules, &[("app/vars.tf", "on\n"), ("app/main.tf", "bucket\n")], &change);
    assert_eq!(paths(&lab.check_change("").is(BLOCKED)), ["app/main.tf"]);
}

#[test]
fn a_deletion_is_refused_if_the_scanner_could_not_read_what_is_left() {
    let rules = lint_after("echo 'failed to parse app/main.tf' >&2", &format!("{NEW}sees = 'folder'"));
    let lab = lab(&rules, &[("app/vars.tf", "on\n"), ("app/main.tf", "bucket\n")], &[("app/vars.tf", DELETED)]);
    lab.check_change("").is("refused coverage.missing");
}

#[test]
fn a_new_file_of_the_same_name_leaves_an_old_finding_old() {
    let edited = format!("{OLD}more\n");
    lab(&lint(NEW), &[("a.py", OLD)], &[("a.py", &edited), ("docs/a.py", "clean\n")]).check_change("").is("pass");
}

#[test]
fn a_probe_is_in_its_files_encoding_also_with_no_byte_order_mark() {
    let lab = lab(&lint(PROBES), &[], &[("a.py", "a = 1\n")]);
    lab.write("repo/wide.py", Vec::from_iter("# é\neval(x)\n".encode_utf16().flat_map(u16::to_le_bytes)));
    lab.commit(&[], "Add a file in UTF-16");
    assert_eq!(paths(&lab.check_change("").is("refused coverage.missing")), ["wide.py"]);
}

#[test]
fn a_retry_does_not_make_an_old_finding_new() {
    let script = "if mkdir ~/tried; then \"$@\" || true; echo 'server busy' >&2; exit 7; fi";
    let rules =
        lint_after(script, &format!("{NEW}messages = [{{ in = 'console', pattern = 'busy', means = 'outage' }}]"));
    let lab = lab(&rules, &[("a.py", OLD)], &[("a.py", &format!("{OLD}more\n"))]);
    assert_eq!(each(&lab.check_change("--retries 1").is("pass")["findings"], "class"), ["baseline"]);
}

#[test]
fn moving_a_finding_that_the_base_has_removed_would_bring_it_back() {
    let code = "a = 1\nb = 2\nc = 3\nd = 4\n";
    let [old, moved, edited] =
        [format!("eval(old)\n{code}"), format!("{code}eval(old)\n"), format!("eval(old)\n{code}e = 5\n")];
    let judge = |change: &str, at_the_tip: &str| {
        let lab = lab(&lint(NEW), &[("a.py", &old)], &[("a.py", change)]);
        lab.commit_on("main", &[("a.py", at_the_tip)]);
        lab.check_change("")
    };
    judge(&moved, code).is(BLOCKED);
    judge(&moved, &old.replace("b = 2", "b = 20")).is("pass");
    judge(&edited, code).is("pass");
}

#[test]
fn moving_a_marker_that_the_base_has_removed_would_bring_it_back() {
    let (marked, code) = ("run(x)  # nosec\n", "a = 1\nb = 2\nc = 3\nd = 4\n");
    let old = format!("{marked}{code}");
    let judge = |change: &str, at_the_tip: &str| {
        let rules = lint("suppression_markers = ['nosec']\nsuppressed = 'block'");
        let lab = lab(&rules, &[("a.py", &old)], &[("a.py", change)]);
        lab.commit_on("main", &[("a.py", at_the_tip)]);
        lab.check_change("")
    };
    judge(&format!("{code}{marked}"), code).is(BLOCKED);
    judge(&format!("{code}{marked}"), &old.replace("b = 2", "b = 20")).is("pass");
    judge(&format!("{old}e = 5\n"), code).is("pass");
}

#[test]
fn a_flagged_argument_stays_old_when_its_neighbour_is_removed() {
    for (old, new) in [
        ("get(\n  url,\n  wait=3,\n  check=eval(x),\n)\n", "get(\n  url,\n  check=eval(x),\n  tries=2,\n)\n"),
        ("get(\n  wait=3,\n  check=eval(x),\n)\n", "get(\n  check=eval(x),\n)\n"),
    ] {
        lab(&lint(NEW), &[("a.py", old)], &[("a.py", new)]).check_change("").is("pass");
    }
}
