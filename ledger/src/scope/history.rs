//! Commits, and how the head and the base are related.

use jiff::Timestamp;
use scanseal_schemas::ObjectId;
use scanseal_schemas::receipt::Revision;

use super::{Error, Git};

/// Reading this many commits on each side takes about as long as starting git to compare them.
const MOST_STEPS: usize = 16;
/// Git prints no shorter id. A shorter tag, such as `2024`, is the start of some commit's id by chance.
const SHORTEST_ID: usize = 7;

/// The commits that define a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Revisions {
    pub head: Revision,
    pub base: Revision,
    pub merge_base: Revision,
    /// How many commits the head has that the base lacks.
    pub commits: u64,
}

#[doc(hidden)]
impl Revisions {
    /// The same commits, compared with nothing, so that every file of the head counts as changed.
    pub fn with_every_file_changed(self) -> Self {
        Self { merge_base: Revision { tree: empty_tree_like(self.head.tree), ..self.merge_base }, ..self }
    }
}

/// git knows the empty tree without storing it. Its id depends only on the repository's hash function.
fn empty_tree_like(id: ObjectId) -> ObjectId {
    let text = match id.as_bytes().len() {
        20 => "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
        _ => "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
    };
    text.parse().expect("both are object ids")
}

/// A commit as it is stored. Its parents are the true ones, even at the edge of a shallow clone.
#[derive(Clone, Debug)]
pub struct Commit {
    pub revision: Revision,
    pub parents: Vec<ObjectId>,
    pub author: String,
    pub committed_at: Timestamp,
    pub message: String,
}

impl Git {
    /// The commit that a name stands for, if this clone has it.
    pub fn find_commit(&self, name: &str) -> Result<Option<Commit>, Error> {
        let object = self.object(&format!("{name}^{{commit}}"), "commit")?;
        object.map(|(id, bytes)| parse(id, &bytes).ok_or(Error::Malformed(id))).transpose()
    }

    /// The commit that a name stands for.
    pub fn commit(&self, name: &str) -> Result<Commit, Error> {
        self.find_commit(name)?.ok_or_else(|| Error::UnknownRevision { name: name.into(), fetch: fetch_command(name) })
    }

    /// The same for a name that may be a branch's. Git prefers a tag of that name, and anyone who may push can make one.
    #[doc(hidden)]
    pub fn unshadowed_commit(&self, revision: &str) -> Result<Commit, Error> {
        let name = revision.split(['~', '^']).next().unwrap_or_default();
        // `main@{upstream}` is only ever said of a branch, and git dies if it is asked that of a tag.
        if name.parse::<ObjectId>().is_err()
            && !name.contains("@{")
            && let Some(tag) = self.commit_id(&format!("refs/tags/{name}"))?
            && self.commit_id(name)? == Some(tag)
            && let Some(what) = self.hidden_by_tag(name, tag)?
        {
            return Err(Error::Git { repo: self.dir().into(), message: format!("the tag `{name}` has {what}") });
        }
        self.commit(revision)
    }

