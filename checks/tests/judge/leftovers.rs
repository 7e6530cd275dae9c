//! After a deletion, an agent must be shown some of what is left.

use crate::sketch::{ABSENT, Expect, Sketch, review_everything, scan_of};

#[test]
fn a_read_on_disk_stands_in_only_as_it_does_for_a_changed_file() {
    let lenient = "coverage = ['observed', 'transcript']";
    for agent in ["strix", "claude-code"] {
        for (keys, shown, verdict) in [("", 1, "pass"), ("", 0, "refused coverage.missing"), (lenient, 0, "pass")] {
            let sketch = Sketch::of(agent, keys).under("sees = 'folder'");
            let report = sketch.file("a.py", "a\n", ABSENT).file("b.py", "b\n", "b\n").judge_facts(|facts| {
                facts.change.rescans.insert(agent.into());
                review_everything(scan_of(facts));
                let transcript = scan_of(facts).observed.transcript.as_mut().unwrap();
                (transcript.files[0].shown, transcript.compacted) = (shown, true);
            });
            report.is(verdict);
        }
    }
}
