//! Stand-ins for the CI platforms. Their jobs share a git server and an artifact store, and nothing else.

mod expression;
pub(crate) mod github;
pub(crate) mod gitlab;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{env, thread};

use serde_json::Value;
use yaml_rust2::{Yaml, YamlLoader};

use crate::lab::{CHANGE, Done, Lab, SCANSEAL, project};

pub(crate) const TOKEN: &str = "made-up-job-token";
/// The server's copy of scanseal's repository, which the placeholders of `init` name.
pub(crate) const COPY: &str = "server/REPLACE--OWNER/scanseal.git";
/// A step makes this file in its home folder to have its job cancelled.
const CANCEL: &str = "cancel";
pub(crate) type Variables = BTreeMap<String, String>;

/// A server on which acme/app has adopted scanseal, and has pull request 7 open.
pub(crate) struct Site {
    pub(crate) lab: Lab,
}

impl Site {
    /// The base has what `init FLAGS` writes. The scanners are stand-ins that report their canary and probes.
    pub(crate) fn new(flags: &str) -> Self {
        let lab = Lab::empty();
        lab.git("init -q -b main");
        lab.commit(&[("src/old.py", "OLD = 1\n")], "Start");
        lab.scanseal(&format!("init --repo repo --trusted-key keys/scanseal.pub {flags}")).succeeds();
        lab.commit(&[], "Adopt scanseal");
        lab.git("init -q --bare ../server/acme/app.git");
        let site = Self { lab };
        site.push_base(&[]);
        site.lab.git("branch pr");
        site.push_head(CHANGE);
        for installer in ["pipx", "apt-get"] {
            site.program(installer, "");
        }
        site.scanner("bandit", "");
        symlink(SCANSEAL, site.lab.path("bin/scanseal")).unwrap();
        site.copy_scanseal();
        site
    }

    /// The copy has the real scripts, but neither the source nor a pin that would lead a test to a real server.
    fn copy_scanseal(&self) {
        let copy = self.lab.path(COPY);
        for folder in ["action", "gitlab"] {
            copy_files(&project(folder), &copy.join(folder));
        }
        let _ = fs::remove_dir_all(copy.join("action/prebuilt"));
        fs::copy(project("action.yml"), copy.join("action.yml")).unwrap();
        fs::write(copy.join("Cargo.toml"), "[workspace]\n").unwrap();
    }

    /// Adds text to the end of the base's policy, and so to its last scanner.
    pub(crate) fn add_to_policy(&self, text: &str) {
        self.lab.git("checkout -q main");
        self.push_base(&[(".scanseal/policy.toml", &(self.lab.read("repo/.scanseal/policy.toml") + text))]);
    }

    /// Replaces the pull request with one that makes only this change.
    pub(crate) fn restart(&self, files: &[(&str, &str)]) {
        self.lab.git("checkout -q -B pr main");
        self.push_head(files);
    }

    /// Takes the canary and the probes out of the base's policy, and adds `more` to its last scanner.
    pub(crate) fn drop_the_planted_faults(&self, more: &str) {
        self.lab.git("checkout -q main");
        let policy = self.lab.read("repo/.scanseal/policy.toml");
        let kept: Vec<_> =
            policy.lines().filter(|line| !line.starts_with("canary") && !line.starts_with("probes")).collect();
        self.push_base(&[(".scanseal/policy.toml", &format!("{}\n{more}", kept.join("\n")))]);
    }

    pub(crate) fn push_base(&self, files: &[(&str, &str)]) {
        self.lab.commit_on("main", files);
        self.allow_pushes(true);
        self.lab.git("push -q ../server/acme/app.git main");
    }

    /// As with a fork, no branch of the server has the head.
    pub(crate) fn push_head(&self, files: &[(&str, &str)]) {
        self.lab.commit_on("pr", files);
        self.allow_pushes(true);
        self.lab.git("push -q ../server/acme/app.git +pr:refs/pull/7/head");
    }

