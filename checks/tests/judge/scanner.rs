//! The scanner ran as the policy says, under settings that the change did not choose.

use scanseal_schemas::Sha256;
use scanseal_schemas::observations::Method;
use scanseal_schemas::policy::definition::Sees;

use crate::sketch::{Expect, Sketch, path};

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
