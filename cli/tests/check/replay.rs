//! `replay`.

use serde_json::{Value, json};

use crate::lab::{DELETED, Lab};
use crate::support::{each, lint};

/// Six landings on `pr`. The first is clean, and the last is a merge of two commits.
fn history() -> Lab {
    let lab = Lab::with(&[("a.py", "eval(old)\n")], &[("clean.py", "clean = 1\n")]);
    lab.commit(&[("a.py", "import os\neval(old)\n")], "Touch old code");
    lab.commit(&[("data.json", "{}\n"), ("clean.py", "clean = 2\n")], "Add data");
    lab.commit(&[("src/old.py", DELETED)], "Delete");
    lab.commit(&[("cmd/[id].go", "package main\n"), ("clean.py", "clean = 3\n")], "Add Go");
    lab.git("checkout -q -b topic");
    lab.commit(&[("new.py", "eval(input())\n")], "Add a bug");
    lab.commit(&[("clean.py", "clean = 4\n")], "Polish");
    lab.git("checkout -q pr");
    lab.git("merge -q --no-ff -m Merge topic");
    lab
}

/// The three places in a policy to which advice adds lines.
#[derive(Default)]
struct Rules {
    scope: String,
    scanner: String,
    waivers: String,
}

impl Rules {
    fn flag(&self, lab: &Lab) -> String {
        let scanner = lint(&format!("paths = ['**/*.py']\n{}", self.scanner));
        lab.policy(&format!("[scope]\n{}{scanner}{}", self.scope, self.waivers))
    }

    fn replay(&self, lab: &Lab) -> Value {
        lab.scanseal(&format!("replay --repo repo --last 100 --format json {}", self.flag(lab))).succeeds().json()
    }

    fn follow(&mut self, replay: &Value) {
        for cause in replay["causes"].as_array().unwrap() {
            let advice = cause["advice"].as_str().unwrap();
            let place = match () {
                () if advice.contains("[scope]") => &mut self.scope,
                () if advice.contains("[[scanner]]") => &mut self.scanner,
                () => &mut self.waivers,
            };
            for line in cause["policy_lines"].as_array().unwrap() {
                *place += &format!("{}\n", line.as_str().unwrap());
            }
        }
    }
}

#[test]
fn each_landing_is_judged_and_the_advice_removes_each_cause() {
    let lab = history();
    let mut rules = Rules::default();
    let first = rules.replay(&lab);
    assert_eq!(each(&first["landings"], "verdict"), ["fail", "refused", "refused", "refused", "fail", "pass"]);
    assert_eq!(each(&first["landings"], "commit").join("\n"), lab.git("rev-list --first-parent main..pr"));
    assert_eq!(first["totals"], json!({"pass": 1, "fail": 2, "refused": 3, "deferred": 0, "not-applicable": 0}));
    assert_eq!(each(&first["causes"], "code"), ["finding.blocking", "coverage.unassigned", "scope.empty"]);

    rules.follow(&first);
    let second = rules.replay(&lab);
    assert_eq!(each(&second["landings"], "verdict"), ["fail", "refused", "not-applicable", "pass", "pass", "pass"]);
    assert_eq!(second["causes"][0]["paths"], json!(["new.py"]));

    rules.follow(&second);
    let third = rules.replay(&lab);
    assert_eq!(each(&third["landings"], "verdict"), ["pass", "pass", "not-applicable", "pass", "pass", "pass"]);
    assert_eq!(third["causes"], json!([]));
}

#[test]
fn the_text_has_the_tally_and_the_policy_lines_and_nothing_is_kept() {
    let lab = history();
    let policy = Rules::default().flag(&lab);
    let text = lab.scanseal(&format!("replay --repo repo --branch pr~4 --last 2 {policy}")).succeeds().stdout;
    for words in ["blocked 1 of 2 merges", "1 fail, 1 pass", "Touch old code", "a.py:2 [R1]", "findings = \"new\""] {
        assert!(text.contains(words), "no `{words}` in {text}");
    }
    assert_eq!(std::fs::read_dir(lab.path("tmp")).unwrap().count(), 0);
    lab.scanseal(&format!("replay --repo repo --branch main --last 2 {policy}")).is_error("no history");
}

#[test]
fn a_commit_that_cannot_be_judged_is_an_error_and_stops_no_other() {
    let lab = history();
    let policy = lab.policy(&(lint("") + "[[scanner]]\nname = 'go'\npaths = ['**/*.go']"));
    let done = lab.scanseal(&format!("replay --repo repo --last 3 --format json {policy}"));
    assert_eq!(done.code, Some(2));
    assert_eq!(each(&done.json()["landings"], "verdict"), ["fail", "error", "refused"]);
}
