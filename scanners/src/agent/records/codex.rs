//! Codex's rollout files, one for each agent. Its `--json` stream has whole outputs that the model got only part of.

use std::collections::HashSet;

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::codex_output::{as_sent, printed};
use super::{Dialect, Run, http_status, items, owned, word};
use crate::transcript::{Ending, Event, Items, Source, text_of};

#[derive(Default)]
pub(super) struct Rollout {
    items: Items,
    /// In code mode the model writes JavaScript that runs commands. These calls await what such a program prints.
    programs: HashSet<String>,
    /// What the last program has run, and where.
    commands: Vec<String>,
    folder: String,
    is_sub_agent: bool,
    has_model_spoken: bool,
    last_words: String,
}

impl Dialect for Rollout {
    fn is_own(&self, record: &Value) -> bool {
        record["type"] == "session_meta"
    }

    fn read(&mut self, record: &Value, run: &mut Run) {
        let payload = &record["payload"];
        match word(&record["type"]) {
            "session_meta" => {
                self.is_sub_agent |= payload["source"].is_object();
                run.program.version = owned(&payload["cli_version"]);
            }
            "response_item" => self.item(record, run),
            "event_msg" if payload["item"]["type"] == "CommandExecution" => self.command(&payload["item"]),
            "compacted" => run.emit(Event::Compacted),
            _ if self.is_sub_agent => {}
            "turn_context" => run.program.model = owned(&payload["model"]),
            "event_msg" => {
                if let Some(ending) = ending(payload) {
                    run.end(std::mem::take(&mut self.last_words) + word(&payload["last_agent_message"]), ending);
                }
            }
            _ => {}
        }
    }

    fn last_words(self) -> String {
        self.last_words
    }
}

impl Rollout {
    fn item(&mut self, record: &Value, run: &mut Run) {
        let mut item = record["payload"].clone();
        if let Some(tokens) = record["metadata"]["fallback_token_limit_override"].as_u64()
            && let Some(output) = item.get_mut("output")
        {
            *output = as_sent(output, tokens).into();
        }
        let id = word(&item["call_id"]);
        self.has_model_spoken |= !matches!(word(&item["role"]), "user" | "developer" | "system");
        if !id.is_empty() {
            run.set_aside(&mut self.last_words);
        } else if item["role"] == "assistant" && !self.is_sub_agent {
            self.last_words += &text_of(&item["content"]);
        }
        match (word(&item["type"]), word(&item["name"])) {
            _ if !self.has_model_spoken && !self.is_sub_agent => run.emit(Event::Asked(text_of(&item["content"]))),
            ("custom_tool_call", "exec") => {
                self.commands.clear();
                self.programs.insert(id.into());
                run.typed(&item["input"]);
            }
            ("function_call", "wait") => _ = self.programs.insert(id.into()),
            _ if self.programs.remove(id) => {
                let source = Source::Shell { script: self.commands.join("\n"), folder: self.folder.clone() };
                run.emit(Event::Given { source, text: printed(&text_of(&item["output"])) });
            }
            _ => self.items.event("", &item).into_iter().for_each(|event| run.emit(event)),
        }
    }

    /// Its output is recorded too, but the model gets only what its program prints.
    fn command(&mut self, command: &Value) {
        self.commands.extend(items(&command["command"]).last().map(text_of));
        self.folder =
            percent_decode_str(word(&command["cwd"]).trim_start_matches("file://")).decode_utf8_lossy().into();
    }
}

/// After an error the last event is still `task_complete`.
fn ending(event: &Value) -> Option<Ending> {
    match word(&event["type"]) {
        "task_complete" if event["error"].is_object() => {
            let details = event["error"]["codex_error_info"].as_object().into_iter().flat_map(|info| info.values());
            let status = details.filter_map(|detail| http_status(&detail["http_status_code"])).next();
            Some(Ending::Failed { status, message: text_of(&event["error"]["message"]) })
        }
        "task_complete" => Some(Ending::Answered(text_of(&event["last_agent_message"]))),
        "turn_aborted" => Some(Ending::CutOff(format!("its turn was aborted ({}).", word(&event["reason"])))),
        _ => None,
    }
}

/// The `--json` stream, which tells how a run without a rollout ended.
pub(super) struct Stream {
    is_needed: bool,
    last_message: String,
}

impl Stream {
    pub(super) fn after_rollouts(have_an_ending: bool) -> Self {
        Self { is_needed: !have_an_ending, last_message: String::new() }
    }
}

impl Dialect for Stream {
    fn is_own(&self, record: &Value) -> bool {
        record["type"] == "thread.started"
    }

    fn read(&mut self, record: &Value, run: &mut Run) {
        match word(&record["type"]) {
            _ if !self.is_needed => {}
            "item.completed" if record["item"]["type"] == "agent_message" => {
                run.set_aside(&mut self.last_message);
                self.last_message = text_of(&record["item"]["text"]);
            }
            "turn.completed" => run.emit(Event::Ended(Ending::Answered(std::mem::take(&mut self.last_message)))),
            "turn.failed" => {
                let failure = Ending::Failed { status: None, message: text_of(&record["error"]["message"]) };
                run.end(std::mem::take(&mut self.last_message), failure);
            }
            _ => {}
        }
    }

    fn last_words(self) -> String {
        self.last_message
    }
}
