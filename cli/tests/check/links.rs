//! Links that show a file under a name for which it was not scanned.

use crate::lab::DELETED;
use crate::support::{BLOCKED, POLICY, each, lab, lint, paths};

const BAD: &str = "eval(input())\n";

fn rules(keys: &str) -> String {
    let scope = "[scope]\nexclude = ['lab/**']\nallow_empty = ['excluded', 'link']\nunassigned = 'refuse-code'";
    lint(&format!("paths = ['src/**']\n{keys}\n{scope}"))
}

#[track_caller]
fn assert_blocks(base: &[(&str, &str)], change: &[(&str, &str)], file: &str) {
    assert_eq!(paths(&lab(&rules("findings = 'new'"), base, change).check_change("").is(BLOCKED)), [file]);
}

#[test]
fn what_a_change_puts_behind_an_old_link_is_scanned() {
    for target in ["lab/a.py", "notes.md", "data.txt"] {
        let link = format!("-> ../{target}");
        assert_blocks(&[("src/a.py", &link)], &[(target, BAD)], target);
        assert_blocks(&[("src/a.py", &link), (target, "a = 1\n")], &[(target, BAD)], target);
    }
    assert_blocks(&[("src/lib", "-> ../lab")], &[("lab/a.py", BAD)], "lab/a.py");
    assert_blocks(&[("src/lib", "-> ../lab"), ("lab/a.py", "-> ../notes.md")], &[("notes.md", BAD)], "notes.md");
}

#[test]
fn an_old_link_that_the_change_redirects_exposes_all_of_its_target() {
    let base = [("src/a.py", "-> ../lab/next"), ("lab/a.py", BAD)];
    assert_blocks(&base, &[("lab/next", "-> a.py")], "lab/a.py");
    let base = [("src/a.py", "-> ../lab/new/../a.py"), ("lab/a.py", BAD)];
    assert_blocks(&base, &[("lab/new/.keep", "x\n")], "lab/a.py");
}

#[test]
fn a_link_to_a_folder_exposes_what_a_scanners_paths_kept_out_and_the_links_in_it() {
    assert_blocks(&[("data/a.txt", BAD)], &[("src/lib", "-> ../data")], "data/a.txt");
    assert_blocks(&[("lab/a.py", "-> ../notes.md"), ("notes.md", BAD)], &[("src/lib", "-> ../lab")], "notes.md");
}

#[test]
fn an_old_finding_behind_an_old_link_stays_old() {
    let base = [("src/a.py", "-> ../lab/a.py"), ("lab/a.py", BAD)];
    let lab = lab(&rules("findings = 'new'"), &base, &[("lab/a.py", &format!("{BAD}more = 1\n"))]);
    assert_eq!(each(&lab.check_change("").is("pass")["findings"], "class"), ["baseline"]);
}

#[test]
fn old_links_that_ask_for_no_further_scan_change_nothing() {
    let base = [
        ("lab/index.md", "-> ../README.md"),
        ("lab/up", "-> .."),
        ("lab/code", "-> ../src"),
        ("src/loop", "-> loop"),
        ("src/b.py", "-> ../lab/b.py"),
        ("lab/b.py", BAD),
    ];
    let judge = |change: &[(&str, &str)]| lab(&rules(""), &base, change).check_change("");
    judge(&[("README.md", BAD), ("lab/a.py", BAD)]).is("not-applicable");
    assert_eq!(each(&judge(&[("src/a.py", "a = 1\n")]).is("pass")["files"], "path"), ["src/a.py"]);
}

#[test]
fn every_line_behind_a_new_link_is_changed_although_the_file_is_edited_too() {
    let old = format!("{BAD}a = 1\nb = 2\n");
    let new = format!("{old}c = 3\n");
    for findings in ["changed-lines", "new"] {
        let rules = rules(&format!("findings = '{findings}'"));
        lab(&rules, &[("a.txt", &old)], &[("a.txt", &new), ("src/a.py", "-> ../a.txt")]).check_change("").is(BLOCKED);
    }
}

#[test]
fn prose_stays_prose_behind_an_old_link_with_a_usual_name() {
    let judge = |link: &str| {
        let base = [(link, "-> AGENTS.md"), ("AGENTS.md", "Be brief.\n")];
        lab(&rules(""), &base, &[("AGENTS.md", BAD)]).check_change("")
    };
    for link in ["CLAUDE.md", ".cursorrules", "README"] {
        judge(link).is("not-applicable");
    }
    judge(".envrc").is("refused coverage.unassigned");
}

