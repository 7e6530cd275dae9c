//! Judges scanseal evidence. This crate holds no private key and opens no connection.
//!
//! The examples run on `sample/` in this package: pull request 7 of acme/app, as two stand-in scanners scanned it.
//!
//! # Read a receipt
//!
//! [`Trust::authenticate`] checks the signature, and only then gives you the receipt. That shows who signed it. It is not a
//! verdict: a scan that crashed has an authentic receipt too.
//!
//! ```
//! use std::{fs, path::Path};
//!
//! use scanseal_schemas::policy::Policy;
//! use scanseal_verifier::{Evidence, Trust};
//!
//! let policy = Policy::parse(&fs::read_to_string("sample/policy.toml")?)?;
//! let trust = Trust::default().with_policy(&policy);
//!
//! let found = Evidence::find(Path::new("sample/evidence/lint"));
//! let bundle = found[0].bundle().map_err(|reason| reason.message)?;
//! let authentic = trust.authenticate(bundle).map_err(|reason| reason.message)?;
//! let receipt = authentic.receipt();
//! assert_eq!((receipt.scanner.name.as_str(), receipt.pr), ("lint", Some(7)));
//!
//! // With no trusted key, there is no receipt to read.
//! assert!(Trust::default().authenticate(bundle).is_err());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Verify evidence
//!
//! [`verify`] is the function behind `scanseal verify`. Here `clone` is the path of a git clone, and `now` is the time of the
//! verdict, usually `jiff::Timestamp::now()`. A refusal is an `Ok` value, so always look at the verdict. `Err` means that no
//! verdict was reached, as when git cannot be read.
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! # let clone = folder.path();
//! # let mut git = std::process::Command::new("git");
//! # assert!(git.args(["clone", "-q", "-b", "main", "sample/repository.bundle"]).arg(clone).status()?.success());
//! # let now = "2026-12-25T20:00:00Z".parse()?;
//! use std::{fs, path::Path};
//!
//! use scanseal_ledger::scope::{Git, Rules, Scope};
//! use scanseal_schemas::verdict::{Code, Verdict};
//! use scanseal_schemas::{RULES_VERSION, policy::Policy, receipt::Repository};
//! use scanseal_verifier::{Case, Evidence, Subject, Trust, verify};
//!
//! let policy = Policy::parse(&fs::read_to_string("sample/policy.toml")?)?.for_repository("acme/app");
//! let trust = Trust::default().with_policy(&policy);
//!
//! // What should have been scanned comes from your own clone, never from the evidence.
//! let git = Git::open(clone)?;
//! let revisions = git.revisions(git.commit("origin/pr")?.revision, git.commit("origin/base")?.revision)?;
//! let rules = Rules::new(RULES_VERSION, &policy, scanseal_scanners::is_configuration);
//! let scope = Scope::compute(&git, revisions, &rules, None, &|_done, _total| ())?;
//! let repository = Repository { name: "acme/app".into(), server: None, id: None };
//! let subject = Subject { repository, pr: Some(7), run_id: None, attempt: None };
//! let case = Case { subject: &subject, git: &git, scope: &scope, policy: &policy, now, pins: &[] };
//!
//! let evidence = Evidence::find(Path::new("sample/evidence"));
//! assert_eq!(verify(&case, &evidence, &trust, None)?.report().verdict, Verdict::Pass);
//!
//! // The same evidence does not serve another pull request.
//! let other = Subject { pr: Some(8), ..subject.clone() };
//! let judgement = verify(&Case { subject: &other, ..case }, &evidence, &trust, None)?;
//! assert_eq!(judgement.report().verdict, Verdict::Refused);
//! assert_eq!(judgement.report().reasons[0].code, Code::MismatchPr);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Open a ledger
//!
//! [`check_ledger`] checks every entry of the ledger at `file`, the checkpoint's signature, and that the log has only grown
//! since a checkpoint that you saved. `Ledger::open` judges no signature, so authenticate each receipt that you rely on.
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! # let file = &folder.path().join("ledger.redb");
//! # std::fs::write(file, std::fs::read("sample/ledger.redb")?)?;
//! use std::fs;
//!
//! use scanseal_ledger::{log::Checkpoint, store::Ledger};
//! use scanseal_schemas::{policy::Policy, verdict::Verdict};
//! use scanseal_verifier::{Trust, check_ledger};
//!
//! let policy = Policy::parse(&fs::read_to_string("sample/policy.toml")?)?;
//! let trust = Trust::default().with_policy(&policy);
//! let saved = Checkpoint::parse(&fs::read_to_string("sample/checkpoint")?)?;
//! assert_eq!(check_ledger(file, &trust, Some(&saved))?.report().verdict, Verdict::Pass);
//!
//! let ledger = Ledger::open(file)?;
//! let mut scanners = Vec::new();
//! for entry in ledger.entries()? {
//!     let authentic = trust.authenticate(&ledger.bundle(entry.index)?).map_err(|reason| reason.message)?;
//!     scanners.push(authentic.receipt().scanner.name.clone());
//! }
//! scanners.sort();
//! assert_eq!(scanners, ["deps", "lint"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod audit;
mod case;
pub mod command;
mod compat;
mod evidence;
mod gather;
mod history;
mod inspect;
mod judgement;
mod keyless;
mod ledger_check;
mod overview;
mod policy_file;
pub mod render;
mod trust;

pub use case::{Case, Subject};
pub use evidence::Evidence;
#[doc(hidden)]
pub use evidence::folders_holding;
#[doc(hidden)]
pub use gather::recorded::{RecordedFinding, RecordedSummary, recorded_findings, recorded_summary};
#[doc(hidden)]
pub use gather::{OwnScans, check_scans, required_scanners, reuse::find_reusable};
pub use gather::{self_check, verify};
pub use history::{Agreement, History};
pub use inspect::{inspect, inspect_fully};
pub use judgement::Judgement;
pub use ledger_check::check_ledger;
pub use trust::{Authentic, Trust};
