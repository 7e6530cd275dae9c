//! The right scanners ran, in the right versions, as the policy says, under settings that the change did not choose.

use std::collections::BTreeMap;

use scanseal_schemas::manifest::{Entry, Role, SourceClass};
use scanseal_schemas::policy::Policy;
use scanseal_schemas::policy::definition::{Definition, Launch};
use scanseal_schemas::receipt::Receipt;
use scanseal_schemas::verdict::full::{AddedNoteCode, FullNote};
use scanseal_schemas::verdict::{Code, Reason};
use semver::Version;

use crate::facts::{ChangeFacts, Facts, Question, ReceiptFacts, Scan};
use crate::tally::Tally;

/// The listed scanners that have anything to do in a change.
pub fn required_scanners(policy: &Policy, change: &ChangeFacts) -> Vec<String> {
    let names = policy.scanners.iter().map(|rule| rule.name.clone());
    names.filter(|name| has_work(policy, change, name)).collect()
}

pub(crate) fn is_required(facts: &Facts, name: &str) -> bool {
    has_work(facts.policy, &facts.change, name)
}

fn has_work(policy: &Policy, change: &ChangeFacts, name: &str) -> bool {
    let has_a_file = |scanner| change.manifest.files.iter().any(|entry| policy.must_cover(&scanner, entry));
    change.rescans.contains(name) || policy.definition(name).is_some_and(has_a_file)
}

fn duties<'a>(facts: &'a Facts, scanner: &'a Definition) -> impl Iterator<Item = &'a Entry> {
    facts.change.manifest.files.iter().filter(|entry| facts.policy.must_cover(scanner, entry))
}

/// The listed scanners that are required, and are not among those `present`.
pub(crate) fn lacking<'a, T>(facts: &'a Facts, present: &'a BTreeMap<&str, T>) -> impl Iterator<Item = Definition> {
    let is_asked_for = |name: &str| match &facts.question {
        Question::SelfCheck { scanners, .. } => scanners.contains(name),
        Question::Gate(_) | Question::Landed => true,
    };
    let names = facts.policy.scanners.iter().map(|rule| rule.name.as_str());
    let lacking =
        names.filter(move |name| !present.contains_key(name) && is_asked_for(name) && is_required(facts, name));
    lacking.filter_map(|name| facts.policy.definition(name))
}

pub(crate) fn check_required(facts: &Facts, tally: &mut Tally) {
    let hint = "Run its scan job, and give the verifier that job's evidence folder.";
    if facts.policy.scanners.is_empty() {
        tally.reasons.extend(facts.unusable.iter().cloned());
        if facts.receipts.is_empty() && facts.unusable.is_empty() {
            tally.object(Reason::new(Code::ReceiptMissing, "No scanner left a receipt for this change.", hint));
        }
        return;
    }
    // The policy says exactly which receipts are needed, so a folder that a skipped job never made is no fault.
    let (absent, faulty): (Vec<_>, _) =
        facts.unusable.iter().cloned().partition(|why| why.code == Code::ReceiptMissing);
    tally.reasons.extend(faulty);
    let present = facts.receipts.iter().map(|given| (given.receipt.scanner.name.as_str(), ())).collect();
    for scanner in lacking(facts, &present) {
        let is_deleted = |entry: &&Entry| entry.is_gone() && scanner.rule.answers_for(entry);
        let deleted = facts.change.manifest.files.iter().filter(is_deleted);
        let files = duties(facts, &scanner).chain(deleted.filter(|_| facts.change.rescans.contains(scanner.name())));
        let message = format!("There is no trusted receipt from {}, which answers for these files.", scanner.name());
        tally.object(Reason::new(Code::ReceiptMissing, message, hint).about(files.map(|entry| entry.path.clone())));
        tally.reasons.extend(absent.iter().cloned());
    }
}

pub(crate) fn check_listed(facts: &Facts, given: &ReceiptFacts, tally: &mut Tally) {
    let name = &given.receipt.scanner.name;
    if facts.policy.scanner(name).is_none() {
        let listed: Vec<_> = facts.policy.scanners.iter().map(|rule| rule.name.as_str()).collect();
        let hint = "Run a listed scanner, or add a [[scanner]] for this one to the base's policy.";
        let reason = Reason::new(Code::MismatchScanner, "The policy does not list this scanner.", hint);
        tally.object(reason.comparing(listed.join(" or "), name));
    }
}

