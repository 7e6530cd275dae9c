//! The text of the GitLab jobs.

use super::{Plan, Scanner, quoted};

pub(super) fn write(plan: &Plan) -> String {
    let (project, revision) = (quoted(&plan.home.repository), quoted(&plan.home.revision));
    let trial = if plan.trial { "  allow_failure: true # remove this to end the trial\n" } else { "" };
    let scans: String = plan.scanners.iter().map(|scanner| scan_job(scanner, trial)).collect();
    let needs = plan.scanners.iter().map(Scanner::job).collect::<Vec<_>>().join(", ");
    let names = quoted(&plan.scanners.iter().map(|scanner| scanner.name.as_str()).collect::<Vec<_>>().join(" "));
    format!(
        "include:
  - project: {project}
    ref: {revision}
    file: /gitlab/scanseal.yml

# The same project and ref, from which the jobs fetch scanseal itself.
variables:
  SCANSEAL_PROJECT: {project}
  SCANSEAL_REF: {revision}

{scans}# It runs even after a crashed scan, and then refuses.
scanseal:
  extends: .scanseal-verify
{trial}  needs: [{needs}]
  variables:
    SCANSEAL_SCANNERS: {names}
"
    )
}

fn scan_job(scanner: &Scanner, trial: &str) -> String {
    let (job, name, install, command) =
        (scanner.job(), quoted(&scanner.name), install(scanner), scanner.command_line());
    format!(
        "{job}:
  extends: .scanseal-scan
{trial}{install}
  variables:
    SCANSEAL_SCANNER: {name}
    SCANSEAL_COMMAND:
      expand: false
      value: >-
        {command}

"
    )
}

fn install(scanner: &Scanner) -> String {
    let (name, line) = (&scanner.name, scanner.profile.install);
    let before = if !scanner.is_known() {
        return format!(
            "  # TO DO: install {name} in before_script, and give the command that scans {{scope}} into {{sarif}}."
        );
    } else if installs_with_pipx(scanner) {
        "    - apt-get update -qq && apt-get install -qqy pipx\n    - export PATH=\"$PATH:$HOME/.local/bin\""
    } else {
        "    # TO DO: the template's image has Rust, git and apt-get. Add the tool that the next line needs."
    };
    format!("  before_script:\n{before}\n    - |\n      {line}")
}

pub(super) fn installs_with_pipx(scanner: &Scanner) -> bool {
    scanner.profile.install.starts_with("pipx ")
}
