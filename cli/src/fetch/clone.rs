//! The git commands that fill a new bare repository from a server.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use scanseal_ledger::git_command;
use scanseal_ledger::scope::Git;
use scanseal_schemas::{ObjectId, RepoPath};

use super::name::Name;

const LOGIN_VARIABLE: &str = "SCANSEAL_LOGIN";
const SETTINGS_FOLDER: &str = ".scanseal";
/// What a hook or a wrapper may have set, which would point git at another repository.
const INHERITED: [&str; 5] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY"];
const FIXED_SETTINGS: [(&str, &str); 5] = [
    ("maintenance.auto", "false"),
    ("gc.auto", "0"),
    // Version 2 serves a commit by its id.
    ("protocol.version", "2"),
    // A server that stalls would otherwise hold the job until the platform ends it.
    ("http.lowSpeedLimit", "1"),
    ("http.lowSpeedTime", "300"),
];

pub(super) struct Server {
    url: String,
    /// `USER:TOKEN`.
    login: Option<String>,
}

impl Server {
    pub(super) fn new(url: String) -> Result<Self> {
        ensure!(
            !holds_credentials(&url),
            "git would write the URL's credentials to disk; leave them out, and set {LOGIN_VARIABLE} to USER:TOKEN"
        );
        // A secret that was pasted or read from a file often ends with a line break.
        let login = env::var_os(LOGIN_VARIABLE).unwrap_or_default().to_string_lossy().trim().to_owned();
        ensure!(login.is_empty() || login.contains(':'), "write {LOGIN_VARIABLE} as USER:TOKEN");
        let has_token = login.split_once(':').is_some_and(|(_, token)| !token.is_empty());
        Ok(Self { url, login: has_token.then_some(login) })
    }

    /// The settings go in the environment, after any that are there, so that the token is neither on disk nor in `ps`.
    fn git(&self) -> Command {
        let mut command = git();
        let header = self.login.as_ref().map(|login| {
            (
                format!("http.{}.extraHeader", self.url),
                format!("Authorization: Basic {}", BASE64_STANDARD.encode(login)),
            )
        });
        let mut count: usize = env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok()).unwrap_or(0);
        for (key, value) in FIXED_SETTINGS.map(|(key, value)| (key.into(), value.into())).into_iter().chain(header) {
            command.env(format!("GIT_CONFIG_KEY_{count}"), key).env(format!("GIT_CONFIG_VALUE_{count}"), value);
            count += 1;
        }
        command.env("GIT_CONFIG_COUNT", count.to_string()).env("GIT_TERMINAL_PROMPT", "0");
        command
    }

    fn advice(&self, what: &str) -> String {
        let access = match self.login {
            Some(_) => "that the token may read it".into(),
            None => format!("set {LOGIN_VARIABLE} if the repository is private"),
        };
        format!("could not fetch {what} from {}; check that it still exists, and {access}", self.url)
    }
}

/// Unless it is kept, it is removed again, so that the same command can be tried once more.
pub(super) struct BareClone {
    dir: PathBuf,
    branch: String,
    is_kept: bool,
}

impl BareClone {
    /// Takes all history, since the merge base of a shallow clone can be wrong. Unlike `git init`, a clone also takes
    /// the server's hash function, whatever this git's default is.
    pub(super) fn create(server: &Server, branch: Option<&str>, dir: &Path) -> Result<Self> {
        let dir = std::path::absolute(dir).context("could not find --repo")?;
        ensure_new(&dir, "--repo")?;
        let mut command = server.git();
        command.args(["clone", "--quiet", "--bare", "--template=", "--no-local", "--single-branch", "--no-tags"]);
        command.arg("--origin=origin").args(branch.map(|branch| format!("--branch={branch}")));
        run(command.arg("--").arg(&server.url).arg(&dir)).with_context(|| server.advice("the target branch"))?;

        let mut clone = Self { dir, branch: String::new(), is_kept: false };
        let head = run(clone.inside(git()).args(["symbolic-ref", "HEAD"])).context("the base is not a branch")?;
        clone.branch = head.strip_prefix("refs/heads/").unwrap_or(&head).into();
        Ok(clone)
    }

    /// The branch that was cloned.
    pub(super) fn branch(&self) -> Name {
        Name::Branch(self.branch.clone())
    }

    /// A fork's commits are in the target repository too, so one server has all of a change.
    pub(super) fn fetch<'a>(&self, server: &Server, names: impl Iterator<Item = &'a Name>) -> Result<()> {
        let refspecs: BTreeSet<_> = names.flat_map(Name::refspecs).chain(self.branch().refspecs()).collect();
        let mut command = self.inside(server.git());
        command.args(["fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--", "origin"]).args(refspecs);
        run(&mut command).with_context(|| server.advice("the change"))?;
        // A later command that is told no base takes this one.
        let default = ["symbolic-ref", "refs/remotes/origin/HEAD", &self.branch().local_ref()];
        run(self.inside(git()).args(default)).map(drop)
    }

    pub(super) fn commit(&self, name: &Name) -> Result<ObjectId> {
        Ok(Git::open(&self.dir)?.commit(&name.local_ref())?.revision.commit)
    }

    /// The folder is made also if the commit has no settings.
    pub(super) fn write_settings(&self, commit: ObjectId, folder: &Path) -> Result<()> {
        ensure_new(folder, "--settings")?;
        fs::create_dir_all(folder).with_context(|| format!("could not create {}", folder.display()))?;
        let objects = Git::open(&self.dir)?;
        let tree = objects.commit(&commit.to_string())?.revision.tree;
        if objects.lookup(tree, &RepoPath::new(SETTINGS_FOLDER))?.is_some() {
            let mut command = self.inside(git());
            command.current_dir(folder).args(["--work-tree=.", "restore", &format!("--source={commit}")]);
            run(command.args(["--", SETTINGS_FOLDER])).context("could not write the base's .scanseal/")?;
        }
        Ok(())
    }

    pub(super) fn keep(mut self) {
        self.is_kept = true;
    }

    fn inside(&self, mut git: Command) -> Command {
        git.arg("--git-dir").arg(&self.dir);
        git
    }
}

impl Drop for BareClone {
    fn drop(&mut self) {
        if !self.is_kept {
            let _ = fs::remove_dir_all(&self.dir);
        }
    }
}

fn git() -> Command {
    let mut command = git_command::without_secrets();
    for name in INHERITED {
        command.env_remove(name);
    }
    command
}

/// What git printed. If it fails, the error is what it said.
fn run(git: &mut Command) -> Result<String> {
    let output = git.stdin(Stdio::null()).output().context("could not start git")?;
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{}", said.split_whitespace().collect::<Vec<_>>().join(" "));
    Ok(String::from_utf8_lossy(&output.stdout).trim_end().into())
}

fn ensure_new(folder: &Path, flag: &str) -> Result<()> {
    let is_empty = || fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none());
    let is_new = folder.symlink_metadata().is_err() || is_empty();
    ensure!(is_new, "{} exists already, and is not overwritten; give {flag} a new folder", folder.display());
    Ok(())
}

/// Over HTTP a token can stand alone before the `@`. Over SSH that is only the account's name.
pub(crate) fn holds_credentials(url: &str) -> bool {
    let Some((scheme, rest)) = url.split_once("://").filter(|(scheme, _)| *scheme != "file") else { return false };
    let user = rest.split('/').next().and_then(|authority| authority.rsplit_once('@')).map(|(user, _)| user);
    rest.contains('?') || user.is_some_and(|user| user.contains(':') || !scheme.contains("ssh"))
}
