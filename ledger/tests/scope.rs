//! The scope, against what git itself reports, and on trees that no honest tool writes.
#![allow(clippy::unwrap_used)]

use std::io::Write;
use std::process::{Command, Stdio};

use scanseal_ledger::scope::{Error, Git, Rules, Scope, class_of, modified_files, path_below};
use scanseal_schemas::manifest::{Role, SourceClass};
use scanseal_schemas::policy::Policy;
use scanseal_schemas::{Blake3, ObjectId, RepoPath, Sha256, limits};

struct Repo(tempfile::TempDir);

impl Repo {
    fn new(object_format: &str) -> Self {
        let repo = Self(tempfile::tempdir().unwrap());
        repo.git(&format!("init -q --bare --template= --object-format={object_format}"), b"");
        repo
    }

    fn git(&self, words: &str, input: &[u8]) -> Vec<u8> {
        let mut command = Command::new("git");
        command.current_dir(self.0.path()).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        command.args(["-c", "user.name=t", "-c", "user.email=t@example.invalid"]).args(words.split(' '));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        let done = child.wait_with_output().unwrap();
        assert!(done.status.success(), "git {words}");
        done.stdout
    }

    fn id(&self, words: &str, input: &[u8]) -> ObjectId {
        String::from_utf8(self.git(words, input)).unwrap().trim().parse().unwrap()
    }

    fn blob(&self, content: &str) -> ObjectId {
        self.id("hash-object -w --stdin", content.as_bytes())
    }

    /// Written as it is given, with none of git's checks.
    fn tree(&self, entries: &[(&str, &str, ObjectId)]) -> ObjectId {
        let bytes =
            entries.iter().flat_map(|(mode, name, id)| [format!("{mode} {name}\0").as_bytes(), id.as_bytes()].concat());
        self.id("hash-object -w -t tree --literally --stdin", &bytes.collect::<Vec<_>>())
    }

    fn scope_of_trees(&self, base: ObjectId, head: ObjectId, policy: &str) -> Result<Scope, Error> {
        let base = self.id(&format!("commit-tree -m base {base}"), b"");
        let head = self.id(&format!("commit-tree -m head -p {base} {head}"), b"");
        self.scope(&head.to_string(), &base.to_string(), policy, None)
    }

    fn scope_adding(&self, head: ObjectId) -> Result<Scope, Error> {
        self.scope_of_trees(self.tree(&[]), head, "")
    }

    fn scope(&self, head: &str, base: &str, policy: &str, tree: Option<&std::path::Path>) -> Result<Scope, Error> {
        let (git, policy) = (Git::open(self.0.path())?, Policy::parse(&format!("version = 1\n{policy}")).unwrap());
        let revisions = git.revisions(git.commit(head)?.revision, git.commit(base)?.revision)?;
        let rules = Rules::new(1, &policy, |_, _, path| path.file_name() == b".scanner");
        Scope::compute(&git, revisions, &rules, tree, &|_, _| {})
    }
}

/// Few names, so that files, folders and links keep replacing each other; and names that sort differently as folders.
fn random_commit(dice: &mut fastrand::Rng, branch: &str, id_length: usize) -> String {
    const NAMES: [&str; 8] = ["a", "a.b", "a-b", "a0", "b.md", "d\\344ta", "new\\nline", "x y"];
    let mut text = format!("commit refs/heads/{branch}\ncommitter t <t@example.invalid> 0 +0000\ndata 0\n");
    for _ in 0..dice.usize(1..8) {
        let path = (0..dice.usize(1..4)).map(|_| NAMES[dice.usize(..NAMES.len())]).collect::<Vec<_>>().join("/");
        text += &match dice.u8(..10) {
            0..=2 => format!("D \"{path}\"\n"),
            3 => format!("M 160000 {} \"{path}\"\n", dice.u8(1..3).to_string().repeat(id_length)),
            4 => format!("M 120000 inline \"{path}\"\ndata 2\n/{}\n", dice.u8(..3)),
            kind => {
                format!("M {} inline \"{path}\"\ndata 1\n{}\n", if kind == 5 { "755" } else { "644" }, dice.u8(..3))
            }
        };
    }
    text
}

