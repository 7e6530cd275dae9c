//! Where CI keeps the ledger.
//!
//! The workflow names the home and the policy does not, so that a scan on a laptop pushes nowhere.

use std::fmt::{self, Display};
use std::str::FromStr;

use super::Platform;
use crate::fetch::holds_credentials;

/// The name of the CI secret that may write to a home in git.
pub(super) const WRITE_TOKEN: &str = "SCANSEAL_LEDGER_TOKEN";
/// On GitHub, the one that may only read it.
pub(super) const READ_TOKEN: &str = "SCANSEAL_LEDGER_READ_TOKEN";

const RENEW: &str = "Once a token has expired no scan passes, so note when to renew it.";
const GITLAB_LIMIT: &str = "On GitLab, a scanner that takes over its job can set variables in the job scanseal-log, and \
                            so reach its credentials. Protect every branch and tag that deploys, or keep the ledger in \
                            another project.";
const GITLAB_SCHEDULE: &str = "Add a daily pipeline schedule for the default branch, which runs the audit. It also runs \
                               your other jobs for that branch, DEPLOYS INCLUDED, so first put this at the top of \
                               their rules: `- { if: $CI_PIPELINE_SOURCE == \"schedule\", when: never }`. Give a job \
                               that has no rules `except: [schedules]`.";

/// It prints as the action's input `ledger`.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum LedgerHome {
    /// A ref of the repository itself. The job that pushes refuses if anyone could fetch it.
    Own,
    OwnPublic,
    Url(String),
    None,
}

impl LedgerHome {
    pub(super) fn is_own(&self) -> bool {
        matches!(self, Self::Own | Self::OwnPublic)
    }

    pub(super) fn is_another_repository(&self) -> bool {
        matches!(self, Self::Url(url) if url.starts_with("git+http"))
    }

    /// Who will be able to read the findings, and how to choose otherwise.
    pub(super) fn notice(&self) -> Vec<String> {
        const KEPT: &str = "CI will log every scan, with its findings, to";
        const OWN: &str = "the ref refs/scanseal/ledger of this repository";
        const ELSEWHERE: &str = "For a home with fewer readers, set SCANSEAL_LEDGER in the CI files, or give init \
                                 --ledger-home, as git+https://SERVER/OWNER/PRIVATE.git or s3://BUCKET/PREFIX.";
        match self {
            Self::Own => vec![
                format!("{KEPT} {OWN}."),
                "Whoever can fetch the repository can then read them, fixed or not.".into(),
                ELSEWHERE.into(),
                "If the repository is PUBLIC, nothing is logged and no scan passes until you choose such a home, or \
                 `own-public` to publish the findings."
                    .into(),
            ],
            Self::OwnPublic => vec![
                format!("{KEPT} {OWN}."),
                "If the repository is public, ANYONE can then read them, fixed or not.".into(),
                ELSEWHERE.into(),
            ],
            Self::Url(url) => vec![
                format!("{KEPT} {url}."),
                "Whoever can read that home can read them, fixed or not.".into(),
                "If this repository is public, the daily audit prints only totals and keeps no page. Each scan's own \
                 job log and artifact still show its findings to anyone, until they expire."
                    .into(),
            ],
            Self::None => vec![
                "None is kept. So there is no audit, no scan is reused, and scanning again can clear a finding.".into(),
            ],
        }
    }

    /// What must be set up on the platform before the jobs can use the home.
    pub(super) fn tasks(&self, platform: Platform) -> Vec<String> {
        let gitlab_token = |project: &str| {
            format!(
                "Make an access token of {project}, with the role Developer and the scope write_repository alone. Store \
                 it as the masked variable {WRITE_TOKEN}, limited to the environment scanseal-ledger. GitLab.com Free \
                 has no project tokens: there, use a personal token of a bot account that is a member of that project \
                 alone, or give init --ledger-home none. {RENEW}"
            )
        };
        let mut tasks = match (self, platform) {
            (Self::None, _) => return Vec::new(),
            (Self::Own | Self::OwnPublic, Platform::Github) => Vec::new(),
            (Self::Own | Self::OwnPublic, Platform::Gitlab) => vec![gitlab_token("this project")],
            (_, Platform::Github) if self.is_another_repository() => vec![format!(
                "Make the ledger's repository, and two tokens for its contents alone. Store the one that may write as the \
                 secret {WRITE_TOKEN}, and the one that may only read as {READ_TOKEN}. {RENEW}"
            )],
            (_, Platform::Gitlab) if self.is_another_repository() => vec![
                "Make the ledger's project, and let this project's job token read it.".into(),
                gitlab_token("the ledger's project"),
            ],
            (Self::Url(_), _) => {
                vec![
                    "Give the job scanseal-log credentials that may write to the ledger, and the other jobs ones that \
                      may only read it."
                        .into(),
                ]
            }
        };
        if platform == Platform::Gitlab {
            tasks.extend([GITLAB_LIMIT.into(), GITLAB_SCHEDULE.into()]);
        }
        tasks
    }
}

impl FromStr for LedgerHome {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "own" => Ok(Self::Own),
            "own-public" => Ok(Self::OwnPublic),
            "none" => Ok(Self::None),
            _ if text.contains('$') => Err("CI would expand the `$` in it".into()),
            _ => match scanseal_remote::Home::open(&text.replace("{repository}", "owner/name"), None) {
                Ok(_) if holds_credentials(text) => Err("the URL is committed, so it must hold no credentials".into()),
                Ok(_) => Ok(Self::Url(text.into())),
                Err(error) => Err(format!("{error}; or give own, own-public or none")),
            },
        }
    }
}

impl Display for LedgerHome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Own => "own",
            Self::OwnPublic => "own-public",
            Self::Url(url) => url,
            Self::None => "none",
        })
    }
}
