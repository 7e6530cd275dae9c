//! The `scanseal` binary: arguments and output. It composes the crates, and decides nothing.

mod attest;
mod check;
mod demo;
mod division;
mod doctor;
mod fetch;
mod init;
mod inspect;
mod keygen;
mod ledger;
mod manual;
mod replay;
mod reuse;
mod run;
mod scope;
mod seal;
mod show;
mod sign;
mod tidying;
mod waive;

use std::process::ExitCode;

use clap::Parser;
use scanseal_verifier::command::{AuditArgs, OverviewArgs, VerifyArgs, exit};

/// Signed, verifiable evidence that a security scanner really examined a pull request
#[derive(Parser)]
#[command(name = "scanseal", version, after_help = "New here? Try `scanseal demo`.")]
enum Command {
    /// Show the whole story on a built-in sample, in a temporary folder
    Demo,
    Init(init::Args),
    Doctor(doctor::Args),
    Check(check::Args),
    Replay(replay::Args),
    Keygen(keygen::Args),
    Fetch(fetch::Args),
    Run(run::Args),
    Scope(scope::Args),
    Sign(sign::Args),
    Verify(VerifyArgs),
    Waive(waive::Args),
    Audit(AuditArgs),
    Attest(attest::Args),
    Overview(OverviewArgs),
    Inspect(inspect::Args),
    Show(show::Args),
    Log(ledger::log::Args),
    /// Check, copy and share a ledger
    #[command(subcommand)]
    Ledger(ledger::Command),
    Completions(manual::Completions),
    Man(manual::Man),
}

fn main() -> ExitCode {
    exit(match Command::parse() {
        Command::Demo => demo::run(),
        Command::Init(args) => args.run(),
        Command::Doctor(args) => args.run(),
        Command::Check(args) => args.run(),
        Command::Replay(args) => args.run(),
        Command::Keygen(args) => args.run(),
        Command::Fetch(args) => args.run(),
        Command::Run(args) => args.run(),
        Command::Scope(args) => args.run(),
        Command::Sign(args) => args.run(),
        Command::Verify(args) => args.run_over(&ledger::consult::log_for_verify),
        Command::Waive(args) => args.run(),
        Command::Audit(args) => args.run(),
        Command::Attest(args) => args.run(),
        Command::Overview(args) => args.run(),
        Command::Inspect(args) => args.run(),
        Command::Show(args) => args.run(),
        Command::Log(args) => args.run(),
        Command::Ledger(command) => command.run(),
        Command::Completions(args) => args.run(),
        Command::Man(args) => args.run(),
    })
}
