//! The action's scripts on their own: what a whole workflow does not show.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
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
    prepare("check", "", "").is_error("the mode must be");
    prepare("scan", "", "").is_error("the scanner's name");
    prepare("scan", "a\nwork=/", "").is_error("the scanner's name");
    prepare("verify", "", "1\nwork=/").is_error("must be numbers");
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

#[test]
fn the_token_goes_to_the_server_and_not_to_the_disk() {
    let (lab, listener) = (Lab::empty(), TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("http://{}", listener.local_addr().unwrap());
    let server = std::thread::spawn(move || {
        let mut stream = listener.accept().unwrap().0;
        let lines = BufReader::new(&stream).lines().map(Result::unwrap);
        let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        stream.write_all(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\nConnection: close\r\n\r\n").unwrap();
        request
    });
    let inputs = [
        ("SCANSEAL_SERVER", &*url),
        ("SCANSEAL_REPOSITORY", "acme/app"),
        ("SCANSEAL_LOGIN", "user:secret"),
        ("SCANSEAL_HEAD", &"1".repeat(40)),
        ("SCANSEAL_BRANCH", "main"),
    ];
    let fetch = |name, value| Done::of(script(&lab, "fetch", &inputs).env(name, value));
    fetch("SCANSEAL_HEAD", "--all").is_error("names no commit");
    fetch("SCANSEAL_BRANCH", "a:refs/b").is_error("names no target branch");
    fetch("SCANSEAL_BEFORE", "").is_error("could not fetch");
    assert!(server.join().unwrap().contains(&"Authorization: Basic dXNlcjpzZWNyZXQ=".into()));
    let stored = Done::of(lab.command("grep").args(["-rE", "secret|dXNlcjpzZWNyZXQ", "tmp"]));
    assert_eq!(stored.code, Some(1), "{stored:?}");
}

#[test]
fn scanseal_is_built_from_the_actions_checkout_only_if_it_is_absent() {
    let site = Site::new("--scanner bandit");
    site.program("cargo", r#"echo "$(pwd -P) $*""#);
    let path = format!("{}:/usr/bin:/bin", site.lab.path("bin").display());
    let install =
        || Done::of(script(&site.lab, "install", &[("PATH", &path)]).env("GITHUB_PATH", site.lab.path("path")));
    assert_eq!(install().succeeds().stdout, "");
    std::fs::remove_file(site.lab.path("bin/scanseal")).unwrap();
    let built = format!("{} install --locked --path cli --root", project("").canonicalize().unwrap().display());
    assert!(install().succeeds().stdout.starts_with(&built));
    assert_eq!(site.lab.read("path").trim(), site.lab.path("tmp/bin").to_str().unwrap());
}
