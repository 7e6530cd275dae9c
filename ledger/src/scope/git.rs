//! Reads git objects through one long-lived `git cat-file`.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Output, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use scanseal_schemas::ObjectId;

use super::Error;
use super::content::Hashed;
use super::link_search::LinkCache;
use super::tree::TreeCache;

/// Requests that fit in the smallest pipe, so that writing them never waits for git.
const REQUESTS_AT_ONCE: usize = 60;
/// git makes three writes for each answer unless it may buffer them. From here on, that costs more than another git.
const MANY_OBJECTS: usize = 500;

/// A git repository, read without attributes, filters, replace refs, grafts or the network.
pub struct Git {
    pub(super) place: GitPlace,
    batch: RefCell<Batch>,
    pub(super) trees: RefCell<TreeCache>,
    pub(super) hashed: RefCell<HashMap<ObjectId, Hashed>>,
}

/// Where a repository is. A [`Git`] serves one thread, so another opens its own from this.
#[derive(Clone)]
pub struct GitPlace {
    pub(super) dir: PathBuf,
    /// A folder of further objects, which names the repository's own as its alternate.
    pub(super) objects: Option<PathBuf>,
    /// Shared, since finding the links takes a reading of every folder.
    pub(super) links: Arc<Mutex<LinkCache>>,
}

struct Batch {
    child: Child,
    requests: Option<ChildStdin>,
    answers: BufReader<ChildStdout>,
    complaints: Option<JoinHandle<Vec<u8>>>,
    /// Set while an answer is unread. After an error, later answers would belong to earlier requests.
    out_of_step: bool,
}

impl GitPlace {
    pub fn open(&self) -> Result<Git, Error> {
        self.open_with(&[])
    }

    fn open_with(&self, flags: &[&str]) -> Result<Git, Error> {
        let mut command = self.command();
        command.args(["cat-file", "--batch"]).args(flags);
        let mut child = command.stdin(Stdio::piped()).spawn().map_err(Error::Spawn)?;
        let (requests @ Some(_), Some(answers), Some(mut errors)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("all three streams are piped")
        };
        let complaints = thread::spawn(move || {
            let mut text = Vec::new();
            let _ = errors.read_to_end(&mut text);
            text
        });
        let answers = BufReader::with_capacity(1 << 16, answers);
        let batch = Batch { child, requests, answers, complaints: Some(complaints), out_of_step: false };
        Ok(Git {
            place: self.clone(),
            batch: RefCell::new(batch),
            trees: RefCell::default(),
            hashed: RefCell::default(),
        })
    }

    pub(super) fn command(&self) -> Command {
        let mut command = crate::git_command::local(&self.dir);
        command.args(["--no-replace-objects", "-c", "core.bigFileThreshold=16m"]);
        command.args(["-c", "core.packedGitLimit=64m", "-c", "core.packedGitWindowSize=16m"]);
        command.envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", ""), ("GIT_GRAFT_FILE", "/dev/null/none")]);
        command.envs(self.objects.iter().map(|folder| ("GIT_OBJECT_DIRECTORY", folder)));
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }
}

impl Git {
    /// Starts git in `dir`. Whether that is a repository shows at the first read.
    pub fn open(dir: &Path) -> Result<Self, Error> {
        GitPlace { dir: dir.into(), objects: None, links: Arc::default() }.open()
    }

    #[doc(hidden)]
    pub fn place(&self) -> GitPlace {
        self.place.clone()
    }

    /// The folder that was opened.
    pub fn dir(&self) -> &Path {
        &self.place.dir
    }

    /// What a git command prints, or `None` if it exits with 1, which is git's way to say "no such thing".
    pub fn ask(&self, arguments: &[&str]) -> Result<Option<String>, Error> {
        let answer = self.finish(self.start(arguments)?)?;
        Ok(answer.map(|bytes| String::from_utf8_lossy(&bytes).trim_end().to_owned()))
    }

    /// A blob's content, or `None` if it has more than `limit` bytes.
    pub fn blob(&self, id: ObjectId, limit: u64) -> Result<Option<Vec<u8>>, Error> {
        let mut content = None;
        self.for_each_whole(&[id], "blob", limit, |_, bytes| {
            content = bytes;
            Ok(())
        })?;
        Ok(content)
    }

