//! SARIF 2.1.0, read as a stream: a result becomes a [`Record`] as soon as it has been parsed.

mod files;
mod model;
mod results;
mod rules;

use scanseal_schemas::receipt::{BoundFile, Contents};
use scanseal_schemas::verdict::Severity;
use serde::Deserialize;

use self::files::Files;
use self::rules::Rules;
use crate::json::{self, text_of};
use crate::known::{Meaning, Notice};
use crate::text::{headline, short};
use crate::{Place, Profile, Record, Tool, canonical_name, profile};

/// What one run of a SARIF log says.
#[derive(Deserialize)]
#[serde(from = "model::Run")]
pub(crate) struct Facts {
    pub(crate) tool: Tool,
    pub(crate) records: Vec<Record>,
    /// Strix's own id for each record that has one, by the record's position.
    pub(crate) strix_ids: Vec<(usize, String)>,
    pub(crate) declared: Vec<Place>,
    pub(crate) lists_every_file: bool,
    pub(crate) unparsed: Vec<Place>,
    pub(crate) has_complaints: bool,
    /// Why the run did not finish. It completes a sentence that starts with the file's name.
    pub(crate) failure: Option<String>,
}

#[derive(Deserialize)]
struct Log {
    version: Option<String>,
    runs: Option<Vec<Facts>>,
}

/// Reads every run of a log. The error completes a sentence that starts with the file's name.
pub(crate) fn read(file: &BoundFile, contents: &dyn Contents) -> Result<Vec<Facts>, String> {
    let log: Log = json::parse(file, contents, "SARIF 2.1.0")?;
    match (log.version, log.runs) {
        (Some(version), _) if !version.starts_with("2.1") => {
            Err(format!("is not SARIF 2.1.0: its version is `{}`", short(&version)))
        }
        (None, None) => Err("is not SARIF 2.1.0: it has neither `version` nor `runs`".into()),
        (_, runs) => Ok(runs.unwrap_or_default()),
    }
}

impl From<model::Run> for Facts {
    fn from(mut run: model::Run) -> Self {
        let name = canonical_name(&run.tool.driver.name.lossy());
        let profile = profile(&name);
        let versions = [&run.tool.driver.semantic_version, &run.tool.driver.version].map(text_of);
        let version = versions.iter().map(|version| version.trim()).find(|version| profile.is_real_version(version));
        let mut facts = Facts {
            tool: Tool { name, version: version.map(short) },
            records: Vec::new(),
            strix_ids: Vec::new(),
            declared: Vec::new(),
            lists_every_file: false,
            unparsed: Vec::new(),
            has_complaints: false,
            failure: None,
        };

        let results = run.results.take();
        let (rules, files) = (Rules::of(&run), Files::of(&run, profile.form));
        for invocation in run.invocations.iter().flatten() {
            facts.add_invocation(invocation, &rules, &files, profile);
        }
        match results {
            Some(results) => results.resolve(&rules, &files, profile, &mut facts),
            None => facts.fail("has a run with no `results`, which is not a clean run".into()),
        }
        if run.external_property_file_references.as_ref().is_some_and(model::ExternalFiles::hold_results) {
            facts.fail("keeps results in other files, which are not read".into());
        }
        if profile.lists_its_rules && rules.is_empty() && facts.records.is_empty() {
            facts.fail(format!("shows that {} loaded no rules", profile.name));
        }
        facts.declared.extend(files.analysis_targets());
        if let Some(metrics) = run.properties.and_then(|bag| bag.metrics).filter(|_| profile.lists_files_in_metrics) {
            facts.lists_every_file = true;
            let names = metrics.0.iter().filter(|name| &*name.0 != b"_totals");
            facts.declared.extend(names.map(|name| Place::of_path(&name.0)));
        }
        facts
    }
}

impl Facts {
    /// The first cause is the most telling one.
    fn fail(&mut self, why: String) {
        self.failure.get_or_insert(why);
    }

    fn add_invocation(&mut self, invocation: &model::Invocation, rules: &Rules, files: &Files, profile: &Profile) {
        let of_execution = invocation.tool_execution_notifications.iter().flatten().map(|notice| (notice, false));
        let of_configuration =
            invocation.tool_configuration_notifications.iter().flatten().map(|notice| (notice, true));
        for (notification, is_about_configuration) in of_execution.chain(of_configuration) {
            let id = notification.descriptor.as_ref().map(|descriptor| text_of(&descriptor.id)).unwrap_or_default();
            let text = notification.message.as_ref().and_then(|message| message.text.as_ref());
            let locations = notification.locations.iter().flatten();
            let notice = Notice {
                id: &id,
                text: text.map_or(&[], |text| &text.0),
                is_error: rules.notification_level(notification) >= Severity::High,
                is_about_configuration,
                places: locations.filter_map(|location| files.resolve(location.place()?)).collect(),
            };
            let text = headline(&String::from_utf8_lossy(notice.text));
            match (profile.meaning_of)(notice) {
                Meaning::Scanned(places) => self.declared.extend(places),
                Meaning::Unparsed(places) => self.unparsed.extend(places),
                Meaning::Failure if text.is_empty() => self.fail(format!("reports the error `{}`", short(&id))),
                Meaning::Failure => self.fail(format!("reports an error: {}", text.trim_end_matches(['.', ':']))),
                Meaning::Nothing => {}
            }
        }
        if invocation.execution_successful == Some(false) {
            self.fail("says that the run failed (`executionSuccessful` is false)".into());
        }
    }
}
