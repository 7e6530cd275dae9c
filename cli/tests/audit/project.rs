//! A repository on which pull requests are opened, scanned and landed.

use std::io::Write;
use std::ops::Deref;
use std::process::Stdio;

use serde_json::Value;

use crate::lab::{Done, Lab, fake};

pub(crate) const POLICY: &str = ".scanseal/policy.toml";
pub(crate) const ALLOW_PROSE: &str = "[scope]\nallow_empty = [\"excluded\"]\n";
pub(crate) const TRUSTED: &str = "--trusted-key keys/scanseal.pub";
pub(crate) const USUAL: &str =
    "audit --repo repo --repository acme/app --branch main --since start --ledger ledger.redb";

/// Pull request N is on branch `prN`. The audit starts after the tag `start`.
pub(crate) struct Project(Lab);

impl Deref for Project {
    type Target = Lab;

    fn deref(&self) -> &Lab {
        &self.0
    }
}

impl Project {
    pub(crate) fn new() -> Self {
        Self::with(&[])
    }

    pub(crate) fn with_policy(rules: &str) -> Self {
        Self::with(&[(POLICY, &policy(rules))])
    }

    pub(crate) fn with(files: &[(&str, &str)]) -> Self {
        let project = Self(Lab::empty());
        project.git("init -q -b main");
        project.commit(&[&[("src/old.py", "OLD = 1\n")], files].concat(), "Start");
        project.git_at("2020-01-01", "commit -q --amend --no-edit");
        project.git("tag start");
        project
    }

    /// Runs git in `repo`, with a date for the commits that it makes.
    pub(crate) fn git_at(&self, day: &str, words: &str) {
        let mut git = self.command("git");
        git.env("GIT_COMMITTER_DATE", format!("{day}T12:00:00Z")).args(["-C", "repo"]);
        Done::of(git.args(words.split_whitespace())).succeeds();
    }

    /// Branches off `main`, and adds each file in a commit of its own.
    pub(crate) fn open(&self, pr: u64, files: &[&str]) {
        self.git(&format!("checkout -q -b pr{pr} main"));
        for file in files {
            self.commit(&[(file, &format!("value = {pr}\n"))], "Work");
        }
    }

    pub(crate) fn amend(&self, pr: u64, files: &[(&str, &str)]) {
        self.commit_on(&format!("pr{pr}"), files);
    }

    /// Scans in a run of its own, and returns the receipt's digest.
    pub(crate) fn check(&self, pr: u64, habits: &str) -> String {
        self.check_with(pr, "", habits)
    }

    pub(crate) fn check_with(&self, pr: u64, flags: &str, habits: &str) -> String {
        let (_, done) =
            self.run(&format!("{flags} --pr {pr} --head pr{pr} --run-id {}", self.fresh("1")), &fake(habits));
        done.json()["receipts"][0]["digest"].as_str().unwrap_or_else(|| panic!("no receipt: {done:#?}")).into()
    }

    /// A pull request of one file, from opening to squash.
    pub(crate) fn land(&self, pr: u64, habits: &str) -> String {
        self.open(pr, &[&format!("src/f{pr}.py")]);
        let digest = self.check(pr, habits);
        self.squash(pr);
        digest
    }

    pub(crate) fn squash(&self, pr: u64) {
        self.git("checkout -q main");
        self.git(&format!("merge -q --squash pr{pr}"));
        self.commit(&[], &format!("Change (#{pr})"));
    }

    /// The message does not name the pull request.
    pub(crate) fn merge(&self, pr: u64) {
        self.git("checkout -q main");
        self.git(&format!("merge -q --no-ff -m Merge pr{pr}"));
    }

    /// As on GitHub, the commits get new ids, and merges are dropped.
    pub(crate) fn rebase(&self, pr: u64) {
        self.git("checkout -q main");
        let commits = self.git(&format!("rev-list --reverse --no-merges main..pr{pr}"));
        self.git(&format!("cherry-pick -x --allow-empty {commits}"));
    }

    pub(crate) fn fast_forward(&self, pr: u64) {
        self.git("checkout -q main");
        self.git(&format!("merge -q --ff-only pr{pr}"));
    }

    pub(crate) fn push(&self, files: &[(&str, &str)]) -> String {
        self.commit_on("main", files)
    }

    /// Adds commits that a work tree would refuse, or would take too long to make.
    pub(crate) fn import(&self, stream: &str) {
        let mut git = self.command("git");
        let mut child = git.args(["-C", "repo", "fast-import", "--quiet"]).stdin(Stdio::piped()).spawn().unwrap();
        let stream = format!("reset refs/heads/main\nfrom refs/heads/main^0\n{stream}");
        child.stdin.take().unwrap().write_all(stream.as_bytes()).unwrap();
        assert!(child.wait().unwrap().success());
    }

    pub(crate) fn prune(&self, digest: &str) {
        self.scanseal(&format!("ledger prune {digest} --ledger ledger.redb")).succeeds();
    }

    /// The usual audit with these flags added, or put in the place of its own.
    pub(crate) fn audit(&self, flags: &str) -> Done {
        let usual = format!("{USUAL} {TRUSTED} --format json");
        let usual: Vec<_> = usual.split_whitespace().skip(1).collect();
        let kept = usual.chunks(2).filter(|pair| flags.split_whitespace().all(|word| word != pair[0]));
        self.scanseal(&format!("audit {} {flags}", kept.flatten().copied().collect::<Vec<_>>().join(" ")))
    }

    #[track_caller]
    pub(crate) fn is_graded(&self, expected: &str) -> Value {
        graded(&self.audit(""), expected)
    }
}

pub(crate) fn policy(rules: &str) -> String {
    format!("version = 1\n{rules}\n")
}

/// One commit of a stream for [`Project::import`].
pub(crate) fn imported(seconds: i64, subject: &str, path: &str) -> String {
    let (message, content) = (format!("data {}\n{subject}", subject.len()), format!("data <<END\n{seconds}\nEND"));
    format!(
        "commit refs/heads/main\ncommitter ci <ci@example.invalid> {seconds} +0000\n\
         {message}\nM 644 inline {path}\n{content}\n"
    )
}

/// Checks the grades, oldest first, as in `missing exact*2` where the second is a range of two commits. Checks the
/// totals and the exit code against them too.
#[track_caller]
pub(crate) fn graded(done: &Done, expected: &str) -> Value {
    let audit = done.json();
    let landings = audit["landings"].as_array().unwrap_or_else(|| panic!("no landings: {done:#?}"));
    let spell = |landing: &Value| match (landing["grade"].as_str().unwrap(), landing["commits"].as_array().unwrap()) {
        (grade, commits) if commits.len() == 1 => grade.to_owned(),
        (grade, commits) => format!("{grade}*{}", commits.len()),
    };
    assert_eq!(landings.iter().rev().map(spell).collect::<Vec<_>>().join(" "), expected, "{}", done.stdout);
    let grades: Vec<_> = expected.split_whitespace().map(|word| word.split('*').next().unwrap()).collect();
    for (grade, total) in audit["totals"].as_object().unwrap() {
        assert_eq!(*total, grades.iter().filter(|one| *one == grade).count(), "the total of {grade}");
    }
    let passed = grades.iter().all(|grade| ["exact", "equivalent", "not-applicable"].contains(grade));
    assert_eq!((audit["passed"].as_bool(), done.code), (Some(passed), Some(if passed { 0 } else { 3 })));
    audit
}

/// The codes of a list of reasons or notes.
pub(crate) fn codes(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|item| item["code"].as_str().unwrap()).collect()
}
