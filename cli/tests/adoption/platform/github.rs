//! Runs a workflow's jobs, and the real steps of `action.yml`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::expression::{fill, runs};
use super::{COPY, Job, Site, TOKEN, Variables, assignments, copy_files, entries, is_cancelled, items, text_of, yaml};

const SETUP: &str = "scanseal-setup";

/// One run of a workflow.
pub(crate) struct Run<'a> {
    site: &'a Site,
    workflow: Value,
    /// What expressions can read.
    pub(crate) context: Value,
    pub(crate) attempt: u32,
    /// Whether only the jobs of the environment `scanseal` get the key.
    has_environment: bool,
    store: PathBuf,
    /// The names of the artifacts; an id is a position in this list.
    artifacts: Vec<String>,
    /// How the jobs of each matrix last ended.
    shard_results: BTreeMap<String, BTreeMap<u64, bool>>,
}

/// A job while it runs.
struct Runner {
    machine: PathBuf,
    job: Job,
    /// The variables of the workflow, and of the steps that have called an action.
    variables: Variables,
}

impl<'a> Run<'a> {
    /// The workflow that `init` wrote, for the pull request.
    pub(crate) fn new(site: &'a Site) -> Self {
        Self { has_environment: true, ..Self::of(site, &site.lab.git("show main:.github/workflows/scanseal.yml")) }
    }

    pub(crate) fn of(site: &'a Site, workflow: &str) -> Self {
        let [head, base] = ["pr", "main"].map(|branch| site.lab.git(&format!("rev-parse {branch}")));
        let github =
            json!({"server_url": site.url(), "repository": "acme/app", "token": TOKEN, "sha": base, "run_id": 100});
        let context = json!({"github": github, "secrets": {"SCANSEAL_KEY": site.lab.read("keys/scanseal.key")}});
        let head = json!({"sha": head, "repo": {"full_name": "stranger/app"}});
        let event = json!({"pull_request": {"number": 7, "head": head, "base": {"ref": "main", "sha": base}}});
        let workflow = yaml(workflow);
        let store = site.lab.path(site.lab.fresh("artifacts"));
        let artifacts = Vec::new();
        let shard_results = BTreeMap::new();
        Self { site, workflow, context, attempt: 1, has_environment: false, store, artifacts, shard_results }
            .on("pull_request_target", event)
    }

    /// The audit's workflow that `init` wrote. Each call of its job stands for a run of its own.
    pub(crate) fn scheduled(site: &'a Site) -> Self {
        Self::of(site, &site.lab.git("show main:.github/workflows/scanseal-audit.yml")).on("schedule", json!({}))
    }

    pub(crate) fn on(mut self, name: &str, mut event: Value) -> Self {
        event["repository"] = json!({"id": 42, "default_branch": "main", "private": true});
        self.context["github"]["event_name"] = name.into();
        self.context["github"]["event"] = event;
        self
    }

    /// Where the store keeps what a job uploaded.
    pub(crate) fn artifact(&self, job: &Job) -> PathBuf {
        self.stored(job.outputs["artifact-id"].parse().unwrap())
    }

    /// Its id and its folder.
    pub(crate) fn newest_artifact(&self) -> (usize, PathBuf) {
        let id = self.artifacts.len() - 1;
        (id, self.stored(id))
    }

    /// A job whose machine was lost, so that it set no output.
    pub(crate) fn lose(&mut self, name: &str) {
        self.end_as(name, "failure");
    }

    /// A job that was cancelled before it could hand anything on, or that never started.
    pub(crate) fn end_as(&mut self, name: &str, result: &str) {
        self.context["needs"][name] = json!({"result": result});
    }

    /// A value of the workflow, with its expressions filled in.
    pub(crate) fn value(&self, pointer: &str) -> String {
        fill(self.workflow.pointer(pointer).unwrap(), &self.context)
    }

    pub(crate) fn skips(&self, name: &str) -> bool {
        let job = &self.workflow["jobs"][name];
        let context = self.context_of(job);
        let has_failed = entries(&context["needs"]).any(|(_, need)| need["result"] != "success");
        !runs(&job["if"], has_failed, &context)
    }

