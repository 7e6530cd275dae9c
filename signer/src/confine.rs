//! Keeps a scanner from the key and the ledger, with Landlock.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::thread;

use anyhow::{Context, Result, ensure};

/// The paths that a scanner may not open.
pub(crate) struct Confinement {
    denied: Vec<PathBuf>,
}

impl Confinement {
    /// Fails unless this kernel can confine a process so.
    pub(crate) fn denying<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Result<Self> {
        let mut denied = Vec::new();
        // What has no path, such as a pipe that the key came through, cannot be opened again.
        for path in paths.into_iter().filter_map(|path| path.canonicalize().ok()) {
            let has_one_name = path.metadata().is_ok_and(|metadata| metadata.is_dir() || metadata.nlink() == 1);
            ensure!(has_one_name, "{} has another hard link, through which a scanner could open it", path.display());
            denied.push(path);
        }
        let this = Self { denied };
        this.inside(|| ()).context("the policy has `require_isolation`, and the scanner cannot be confined here")?;
        Ok(this)
    }

    pub(crate) fn spawn(&self, command: &mut Command) -> Result<io::Result<Child>> {
        self.inside(|| command.spawn())
    }

    /// Landlock binds a thread and what it starts, so this process keeps its own access.
    fn inside<T: Send>(&self, action: impl FnOnce() -> T + Send) -> Result<T> {
        let confined = || platform::restrict_this_thread(&self.denied).map(|()| action());
        thread::scope(|scope| scope.spawn(confined).join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

/// Stops other processes of this user from reading the key out of this one's memory or environment.
pub(crate) fn hide_this_process() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable);
}

#[cfg(target_os = "linux")]
mod platform {
    use std::fs;
    use std::path::{Path, PathBuf};

    use anyhow::{Result, ensure};
    use landlock::{
        ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus,
        path_beneath_rules,
    };
    use rustix::thread::{CapabilitySet, capabilities, set_capabilities};

    /// The first version that can stop a file from being truncated (Linux 6.2).
    const VERSION: ABI = ABI::V3;

    /// Landlock only allows. So everything is allowed that lies beside the way from the root to a denied path.
    pub(super) fn restrict_this_thread(denied: &[PathBuf]) -> Result<()> {
        let mut allowed = Vec::new();
        beside(Path::new("/"), denied, &mut allowed);
        let all = AccessFs::from_all(VERSION);
        let ruleset =
            Ruleset::default().set_compatibility(CompatLevel::HardRequirement).handle_access(all)?.create()?;
        let status = ruleset
            .set_compatibility(CompatLevel::BestEffort)
            .add_rules(path_beneath_rules(["/"], AccessFs::ReadDir))?
            .add_rules(path_beneath_rules(allowed, all))?
            .restrict_self()?;
        ensure!(status.ruleset != RulesetStatus::NotEnforced && status.no_new_privs, "Landlock is not enforced");
        drop_ways_around()
    }

    fn beside(folder: &Path, denied: &[PathBuf], allowed: &mut Vec<PathBuf>) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let path = entry.path();
            // A rule on a link would apply to its target, which is judged where it lies.
            if entry.file_type().map_or(true, |kind| kind.is_symlink()) || denied.contains(&path) {
                continue;
            }
            match denied.iter().any(|secret| secret.starts_with(&path)) {
                true => beside(&path, denied, allowed),
                false => allowed.push(path),
            }
        }
    }

    /// A scanner that runs as root, as in many containers, could otherwise read this process or the raw disk.
    fn drop_ways_around() -> Result<()> {
        let ways = CapabilitySet::SYS_ADMIN
            | CapabilitySet::SYS_PTRACE
            | CapabilitySet::PERFMON
            | CapabilitySet::BPF
            | CapabilitySet::SYS_RAWIO
            | CapabilitySet::SYS_MODULE
            | CapabilitySet::MKNOD
            | CapabilitySet::DAC_READ_SEARCH;
        let mut own = capabilities(None)?;
        for set in [&mut own.effective, &mut own.permitted, &mut own.inheritable] {
            set.remove(ways);
        }
        Ok(set_capabilities(None, own)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod platform {
    pub(super) fn restrict_this_thread(_denied: &[std::path::PathBuf]) -> anyhow::Result<()> {
        anyhow::bail!("confinement needs Linux")
    }
}
