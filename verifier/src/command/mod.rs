//! The `verify` and `audit` commands, and the arguments and output that both binaries share.

mod audit;
mod ci;
mod context;
mod output;
mod overview;
mod trust;
mod verdict_output;
mod verify;

pub use audit::AuditArgs;
#[doc(hidden)]
pub use ci::PlatformChange;
#[doc(hidden)]
pub use context::default_branch;
pub use context::{Context, ContextArgs, Setting, repository_name};
pub use output::{Format, ProgressBar, exit, print, print_json, tell};
#[doc(hidden)]
pub use overview::OverviewArgs;
pub use trust::{TrustArgs, read_checkpoint, read_policy};
#[doc(hidden)]
pub use verdict_output::VerdictOutput;
pub use verify::VerifyArgs;
#[doc(hidden)]
pub use verify::{FoundLog, open_given};

pub use crate::compat::Output;
pub use crate::ledger_check::ledger_reason;