    fn context_of(&self, job: &Value) -> Value {
        let mut context = self.context.clone();
        let needs = items(&job["needs"]).map(text_of);
        context["needs"] = needs.map(|need| (need.clone(), self.context["needs"][need].clone())).collect();
        context["env"] = json!(filled(&self.workflow["env"], &context));
        if self.has_environment && job["environment"]["name"] != "scanseal" {
            context["secrets"]["SCANSEAL_KEY"] = Value::Null;
        }
        context
    }

    /// Runs the job that logs the receipts, and then the required check.
    #[track_caller]
    pub(crate) fn gate(&mut self) -> Job {
        self.job("scanseal-log");
        self.job("scanseal")
    }

    /// Runs one job of a matrix. Its outputs replace those of the others.
    #[track_caller]
    pub(crate) fn shard(&mut self, name: &str, number: u64) -> Job {
        assert!(items(&self.workflow["jobs"][name]["strategy"]["matrix"]["shard"]).any(|shard| *shard == number));
        self.context["matrix"] = json!({"shard": number});
        let job = self.job(name);
        self.end_shard(name, number, job.failed);
        job
    }

    pub(crate) fn end_shard(&mut self, name: &str, number: u64, failed: bool) {
        let results = self.shard_results.entry(name.into()).or_default();
        results.insert(number, failed);
        let has_failed = results.values().any(|failed| *failed);
        self.context["needs"][name]["result"] = outcome(has_failed).into();
    }

    /// Runs a job, which must not be one that GitHub would skip. The set-up job runs first, if it has not yet.
    #[track_caller]
    pub(crate) fn job(&mut self, name: &str) -> Job {
        let job = self.workflow["jobs"][name].clone();
        if items(&job["needs"]).any(|need| need == SETUP) && self.context["needs"][SETUP].is_null() {
            self.job(SETUP);
        }
        assert!(job.is_object() && !self.skips(name), "{name} is skipped, which counts as a pass");
        let permissions = job.get("permissions").unwrap_or(&self.workflow["permissions"]);
        self.site.allow_pushes(permissions["contents"] == "write");

        let mut context = self.context_of(&job);
        let variables = filled(&self.workflow["env"], &context);
        let mut runner = Runner { machine: self.site.machine(), job: Job::default(), variables };
        context["github"]["workspace"] = json!(runner.machine.join("work"));
        context["github"]["run_attempt"] = self.attempt.into();
        let failed = self.steps(&job["steps"], &mut context, &mut runner);
        let outputs = filled(&job["outputs"], &context);
        let result = if is_cancelled(&runner.machine) { "cancelled" } else { outcome(failed) };
        self.context["needs"][name] = json!({"outputs": outputs, "result": result});
        Job { failed, outputs, ..runner.job }
    }

    /// Returns whether any failed.
    fn steps(&mut self, steps: &Value, context: &mut Value, runner: &mut Runner) -> bool {
        let mut has_failed = false;
        for step in items(steps) {
            if runs(&step["if"], has_failed || is_cancelled(&runner.machine), context) {
                let (failed, outputs) = self.step(step, context, runner);
                context["steps"][text_of(&step["id"])] = json!({"outputs": outputs, "outcome": outcome(failed)});
                has_failed |= failed && step["continue-on-error"] != true;
            }
        }
        has_failed
    }

    fn step(&mut self, step: &Value, context: &Value, runner: &mut Runner) -> (bool, Variables) {
        let with = filled(&step["with"], context);
        let outer = runner.variables.clone();
        runner.variables.extend(filled(&step["env"], context));
        let ended = match text_of(&step["uses"]).split('@').next().unwrap() {
            "" => self.script(step, context, runner),
            "actions/upload-artifact" => self.upload(&with),
            "actions/download-artifact" => (!self.download(&with), Variables::new()),
            "actions/checkout" => {
                let name = with.get("repository").cloned().unwrap_or_else(|| text_of(&context["github"]["repository"]));
                let checkout = self.site.lab.path(format!("server/{name}"));
                (!copy_files(&checkout, &runner.machine.join("work")), Variables::new())
            }
            "REPLACE--OWNER/scanseal" => self.action("", with, context, runner),
            "REPLACE--OWNER/scanseal/action/setup" => self.action("action/setup", with, context, runner),
            other => panic!("no stand-in for {other}"),
        };
        runner.variables = outer;
        ended
    }

