//! Starts a scanner in its own process group, and makes sure that the whole group ends.

use std::fs::File;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::confine::Confinement;
use crate::console::{self, Log};
use crate::watchdog::Watchdog;

/// How long a scanner has to save its state after being asked to stop. CI runners wait a little longer for us.
const GRACE: Duration = Duration::from_secs(4);
/// How long to wait for output from a daemon that has left the group.
const LAST_OUTPUT: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(25);

/// While this lives, Ctrl-C and a cancelled job end the scan and not this process, so that a receipt is still written.
pub struct Interrupts {
    was_raised: Arc<AtomicBool>,
    is_over: Arc<AtomicBool>,
}

impl Interrupts {
    pub fn catch() -> io::Result<Self> {
        let this = Self { was_raised: Arc::default(), is_over: Arc::default() };
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            signal_hook::flag::register_conditional_default(signal, Arc::clone(&this.is_over))?;
            signal_hook::flag::register(signal, Arc::clone(&this.was_raised))?;
        }
        Ok(this)
    }

    /// Waits, and says whether that was cut short.
    pub fn arrive_within(&self, time: Duration) -> bool {
        let end = Instant::now() + time;
        while !self.was_raised.load(Ordering::Relaxed) && Instant::now() < end {
            thread::sleep(POLL);
        }
        self.was_raised.load(Ordering::Relaxed)
    }
}

impl Drop for Interrupts {
    fn drop(&mut self) {
        self.is_over.store(true, Ordering::Relaxed);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ending {
    /// With no code if a signal ended it, or it never started.
    Exited(Option<i32>),
    TimedOut,
    Interrupted,
}

impl Ending {
    pub(crate) fn exit_code(self) -> Option<i32> {
        if let Self::Exited(code) = self { code } else { None }
    }
}

/// How a scanner is run.
pub(crate) struct Supervision<'a> {
    pub(crate) confinement: Option<&'a Confinement>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) interrupts: &'a Interrupts,
    /// Takes the standard output, which is then no part of the console.
    pub(crate) stdout: Option<&'a File>,
    /// With this, the console is shown on stderr behind it.
    pub(crate) console_prefix: Option<&'a str>,
}

/// Runs a command to its end. A command that cannot start is a failed try, and no error.
pub(crate) fn supervise(mut command: Command, how: &Supervision) -> Result<(Ending, Log)> {
    let (output, input) = io::pipe()?;
    match how.stdout {
        Some(file) => command.stdout(file.try_clone()?),
        None => command.stdout(input.try_clone()?),
    };
    command.stdin(Stdio::null()).stderr(input).process_group(0);
    let mut watchdog = Watchdog::start().context("could not start /bin/sh to watch over the scanner")?;
    let started = match how.confinement {
        Some(confinement) => confinement.spawn(&mut command)?,
        None => command.spawn(),
    };
    let child = match started {
        Ok(child) => child,
        Err(error) => {
            let message = format!("could not start `{}`: {error}\n", command.get_program().display());
            return Ok((Ending::Exited(None), Log::read(message.as_bytes())?));
        }
    };
    watchdog.watch_group_of(&child);
    // It holds the pipe's other end, which would keep the console open.
    drop(command);

    let log = Arc::new(Mutex::new(Log::default()));
    let shared = Arc::clone(&log);
    let prefix = how.console_prefix.map(String::from);
    let (is_reading, finished) = mpsc::channel::<()>();
    thread::spawn(move || {
        console::for_each_line(output, |line| {
            shared.lock().unwrap_or_else(PoisonError::into_inner).push(line);
            if let Some(prefix) = &prefix {
                console::relay(prefix, line);
            }
        });
        drop(is_reading);
    });
    let ending = wait(child, how.timeout, how.interrupts);
    drop(watchdog);
    let _ = finished.recv_timeout(LAST_OUTPUT);
    let log = std::mem::take(&mut *log.lock().unwrap_or_else(PoisonError::into_inner));
    Ok((ending, log))
}

fn wait(mut child: Child, timeout: Option<Duration>, interrupts: &Interrupts) -> Ending {
    let group = Pid::from_child(&child);
    let start = Instant::now();
    let (sender, exit) = mpsc::channel();
    thread::spawn(move || sender.send(child.wait()));
    let ending = loop {
        match exit.recv_timeout(POLL) {
            Ok(status) => break Ending::Exited(status.ok().and_then(|status| status.code())),
            Err(RecvTimeoutError::Disconnected) => break Ending::Exited(None),
            _ if interrupts.arrive_within(Duration::ZERO) => break stop(group, &exit, Ending::Interrupted),
            _ if timeout.is_some_and(|limit| start.elapsed() >= limit) => break stop(group, &exit, Ending::TimedOut),
            _ => {}
        }
    };
    // What it left running could otherwise still read the scope or change the outputs.
    let _ = kill_process_group(group, Signal::KILL);
    let _ = exit.recv_timeout(GRACE);
    ending
}

fn stop(group: Pid, exit: &Receiver<io::Result<ExitStatus>>, ending: Ending) -> Ending {
    let _ = kill_process_group(group, Signal::TERM);
    let _ = exit.recv_timeout(GRACE);
    ending
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scanners_side_by_side_keep_their_output_and_console_apart() -> Result<()> {
        let interrupts = Interrupts { was_raised: Arc::default(), is_over: Arc::default() };
        let scan = |name: &str| -> Result<()> {
            let output = tempfile::NamedTempFile::new()?;
            let stdout = Some(output.as_file());
            let how =
                Supervision { confinement: None, timeout: None, interrupts: &interrupts, stdout, console_prefix: None };
            let mut command = Command::new("sh");
            command.args(["-c", "echo results of $0; echo console of $0 >&2; exit 3", name]);
            let (ending, log) = supervise(command, &how)?;
            assert!(ending == Ending::Exited(Some(3)));
            assert_eq!(std::fs::read_to_string(&output)?, format!("results of {name}\n"));
            assert_eq!(io::read_to_string(log.replay()?)?, format!("console of {name}\n"));
            Ok(())
        };
        thread::scope(|scope| {
            for name in ["a", "b", "c"] {
                scope.spawn(move || assert!(scan(name).is_ok()));
            }
        });
        Ok(())
    }
}
