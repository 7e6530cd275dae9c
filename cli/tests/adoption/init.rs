//! `init`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use scanseal_schemas::RepoPath;
use scanseal_schemas::policy::EmptyKind;
use scanseal_schemas::policy::Policy;
use scanseal_schemas::policy::definition::{Blocks, Definition, builtin};
use serde_json::{Value, json};

use crate::lab::{DELETED, Done, Lab, fake};
use crate::platform::{Site, yaml};

const POLICY: &str = "repo/.scanseal/policy.toml";
const SCAN: &str = "scanseal-scan";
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

fn every_scanner() -> String {
    builtin::names().map(|name| format!(" --scanner {name}")).collect()
}

fn policy(lab: &Lab) -> Policy {
    Policy::parse(&lab.read(POLICY)).unwrap()
}

fn is_hidden(policy: &Policy, name: &str) -> bool {
    let path = RepoPath::new(name);
    policy.scope.exclude.matches(&path) && !policy.scope.include.matches(&path)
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
    assert_eq!(excluded(&advice), ["**/*.js", "**/Makefile", ".github/workflows/*.yml"]);
    assert!(advice["left_to_do"][0].as_str().unwrap().ends_with("Some are code: **/*.js."));
    let verdict = |names: &[&str], expected| {
        adopt_and_edit(&lab, names);
        let evidence = lab.scan("", &fake("name=bandit declare read=*.py rule=B307 lines=eval("));
        lab.verify(&format!("{evidence} --trusted-key none")).is(expected);
    };
    verdict(&names, "pass");
    verdict(&["Makefile"], "not-applicable");
    verdict(&["app.py", "new.json"], "pass");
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
fn what_one_scanner_skips_is_excluded_only_if_no_other_reads_it() {
    for (flags, hidden, seen) in [
        ("--scanner strix", "tool.wasm", "main.go"),
        ("--scanner gitleaks", "gradlew run.sh.bin", "main.go run.sh Makefile new/Makefile"),
        ("--scanner gosec", "vendor/a/b.go vendor/new.go", "main.go new.go"),
        ("--scanner gosec --scanner ruff", "vendor/a/b.go", "vendor/new.py"),
        ("--scanner trivy", "run.sh app.dev Dockerfile.dockerignore", "Dockerfile.dev Dockerfile.sh a/Dockerfile.go"),
    ] {
        let files =
            "main.go vendor/a/b.go run.sh run.sh.bin gradlew tool.wasm Makefile app.dev Dockerfile.dockerignore";
        let lab = repository(&files.split(' ').collect::<Vec<_>>());
        init(&lab, flags).succeeds();
        let policy = policy(&lab);
        hidden.split(' ').for_each(|name| assert!(is_hidden(&policy, name), "{flags}: {name}"));
        seen.split(' ').for_each(|name| assert!(!is_hidden(&policy, name), "{flags}: {name}"));
    }
}

#[test]
fn scripts_are_known_by_their_first_line_and_data_by_its_name_and_mode() {
    let lab = repository(&["plain.json", "CMakeLists.txt", "notes.txt", "marked.json"]);
    fs::set_permissions(lab.path("repo/marked.json"), fs::Permissions::from_mode(0o755)).unwrap();
    let scripts =
        [("bin/deploy", "#!/usr/bin/env -S python3 -u\r\n"), ("a.conf", "#!/bin/sh\n"), ("odd", "#!\u{1b}\n")];
    lab.commit(&scripts, "Scripts");
    let advice = init(&lab, "--scanner zizmor").succeeds().json();
    assert_eq!(excluded(&advice), ["**/CMakeLists.txt", "**/deploy", "**/odd", "a.conf", "marked.json"]);
    assert_eq!(
        advice["excluded"][1],
        json!({"pattern": "**/deploy", "files": 1, "is_code": true, "interpreters": ["python3"]})
    );
    assert_eq!(advice["excluded"][3]["interpreters"], json!(["sh"]));
}

#[test]
fn kinds_that_only_recent_merges_had_are_allowed_for() {
    let lab = repository(&["app.py"]);
    init(&lab, "--scanner ruff --platform gitlab").succeeds();
    assert_eq!(policy(&lab).scope.allow_empty, [EmptyKind::Excluded, EmptyKind::Deleted]);

    let lab = repository(&["app.py"]);
    lab.git("checkout -q -b side");
    lab.commit(&[("never-landed.pl", "one\n")], "Try");
    lab.commit(&[("never-landed.pl", DELETED), ("old.sh", "one\n"), ("old.js", "one\n"), ("link", "-> app.py")], "Add");
    lab.git("checkout -q main");
    lab.git("merge -q --no-ff -m Merge side");
    lab.commit(&[("old.sh", DELETED), ("old.js", DELETED), ("link", DELETED)], "Remove");
    let advice = init(&lab, "--platform gitlab").succeeds().json();
    assert_eq!(excluded(&advice), ["**/*.sh", "**/.gitlab-ci.yml"]);
    assert_eq!(advice["excluded"][0]["files"], 0);
    assert!(advice["scanners"][1]["proposed_for"].as_str().unwrap().contains("old.js, in recent history"));
    assert!(policy(&lab).scope.allow_empty.contains(&EmptyKind::Link));
}

#[test]
fn with_no_scanner_named_each_kind_goes_to_one_that_suits_it() {
    let owners = [
        ("app.py", "ruff"),
        (".github/workflows/scanseal.yml", "zizmor"),
        ("main.tf", "trivy"),
        ("web/package-lock.json", "osv-scanner"),
        ("web/app.ts", "semgrep"),
    ];
    let lab = repository(&["app.py", "b.py", "main.tf", "web/package-lock.json", "web/app.ts"]);
    let text = lab.scanseal("init --repo repo").succeeds().stdout;
    assert!(text.contains("ruff, for Python code (app.py and 1 other file)\n    pipx install ruff"), "{text}");
    let scanners = policy(&lab).scanners;
    for (file, owner) in owners {
        let takers = scanners.iter().filter(|rule| rule.takes(&RepoPath::new(file)));
        assert_eq!(takers.map(|rule| &rule.name).collect::<Vec<_>>(), [owner]);
    }

    let lab = repository(&["app.py"]);
    init(&lab, "--platform gitlab").succeeds();
    assert_eq!(policy(&lab).scanners.iter().map(|rule| &rule.name).collect::<Vec<_>>(), ["ruff"]);
}

#[test]
fn each_built_in_scanner_is_written_as_recommended_and_with_no_command() {
    let lab = repository(&[]);
    init(&lab, &every_scanner()).succeeds();
    let policy = policy(&lab);
    for name in builtin::names() {
        let written = policy.definition(name).unwrap();
        let demands = |it: &Definition| {
            let rule = &it.rule;
            let files = (rule.paths.as_ref().map(|paths| paths.texts()), rule.exclude.texts(), it.sees, it.reads_prose);
            format!("{files:?} {:?}", (rule.fail_on, &rule.canary, &rule.coverage, it.probes.len(), it.passes))
        };
        assert_eq!(demands(&written), demands(&Definition::recommended(name).unwrap()));
        assert_eq!(written.blocks == Blocks::New, !written.is_agent(), "{name}");
        assert_eq!(written.reuse, written.is_agent(), "{name}");
        assert!(written.launch.is_some() && !written.states_command, "{name}");
    }
}

#[test]
fn every_install_line_that_fails_ends_its_step() {
    for platform in ["github", "gitlab"] {
        let lab = repository(&[]);
        for installer in ["pipx", "go", "npm", "curl"] {
            lab.write(format!("bin/{installer}"), "#!/bin/sh\nexit 42\n");
            fs::set_permissions(lab.path("bin").join(installer), fs::Permissions::from_mode(0o755)).unwrap();
        }
        // Nothing else is on PATH, so an installer that has no stand-in cannot start.
        for program in ["bash", "sh", "mkdir"] {
            let found = Done::of(lab.command("sh").args(["-c", "command -v $0", program])).succeeds().stdout;
            symlink(found.trim(), lab.path("bin").join(program)).unwrap();
        }
        let advice = init(&lab, &format!("--platform {platform} {}", every_scanner())).succeeds().json();
        let workflow = yaml(&lab.read(format!("repo/{}", advice["written"][1].as_str().unwrap())));
        let scripts: Vec<_> = match platform {
            "github" => workflow["jobs"][SCAN]["steps"].as_array().unwrap().iter().map(|step| &step["run"]).collect(),
            _ => workflow[SCAN]["before_script"].as_array().unwrap().iter().collect(),
        };
        for name in builtin::names() {
            let line = Definition::named(name).install.unwrap();
            let script = scripts.iter().filter_map(|script| script.as_str()).find(|script| script.contains(&line));
            let mut bash = lab.command("bash");
            bash.env("PATH", lab.path("bin")).env("GITHUB_PATH", "path").arg("-ec");
            let done = Done::of(bash.arg(format!("{}\necho went on", script.unwrap())));
            assert!(done.code == Some(42) && done.stdout.is_empty(), "{name}: {done:?}");
        }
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
    assert!(done.succeeds().stdout.contains("bandit covered 2 of 2"));
}

#[test]
fn it_says_what_is_left_to_do() {
    let lab = repository(&[]);
    let text = lab.scanseal("init --repo repo --scanner mytool").succeeds().stdout;
    for task in
        ["No key is trusted", "REPLACE--OWNER", "give it `command`", "cannot be verified yet", "scanseal doctor"]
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
fn it_says_who_can_read_the_ledger_and_offers_another_home() {
    for (flags, files, parts) in [
        ("", 3, &["Whoever can fetch the repository", "PUBLIC", "--ledger-home", "s3://"][..]),
        ("--ledger-home own-public", 3, &["ANYONE", "--ledger-home"]),
        ("--ledger-home git+https://git.example.invalid/a.git", 3, &["git.example.invalid", "LEDGER_READ_TOKEN"]),
        ("--ledger-home none", 2, &["there is no audit"]),
        ("--platform gitlab", 2, &["write_repository", "environment scanseal-ledger", "pipeline schedule"]),
        ("--platform gitlab", 2, &["GitLab.com Free", "bot account", "--ledger-home none", "expired"]),
        ("--platform gitlab", 2, &["takes over its job", "DEPLOYS", r#"== "schedule", when: never"#]),
        ("--ledger-home git+https://git.example.invalid/a.git", 3, &["only totals", "expired"]),
    ] {
        let lab = repository(&[]);
        let text = lab.scanseal(&format!("init --repo repo --scanner bandit {flags}")).succeeds().stdout;
        assert!(parts.iter().all(|part| text.contains(part)), "{text}");
        assert_eq!(lab.git("status --porcelain --untracked-files").lines().count(), files);
    }
}

#[test]
fn it_names_every_setting_that_the_owner_must_change() {
    let github = [
        "environment `scanseal`",
        "Settings > Actions > Policies",
        "allows only some actions",
        "set SCANSEAL_LEDGER in both workflows to own-public",
        "`scanseal` required",
        "code owner's review",
    ];
    let gitlab =
        ["SCANSEAL_KEY", "Job token permissions", "17.3", "Auto-cancel", "must succeed", "pipeline execution policy"];
    for (platform, settings) in [("github", github), ("gitlab", gitlab)] {
        let tasks = init(&repository(&[]), &format!("--scanner ruff --platform {platform}")).succeeds().json();
        let tasks = tasks["left_to_do"].to_string();
        settings.iter().for_each(|setting| assert!(tasks.contains(setting), "{setting}: {tasks}"));
    }
}

#[test]
fn the_printed_event_policy_allows_just_the_events_of_the_workflow_that_was_written() {
    let lab = repository(&[]);
    let text = lab.scanseal("init --repo repo --scanner ruff").succeeds().stdout;
    let line = text.lines().find(|line| line.contains("gh api")).unwrap();
    let script = format!("gh() {{ echo \"$*\" >&2; cat; }}\n{line}");
    let done = Done::of(lab.command("sh").args(["-c", &script])).succeeds();
    assert!(done.stderr.starts_with("api repos/{owner}/{repo}/actions/policies -X POST"), "{done:?}");

    let policy = done.json();
    let [path] = &policy["conditions"]["workflow_path"]["include"].as_array().unwrap()[..] else { panic!("{policy}") };
    let workflow = yaml(&lab.read(format!("repo/{}", path.as_str().unwrap())));
    let events = workflow["on"].as_object().unwrap();
    let allowed = policy["rules"][0]["parameters"]["allowed_events"].as_array().unwrap();
    assert_eq!(allowed.len(), events.len());
    assert!(allowed.iter().all(|event| events.contains_key(event.as_str().unwrap())), "{policy}");
}

#[test]
fn a_scanner_that_is_named_twice_is_listed_and_installed_once() {
    let lab = repository(&[]);
    init(&lab, "--platform gitlab --scanner semgrep --scanner Semgrep-OSS --scanner ruff").succeeds();
    assert_eq!(policy(&lab).scanners.len(), 2);
    let jobs = lab.read("repo/.scanseal/gitlab-ci.yml");
    for line in ["pipx install semgrep", "pipx install ruff", "apt-get install -qqy pipx"] {
        assert_eq!(jobs.matches(line).count(), 1, "{line}");
    }
}

#[test]
fn an_ai_reviewer_gets_passes_a_line_for_its_model_and_its_api_key() {
    for (name, key) in [
        ("claude-code", "ANTHROPIC_API_KEY"),
        ("codex", "CODEX_API_KEY"),
        ("gemini-cli", "GEMINI_API_KEY"),
        ("opencode", "OPENAI_API_KEY"),
    ] {
        let lab = repository(&[]);
        let advice = init(&lab, &format!("--platform github --scanner {name} --scanner ruff")).succeeds().json();
        assert!(advice["left_to_do"].to_string().contains(key), "{name}");

        let text = lab.read(WORKFLOW);
        let variable = &yaml(&text)["jobs"][SCAN]["steps"][2]["env"][key];
        assert_eq!(*variable, format!("${{{{ secrets.{key} }}}}"));
        assert_eq!(text.matches(&format!("secrets.{key}")).count(), 1, "{name}");

        let with_model = lab.read(POLICY).replace("# env = ", "env = ").replace("# state_files = ", "state_files = ");
        let written = Policy::parse(&with_model).unwrap().definition(name).unwrap();
        assert_eq!((written.reuse, written.passes), (true, 3));
        assert_ne!(written.launch, Definition::named(name).launch, "{name}");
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
        ("--platform gitlab", "choose one with --scanner"),
        ("--scanner bandit --shards 0", "1..=256"),
        ("--scanner bandit --shards 49 --platform gitlab", "give fewer --shards"),
        ("--scanner bandit --ledger-home mine", "or give own, own-public or none"),
        ("--scanner bandit --ledger-home git+https://token@git.example.invalid/a", "no credentials"),
        ("--scanner bandit --ledger-home s3://bucket/${{x}}", "would expand"),
        ("--scanner a:b", "cannot name a scanner"),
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

#[test]
fn a_python_script_with_no_ending_goes_to_ruff() {
    let lab = repository(&["app.py"]);
    lab.commit(&[("bin/deploy", "#!/usr/bin/env python3\n")], "Script");
    init(&lab, "--scanner ruff").succeeds();
    assert!(!is_hidden(&policy(&lab), "bin/deploy"));
    assert!(policy(&lab).definitions()[0].rule.takes(&RepoPath::new("bin/deploy")));
}

#[test]
fn only_pull_requests_into_the_default_branch_start_the_workflow() {
    let remote_head = "symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/trunk";
    let cases: [(&[&str], &str, bool); 5] = [
        (&["checkout -q -b topic"], "main", false),
        (&["update-ref refs/remotes/origin/trunk HEAD", remote_head], "trunk", false),
        (&["update-ref refs/remotes/origin/main HEAD", "branch -m develop"], "main", true),
        (&["branch -m c++"], r"c\+\+", true),
        (&["branch -m develop", "checkout -q --detach"], "main", true),
    ];
    for (commands, pattern, is_a_guess) in cases {
        let lab = repository(&["a.py"]);
        for command in commands {
            lab.git(command);
        }
        let advice = init(&lab, "--platform github").json()["left_to_do"].to_string();
        assert_eq!(advice.contains("correct `branches`"), is_a_guess, "{commands:?}");
        assert_eq!(yaml(&lab.read(WORKFLOW))["on"]["pull_request_target"]["branches"], json!([pattern]));
    }
}

#[test]
fn in_a_trial_no_step_can_fail() {
    let lab = repository(&["a.py"]);
    init(&lab, "--platform github --trial --scanner ruff").succeeds();
    let workflow = yaml(&lab.read(WORKFLOW));
    let steps = workflow["jobs"].as_object().unwrap().values().flat_map(|job| job["steps"].as_array().unwrap());
    assert_eq!(steps.map(|step| &step["continue-on-error"]).collect::<Vec<_>>(), [true; 5]);
}
