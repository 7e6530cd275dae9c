//! The text of the GitHub workflows.

use scanseal_schemas::policy::definition::OutputFormat;

use super::ledger::{READ_TOKEN, WRITE_TOKEN};
use super::{Home, LOG_JOB, Plan, SCAN_JOB, SETUP_JOB, Scanner, agent, quoted};

pub(super) const AUDIT_PATH: &str = ".github/workflows/scanseal-audit.yml";

/// `ubuntu-latest` moves, and with it the Python, Node and Go that the pinned scanners are installed with.
const RUNNER: &str = "ubuntu-24.04";

const AFTER_TRIGGERS: &str = "permissions:
  contents: read

# A push or a new target branch cancels the run that it outdates. That run still logs what it has found, and the new one
# waits for it. An edit of the title or the text only waits.
concurrency:
  group: scanseal-${{ github.event.pull_request.number || github.run_id }}
  cancel-in-progress: ${{ github.event.action != 'edited' || github.event.changes.base.ref.from != '' }}

";

/// A repository's own secret can be read by a workflow on any branch. An environment's can be kept to the default one.
const ENVIRONMENT: &str = "environment: { name: scanseal, deployment: false } # which holds the key";

pub(super) fn write(plan: &Plan) -> String {
    let jobs = [setup_job(plan), scan_job(plan), log_job(plan), verify_job(plan)].concat();
    format!("name: scanseal\n\n{}{AFTER_TRIGGERS}{}jobs:\n{jobs}", triggers(plan), ledger_variable(plan))
}

fn triggers(plan: &Plan) -> String {
    // The filter is a pattern, and these are the only special characters that a branch's name can hold.
    let branch = quoted(&plan.branch.replace('+', "\\+").replace('!', "\\!"));
    format!(
        "# pull_request_target runs this file as the default branch has it, and gives the key to runs for forks too. That is safe
# only because the pull request is read as data: never add a step that checks it out, builds it or installs from it.
# In a public repository it starts only if Settings > Actions > Policies allows both of these events for this file.
on: # zizmor: ignore[dangerous-triggers] no code of the pull request is checked out or run
  pull_request_target:
    # List only protected branches: the target's policy chooses the commands that run beside the key.
    branches: [{branch}]
    # A change of the target branch is an edit, and needs a new scan.
    types: [opened, synchronize, reopened, edited]
  merge_group:

"
    )
}

/// It is a workflow of its own, since the required check may have no condition that would keep it from a schedule.
pub(super) fn write_audit(plan: &Plan) -> String {
    let variable = ledger_variable(plan);
    let action = action(plan, "");
    let ledger = ledger_inputs(plan, READ_TOKEN);
    format!(
        "name: scanseal-audit

# It grades each merge since the policy was added, and fails if one cannot be accounted for. The artifact scanseal-audit
# holds the page, and a checkpoint with which the next audit finds out whether the ledger was rolled back. A public
# repository gets no page, which would show every finding, unless its ledger is `own-public`.
on:
  schedule:
    - cron: \"17 4 * * *\"
  workflow_dispatch:

permissions: {{}}

{variable}jobs:
  audit:
    runs-on: {RUNNER}
    permissions:
      contents: read
      actions: read # to get the last audit's checkpoint
    steps:
      - {action}
        with:
          mode: audit{ledger}
"
    )
}

/// `folder` is the action's place in scanseal's repository.
fn action(plan: &Plan, folder: &str) -> String {
    let mut action = format!("uses: {}{folder}@{}", plan.home.repository, plan.home.revision);
    if plan.home == Home::placeholder() {
        // Otherwise this file would fail the very first `scanseal check`.
        action += " # zizmor: ignore[unpinned-uses] a placeholder; drop this comment with it";
    }
    action + leniency(plan)
}

/// The line of a step that keeps a trial green.
fn leniency(plan: &Plan) -> &'static str {
    if plan.trial { "\n        continue-on-error: true # for the trial" } else { "" }
}

fn ledger_variable(plan: &Plan) -> String {
    if !plan.keeps_a_ledger() {
        return String::new();
    }
    format!(
        "env:
  # Whoever can read the ledger can read every finding. `own` is a ref of this repository, unless that is public;
  # `own-public` is the same for anyone to read. A URL names another home. Give both workflows the same.
  SCANSEAL_LEDGER: {}

",
        quoted(&plan.ledger.to_string())
    )
}

/// Each input starts a line, so that none leaves no gap.
fn ledger_inputs(plan: &Plan, token: &str) -> String {
    let mut inputs = String::new();
    if plan.keeps_a_ledger() {
        inputs += &entry("ledger", "env.SCANSEAL_LEDGER");
    }
    if plan.ledger.is_another_repository() {
        inputs += &entry("ledger-token", &format!("secrets.{token}"));
    }
    inputs
}

fn build_inputs() -> String {
    let input = |name: &str| entry(&format!("build-{name}"), &format!("needs.{SETUP_JOB}.outputs.{name}"));
    input("artifact-id") + &input("digest")
}

fn setup_job(plan: &Plan) -> String {
    let outputs = outputs("setup", ["artifact-id", "digest"]);
    let action = action(plan, "/action/setup");
    format!(
        "  # If the action pins no prebuilt binary, this job compiles one for the others.
  {SETUP_JOB}:
    runs-on: {RUNNER}{outputs}
    steps:
      - id: setup
        {action}
        with:
          share: true

"
    )
}

