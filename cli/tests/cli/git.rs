//! How git is started.

use crate::lab::{Done, Lab, SCANSEAL, fake};

#[test]
fn a_bare_repository_is_read_when_git_wants_it_named_unless_it_lies_in_a_work_tree() {
    let lab = Lab::new();
    lab.git("clone -q --bare . ../bare.git");
    lab.git("clone -q --bare . embedded.git");
    lab.git("init -q --bare ../home.git");
    lab.write(".gitconfig", "[safe]\nbareRepository = explicit\n");
    let evidence = lab.scan("--repo bare.git --ledger none", &fake(""));
    lab.verify(&format!("{evidence} --repo bare.git")).is("pass");
    lab.verify(&format!("{evidence} --repo repo/embedded.git")).is_error("safe.bareRepository");

    let in_bare = |words: &str| {
        Done::of(lab.command(SCANSEAL).current_dir(lab.path("bare.git")).args(words.split_whitespace())).succeeds()
    };
    let home = format!("git+file://{}", lab.path("home.git").display());
    in_bare(&format!("ledger push {home} --key ../keys/scanseal.key --trusted-key ../keys/scanseal.pub"));
    in_bare(&format!("ledger pull {home} --ledger ../mirror.redb --trusted-key ../keys/scanseal.pub"));
    assert_eq!(in_bare("log --ledger ../mirror.redb --format json").json()["entries"].as_array().unwrap().len(), 1);
}