    fn action(&mut self, folder: &str, with: Variables, outer: &Value, runner: &mut Runner) -> (bool, Variables) {
        let folder = self.site.lab.path(COPY).join(folder);
        let action = yaml(&fs::read_to_string(folder.join("action.yml")).unwrap());
        let mut inputs: Variables =
            entries(&action["inputs"]).map(|(name, input)| (name.clone(), fill(&input["default"], outer))).collect();
        for (name, value) in with {
            assert!(inputs.insert(name.clone(), value).is_some(), "the action has no input {name}");
        }
        let mut context = json!({"github": outer["github"], "inputs": inputs});
        context["github"]["action_path"] = json!(folder);
        let failed = self.steps(&action["runs"]["steps"], &mut context, runner);
        let outputs: Variables = entries(&action["outputs"])
            .map(|(name, output)| (name.clone(), fill(&output["value"], &context)))
            .collect();
        runner.job.verdict = outputs.get("verdict").cloned().unwrap_or_default();
        (failed, outputs)
    }

    fn script(&self, step: &Value, context: &Value, runner: &mut Runner) -> (bool, Variables) {
        let script = text_of(&step["run"]);
        assert!(!script.contains("${{"), "an expression is pasted into a script: {script}");
        let [event, output, path] = ["event.json", "output", "path"].map(|name| runner.machine.join(name));
        fs::write(&event, context["github"]["event"].to_string()).unwrap();
        fs::write(&output, "").unwrap();
        let platform = json!({
            "GITHUB_ACTIONS": true, "GITHUB_RUN_ID": "${{ github.run_id }}", "GITHUB_RUN_ATTEMPT": self.attempt, "GITHUB_REPOSITORY_ID": 42,
            "GITHUB_EVENT_NAME": "${{ github.event_name }}", "GITHUB_SERVER_URL": "${{ github.server_url }}",
            "GITHUB_REPOSITORY": "${{ github.repository }}", "GITHUB_SHA": "${{ github.sha }}",
            "GITHUB_EVENT_PATH": event, "GITHUB_OUTPUT": output, "GITHUB_ACTION_PATH": "${{ github.action_path }}",
            "GITHUB_PATH": path, "RUNNER_TEMP": runner.machine.join("tmp"),
        });
        let mut variables = filled(&platform, context);
        variables.extend(runner.variables.clone());
        let added = fs::read_to_string(&path).unwrap_or_default();
        variables.insert("PATH".into(), added.lines().fold(self.site.path(), |path, line| format!("{line}:{path}")));
        let options = if step["shell"] == "bash" { "-eo pipefail" } else { "-e" };
        let done = self.site.bash(&runner.machine, &variables, options, &script);
        runner.job.log += &(done.stdout + &done.stderr);
        (done.code != Some(0), assignments(&fs::read_to_string(output).unwrap()))
    }

    fn stored(&self, id: usize) -> PathBuf {
        self.store.join(id.to_string())
    }

    fn upload(&mut self, with: &Variables) -> (bool, Variables) {
        let is_scheduled = self.context["github"]["event_name"] == "schedule";
        assert!(is_scheduled || !self.artifacts.contains(&with["name"]), "two artifacts are named {}", with["name"]);
        let id = self.artifacts.len();
        if !copy_files(Path::new(&with["path"]), &self.stored(id)) {
            return (false, Variables::new());
        }
        self.artifacts.push(with["name"].clone());
        (false, [("artifact-id".into(), id.to_string())].into())
    }

    /// One artifact is unpacked in the folder itself, and several each under its name.
    fn download(&self, with: &Variables) -> bool {
        let ids: Vec<usize> = match with.get("pattern").and_then(|pattern| pattern.strip_suffix('*')) {
            Some(start) => (0..self.artifacts.len()).filter(|&id| self.artifacts[id].starts_with(start)).collect(),
            None => with["artifact-ids"].split(',').map(|id| id.parse().unwrap()).collect(),
        };
        let folder = |id: usize| Path::new(&with["path"]).join(if ids.len() > 1 { &self.artifacts[id] } else { "" });
        ids.iter().all(|&id| copy_files(&self.stored(id), &folder(id)))
    }
}

fn outcome(failed: bool) -> &'static str {
    if failed { "failure" } else { "success" }
}

fn filled(map: &Value, context: &Value) -> Variables {
    entries(map).map(|(name, value)| (name.clone(), fill(value, context))).collect()
}
