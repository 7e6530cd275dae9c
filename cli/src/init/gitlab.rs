//! The text of the GitLab jobs.

use super::{Plan, Scanner, quoted};

pub(super) fn write(plan: &Plan) -> String {
    let project = quoted(&plan.home.repository);
    let revision = quoted(&plan.home.revision);
    let trial = if plan.trial { "  allow_failure: true # remove this to end the trial\n" } else { "" };
    let scans: String = plan.scanners.iter().map(|scanner| scan_job(scanner, trial)).collect();
    let needs = plan.scanners.iter().map(Scanner::job).collect::<Vec<_>>().join(", ");
    let names = quoted(&plan.scanners.iter().map(Scanner::name).collect::<Vec<_>>().join(" "));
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
    let job = scanner.job();
    let name = quoted(scanner.name());
    let install = install(scanner);
    let command = scanner.command_block(8);
    format!(
        "{job}:
  extends: .scanseal-scan
{trial}{install}
  variables:
    SCANSEAL_SCANNER: {name}
    SCANSEAL_COMMAND:
      expand: false
      value: {command}

"
    )
}

fn install(scanner: &Scanner) -> String {
    let name = scanner.name();
    let Some(line) = scanner.install_or_exit() else {
        return format!(
            "  # TO DO: install {name} in before_script, and give the command that scans {{scope}} into {{sarif}}."
        );
    };
    let before = preparation(scanner).unwrap_or(
        "    # TO DO: the template's image has Rust, git and apt-get. Add the tool that the next line needs.\n",
    );
    format!("  before_script:\n{before}    - |\n      {line}")
}

/// The steps that give the template's image what a scanner's install line needs, if they are known.
pub(super) fn preparation(scanner: &Scanner) -> Option<&'static str> {
    match scanner.install()?.split(' ').next()? {
        "pipx" => Some(
            "    - apt-get update -qq\n    - apt-get install -qqy pipx\n    - export PATH=\"$PATH:$HOME/.local/bin\"\n",
        ),
        "npm" => Some("    - apt-get update -qq\n    - apt-get install -qqy npm\n"),
        // Debian's Go is often older than a module asks for, and then fetches the right one.
        "go" => Some("    - apt-get update -qq\n    - apt-get install -qqy golang-go\n    - export GOTOOLCHAIN=auto\n"),
        "curl" | "mkdir" => Some(""),
        _ => None,
    }
}
