//! The certificate's repository and run agree with the receipt's. A missing claim never agrees.

use scanseal_schemas::policy::Identity;
use scanseal_schemas::receipt::{Receipt, Runner};

use super::Certified;

pub(super) fn agree(certified: &Certified, identities: &[&Identity], receipt: &Receipt) -> Result<(), String> {
    let source = claim(&certified.claims.source_repository_uri, "repository")?;
    let scanned = &receipt.repository;
    let home = home(certified).ok_or_else(|| format!("its workflow ran in {source}, on another server"))?;
    // Anyone can call a public reusable workflow, so the workflow's name alone does not say whose run this was.
    let is_allowed =
        |identity: &&Identity| identity.runs_in.as_ref().unwrap_or(&scanned.name).eq_ignore_ascii_case(home);
    if !identities.iter().any(is_allowed) {
        return Err(format!(
            "its workflow ran in {home}, and no [[identity]] lets it sign from there for {}",
            scanned.name
        ));
    }
    // A central workflow's receipt has no server or id, and its certificate holds those of another repository.
    let is_own = home.eq_ignore_ascii_case(&scanned.name);
    if is_own || scanned.server.is_some() {
        same("server", server(&certified.workflow), scanned.server.as_deref())?;
    }
    if is_own {
        let id = claim(&certified.claims.source_repository_identifier, "repository id")?;
        same("repository id", Some(id), scanned.id.as_deref())?;
        pull_request(certified, receipt)?;
    }
    run(certified, source, receipt)
}

/// The name of the repository in which the workflow ran, if that is on the workflow's own server.
pub(super) fn home(certified: &Certified) -> Option<&str> {
    let source = certified.claims.source_repository_uri.as_ref()?;
    source.strip_prefix(server(&certified.workflow)?)?.strip_prefix('/')
}

fn server(url: &str) -> Option<&str> {
    url.match_indices('/').nth(2).map(|(end, _)| &url[..end])
}

/// Only GitHub's `pull_request` events put the number in the certificate.
fn pull_request(certified: &Certified, receipt: &Receipt) -> Result<(), String> {
    let reference = claim(&certified.claims.source_repository_ref, "ref")?;
    match reference.strip_prefix("refs/pull/").and_then(|rest| rest.split('/').next()) {
        Some(number) => same("pull request", Some(number), receipt.pr.map(|pr| pr.to_string()).as_deref()),
        None => Ok(()),
    }
}

fn run(certified: &Certified, source: &str, receipt: &Receipt) -> Result<(), String> {
    let url = claim(&certified.claims.run_invocation_uri, "run")?;
    let run = receipt.run.as_ref().ok_or("it names no CI run")?;
    let unknown = || format!("its certificate's run, {url}, is not one of {source} on GitHub Actions or GitLab CI");
    let parts: Vec<_> = url.strip_prefix(source).ok_or_else(unknown)?.split('/').collect();
    let (unit, signed_in) = match parts[..] {
        // The receipt names the run that triggered this one, of which the certificate says nothing.
        ["", "actions", "runs", _, "attempts", _]
            if certified.claims.build_trigger.as_deref() == Some("workflow_run") =>
        {
            return Ok(());
        }
        ["", "actions", "runs", id, "attempts", attempt] => {
            same("run", Some(id), Some(&run.id))?;
            ("attempt", attempt)
        }
        // GitLab certifies the job, which a receipt holds as its attempt, and not the pipeline.
        ["", "-", "jobs", job] => ("job", job),
        _ => return Err(unknown()),
    };
    let signed_in: u64 = signed_in.parse().map_err(|_| unknown())?;
    // A scan that the signer did not run itself may be from an earlier job.
    if run.attempt == signed_in || (run.attempt < signed_in && receipt.execution.runner != Runner::Signer) {
        return Ok(());
    }
    Err(format!("its certificate's {unit} is {signed_in}, but the receipt's is {}", run.attempt))
}

fn claim<'a>(value: &'a Option<String>, what: &str) -> Result<&'a str, String> {
    value.as_deref().filter(|value| !value.is_empty()).ok_or_else(|| format!("its certificate names no {what}"))
}

fn same(what: &str, certified: Option<&str>, stated: Option<&str>) -> Result<(), String> {
    if certified.is_some() && certified == stated {
        return Ok(());
    }
    let [certified, stated] = [certified, stated].map(|value| value.unwrap_or("missing"));
    Err(format!("its certificate's {what} is {certified}, but the receipt's is {stated}"))
}
