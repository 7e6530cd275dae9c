//! How a CI job gets the program: from a pinned archive, from an earlier job's build, or from a build of its own.
//!
//! The scripts run in a small copy of the project. The programs and cargo are stand-ins that record each start.
//! `.ci/install action` does the same with the real programs.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::sync::mpsc::{Receiver, channel};

use crate::lab::{Done, Lab, project};

const PINS: &str = "repo/action/prebuilt/pins.txt";
const SOURCE_FILE: &str = "cli/src/main.rs";

/// A copy of scanseal's repository, from which jobs install.
struct Action {
    lab: Lab,
}

/// A job that has run `action/install.sh`.
struct Job {
    work: String,
    done: Done,
}

impl Action {
    fn new() -> Self {
        let action = Self { lab: Lab::empty() };
        let lab = &action.lab;
        lab.git("init -q -b main");
        let scripts = ["install.sh", "lib.sh", "prebuilt.sh", "setup/share.sh"].map(|name| format!("action/{name}"));
        for script in scripts.iter().map(String::as_str).chain(["packaging/pin", "packaging/tag"]) {
            action.write_program(&format!("repo/{script}"), &fs::read_to_string(project(script)).unwrap());
        }
        lab.write("repo/Cargo.toml", "[workspace.package]\nversion = \"1.2.3\"\n");
        lab.write("repo/cli/Cargo.toml", "[package]\n");
        action.commit(SOURCE_FILE, "fn main() {}\n");

        action.write_program("compiled", &stand_in("compiled"));
        // The arguments are: install --locked --path cli --root FOLDER.
        action.write_program(
            "bin/cargo",
            "#!/bin/sh\necho cargo >>\"$HOME/starts\"\ncp \"$HOME/compiled\" \"$6/bin/scanseal\"",
        );
        lab.write("starts", "");
        action
    }

    /// With an archive for this platform committed and pinned.
    fn pinned() -> Self {
        let action = Self::new();
        action.package("tag", &[&action.archive("prebuilt")]).succeeds();
        action
    }

    /// With a pin that points to a server. It gives one of `answers` to each request, and reports the path.
    fn served(answers: &[Answer]) -> (Self, Receiver<String>) {
        let action = Self::new();
        let forged = fs::read(action.lab.path(action.archive("forged"))).unwrap();
        let archive = action.archive("prebuilt");
        let genuine = fs::read(action.lab.path(&archive)).unwrap();
        let (url, requests) = serve(answers.iter().map(|answer| answer.bytes(&genuine, &forged)).collect());
        action.package("tag", &["--url", &url, &archive]).succeeds();
        (action, requests)
    }

