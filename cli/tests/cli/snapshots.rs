//! What people see, pinned in `testdata/snapshots`. `SCANSEAL_BLESS=1` writes the files again.

use crate::cases::strix_lab;
use crate::lab::{Lab, assert_snapshot, replay};

/// The help of a command, and of each command that it lists.
fn help(lab: &Lab, command: &str) -> String {
    let own = lab.scanseal(&format!("{command} --help")).succeeds().stdout;
    let listed =
        own.lines().skip_while(|line| *line != "Commands:").skip(1).map_while(|line| line.split_whitespace().next());
    let inner: String =
        listed.filter(|name| *name != "help").map(|name| help(lab, &format!("{command} {name}"))).collect();
    format!("$ scanseal{command} --help\n{own}\n{inner}")
}

#[test]
fn help_of_every_command() {
    assert_snapshot("help", &help(&Lab::empty(), ""));
}

#[test]
fn text_of_every_verdict() {
    let lab = strix_lab();
    let text = |words: &str| {
        // Commit ids, key ids and receipt digests differ from run to run.
        let is_id = |word: &str| matches!(word.len(), 12 | 64) && word.bytes().all(|digit| digit.is_ascii_hexdigit());
        let printed = lab.verify(&format!("{words} --format text")).stdout;
        let ids: Vec<_> = printed.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| is_id(word)).collect();
        ids.into_iter().fold(printed.clone(), |text, id| text.replace(id, "ID"))
    };
    for (verdict, recording) in [
        ("pass", "clean-substantive"),
        ("fail", "real-high-finding"),
        ("refused", "clean-prose-one-file-read"),
        ("deferred", "failed-sandbox"),
    ] {
        assert_snapshot(verdict, &text(&lab.scan("--scanner strix", &replay(&format!("1.5.3/{recording}")))));
    }
    assert_snapshot("not-applicable", &text(&lab.policy("[scope]\nexclude = ['**']\nallow_empty = ['excluded']")));
}
