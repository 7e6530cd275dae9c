//! A run's rules, from which a result inherits its severity and its words.

use std::collections::HashMap;

use scanseal_schemas::verdict::Severity;

use super::model::{self, Component, Descriptor, Invocation, Message, MessageStrings, Notification, Reference};
use crate::json::{Loose, text_of};
use crate::text::cut;

/// A rule's position: in the driver, or in the extension with this index.
#[derive(Clone, Copy)]
pub(super) struct RuleIndex {
    pub(super) extension: Option<u32>,
    pub(super) rule: Option<u32>,
}

impl RuleIndex {
    pub(super) fn of(reference: &Reference) -> Self {
        let extension = reference.tool_component.as_ref().and_then(|component| component.index.index());
        Self { extension, rule: reference.index.index() }
    }
}

pub(super) struct Rules<'a> {
    tool: &'a model::Tool,
    by_id: HashMap<&'a [u8], &'a Descriptor>,
    notifications: HashMap<&'a [u8], &'a Descriptor>,
    global_templates: HashMap<&'a [u8], &'a [u8]>,
    /// The levels that this run gave to rules in place of their defaults, by rule id.
    overrides: HashMap<&'a [u8], Severity>,
}

impl<'a> Rules<'a> {
    pub(super) fn of(tool: &'a model::Tool, invocations: &[Invocation]) -> Self {
        // The driver comes last, so that its entries replace those of extensions.
        let components = || tool.extensions.iter().chain([&tool.driver]);
        let by_id = |list: fn(&Component) -> &[Descriptor]| {
            components().flat_map(list).map(|descriptor| (id_of(descriptor), descriptor)).collect()
        };
        let mut rules = Self {
            tool,
            by_id: by_id(|component| &component.rules),
            notifications: by_id(|component| &component.notifications),
            global_templates: components().flat_map(|component| templates(&component.global_message_strings)).collect(),
            overrides: HashMap::new(),
        };
        for change in invocations.iter().flat_map(|invocation| invocation.rule_configuration_overrides.iter()) {
            let rule = rules.find(&text_of(&change.descriptor.id), RuleIndex::of(&change.descriptor));
            if let (Some(rule), Some(level)) = (rule, change.configuration.level) {
                let highest = rules.overrides.entry(id_of(rule)).or_insert(level.0);
                *highest = level.0.max(*highest);
            }
        }
        rules
    }

    pub(super) fn is_empty(&self) -> bool {
        self.by_id.is_empty()
    }

    /// Some scanners write one index on every result, so an index counts only if it agrees with the id.
    pub(super) fn find(&self, id: &str, index: RuleIndex) -> Option<&'a Descriptor> {
        let parent_id = id.rsplit_once('/').map_or(id, |(parent, _)| parent);
        let agrees = |rule: &&Descriptor| id.is_empty() || [id, parent_id].map(str::as_bytes).contains(&id_of(rule));
        let named = |id: &str| self.by_id.get(id.as_bytes()).copied().filter(|_| !id.is_empty());
        self.at(index).filter(agrees).or_else(|| named(id)).or_else(|| named(parent_id))
    }

    fn at(&self, index: RuleIndex) -> Option<&'a Descriptor> {
        let component = match index.extension {
            Some(extension) => self.tool.extensions.get(extension as usize)?,
            None => &self.tool.driver,
        };
        component.rules.get(index.rule? as usize)
    }

    pub(super) fn level(&self, rule: &Descriptor) -> Option<Severity> {
        self.overrides.get(id_of(rule)).copied().or_else(|| default_level(rule))
    }

    /// The kind of a notification, by its id or else its index.
    pub(super) fn kind_of(&self, notification: &Notification) -> Option<&'a Descriptor> {
        let reference = notification.descriptor.as_ref()?;
        match &reference.id {
            Some(id) => self.notifications.get(&*id.0).copied(),
            None => self.tool.driver.notifications.get(reference.index.index()? as usize),
        }
    }

    pub(super) fn notification_level(&self, notification: &Notification) -> Severity {
        let inherited = || default_level(self.kind_of(notification)?);
        notification.level.map(|level| level.0).or_else(inherited).unwrap_or(Severity::Medium)
    }

    /// The first `limit` bytes of what a message says. Its template is that of `owner`, or else the tool's.
    pub(super) fn words(&self, message: &Message, owner: Option<&Descriptor>, limit: usize) -> Vec<u8> {
        let template = || {
            let id = message.id.text()?.as_bytes();
            let own = owner.and_then(|owner| templates(&owner.message_strings).find(|(own, _)| *own == id));
            own.map(|(_, text)| text).or_else(|| self.global_templates.get(id).copied())
        };
        wording(message, template(), limit)
    }
}

/// The first `limit` bytes of a message's text, or else of `template`, with its arguments in place of `{0}`.
pub(super) fn wording(message: &Message, template: Option<&[u8]>, limit: usize) -> Vec<u8> {
    let arguments = message.arguments.items();
    let Some(mut rest) = message.text.as_ref().map(|text| &*text.0).or(template) else {
        // With no template to be found, the id and the arguments still tell one message from another.
        let parts: Vec<_> = [&message.id].into_iter().chain(arguments).map(Loose::spelled).collect();
        return cut(parts.join(" ").trim().as_bytes(), limit).to_vec();
    };
    if arguments.is_empty() {
        return cut(rest, limit).to_vec();
    }
    // Empty arguments add nothing, so without this a huge template would be walked for every result.
    rest = cut(rest, 2 * limit);
    let mut words = Vec::new();
    while let Some((&byte, tail)) = rest.split_first().filter(|_| words.len() <= limit) {
        let digits = tail.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let is_placeholder = byte == b'{' && tail.get(digits) == Some(&b'}');
        let argument = || arguments.get(str::from_utf8(&tail[..digits]).ok()?.parse::<usize>().ok()?);
        if let Some(argument) = is_placeholder.then(argument).flatten() {
            words.extend(argument.spelled().bytes());
            rest = &tail[digits + 1..];
        } else {
            words.push(byte);
            let is_doubled_brace = matches!(byte, b'{' | b'}') && tail.first() == Some(&byte);
            rest = &tail[usize::from(is_doubled_brace)..];
        }
    }
    cut(&words, limit).to_vec()
}

fn templates(strings: &MessageStrings) -> impl Iterator<Item = (&[u8], &[u8])> {
    strings.members().iter().filter_map(|(id, content)| Some((&*id.0, &*content.object()?.text.as_ref()?.0)))
}

fn id_of(descriptor: &Descriptor) -> &[u8] {
    descriptor.id.as_ref().map_or(&[], |id| &id.0)
}

fn default_level(descriptor: &Descriptor) -> Option<Severity> {
    Some(descriptor.default_configuration.as_ref()?.level?.0)
}
