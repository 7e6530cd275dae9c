//! A CI job that can sign with no key.

use std::process::Command;
use std::sync::Arc;

use serde_json::json;

use crate::lab::{Done, Lab, fake};
use crate::stand_in::authority::{Claims, ISSUER, REF, REPOSITORY, REPOSITORY_ID, RUN, TRIGGER, WORKFLOW};
use crate::stand_in::{BEARER, StandIn};

pub(crate) const GITHUB: &str = "https://token.actions.githubusercontent.com";
pub(crate) const SCAN: &str = "https://github.com/acme/ci/.github/workflows/scan.yml@refs/heads/main";

/// The claims of run 100 of acme/app, for pull request 7, with some replaced. An empty value removes a claim.
pub(crate) fn claims(changes: &[(u8, &str)]) -> Claims {
    let usual = [
        (ISSUER, GITHUB),
        (WORKFLOW, SCAN),
        (REPOSITORY, "https://github.com/acme/app"),
        (REF, "refs/pull/7/merge"),
        (REPOSITORY_ID, "42"),
        (TRIGGER, "pull_request"),
        (RUN, "https://github.com/acme/app/actions/runs/100/attempts/1"),
    ];
    let mut claims: Claims = usual.iter().chain(changes).map(|&(number, text)| (number, text.into())).collect();
    claims.retain(|_, text| !text.is_empty());
    claims
}

/// An `[[identity]]` of GitHub's.
pub(crate) fn identity(workflow: &str, more: &str) -> String {
    format!("[[identity]]\nissuer = '{GITHUB}'\nworkflow = '{workflow}'\n{more}\n")
}

pub(crate) struct Job {
    pub(crate) lab: Lab,
    pub(crate) sigstore: Arc<StandIn>,
}

impl Job {
    pub(crate) fn new() -> Self {
        Self::with(claims(&[]))
    }

    pub(crate) fn with(claims: Claims) -> Self {
        let (lab, sigstore) = (Lab::new(), StandIn::start(claims));
        lab.write("root.json", sigstore.authority.trusted_root());
        let pull = json!({"number": 7, "head": {"sha": lab.git("rev-parse pr")}, "base": {"ref": "main"}});
        lab.write("event.json", json!({"pull_request": pull}).to_string());
        Self { lab, sigstore }
    }

    /// The flags that sign with the stand-in.
    pub(crate) fn keyless(&self) -> String {
        let url = &self.sigstore.url;
        format!("--keyless --fulcio-url {url} --timestamp-url {url}/timestamp --trusted-root root.json")
    }

    pub(crate) fn on_github(&self, mut command: Command) -> Command {
        command.envs([
            ("GITHUB_ACTIONS", "true"),
            ("GITHUB_EVENT_NAME", "pull_request"),
            ("GITHUB_EVENT_PATH", "event.json"),
            ("GITHUB_SERVER_URL", "https://github.com"),
            ("GITHUB_REPOSITORY", "acme/app"),
            ("GITHUB_REPOSITORY_ID", "42"),
            ("GITHUB_RUN_ID", "100"),
            ("GITHUB_RUN_ATTEMPT", "1"),
            ("ACTIONS_ID_TOKEN_REQUEST_URL", &format!("{}/token?version=2", self.sigstore.url)),
            ("ACTIONS_ID_TOKEN_REQUEST_TOKEN", BEARER),
        ]);
        command
    }

    /// `run --keyless`, ready to start, that writes to `evidence`. It has a key only if `flags` gives one.
    pub(crate) fn run_command(&self, flags: &str, scanner: &[String]) -> Command {
        let no_key = if flags.contains("--key ") { "" } else { "--key none" };
        self.on_github(self.lab.run_command("evidence", &format!("{} {flags} {no_key}", self.keyless()), scanner))
    }

    pub(crate) fn run(&self, flags: &str) -> Done {
        Done::of(&mut self.run_command(flags, &fake("")))
    }

    /// Verifies `evidence` under a policy.
    pub(crate) fn verify(&self, policy: &str) -> Done {
        self.verify_with(policy, "")
    }

    pub(crate) fn verify_with(&self, policy: &str, flags: &str) -> Done {
        self.lab.verify(&format!(
            "evidence --trusted-key none --trusted-root root.json {} {flags}",
            self.lab.policy(policy)
        ))
    }

    pub(crate) fn paths(&self) -> Vec<String> {
        self.sigstore.requests().into_iter().map(|(path, _)| path).collect()
    }
}
