//! `init`.

use std::os::unix::fs::symlink;

use scanseal_schemas::RepoPath;
use scanseal_schemas::policy::Policy;
use serde_json::Value;

use crate::lab::{Done, Lab, fake};
use crate::platform::{Site, yaml};

const POLICY: &str = "repo/.scanseal/policy.toml";
const WORKFLOW: &str = "repo/.github/workflows/scanseal.yml";

fn repository(names: &[&str]) -> Lab {
    let lab = Lab::empty();
    lab.git("init -q -b main");
    lab.commit(&names.iter().map(|&name| (name, "one\n")).collect::<Vec<_>>(), "Start");
    lab
}

fn init(lab: &Lab, flags: &str) -> Done {
    lab.scanseal(&format!("init --repo repo --format json {flags}"))
}

fn excluded(advice: &Value) -> Vec<&str> {
    advice["excluded"].as_array().unwrap().iter().map(|kind| kind["pattern"].as_str().unwrap()).collect()
}

/// Merges what `init` wrote, and opens a pull request that edits `names`.
fn adopt_and_edit(lab: &Lab, names: &[&str]) {
    lab.commit_on("main", &[]);
    lab.git("checkout -q -B pr");
    lab.commit(&names.iter().map(|&name| (name, "two\n")).collect::<Vec<_>>(), "Edit");
}

#[test]
fn a_change_to_every_committed_file_passes_and_a_new_kind_does_not() {
    let names =
        ["app.py", "README.md", "Makefile", ".gitignore", "web/package-lock.json", "web/a.js", "b.js", ".bandit"];
    let lab = repository(&names);
    let advice = init(&lab, "--scanner bandit --trusted-key keys/scanseal.pub").succeeds().json();
    assert_eq!(excluded(&advice), ["**/*.js", "**/*.yml", "**/.gitignore", "**/Makefile", "**/package-lock.json"]);
    assert!(advice["left_to_do"][0].as_str().unwrap().ends_with("Some are code: **/*.js."));
    let verdict = |names: &[&str], expected| {
        adopt_and_edit(&lab, names);
        let evidence = lab.scan("", &fake("name=bandit declare read=*.py grep=eval("));
        lab.verify(&format!("{evidence} --trusted-key none")).is(expected);
    };
    verdict(&names, "pass");
    verdict(&["Makefile"], "not-applicable");
    verdict(&["app.py", "new.sh"], "refused coverage.unassigned");
}

#[test]
fn odd_names_exclude_themselves_and_nothing_else() {
    let odd = ["*", "a.*", "b.p?", "c.{py,x}", "d.[p]y", "e.\\", "f.\"\n#", "!g", "h.\u{7f}\u{202e}", "i.", "j.세션"];
    let lab = repository(&odd);
    // Through the index, since some file systems take no name that is not UTF-8.
    let add = r#"git -C repo update-index --add --cacheinfo "100644,$0,$(printf 'k.p\377')""#;
    Done::of(lab.command("sh").args(["-c", add, &lab.git("rev-parse HEAD:i.")])).succeeds();
    lab.git("commit -q -m Bytes");
    init(&lab, "--scanner bandit").succeeds();
    let exclude = Policy::parse(&lab.read(POLICY)).unwrap().scope.exclude;
    for name in odd.map(str::as_bytes).into_iter().chain([&b"k.p\xff"[..]]) {
        assert!(exclude.matches(&RepoPath::new(name)), "{}", name.escape_ascii());
    }
    for name in ["app.py", "a.sh", "c.x", "k.pl", "g", "k.p/x"] {
        assert!(!exclude.matches(&RepoPath::new(name)), "{name}");
    }
}

#[test]
fn an_exclusion_never_hides_what_a_scanner_reads() {
    let lab = repository(&["compose.yml", "settings.yaml"]);
    init(&lab, "--scanner zizmor").succeeds();
    for (name, verdict) in [
        ("compose.yml", "not-applicable"),
        (".github/workflows/new.yaml", "refused receipt.missing"),
        ("tools/action.yml", "refused receipt.missing"),
    ] {
        adopt_and_edit(&lab, &[name]);
        lab.verify("").is(verdict);
    }
}

#[test]
fn an_agent_is_spared_lock_files_unless_another_scanner_reads_them() {
    for (flags, expected) in [("", &["**/Cargo.lock"][..]), ("--scanner gitleaks", &[])] {
        let lab = repository(&["main.rs", "Cargo.toml", "Cargo.lock"]);
        assert_eq!(excluded(&init(&lab, &format!("--scanner strix {flags}")).succeeds().json()), expected);
    }
}

#[test]
fn the_printed_commands_reach_a_pass_with_nothing_committed() {
    let site = Site::new("--scanner bandit");
    let lab = Lab::new();
    let advice = init(&lab, "--scanner bandit").succeeds().json();
    let lines: Vec<_> = advice["commands"].as_array().unwrap().iter().map(|line| line.as_str().unwrap()).collect();
    let path = format!("{}:{}", site.lab.path("bin").display(), std::env::var("PATH").unwrap());
    let mut shell = lab.command("sh");
    let done = Done::of(shell.current_dir(lab.path("repo")).env("PATH", path).args(["-ec", &lines.join("\n")]));
    assert_eq!(done.succeeds().stdout.matches("bandit covered 2 of 2").count(), 2);
}

