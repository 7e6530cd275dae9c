//! Runs a merge request pipeline's jobs, with the real scripts of the template.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::{COPY, Job, Site, TOKEN, Variables, assignments, copy_files, entries, items, text_of, yaml};
use crate::lab::project;

const SETUP: &str = "scanseal-setup";

pub(crate) struct Pipeline<'a> {
    site: &'a Site,
    configuration: Value,
    /// The predefined variables, and the project's.
    pub(crate) variables: Variables,
    finished: BTreeMap<String, Job>,
    next_job_id: u32,
}

impl<'a> Pipeline<'a> {
    /// The jobs that `init` wrote.
    pub(crate) fn new(site: &'a Site) -> Self {
        Self::of(site, &site.lab.git("show main:.scanseal/gitlab-ci.yml"))
    }

    pub(crate) fn of(site: &'a Site, text: &str) -> Self {
        let own = yaml(text);
        let include = |key: &str| text_of(&own["include"][0][key]);
        assert_eq!(format!("server/{}.git", include("project")), COPY);
        publish_scripts(site, &include("ref"));
        let mut configuration = yaml(&fs::read_to_string(project(&include("file")[1..])).unwrap());
        merge(&mut configuration, &own);
        let variables = json!({
            "GITLAB_CI": true, "CI_SERVER_URL": site.url(), "CI_PIPELINE_ID": 100, "CI_DEFAULT_BRANCH": "main",
            "CI_PROJECT_PATH": "acme/app", "CI_PROJECT_ID": 42, "CI_COMMIT_SHA": site.lab.git("rev-parse pr"),
            "CI_MERGE_REQUEST_PROJECT_PATH": "acme/app", "CI_MERGE_REQUEST_PROJECT_ID": 42, "CI_MERGE_REQUEST_IID": 7,
            "CI_MERGE_REQUEST_EVENT_TYPE": "detached", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
            "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": "", "CI_COMMIT_BEFORE_SHA": "0".repeat(40),
            "CI_PROJECT_VISIBILITY": "private",
            "CI_JOB_TOKEN": TOKEN, "CI_REGISTRY_PASSWORD": TOKEN, "SCANSEAL_KEY": site.lab.read("keys/scanseal.key"),
        });
        Self {
            site,
            configuration,
            variables: variables_in(&variables, &Variables::new()),
            finished: BTreeMap::new(),
            next_job_id: 500,
        }
    }

    /// From now on it is a scheduled pipeline of the default branch.
    pub(crate) fn schedule(&mut self) {
        self.variables.retain(|name, _| !name.starts_with("CI_MERGE_REQUEST"));
        self.variables.insert("CI_COMMIT_SHA".into(), self.site.lab.git("rev-parse main"));
    }

    /// Where the store keeps what a job uploaded.
    pub(crate) fn artifacts(&self, job: &str) -> PathBuf {
        self.site.lab.path(format!("artifacts/{job}"))
    }

    /// A job that was cancelled or whose machine was lost, so that it uploaded nothing.
    pub(crate) fn lose(&mut self, name: &str) {
        let _ = fs::remove_dir_all(self.artifacts(name));
        self.finished.insert(name.into(), Job { failed: true, ..Job::default() });
    }

    /// Runs the job that logs the receipts, and then the one that verifies them.
    #[track_caller]
    pub(crate) fn gate(&mut self) -> Job {
        self.job("scanseal-log");
        self.job("scanseal")
    }

