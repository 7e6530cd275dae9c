//! The scanner ran as the policy says, under settings that the change did not choose.

use scanseal_checks::facts::ToolName;
use scanseal_schemas::Sha256;
use scanseal_schemas::manifest::{Role, SourceClass};
use scanseal_schemas::observations::Method;
use scanseal_schemas::policy::definition::Sees;

use crate::sketch::{Expect, Sketch, one_file, path, paths, scan_of};

#[test]
fn a_scan_that_was_run_otherwise_is_refused_by_the_key_that_differs() {
    let keys = "command = ['lint']\nsees = 'folder'\nconfiguration = ['.lintrc']\n\
                probes = [{ paths = ['*.js'], append = 'eval(x)' }]";
    let sketch = Sketch::new(keys).added("a.py", "a\n");
    sketch.judge().is("pass");
    let is_refused_for = |key: &str, edit: fn(&mut Method)| {
        let report = sketch.judge_scan(|scan| edit(&mut scan.observed.method));
        let message = &report.is("refused mismatch.scanner").reasons[0].message;
        assert_eq!(*message, format!("lint was not run with the policy's `{key}`."));
    };
    is_refused_for("command", |method| method.launch = Some(Sha256::of(b"other")));
    is_refused_for("command", |method| method.launch = None);
    is_refused_for("sees", |method| method.sees = Sees::Change);
    is_refused_for("configuration", |method| method.configuration.clear());
    is_refused_for("probes", |method| method.probes.clear());
    is_refused_for("probes", |method| {
        method.probes[0].append = "harmless".into();
        method.has_built_in_probes = true;
    });
}

#[test]
fn what_is_built_in_may_differ_between_releases() {
    let report = Sketch::of("bandit", "probes = true").added("a.js", "a\n").judge_scan(|scan| {
        scan.observed.method.launch = Some(Sha256::of(b"other"));
        scan.observed.method.probes[0].append = "exec(input())".into();
    });
    report.is("pass");
}

#[test]
fn a_change_may_not_edit_what_looks_like_an_unknown_scanners_settings() {
    let judge = |keys, name| Sketch::new(keys).added(name, "x\n").judge();
    for name in
        [".lint", ".lintrc", ".lintrc.json", "sub/.lintignore", "Lint.toml", "lint.config.js", ".lint.yml", ".lint/a"]
    {
        assert_eq!(judge("", name).is("refused mismatch.scope").paths(), [name]);
        judge("configuration = []", name).is("pass");
    }
    for name in ["lint.py", "linter.toml", "lint/a.toml", "splint.toml", ".linters"] {
        judge("", name).is("pass");
    }
}

#[test]
fn a_scan_that_was_given_the_changes_own_settings_is_refused() {
    let report = Sketch::new("").added("a.py", "a\n").judge_scan(|scan| scan.edited_settings.push(path("a.cfg")));
    assert_eq!(report.is("refused mismatch.scope").paths(), ["a.cfg"]);
}

#[test]
fn a_scanners_name_marks_settings_only_where_settings_are_kept() {
    let judge = |name| Sketch::new("").added(name, "x\n").judge();
    for name in ["lint.conf.js", "lint-baseline.json", ".lint_ignore", ".config/lint/a.toml", "lint.yaml.dist"] {
        judge(name).is("refused mismatch.scope");
    }
    for name in ["locales/lint.json", "src/lint_config.py", "app/config/lint/filter.py"] {
        judge(name).is("pass");
    }
}

#[test]
fn a_plain_name_marks_settings_in_a_folder_for_settings_and_needs_an_ending() {
    let judge = |name| Sketch::new("").added(name, "x\n").judge();
    for name in ["config/lint.toml", "sub/lintrc", "sub/lintignore", "sub/.lint.js"] {
        judge(name).is("refused mismatch.scope").advises("configuration = []");
    }
    judge("lint").is("pass");
    judge("config/lint.py").is("pass");
}

#[test]
fn only_settings_that_the_scanner_got_from_the_change_are_suspect() {
    one_file("").file(".lintrc", "same\n", "same\n").judge().is("pass");
    let edited = |role| one_file("").added(".lintrc", "x\n").ruled(".lintrc", role, "policy:.lintrc").judge();
    edited(Role::Excluded).is("pass");
    edited(Role::Context).is("refused mismatch.scope");
    let workflow = ".github/workflows/lint-config.yml";
    one_file("").added(workflow, "x\n").entry(workflow, |entry| entry.class = SourceClass::Workflow).judge().is("pass");
}

#[test]
fn a_receipt_of_the_first_rules_version_is_not_regraded_for_a_suspect_name() {
    one_file("").added(".lintrc", "x\n").judge_scan(|scan| scan.manifest.rules = 1).is("pass");
}

#[test]
fn settings_that_were_withheld_are_named() {
    let report = one_file("").judge_scan(|scan| scan.withheld_settings = paths(&["sub/.lintrc"]));
    report.is("pass").notes("scope.withheld sub/.lintrc");
}

#[test]
fn the_output_must_bear_one_of_the_scanners_names() {
    let judge = |keys| one_file(keys).judge_scan(|scan| scan.tools[0].name = "lint-pro".into());
    judge("").is("refused mismatch.scanner").compares("lint", "lint-pro");
    judge("tool_names = ['lint-pro']").is("pass");
}

#[test]
fn a_version_is_compared_by_its_leading_numbers() {
    let judge = |version: &str| {
        one_file("versions = '>=1.2.3, <2.1'").judge_scan(|scan| scan.tools[0].version = Some(version.into()))
    };
    for version in ["1.2.3", " v1.3", "2", "1.2.3.4", "1.2.3-1+b2", "1.10.0 (linux)"] {
        judge(version).is("pass");
    }
    for version in ["1.2.2", "1.2", "2.1", "nightly", ""] {
        judge(version).is("refused mismatch.scanner").compares(">=1.2.3, <2.1", version);
    }
}

#[test]
fn the_version_is_the_one_in_the_last_trys_output_or_else_the_receipts() {
    let judge = |signed: Option<&str>, stated: &[(&str, bool)]| {
        one_file("versions = '2'").judge_facts(|facts| {
            facts.receipts[0].receipt.scanner.version = signed.map(Into::into);
            for &(version, is_of_last_try) in stated {
                let tool = ToolName { name: "lint".into(), version: Some(version.into()), is_of_last_try };
                scan_of(facts).tools.push(tool);
            }
        })
    };
    judge(Some("2.0"), &[]).is("pass");
    judge(None, &[("1.0", false), ("2.0", true)]).is("pass");
    judge(Some("2.0"), &[("2.0", true), ("1.0", true)]).is("refused mismatch.scanner").compares("^2", "1.0");
    judge(None, &[]).is("refused mismatch.scanner").compares("^2", "unknown");
}
