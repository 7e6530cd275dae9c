//! A run's rules, from which a result inherits its severity.

use std::collections::HashMap;

use scanseal_schemas::verdict::Severity;

use super::model::{self, Component, Descriptor, Notification, Reference};
use crate::json::text_of;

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
    /// The levels that this run gave to rules in place of their defaults, by rule id.
    overrides: HashMap<&'a [u8], Severity>,
}

impl<'a> Rules<'a> {
    pub(super) fn of(run: &'a model::Run) -> Self {
        // The driver comes last, so that its entries replace those of extensions.
        let components = || run.tool.extensions.iter().flatten().chain([&run.tool.driver]);
        let by_id = |list: fn(&Component) -> &Option<Vec<Descriptor>>| {
            let descriptors = components().flat_map(|component| list(component).iter().flatten());
            descriptors.map(|descriptor| (id_of(descriptor), descriptor)).collect()
        };
        let mut rules = Self {
            tool: &run.tool,
            by_id: by_id(|component| &component.rules),
            notifications: by_id(|component| &component.notifications),
            overrides: HashMap::new(),
        };
        let invocations = run.invocations.iter().flatten();
        for change in invocations.flat_map(|invocation| invocation.rule_configuration_overrides.iter().flatten()) {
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
            Some(extension) => self.tool.extensions.as_ref()?.get(extension as usize)?,
            None => &self.tool.driver,
        };
        component.rules.as_ref()?.get(index.rule? as usize)
    }

    pub(super) fn level(&self, rule: &Descriptor) -> Option<Severity> {
        self.overrides.get(id_of(rule)).copied().or_else(|| default_level(rule))
    }

    pub(super) fn notification_level(&self, notification: &Notification) -> Severity {
        let inherited = || default_level(self.notifications.get(&*notification.descriptor.as_ref()?.id.as_ref()?.0)?);
        notification.level.map(|level| level.0).or_else(inherited).unwrap_or(Severity::Medium)
    }
}

fn id_of(descriptor: &Descriptor) -> &[u8] {
    descriptor.id.as_ref().map_or(&[], |id| &id.0)
}

fn default_level(descriptor: &Descriptor) -> Option<Severity> {
    Some(descriptor.default_configuration.as_ref()?.level?.0)
}
