//! How one scanner's work on a change is divided among shards and passes.

use scanseal_checks::Work;
use scanseal_checks::facts::Scan;
use scanseal_schemas::RepoPath;
use scanseal_schemas::manifest::Role;
use scanseal_schemas::share::Shard;

use crate::sketch::{ABSENT, Sketch, at, names, paths};

const FOLDER: &str = "sees = 'folder'";

/// The files that `ask` names, as in `a.py b.py`.
fn ask(sketch: &Sketch, ask: impl FnOnce(Work) -> Vec<RepoPath>) -> String {
    let policy = sketch.policy();
    names(&ask(Work { policy: &policy, scanner: &policy.definitions()[0], manifest: &sketch.manifest() })).join(" ")
}

fn shards(sketch: &Sketch, of: u32) -> Vec<String> {
    (1..=of).map(|number| ask(sketch, |work| work.files_of(Shard { number, of }))).collect()
}

fn given_for(sketch: &Sketch, files: &[&str]) -> String {
    ask(sketch, |work| {
        let manifest = work.given_for(&paths(files));
        manifest.files.into_iter().chain(manifest.configuration).map(|entry| entry.path).collect()
    })
}

fn sized(sketch: Sketch, files: &[(&str, usize)]) -> Sketch {
    files.iter().fold(sketch, |sketch, &(name, size)| sketch.added(name, &"x".repeat(size)))
}

#[test]
fn the_work_is_the_scanners_changed_files_and_deletions_that_nothing_else_brings_a_scan_for() {
    let mut sketch = Sketch::new("sees = 'folder'\npaths = ['**/*.tf']");
    for folder in ["edited", "emptied", "excluded", "left"] {
        sketch = sketch.file(&format!("{folder}/old.tf"), "x\n", ABSENT).added(&format!("{folder}/other.py"), "x\n");
    }
    for folder in ["edited", "excluded", "left"] {
        sketch = sketch.file(&format!("{folder}/same.tf"), "x\n", "x\n");
    }
    sketch = sketch.added("edited/new.tf", "x\n").ruled("excluded/old.tf", Role::Deleted, "policy:excluded/old.tf");
    assert_eq!(ask(&sketch, |work| work.files()), "edited/new.tf left/old.tf");
}

#[test]
fn shards_are_even_by_size() {
    let sketch = sized(Sketch::new(""), &[("a", 10), ("b", 40), ("c", 20), ("d", 25), ("e", 1)]);
    assert_eq!(shards(&sketch, 2), ["a b", "c d e"]);
    assert_eq!(shards(&sketch, 6), ["b", "d", "c", "a", "e", ""]);
}

#[test]
fn empty_files_are_spread_too() {
    assert_eq!(shards(&sized(Sketch::new(""), &[("a", 0), ("b", 0), ("c", 0), ("d", 0)]), 2), ["a c", "b d"]);
}

#[test]
fn shards_never_split_what_a_scanner_sees_together_unless_it_is_an_agent() {
    let files = [("x/a", 20), ("x/b", 20), ("y/c", 30)];
    assert_eq!(shards(&sized(Sketch::new(FOLDER), &files), 2), ["x/a x/b", "y/c"]);
    assert_eq!(shards(&sized(Sketch::new("sees = 'tree'"), &files), 2), ["x/a x/b y/c", ""]);
    assert_eq!(shards(&sized(Sketch::of("strix", "sees = 'tree'"), &files), 3), ["y/c", "x/a", "x/b"]);
}

fn three_folders(sketch: Sketch) -> Sketch {
    let sketch = sketch.file("x/a.py", "1\n", "2\n").file("x/b.py", "1\n", "2\n");
    sketch.added("y/new.py", "1\n").file("z/old.py", "1\n", ABSENT).configured(".lintrc", "1\n")
}

#[test]
fn a_scanner_is_given_what_it_sees_with_the_files_to_cover_and_an_agent_everything() {
    let everything = "x/a.py x/b.py y/new.py z/old.py .lintrc";
    assert_eq!(given_for(&three_folders(Sketch::new("")), &["x/a.py"]), "x/a.py .lintrc");
    assert_eq!(given_for(&three_folders(Sketch::new(FOLDER)), &["x/a.py"]), "x/a.py x/b.py .lintrc");
    assert_eq!(given_for(&three_folders(Sketch::new("sees = 'tree'")), &["x/a.py"]), everything);
    assert_eq!(given_for(&three_folders(Sketch::of("strix", "")), &["x/a.py"]), everything);
}

#[test]
fn a_new_file_brings_the_deleted_ones_and_context_brings_its_folder() {
    assert_eq!(given_for(&three_folders(Sketch::new("")), &["y/new.py"]), "y/new.py z/old.py .lintrc");
    let with_context = three_folders(Sketch::new(FOLDER).under("[scope]\ncontext = ['x/b.py']"));
    assert_eq!(given_for(&with_context, &["y/new.py"]), "x/a.py x/b.py y/new.py z/old.py .lintrc");
}

#[test]
fn for_all_its_files_a_scanner_is_given_the_whole_change() {
    let sketch = Sketch::new("paths = ['*.py']").file("a.py", "1\n", "2\n").added("b.js", "1\n");
    assert_eq!(given_for(&sketch, &["a.py"]), "a.py b.js");
}

/// What is left of four files and an empty one, after a pass that read the first few.
fn left_after(keys: &str, read: usize, edit: fn(&mut Scan)) -> String {
    let sketch = sized(Sketch::new(keys), &[("x/a", 1), ("x/b", 1), ("y/c", 1), ("y/d", 1), ("z/empty", 0)]);
    let verdict = sketch.judge_scan(|scan| {
        scan.observed.reads.as_mut().unwrap().files.truncate(read);
        edit(scan);
    });
    ask(&sketch, |work| work.left_after(&paths(&["x/a", "x/b", "y/c", "y/d"]), &verdict))
}

#[test]
fn a_further_pass_is_for_the_uncovered_files_and_what_is_seen_with_them() {
    assert_eq!(left_after("", 3, |_| {}), "y/d");
    assert_eq!(left_after(FOLDER, 3, |_| {}), "y/c y/d");
    assert_eq!(left_after("", 3, |scan| scan.reported.filed.push(at("x/a", 1))), "y/d");
}

#[test]
fn no_pass_follows_one_that_covered_enough_or_nothing_or_that_has_another_fault() {
    assert_eq!(left_after("", 4, |_| {}), "");
    assert_eq!(left_after("min_coverage = 0.75", 3, |_| {}), "");
    assert_eq!(left_after("min_coverage = 0.75", 3, |scan| scan.reported.filed.push(at("x/a", 1))), "");
    assert_eq!(left_after("", 0, |_| {}), "");
    assert_eq!(left_after("", 3, |scan| scan.observed.expects_report = true), "");
}

#[test]
fn a_shard_goes_on_until_its_own_files_meet_min_coverage() {
    // The verdict of a shard weighs its gaps against the whole change, and so may have no reason.
    let change = |least| sized(Sketch::new(least), &[("a", 1), ("b", 1), ("c", 1), ("d", 1), ("empty", 0)]);
    let verdict =
        change("min_coverage = 0.5").judge_scan(|scan| scan.observed.reads.as_mut().unwrap().files.truncate(3));
    let left = |least| ask(&change(least), |work| work.left_after(&work.files(), &verdict));
    assert_eq!(left("min_coverage = 0.8"), "d");
    assert_eq!(left("min_coverage = 0.75"), "");
}
