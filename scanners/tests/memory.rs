//! A small file of very many parts is refused by name, and an honest big one is read.
#![allow(clippy::unwrap_used)]

mod support;

use scanseal_schemas::receipt::FileKind;
use support::{Files, sarif};

const TOOL: &str = r#""tool":{"driver":{"name":"fake"}}"#;

fn many(part: &str, count: usize) -> String {
    format!("{part},").repeat(count - 1) + part
}

fn with_run(members: &str) -> String {
    format!(r#"{{"version":"2.1.0","runs":[{{{members}}}]}}"#)
}

fn assert_refused(files: Files, limit: &str) {
    let faults = files.read().faults;
    assert!(
        faults.iter().any(|fault| fault.why.contains("over the limit of") && fault.why.contains(limit)),
        "{faults:?}"
    );
}

fn assert_too_many_parts(log: String) {
    assert_refused(Files::default().with("scan.sarif", FileKind::Sarif, log), "MiB of memory");
}

/// One test for each kind of part, which stands at the `@` three million times.
macro_rules! lists {
    ($($name:ident: $members:expr,)+) => {$(
        #[test]
        fn $name() {
            assert_too_many_parts(with_run(&$members.replace("TOOL", TOOL).replace('@', &many("{}", 3_000_000))));
        }
    )+};
}

lists! {
    rules: r#""tool":{"driver":{"name":"fake","rules":[@]}}"#,
    artifacts: r#"TOOL,"artifacts":[@]"#,
    notifications: r#"TOOL,"invocations":[{"toolExecutionNotifications":[@]}]"#,
    results: r#"TOOL,"results":[@]"#,
    locations: r#"TOOL,"results":[{"locations":[@]}]"#,
    steps: r#"TOOL,"results":[{"codeFlows":[{"threadFlows":[{"locations":[@]}]}]}]"#,
    skipped_files: r#"TOOL,"properties":{"skipped":[@]}"#,
}

#[test]
fn locations_that_fit_as_a_list_but_not_as_places() {
    assert_too_many_parts(with_run(&format!(r#"{TOOL},"results":[{{"relatedLocations":[{}]}}]"#, many("{}", 500_000))));
}

#[test]
fn runs() {
    assert_too_many_parts(format!(r#"{{"runs":[{}]}}"#, many(&format!("{{{TOOL}}}"), 200_000)));
}

#[test]
fn names_that_results_take_from_a_table() {
    let results = many(r#"{"analysisTarget":{"index":0}}"#, 1000);
    let uri = "a".repeat(1 << 20);
    assert_too_many_parts(with_run(&format!(
        r#"{TOOL},"artifacts":[{{"location":{{"uri":"{uri}"}}}}],"results":[{results}]"#
    )));
}

#[test]
fn bases() {
    let based = |root: usize, count: usize| {
        let others: String = (0..count).map(|id| format!(r#","{id}":{{"uriBaseId":"root"}}"#)).collect();
        with_run(&format!(r#"{TOOL},"originalUriBaseIds":{{"root":{{"uri":"{}"}}{others}}}"#, "a".repeat(root)))
    };
    assert_too_many_parts(based(16_000, 20_000));
    assert!(sarif(based(17_000, 1)).faults[0].why.contains("limit of 16 KiB"));
}

#[test]
fn one_string() {
    let log = with_run(&format!(r#""tool":{{"driver":{{"name":"{}"}}}}"#, "a".repeat(17 << 20)));
    assert_refused(Files::default().with("scan.sarif", FileKind::Sarif, log), "16 MiB");
}

#[test]
fn files_share_one_budget() {
    let log = with_run(&format!(r#""tool":{{"driver":{{"name":"fake","rules":[{}]}}}}"#, many("{}", 1_000_000)));
    let one = Files::default().with("a.sarif", FileKind::Sarif, log.clone());
    assert_eq!(one.read().faults, []);
    assert_refused(
        one.with("b.sarif", FileKind::Sarif, log.clone()).with("c.sarif", FileKind::Sarif, log),
        "of memory",
    );
}

#[test]
fn the_files_of_strix_and_semgrep() {
    let parts = many("{}", 3_000_000);
    let strix = Files::default().with("strix_runs/a/vulnerabilities.json", FileKind::Strix, format!("[{parts}]"));
    assert_refused(strix, "of memory");
    let semgrep = Files::default()
        .with("scan.sarif", FileKind::Sarif, with_run(r#""tool":{"driver":{"name":"semgrep"}}"#))
        .with("list.json", FileKind::FileList, format!(r#"{{"version":"1","results":[],"errors":[{parts}]}}"#));
    assert_refused(semgrep, "of memory");
}

#[test]
fn a_list_of_the_most_files_that_a_change_may_have_is_read() {
    let count = scanseal_schemas::limits::CHANGED_FILES;
    let artifacts = many(r#"{"location":{"uri":"src/some/folder/file.py"},"roles":["analysisTarget"]}"#, count);
    let results = many(r#"{"ruleId":"R1","message":{"text":"words"},"analysisTarget":{"index":0}}"#, count);
    let scan = sarif(with_run(&format!(r#"{TOOL},"artifacts":[{artifacts}],"results":[{results}]"#)));
    assert_eq!(scan.faults, []);
    assert_eq!([scan.declared.len(), scan.records.len()], [count; 2]);
}
