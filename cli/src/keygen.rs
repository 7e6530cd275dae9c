//! `keygen`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use scanseal_signer::{KEY_VARIABLE, SigningKey};
use scanseal_verifier::command::Format;
use scanseal_verifier::render::Page;
use serde_json::json;

/// Make an Ed25519 key pair
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Where to write scanseal.key and scanseal.pub; keep it outside the repository
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// How to print the result
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

impl Args {
    pub(crate) fn run(&self) -> Result<ExitCode> {
        let (private, public) = SigningKey::create_in(&self.out)?;
        let [private, public] = [private, public].map(|path| path.display().to_string());
        self.format.result(
            &json!({"schema": "scanseal.keygen/v1", "private_key": private, "public_key": public}),
            |_| {
                let mut page = Page::default();
                page.line("Wrote a new key pair.");
                page.field("private", format_args!("{private} (for --key, or the CI secret {KEY_VARIABLE})"));
                page.field("public", format_args!("{public} (for --trusted-key, or a [[key]] of the policy)"));
                page
            },
        )?;
        Ok(ExitCode::SUCCESS)
    }
}
