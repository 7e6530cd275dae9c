//! How every crate starts git.

use std::path::Path;
use std::process::Command;

use scanseal_schemas::SECRET_VARIABLES;

/// A variable with a word in its name that ends so holds a credential, as `GH_TOKEN` and `PGPASSWORD` do.
const CREDENTIAL_WORDS: [&str; 9] =
    ["TOKEN", "SECRET", "PASSWORD", "PASSPHRASE", "KEY", "CREDENTIALS", "JWT", "PAT", "URL"];

/// git in `dir`, for work that reaches no server and so needs no credential.
pub fn local(dir: &Path) -> Command {
    let mut command = without_secrets();
    // Inside a hook, these would name another repository than `dir`.
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR"] {
        command.env_remove(name);
    }
    for (name, _) in std::env::vars_os() {
        if is_credential(&name.to_string_lossy()) {
            command.env_remove(name);
        }
    }
    command.arg("-C").arg(dir);
    // `safe.bareRepository=explicit` guards against a bare repository that was committed to a work tree. That guard
    // stays. `--git-dir` would lift it too, and with it git's check of who owns the repository.
    if is_outside_any_work_tree(dir) {
        command.args(["-c", "safe.bareRepository=all"]);
    }
    command
}

/// git with nothing that could sign a receipt. Other tokens stay, since a credential helper may read them.
pub fn without_secrets() -> Command {
    let mut command = Command::new("git");
    for name in SECRET_VARIABLES {
        command.env_remove(name);
    }
    command
}

fn is_credential(name: &str) -> bool {
    // `GIT_CONFIG_KEY_0` is the name of a setting.
    !name.starts_with("GIT_CONFIG_")
        && name.to_uppercase().split('_').any(|word| CREDENTIAL_WORDS.iter().any(|end| word.ends_with(end)))
}

fn is_outside_any_work_tree(dir: &Path) -> bool {
    dir.canonicalize().is_ok_and(|dir| !dir.ancestors().any(|folder| folder.join(".git").exists()))
}
