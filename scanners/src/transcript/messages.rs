//! Pairs each shell call with its result.

use std::collections::{HashMap, HashSet};

use scanseal_schemas::{Sha256, Sha256Hasher};
use serde_json::Value;

use super::index::Index;
use super::tally::{Command, Tally};

const CHECKPOINT: &str = "<conversation-checkpoint>";
const STILL_RUNNING: &str = "Process running with session ID ";

pub(super) struct Messages<'a> {
    pub(super) tally: Tally<'a>,
    pub(super) has_checkpoint: bool,
    /// Shell calls that await their result, by agent and call id.
    calls: HashMap<(String, String), Command>,
    /// Commands whose later output `write_stdin` collects, by agent and the shell's own session id.
    running: HashMap<(String, String), Command>,
    /// Rows are written again after an agent crashes.
    counted: HashSet<Sha256>,
}

impl<'a> Messages<'a> {
    pub(super) fn new(index: &'a Index<'a>) -> Self {
        let (calls, running) = (HashMap::new(), HashMap::new());
        Self { tally: Tally::new(index), has_checkpoint: false, calls, running, counted: HashSet::new() }
    }

    /// A row that cannot be understood shows nothing, and so earns nothing.
    pub(super) fn add(&mut self, agent: &str, data: &[u8]) {
        let Ok(message) = serde_json::from_slice::<Value>(data) else { return };
        let key = (agent.to_owned(), text(&message["call_id"]));
        match message["type"].as_str() {
            Some("function_call") => self.add_call(key, &message),
            Some("function_call_output") => self.add_result(key, &text(&message["output"])),
            _ => self.has_checkpoint |= message["role"] == "user" && text(&message["content"]).starts_with(CHECKPOINT),
        }
    }

    fn add_call(&mut self, key: (String, String), message: &Value) {
        let arguments: Value = serde_json::from_str(&text(&message["arguments"])).unwrap_or_default();
        let command = match message["name"].as_str() {
            Some("exec_command") => Command { script: text(&arguments["cmd"]), folder: text(&arguments["workdir"]) },
            Some("write_stdin") => {
                let process = (key.0.clone(), text(&arguments["session_id"]));
                let started = self.running.get(&process).cloned().unwrap_or_default();
                let typed = text(&arguments["chars"]);
                // A terminal echoes what is typed into it.
                self.tally.note_typed(&typed);
                if typed.trim().is_empty() { started } else { Command { script: typed, ..started } }
            }
            name => {
                if name == Some("apply_patch") {
                    let patches = arguments.as_object().into_iter().flat_map(|fields| fields.values());
                    patches.for_each(|patch| self.tally.note_typed(&text(patch)));
                }
                self.calls.remove(&key);
                return;
            }
        };
        if command.writes_text() {
            self.tally.note_typed(&command.script);
        }
        self.calls.insert(key, command);
    }

    fn add_result(&mut self, key: (String, String), result: &str) {
        let Some(command) = self.calls.remove(&key) else { return };
        let (header, output) = result.split_once("\nOutput:\n").unwrap_or(("", result));
        let mut hasher = Sha256Hasher::default();
        hasher.field(&command.script).field(&command.folder).field(output);
        if self.counted.insert(hasher.finish()) {
            self.tally.add(&command, output);
        }
        if let Some(process) = header.lines().find_map(|line| line.strip_prefix(STILL_RUNNING)) {
            self.running.insert((key.0, process.trim().into()), command);
        }
    }
}

/// The text of a string, a number, or a list of content parts.
fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) => number.to_string(),
        Value::Array(parts) => parts.iter().map(text).collect::<Vec<_>>().join("\n"),
        Value::Object(part) => part.get("text").map(text).unwrap_or_default(),
        _ => String::new(),
    }
}
