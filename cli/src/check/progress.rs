//! Which scanners are running: a live line each on a terminal, and plain lines in a log.

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use scanseal_schemas::inert;
use scanseal_schemas::receipt::Outcome;
use scanseal_verifier::command::tell;
use scanseal_verifier::render::count;

use super::Chatter;

pub(super) enum Progress {
    Silent,
    Log,
    Terminal(MultiProgress),
}

pub(super) struct Line<'a> {
    progress: &'a Progress,
    name: &'a str,
    started: Instant,
    /// Dropping it clears its line.
    _spinner: Option<ProgressBar>,
}

impl Progress {
    pub(super) fn new(chatter: Chatter) -> Self {
        match chatter {
            Chatter::Nothing => Self::Silent,
            Chatter::Progress if std::io::stderr().is_terminal() => Self::Terminal(MultiProgress::new()),
            Chatter::Progress | Chatter::Consoles => Self::Log,
        }
    }

    pub(super) fn start<'a>(&'a self, name: &'a str, files: usize) -> Line<'a> {
        let what = if files == 0 { "what the deletions leave".into() } else { count(files, "file") };
        let text = format!("{name} is scanning {what}");
        let mut spinner = None;
        match self {
            Self::Silent => {}
            Self::Log => tell(text),
            Self::Terminal(lines) => {
                let style = ProgressStyle::with_template("{spinner} {msg} ({elapsed})").expect("the template is valid");
                let bar = ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear);
                let bar = lines.add(bar).with_message(inert(&text));
                bar.enable_steady_tick(Duration::from_millis(100));
                spinner = Some(bar);
            }
        }
        Line { progress: self, name, started: Instant::now(), _spinner: spinner }
    }
}

impl Line<'_> {
    pub(super) fn finish(self, outcome: Outcome) {
        if matches!(self.progress, Progress::Log) {
            tell(format_args!("{}: {outcome} after {:.1} s", self.name, self.started.elapsed().as_secs_f64()));
        }
    }
}