    /// Gives `visit` each object's content, or `None` for one of more than `limit` bytes.
    pub(super) fn for_each_whole(
        &self,
        ids: &[ObjectId],
        kind: &str,
        limit: u64,
        mut visit: impl FnMut(ObjectId, Option<Vec<u8>>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let read = |position: usize, size: u64, reader: &mut dyn BufRead| {
            let mut content = (size <= limit).then(|| Vec::with_capacity(size.min(1 << 24) as usize));
            if let Some(bytes) = &mut content {
                reader.read_to_end(bytes).map_err(|error| self.failure(error.to_string()))?;
            }
            visit(ids[position], content)
        };
        if ids.len() < MANY_OBJECTS { self.for_each(ids, kind, read) } else { self.for_each_buffered(ids, kind, read) }
    }

    /// Streams blobs, giving `visit` each one's position in `ids` and its size.
    pub(super) fn for_each_blob(
        &self,
        ids: &[ObjectId],
        visit: impl FnMut(usize, u64, &mut dyn BufRead) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.for_each(ids, "blob", visit)
    }

    fn for_each(
        &self,
        ids: &[ObjectId],
        kind: &str,
        mut visit: impl FnMut(usize, u64, &mut dyn BufRead) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let batch = &mut *self.batch.borrow_mut();
        for (round, ids) in ids.chunks(REQUESTS_AT_ONCE).enumerate() {
            self.request(batch, &ids.iter().map(|id| format!("{id}\n")).collect::<String>())?;
            let mut missing = None;
            for (position, &id) in ids.iter().enumerate() {
                match self.answer(batch, kind, |size, body| visit(round * REQUESTS_AT_ONCE + position, size, body))? {
                    Some(_) => {}
                    None => missing = Some(id),
                }
            }
            batch.out_of_step = false;
            missing.map_or(Ok(()), |id| Err(Error::MissingObject(id)))?;
        }
        Ok(())
    }

    /// A git that buffers gives its last answers only at the end of its input, so it serves one list.
    fn for_each_buffered(
        &self,
        ids: &[ObjectId],
        kind: &str,
        mut visit: impl FnMut(usize, u64, &mut dyn BufRead) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut batch = self.place.open_with(&["--buffer"])?.batch.into_inner();
        let (requests, lines) = (batch.requests.take(), String::from_iter(ids.iter().map(|id| format!("{id}\n"))));
        // A failed write shows as a missing answer.
        thread::spawn(move || requests.map(|mut requests| requests.write_all(lines.as_bytes())));
        for (position, &id) in ids.iter().enumerate() {
            self.answer(&mut batch, kind, |size, body| visit(position, size, body))?.ok_or(Error::MissingObject(id))?;
        }
        Ok(())
    }

    /// A whole commit or tree, by any name that git knows, with its id.
    pub(super) fn object(&self, name: &str, kind: &str) -> Result<Option<(ObjectId, Vec<u8>)>, Error> {
        if name.contains(char::is_control) {
            return Ok(None);
        }
        let batch = &mut *self.batch.borrow_mut();
        self.request(batch, &format!("{name}\n"))?;
        let mut bytes = Vec::new();
        let id = self.answer(batch, kind, |size, body| {
            bytes.reserve(size.min(1 << 24) as usize);
            body.read_to_end(&mut bytes).map(drop).map_err(|error| self.failure(error.to_string()))
        })?;
        batch.out_of_step = false;
        Ok(id.map(|id| (id, bytes)))
    }

    pub(super) fn start(&self, arguments: &[&str]) -> Result<Child, Error> {
        self.place.command().args(arguments).stdin(Stdio::null()).spawn().map_err(Error::Spawn)
    }

    /// What a command prints, if it exits with 0.
    pub(super) fn succeed(&self, mut command: Command) -> Result<String, Error> {
        let Output { status, stdout, stderr } = command.stdin(Stdio::null()).output().map_err(Error::Spawn)?;
        match status.success() {
            true => Ok(String::from_utf8_lossy(&stdout).trim_end().to_owned()),
            false => Err(self.failure(one_line(&stderr))),
        }
    }

    pub(super) fn finish(&self, child: Child) -> Result<Option<Vec<u8>>, Error> {
        let Output { status, stdout, stderr } = child.wait_with_output().map_err(Error::Spawn)?;
        match status.code() {
            Some(0) => Ok(Some(stdout)),
            Some(1) => Ok(None),
            _ => Err(self.failure(one_line(&stderr))),
        }
    }

    fn request(&self, batch: &mut Batch, lines: &str) -> Result<(), Error> {
        if std::mem::replace(&mut batch.out_of_step, true) {
            return Err(self.failure("an earlier read failed".into()));
        }
        let written = batch.requests.as_mut().and_then(|requests| requests.write_all(lines.as_bytes()).ok());
        written.ok_or_else(|| self.died(batch))
    }

    fn answer(
        &self,
        batch: &mut Batch,
        kind: &str,
        read: impl FnOnce(u64, &mut dyn BufRead) -> Result<(), Error>,
    ) -> Result<Option<ObjectId>, Error> {
        let mut header = String::new();
        if !matches!(batch.answers.read_line(&mut header), Ok(1..)) {
            return Err(self.died(batch));
        }
        let words: Vec<_> = header.split_ascii_whitespace().collect();
        let (id, found, size) = match words[..] {
            [.., "missing" | "ambiguous"] => return Ok(None),
            [id, found, size] => (id.parse::<ObjectId>(), found, size.parse::<u64>()),
            _ => return Err(self.died(batch)),
        };
        let (Ok(id), Ok(size)) = (id, size) else { return Err(self.died(batch)) };
        if found != kind {
            return Err(Error::Malformed(id));
        }
        let mut body = (&mut batch.answers).take(size);
        read(size, &mut body)?;
        // The final newline is there only if the whole body was.
        let drained = io::copy(&mut body, &mut io::sink()).and_then(|_| batch.answers.read_exact(&mut [0]));
        drained.map(|()| Some(id)).map_err(|_| self.died(batch))
    }

    fn died(&self, batch: &mut Batch) -> Error {
        let _ = batch.child.kill();
        let mut message = one_line(&batch.complaints.take().and_then(|thread| thread.join().ok()).unwrap_or_default());
        if message.contains("promisor") {
            message.push_str("; this is a partial clone, so run: git fetch --refetch --no-filter origin");
        }
        self.failure(message)
    }

    fn failure(&self, message: String) -> Error {
        Error::Git { repo: self.place.dir.clone(), message }
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn one_line(stderr: &[u8]) -> String {
    let text = String::from_utf8_lossy(stderr);
    let words: Vec<_> =
        text.lines().filter(|line| !line.starts_with("hint:")).flat_map(str::split_whitespace).collect();
    if words.is_empty() { "it stopped without a message".into() } else { words.join(" ") }
}
