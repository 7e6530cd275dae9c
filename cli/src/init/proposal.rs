//! The scanners that suit a repository, when none is asked for.

use anyhow::{Result, ensure};
use scanseal_schemas::policy::Patterns;
use scanseal_verifier::render::count;

use super::Scanner;
use super::survey::Survey;

/// None needs a build, a licence or a model. A kind of file goes to the first that reads it.
const CANDIDATES: [(&str, &str); 5] = [
    ("ruff", "Python code"),
    ("zizmor", "GitHub's workflows and actions"),
    ("trivy", "Terraform and Dockerfiles"),
    ("osv-scanner", "known vulnerabilities in dependencies"),
    ("semgrep", "code in many languages"),
];

pub(super) fn scanners_for(survey: &Survey) -> Result<Vec<Scanner>> {
    let mut chosen: Vec<Scanner> = Vec::new();
    for (name, purpose) in CANDIDATES {
        let mut scanner = Scanner::named(name).with_scripts_of(survey)?;
        let is_taken = |glob: &String| chosen.iter().any(|earlier| earlier.globs().contains(glob));
        let own: Vec<_> = scanner.globs().iter().filter(|glob| !is_taken(glob)).cloned().collect();
        scanner.definition.rule.paths = Some(Patterns::try_from(own)?);
        let files: Vec<_> = survey.files.iter().filter(|file| scanner.reads(file)).collect();
        let present: Vec<_> = files.iter().filter(|file| file.is_present).collect();
        let evidence = match (&present[..], files.first()) {
            ([only], _) => only.path.to_string(),
            ([first, rest @ ..], _) => format!("{} and {}", first.path, count(rest.len(), "other file")),
            ([], Some(former)) => format!("{}, in recent history", former.path),
            ([], None) => continue,
        };
        scanner.proposed_for = Some(format!("{purpose} ({evidence})"));
        chosen.push(scanner);
    }
    ensure!(!chosen.is_empty(), "no committed file calls for one of the usual scanners; choose one with --scanner");
    Ok(chosen)
}