    /// Runs a job, which must not be one that GitLab would skip. A parallel one is named as in `scan 2/3`.
    #[track_caller]
    pub(crate) fn job(&mut self, name: &str) -> Job {
        let job = self.definition(name.split(' ').next().unwrap());
        if items(&job["needs"]).any(|need| need == SETUP) && !self.finished.contains_key(SETUP) {
            self.job(SETUP);
        }
        let machine = self.site.machine();
        let work = machine.join("work");
        let mut predefined = Variables::new();
        if let Some((index, total)) = name.split_once(' ').and_then(|(_, shard)| shard.split_once('/')) {
            assert_eq!(text_of(&job["parallel"]), total);
            predefined = [("CI_NODE_INDEX".into(), index.into()), ("CI_NODE_TOTAL".into(), total.into())].into();
        }
        let mut variables = variables_in(&self.configuration["variables"], &predefined);
        variables.extend(variables_in(&job["variables"], &predefined));
        // As the docs have it, only that environment gets the token that may push.
        self.site.allow_pushes(job["environment"]["name"] == "scanseal-ledger");
        let cache = self.site.lab.path("cache");
        if job["cache"].is_object() {
            copy_files(&cache, &work);
        }
        assert_eq!(variables["GIT_STRATEGY"], "empty");
        for need in items(&job["needs"]).flat_map(|need| self.names_of(&text_of(need))) {
            assert!(!self.finished[&need].failed || job["rules"][0]["when"] == "always", "{name} is skipped");
            variables.extend(self.finished[&need].outputs.clone());
            copy_files(&self.artifacts(&need), &work);
        }
        variables.extend(self.variables.clone());
        self.next_job_id += 1;
        variables.insert("CI_JOB_ID".into(), self.next_job_id.to_string());

        let lines: Vec<_> = items(&job["before_script"]).chain(items(&job["script"])).map(text_of).collect();
        let done = self.site.bash(&machine, &variables, "-eo pipefail", &lines.join("\n"));
        let failed = done.code != Some(0);
        let dotenv = |file: &str| assignments(&fs::read_to_string(work.join(file)).unwrap_or_default());
        let verdict = dotenv("scanseal.env").remove("SCANSEAL_VERDICT").unwrap_or_default();
        let mut ended = Job { failed, verdict, log: done.stdout + &done.stderr, ..Job::default() };
        for path in items(&job["cache"]["paths"]).map(text_of).filter(|path| work.join(path).exists()) {
            if !failed || job["cache"]["when"] == "always" {
                fs::create_dir_all(cache.join(&path).parent().unwrap()).unwrap();
                fs::copy(work.join(&path), cache.join(&path)).unwrap();
            }
        }
        self.lose(name);
        if !failed || job["artifacts"]["when"] == "always" {
            for path in items(&job["artifacts"]["paths"]).map(text_of) {
                copy_files(&work.join(&path), &self.artifacts(name).join(&path));
            }
            ended.outputs = job["artifacts"]["reports"]["dotenv"].as_str().map(dotenv).unwrap_or_default();
        }
        self.finished.insert(name.into(), ended.clone());
        ended
    }

    /// A job that needs a parallel one needs each of its jobs.
    fn names_of(&self, name: &str) -> Vec<String> {
        match self.definition(name)["parallel"].as_u64() {
            Some(total) => (1..=total).map(|index| format!("{name} {index}/{total}")).collect(),
            None => vec![name.into()],
        }
    }

    /// A job with all that it extends.
    pub(crate) fn definition(&self, name: &str) -> Value {
        let own = &self.configuration[name];
        assert!(own.is_object(), "there is no job {name}");
        let mut job = own["extends"].as_str().map_or(Value::Null, |parent| self.definition(parent));
        merge(&mut job, own);
        job
    }
}

/// Commits what is in the server's copy of scanseal.
fn publish_scripts(site: &Site, branch: &str) {
    for words in [&format!("init -q -b {branch}"), "add .", "commit -q --allow-empty -m Scripts"] {
        site.lab.git(&format!("-C ../{COPY} {words}"));
    }
}

/// Tables are merged, and all else is replaced.
fn merge(base: &mut Value, over: &Value) {
    match base.is_object() && over.is_object() {
        true => entries(over).for_each(|(key, value)| merge(&mut base[key], value)),
        false => *base = over.clone(),
    }
}

fn variables_in(map: &Value, predefined: &Variables) -> Variables {
    let value_of = |variable: &Value| {
        let text = text_of(variable.get("value").unwrap_or(variable));
        let text = predefined.iter().fold(text, |text, (name, value)| text.replace(&format!("${name}"), value));
        assert!(!text.contains('$') || variable["expand"] == false, "GitLab would expand {text}");
        text
    };
    entries(map).map(|(name, variable)| (name.clone(), value_of(variable))).collect()
}