#[test]
fn the_scope_is_what_git_reports_for_random_histories() {
    for (seed, (format, id_length)) in [("sha1", 40), ("sha256", 64)].into_iter().enumerate() {
        let (repo, mut dice, mut script) = (Repo::new(format), fastrand::Rng::with_seed(seed as u64), String::new());
        for round in 0..20 {
            script += &random_commit(&mut dice, "main", id_length);
            script += &format!("reset refs/heads/pr{round}\nfrom refs/heads/main\n");
            (0..dice.usize(1..4)).for_each(|_| script += &random_commit(&mut dice, &format!("pr{round}"), id_length));
        }
        repo.git("fast-import --quiet", script.as_bytes());
        for head in (0..20).map(|round| format!("pr{round}")) {
            let out = tempfile::tempdir().unwrap();
            let scope = repo.scope(&head, "main", "", Some(out.path())).unwrap();
            let ours = scope.manifest.files.iter().map(|entry| {
                let [old_mode, mode] =
                    [entry.old_mode, entry.mode].map(|mode| mode.map_or("000000".into(), |m| m.to_string()));
                let [old, new] =
                    [entry.old_blob, entry.blob].map(|id| id.map_or("0".repeat(id_length), |id| id.to_string()));
                (entry.path.as_bytes().to_vec(), format!(":{old_mode} {mode} {old} {new}"))
            });
            let raw = repo.git(&format!("diff --raw -z --no-abbrev --no-renames main...{head}"), b"");
            let fields: Vec<_> = raw.split(|&byte| byte == 0).collect();
            let row =
                |pair: &[&[u8]]| (pair[1].to_vec(), String::from_utf8(pair[0][..pair[0].len() - 2].to_vec()).unwrap());
            let mut gits: Vec<_> = fields.chunks_exact(2).map(row).collect();
            gits.sort();
            assert_eq!(ours.collect::<Vec<_>>(), gits, "{format} {head}");
            for entry in scope.manifest.written() {
                let bytes = std::fs::read(path_below(out.path(), &entry.path)).unwrap();
                assert_eq!((Some(Sha256::of(&bytes)), Some(Blake3::of(&bytes))), (entry.sha256, entry.blake3));
            }
            assert!(modified_files(&scope.manifest, out.path()).is_empty());
        }
    }
}

#[test]
fn steps_compose_to_the_change_set_of_their_range() {
    let (repo, mut dice) = (Repo::new("sha1"), fastrand::Rng::with_seed(3));
    repo.git(
        "fast-import --quiet",
        (0..30).map(|_| random_commit(&mut dice, "main", 40)).collect::<String>().as_bytes(),
    );
    let git = Git::open(repo.0.path()).unwrap();
    let trees: Vec<_> = (0..30).map(|back| git.commit(&format!("main~{back}")).unwrap().revision.tree).collect();
    let mut range = git.diff(Some(trees[1]), trees[0]).unwrap();
    for pair in trees[1..].windows(2) {
        range.extend_back(&git.diff(Some(pair[1]), pair[0]).unwrap());
        assert_eq!(range.digest(), git.diff(Some(pair[1]), trees[0]).unwrap().digest());
    }
}

#[test]
fn trees_that_a_checkout_would_read_differently_are_errors() {
    let repo = Repo::new("sha1");
    let blob = repo.blob("x");
    let folder = repo.tree(&[("100644", "a.py", blob)]);
    for name in ["..", ".", ".git", ".GIT"] {
        assert!(
            matches!(repo.scope_adding(repo.tree(&[("40000", name, folder)])), Err(Error::UnsafePath { .. })),
            "{name}"
        );
    }
    for entries in [
        &[("100644", "docs/../a.py", blob)][..],
        &[("100644", "a", blob), ("100644", "a", repo.blob("y"))],
        &[("120000", "a", blob), ("100644", "a.b", blob), ("40000", "a", folder)],
        &[("100644", "a", folder)],
        &[("40000", "a", blob)],
    ] {
        assert!(matches!(repo.scope_adding(repo.tree(entries)), Err(Error::Malformed(_))), "{entries:?}");
    }
    let absent = repo.tree(&[("100644", "a", "1".repeat(40).parse().unwrap())]);
    assert!(repo.scope_adding(absent).unwrap_err().to_string().contains("git fetch"));
}

#[test]
fn a_change_may_have_as_many_files_as_the_limit_and_no_more() {
    let repo = Repo::new("sha1");
    let (blob, names) = (repo.blob("x"), Vec::from_iter((0..500).map(|number| format!("{number:03}"))));
    let filled = |count, mode, id| Vec::from_iter(names[..count].iter().map(|name| (mode, name.as_str(), id)));
    // Submodules have no content to hash, which keeps this quick.
    let mut root = filled(limits::CHANGED_FILES / 500, "40000", repo.tree(&filled(500, "160000", blob)));
    assert_eq!(repo.scope_adding(repo.tree(&root)).unwrap().manifest.files.len(), limits::CHANGED_FILES);
    root.push(("100644", "one-more", blob));
    assert!(repo.scope_adding(repo.tree(&root)).unwrap_err().to_string().contains("200,000"));
}

