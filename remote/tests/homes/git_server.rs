//! `git http-backend` on loopback. It demands one header, and counts requests and bytes.

use std::collections::HashMap;
use std::io::{BufRead as _, BufReader, Read as _, Seek as _, Write as _};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};

pub(crate) const AUTHORIZATION: &str = "basic dGVzdDp0ZXN0";

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Traffic {
    pub(crate) requests: usize,
    /// Of the bodies, in both directions.
    pub(crate) bytes: usize,
}

pub(crate) struct GitServer {
    pub(crate) address: String,
    traffic: Arc<Mutex<Traffic>>,
}

impl GitServer {
    /// Serves the repositories in `root` until the process ends.
    pub(crate) fn start(root: PathBuf) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { address: listener.local_addr().unwrap().to_string(), traffic: Arc::default() };
        let traffic = Arc::clone(&server.traffic);
        std::thread::spawn(move || listener.incoming().for_each(|stream| serve(&stream.unwrap(), &root, &traffic)));
        server
    }

    /// What has passed since the last call.
    pub(crate) fn take_traffic(&self) -> Traffic {
        std::mem::take(&mut self.traffic.lock().unwrap())
    }
}

fn serve(mut stream: &TcpStream, root: &Path, traffic: &Mutex<Traffic>) {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> = (&mut reader).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let mut headers = HashMap::<_, Vec<_>>::new();
    for (name, value) in head.iter().filter_map(|line| line.split_once(": ")) {
        headers.entry(name.to_lowercase()).or_default().push(value);
    }
    let header = |name: &str| headers.get(name).map(|values| values.join(", ")).unwrap_or_default();
    let mut body = vec![0; header("content-length").parse().unwrap_or(0)];
    reader.read_exact(&mut body).unwrap();
    if header("authorization") != AUTHORIZATION {
        return stream.write_all(b"HTTP/1.1 403 Forbidden\r\nConnection: close\r\n\r\n").unwrap();
    }

    let [method, target, _] = head[0].split(' ').collect::<Vec<_>>()[..] else { panic!("{head:?}") };
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(&body).and_then(|()| input.rewind()).unwrap();
    let mut backend = Command::new("git");
    backend.arg("http-backend").stdin(input).env("GIT_PROJECT_ROOT", root).envs([
        ("GIT_CONFIG_GLOBAL", "/dev/null"),
        ("GIT_HTTP_EXPORT_ALL", "1"),
        ("REMOTE_USER", "test"),
        ("REQUEST_METHOD", method),
        ("PATH_INFO", path),
        ("QUERY_STRING", query),
        ("CONTENT_TYPE", &header("content-type")),
        ("HTTP_CONTENT_ENCODING", &header("content-encoding")),
        ("GIT_PROTOCOL", &header("git-protocol")),
    ]);
    let reply = backend.output().unwrap().stdout;
    let mut traffic = traffic.lock().unwrap();
    traffic.requests += 1;
    traffic.bytes += body.len() + reply.len();
    stream.write_all(&[&b"HTTP/1.1 200 OK\r\nConnection: close\r\n"[..], &reply].concat()).unwrap();
}
