//! `waive`.

mod edit;
mod file;

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;
use scanseal_ledger::scope::Git;
use scanseal_schemas::policy::definition::{builtin, tool_name};
use scanseal_schemas::policy::{Moment, POLICY_PATH, Patterns, Policy, WaiverTable};
use scanseal_verifier::command::Format;
use scanseal_verifier::render::Page;
use serde_json::json;

use self::edit::{Edit, PolicyText};
use self::file::PolicyFile;

/// Accept a finding, or a rule's findings, until a date
///
/// It adds a waiver to the policy file, or renews the one that is there, and keeps the file's comments. A change is
/// judged by its base branch's policy, so the waiver applies once it is merged.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The finding's fingerprint, as a verdict prints it
    #[arg(value_parser = fingerprint, required_unless_present_any = ["scanner", "rule"])]
    #[arg(conflicts_with_all = ["scanner", "rule", "paths", "package"])]
    fingerprint: Option<String>,
    /// How many findings with the fingerprint to accept [default: as many as the merge base has, and at least 1]
    #[arg(long, value_name = "N", conflicts_with_all = ["scanner", "rule"])]
    count: Option<NonZeroU32>,
    /// The scanner whose rule is waived, in place of a fingerprint
    #[arg(long, value_name = "NAME", requires = "rule", value_parser = one_line)]
    scanner: Option<String>,
    /// The id of a rule or an advisory
    #[arg(long, value_name = "ID", requires = "scanner", value_parser = one_line)]
    rule: Option<String>,
    /// Waive the rule only in these files, such as 'tests/**'; repeatable
    #[arg(long, value_name = "GLOB", value_parser = one_line)]
    paths: Vec<String>,
    /// Waive the advisory only for this package, in any version
    #[arg(long, value_name = "NAME", value_parser = one_line)]
    package: Option<String>,
    /// Why the finding is acceptable
    #[arg(long, value_name = "TEXT", value_parser = one_line)]
    reason: String,
    /// The last day on which it holds (2027-03-01, in UTC), or a time (RFC 3339)
    #[arg(long, value_name = "DATE")]
    expires: String,
    /// The policy file to edit [default: .scanseal/policy.toml in the work tree]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// The git repository [default: the current one]
    #[arg(long, value_name = "DIR", conflicts_with = "policy")]
    repo: Option<PathBuf>,
    /// How to print the result
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

impl Args {
    pub(crate) fn run(&self) -> Result<ExitCode> {
        let path = self.policy_path()?;
        let shown = path.display();
        let file = PolicyFile::open(&path).with_context(|| format!("could not read the policy {shown}"))?;
        let mut policy = PolicyText::parse(file.text()).with_context(|| format!("the policy {shown} is invalid"))?;
        let waiver = self.waiver(&policy.scanners())?;
        let edit = policy.waive(&waiver, &self.expires);
        let text = policy.to_string();
        Policy::parse(&text).context("the policy would be invalid with this waiver, so nothing was written")?;
        file.replace(&text).with_context(|| format!("could not write the policy {shown}"))?;

        let facts = json!({
            "schema": "scanseal.waive/v1",
            "policy": shown.to_string(),
            "renewed": edit == Edit::Renewed,
            "waiver": {
                "fingerprint": waiver.fingerprint,
                "count": waiver.count,
                "scanner": waiver.scanner,
                "rule": waiver.rule,
                "paths": waiver.paths,
                "package": waiver.package,
                "reason": waiver.reason,
                "expires": self.expires,
            },
        });
        self.format.result(&facts, |_| {
            let done = match edit {
                Edit::Added => "Added a",
                Edit::Renewed => "Renewed the",
            };
            let mut page = Page::default();
            page.line(format_args!("{done} waiver of {} in {shown}, until {}.", waiver.subject(), self.expires));
            page.line("It applies once it is on the base branch, so merge it first, in a change of its own.");
            page
        })?;
        Ok(ExitCode::SUCCESS)
    }

    fn policy_path(&self) -> Result<PathBuf> {
        if let Some(path) = &self.policy {
            return Ok(path.clone());
        }
        let git = Git::open(self.repo.as_deref().unwrap_or(Path::new(".")))?;
        let root = git.ask(&["rev-parse", "--show-toplevel"]).context("give --policy, or run this in a work tree")?;
        let path = Path::new(&root.context("the repository has no work tree")?).join(POLICY_PATH);
        ensure!(path.exists(), "there is no {}; give --policy, or write one with `scanseal init`", path.display());
        Ok(path)
    }

    fn waiver(&self, listed_scanners: &[&str]) -> Result<WaiverTable> {
        let expires: Moment = self.expires.parse().context("could not use --expires")?;
        ensure!(expires.last() > Timestamp::now(), "--expires {} is in the past", self.expires);
        let paths = Patterns::try_from(self.paths.clone()).context("could not use --paths")?;
        Ok(WaiverTable {
            fingerprint: self.fingerprint.clone(),
            count: self.count,
            scanner: self.scanner.as_deref().map(|given| listed_name(given, listed_scanners)).transpose()?,
            rule: self.rule.clone(),
            paths: Some(paths).filter(|paths| !paths.is_empty()),
            package: self.package.clone(),
            reason: self.reason.clone(),
            expires,
        })
    }
}

/// The scanner's name as the policy spells it. A policy that lists no scanner accepts any.
fn listed_name(given: &str, listed: &[&str]) -> Result<String> {
    let name = tool_name(given);
    let built_in_name = builtin::known_as(&name).unwrap_or(&name);
    if listed.contains(&name.as_str()) {
        Ok(name)
    } else if listed.is_empty() || listed.contains(&built_in_name) {
        Ok(built_in_name.into())
    } else {
        bail!("the policy lists no scanner `{given}`; it has {}", listed.join(", "))
    }
}

fn fingerprint(text: &str) -> Result<String, &'static str> {
    let text = text.trim().to_ascii_lowercase();
    match text.split_once(':') {
        Some(("v1" | "v2", digits)) if digits.len() == 32 && digits.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
            Ok(text)
        }
        _ => Err("a fingerprint is `v1:` or `v2:` and 32 hexadecimal digits; copy it from the verdict"),
    }
}

fn one_line(text: &str) -> Result<String, &'static str> {
    match text.trim() {
        "" => Err("it is empty"),
        text if text.contains(char::is_control) => Err("it must be one line, with no control character"),
        text => Ok(text.into()),
    }
}
