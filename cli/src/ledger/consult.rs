//! Which log a verdict or a scan consults.

use std::io::{self, ErrorKind, Write as _};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use scanseal_ledger::index::Source;
use scanseal_ledger::log::Checkpoint;
use scanseal_ledger::scope::Git;
use scanseal_ledger::store::{self, Ledger};
use scanseal_remote::{Consulted, Error, Home};
use scanseal_schemas::Sha256;
use scanseal_schemas::verdict::Code;
use scanseal_verifier::Trust;
use scanseal_verifier::command::{FoundLog, Setting, ledger_reason, open_given, read_checkpoint, tell};

use super::home::{Judge, advise_upgrade, of_policy};
use super::in_git_dir;

/// The log in which a scan looks for earlier ones: the policy's shared log if it names one, or else the `local` file.
///
/// Only what is looked up is fetched, and nothing is written. So a shared log with no index counts as none.
pub(crate) fn log_for_reuse(setting: &Setting, trust: &Trust, local: Option<&Path>) -> Result<Option<Box<dyn Source>>> {
    let Some(url) = &setting.policy.ledger.url else {
        return open_given(local)?.map_err(|reason| anyhow!(reason.message));
    };
    let home = of_policy(url, setting)?;
    Ok(match scanseal_remote::consult(&home, &Judge(trust), &[])? {
        Consulted::Indexed(log) => Some(log),
        Consulted::Empty => None,
        Consulted::Unindexed => {
            advise_upgrade(&home);
            None
        }
    })
}

/// The log for `verify`: the policy's shared one if it names one, or else the `given` file.
pub(crate) fn log_for_verify(setting: &Setting, trust: &Trust, given: Option<&Path>) -> Result<FoundLog> {
    let Some(url) = &setting.policy.ledger.url else { return open_given(given) };
    let own_file = |kind| mirror_file(&setting.git, url, kind);
    let shared = Shared {
        home: of_policy(url, setting)?,
        trust: Judge(trust),
        kept: own_file("checkpoint")?,
        own_mirror: own_file("redb")?,
    };
    let found = shared.open(given);
    Ok(match found.map_err(anyhow::Error::downcast::<Error>) {
        Ok(Some(log)) => Ok(Some(log)),
        Ok(None) => {
            let empty = io::Error::other(format!("The shared log at {} is empty.", shared.home));
            Err(ledger_reason(Some(Code::LedgerUnlogged), empty)?)
        }
        Err(Ok(error)) => Err(ledger_reason(error.code(), error)?),
        Err(Err(other)) => return Err(other),
    })
}

/// Where this clone keeps what it has seen of the log at `url`.
pub(crate) fn mirror_file(git: &Git, url: &str, kind: &str) -> Result<PathBuf> {
    in_git_dir(git, &format!("mirror-{:.12}.{kind}", Sha256::of(url.as_bytes())))
}

/// Each way of reading gives `None` for an empty home.
struct Shared<'a> {
    home: Home,
    trust: Judge<'a>,
    /// The last checkpoint that was accepted, so that a log that was rolled back since is caught.
    kept: PathBuf,
    /// For a log that cannot be read through its index.
    own_mirror: PathBuf,
}

type Found = Result<Option<Box<dyn Source>>>;

