//! `fetch` on its own. The platforms' events are tested through the jobs that use it.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;

use serde_json::{Value, json};

use crate::lab::{CHANGE, Done, Lab, SCANSEAL};

/// The lab's repository stands for the server. Only `refs/pull/7/head` has the head, as for a fork.
fn server(object_format: &str) -> Lab {
    let lab = Lab::empty();
    lab.git(&format!("init -q -b trunk --object-format={object_format}"));
    lab.commit(&[(".scanseal/rules.md", "base\n"), ("src/old.py", "OLD = 1\n")], "Start");
    lab.git("checkout -q -b release/1");
    lab.commit(&[(".scanseal/rules.md", "release\n")], "Release");
    lab.git("checkout -q --detach trunk");
    lab.commit(&[CHANGE, &[(".scanseal/rules.md", "head\n")]].concat(), "Change");
    lab.git("update-ref refs/pull/7/head HEAD");
    lab.git("checkout -q trunk");
    lab
}

fn command(lab: &Lab, flags: &str) -> Command {
    let mut command = lab.command(SCANSEAL);
    command.args(["fetch", "--format", "json"]).args(flags.split_whitespace());
    command
}

fn fetch(lab: &Lab, flags: &str) -> Done {
    Done::of(&mut command(lab, &format!("--from {} {flags}", lab.path("repo").display())))
}

#[test]
fn a_later_command_finds_the_change_under_the_same_flags() {
    let lab = server("sha1");
    let [head, trunk, release] =
        ["refs/pull/7/head", "trunk", "release/1"].map(|name| lab.git(&format!("rev-parse {name}")));
    for (flags, head, base, rules) in [
        (format!("--pr 7 --head {head} --base trunk"), &head, &trunk, "base\n"),
        ("--head refs/pull/7/head --base origin/release/1".into(), &head, &release, "release\n"),
        ("--head release/1".into(), &release, &trunk, "base\n"),
        (format!("--head {head} --base {release}"), &head, &release, "release\n"),
        ("--base refs/heads/release/1".into(), &release, &release, "release\n"),
        (String::new(), &trunk, &trunk, "base\n"),
    ] {
        let [repo, settings] = ["clone", "settings"].map(|stem| lab.fresh(stem));
        let fetched = fetch(&lab, &format!("--repo {repo} --settings {settings} {flags}")).succeeds().json();
        assert_eq!(fetched, json!({"schema": "scanseal.fetch/v1", "head": head, "base": base}), "{flags}");
        assert_eq!(lab.read(format!("{settings}/.scanseal/rules.md")), rules, "{flags}");
        assert!(!lab.path(&settings).join("src").exists());

        lab.scanseal(&format!("scope --repo {repo} {flags} --out {repo}-work")).succeeds();
        let work: Value = lab.read(format!("{repo}-work/context.json")).parse().unwrap();
        assert_eq!(
            [&work["context"]["head"], &work["context"]["base"]],
            [&fetched["head"], &fetched["base"]],
            "{flags}"
        );
    }
}

#[test]
fn the_servers_hash_function_is_taken_whatever_gits_default_is() {
    for (servers, default) in [("sha1", "sha256"), ("sha256", "sha1")] {
        let lab = server(servers);
        let head = lab.git("rev-parse refs/pull/7/head");
        let flags = format!("--from {} --repo clone --head {head}", lab.path("repo").display());
        assert_eq!(Done::of(command(&lab, &flags).env("GIT_DEFAULT_HASH", default)).succeeds().json()["head"], head);
    }
}

#[test]
fn bad_input_is_named_and_leaves_nothing_behind() {
    let lab = server("sha1");
    lab.git("tag v1");
    for (flags, cause) in [
        ("--head=a:refs/heads/trunk".into(), "a branch or a full ref"),
        ("--base trunk~1".into(), "a branch or a full ref"),
        ("--head refs/pull/*".into(), "a branch or a full ref"),
        (format!("--head {}", "0".repeat(40)), "a deleted branch"),
        (format!("--head {}", "1".repeat(40)), "could not fetch the change"),
        ("--head=--all".into(), "could not fetch the change"),
        ("--base absent".into(), "could not fetch the target branch"),
        ("--base v1".into(), "not a branch"),
        ("--pr 7 --base trunk".into(), "give --head and --base"),
        ("--pr 7 --head refs/pull/7/head".into(), "give --head and --base"),
        ("--settings keys".to_string(), "give --settings a new folder"),
    ] {
        fetch(&lab, &format!("--repo clone {flags}")).is_error(cause);
        assert!(!lab.path("clone").exists(), "{flags}");
    }
    fetch(&lab, "--repo keys").is_error("give --repo a new folder");
    assert!(lab.path("keys/scanseal.key").exists());
    Done::of(&mut command(&lab, "--repo clone")).is_error("give --from URL");
}

#[test]
fn another_repositorys_name_cannot_lead_off_the_platforms_server() {
    let lab = server("sha1");
    for name in ["../repo", "acme/../../repo", "repo", "acme/app?x", "acme//app"] {
        let mut fetch = command(&lab, &format!("--repo clone --repository {name}"));
        fetch.envs([("GITLAB_CI", "true"), ("CI_PROJECT_PATH", "acme/own"), ("CI_PIPELINE_ID", "1")]);
        fetch
            .env("CI_COMMIT_SHA", "1".repeat(40))
            .env("CI_SERVER_URL", format!("file://{}", lab.path("tmp").display()));
        Done::of(&mut fetch).is_error("cannot name a repository");
    }
}

#[test]
fn the_token_goes_to_the_server_and_into_no_message() {
    let lab = Lab::empty();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let server = std::thread::spawn(move || {
        let mut stream = listener.accept().unwrap().0;
        let lines = BufReader::new(&stream).lines().map(Result::unwrap);
        let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        stream.write_all(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\nConnection: close\r\n\r\n").unwrap();
        request
    });
    for (user, login, cause) in [
        ("user:secret@", "", "leave them out"),
        ("secret@", "", "leave them out"),
        ("", "secret", "as USER:TOKEN"),
        ("", "user:secret\r\n", "the token may read it"),
    ] {
        let flags = format!("--repo clone --from http://{user}{address}/acme/app.git");
        let done = Done::of(command(&lab, &flags).env("SCANSEAL_LOGIN", login));
        done.is_error(cause);
        assert!(!done.stderr.contains("secret") && !done.stderr.contains("dXNlcjpzZWNyZXQ"), "{done:?}");
    }
    assert!(server.join().unwrap().contains(&"Authorization: Basic dXNlcjpzZWNyZXQ=".into()));
}

#[test]
fn the_token_is_neither_on_disk_nor_in_gits_arguments() {
    let lab = server("sha1");
    let flags = format!("--repo clone --from file://{} --head refs/pull/7/head", lab.path("repo").display());
    let mut fetch = command(&lab, &flags);
    Done::of(fetch.env("SCANSEAL_LOGIN", "user:secret").env("GIT_TRACE", lab.path("trace"))).succeeds();
    assert!(lab.read("trace").contains("refs/pull/7/head"));
    let stored = Done::of(lab.command("grep").args(["-rE", "secret|dXNlcjpzZWNyZXQ", "clone", "trace", "tmp"]));
    assert_eq!(stored.code, Some(1), "{stored:?}");
}