#[test]
fn a_link_admits_what_it_turns_into_code() {
    let repo = Repo::new("sha1");
    let file = |name| ("100644", name, repo.blob("x"));
    let docs = ("40000", "docs", repo.tree(&[file("guide.md"), file("tool.py")]));
    let base = [docs, file("notes.md"), ("120000", "old", repo.blob("docs/../notes.md"))];
    for (target, admitted) in [
        ("notes.md", &["notes.md"][..]),
        ("./old", &["notes.md"]),
        ("docs/", &["docs/tool.py"]),
        ("../notes.md", &[]),
        ("/notes.md", &[]),
        ("run", &[]),
        ("notes.md/x", &[]),
    ] {
        let head = repo.tree(&[&base[..], &[("120000", "run", repo.blob(target))]].concat());
        let scope = repo.scope_of_trees(repo.tree(&base), head, "[scope]\nexclude = ['docs/**']").unwrap();
        assert_eq!(Vec::from_iter(scope.manifest.admitted().map(|entry| entry.path.to_string())), admitted, "{target}");
    }
    let to_configuration = repo.tree(&[file(".scanner"), ("120000", "run.py", repo.blob(".scanner"))]);
    assert!(matches!(repo.scope_adding(to_configuration), Err(Error::UnsafePath { .. })));
}

#[test]
fn no_policy_admits_a_scanners_configuration() {
    let repo = Repo::new("sha1");
    let (old, new) = (repo.blob("strict"), repo.blob("lax"));
    let head = repo.tree(&[("100644", ".scanner", new), ("100644", "a.md", new)]);
    let base = repo.tree(&[("100644", ".scanner", old)]);
    let manifest = repo.scope_of_trees(base, head, "[scope]\ninclude = ['**']\ncontext = ['**']").unwrap().manifest;
    assert_eq!(Vec::from_iter(manifest.files.iter().map(|entry| entry.role)), [Role::Excluded, Role::Admitted]);
    assert_eq!(Vec::from_iter(manifest.configuration.iter().map(|entry| entry.blob)), [Some(old)]);
}

#[test]
fn the_change_cannot_choose_whether_the_bases_settings_apply() {
    let repo = Repo::new("sha1");
    let file = |name| ("100644", name, repo.blob("x"));
    let settings = ("40000", ".github", repo.tree(&[file(".scanner")]));
    let scope = repo.scope_of_trees(repo.tree(&[settings]), repo.tree(&[settings, file("action.yml")]), "").unwrap();
    assert_eq!(scope.manifest.configuration[0].path.to_string(), ".github/.scanner");
    let displaced = repo.tree(&[("40000", ".scanner", repo.tree(&[file("a.py")]))]);
    assert!(matches!(
        repo.scope_of_trees(repo.tree(&[file(".scanner")]), displaced, ""),
        Err(Error::UnsafePath { .. })
    ));
}

#[test]
fn a_reviewer_must_see_the_added_lines_or_those_around_a_removal() {
    let repo = Repo::new("sha1");
    let with = |content| repo.tree(&[("100644", "a.py", repo.blob(content))]);
    for (new, wanted) in [
        ("1\n2\nnew\n\ncheck\n3\n4\n5\n6\n", "new"),
        ("1\n2\n3\n4\n5\n6\n", "1 2 3 4 5"),
        ("1\n2\n\u{a0}\n3\n4\n5\n6\n", "1 2 3 4 5"),
    ] {
        let scope = repo.scope_of_trees(with("1\n2\ncheck\n3\n4\n5\n6\n"), with(new), "").unwrap();
        let lines = Git::open(repo.0.path()).unwrap().changed_lines(&scope.manifest.files[0]).unwrap().unwrap();
        assert_eq!(lines.to_review().join(&b' '), wanted.as_bytes(), "{new:?}");
    }
}

#[test]
fn removals_and_long_lines_are_found_among_other_changes() {
    let repo = Repo::new("sha1");
    let changed = |old: &str, new: &str| {
        let with = |content: &str| repo.tree(&[("100644", "a.py", repo.blob(content))]);
        let scope = repo.scope_of_trees(with(old), with(new), "").unwrap();
        Git::open(repo.0.path()).unwrap().changed_lines(&scope.manifest.files[0]).unwrap().unwrap()
    };
    let old = "1\n2\n3\n4\ncheck\n5\n\n6\n";
    for (old, new, sides) in [
        (old, "new\n1\n2\n3\n4\n5\n\n6\n", vec![(2, 5), (5, 8)]),
        (old, "1\n2\n3\n4\n \n5\n\n6\n", vec![(1, 4), (4, 8)]),
        (old, "1\n2\n3\n4\n", vec![(1, 4)]),
        (old, "1\n2\n3\n4\nother\n5\n6\n", vec![(4, 5)]),
        (old, "\n", vec![]),
        ("1\n\n\n\ncheck\n\n\n\n2\n", "1\n\n\n\n\n\n\n2\n", vec![(0, 8)]),
    ] {
        let found = changed(old, new).places_of_lost_code();
        assert_eq!(Vec::from_iter(found.iter().map(|(side, _)| (side.start, side.end))), sides, "{new:?}");
        assert!(found.iter().all(|(_, code)| code.starts_with(b"check\n")), "{new:?}");
    }
    let long = |code: &str| format!("s = 1;{}{code}\n", " ".repeat(500));
    assert_eq!(changed(&long("old"), &(long("old") + "short\n" + &long("new"))).long_additions(), [2]);
}

