//! `demo`: a sample pull request, taken through this very binary.

use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, ensure};
use scanseal_schemas::verdict::Verdict;
use scanseal_verifier::command::print;
use scanseal_verifier::render::Page;

macro_rules! sample {
    ($name:expr) => {
        include_bytes!(concat!("../demo/", $name)).as_slice()
    };
}

/// The files of a recorded Strix run, where the replay script looks for them.
macro_rules! recording {
    ($case:literal, $($own:literal),+) => {
        [
            (concat!($case, "/exit_code.txt"), b"0".as_slice()),
            (concat!($case, "/strix_runs/run/findings.sarif"), sample!("findings.sarif")),
            (concat!($case, "/strix_runs/run/.state/agents.db"), sample!("agents.db")),
            $((concat!($case, "/strix_runs/run/", $own), sample!(concat!($case, "/", $own))),)+
        ]
    };
}

const CHANGE: [(&str, &[u8]); 3] = [
    ("app/src/auth/session.py", sample!("change/session.py")),
    ("app/src/api/upload.py", sample!("change/upload.py")),
    ("app/.github/workflows/release.yml", sample!("change/release.yml")),
];
const POLICY: [(&str, &[u8]); 2] =
    [("app/.scanseal/policy.toml", sample!("policy.toml")), ("app/.scanseal/stand-in.sh", sample!("stand-in.sh"))];
const TRUST: &str = "--trusted-key keys/scanseal.pub";
const CONTEXT: &str = "--repo app --repository acme/app --pr 7 --head change --base main";