fn scan_job(plan: &Plan) -> String {
    let installs: String = plan.scanners.iter().map(|scanner| install(plan, scanner)).collect();
    let variables = model_variables(plan);
    let action = action(plan, "");
    let key = entry("key", "secrets.SCANSEAL_KEY");
    let ledger = ledger_inputs(plan, READ_TOKEN);
    let build = build_inputs();
    let matrix_or_outputs = plan.shards().map_or_else(|| outputs("scan", ["receipt-digest", "artifact-id"]), strategy);
    let shard = plan.shards().map(|total| format!("{}/{total}", entry("shard", "matrix.shard"))).unwrap_or_default();
    format!(
        "  # It runs the scanners of the target branch's policy. When you add one there, install it here.
  {SCAN_JOB}:
    needs: [{SETUP_JOB}]
    runs-on: {RUNNER}
    {ENVIRONMENT}{matrix_or_outputs}
    steps:
{installs}      - id: scan{variables}
        {action}
        with:
          mode: check{shard}{key}{ledger}{build}

"
    )
}

fn strategy(shards: u32) -> String {
    let numbers: Vec<_> = (1..=shards).map(|number| number.to_string()).collect();
    format!(
        "
    strategy:
      fail-fast: false # so that only the shard that failed must run again
      matrix:
        shard: [{}]",
        numbers.join(", ")
    )
}

fn outputs(step: &str, names: [&str; 2]) -> String {
    let output = |name| format!("\n      {name}: {}", expression(&format!("steps.{step}.outputs.{name}")));
    format!("\n    outputs:{}", names.map(output).concat())
}

fn install(plan: &Plan, scanner: &Scanner) -> String {
    let name = scanner.name();
    let Some(line) = scanner.install_or_exit() else {
        return format!("      # TO DO: install a fixed version of {name} here.\n");
    };
    let script = if line.contains("PATH=") {
        // A step's own PATH ends with it.
        let reason = "# zizmor: ignore[github-env] nothing in PATH comes from the pull request";
        format!("| {reason}\n          {line}\n          echo \"$PATH\" >>\"$GITHUB_PATH\"")
    } else if line.starts_with("npm ") {
        let reason = "# zizmor: ignore[adhoc-packages] the repository's lock file is the pull request's to edit";
        format!("| {reason}\n          {line}")
    } else {
        format!("|\n          {line}")
    };
    format!("      - name: Install {name}{}\n        run: {script}\n", leniency(plan))
}

fn log_job(plan: &Plan) -> String {
    if !plan.keeps_a_ledger() {
        return String::new();
    }
    let permissions = match plan.ledger.is_own() {
        true => "\n    permissions:\n      contents: write # no narrower permission can push refs/scanseal/ledger",
        false => "",
    };
    let action = action(plan, "");
    let key = entry("key", "secrets.SCANSEAL_KEY");
    let ledger = ledger_inputs(plan, WRITE_TOKEN);
    let results = entry("job-results", &format!("needs.{SCAN_JOB}.result"));
    let build = build_inputs();
    format!(
        "  # Only this job may write to the ledger, and no scanner runs in it.
  {LOG_JOB}:
    needs: [{SETUP_JOB}, {SCAN_JOB}]
    # A scan that failed or was cancelled is logged too, so that scanning again cannot clear its findings.
    if: always() && needs.{SCAN_JOB}.result != 'skipped'
    runs-on: {RUNNER}
    {ENVIRONMENT}{permissions}
    steps:
      - {action}
        with:
          mode: log{key}{ledger}{results}{build}

"
    )
}

fn verify_job(plan: &Plan) -> String {
    let needs = plan.jobs_before_verify().join(", ");
    let action = action(plan, "");
    let ledger = ledger_inputs(plan, READ_TOKEN);
    let evidence = evidence_inputs(plan);
    let results = entry("job-results", "join(needs.*.result, ',')");
    let build = build_inputs();
    let heading = match plan.trial {
        true => {
            "# This check is green whatever the verdict, so never require it. To end the trial, remove each\n  \
                 # continue-on-error and rename the job to scanseal.\n  scanseal-trial:"
        }
        false => "# Make this the required check.\n  scanseal:",
    };
    format!(
        "  {heading}
    needs: [{needs}]
    # Without this, a crashed or cancelled scan would skip the job, and a skipped check counts as a pass.
    if: always()
    runs-on: {RUNNER}
    steps:
      - {action}
        with:
          mode: verify{ledger}{evidence}{results}{build}
"
    )
}

fn evidence_inputs(plan: &Plan) -> String {
    if plan.shards().is_some() {
        return "\n          # The jobs of a matrix overwrite each other's outputs, so all of the run's evidence is taken."
            .into();
    }
    let input = |name: &str| entry(&format!("{name}s"), &format!("needs.{SCAN_JOB}.outputs.{name}"));
    input("receipt-digest") + &input("artifact-id")
}

/// Only the step that scans gets them, and so no install script does.
fn model_variables(plan: &Plan) -> String {
    let mut variables: Vec<_> = plan.scanners.iter().flat_map(agent::api_keys).map(|name| (*name, "secrets")).collect();
    if plan.scanners.iter().any(|scanner| scanner.definition.format == OutputFormat::Strix) {
        variables.extend([("LLM_API_KEY", "secrets"), ("STRIX_LLM", "vars")]);
    }
    variables.sort_unstable();
    variables.dedup();
    let lines: String = variables.iter().map(|(name, store)| entry(name, &format!("{store}.{name}"))).collect();
    if lines.is_empty() { lines } else { format!("\n        env:{lines}") }
}

/// A line of a step's `with` or `env`, whose value is an expression.
fn entry(name: &str, value: &str) -> String {
    format!("\n          {name}: {}", expression(value))
}

fn expression(text: &str) -> String {
    format!("${{{{ {text} }}}}")
}
