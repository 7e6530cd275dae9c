//! git and the repository.

use std::fs;

use crate::set_up::SetUp;

#[test]
fn git_must_be_there_and_should_be_recent() {
    let set_up = SetUp::new();
    let real = fs::read_link(set_up.lab.path("bin/git")).unwrap();
    fs::remove_file(set_up.lab.path("bin/git")).unwrap();
    set_up.doctor("").finds("failure git");
    for (version, found) in [("2.35.9", "warning git"), ("2.36.0 (Apple Git-1)", ""), ("3.0.0", "")] {
        let script =
            format!("[ \"$1\" = --version ] && echo 'git version {version}' || exec {} \"$@\"", real.display());
        set_up.program("bin/git", &script);
        set_up.doctor("").finds(found);
    }
}

#[test]
fn a_folder_that_is_no_repository_is_named() {
    let set_up = SetUp::new();
    fs::remove_dir_all(set_up.lab.path("repo/.git")).unwrap();
    set_up.doctor("").finds("failure repository").says("repository", "not a git repository");
}

#[test]
fn a_default_branch_with_another_name_must_be_given() {
    let set_up = SetUp::new();
    set_up.lab.git("branch -m trunk");
    set_up.doctor("").finds("failure repository, warning policy.merged").says("repository", "--base");
    set_up.doctor("--base absent").finds("failure repository, warning policy.merged").says("repository", "absent");
    set_up.doctor("--base trunk").finds("");
}

#[test]
fn a_clone_is_sound_unless_it_is_shallow() {
    for (flag, found) in [("", ""), ("--bare", ""), ("--depth=1", "warning repository.depth")] {
        let set_up = SetUp::new();
        fs::rename(set_up.lab.path("repo"), set_up.lab.path("server")).unwrap();
        fs::create_dir(set_up.lab.path("repo")).unwrap();
        set_up.lab.git(&format!("clone -q {flag} file://{} .", set_up.lab.path("server").display()));
        set_up.doctor("").finds(found).says("repository", if flag == "--bare" { "to main" } else { "to origin/main" });
    }
}