pub(crate) fn run() -> Result<ExitCode> {
    let folder =
        tempfile::Builder::new().prefix("scanseal-demo-").tempdir().context("could not make a temporary folder")?;
    let demo = Demo { root: folder.path() };
    demo.set_up()?;
    let mut page = Page::default();
    page.line("Pull request #7 of acme/app adds three files. The scanner is a recording of Strix 1.5.3, driven by a");
    page.line("scripted model. The scope, signatures, ledger and verdicts are made now, by the real code.");
    print(page)?;

    demo.scan("honest", "clean-substantive")?;
    demo.verify("1. An honest scan.", "honest", Verdict::Pass)?;
    demo.scan("template", "all-read-template")?;
    demo.verify("2. The scanner exits with 0, and its report is its own template.", "template", Verdict::Refused)?;
    demo.scan("rate-limited", "stopped-rate-limit")?;
    demo.verify("3. The scanner is rate-limited, and still exits with 0.", "rate-limited", Verdict::Deferred)?;

    demo.scan("swapped", "clean-substantive")?;
    demo.write(&[("swapped/files/strix_runs/run/findings.sarif", br#"{"version": "2.1.0", "runs": []}"#)])?;
    demo.verify("4. The SARIF is swapped after signing.", "swapped", Verdict::Refused)?;

    demo.git("tag scanned")?;
    demo.commit(&[("app/src/api/debug.py", b"eval(input())\n")], "Add a debugging hook")?;
    demo.verify("5. A commit is pushed after the honest scan.", "honest", Verdict::Refused)?;

    demo.git("checkout -q main")?;
    demo.git("merge -q --squash scanned")?;
    demo.commit(&[], "Add sessions and uploads (#7)")?;
    demo.git("cherry-pick change")?;
    let audit = "audit --repo app --repository acme/app --branch main --since start --ledger ledger.redb";
    demo.show(
        "6. The scanned change is merged, and the late commit is pushed directly. An audit:",
        &format!("{audit} {TRUST}"),
        Verdict::Refused,
    )?;
    show_check(&demo)?;
    print("\nTo try your own repository, start with `scanseal init --help`.\n")?;
    Ok(ExitCode::SUCCESS)
}

/// The late commit has left `eval(input())` on main.
fn show_check(demo: &Demo) -> Result<()> {
    let mut page = Page::default();
    page.gap();
    page.line("The team now adds a policy, and runs `scanseal check` on uncommitted work. The scanner is a stand-in:");
    page.line("a short shell script that flags `eval(`. The comparison and the probes are the real code's.");
    print(page)?;
    demo.commit(&POLICY, "Adopt scanseal")?;

    demo.write(&[("app/src/api/debug.py", b"import sys\n\neval(input())\n")])?;
    demo.check("7. A file with an old finding is edited.", Verdict::Pass)?;
    demo.write(&[("app/src/api/debug.py", b"import sys\n\neval(input())\neval(sys.argv[1])\n")])?;
    demo.check("8. A new finding is added beside the old one.", Verdict::Fail)?;
    demo.write(&[("app/src/api/debug.py", b"# generated\nimport sys\n\neval(input())\neval(sys.argv[1])\n")])?;
    demo.check("9. A comment makes the scanner pass over the file, which it still lists as scanned.", Verdict::Refused)
}

struct Demo<'a> {
    root: &'a Path,
}

impl Demo<'_> {
    fn set_up(&self) -> Result<()> {
        self.write(&recording!("clean-substantive", "run.json", "penetration_test_report.md"))?;
        self.write(&recording!("all-read-template", "run.json", "penetration_test_report.md"))?;
        self.write(&recording!("stopped-rate-limit", "run.json", "strix.log"))?;
        self.write(&[("replay.sh", sample!("replay.sh")), ("app/README.md", b"# app\n")])?;
        self.git("init -q -b main")?;
        self.commit(&[], "Start")?;
        self.git("tag start")?;
        self.git("checkout -q -b change")?;
        self.commit(&CHANGE, "Add sessions and uploads")?;
        succeed(&mut self.scanseal("keygen --out keys")?)
    }

    fn scan(&self, evidence: &str, recording: &str) -> Result<()> {
        let seal = format!("--key keys/scanseal.key --ledger ledger.redb --scanner strix --out {evidence}");
        let replay = format!("sh {{cwd}}/replay.sh {{instruction}} {{cwd}}/{recording}");
        let done = self.scanseal(&format!("run {CONTEXT} {seal} -- {replay}"))?.output()?;
        ensure!(done.status.code() != Some(2), "the demo's scan failed: {}", String::from_utf8_lossy(&done.stderr));
        Ok(())
    }

    fn verify(&self, story: &str, evidence: &str, expected: Verdict) -> Result<()> {
        self.show(story, &format!("verify {evidence} {CONTEXT} {TRUST}"), expected)
    }

    fn check(&self, story: &str, expected: Verdict) -> Result<()> {
        self.show(story, "check --repo app --repository acme/app", expected)
    }

    fn show(&self, story: &str, arguments: &str, expected: Verdict) -> Result<()> {
        let mut page = Page::default();
        page.gap();
        page.heading(format_args!("── {story}"));
        page.gap();
        print(page)?;
        let status = self.scanseal(arguments)?.status()?;
        ensure!(status.code() == Some(expected.exit_code().into()), "the demo expected `{expected}`, but got {status}");
        Ok(())
    }

    fn commit(&self, files: &[(&str, &[u8])], message: &str) -> Result<()> {
        self.write(files)?;
        self.git("add -A")?;
        succeed(self.command("git").args(["-C", "app", "commit", "-q", "-m", message]))
    }

    fn git(&self, arguments: &str) -> Result<()> {
        succeed(self.command("git").args(["-C", "app"]).args(arguments.split(' ')))
    }

    fn scanseal(&self, arguments: &str) -> Result<Command> {
        let mut command = self.command(std::env::current_exe()?);
        command.args(arguments.split(' '));
        Ok(command)
    }

    /// The user's git settings, and a CI platform's variables, must not reach the sample.
    fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        let kept = std::env::vars_os().filter(|(name, _)| ["PATH", "TERM", "NO_COLOR"].iter().any(|kept| name == kept));
        command.current_dir(self.root).stdin(Stdio::null()).env_clear().envs(kept);
        command.envs([("HOME", self.root), ("TMPDIR", self.root)]).env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "demo").env(format!("GIT_{role}_EMAIL"), "demo@example.invalid");
        }
        command
    }

    fn write(&self, files: &[(&str, &[u8])]) -> Result<()> {
        for (name, content) in files {
            let path = self.root.join(name);
            fs::create_dir_all(path.parent().unwrap_or(self.root))?;
            fs::write(&path, content).with_context(|| format!("could not write {}", path.display()))?;
        }
        Ok(())
    }
}

fn succeed(command: &mut Command) -> Result<()> {
    let program = command.get_program().to_string_lossy().into_owned();
    let done = command.output().with_context(|| format!("the demo could not run {program}"))?;
    ensure!(done.status.success(), "the demo's {program} failed: {}", String::from_utf8_lossy(&done.stderr));
    Ok(())
}
