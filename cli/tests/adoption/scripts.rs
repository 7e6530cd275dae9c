//! The action's scripts on their own: what a whole workflow does not show.

use std::process::Command;

use crate::lab::{Done, Lab, project};
use crate::platform::{Site, assignments};

fn script(lab: &Lab, name: &str, variables: &[(&str, &str)]) -> Command {
    let mut bash = lab.command("bash");
    bash.arg(project(&format!("action/{name}.sh"))).env("SCANSEAL_WORK", lab.path("tmp"));
    bash.env("PATH", format!("{}:{}", lab.path("bin").display(), std::env::var("PATH").unwrap()));
    bash.env("GITHUB_OUTPUT", "output").env("RUNNER_TEMP", "tmp").env("GITHUB_RUN_ATTEMPT", "3");
    bash.envs(variables.iter().copied());
    bash
}

#[test]
fn bad_inputs_are_named() {
    let lab = Lab::empty();
    let prepare = |mode, scanner, ids| {
        let inputs = [("SCANSEAL_MODE", mode), ("SCANSEAL_SCANNER", scanner), ("SCANSEAL_ARTIFACT_IDS", ids)];
        Done::of(&mut script(&lab, "prepare", &inputs))
    };
    prepare("inspect", "", "").is_error("the mode must be");
    prepare("scan", "", "").is_error("the scanner's name");
    prepare("scan", "a\nwork=/", "").is_error("the scanner's name");
    prepare("verify", "", "1\nwork=/").is_error("must be numbers");
    for (mode, name, value, cause) in [
        ("check", "SCANSEAL_ALL", "yes", "true or false"),
        ("verify", "SCANSEAL_ALL", "true", "only for the mode check"),
        ("check", "SCANSEAL_COMMAND", "bandit .", "takes its commands from the policy"),
        ("audit", "SCANSEAL_TARGET", "acme/other", "own repository"),
    ] {
        Done::of(&mut script(&lab, "prepare", &[("SCANSEAL_MODE", mode), (name, value)])).is_error(cause);
    }
    for (given, kept) in [(", 12,\n, 34, ", "12,34"), (" , ", "")] {
        prepare("verify", "", given).succeeds();
        assert_eq!(assignments(&lab.read("output"))["artifact-ids"], kept);
    }
}

#[test]
fn a_command_is_split_into_words_and_never_expanded() {
    let site = Site::new("--scanner bandit");
    std::fs::remove_file(site.lab.path("bin/scanseal")).unwrap();
    site.program("scanseal", r#"printf '<%s>' "$@""#);
    site.lab.write("tmp/base/file", "");
    let scan = |command| {
        let inputs = [("SCANSEAL_MODE", "scan-unsigned"), ("SCANSEAL_SCANNER", "x"), ("SCANSEAL_EVIDENCE", "e")];
        Done::of(script(&site.lab, "scanseal", &inputs).env("SCANSEAL_COMMAND", command))
    };
    let words = scan("tool 'a \"$0\"' \"b c\"\n  $(id) * ; 'it'\\''s' {scope}").succeeds().stdout;
    assert!(words.ends_with("<--><tool><a \"$0\"><b c><$(id)><*><;><it's><{scope}>"), "{words}");
    scan("tool 'open").is_error("check its quotes");
    scan(" ").is_error("give the scanner's command");
}
