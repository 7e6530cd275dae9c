//! A repository with a pull request, and the verifier's side of things.

use std::cell::Cell;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use jiff::Timestamp;
use scanseal_ledger::scope::{Git, Rules, Scope};
use scanseal_ledger::store::Ledger;
use scanseal_schemas::policy::Policy;
use scanseal_schemas::receipt::Repository;
use scanseal_schemas::verdict::{Note, Report};
use scanseal_schemas::{RULES_VERSION, Sha256};
use scanseal_verifier::{Case, Evidence, History, Judgement, Subject, Trust};

use crate::forge::{Forged, Key};

pub(crate) const CHANGE: &[(&str, &str)] =
    &[("src/a.py", "def alpha(x):\n    return x + 1\n"), ("src/b.py", "def beta(y):\n    return y * 2\n")];
/// As content, deletes the file. Content that starts with `-> ` makes a symlink.
pub(crate) const DELETED: &str = "\0";

/// When every forged scan ends.
pub(crate) fn noon() -> Timestamp {
    "2027-01-10T12:00:00.5Z".parse().unwrap()
}

pub(crate) struct World {
    folder: tempfile::TempDir,
    names: Cell<u32>,
    pub(crate) policy: Policy,
    pub(crate) subject: Subject,
    pub(crate) now: Timestamp,
    pub(crate) pins: Vec<Sha256>,
}

impl World {
    pub(crate) fn new() -> Self {
        Self::with(&[], CHANGE)
    }

    /// Branch `main` holds `src/old.py` and `base`. Branch `pr` makes `change`.
    pub(crate) fn with(base: &[(&str, &str)], change: &[(&str, &str)]) -> Self {
        let repository =
            Repository { name: "acme/app".into(), server: Some("https://git.invalid".into()), id: Some("42".into()) };
        let world = Self {
            folder: tempfile::tempdir().unwrap(),
            names: Cell::new(0),
            policy: Policy::default(),
            subject: Subject { repository, pr: Some(7), run_id: Some("100".into()), attempt: Some(1) },
            now: noon(),
            pins: Vec::new(),
        };
        world.git(&["init", "-q", "--bare", "--template=", "-b", "main"], "");
        let start = commit("main", "", &[&[("src/old.py", "OLD = 1\n")], base].concat());
        world.git(&["fast-import", "--quiet"], &(start + &commit("pr", "from refs/heads/main\n", change)));
        world
    }

    pub(crate) fn under(mut self, policy: &str) -> Self {
        self.set_policy(policy);
        self
    }

    pub(crate) fn set_policy(&mut self, policy: &str) {
        self.policy = Policy::parse(&format!("version = 1\n{policy}")).unwrap();
    }

    pub(crate) fn commit(&self, branch: &str, files: &[(&str, &str)]) {
        self.git(&["fast-import", "--quiet"], &commit(branch, &format!("from refs/heads/{branch}^0\n"), files));
    }

