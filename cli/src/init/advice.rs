//! What `init` says once it has written its files.

use scanseal_schemas::policy::POLICY_PATH;
use scanseal_schemas::policy::definition::OutputFormat;
use scanseal_verifier::render::Page;
use serde::Serialize;

use super::exclusions::Kind;
use super::{Home, Plan, Platform, SCAN_JOB, agent, gitlab, settings};

#[derive(Serialize)]
pub(super) struct Advice {
    schema: &'static str,
    platform: Platform,
    written: Vec<&'static str>,
    scanners: Vec<ChosenScanner>,
    excluded: Vec<Kind>,
    ledger: KeptLedger,
    left_to_do: Vec<String>,
    /// Shell lines for the repository's root.
    commands: Vec<String>,
    /// The shell line that lets the workflow start in a public repository on GitHub.
    event_policy_command: Option<String>,
}

#[derive(Serialize)]
struct ChosenScanner {
    name: String,
    /// Absent if it was asked for.
    proposed_for: Option<String>,
    install: Option<String>,
}

#[derive(Serialize)]
struct KeptLedger {
    home: String,
    /// Who will be able to read the findings.
    notice: Vec<String>,
}

impl Advice {
    pub(super) fn new(plan: &Plan, written: Vec<&'static str>) -> Self {
        let scanners = plan.scanners.iter().map(|scanner| ChosenScanner {
            name: scanner.name().into(),
            proposed_for: scanner.proposed_for.clone(),
            install: scanner.definition.install.clone(),
        });
        Self {
            schema: "scanseal.init/v1",
            platform: plan.platform,
            written,
            scanners: scanners.collect(),
            excluded: plan.exclusions.kinds.clone(),
            ledger: KeptLedger { home: plan.ledger.to_string(), notice: plan.ledger.notice() },
            left_to_do: [in_the_files(plan), settings::tasks(plan)].concat(),
            event_policy_command: settings::event_policy_command(plan.platform),
            commands: vec![
                format!("scanseal check --policy {POLICY_PATH}"),
                format!("scanseal replay --last 100 --policy {POLICY_PATH}"),
            ],
        }
    }

    pub(super) fn page(&self) -> Page {
        let mut page = Page::default();
        page.line(format_args!("Wrote {}.", self.written.join(", ")));
        page.heading("Try it now, from the repository's root; no key is needed");
        for command in &self.commands {
            page.line(format_args!("  {command}"));
        }
        page.line("  The first judges your work in progress. The second shows what the last merges would have met.");
        page.heading("Scanners, which must be installed for that");
        for ChosenScanner { name, proposed_for, install } in &self.scanners {
            match proposed_for {
                Some(reason) => page.line(format_args!("  {name}, for {reason}")),
                None => page.line(format_args!("  {name}")),
            }
            if let Some(install) = install {
                page.line(format_args!("    {install}"));
            }
        }
        page.heading("The ledger; nothing is pushed from this machine");
        for line in &self.ledger.notice {
            page.line(format_args!("  {line}"));
        }
        page.heading("Left to do");
        for (number, task) in (1..).zip(&self.left_to_do) {
            page.line(format_args!("  {number}. {task}"));
        }
        if let Some(command) = &self.event_policy_command {
            page.heading("The event policy for a public repository, as an administrator's command");
            page.line(format_args!("  {command}"));
        }
        page.gap();
        page.line("`scanseal doctor` checks the policy, the key, the scanners and the ledger, and says what to mend.");
        page
    }
}

fn in_the_files(plan: &Plan) -> Vec<String> {
    let mut tasks = Vec::new();
    let workflow = plan.platform.workflow_path();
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
    if plan.is_branch_guessed && plan.platform == Platform::Github {
        tasks.push(format!(
            "This clone does not say which branch is the default, so {workflow} starts only for pull requests into `{}`. \
             If that is the wrong one, correct `branches` there.",
            plan.branch
        ));
    }
    let Home { repository, revision } = &plan.home;
    let workflows = plan.files_with_jobs();
    if plan.home == Home::placeholder() {
        tasks.push(format!(
            "In {workflows}, replace the placeholders {repository} and {revision} with your copy of scanseal's \
             repository and a commit of it."
        ));
    } else if !plan.home.is_pinned() {
        tasks.push(format!(
            "In {workflows}, replace `{revision}` with a commit's id: whoever can move it gets the key."
        ));
    }
    for scanner in &plan.scanners {
        let name = scanner.name();
        if !scanner.is_known() {
            tasks.push(format!(
                "scanseal has no recipe for {name}. In the policy, give it `command` and `paths`, and in {workflow}, \
                 install it. Its SARIF must call it {name} too."
            ));
        } else if plan.platform == Platform::Gitlab && gitlab::preparation(scanner).is_none() {
            tasks.push(format!("In {workflow}, add the tool with which {name} is installed."));
        }
        if scanner.definition.answers() {
            tasks.extend(agent::tasks(scanner));
        } else if scanner.definition.format == OutputFormat::Strix {
            tasks.push(format!(
                "Store {name}'s model as the CI variable STRIX_LLM, and its API key as the secret LLM_API_KEY. The job \
                 {SCAN_JOB} needs Docker."
            ));
            tasks.push(format!(
                "{name} runs commands on what it reads, and {SCAN_JOB} holds the signing key. If strangers can open pull \
                 requests, sign in another job; see \"Scanning without the key\" in docs/ci-recipes.md."
            ));
        } else if scanner.definition.is_agent() {
            tasks.push(format!("Give the job {SCAN_JOB} the name of {name}'s model, and its API key, as variables."));
        } else if scanner.is_known() && scanner.globs().is_empty() && scanner.definition.reads_prose {
            tasks.push(format!(
                "{name} answers for every file, so code that only it reads is neither refused nor listed as unscanned. \
                 Check that each language has a scanner."
            ));
        }
    }
    tasks
}