    fn write_program(&self, name: &str, text: &str) {
        self.lab.write(name, text);
        fs::set_permissions(self.lab.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    fn commit(&self, name: &str, content: &str) {
        self.lab.write(format!("repo/{name}"), content);
        self.lab.git("add --all");
        self.lab.git("commit -q -m Change");
    }

    /// Its PATH has no scanseal, and no cargo but the stand-in.
    fn bash(&self) -> Command {
        let mut bash = self.lab.command("bash");
        bash.env("PATH", format!("{}:/usr/bin:/bin", self.lab.path("bin").display()));
        bash
    }

    /// What a line of shell prints, which may use the functions of `action/prebuilt.sh`.
    fn evaluate(&self, line: &str) -> String {
        let script = format!("source repo/action/prebuilt.sh; {line}");
        Done::of(self.bash().args(["-c", &script])).succeeds().stdout.trim().into()
    }

    /// Makes an archive as `packaging/build` does, whose programs print `label`. Returns its path.
    fn archive(&self, label: &str) -> String {
        let name = format!("scanseal-v1.2.3-{}", self.evaluate("platform"));
        for program in ["scanseal", "scanseal-verify"] {
            self.write_program(&format!("{label}/{name}/{program}"), &stand_in(label));
        }
        self.lab.write(format!("{label}/{name}/SOURCE"), self.evaluate("source_digest repo"));
        self.evaluate(&format!("tar -czf {label}/{name}.tar.gz -C {label} {name}"));
        format!("{label}/{name}.tar.gz")
    }

    fn package(&self, script: &str, arguments: &[&str]) -> Done {
        Done::of(self.bash().arg(format!("repo/packaging/{script}")).args(arguments))
    }

    fn install(&self) -> Job {
        self.install_in(self.lab.fresh("job"), "")
    }

    fn install_in(&self, work: String, shared_digest: &str) -> Job {
        let mut bash = self.bash();
        bash.arg("repo/action/install.sh").env("SCANSEAL_WORK", &work).env("SCANSEAL_SHARED_DIGEST", shared_digest);
        let done = Done::of(bash.env("GITHUB_PATH", self.lab.path(format!("{work}.path"))));
        Job { work, done }
    }

    /// Shares the job's build, and returns the digest that it gives as an output, if any.
    fn share(&self, job: &Job) -> String {
        self.lab.write("output", "");
        let variables = [("SCANSEAL_WORK", job.work.as_str()), ("GITHUB_OUTPUT", "output")];
        Done::of(self.bash().arg("repo/action/setup/share.sh").envs(variables)).succeeds();
        self.lab.read("output").trim().trim_start_matches("digest=").into()
    }

    /// A later job, which gets what `builder` shared. As in a real artifact, the file loses its mode.
    fn install_after(&self, builder: &Job, digest: &str) -> Job {
        let work = self.lab.fresh("job");
        for file in fs::read_dir(self.lab.path(&builder.work).join("shared")).unwrap().map(Result::unwrap) {
            self.lab.write(format!("{work}/shared/{}", file.file_name().display()), fs::read(file.path()).unwrap());
        }
        self.install_in(work, digest)
    }

    fn starts_of(&self, label: &str) -> usize {
        self.lab.read("starts").lines().filter(|line| *line == label).count()
    }

    /// The job succeeded and said `message`, and its later steps run the program with this label.
    #[track_caller]
    fn assert_runs(&self, job: &Job, label: &str, message: &str) {
        assert!(job.done.code == Some(0) && job.done.stderr.contains(message), "wanted `{message}`: {:#?}", job.done);
        let folder = self.lab.read(format!("{}.path", job.work));
        assert_eq!(self.evaluate(&format!("PATH='{}'; scanseal", folder.trim())), label);
    }

    /// The job ended with an error, installed nothing, and started no forged program.
    #[track_caller]
    fn assert_stopped(&self, job: &Job, cause: &str) {
        job.done.is_error(cause);
        assert!(!self.lab.path(&job.work).join("bin/scanseal").exists());
        assert!(!self.lab.path(format!("{}.path", job.work)).exists());
        assert_eq!(self.starts_of("forged"), 0);
    }
}

fn stand_in(label: &str) -> String {
    format!("#!/bin/sh\necho {label} >>\"$HOME/starts\"\necho {label}\n")
}

#[derive(Clone, Copy)]
enum Answer {
    Genuine,
    Forged,
    BrokenOff,
    Unavailable,
    Redirect,
}

impl Answer {
    fn bytes(self, genuine: &[u8], forged: &[u8]) -> Vec<u8> {
        let (status, length, body) = match self {
            Self::Genuine => ("200 OK", genuine.len(), genuine),
            Self::Forged => ("200 OK", forged.len(), forged),
            Self::BrokenOff => ("200 OK", genuine.len(), &genuine[..genuine.len() / 2]),
            Self::Unavailable => ("503 Service Unavailable", 4, b"busy".as_slice()),
            Self::Redirect => ("302 Found\r\nLocation: /storage", 0, b"".as_slice()),
        };
        let head = format!("HTTP/1.1 {status}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n");
        [head.as_bytes(), body].concat()
    }
}

fn serve(answers: Vec<Vec<u8>>) -> (String, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/releases", listener.local_addr().unwrap());
    let (sender, requests) = channel();
    std::thread::spawn(move || {
        for answer in answers {
            let mut stream = listener.accept().unwrap().0;
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            sender.send(request[0].split(' ').nth(1).unwrap().to_owned()).unwrap();
            stream.write_all(&answer).unwrap();
        }
    });
    (url, requests)
}

#[test]
#[ignore = "needs curl; run .ci/run"]
fn a_download_with_the_pinned_digest_is_installed() {
    let (action, requests) = Action::served(&[Answer::Redirect, Answer::Genuine]);
    let job = action.install();
    action.assert_runs(&job, "prebuilt", "installed from http://127.0.0.1");
    assert_eq!(action.evaluate(&format!("{}/bin/scanseal-verify", job.work)), "prebuilt");
    assert_eq!(action.starts_of("cargo"), 0);
    let path = format!("/releases/v1.2.3/scanseal-v1.2.3-{}.tar.gz", action.evaluate("platform"));
    assert_eq!(Vec::from_iter(requests.try_iter()), [path.as_str(), "/storage"]);
}

#[test]
#[ignore = "needs curl; run .ci/run"]
fn a_download_with_another_digest_stops_the_job() {
    let (action, requests) = Action::served(&[Answer::Forged, Answer::Genuine]);
    let job = action.install();
    action.assert_stopped(&job, "and not the expected");
    assert!(!action.lab.path(&job.work).join("prebuilt").exists(), "it was unpacked");
    assert_eq!(action.starts_of("cargo"), 0);
    assert_eq!(requests.try_iter().count(), 1);
}

#[test]
#[ignore = "needs curl; run .ci/run"]
fn a_broken_download_is_tried_again() {
    let (action, requests) = Action::served(&[Answer::Unavailable, Answer::BrokenOff, Answer::Genuine]);
    action.assert_runs(&action.install(), "prebuilt", "installed from http");
    assert_eq!(requests.try_iter().count(), 3);
}

#[test]
#[ignore = "needs curl; run .ci/run"]
fn a_download_that_stays_broken_is_replaced_by_a_build() {
    let (action, requests) = Action::served(&[Answer::BrokenOff; 3]);
    action.assert_runs(&action.install(), "compiled", "warning: could not get http://127.0.0.1");
    assert_eq!(requests.try_iter().count(), 3);
}

#[test]
fn a_committed_archive_is_checked_like_a_download() {
    let action = Action::pinned();
    action.assert_runs(&action.install(), "prebuilt", "installed from action/prebuilt/");
    action.evaluate(&format!("cp {} repo/action/prebuilt", action.archive("forged")));
    action.assert_stopped(&action.install(), "and not the expected");
    assert_eq!(action.starts_of("cargo"), 0);
}

#[test]
fn a_pin_holds_until_the_programs_source_changes() {
    let action = Action::pinned();
    for name in ["docs/ci.md", "cli/tests/new.rs", "action/new.sh", "bench/Cargo.toml"] {
        action.commit(name, "new\n");
    }
    action.assert_runs(&action.install(), "prebuilt", "installed from action/prebuilt/");

    for name in [SOURCE_FILE, "Cargo.lock", "cli/demo/embedded.txt", "new-crate/Cargo.toml", "packaging/resolver.c"] {
        action.commit(name, "new\n");
        action.assert_runs(&action.install(), "compiled", "built from other source");
        action.lab.git("reset -q --hard HEAD~");
    }
}

#[test]
fn a_platform_with_no_pin_builds() {
    let action = Action::pinned();
    action.write_program("bin/uname", "#!/bin/sh\necho other");
    action.assert_runs(&action.install(), "compiled", "no prebuilt binary is pinned for other-other");
}

#[test]
fn pins_may_have_crlf_and_a_byte_order_mark_but_no_damage() {
    let action = Action::pinned();
    let pins = action.lab.read(PINS);
    action.lab.write(PINS, format!("\u{feff}{}", pins.replace('\n', "\r\n")));
    action.assert_runs(&action.install(), "prebuilt", "installed from action/prebuilt/");

    let no_location = pins.rsplit_once(' ').unwrap().0;
    for damaged in ["", no_location, &pins.replace("source ", "# "), &pins.replace("source ", "source 0")] {
        action.lab.write(PINS, damaged);
        action.assert_stopped(&action.install(), "is damaged");
    }
    assert_eq!(action.starts_of("cargo"), 0);
}

#[test]
fn one_build_serves_the_later_jobs() {
    let action = Action::new();
    let builder = action.install();
    action.assert_runs(&builder, "compiled", "no prebuilt binary is pinned in this commit");
    let digest = action.share(&builder);
    for _ in 0..2 {
        action.assert_runs(&action.install_after(&builder, &digest), "compiled", "installed from the earlier job's");
    }
    assert_eq!(action.starts_of("cargo"), 1);
}

#[test]
fn a_replaced_shared_build_stops_the_job() {
    let action = Action::new();
    let builder = action.install();
    let digest = action.share(&builder);
    action.lab.write(format!("{}/shared/{}", builder.work, action.evaluate("shared_name")), stand_in("forged"));
    action.assert_stopped(&action.install_after(&builder, &digest), "and not the expected");
    action.assert_stopped(&action.install_after(&builder, "*"), "the digest must be the output");
    assert_eq!(action.starts_of("cargo"), 1);

    action.assert_runs(&action.install_after(&builder, ""), "compiled", "installed from the action's source");
    assert_eq!(action.starts_of("forged"), 0);
}

#[test]
fn a_shared_build_that_does_not_fit_is_built_again() {
    let action = Action::new();
    action.write_program("compiled", "#!/bin/sh\nexit 127");
    let builder = action.install();
    let digest = action.share(&builder);
    action.write_program("compiled", &stand_in("rebuilt"));
    action.assert_runs(&action.install_after(&builder, &digest), "rebuilt", "does not start on this job's image");
    action.assert_runs(&action.install_in("expired".into(), &digest), "rebuilt", "is gone");
    action.commit(SOURCE_FILE, "new\n");
    action.assert_runs(&action.install_after(&builder, &digest), "rebuilt", "another commit of the action");
}

#[test]
fn with_a_pin_no_build_is_shared_or_taken() {
    let action = Action::new();
    let builder = action.install();
    let digest = action.share(&builder);
    action.package("tag", &[&action.archive("prebuilt")]).succeeds();
    let job = action.install_after(&builder, &digest);
    action.assert_runs(&job, "prebuilt", "installed from action/prebuilt/");
    assert_eq!(action.share(&job), "");
}

#[test]
fn a_failed_build_stops_the_job() {
    let action = Action::new();
    action.write_program("bin/cargo", "#!/bin/sh\nexit 101");
    action.assert_stopped(&action.install(), "could not compile");
}

#[test]
fn a_release_tags_the_commit_that_holds_the_pins() {
    let action = Action::new();
    let built = action.lab.git("rev-parse HEAD");
    let archive = action.archive("prebuilt");
    let tag = || action.package("tag", &["--url", "https://example.invalid/download/", &archive]);
    assert_eq!(tag().succeeds().stdout, "v1.2.3\n");
    assert_eq!(action.lab.git("rev-parse v1.2.3~"), built);
    assert_eq!(action.lab.git("diff --name-only v1.2.3~ v1.2.3"), "action/prebuilt/pins.txt");
    let digest = action.evaluate(&format!("digest_of_input <{archive}"));
    let pins = action.lab.git("show v1.2.3:action/prebuilt/pins.txt");
    assert!(pins.contains(&format!(" {digest} https://example.invalid/download/v1.2.3/scanseal-v1.2.3-")), "{pins}");
    tag().is_error("v1.2.3 exists already");
}

#[test]
fn bad_archives_are_not_pinned_and_the_old_pins_stay() {
    let action = Action::pinned();
    let pins = action.lab.read(PINS);
    let archive = action.archive("again");
    action.package("pin", &[]).is_error("usage");
    action.package("pin", &["--url", "ftp://example.invalid", &archive]).is_error("http or https");
    action.package("pin", &["starts"]).is_error("is not named like an archive");
    action.package("pin", &[&format!("absent/{archive}")]).is_error("could not read");
    action.package("pin", &[&archive, &archive]).is_error("two archives");

    action.lab.write(format!("repo/{SOURCE_FILE}"), "uncommitted\n");
    action.package("pin", &[&action.archive("uncommitted")]).is_error("not built from the source of HEAD");
    assert_eq!(action.lab.read(PINS), pins);
}
