//! A home in a temporary folder, with a mirror and the ledgers of jobs beside it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use scanseal_ledger::store::Ledger;
use scanseal_remote::{Error, Home, Pulled, Pushed, pull, push};
use scanseal_schemas::verdict::Code;
use tempfile::TempDir;

use crate::receipts::{Key, ORIGIN, fill, numbers_in};
use crate::trust;

pub(crate) const REF: &str = "refs/scanseal/ledger";

pub(crate) struct Lab {
    root: TempDir,
    pub(crate) url: String,
}

impl Lab {
    pub(crate) fn folder() -> Self {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir(root.path().join("home")).unwrap();
        Self { url: format!("file://{}/home", root.path().display()), root }
    }

    pub(crate) fn git() -> Self {
        let lab = Self::folder();
        git(&lab.path("home"), &["init", "--quiet", "--bare"]);
        Self { url: format!("git+{}", lab.url), ..lab }
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub(crate) fn home(&self) -> Home {
        Home::open(&self.url, None).unwrap()
    }

    /// A new local ledger with these receipts.
    pub(crate) fn job(&self, numbers: impl IntoIterator<Item = u64>) -> PathBuf {
        let path = self.path(&format!("job-{}", fastrand::u64(..)));
        drop(Ledger::open_for_append(&path, None).unwrap());
        fill(&path, numbers);
        path
    }

    pub(crate) fn push(&self, numbers: impl IntoIterator<Item = u64>) -> Result<Pushed, Error> {
        push_all(&self.home(), &self.job(numbers))
    }

    pub(crate) fn pull(&self) -> Result<Pulled, Error> {
        pull(&self.home(), &self.path("mirror"), &trust::usual())
    }

    pub(crate) fn mirrored(&self) -> Vec<u64> {
        self.pull().unwrap();
        numbers_in(&self.path("mirror"))
    }

    /// The code of a pull that must fail and leave the mirror as it was, byte for byte.
    pub(crate) fn refused_pull(&self) -> Option<Code> {
        let before = fs::read(self.path("mirror")).ok();
        let error = self.pull().unwrap_err();
        assert!(fs::read(self.path("mirror")).ok() == before, "the mirror changed: {error}");
        error.code()
    }

    pub(crate) fn save(&self, name: &str) {
        copy(&self.path("home"), &self.path(name));
    }

    pub(crate) fn restore(&self, name: &str) {
        fs::remove_dir_all(self.path("home")).unwrap();
        copy(&self.path(name), &self.path("home"));
    }

    /// Changes the home's objects as files, as someone with write access and no key could.
    pub(crate) fn edit(&self, change: impl FnOnce(&Path)) {
        let home = self.path("home");
        if !self.url.starts_with("git+") {
            return change(&home);
        }
        let tree = tempfile::tempdir().unwrap();
        let in_tree = |words: &[&str]| git(&home, &[&["--work-tree", tree.path().to_str().unwrap()], words].concat());
        in_tree(&["read-tree", "--reset", "-u", REF]);
        change(tree.path());
        in_tree(&["add", "--all"]);
        let commit = git(&home, &["commit-tree", "-p", REF, "-m", "Edit", &in_tree(&["write-tree"])]);
        git(&home, &["update-ref", REF, &commit]);
        fs::remove_file(home.join("index")).unwrap();
    }
}

pub(crate) fn push_all(home: &Home, ledger: &Path) -> Result<Pushed, Error> {
    push(home, &Ledger::open(ledger).unwrap(), None, Some(ORIGIN), &Key::usual(), &trust::usual())
}

pub(crate) fn git(folder: &Path, words: &[&str]) -> String {
    let mut command = Command::new("git");
    command.env("GIT_CONFIG_GLOBAL", "/dev/null").args(["-c", "user.name=Test", "-c", "user.email=test@example.test"]);
    let output = command.current_dir(folder).args(words).output().unwrap();
    assert!(output.status.success(), "git {words:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().into()
}

/// Every file below a folder, with its bytes.
pub(crate) fn files_in(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file());
    files.map(|entry| (entry.path().into(), fs::read(entry.path()).unwrap())).collect()
}

fn copy(from: &Path, to: &Path) {
    assert!(Command::new("cp").arg("-R").args([from, to]).status().unwrap().success());
}
