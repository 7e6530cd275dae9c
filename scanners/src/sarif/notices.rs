//! What a run's notifications mean for the scan.

use std::cell::OnceCell;
use std::collections::HashSet;

use percent_encoding::percent_decode;
use scanseal_schemas::RepoPath;
use scanseal_schemas::policy::Patterns;
use scanseal_schemas::policy::definition::{Channel, Definition};
use scanseal_schemas::verdict::Severity;

use super::files::Files;
use super::model::{self, Invocation, Location, Notification};
use super::rules::Rules;
use crate::admission::{Words, path_like_words};
use crate::budget::Exceeded;
use crate::facts::{Facts, Remark};
use crate::habits::canonical_name;
use crate::message::{MESSAGE_BYTES, rule_for};
use crate::place::{Extent, Place, is_absolute};
use crate::text::cut;

/// The list in which a notification stands.
#[derive(Clone, Copy, PartialEq)]
enum Subject {
    Execution,
    Configuration,
}

pub(super) struct Notices<'a> {
    tool: &'a model::Tool,
    rules: &'a Rules<'a>,
    files: &'a Files<'a>,
    scanner: &'a Definition,
    sources: OnceCell<Sources>,
}

/// What tells a file that the tool scans from one that holds its rules.
struct Sources {
    /// The names of the files that the run lists as scanned, without their folders.
    listed: HashSet<Vec<u8>>,
    /// The files that the built-in scanner of this name reads.
    patterns: Option<Patterns>,
}

impl<'a> Notices<'a> {
    pub(super) fn new(tool: &'a model::Tool, rules: &'a Rules, files: &'a Files, scanner: &'a Definition) -> Self {
        Self { tool, rules, files, scanner, sources: OnceCell::new() }
    }

    pub(super) fn read(&self, invocations: &[Invocation], facts: &mut Facts) -> Result<(), Exceeded> {
        for invocation in invocations {
            for notification in invocation.tool_execution_notifications.iter() {
                self.add(notification, Subject::Execution, facts)?;
            }
            for notification in invocation.tool_configuration_notifications.iter() {
                self.add(notification, Subject::Configuration, facts)?;
            }
        }
        Ok(())
    }

    fn add(&self, notification: &Notification, subject: Subject, facts: &mut Facts) -> Result<(), Exceeded> {
        let kind = self.rules.kind_of(notification);
        let own_id = notification.descriptor.as_ref().and_then(|descriptor| descriptor.id.as_ref());
        let id = own_id.or_else(|| kind?.id.as_ref()).map_or(&[][..], |id| cut(&id.0, MESSAGE_BYTES));
        let message = notification.message.as_ref();
        let words = message.map(|message| self.rules.words(message, kind, MESSAGE_BYTES)).unwrap_or_default();
        let markdown = message.and_then(|message| message.markdown.text()).filter(|_| words.is_empty());
        let text = markdown.map_or(&words[..], |markdown| cut(markdown.as_bytes(), MESSAGE_BYTES));
        let places = self.files.resolve_all(notification.locations.iter().filter_map(Location::place).collect())?;
        let remark = Remark { id, text, places };
        if let Some(rule) = rule_for(self.scanner, Channel::Notice, remark.id, remark.text) {
            return facts.apply(rule, remark);
        }
        let exception = notification.exception.object().and_then(|exception| exception.message.text());
        let with_cause = [text, b"\n", cut(exception.unwrap_or_default().as_bytes(), MESSAGE_BYTES)].concat();
        let remark = Remark { text: with_cause.trim_ascii(), ..remark };
        match self.rules.notification_level(notification) {
            Severity::High | Severity::Critical => self.add_error(remark, subject, facts),
            level => add_lesser(remark, level == Severity::Medium, facts),
        }
    }

    /// An error about one file costs that file its coverage. Any other error, or one in the rules, fails the scan.
    fn add_error(&self, remark: Remark, subject: Subject, facts: &mut Facts) -> Result<(), Exceeded> {
        if !remark.places.iter().any(is_file) {
            facts.fail_for(&remark);
            return Ok(());
        }
        // bandit and eslint report a file that they cannot parse as an error in their configuration.
        if subject == Subject::Configuration && !remark.places.iter().all(|place| self.is_source(place, facts)) {
            facts.fail_for(&remark);
        }
        facts.skip_places_of(remark, Extent::FileOrFolder)
    }

    fn is_source(&self, place: &Place, facts: &Facts) -> bool {
        let sources = self.sources.get_or_init(|| {
            let built_in = Definition::recommended(&canonical_name(&self.tool.driver.name.lossy()));
            Sources {
                listed: facts.declared.iter().map(file_name).collect(),
                patterns: built_in.and_then(|scanner| scanner.rule.paths),
            }
        });
        let name = file_name(place);
        let path = RepoPath::new(&name[..]);
        let is_of_its_kind = sources.patterns.as_ref().is_some_and(|patterns| patterns.matches(&path));
        (sources.listed.contains(&name) || is_of_its_kind) && !self.scanner.is_configured_by(&path)
    }
}

/// A warning in a file or a subfolder costs it its coverage. Anything else does so only if its words admit giving up.
fn add_lesser(remark: Remark, is_warning: bool, facts: &mut Facts) -> Result<(), Exceeded> {
    let text = String::from_utf8_lossy(remark.text);
    let words = Words::of(&text);
    let id = Words::of(&String::from_utf8_lossy(remark.id).replace(['/', '.', '-', '_'], " "));
    let admits = words.admit_giving_up() || words.qualify_a_success() || id.admit_giving_up();
    if !admits {
        if is_warning && !words.are_plain_success() && remark.places.iter().any(has_a_name) {
            facts.skip_places_of(remark, Extent::FileOrSubfolder)?;
        }
        return Ok(());
    }
    if remark.places.iter().any(is_file) {
        return facts.skip_places_of(remark, Extent::FileOrFolder);
    }
    let why = remark.excerpt();
    let names_a_file = path_like_words(&text).next().is_some();
    if names_a_file {
        facts.skip(Some(Place::of_path(remark.text).with_extent(Extent::Sentence)), &why)?;
    }
    // Some tools locate every notice in the scanned folder, and name the file in the text.
    let may_be_the_root = |place: &Place| is_absolute(&place.spelling) || place.spelling.starts_with(b".");
    let is_only_in_text = names_a_file && remark.places.iter().all(may_be_the_root);
    if !remark.places.is_empty() && !is_only_in_text {
        facts.skip_places_of(remark, Extent::FileOrFolder)?;
    } else if (is_warning && words.admit_an_unnamed_skip())
        || (!names_a_file && words.count_of_skipped_files().is_some())
    {
        facts.skip(None, &why)?;
    }
    Ok(())
}

fn has_a_name(place: &Place) -> bool {
    place.spelling.iter().any(|byte| !b"./".contains(byte))
}

fn is_file(place: &Place) -> bool {
    !matches!(&file_name(place)[..], b"" | b"." | b"..")
}

fn file_name(place: &Place) -> Vec<u8> {
    percent_decode(place.spelling.rsplit(|&byte| byte == b'/').next().unwrap_or_default()).collect()
}
