//! Reads the objects that have been fetched so far, through one `git cat-file`.

use std::collections::HashMap;
use std::io::{BufRead as _, BufReader, Read as _, Write as _};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};

use scanseal_schemas::ObjectId;

use super::scratch::Scratch;
use crate::error::Fault;
use crate::layout::OBJECT_BYTES;
use crate::objects::too_large;

const ID_BYTES: usize = 20;

/// How far a path could be followed.
pub(super) enum Lookup {
    Absent,
    Blob(ObjectId),
    /// This tree or blob must be fetched first.
    Needs(ObjectId),
}

pub(super) struct Reader {
    process: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
    trees: HashMap<ObjectId, HashMap<Vec<u8>, ObjectId>>,
}

impl Reader {
    pub(super) fn start(scratch: &Scratch) -> Result<Self, Fault> {
        let mut command = scratch.command();
        command.args(["cat-file", "--batch-command"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.stderr(Stdio::null()).spawn()?;
        let (requests, replies) = process.stdin.take().zip(process.stdout.take()).expect("both were piped");
        Ok(Self { process, requests, replies: BufReader::new(replies), trees: HashMap::new() })
    }

    pub(super) fn look_up(&mut self, root: ObjectId, key: &str) -> Result<Lookup, Fault> {
        let mut id = root;
        for name in key.split('/') {
            if !self.trees.contains_key(&id) {
                if self.size(id, "tree", key)?.is_none() {
                    return Ok(Lookup::Needs(id));
                }
                let tree = parse_tree(&self.read(id, "tree", key)?);
                self.trees.insert(id, tree.ok_or_else(|| Fault::Corrupt(format!("git tree {id} is malformed")))?);
            }
            let Some(&child) = self.trees[&id].get(name.as_bytes()) else { return Ok(Lookup::Absent) };
            id = child;
        }
        Ok(if self.size(id, "blob", key)?.is_some() { Lookup::Blob(id) } else { Lookup::Needs(id) })
    }

    /// An object that [`Reader::look_up`] has found on the way to `key`.
    pub(super) fn read(&mut self, id: ObjectId, kind: &str, key: &str) -> Result<Vec<u8>, Fault> {
        let size = self.ask("contents", id, kind, key)?.ok_or_else(stopped)?;
        let mut bytes = vec![0; size + 1];
        self.replies.read_exact(&mut bytes)?;
        bytes.pop();
        Ok(bytes)
    }

    fn size(&mut self, id: ObjectId, kind: &str, key: &str) -> Result<Option<usize>, Fault> {
        self.ask("info", id, kind, key)
    }

    fn ask(&mut self, verb: &str, id: ObjectId, kind: &str, key: &str) -> Result<Option<usize>, Fault> {
        self.requests.write_all(format!("{verb} {id}\n").as_bytes()).map_err(|_| stopped())?;
        let mut reply = String::new();
        self.replies.read_line(&mut reply)?;
        match reply.split_whitespace().collect::<Vec<_>>()[..] {
            [_, "missing"] => Ok(None),
            [_, found, _] if found != kind => Err(Fault::Corrupt(format!("`{key}` leads to a {found}, not a {kind}"))),
            [_, _, size] => match size.parse() {
                Ok(size) if size as u64 <= OBJECT_BYTES => Ok(Some(size)),
                _ => Err(too_large(key)),
            },
            _ => Err(stopped()),
        }
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn stopped() -> Fault {
    Fault::Unavailable("git cat-file stopped; a git home needs git 2.36 or later".into())
}

/// Each entry is `MODE NAME`, a NUL and a raw id.
fn parse_tree(mut bytes: &[u8]) -> Option<HashMap<Vec<u8>, ObjectId>> {
    let mut entries = HashMap::new();
    while !bytes.is_empty() {
        let (label, rest) = bytes.split_at(bytes.iter().position(|&byte| byte == 0)?);
        let name = label.splitn(2, |&byte| byte == b' ').nth(1)?;
        entries.insert(name.to_vec(), ObjectId::from_bytes(rest.get(1..=ID_BYTES)?)?);
        bytes = &rest[1 + ID_BYTES..];
    }
    Some(entries)
}
