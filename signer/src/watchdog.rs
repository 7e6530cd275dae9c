//! Ends a scanner's process group if this process is killed, and so cannot do that itself.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

/// Only this process can write to the shell's input, so the second `read` returns when this process dies.
const SCRIPT: &str = r#"read -r group || exit; read -r _; kill -s KILL -- "-$group""#;

/// A shell that waits for this process to die. Dropping it calls the watch off.
pub(crate) struct Watchdog(Child);

impl Watchdog {
    pub(crate) fn start() -> io::Result<Self> {
        let mut command = Command::new("/bin/sh");
        // The scanner can read the shell's environment, and ours may hold the key.
        command.args(["-c", SCRIPT, "scanseal-watchdog"]).env_clear().current_dir("/");
        // In a group of its own, it outlives a signal to ours.
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
        command.spawn().map(Self)
    }

    pub(crate) fn watch_group_of(&mut self, leader: &Child) {
        if let Some(input) = &mut self.0.stdin {
            // This fails only if someone has killed the shell, which they could as well do a moment later.
            let _ = input.write_all(format!("{}\n", leader.id()).as_bytes());
        }
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