    /// Stands in for the rights of a job's token, since a server in a folder asks for none.
    pub(crate) fn allow_pushes(&self, is_allowed: bool) {
        let hook = "server/acme/app.git/hooks/pre-receive";
        self.lab.write(hook, if is_allowed { "#!/bin/sh\n" } else { "#!/bin/sh\necho may only read >&2\nexit 1\n" });
        fs::set_permissions(self.lab.path(hook), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// The commit at the ledger's ref on the server, or nothing.
    pub(crate) fn ledger_tip(&self) -> String {
        self.lab.git("ls-remote ../server/acme/app.git refs/scanseal/ledger").split('\t').next().unwrap().into()
    }

    pub(crate) fn accept_unsigned_scans(&self) {
        self.add_to_policy("accept_unsigned_scan = true\n");
    }

    /// Puts a shell script on every job's `PATH`.
    pub(crate) fn program(&self, name: &str, script: &str) {
        let name = format!("bin/{name}");
        self.lab.write(&name, format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(self.lab.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// A scanner that first runs `script`, and then reports each `eval(` under the real one's rule for it.
    pub(crate) fn scanner(&self, name: &str, script: &str) {
        let fake = project("cli/tests/lab/scanner.sh");
        let rule = if name == "ruff" { "S307" } else { "B307" };
        self.program(
            name,
            &format!("{script}\nexec sh '{}' name={name} declare rule={rule} 'lines=eval('", fake.display()),
        );
    }

    pub(crate) fn scanner_that_finds_nothing(&self, name: &str) {
        self.program(name, &format!("exec sh '{}' name={name} declare", project("cli/tests/lab/scanner.sh").display()));
    }

    /// A scanner that writes its findings, has its job cancelled, and would then go on for ten minutes.
    pub(crate) fn scanner_that_is_cancelled(&self, name: &str) {
        self.scanner(name, "");
        let scan = self.lab.read(format!("bin/{name}"));
        self.program(name, &format!("(\n{scan})\ntouch ~/{CANCEL}\nexec sleep 600"));
    }

    pub(crate) fn url(&self) -> String {
        format!("file://{}", self.lab.path("server").display())
    }

    /// A new machine, with its `work` and `tmp` folders.
    fn machine(&self) -> PathBuf {
        let machine = self.lab.path(self.lab.fresh("machine"));
        ["work", "tmp"].iter().for_each(|name| fs::create_dir_all(machine.join(name)).unwrap());
        machine
    }

    /// The stand-in programs, and the machine's own but for any scanseal that is installed there.
    pub(crate) fn path(&self) -> String {
        let own = env::var_os("PATH").unwrap();
        let others = env::split_paths(&own).filter(|folder| !folder.join("scanseal").exists());
        env::join_paths([self.lab.path("bin")].into_iter().chain(others)).unwrap().into_string().unwrap()
    }

    /// `options` are bash's. To cancel a step, a runner interrupts the process that it started, and no other.
    fn bash(&self, machine: &Path, variables: &Variables, options: &str, script: &str) -> Done {
        let mut bash = self.lab.command("bash");
        bash.current_dir(machine.join("work")).env("HOME", machine).env("TMPDIR", machine.join("tmp"));
        // The defaults that git 3.0 is to have.
        bash.env("GIT_DEFAULT_HASH", "sha256");
        fs::write(machine.join(".gitconfig"), "[safe]\nbareRepository = explicit\n").unwrap();
        bash.env("PATH", self.path()).envs(variables).args(options.split(' ')).args(["-c", script]);

        let was_cancelled_before = is_cancelled(machine);
        let child = bash.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let id = child.id().to_string();
        let has_ended = AtomicBool::new(was_cancelled_before);
        thread::scope(|threads| {
            threads.spawn(|| {
                while !has_ended.load(Ordering::Relaxed) {
                    if is_cancelled(machine) {
                        return drop(Command::new("sh").args(["-c", "kill -INT $0", &id]).status());
                    }
                    thread::sleep(Duration::from_millis(10));
                }
            });
            let output = child.wait_with_output();
            has_ended.store(true, Ordering::Relaxed);
            output.unwrap().into()
        })
    }
}

fn is_cancelled(machine: &Path) -> bool {
    machine.join(CANCEL).exists()
}

/// How a job ended.
#[derive(Clone, Debug, Default)]
pub(crate) struct Job {
    pub(crate) failed: bool,
    pub(crate) log: String,
    pub(crate) outputs: Variables,
    pub(crate) verdict: String,
}

impl Job {
    /// Checks the verdict, that the job failed unless it is a passing one, and each reason code after it.
    #[track_caller]
    pub(crate) fn is(&self, expected: &str) {
        let mut words = expected.split(' ');
        let verdict = words.next().unwrap();
        let passes = matches!(verdict, "pass" | "not-applicable");
        assert_eq!((self.verdict.as_str(), self.failed), (verdict, !passes), "{}", self.log);
        assert!(words.all(|code| self.log.contains(code)), "wanted {expected}: {}", self.log);
    }

    #[track_caller]
    pub(crate) fn is_error(&self, cause: &str) {
        assert!(self.failed && self.verdict.is_empty() && self.log.contains(cause), "wanted `{cause}`: {}", self.log);
    }
}

pub(crate) fn yaml(text: &str) -> Value {
    fn convert(node: &Yaml) -> Value {
        match node {
            Yaml::Hash(map) => map.iter().map(|(key, value)| (key.as_str().unwrap(), convert(value))).collect(),
            Yaml::Array(items) => items.iter().map(convert).collect(),
            Yaml::String(text) => text.as_str().into(),
            Yaml::Integer(number) => (*number).into(),
            Yaml::Boolean(flag) => (*flag).into(),
            Yaml::Null => Value::Null,
            other => panic!("unexpected YAML: {other:?}"),
        }
    }
    convert(&YamlLoader::load_from_str(text).unwrap()[0])
}

/// The fenced blocks of a page of the docs that are in one language.
pub(crate) fn examples(page: &str, language: &str) -> Vec<String> {
    let text = fs::read_to_string(project(page)).unwrap();
    let fence = format!("```{language}\n");
    text.split(&fence).skip(1).map(|rest| rest.split("```").next().unwrap().to_owned()).collect()
}

/// The only such block that holds `text`.
#[track_caller]
pub(crate) fn example(page: &str, language: &str, text: &str) -> String {
    let mut found = examples(page, language);
    found.retain(|block| block.contains(text));
    assert_eq!(found.len(), 1, "{page}: {text}");
    found.remove(0)
}

/// Lines of `name=value`; the last of a name counts.
pub(crate) fn assignments(text: &str) -> Variables {
    text.lines().map(|line| line.split_once('=').unwrap()).map(|(name, value)| (name.into(), value.into())).collect()
}

fn entries(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.as_object().into_iter().flatten()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text_of(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// Like an artifact, the copy has no hidden file and no empty folder. Returns whether there was anything to copy.
fn copy_files(from: &Path, to: &Path) -> bool {
    let mut copied = false;
    for entry in fs::read_dir(from).into_iter().flatten().map(Result::unwrap) {
        let target = to.join(entry.file_name());
        if entry.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        } else if entry.path().is_dir() {
            copied |= copy_files(&entry.path(), &target);
        } else {
            fs::create_dir_all(to).unwrap();
            fs::copy(entry.path(), target).unwrap();
            copied = true;
        }
    }
    copied
}
