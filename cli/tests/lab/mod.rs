//! A scratch repository with a pull request, and the real binary to run on it.
#![allow(dead_code, reason = "each test binary uses a part of this")]

use std::cell::Cell;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;

pub(crate) const SCANSEAL: &str = env!("CARGO_BIN_EXE_scanseal");
pub(crate) const CHANGE: &[(&str, &str)] =
    &[("src/a.py", "def alpha(x):\n    return x + 1\n"), ("src/b.py", "def beta(y):\n    return y * 2\n")];
/// As content, deletes the file. Content that starts with `-> ` makes a symlink.
pub(crate) const DELETED: &str = "\0deleted";
/// Branch `main` is the base, and branch `pr` the head.
const CONTEXT: [(&str, &str); 7] = [
    ("--repo", "repo"),
    ("--repository", "acme/app"),
    ("--pr", "7"),
    ("--head", "pr"),
    ("--base", "main"),
    ("--run-id", "100"),
    ("--attempt", "1"),
];

/// A file of the project, by its path from the workspace's root.
pub(crate) fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().join(path)
}

/// The command of the stand-in scanner, with the habits that `scanner.sh` lists.
pub(crate) fn fake(habits: &str) -> Vec<String> {
    let script = project("cli/tests/lab/scanner.sh").display().to_string();
    ["sh", &script].into_iter().chain(habits.split_whitespace()).map(String::from).collect()
}

/// A `[[scanner]]` table with these `keys`, whose command runs `script` and then the stand-in scanner.
pub(crate) fn fake_table(name: &str, keys: &str, script: &str, habits: &str) -> String {
    let wrapper = ["sh".into(), "-ec".into(), format!("{script}\nexec \"$@\""), "wrapper".into()];
    let command = Value::from_iter(wrapper.into_iter().chain(fake(&format!("name={name} {habits}"))));
    format!("[[scanner]]\nname = '{name}'\ncommand = {command}\n{keys}\n")
}

/// The command that plays back recordings of Strix, each named as `1.5.3/clean-substantive`.
pub(crate) fn replay(recordings: &str) -> Vec<String> {
    let folders = recordings.split_whitespace().map(|name| project("testdata/recordings/strix").join(name));
    let paths = [project("cli/demo/replay.sh"), "{instruction}".into()].into_iter().chain(folders);
    ["sh".into()].into_iter().chain(paths.map(|path| path.display().to_string())).collect()
}

/// Commands start in the lab's folder, so paths in flags are relative to it. The key pair is in `keys/`.
pub(crate) struct Lab {
    folder: tempfile::TempDir,
    names: Cell<u32>,
}

impl Lab {
    /// Pull request 7 of acme/app, which adds [`CHANGE`].
    pub(crate) fn new() -> Self {
        Self::with(&[], CHANGE)
    }

    /// The base holds `src/old.py` and `base`; the pull request makes `change`.
    pub(crate) fn with(base: &[(&str, &str)], change: &[(&str, &str)]) -> Self {
        let lab = Self::empty();
        lab.git("init -q -b main");
        lab.commit(&[&[("src/old.py", "OLD = 1\n")], base].concat(), "Start");
        lab.git("checkout -q -b pr");
        lab.commit(change, "Change");
        lab
    }

    /// A key pair and an empty folder `repo`.
    pub(crate) fn empty() -> Self {
        let lab = Self { folder: tempfile::Builder::new().prefix("lab-").tempdir().unwrap(), names: Cell::new(0) };
        ["repo", "tmp"].iter().for_each(|name| fs::create_dir(lab.path(name)).unwrap());
        lab.scanseal("keygen --out keys").succeeds();
        lab
    }

    pub(crate) fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    /// A name that nothing has yet.
    pub(crate) fn fresh(&self, stem: &str) -> String {
        format!("{stem}{}", self.names.replace(self.names.get() + 1))
    }

