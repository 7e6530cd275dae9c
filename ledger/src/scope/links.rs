//! Where a symlink leads within a git tree. The disk is never consulted.

use scanseal_schemas::manifest::Mode;
use scanseal_schemas::{ObjectId, RepoPath};

use super::{Error, Git, Object, Rules};

/// Linux gives up after as many, and accepts no longer target.
const MOST_HOPS: usize = 40;
const LONGEST_TARGET: u64 = 4096;

/// The files that must be scanned because of `link`: its target; or, if that is a folder, the files in it that are
/// excluded under their own names but not under their new ones.
pub(super) fn exposed_by(
    git: &Git,
    root: ObjectId,
    link: &RepoPath,
    rules: &Rules,
) -> Result<Vec<(RepoPath, Object)>, Error> {
    let Some((target, object)) = resolve(git, root, link)? else { return Ok(Vec::new()) };
    let Some(tree) = object.as_tree() else {
        return Ok(Vec::from_iter(object.mode.is_file().then_some((target, object))));
    };
    let below = |folder: &RepoPath, inner: &RepoPath| match folder.as_bytes() {
        b"" => inner.clone(),
        folder => RepoPath::new([folder, b"/", inner.as_bytes()].concat()),
    };
    let mut exposed = Vec::new();
    git.walk(tree, |inner, object| {
        let path = below(&target, &inner);
        let is_excluded_by_policy = rules.exclusion(&path, object.mode).is_some_and(|rule| rule.starts_with("policy:"));
        if is_excluded_by_policy && rules.exclusion(&below(link, &inner), object.mode).is_none() {
            exposed.push((path, object));
        }
        Ok(())
    })?;
    Ok(exposed)
}

/// Follows a path as the kernel would. `None` if it dangles, loops or leaves the tree.
fn resolve(git: &Git, root: ObjectId, link: &RepoPath) -> Result<Option<(RepoPath, Object)>, Error> {
    let parts = |path: &[u8]| path.rsplit(|&byte| byte == b'/').map(<[u8]>::to_vec).collect::<Vec<_>>();
    let root = Object { mode: Mode::TREE, id: root };
    let (mut pending, mut reached, mut hops) = (parts(link.as_bytes()), Vec::<(Vec<u8>, Object)>::new(), 0);
    while let Some(name) = pending.pop() {
        let Some(folder) = reached.last().map_or(root, |(_, object)| *object).as_tree() else { return Ok(None) };
        match &name[..] {
            b"" | b"." => {}
            b".." if reached.pop().is_none() => return Ok(None),
            b".." => {}
            _ => match git.tree(Some(folder))?.get(&name) {
                None => return Ok(None),
                Some(Object { mode: Mode::SYMLINK, id }) => {
                    hops += 1;
                    let target = git.blob(id, LONGEST_TARGET)?.filter(|target| !target.starts_with(b"/"));
                    let Some(target) = target.filter(|_| hops <= MOST_HOPS) else { return Ok(None) };
                    // A checkout ends the target at its first NUL.
                    pending.extend(parts(target.split(|&byte| byte == 0).next().unwrap_or_default()));
                }
                Some(object) => reached.push((name, object)),
            },
        }
    }
    let path = reached.iter().map(|(name, _)| &name[..]).collect::<Vec<_>>().join(&b'/');
    Ok(Some((RepoPath::new(path), reached.last().map_or(root, |(_, object)| *object))))
}
