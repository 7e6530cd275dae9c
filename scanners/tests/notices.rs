//! Warnings about one file.

mod support;

use serde_json::json;
use support::{at, run};

#[test]
fn success_counts_only_without_reservation() {
    for (text, is_unparsed) in [
        ("File could not be parsed successfully", true),
        ("The file wasn't analysed successfully", true),
        ("Parsed unsuccessfully", true),
        ("Opened successfully, then skipped", true),
        ("Only 3 of 9 functions were parsed successfully", true),
        ("File parsed successfully", false),
        ("Successfully parsed with no errors", false),
    ] {
        let notice = json!({"level": "warning", "message": {"text": text}, "locations": [at(json!({"uri": "a.py"}))]});
        let scan = run(json!({"invocations": [{"executionSuccessful": true, "toolExecutionNotifications": [notice]}]}));
        assert_eq!(!scan.unparsed.is_empty(), is_unparsed, "{text}");
    }
}