#[test]
fn it_says_what_is_left_to_do() {
    let lab = repository(&[]);
    let text = lab.scanseal("init --repo repo --scanner mytool").succeeds().stdout;
    for task in
        ["No key is trusted", "REPLACE--OWNER", "replace REPLACE--COMMAND", "cannot be verified yet", "required"]
    {
        assert!(text.contains(task), "{task}: {text}");
    }
    assert!(Policy::parse(&lab.read(POLICY)).unwrap().keys.is_empty() && lab.read(POLICY).contains("# [[key]]"));

    let lab = repository(&[]);
    let home = format!("acme/scanseal@{}", lab.git("rev-parse HEAD"));
    let text =
        init(&lab, &format!("--scanner bandit --trusted-key keys/scanseal.pub --action {home}")).succeeds().stdout;
    assert!(!text.contains("No key") && !text.contains("replace"), "{text}");
    assert_eq!(yaml(&lab.read(WORKFLOW))["jobs"]["scanseal"]["steps"][0]["uses"], home);
}

#[test]
fn every_recipe_survives_yaml_and_word_splitting() {
    let known = scanseal_scanners::known();
    let flags: String = known.iter().map(|profile| format!(" --scanner {}", profile.name)).collect();
    for platform in ["github", "gitlab"] {
        let lab = repository(&[]);
        let advice = init(&lab, &format!("--platform {platform} --scanner Semgrep-OSS {flags}")).succeeds().json();
        let workflow = yaml(&lab.read(format!("repo/{}", advice["written"][1].as_str().unwrap())));
        assert_eq!(Policy::parse(&lab.read(POLICY)).unwrap().scanners.len(), known.len());
        for profile in known {
            let job = format!("scan-{}", profile.name);
            let line = match platform {
                "github" => &workflow["jobs"][job]["steps"][1]["with"]["command"],
                _ => &workflow[job]["variables"]["SCANSEAL_COMMAND"]["value"],
            };
            lab.write("line", line.as_str().unwrap());
            let words = Done::of(lab.command("sh").args(["-c", r"xargs printf '%s\n' <line"])).succeeds().stdout;
            assert_eq!(words.lines().collect::<Vec<_>>(), profile.command);
        }
    }
}

#[test]
fn the_platform_comes_from_the_remotes_host_and_then_from_the_files() {
    for (url, file, platform) in [
        ("git@gitlab.example.invalid:acme/github.git", "a", "gitlab"),
        ("https://gitlab:x@github.example.invalid/acme/gitlab", ".gitlab-ci.yml", "github"),
        ("https://git.example.invalid/acme/app", ".gitlab-ci.yml", "gitlab"),
        ("https://git.example.invalid/acme/gitlab", "a", "github"),
    ] {
        let lab = repository(&[file]);
        lab.git(&format!("remote add origin {url}"));
        assert_eq!(init(&lab, "--scanner bandit").succeeds().json()["platform"], platform, "{url}");
    }
}

#[test]
fn it_writes_at_the_root_even_before_the_first_commit() {
    let lab = Lab::empty();
    lab.git("init -q");
    lab.write("repo/src/a.py", "");
    lab.scanseal("init --repo repo/src --scanner bandit").succeeds();
    assert!(lab.path(POLICY).exists() && lab.path(WORKFLOW).exists());
}

#[test]
fn nothing_is_written_if_either_file_exists_or_a_folder_is_a_symlink() {
    for (existing, other) in [(POLICY, WORKFLOW), (WORKFLOW, POLICY)] {
        let lab = repository(&[]);
        lab.write(existing, "mine");
        init(&lab, "--scanner bandit").is_error("exists already");
        assert!(lab.read(existing) == "mine" && !lab.path(other).exists());
    }
    let lab = repository(&[]);
    symlink(lab.path("tmp"), lab.path("repo/.github")).unwrap();
    init(&lab, "--scanner bandit").is_error(".github is a file or a symlink");
    assert!(!lab.path(POLICY).exists() && !lab.path("tmp/workflows").exists());
}

#[test]
fn bad_input_is_named_and_writes_nothing() {
    let lab = repository(&[]);
    for (flags, cause) in [
        ("", "--scanner"),
        ("--scanner a:b", "cannot name a scanner"),
        ("--scanner a.b --scanner a-b", "too alike"),
        ("--scanner bandit --trusted-key keys/scanseal.key", "this is a private key"),
        ("--scanner bandit --trusted-key absent", "could not use the key absent"),
        ("--scanner bandit --action acme/scanseal", "OWNER/REPO@REF"),
        ("--scanner bandit --action acme/scanseal@${{x}}", "OWNER/REPO@REF"),
    ] {
        init(&lab, flags).is_error(cause);
    }
    assert_eq!(lab.git("status --porcelain"), "");
    lab.scanseal("init --repo keys --scanner bandit").is_error("not a git repository");
}
