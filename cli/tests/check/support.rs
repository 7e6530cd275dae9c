//! Policies with a stand-in scanner, and ways to read a verdict.

use serde_json::Value;

use crate::lab::{Lab, fake_table};

pub(crate) const POLICY: &str = ".scanseal/policy.toml";
pub(crate) const BLOCKED: &str = "fail finding.blocking";
pub(crate) const PROBES: &str = "probes = [{ paths = ['**/*.py'], append = 'eval(probe)' }]\n";

/// The scanner `lint`, which flags each line that has `eval(`.
pub(crate) fn lint(keys: &str) -> String {
    lint_after("", keys)
}

/// The same, after a script of the test's own. `$HOME` is the lab's folder.
pub(crate) fn lint_after(script: &str, keys: &str) -> String {
    fake_table("lint", keys, script, "lines=eval(")
}

/// A pull request whose base has this policy.
pub(crate) fn lab(rules: &str, base: &[(&str, &str)], change: &[(&str, &str)]) -> Lab {
    Lab::with(&[&[(POLICY, format!("version = 1\n{rules}").as_str())], base].concat(), change)
}

/// The paths of all reasons.
pub(crate) fn paths(report: &Value) -> Vec<&str> {
    let reasons = report["reasons"].as_array().unwrap().iter();
    reasons.flat_map(|reason| reason["paths"].as_array().unwrap()).map(|path| path.as_str().unwrap()).collect()
}

/// One field of each item of a list.
pub(crate) fn each<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap()).collect()
}

#[track_caller]
pub(crate) fn assert_says(report: &Value, words: &str) {
    assert!(report["reasons"].to_string().contains(words), "no `{words}` in {:#}", report["reasons"]);
}
