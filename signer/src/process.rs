//! Starts a scanner in its own process group, and makes sure that the whole group ends.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use rustix::process::{Pid, Signal, kill_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::confine::Confinement;
use crate::console::{self, Log};

/// How long a scanner has to save its state after being asked to stop. CI runners wait a little longer for us.
const GRACE: Duration = Duration::from_secs(4);
/// How long to wait for output from a daemon that has left the group.
const LAST_OUTPUT: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(25);

/// While this lives, Ctrl-C and a cancelled job end the scan and not this process, so that a receipt is still written.
pub(crate) struct Interrupts {
    was_raised: Arc<AtomicBool>,
    is_over: Arc<AtomicBool>,
}

impl Interrupts {
    pub(crate) fn catch() -> io::Result<Self> {
        let this = Self { was_raised: Arc::default(), is_over: Arc::default() };
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            signal_hook::flag::register_conditional_default(signal, Arc::clone(&this.is_over))?;
            signal_hook::flag::register(signal, Arc::clone(&this.was_raised))?;
        }
        Ok(this)
    }

    /// Waits, and says whether that was cut short.
    pub(crate) fn arrive_within(&self, time: Duration) -> bool {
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

/// Runs a command to its end. Only a failure to confine it is an error: one that cannot start is a failed try.
pub(crate) fn supervise(
    mut command: Command,
    confinement: Option<&Confinement>,
    timeout: Option<Duration>,
    interrupts: &Interrupts,
) -> Result<(Ending, Log)> {
    let (output, input) = io::pipe()?;
    command.stdin(Stdio::null()).stdout(input.try_clone()?).stderr(input).process_group(0);
    let started = match confinement {
        Some(confinement) => confinement.spawn(&mut command)?,
        None => command.spawn(),
    };
    let program = command.get_program().to_string_lossy().into_owned();
    drop(command);
    let child = match started {
        Ok(child) => child,
        Err(error) => {
            let message = format!("could not start `{program}`: {error}\n");
            return Ok((Ending::Exited(None), Log::read(message.as_bytes())?));
        }
    };
    let (log, (is_relaying, relayed)) = (Arc::new(Mutex::new(Log::default())), mpsc::channel::<()>());
    let shared = Arc::clone(&log);
    thread::spawn(move || {
        console::relay(output, |line| shared.lock().unwrap_or_else(PoisonError::into_inner).push(line));
        drop(is_relaying);
    });
    let ending = wait(child, timeout, interrupts);
    let _ = relayed.recv_timeout(LAST_OUTPUT);
    let log = log.lock().unwrap_or_else(PoisonError::into_inner).clone();
    Ok((ending, log))
}

fn wait(mut child: Child, timeout: Option<Duration>, interrupts: &Interrupts) -> Ending {
    let (group, start, (sender, exit)) = (Pid::from_child(&child), Instant::now(), mpsc::channel());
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