#[test]
fn settings_behind_an_old_link_can_be_edited_but_not_added() {
    let rules = rules("configuration = ['.lintrc']");
    let (link, edit) = (("src/lint.ini", "-> ../.lintrc"), [(".lintrc", "b\n")]);
    lab(&rules, &[link, (".lintrc", "a\n")], &edit).check_change("").is("not-applicable");
    lab(&rules, &[link], &edit).check_change("").is_error("links to a scanner's configuration");
    let edited = format!("version = 1\n{rules}\n# More.\n");
    let link = ("src/policy.toml", "-> ../.scanseal/policy.toml");
    lab(&rules, &[link], &[(POLICY, &edited)]).check_change("").is("not-applicable");
}

#[test]
fn an_old_link_to_a_folder_above_it_undoes_no_exclusion_but_can_add_a_scanner() {
    let rules = rules("").replace("src/**", "**/*.py");
    let base = [("self", "-> ."), ("src/up", "-> ..")];
    lab(&rules, &base, &[("lab/a.py", BAD), ("lab/a.go", BAD)]).check_change("").is("not-applicable");
    assert_blocks(&base, &[("lab/a.py", BAD)], "lab/a.py");
}

#[test]
fn a_new_folder_of_scanned_files_can_make_an_old_link_lead_somewhere() {
    let base = [("src/a.py", "-> new/../../lab/a.py"), ("lab/a.py", BAD)];
    let change = [("src/new/b.py", "b = 1\n")];
    assert_blocks(&base, &change, "lab/a.py");
    lab(&rules(""), &[&base[..], &[("src/new/c.py", "c = 1\n")]].concat(), &change).check_change("").is("pass");
}

#[test]
fn a_link_is_found_behind_two_links_to_folders() {
    let [outer, middle, inner] = [("src/lib", "-> ../lab/a"), ("lab/a/b", "-> ../b"), ("lab/b/c.py", "-> ../../c.md")];
    let file = ("c.md", BAD);
    assert_blocks(&[outer, middle, inner], &[file], "c.md");
    assert_blocks(&[outer, inner, file], &[middle], "c.md");
    assert_blocks(&[middle, inner, file], &[outer], "c.md");
}

#[test]
fn old_links_may_give_more_names_than_a_change_may_have_files() {
    let links = (0..450).flat_map(|n| [(format!("src/{n}"), "-> ../lab"), (format!("lab/{n}"), "-> ../notes.md")]);
    let links = Vec::from_iter(links);
    let base = Vec::from_iter(links.iter().map(|(link, text)| (link.as_str(), *text)).chain([("notes.md", "a\n")]));
    lab(&rules(""), &base, &[("README.md", "a\n")]).check_change("").is("not-applicable");
}

#[test]
fn an_audit_knows_the_links_of_each_landing() {
    let rules = rules("").replace("'link'", "'link', 'deleted'");
    let lab = lab(&rules, &[("lab/a.py", "0\n")], &[("src/b.py", "b = 1\n")]);
    lab.check_change("--key keys/scanseal.key --ledger ledger.redb --out evidence").is("pass");
    lab.git("tag start main");
    let edit = |text| ("lab/a.py", text);
    let (link, unlink) = (("src/a.py", "-> ../lab/a.py"), ("src/a.py", DELETED));
    for change in [edit("1\n"), link, edit("2\n"), edit("3\n"), unlink, edit("4\n"), edit("5\n")] {
        lab.commit_on("main", &[change]);
    }
    let flags = "--repo repo --repository acme/app --ledger ledger.redb --trusted-key keys/scanseal.pub --since start";
    let audit = lab.scanseal(&format!("audit {flags} --format json")).json();
    let (free, due) = ("not-applicable", "missing");
    assert_eq!(each(&audit["landings"], "grade"), [free, free, free, due, due, due, free]);
}

#[test]
fn a_link_is_found_among_hundreds_of_folders_with_links() {
    let links = Vec::from_iter((0..600).map(|n| (format!("src/{n}/a.py"), format!("-> ../../{n}.md"))));
    let base = Vec::from_iter(links.iter().map(|(link, text)| (link.as_str(), text.as_str())));
    assert_blocks(&base, &[("99.md", BAD), ("600.md", BAD)], "99.md");
}
