//! What `init` says once it has written its files.

use std::path::Path;

use scanseal_schemas::policy::POLICY_PATH;
use scanseal_verifier::render::Page;
use serde::Serialize;

use super::exclusions::Kind;
use super::scanner::{UNKNOWN_COMMAND, shell_word};
use super::{Home, Plan, Platform, gitlab};

#[derive(Serialize)]
pub(super) struct Advice {
    schema: &'static str,
    platform: Platform,
    written: [&'static str; 2],
    excluded: Vec<Kind>,
    left_to_do: Vec<String>,
    /// Shell lines for the repository's root.
    commands: Vec<String>,
}

impl Advice {
    pub(super) fn new(plan: &Plan, public_key: Option<&Path>) -> Self {
        Self {
            schema: "scanseal.init/v1",
            platform: plan.platform,
            written: [POLICY_PATH, plan.platform.workflow_path()],
            excluded: plan.exclusions.kinds.clone(),
            left_to_do: [in_the_files(plan), on_the_platform(plan)].concat(),
            commands: commands(plan, public_key),
        }
    }

    pub(super) fn page(&self) -> Page {
        let mut page = Page::default();
        page.line(format_args!("Wrote {}.", self.written.join(" and ")));
        page.heading("Left to do");
        for (number, task) in (1..).zip(&self.left_to_do) {
            page.line(format_args!("  {number}. {task}"));
        }
        page.heading("Try it now, from the repository's root, on a branch with a committed change");
        for command in &self.commands {
            page.line(format_args!("  {command}"));
        }
        page
    }
}

fn in_the_files(plan: &Plan) -> Vec<String> {
    let (mut tasks, workflow) = (Vec::new(), plan.platform.workflow_path());
    if !plan.exclusions.kinds.is_empty() {
        let code: Vec<_> =
            plan.exclusions.kinds.iter().filter(|kind| kind.is_code).map(|kind| &*kind.pattern).collect();
        let code = if code.is_empty() { String::new() } else { format!(" Some are code: {}.", code.join(", ")) };
        tasks.push(format!("Review `exclude` in the policy: those files will land unscanned.{code}"));
    }
    if plan.key.is_none() {
        tasks.push(
            "No key is trusted yet. Make one with `scanseal keygen`, and put scanseal.pub in the policy's commented \
             [[key]]."
                .into(),
        );
    }
    let Home { repository, revision } = &plan.home;
    if plan.home == Home::placeholder() {
        tasks.push(format!(
            "In {workflow}, replace the placeholders {repository} and {revision} with your copy of scanseal's \
             repository and a commit of it."
        ));
    } else if !plan.home.is_pinned() {
        tasks
            .push(format!("In {workflow}, replace `{revision}` with a commit's id: whoever can move it gets the key."));
    }
    for scanner in &plan.scanners {
        let name = &scanner.name;
        if !scanner.is_known() {
            tasks.push(format!(
                "scanseal has no recipe for {name}. In {workflow}, install it and replace {UNKNOWN_COMMAND}. In the \
                 policy, give it `paths`. Its SARIF must call it {name} too."
            ));
        } else if plan.platform == Platform::Gitlab && !gitlab::installs_with_pipx(scanner) {
            tasks.push(format!("In {workflow}, add the tool with which {name} is installed."));
        }
        if scanner.profile.agentic {
            tasks
                .push(format!("Give the job {} Docker, and its model's name and API key as variables.", scanner.job()));
        }
    }
    tasks
}

fn on_the_platform(plan: &Plan) -> Vec<String> {
    let mut tasks = match plan.platform {
        Platform::Github => vec![
            "Store scanseal.key as the secret SCANSEAL_KEY, for Actions and for Dependabot. Never commit it.".into(),
        ],
        Platform::Gitlab => vec![
            format!("In .gitlab-ci.yml, add `- local: {}` under `include:`.", plan.platform.workflow_path()),
            "Store scanseal.key as the CI/CD variable SCANSEAL_KEY, not protected, or merge requests will lack it. \
             Never commit it."
                .into(),
        ],
    };
    tasks.push(
        "Commit both files, and merge them on review alone. That change cannot be verified yet: the policy and its \
         keys are read from the target branch, so that no change can choose its own."
            .into(),
    );
    let last = match (plan.trial, plan.platform) {
        (true, _) => "Read the verdicts for a while. The trial blocks nothing; the workflow says how to end it.",
        (false, Platform::Github) => "Then make the check `scanseal` required, and not the scan jobs.",
        (false, Platform::Gitlab) => "Then turn on \"Pipelines must succeed\", and do not count skipped pipelines.",
    };
    tasks.push(last.into());
    tasks
}

fn commands(plan: &Plan, public_key: Option<&Path>) -> Vec<String> {
    let (mut commands, mut trust) = (Vec::new(), "");
    let key = match public_key {
        // `keygen` leaves the two halves side by side.
        Some(public) => match public.with_extension("key").canonicalize() {
            Ok(private) => shell_word(&private.to_string_lossy()),
            Err(_) => "PRIVATE-KEY".into(),
        },
        None => {
            commands.push("scanseal keygen --out ~/.scanseal".into());
            trust = " --trusted-key ~/.scanseal/scanseal.pub";
            "~/.scanseal/scanseal.key".into()
        }
    };
    for scanner in &plan.scanners {
        let (name, command) = (&scanner.name, scanner.command_line());
        commands.push(format!(
            "scanseal run --policy {POLICY_PATH} --key {key} --scanner {name} --out scanseal-evidence/{name} -- {command}"
        ));
    }
    commands.push(format!("scanseal verify scanseal-evidence --policy {POLICY_PATH}{trust}"));
    commands
}