#[test]
fn only_names_that_cannot_be_code_are_prose() {
    for name in ["README.md", "a/b.RST", "LICENSE", "LICENSE.txt", "LICENSE-APACHE-2.0", "COPYING.LESSER"] {
        assert_eq!(class_of(&RepoPath::new(name)), SourceClass::Prose, "{name}");
    }
    for name in ["license.go", "LICENSE.py", "license-check", "notes.txt", "page.mdx", "a.md.js", "md", "logo.svg"] {
        assert!(!matches!(class_of(&RepoPath::new(name)), SourceClass::Prose | SourceClass::Image), "{name}");
    }
}

#[test]
fn merge_bases_and_ancestors_are_gits_own_for_every_pair_in_a_random_graph() {
    const COMMITS: usize = 14;
    let repo = Repo::new("sha1");
    let tree = repo.tree(&[]);
    let mut dice = fastrand::Rng::with_seed(5);
    let mut commits: Vec<ObjectId> = Vec::new();
    for number in 0..COMMITS {
        // Two roots, and then mostly lines, with some merges.
        let parents = if number < 2 { 0 } else { 1 + usize::from(number % 4 == 3) };
        let parents = dice.choose_multiple(&commits[number.saturating_sub(4)..], parents);
        let flags: String = parents.iter().map(|parent| format!("-p {parent} ")).collect();
        commits.push(repo.id(&format!("commit-tree -m {number} {flags}{tree}"), b""));
    }
    let ancestors = |commit: &ObjectId| -> Vec<ObjectId> {
        String::from_utf8(repo.git(&format!("rev-list {commit}"), b"")).unwrap().lines().flat_map(str::parse).collect()
    };
    let ancestors: std::collections::HashMap<_, _> = commits.iter().map(|commit| (commit, ancestors(commit))).collect();
    let git = Git::open(repo.0.path()).unwrap();
    let revision = |commit: &ObjectId| git.commit(&commit.to_string()).unwrap().revision;
    for (head, base) in commits.iter().flat_map(|head| commits.iter().map(move |base| (head, base))) {
        let (common, own): (Vec<_>, Vec<_>) = ancestors[head].iter().partition(|id| ancestors[base].contains(id));
        let is_newest = |id: &&ObjectId| common.iter().all(|other| other == id || !ancestors[other].contains(id));
        let expected = match common.iter().copied().filter(is_newest).collect::<Vec<_>>()[..] {
            [only] => Some((*only, own.len() as u64)),
            _ => None,
        };
        let found = git.revisions(revision(head), revision(base)).ok();
        assert_eq!(found.map(|found| (found.merge_base.commit, found.commits)), expected, "{head} {base}");
        assert_eq!(git.ancestor(*base, *head).unwrap().is_some(), ancestors[head].contains(base), "{head} {base}");
    }
}

#[test]
fn a_big_change_is_the_same_from_whole_blobs_deltas_and_loose_objects() {
    let repo = Repo::new("sha1");
    let content = |number: usize| format!("{}{number}\n", "a line that many files share\n".repeat(number % 3 * 20));
    let commit = "committer t <t@example.invalid> 0 +0000\ndata 0\n";
    let mut stream = format!("commit refs/heads/base\n{commit}commit refs/heads/head\n{commit}from refs/heads/base\n");
    for number in 0..1200 {
        stream += &format!("M 644 inline f{number}.py\ndata {}\n{}", content(number).len(), content(number));
    }
    repo.git("fast-import --quiet", stream.as_bytes());
    let loose = repo.blob(&content(1200));
    let files = [repo.git("ls-tree head", b""), format!("100644 blob {loose}\tf1200.py\n").into()].concat();
    let head = repo.id(&format!("commit-tree -m head -p base {}", repo.id("mktree", &files)), b"");

    let tree = tempfile::tempdir().unwrap();
    let scope = repo.scope(&head.to_string(), "base", "", Some(tree.path())).unwrap();
    assert_eq!(scope.manifest.files.len(), 1201);
    for entry in &scope.manifest.files {
        let expected =
            content(entry.path.to_string().trim_matches(char::is_alphabetic).replace('.', "").parse().unwrap());
        assert_eq!(entry.sha256, Some(Sha256::of(expected.as_bytes())));
        assert_eq!(std::fs::read_to_string(path_below(tree.path(), &entry.path)).unwrap(), expected);
    }
}
