//! SARIF 2.1.0, read as a stream: a result becomes a [`Record`](crate::Record) as soon as it has been parsed.

mod bag;
mod files;
mod model;
mod notices;
mod results;
mod rules;

use scanseal_schemas::policy::definition::{Definition, FileList};
use scanseal_schemas::receipt::{BoundFile, Contents};
use serde::Deserialize;

use self::files::Files;
use self::notices::Notices;
use self::results::Results;
use self::rules::Rules;
use crate::budget::{self, Exceeded};
use crate::facts::{Facts, Tool};
use crate::habits::Habits;
use crate::json::{self, List, Loose, text_of};
use crate::place::Place;
use crate::text::short;

type Run = model::Run<Results>;

/// What a run may cost beside its lists: its facts, its tool and a sentence.
const RUN_COST: usize = size_of::<Facts>() + 1024;

#[derive(Deserialize)]
struct Log {
    #[serde(default)]
    version: Loose,
    runs: Option<List<Run>>,
}

/// Whether a JSON file that starts with these bytes is SARIF, of any version.
#[doc(hidden)]
pub fn looks_like_sarif(start: &[u8]) -> bool {
    let outline = json::outline(start);
    // Dropping the NULs lets UTF-16 be searched too.
    let text = String::from_utf8_lossy(start).replace('\0', "");
    let has_runs = outline.keys().any(|key| key == "runs");
    let has_its_keys = ["\"tool\"", "\"ruleId\"", "\"artifactLocation\""].iter().any(|key| text.contains(key));
    outline.text("$schema").is_some_and(|schema| schema.to_ascii_lowercase().contains("sarif"))
        || (has_runs && (has_its_keys || outline.text("version") == Some("2.1.0")))
}

/// Reads every run of a log. The error completes a sentence that starts with the file's name.
pub(crate) fn read(file: &BoundFile, contents: &dyn Contents, habits: &Habits) -> Result<Vec<Facts>, String> {
    let log: Log = match json::parse(file, contents, "SARIF 2.1.0") {
        Ok(log) => log,
        Err(malformed) => {
            // Another version has another shape, and the version is then the cause to name.
            malformed.outline.as_ref().and_then(|outline| outline.text("version")).map_or(Ok(()), check_version)?;
            return Err(malformed.why);
        }
    };
    match (&log.version, &log.runs) {
        (Loose::Null, None) => return Err("is not SARIF 2.1.0: it has neither `version` nor `runs`".into()),
        (Loose::Null, Some(_)) => {}
        (version, _) => check_version(&version.spelled())?,
    }
    log.runs.unwrap_or_default().0.into_iter().map(|run| facts_of(run, habits)).collect()
}

fn check_version(version: &str) -> Result<(), String> {
    if version.starts_with("2.1") {
        Ok(())
    } else {
        Err(format!("is not SARIF 2.1.0: its version is `{}`", short(version)))
    }
}

fn facts_of(mut run: Run, habits: &Habits) -> Result<Facts, String> {
    budget::spend(RUN_COST)?;
    let results = run.results.take();
    let driver = &run.tool.driver;
    let (name, scanner) = habits.of(&driver.name.lossy());
    let versions = [&driver.semantic_version, &driver.version].map(text_of);
    let is_real =
        |version: &&str| !version.is_empty() && !scanner.placeholder_versions.iter().any(|own| own == version);
    let version = versions.iter().map(|version| version.trim()).find(is_real).map(short);
    let mut facts = Facts { tool: Some(Tool { name, version }), scanner: Some(scanner.clone()), ..Facts::default() };

    let rules = Rules::of(&run.tool, &run.invocations);
    let files = Files::of(&run, scanner.locations)?;
    add_listed_files(&run, &files, &scanner, &mut facts)?;
    Notices::new(&run.tool, &rules, &files, &scanner).read(&run.invocations, &mut facts)?;
    let has_results = results.is_some();
    results.unwrap_or_default().resolve(&run.tool, &rules, &files, &scanner, &mut facts)?;

    if run.invocations.iter().any(|invocation| invocation.execution_successful == Some(false)) {
        let cause = facts.skips.first().map(|skip| format!(": {}", skip.clause())).unwrap_or_default();
        facts.fail(|| format!("says that the run failed (`executionSuccessful` is false){cause}"));
    }
    if !has_results {
        facts.fail(|| "has a run with no `results`, which is not a clean run".into());
    }
    if run.external_property_file_references.as_ref().is_some_and(model::ExternalFiles::hold_results) {
        facts.fail(|| "keeps results in other files, which are not read".into());
    }
    if scanner.lists_rules && rules.is_empty() && facts.records.is_empty() {
        facts.fail(|| format!("shows that {} loaded no rules", scanner.name()));
    }
    Ok(facts)
}

/// Adds the files that the run's artifacts and properties list as scanned or as skipped.
fn add_listed_files(run: &Run, files: &Files, scanner: &Definition, facts: &mut Facts) -> Result<(), Exceeded> {
    files.add_artifacts(facts)?;
    let of_invocations = run.invocations.iter().filter_map(|invocation| invocation.properties.object());
    for bag in run.properties.object().into_iter().chain(of_invocations) {
        bag.add_skips(facts)?;
    }
    let metrics = run.properties.object().and_then(|bag| bag.metrics.as_ref());
    if let Some(metrics) = metrics.filter(|_| scanner.file_list == Some(FileList::Metrics)) {
        facts.lists_every_file = true;
        for (name, _) in metrics.members().iter().filter(|(name, _)| &*name.0 != b"_totals") {
            facts.declare(Place::of_path(&name.0))?;
        }
    }
    Ok(())
}
