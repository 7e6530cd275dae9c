//! The text of the GitHub workflow.

use super::{Home, Plan, Scanner, quoted};

const START: &str = "name: scanseal

# pull_request_target runs this file as the default branch has it, and gives the key to runs for forks too. That is safe
# only because the pull request is read as data: never add a step that checks it out, builds it or installs from it.
on: # zizmor: ignore[dangerous-triggers] no code of the pull request is checked out or run
  pull_request_target:
    # A change of the target branch is an edit, and needs a new scan.
    types: [opened, synchronize, reopened, edited]
  merge_group:

permissions:
  contents: read

jobs:
";

pub(super) fn write(plan: &Plan) -> String {
    let mut action = format!("uses: {}@{}", plan.home.repository, plan.home.revision);
    if plan.home == Home::placeholder() {
        // Otherwise this file would fail the very first `scanseal check`.
        action += " # zizmor: ignore[unpinned-uses] a placeholder; drop this comment with it";
    }
    if plan.trial {
        action += "\n        continue-on-error: true # for the trial";
    }
    let scans: String = plan.scanners.iter().map(|scanner| scan_job(scanner, &action)).collect();
    format!("{START}{scans}{}", verify_job(plan, &action))
}

fn scan_job(scanner: &Scanner, action: &str) -> String {
    let job = scanner.job();
    let name = quoted(scanner.name());
    let install = install(scanner);
    let command = scanner.command_block(12);
    let [digest, artifact] =
        ["receipt-digest", "artifact-id"].map(|name| expression(&format!("steps.scan.outputs.{name}")));
    let key = expression("secrets.SCANSEAL_KEY");
    format!(
        "  {job}:
    runs-on: ubuntu-latest
    outputs:
      receipt-digest: {digest}
      artifact-id: {artifact}
    steps:
{install}
      - id: scan
        {action}
        with:
          mode: scan
          scanner: {name}
          key: {key}
          command: {command}

"
    )
}

fn install(scanner: &Scanner) -> String {
    let name = scanner.name();
    let Some(line) = scanner.install_or_exit() else {
        return format!(
            "      # TO DO: install {name} here, and below give the command that scans {{scope}} into {{sarif}}."
        );
    };
    let mut step = format!("      - name: Install {name}\n");
    if line.contains(" | ") {
        step += "        shell: bash # which fails when any part of a pipe does\n";
    }
    if scanner.install().is_some_and(|line| line.starts_with("gh ")) {
        step += &format!("        env:\n          GH_TOKEN: {}\n", expression("github.token"));
    }
    if line.contains("PATH=") {
        // A step's own PATH ends with it.
        let reason = "# zizmor: ignore[github-env] nothing in PATH comes from the pull request";
        step += &format!("        run: | {reason}\n");
        if line.contains("$(") {
            step += "          # shellcheck disable=SC2155 # a wrong PATH only makes the scan fail\n";
        }
        step + &format!("          {line}\n          echo \"$PATH\" >>\"$GITHUB_PATH\"")
    } else if line.starts_with("npm ") {
        let reason = "# zizmor: ignore[adhoc-packages] the repository's lock file is the pull request's to edit";
        step + &format!("        run: | {reason}\n          {line}")
    } else {
        step + &format!("        run: |\n          {line}")
    }
}

fn verify_job(plan: &Plan, action: &str) -> String {
    let jobs: Vec<_> = plan.scanners.iter().map(Scanner::job).collect();
    let outputs = |name: &str| {
        let each = jobs.iter().map(|job| format!("            {}", expression(&format!("needs.{job}.outputs.{name}"))));
        each.collect::<Vec<_>>().join(",\n")
    };
    let needs = jobs.join(", ");
    let digests = outputs("receipt-digest");
    let artifacts = outputs("artifact-id");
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
    # Without this, a crashed scan would skip the job, and a skipped check counts as a pass.
    if: always()
    runs-on: ubuntu-latest
    steps:
      - {action}
        with:
          mode: verify
          receipt-digests: >-
{digests}
          artifact-ids: >-
{artifacts}
"
    )
}

fn expression(text: &str) -> String {
    format!("${{{{ {text} }}}}")
}
