//! Puts a waiver into the text of a policy, and leaves the rest as it was written.

use std::collections::BTreeSet;
use std::fmt;

use anyhow::Result;
use scanseal_schemas::policy::{Policy, WaiverTable};
use toml_edit::{Array, ArrayOfTables, Datetime, DocumentMut, Item, Table, TableLike, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Edit {
    Added,
    Renewed,
}

/// A valid policy, with its comments and layout.
pub(super) struct PolicyText(DocumentMut);

impl PolicyText {
    pub(super) fn parse(text: &str) -> Result<Self> {
        Policy::parse(text)?;
        Ok(Self(text.parse()?))
    }

    /// The names of its scanners, and of those in its `[[repository]]` blocks, which share its waivers.
    pub(super) fn scanners(&self) -> Vec<&str> {
        let root = self.0.as_table();
        let shared = tables(root, "scanner");
        if shared.is_empty() {
            return Vec::new();
        }
        let of_repositories = tables(root, "repository").into_iter().flat_map(|block| tables(block, "scanner"));
        let names = shared.into_iter().chain(of_repositories).filter_map(|table| text_of(table, "name"));
        names.collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// `expires` is the date as the user spelled it.
    pub(super) fn waive(&mut self, waiver: &WaiverTable, expires: &str) -> Edit {
        let mut edit = Edit::Added;
        for table in self.waivers_mut().into_iter().filter(|table| has_subject_of(&**table, waiver)) {
            set_terms(table, waiver, expires);
            edit = Edit::Renewed;
        }
        if edit == Edit::Added {
            let mut table = subject_table(waiver);
            set_terms(&mut table, waiver, expires);
            self.append(table);
        }
        edit
    }

    fn waivers_mut(&mut self) -> Vec<&mut dyn TableLike> {
        match self.0.get_mut("waiver") {
            Some(Item::ArrayOfTables(tables)) => tables.iter_mut().map(|table| table as _).collect(),
            Some(Item::Value(Value::Array(values))) => {
                values.iter_mut().filter_map(Value::as_inline_table_mut).map(|table| table as _).collect()
            }
            _ => Vec::new(),
        }
    }

    fn append(&mut self, mut table: Table) {
        if let Some(values) = self.0.get_mut("waiver").and_then(Item::as_array_mut) {
            return values.push(table.into_inline_table());
        }
        // Comments at the end of the file are about what precedes them, so the new table goes after them.
        let last_comments = self.0.trailing().as_str().unwrap_or_default().trim_end().to_owned();
        let gap = if last_comments.is_empty() { "\n" } else { "\n\n" };
        self.0.set_trailing("");
        table.decor_mut().set_prefix(last_comments + gap);
        table.set_position(Some(isize::MAX));
        if let Item::ArrayOfTables(tables) = self.0.entry("waiver").or_insert(ArrayOfTables::new().into()) {
            tables.push(table);
        }
    }
}

impl fmt::Display for PolicyText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The tables under a key, whether they are written as `[[key]]` or as `key = [{ … }]`.
fn tables<'a>(parent: &'a dyn TableLike, key: &str) -> Vec<&'a dyn TableLike> {
    match parent.get(key) {
        Some(Item::ArrayOfTables(tables)) => tables.iter().map(|table| table as _).collect(),
        Some(Item::Value(Value::Array(values))) => {
            values.iter().filter_map(Value::as_inline_table).map(|table| table as _).collect()
        }
        _ => Vec::new(),
    }
}

fn text_of<'a>(table: &'a dyn TableLike, key: &str) -> Option<&'a str> {
    table.get(key)?.as_str()
}

/// The keys that say what is waived, `paths` aside.
fn subject_keys(waiver: &WaiverTable) -> [(&'static str, Option<&str>); 4] {
    [
        ("fingerprint", waiver.fingerprint.as_deref()),
        ("scanner", waiver.scanner.as_deref()),
        ("rule", waiver.rule.as_deref()),
        ("package", waiver.package.as_deref()),
    ]
}

fn has_subject_of(table: &dyn TableLike, waiver: &WaiverTable) -> bool {
    let written = table.get("paths").and_then(Item::as_array).into_iter().flatten().filter_map(Value::as_str);
    let wanted = waiver.paths.iter().flat_map(|paths| paths.texts()).map(String::as_str);
    subject_keys(waiver).into_iter().all(|(key, text)| text_of(table, key) == text)
        && BTreeSet::from_iter(written) == BTreeSet::from_iter(wanted)
}

fn subject_table(waiver: &WaiverTable) -> Table {
    let mut table: Table = subject_keys(waiver).into_iter().filter_map(|(key, text)| Some((key, text?))).collect();
    if let Some(paths) = &waiver.paths {
        set(&mut table, "paths", Array::from_iter(paths.texts()).into());
    }
    table
}

/// A renewal with no count keeps the count that is there.
fn set_terms(table: &mut dyn TableLike, waiver: &WaiverTable, expires: &str) {
    if let Some(count) = waiver.count {
        set(table, "count", i64::from(count.get()).into());
    }
    set(table, "reason", waiver.reason.as_str().into());
    set(table, "expires", expires.parse::<Datetime>().map_or_else(|_| expires.into(), Value::from));
}

/// Keeps the comments above the key and after its value.
fn set(table: &mut dyn TableLike, key: &str, mut value: Value) {
    match table.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        None => drop(table.insert(key, value.into())),
    }
}