impl Shared<'_> {
    /// However the log is read, it must have grown from all that was seen of it, and what is accepted is kept.
    fn open(&self, given: Option<&Path>) -> Found {
        let mut seen = Vec::from_iter(self.kept.exists().then(|| read_checkpoint(&self.kept)).transpose()?);
        seen.extend(checkpoint_of(&self.own_mirror)?);
        let found = match given {
            Some(mirror) => self.through_mirror(mirror, &seen),
            None => self.in_place(&seen, None),
        };
        found.inspect_err(|error| {
            let code = error.downcast_ref().and_then(Error::code);
            if !seen.is_empty() && matches!(code, Some(Code::LedgerRollback | Code::LedgerFork)) {
                let pattern = self.kept.with_extension("*");
                tell(format_args!("if the log was replaced on purpose, delete {}", pattern.display()));
            }
        })
    }

    fn keep(&self, checkpoint: Result<Checkpoint, store::Error>) {
        if let Err(error) = checkpoint.map_err(io::Error::other).and_then(|known| remember(&self.kept, &known)) {
            tell(format_args!("could not keep {}, so a rollback may not show: {error}", self.kept.display()));
        }
    }

    /// `behind` is a mirror whose checkpoint is among `seen`.
    fn in_place(&self, seen: &[Checkpoint], behind: Option<Ledger>) -> Found {
        match scanseal_remote::consult(&self.home, &self.trust, seen)? {
            Consulted::Empty => Ok(None),
            Consulted::Unindexed => {
                advise_upgrade(&self.home);
                self.pull(&self.own_mirror, seen)
            }
            Consulted::Indexed(log) if self.doubts_index(&log.checkpoint()?, seen)? => {
                tell(format_args!("the index of {} is in doubt, so the whole log is read", self.home));
                self.pull(&self.own_mirror, seen)
            }
            Consulted::Indexed(mut log) => {
                self.keep(log.checkpoint());
                log.read_also(behind);
                Ok(Some(log))
            }
        }
    }

    /// Whether the same entries were seen with another index, or the last pull derived another one from them.
    fn doubts_index(&self, now: &Checkpoint, seen: &[Checkpoint]) -> Result<bool, Error> {
        let had_another = |then: &Checkpoint| {
            then.size() == now.size() && then.index_root().zip(now.index_root()).is_some_and(|(then, now)| then != now)
        };
        let derived_another = open_mirror(&self.own_mirror)?.map_or(Ok(false), |mirror| derived_another(&mirror))?;
        Ok(derived_another || seen.iter().any(had_another))
    }

    /// Whoever names a mirror wants the whole log in it. But the verdict does not wait for entries that it does not need.
    fn through_mirror(&self, mirror: &Path, seen: &[Checkpoint]) -> Found {
        let damage = match self.pull(mirror, seen) {
            Err(error) if matches!(error.downcast_ref(), Some(Error::Corrupt { .. })) => error,
            pulled => return pulled,
        };
        tell(format_args!("{} was not brought up to date, since {damage}", mirror.display()));
        let behind = open_mirror(mirror)?;
        let its_checkpoint = behind.as_ref().map(|mirror| mirror.checkpoint()).transpose().map_err(Error::Ledger)?;
        self.in_place(&seen.iter().cloned().chain(its_checkpoint).collect::<Vec<_>>(), behind)
    }

    fn pull(&self, path: &Path, seen: &[Checkpoint]) -> Found {
        if scanseal_remote::pull(&self.home, path, &self.trust)?.checkpoint.is_none() {
            let rollback =
                |then: &Checkpoint| Error::Rollback { home: self.home.to_string(), size: 0, seen: then.size() };
            return seen.first().map_or(Ok(None), |then| Err(rollback(then).into()));
        }
        let mirror = Ledger::open_lazily(path).map_err(Error::Ledger)?;
        seen.iter().try_for_each(|then| mirror.check_extends(then)).map_err(Error::Ledger)?;
        self.keep(as_derived(&mirror));
        Ok(Some(Box::new(mirror)))
    }
}

fn derived_another(mirror: &Ledger) -> Result<bool, store::Error> {
    Ok(mirror.checkpoint()?.index_root().is_some() && mirror.index()?.is_none())
}

/// The mirror's checkpoint with the index that its entries give, so that the next `verify` doubts a false one too.
fn as_derived(mirror: &Ledger) -> Result<Checkpoint, store::Error> {
    let stated = mirror.checkpoint()?;
    Ok(if derived_another(mirror)? { stated.with_index(mirror.derive_index()?.0, None) } else { stated })
}

fn open_mirror(path: &Path) -> Result<Option<Ledger>, Error> {
    match Ledger::open_lazily(path) {
        Err(store::Error::Absent { .. }) => Ok(None),
        opened => Ok(Some(opened?)),
    }
}

fn checkpoint_of(mirror: &Path) -> Result<Option<Checkpoint>, Error> {
    Ok(open_mirror(mirror)?.map(|mirror| mirror.checkpoint()).transpose()?)
}

/// A reader sees the old checkpoint or the new one, whole.
fn remember(path: &Path, checkpoint: &Checkpoint) -> io::Result<()> {
    let folder = path.parent().map(PathBuf::from).ok_or(ErrorKind::NotFound)?;
    std::fs::create_dir_all(&folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(checkpoint.to_string().as_bytes())?;
    file.as_file().sync_all()?;
    Ok(file.persist(path).map(drop)?)
}
