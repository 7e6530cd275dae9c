//! The verifier alone: no signing code, and no network client.

use std::process::ExitCode;

use clap::Parser;
use scanseal_verifier::command::{AuditArgs, VerifyArgs, exit};

/// Judges scanseal evidence and audits merges, offline
#[derive(Parser)]
#[command(name = "scanseal-verify", version)]
enum Command {
    Verify(VerifyArgs),
    Audit(AuditArgs),
}

fn main() -> ExitCode {
    exit(match Command::parse() {
        Command::Verify(verify) => verify.run(),
        Command::Audit(audit) => audit.run(),
    })
}
