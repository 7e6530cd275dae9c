//! What the built-in AI reviewers need beyond a command.

use super::{SCAN_JOB, Scanner};

/// The variables that may hold its API key. One of them is enough.
pub(super) fn api_keys(scanner: &Scanner) -> &'static [&'static str] {
    match scanner.name() {
        "claude-code" => &["ANTHROPIC_API_KEY"],
        "codex" => &["CODEX_API_KEY"],
        "gemini-cli" => &["GEMINI_API_KEY"],
        "opencode" => &["ANTHROPIC_API_KEY", "OPENAI_API_KEY"],
        _ => &[],
    }
}

/// A commented line for its table in the policy. Each program takes its model in another way.
pub(super) fn model_line(scanner: &Scanner) -> String {
    let model = match scanner.name() {
        "codex" => r#"state_files = { "config.toml" = 'model = "MODEL"' }"#,
        "gemini-cli" => r#"env = { GEMINI_MODEL = "MODEL" }"#,
        "opencode" => r#"env = { OPENCODE_MODEL = "PROVIDER/MODEL" }"#,
        _ => r#"env = { ANTHROPIC_MODEL = "MODEL" }"#,
    };
    format!("# Name a model here, or the program picks its default.\n# {model}\n")
}

/// What is left to do before it can review in CI.
pub(super) fn tasks(scanner: &Scanner) -> Vec<String> {
    let name = scanner.name();
    let keys = api_keys(scanner).join(" or ");
    let mut tasks = vec![format!(
        "Store {name}'s API key as the CI secret {keys}, and export it for `scanseal check`. Set a spending limit \
         on it: every pull request is reviewed, and `replay` reviews each merge."
    )];
    if name == "codex" {
        tasks.push(format!(
            "Allow user namespaces in the job {SCAN_JOB}, or Codex's sandbox cannot start. Ubuntu 24.04 and Docker deny \
             them by default; see docs/scanners.md."
        ));
    }
    tasks
}
