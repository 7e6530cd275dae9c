//! The text of the GitLab jobs.

use anyhow::{Result, ensure};

use super::ledger::WRITE_TOKEN;
use super::{LOG_JOB, Plan, SCAN_JOB, SETUP_JOB, Scanner, quoted};

/// GitLab's default limit, which counts each parallel job.
const MOST_NEEDS: usize = 50;

/// By default GitLab cancels a whole pipeline, with the log job that has not started yet.
const CANCELLING: &str =
    "# A push cancels only the jobs that are marked interruptible, so a scan that has finished is still logged.
workflow:
  auto_cancel:
    on_new_commit: interruptible
";

pub(super) fn write(plan: &Plan) -> Result<String> {
    let needs = plan.jobs_before_verify();
    let most_shards = MOST_NEEDS - (needs.len() - 1);
    ensure!(
        plan.shards().is_none_or(|shards| shards as usize <= most_shards),
        "GitLab lets a job wait for only {MOST_NEEDS} others, so give fewer --shards: at most {most_shards}"
    );
    let needs = needs.join(", ");
    let project = quoted(&plan.home.repository);
    let revision = quoted(&plan.home.revision);
    let trial = if plan.trial { "  allow_failure: true # remove this to end the trial\n" } else { "" };
    let variable = ledger_variable(plan);
    let scan = scan_job(plan, trial);
    let ledger_jobs = ledger_jobs(plan, trial);
    let shards = plan.shards().map(|total| format!("/{total}")).unwrap_or_default();
    Ok(format!(
        "include:
  - project: {project}
    ref: {revision}
    file: /gitlab/scanseal.yml

variables:
  # The same project and ref, from which the jobs fetch scanseal itself.
  SCANSEAL_PROJECT: {project}
  SCANSEAL_REF: {revision}
{variable}
{CANCELLING}
# If that ref pins no prebuilt binary, this job compiles one for the others.
{SETUP_JOB}:
  extends: .scanseal-setup
{trial}
{scan}
{ledger_jobs}# It runs even after a crashed scan, and then refuses.
scanseal:
  extends: .scanseal-verify
{trial}  needs: [{needs}]
  variables:
    SCANSEAL_SCANNERS: check{shards}
"
    ))
}

fn ledger_variable(plan: &Plan) -> String {
    if !plan.keeps_a_ledger() {
        return String::new();
    }
    format!(
        "  # Whoever can read the ledger can read every finding. `own` is a ref of this project, unless that is public;
  # `own-public` is the same for anyone to read. A URL names another home.
  SCANSEAL_LEDGER: {}
",
        quoted(&plan.ledger.to_string())
    )
}

fn ledger_jobs(plan: &Plan, trial: &str) -> String {
    if !plan.keeps_a_ledger() {
        return String::new();
    }
    format!(
        "# Only this job gets {WRITE_TOKEN}, and no scanner runs in it. It logs the scans that failed too.
{LOG_JOB}:
  extends: .scanseal-log
{trial}  needs: [{SETUP_JOB}, {SCAN_JOB}]

# In a scheduled pipeline, it grades each merge since the policy was added, and keeps the page as an artifact.
scanseal-audit:
  extends: .scanseal-audit
{trial}  needs: [{SETUP_JOB}]

"
    )
}

fn scan_job(plan: &Plan, trial: &str) -> String {
    let installs = installs(plan);
    let parallel =
        |total| format!("  parallel: {total}\n  variables:\n    SCANSEAL_SHARD: $CI_NODE_INDEX/$CI_NODE_TOTAL\n");
    let shards = plan.shards().map(parallel).unwrap_or_default();
    format!(
        "# It runs the scanners of the target branch's policy. When you add one there, install it here.
{SCAN_JOB}:
  extends: .scanseal-check
{trial}  needs: [{SETUP_JOB}]
  # A cancelled job hands on no evidence. Remove this to have every scan finished and logged.
  interruptible: true
{shards}{installs}"
    )
}

fn installs(plan: &Plan) -> String {
    let mut notes = String::new();
    let mut preparations: Vec<&str> = Vec::new();
    let mut lines = String::new();
    for scanner in &plan.scanners {
        let name = scanner.name();
        let Some(line) = scanner.install_or_exit() else {
            notes += &format!("  # TO DO: install a fixed version of {name} in before_script.\n");
            continue;
        };
        let steps = preparation(scanner);
        if steps.is_none() {
            lines += "    # TO DO: the template's image has Rust, git and apt-get. Add the tool that this needs.\n";
        }
        for &step in steps.unwrap_or_default() {
            if !preparations.contains(&step) {
                preparations.push(step);
            }
        }
        lines += &format!("    - |\n      {line}\n");
    }
    if lines.is_empty() {
        return notes;
    }
    let before: String = preparations.iter().map(|step| format!("    - {step}\n")).collect();
    format!("{notes}  before_script:\n{before}{lines}")
}

/// The steps that give the template's image what a scanner's install line needs, if they are known.
pub(super) fn preparation(scanner: &Scanner) -> Option<&'static [&'static str]> {
    const UPDATE: &str = "apt-get update -qq";
    match scanner.install()?.split(' ').next()? {
        "pipx" => Some(&[UPDATE, "apt-get install -qqy pipx", "export PATH=\"$PATH:$HOME/.local/bin\""]),
        "npm" => Some(&[UPDATE, "apt-get install -qqy npm"]),
        // Debian's Go is often older than a module asks for, and then fetches the right one.
        "go" => Some(&[UPDATE, "apt-get install -qqy golang-go", "export GOTOOLCHAIN=auto"]),
        "curl" | "mkdir" => Some(&[]),
        _ => None,
    }
}
