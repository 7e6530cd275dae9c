//! `attest`.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io};

use anyhow::{Context, Result};
use jiff::Timestamp;
use scanseal_schemas::bundle::Bundle;
use scanseal_schemas::policy::Policy;
use scanseal_schemas::summary::Summary;
use scanseal_schemas::verdict::Verdict;
use scanseal_schemas::{count, to_json};
use scanseal_verifier::command::{AuditArgs, tell};

use crate::seal::IdentityArgs;

const LARGEST_SUMMARY: u64 = 1 << 20;

/// Audit a branch, and sign the result as a SLSA verification summary that cosign can check
///
/// It prints what `audit` prints. Unless there is a landing and each is accounted for, it writes nothing and exits with
/// 3. An error is 2.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The file for the signed summary, a Sigstore bundle
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// What the summary is for, such as git+https://github.com/acme/app [default: urn:scanseal:repository:OWNER/NAME]
    #[arg(long, value_name = "URI", value_parser = uri)]
    resource_uri: Option<String>,
    #[command(flatten)]
    audit: AuditArgs,
    #[command(flatten)]
    identity: IdentityArgs,
}

impl Args {
    pub(crate) fn run(&self) -> Result<ExitCode> {
        // Nothing is logged, so no policy can ask for a key to sign a checkpoint.
        let signer = self.identity.open(&Policy::default())?;
        let audit = self.audit.print_audit()?;
        let summary =
            audit.as_ref().and_then(|audit| Summary::of(audit, self.resource_uri.as_deref(), Timestamp::now()));
        let (Some(audit), Some(summary)) = (&audit, summary) else {
            tell(match audit.is_some_and(|audit| audit.landings.is_empty()) {
                true => "Nothing was signed, since there is no landing to vouch for. Give --since an earlier commit.",
                false => "Nothing was signed, since the audit did not pass.",
            });
            return Ok(Verdict::Refused.exit_code().into());
        };
        let bundle = signer.seal_statement(&to_json(&summary))?;
        replace(&self.out, bundle.bytes()).with_context(|| format!("could not write {}", self.out.display()))?;
        let landings = count(audit.landings.len(), "landing");
        tell(format_args!("Signed a summary of {landings} up to {}, in {}.", audit.tip, self.out.display()));
        Ok(ExitCode::SUCCESS)
    }
}

/// A later step must never find half a summary.
fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    // A slip such as `--out ledger.redb` must not cost the ledger or a key.
    let is_replaceable = |old: fs::Metadata| {
        old.is_file() && (old.len() == 0 || (old.len() <= LARGEST_SUMMARY && fs::read(path).is_ok_and(is_a_summary)))
    };
    if !fs::metadata(path).map_or(true, is_replaceable) {
        return Err(io::Error::other("it exists and is not a summary; give --out another name"));
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o666)).tempfile_in(folder)?;
    file.write_all(content)?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}

/// A receipt is a bundle too.
fn is_a_summary(bytes: Vec<u8>) -> bool {
    let statement = |bundle: Bundle| serde_json::from_slice::<serde_json::Value>(bundle.unverified_payload()).ok();
    let statement = Bundle::parse(bytes).ok().and_then(statement).unwrap_or_default();
    statement["predicateType"].as_str().is_some_and(|kind| kind.starts_with("https://slsa.dev/verification_summary/"))
}

fn uri(text: &str) -> Result<String, &'static str> {
    let is_a_scheme = |scheme: &str| {
        scheme.starts_with(|first: char| first.is_ascii_alphabetic())
            && scheme.chars().all(|other| other.is_ascii_alphanumeric() || "+-.".contains(other))
    };
    let has_a_scheme = text.split_once(':').is_some_and(|(scheme, rest)| is_a_scheme(scheme) && !rest.is_empty());
    match has_a_scheme && text.chars().all(|character| character.is_ascii_graphic()) {
        true => Ok(text.into()),
        false => Err("it must be a URI, such as git+https://github.com/acme/app"),
    }
}