    pub(crate) fn read(&self, name: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Writes a policy, and returns the flag that names it.
    pub(crate) fn policy(&self, text: &str) -> String {
        let name = self.fresh("policy") + ".toml";
        self.write(&name, format!("version = 1\n{text}\n"));
        format!("--policy {name}")
    }

    /// A command with none of the machine's git settings, credentials or CI variables.
    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.folder.path()).stdin(Stdio::null()).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", self.folder.path());
        command.env("TMPDIR", self.path("tmp")).env("GIT_CONFIG_NOSYSTEM", "1").env("LANG", "C.UTF-8");
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "t").env(format!("GIT_{role}_EMAIL"), "t@example.invalid");
        }
        command
    }

    /// Runs git in `repo`, and returns what it printed.
    pub(crate) fn git(&self, words: &str) -> String {
        Done::of(self.command("git").args(["-C", "repo"]).args(words.split_whitespace()))
            .succeeds()
            .stdout
            .trim()
            .into()
    }

    /// Commits on the current branch, and returns the commit's id.
    pub(crate) fn commit(&self, files: &[(&str, &str)], message: &str) -> String {
        for (name, content) in files {
            let path = self.path("repo").join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            let _ = fs::remove_file(&path);
            match content.strip_prefix("-> ") {
                Some(target) => std::os::unix::fs::symlink(target, path).unwrap(),
                None if *content == DELETED => {}
                None => fs::write(path, content).unwrap(),
            }
        }
        self.git("add -Af");
        Done::of(self.command("git").args(["-C", "repo", "commit", "-q", "--allow-empty", "-m", message])).succeeds();
        self.git("rev-parse HEAD")
    }

    pub(crate) fn commit_on(&self, branch: &str, files: &[(&str, &str)]) -> String {
        self.git(&format!("checkout -q {branch}"));
        self.commit(files, "Change")
    }

    pub(crate) fn scanseal(&self, words: &str) -> Done {
        Done::of(self.command(SCANSEAL).args(words.split_whitespace()))
    }

    /// `scanseal WORDS`, with the usual context and `defaults` for each flag that `words` lacks. The value `none`
    /// leaves a flag out.
    pub(crate) fn in_context(&self, words: &str, defaults: &[(&str, &str)]) -> Command {
        let mut words: Vec<_> = words.split_whitespace().collect();
        for &(flag, value) in CONTEXT.iter().chain(defaults) {
            match words.iter().position(|word| *word == flag) {
                None => words.extend([flag, value]),
                Some(at) if words[at + 1] == "none" => drop(words.drain(at..at + 2)),
                Some(_) => {}
            }
        }
        let mut command = self.command(SCANSEAL);
        command.args(words);
        command
    }

    /// `scanseal run`, ready to start, that writes to `evidence`.
    pub(crate) fn run_command(&self, evidence: &str, flags: &str, scanner: &[impl AsRef<OsStr>]) -> Command {
        let defaults = [("--key", "keys/scanseal.key"), ("--ledger", "ledger.redb"), ("--format", "json")];
        let mut command = self.in_context(&format!("run --out {evidence} {flags}"), &defaults);
        command.arg("--").args(scanner);
        command
    }

    /// Scans and signs. Returns the evidence folder's name, and how `run` ended.
    pub(crate) fn run(&self, flags: &str, scanner: &[impl AsRef<OsStr>]) -> (String, Done) {
        let evidence = self.fresh("evidence");
        let done = Done::of(&mut self.run_command(&evidence, flags, scanner));
        (evidence, done)
    }

    /// The same, for a scan that must leave a receipt.
    pub(crate) fn scan(&self, flags: &str, scanner: &[impl AsRef<OsStr>]) -> String {
        let (evidence, done) = self.run(flags, scanner);
        assert!(self.path(&evidence).join("receipt.sigstore.json").exists(), "no receipt: {done:?}");
        evidence
    }

    /// `scanseal check` in the usual context. `--head none` makes it take the work tree.
    pub(crate) fn check_change(&self, flags: &str) -> Done {
        Done::of(&mut self.in_context(&format!("check {flags}"), &[("--format", "json")]))
    }

    /// `words` are evidence folders and flags.
    pub(crate) fn verify(&self, words: &str) -> Done {
        let defaults = [("--trusted-key", "keys/scanseal.pub"), ("--format", "json")];
        Done::of(&mut self.in_context(&format!("verify {words}"), &defaults))
    }
}

/// A finished process.
#[derive(Debug)]
pub(crate) struct Done {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl From<Output> for Done {
    fn from(output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert!(!stderr.contains("panicked at"), "{stderr}");
        Self { code: output.status.code(), stdout, stderr }
    }
}

impl Done {
    pub(crate) fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub(crate) fn succeeds(self) -> Self {
        assert_eq!(self.code, Some(0), "{self:#?}");
        self
    }

    /// Exit 2, with a message that holds `cause`.
    #[track_caller]
    pub(crate) fn is_error(&self, cause: &str) {
        assert!(self.code == Some(2) && self.stderr.contains(cause), "wanted an error with `{cause}`: {self:#?}");
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("not JSON: {self:#?}"))
    }

    /// Checks a verdict, its exit code, and all of its reason codes, as in `refused stale.head`.
    #[track_caller]
    pub(crate) fn is(&self, expected: &str) -> Value {
        let report = self.json();
        let verdict: scanseal_schemas::verdict::Verdict = report["verdict"].as_str().unwrap().parse().unwrap();
        let mut words = vec![verdict.as_str()];
        words.extend(report["reasons"].as_array().unwrap().iter().map(|reason| reason["code"].as_str().unwrap()));
        words.dedup();
        assert_eq!(
            (words.join(" ").as_str(), self.code),
            (expected, Some(verdict.exit_code().into())),
            "{}{}",
            self.stdout,
            self.stderr
        );
        report
    }
}

/// Compares what people see with `testdata/snapshots`. `SCANSEAL_BLESS=1` writes the file again.
pub(crate) fn assert_snapshot(name: &str, text: &str) {
    let path = project("testdata/snapshots").join(format!("{name}.txt"));
    if std::env::var_os("SCANSEAL_BLESS").is_some() {
        fs::write(&path, text).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == text,
        "{name} changed; if that is meant, run with SCANSEAL_BLESS=1:\n{text}"
    );
}