pub(crate) fn check(scan: &Scan, tally: &mut Tally) {
    let name = scan.name();
    if let Some(other) = scan.tools.iter().find(|tool| !scan.scanner.is_called(&tool.name)) {
        let hint = format!("Run {name}. If that is its name in SARIF, add \"{}\" to its `tool_names`.", other.name);
        let message = "The output is from another scanner than the receipt names.";
        tally.object(Reason::new(Code::MismatchScanner, message, hint).comparing(name, &other.name));
    }
    if !scan.withheld_settings.is_empty() {
        let message = format!(
            "{name} ran without these settings, since it might apply them outside their folder. If it does not, give it \
             `global_configuration = []`."
        );
        tally.note(FullNote::new(AddedNoteCode::ScopeWithheld, message).about(scan.withheld_settings.clone()));
    }
    // A settings file is kept from the change's hands only when the policy lists the scanner.
    let message = format!("{name} could take its settings from a file that this change edits.");
    if !scan.edited_settings.is_empty() {
        let hint = format!(
            "List a [[scanner]] named \"{name}\" in the base's policy, with its `configuration` if it is not built in; it then gets the base's version."
        );
        tally.object(Reason::new(Code::MismatchScope, &message, hint).about(scan.edited_settings.clone()));
    }
    let given = scan.manifest.files.iter().filter(|entry| matches!(entry.role, Role::Admitted | Role::Context));
    let suspects = given.filter(|entry| entry.is_changed() && looks_like_settings_of(&scan.scanner, entry));
    let suspects: Vec<_> = suspects.map(|entry| entry.path.clone()).collect();
    if scan.scanner.configuration.is_none() && scan.manifest.rules > 1 && !suspects.is_empty() {
        let hint = format!(
            "In the base's policy, list the settings files of the [[scanner]] named \"{name}\" as its `configuration`; \
             it then gets the base's version. If it has none, write `configuration = []`."
        );
        tally.object(Reason::new(Code::MismatchScope, message, hint).about(suspects));
    }
}

/// Whether a file is named as tools name their settings: `.NAMErc`, `NAME.config.js`, `.config/NAME/a.toml`, or at the
/// root `NAME.toml`. Elsewhere a plain name means little, as `locales/security.json` shows.
fn looks_like_settings_of(scanner: &Definition, entry: &Entry) -> bool {
    const MARKS: [&str; 5] = ["rc", "ignore", "conf", "config", "baseline"];
    let path = format!("/{}", entry.path).to_lowercase();
    let (folder, file_name) = path.rsplit_once('/').unwrap_or_default();
    let is_in_a_usual_place = folder.is_empty() || folder.contains("config");
    let is_code = entry.class == SourceClass::Code;
    let is_named_after = |name: &String| {
        let is_its_file = file_name.trim_start_matches('.').strip_prefix(name.as_str()).is_some_and(|ending| {
            // `lint.config.js` holds settings, and `lint_config.py` is ordinary code.
            let separators = if is_code { &['.'][..] } else { &['.', '-', '_'] };
            let is_marked = ending.split(separators).any(|word| MARKS.contains(&word));
            let is_whole_name =
                !ending.starts_with(char::is_alphanumeric) || ending.starts_with("rc") || ending.starts_with("ignore");
            let is_plain_data = is_in_a_usual_place && !is_code && !ending.is_empty();
            is_whole_name && (is_marked || file_name.starts_with('.') || is_plain_data)
        });
        is_its_file || path.contains(&format!("/.{name}/")) || (!is_code && path.contains(&format!("config/{name}/")))
    };
    entry.class != SourceClass::Workflow && scanner.tool_names.iter().any(is_named_after)
}

/// How it was run is the policy's choice. How its output is read is the verifier's, and is not compared.
pub(crate) fn check_method(scan: &Scan, tally: &mut Tally) {
    let scanner = &scan.scanner;
    let method = &scan.observed.method;
    // A newer scanseal may have other built-in probes, which must not undo an old scan.
    let are_both_built_in = scanner.has_built_in_probes && method.has_built_in_probes;
    let differences = [
        ("command", scanner.states_command && method.launch != scanner.launch.as_ref().map(Launch::digest)),
        ("sees", method.sees != scanner.sees),
        ("configuration", method.configuration != scanner.stated_configuration()),
        ("probes", method.probes != scanner.probes && !are_both_built_in),
    ];
    for (key, _) in differences.into_iter().filter(|(_, differs)| *differs) {
        let message = format!("{} was not run with the policy's `{key}`.", scanner.name());
        let hint = "Scan again with `scanseal check`, under the policy that the verifier uses.";
        tally.object(Reason::new(Code::MismatchScanner, message, hint));
    }
}

pub(crate) fn check_version(receipt: &Receipt, scan: &Scan, tally: &mut Tally) {
    let Some(wanted) = &scan.scanner.rule.versions else { return };
    let of_last_try = scan.tools.iter().filter(|tool| tool.is_of_last_try);
    let mut versions: Vec<_> = of_last_try.filter_map(|tool| tool.version.as_deref()).collect();
    if versions.is_empty() {
        versions.push(receipt.scanner.version.as_deref().unwrap_or("unknown"));
    }
    let is_accepted = |text: &&str| parse_version(text).is_some_and(|found| wanted.matches(&found));
    if let Some(wrong) = versions.into_iter().find(|text| !is_accepted(text)) {
        let message = format!("The policy does not accept this version of {}.", scan.name());
        let hint = "Install an accepted version. If the scanner does not state its own, give --scanner-version.";
        tally.object(Reason::new(Code::MismatchScanner, message, hint).comparing(wanted, wrong));
    }
}

/// Scanners write `v1.2`, `1.2.3.4` and `1.2.3-1+b2`, so only the leading numbers are compared.
pub fn parse_version(text: &str) -> Option<Version> {
    let digits = text.trim().trim_start_matches('v').split(|c: char| !c.is_ascii_digit() && c != '.').next()?;
    let mut numbers = digits.split('.').map_while(|number| number.parse().ok());
    Some(Version::new(numbers.next()?, numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)))
}