    pub(crate) fn git(&self, arguments: &[&str], input: &str) {
        let mut command = Command::new("git");
        command.current_dir(self.path("")).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        let mut child = command.args(["-c", "core.fsync=none"]).args(arguments).stdin(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        assert!(child.wait().unwrap().success(), "git {arguments:?}");
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn scope(&self) -> (Git, Scope) {
        let git = Git::open(self.folder.path()).unwrap();
        let [head, base] = ["pr", "main"].map(|name| git.commit(name).unwrap().revision);
        let rules = Rules::new(RULES_VERSION, &self.policy, scanseal_scanners::is_configuration);
        let scope = Scope::compute(&git, git.revisions(head, base).unwrap(), &rules, None, &|_, _| {}).unwrap();
        (git, scope)
    }

    /// An honest, clean scan by `fake` of the change as it is now.
    pub(crate) fn scan(&self) -> Forged {
        Forged::honest(&self.subject, &self.scope().1)
    }

    /// Signs and writes evidence, and returns its folder.
    pub(crate) fn write(&self, forged: &Forged) -> PathBuf {
        let folder = self.path(&format!("evidence{}", self.names.replace(self.names.get() + 1)));
        forged.write_to(&folder);
        folder
    }

    /// The same, appended to the ledger.
    pub(crate) fn log(&self, forged: &Forged) -> PathBuf {
        let (folder, ledger) =
            (self.write(forged), Ledger::open_for_append(&self.path("ledger"), Some("acme.log")).unwrap());
        let evidence = Evidence::find(&folder).remove(0);
        let appended = ledger.append(evidence.bundle().unwrap(), evidence.folder(), Some(&forged.key)).unwrap();
        evidence.folder().write_proof(&appended.proof).unwrap();
        folder
    }

    pub(crate) fn judge(&self, forged: &Forged) -> Report {
        self.verify(&[self.write(forged)])
    }

    pub(crate) fn verify(&self, folders: &[PathBuf]) -> Report {
        self.decide(|case, trust| scanseal_verifier::verify(case, &find(folders), trust, None).unwrap())
    }

    pub(crate) fn verify_with_ledger(&self, folders: &[PathBuf]) -> Report {
        let ledger = Ledger::open(&self.path("ledger")).unwrap();
        let history = History::of(&ledger, "acme/app").unwrap();
        self.decide(|case, trust| scanseal_verifier::verify(case, &find(folders), trust, Some(&history)).unwrap())
    }

    pub(crate) fn self_check(&self, forged: &Forged) -> Report {
        let evidence = Evidence::find(&self.write(forged)).remove(0);
        self.decide(|case, trust| scanseal_verifier::self_check(case, evidence, trust).unwrap())
    }

    /// Merges the pull request, and has the separate binary grade that.
    pub(crate) fn audit(&self, policy: &str) -> String {
        std::fs::write(self.path("key.pub"), Key::trusted().public.to_string()).unwrap();
        std::fs::write(self.path("policy.toml"), format!("version = 1\n{policy}")).unwrap();
        let flags = "audit --repository acme/app --branch pr --since main --ledger ledger --trusted-key key.pub \
                     --policy policy.toml --format json";
        let mut command = Command::new(env!("CARGO_BIN_EXE_scanseal-verify"));
        let done = command.current_dir(self.path("")).args(flags.split(' ')).output().unwrap();
        let audit: scanseal_schemas::audit::Audit = serde_json::from_slice(&done.stdout).unwrap();
        let codes = audit.landings[0].reasons.iter().map(|reason| reason.code.as_str());
        [audit.landings[0].grade.as_str()].into_iter().chain(codes).collect::<Vec<_>>().join(" ")
    }

    fn decide(&self, judge: impl FnOnce(&Case, &Trust) -> Judgement) -> Report {
        let (git, scope) = self.scope();
        let (subject, policy) = (&self.subject, &self.policy);
        let case = Case { subject, git: &git, scope: &scope, policy, now: self.now, pins: &self.pins };
        judge(&case, &Trust::default().with_policy(policy).with_key(Key::trusted().public)).report().clone()
    }
}

fn find(folders: &[PathBuf]) -> Vec<Evidence> {
    folders.iter().flat_map(|folder| Evidence::find(folder)).collect()
}

fn commit(branch: &str, from: &str, files: &[(&str, &str)]) -> String {
    let changes = files.iter().map(|(path, content)| match content.strip_prefix("-> ") {
        _ if *content == DELETED => format!("D {path}\n"),
        Some(target) => format!("M 120000 inline {path}\ndata {}\n{target}\n", target.len()),
        None => format!("M 100644 inline {path}\ndata {}\n{content}\n", content.len()),
    });
    let header =
        format!("commit refs/heads/{branch}\ncommitter t <t@example.invalid> 1799582400 +0000\ndata 0\n{from}");
    header + &changes.collect::<String>()
}

pub(crate) trait Expect {
    /// Checks the verdict and every reason's code, as in `refused stale.head`.
    fn is(&self, expected: &str) -> &Report;
    /// The paths of all reasons.
    fn paths(&self) -> Vec<String>;
    fn note(&self, code: &str) -> Option<&Note>;
    fn classes(&self) -> Vec<&str>;
}

impl Expect for Report {
    #[track_caller]
    fn is(&self, expected: &str) -> &Report {
        let words = [self.verdict.as_str()].into_iter().chain(self.reasons.iter().map(|reason| reason.code.as_str()));
        assert_eq!(words.collect::<Vec<_>>().join(" "), expected, "{:#?}", self.reasons);
        self
    }

    fn paths(&self) -> Vec<String> {
        self.reasons.iter().flat_map(|reason| &reason.paths).map(ToString::to_string).collect()
    }

    fn note(&self, code: &str) -> Option<&Note> {
        self.notes.iter().find(|note| note.code.as_str() == code)
    }

    fn classes(&self) -> Vec<&str> {
        self.findings.iter().map(|finding| finding.class.as_str()).collect()
    }
}
