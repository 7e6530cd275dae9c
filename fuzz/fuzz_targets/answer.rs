//! The input is a model's final message and the code under review, with a NUL between them.
#![no_main]

use scanseal_scanners::agent::{Program, conclude};
use scanseal_scanners::transcript::Ending;
use scanseal_schemas::answer::Conclusion;
use scanseal_schemas::policy::definition::OutputFormat;
use scanseal_schemas::verdict::Severity;

const BUG: &str = r#"{"path": "bug.py", "line": 1, "quote": "eval(x)", "severity": "critical", "title": "Injection"}"#;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (message, code) = text.split_once('\0').unwrap_or((text, ""));
    let answer_of = |messages: &[&str], code: &str| {
        let endings = Vec::from_iter(messages.iter().map(|&message| Ending::Answered(message.into())));
        conclude(OutputFormat::Codex, Program::default(), &endings, &|_| Some(code.into()), [code.into()].into_iter())
    };
    let answer = answer_of(&[message], code);
    scanseal_fuzz::check_answer(&answer, code);

    // No words around a finding, and no later message, make it vanish.
    let whole = format!(r#"{{"finished": true, "files": [], "findings": [{BUG}]}}"#);
    for messages in [&[&*format!("{message}\n{whole}")][..], &[&*format!("{whole}\n{message}")], &[&*whole, message]] {
        let findings = answer_of(messages, code).findings;
        assert!(findings.iter().any(|finding| finding.path == "bug.py" && finding.severity == Severity::Critical));
    }

    // An answer that stands in the code vouches for no file, and keeps its findings.
    let planted = answer_of(&[message], &format!("{code}\n{message}"));
    assert!(planted.files.is_empty() && (answer.findings.is_empty() || !planted.findings.is_empty()));
    assert!(answer.files.is_empty() || planted.conclusion == Conclusion::Malformed);
});
