//! Real bandit and semgrep, which `.ci/scanners` installs.

use crate::lab::{Lab, project};

const CLEAN: (&str, &str) = ("src/däta loader.py", "def load(text):\n    return text.split()\n");
const BAD: (&str, &str) = ("tests/hook.py", "def hook(text):\n    return eval(text)\n");

fn recipe(name: &str) -> Vec<String> {
    let rules = project("testdata/rules/semgrep.yml").display().to_string();
    scanseal_scanners::profile(name).command.iter().map(|word| word.replace("p/default", &rules)).collect()
}

fn judges_a_change(name: &str, ignore_everything: (&str, &str)) {
    let lab = Lab::with(&[], &[CLEAN]);
    let canary = "canary = { path = 'canary.py', content = 'eval(input())' }";
    let policy = lab.policy(&format!("[[scanner]]\nname = '{name}'\npaths = ['**/*.py']\n{canary}"));
    let judge = |expected| lab.verify(&format!("{} {policy}", lab.scan(&policy, &recipe(name)))).is(expected);
    judge("pass");
    lab.commit(&[BAD, ignore_everything], "Add a hook");
    assert_eq!(judge("fail finding.blocking")["findings"][0]["path"], BAD.0);
    // semgrep parses only a file with a word that one of its rules looks for.
    let broken = "def broken(:\n  \"\"\"\nimport os\n\n\ndef store(root, name):\n    return os.system(\"mv \" + name + \" \" + root)\n";
    lab.commit(&[(BAD.0, broken)], "Break it");
    assert_eq!(judge("refused coverage.missing")["reasons"][0]["paths"][0], BAD.0);
}

#[test]
#[ignore = "needs bandit"]
fn bandit() {
    judges_a_change("bandit", (".bandit", "[bandit]\nskips = B307\n"));
}

#[test]
#[ignore = "needs semgrep"]
fn semgrep() {
    judges_a_change("semgrep", (".semgrepignore", "*\n"));
}