    /// What else the name of a tag may have been meant for, and what to do about it.
    fn hidden_by_tag(&self, name: &str, tag: ObjectId) -> Result<Option<&'static str>, Error> {
        // A ref's full name wins over a tag of that name, which release jobs often make by mistake.
        let mut hides_a_branch =
            name.starts_with("refs/") && self.ask(&["show-ref", "--verify", "--quiet", name])?.is_none();
        for branch in [format!("heads/{name}"), format!("remotes/{name}"), format!("remotes/{name}/HEAD")] {
            hides_a_branch |= self.commit_id(&format!("refs/{branch}"))?.is_some_and(|tip| tip != tag);
        }
        if hides_a_branch {
            return Ok(Some(
                "a branch's name; delete it, or give the full name of the one you mean, which starts with refs/heads/, \
                 refs/remotes/ or refs/tags/",
            ));
        }
        if name.len() >= SHORTEST_ID && name.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            for id in self.ask(&["rev-parse", &format!("--disambiguate={name}")])?.unwrap_or_default().lines() {
                if self.commit_id(id)?.is_some_and(|commit| commit != tag) {
                    return Ok(Some(
                        "another commit's short id for a name; give the whole id, or put refs/tags/ first",
                    ));
                }
            }
        }
        Ok(None)
    }

    fn commit_id(&self, name: &str) -> Result<Option<ObjectId>, Error> {
        Ok(self.find_commit(name)?.map(|commit| commit.revision.commit))
    }

    /// A commit's first parent, or `None` for a root.
    pub fn first_parent(&self, commit: &Commit) -> Result<Option<Commit>, Error> {
        let Some(parent) = commit.parents.first() else { return Ok(None) };
        let (id, bytes) =
            self.object(&parent.to_string(), "commit")?.ok_or(Error::ShallowHistory(commit.revision.commit))?;
        parse(id, &bytes).map(Some).ok_or(Error::Malformed(id))
    }

    /// Finds the one merge base. There is no falling back on a diff of the two tips.
    pub fn revisions(&self, head: Revision, base: Revision) -> Result<Revisions, Error> {
        if let Some((merge_base, commits)) = self.plain_fork(head, base)? {
            return Ok(Revisions { head, base, merge_base, commits });
        }
        let (head_id, base_id) = (head.commit.to_string(), base.commit.to_string());
        let bases = self.start(&["merge-base", "--all", &head_id, &base_id])?;
        let own = self.start(&["rev-list", "--parents", &head_id, "--not", &base_id, "--"])?;
        let (bases, own) = (self.finish(bases), self.finish(own));
        let [bases, own] = [bases?, own?].map(|bytes| String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned());

        // If the head's own commits run into the clone's edge, a merge base that git finds may not be the real one.
        let shallow = Error::Shallow { head: head.commit, base: base.commit };
        for parentless in own.lines().filter(|line| !line.contains(' ')) {
            if !self.commit(parentless)?.parents.is_empty() {
                return Err(shallow);
            }
        }
        let (head_id, base_id) = (head.commit, base.commit);
        match bases.lines().collect::<Vec<_>>()[..] {
            [only] => {
                let merge_base = self.commit(only)?.revision;
                Ok(Revisions { head, base, merge_base, commits: own.lines().count() as u64 })
            }
            [] if self.ask(&["rev-parse", "--is-shallow-repository"])?.as_deref() == Some("true") => Err(shallow),
            [] => Err(Error::Unrelated { head: head_id, base: base_id }),
            ref several => Err(Error::SeveralMergeBases { head: head_id, base: base_id, count: several.len() }),
        }
    }

    /// The revision of `older`, if this clone has it and `newer` descends from it.
    pub fn ancestor(&self, older: ObjectId, newer: ObjectId) -> Result<Option<Revision>, Error> {
        let Some(commit) = self.find_commit(&older.to_string())? else { return Ok(None) };
        let descends = self.is_recent_first_parent(older, newer)?
            || self.ask(&["merge-base", "--is-ancestor", &older.to_string(), &newer.to_string()])?.is_some();
        Ok(descends.then_some(commit.revision))
    }

    /// The merge base and the number of the head's own commits, if both sides are a few commits without a merge.
    ///
    /// Two such lines can meet in only one place, so git need not be started to search for others.
    fn plain_fork(&self, head: Revision, base: Revision) -> Result<Option<(Revision, u64)>, Error> {
        let mut lines = [vec![head], vec![base]];
        let mut tips = [self.find_commit(&head.commit.to_string())?, self.find_commit(&base.commit.to_string())?];
        for side in (0..2 * MOST_STEPS).map(|step| step % 2) {
            let [of_head, of_base] = &lines;
            if let Some(own) = of_head.iter().position(|revision| of_base.contains(revision)) {
                return Ok(Some((of_head[own], own as u64)));
            }
            if let Some(tip) = tips[side].take().filter(|tip| tip.parents.len() == 1) {
                tips[side] = self.parent_in_clone(tip.revision.commit)?;
                lines[side].extend(tips[side].as_ref().map(|parent| parent.revision));
            }
        }
        Ok(None)
    }

    /// Saves starting git where the base has moved by a few commits.
    fn is_recent_first_parent(&self, older: ObjectId, newer: ObjectId) -> Result<bool, Error> {
        let mut commit = newer;
        for _ in 0..MOST_STEPS {
            if commit == older {
                return Ok(true);
            }
            let Some(parent) = self.parent_in_clone(commit)? else { break };
            commit = parent.revision.commit;
        }
        Ok(false)
    }

    /// The first parent. It is not asked for by id, which past the edge of a shallow, partial clone would end git.
    fn parent_in_clone(&self, commit: ObjectId) -> Result<Option<Commit>, Error> {
        self.find_commit(&format!("{commit}^1"))
    }
}

pub(super) fn parse(id: ObjectId, bytes: &[u8]) -> Option<Commit> {
    let text = String::from_utf8_lossy(bytes);
    let (header, message) = text.split_once("\n\n").unwrap_or((&text, ""));
    // Like git, take parents only from the lines straight after the tree.
    let mut lines = header.lines();
    let tree = lines.next()?.strip_prefix("tree ")?.parse().ok()?;
    let parents =
        lines.map_while(|line| line.strip_prefix("parent ")).map(|id| id.parse().ok()).collect::<Option<_>>()?;
    let field = |name: &str| header.lines().find_map(|line| line.strip_prefix(name)).unwrap_or_default();
    let seconds = field("committer ").rsplit(' ').nth(1).and_then(|seconds| seconds.parse().ok());
    Some(Commit {
        revision: Revision { commit: id, tree },
        parents,
        author: field("author ").split(" <").next().unwrap_or_default().to_owned(),
        committed_at: seconds.and_then(|seconds| Timestamp::from_second(seconds).ok()).unwrap_or_default(),
        message: message.to_owned(),
    })
}

/// A command that is safe to paste, whatever the branch is called.
fn fetch_command(name: &str) -> String {
    let refspec = match name.trim_start_matches("refs/remotes/").strip_prefix("origin/") {
        Some(branch) => format!("+refs/heads/{branch}:refs/remotes/origin/{branch}"),
        None if name.parse::<ObjectId>().is_ok() => name.to_owned(),
        None => format!("refs/heads/{name}:refs/heads/{name}"),
    };
    format!("git fetch origin '{}'", refspec.replace('\'', r"'\''"))
}
