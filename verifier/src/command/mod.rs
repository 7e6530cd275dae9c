//! The `verify` and `audit` commands, and the arguments and output that both binaries share.

mod audit;
mod ci;
mod context;
mod output;
mod trust;
mod verify;

pub use audit::AuditArgs;
pub use context::{Context, ContextArgs, Setting, repository_name};
pub use output::{Format, Output, ProgressBar, exit, ledger_reason, print, print_json, tell};
pub use trust::{TrustArgs, read_checkpoint, read_policy};
pub use verify::VerifyArgs;
