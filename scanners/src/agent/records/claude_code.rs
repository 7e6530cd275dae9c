//! Claude Code's `stream-json`. The model gets a result's `content`, and never the fuller `tool_use_result` beside it.

use std::collections::HashMap;

use serde_json::Value;

use super::{Dialect, Run, file, http_status, items, owned, search, shell, word};
use crate::transcript::{Ending, Event, Source, text_of};

#[derive(Default)]
pub(super) struct Stream {
    /// Calls that await their result, by id. Sub-agents' calls are among them.
    calls: HashMap<String, Source>,
    /// The commands whose long output was put in a file, by that file's path.
    saved_outputs: HashMap<String, Source>,
    has_model_spoken: bool,
    /// What the model has said, or handed in as its answer, since it last used another tool.
    last_words: String,
}

impl Dialect for Stream {
    fn is_own(&self, record: &Value) -> bool {
        record["session_id"].is_string() && matches!(word(&record["type"]), "system" | "assistant" | "result")
    }

    fn read(&mut self, record: &Value, run: &mut Run) {
        let content = &record["message"]["content"];
        match (word(&record["type"]), word(&record["subtype"])) {
            ("system", "init") => {
                run.program.version = owned(&record["claude_code_version"]);
                run.program.model = owned(&record["model"]);
            }
            ("system", "compact_boundary") => run.emit(Event::Compacted),
            ("assistant", _) => {
                self.has_model_spoken = true;
                if record["parent_tool_use_id"].is_null() {
                    items(content).iter().for_each(|block| self.note_words(block, run));
                }
                items(content).iter().filter(|block| block["type"] == "tool_use").for_each(|call| self.call(call, run));
            }
            // Later messages in the user's name are summaries and sub-agents' tasks, which a model wrote.
            ("user", _) if !self.has_model_spoken => run.emit(Event::Asked(text_of(content))),
            ("user", _) => {
                // The model has ended its turn, and is told to go on: to repeat its answer through the tool, for one.
                let is_text = content.is_string() || content[0]["type"] == "text";
                if is_text && record["parent_tool_use_id"].is_null() {
                    run.emit(Event::Ended(Ending::HandedIn(self.last_words.clone())));
                }
                items(content).iter().for_each(|block| self.result(block, run));
            }
            ("result", _) if record["parent_tool_use_id"].is_null() => {
                run.end(std::mem::take(&mut self.last_words) + &text_of(&record["result"]), ending(record));
            }
            _ => {}
        }
    }

    fn last_words(self) -> String {
        self.last_words
    }
}

impl Stream {
    fn note_words(&mut self, block: &Value, run: &mut Run) {
        match word(&block["type"]) {
            "text" => self.last_words += word(&block["text"]),
            "tool_use" if block["name"] == "StructuredOutput" => {
                let answer = block["input"].to_string();
                self.last_words += &answer;
                run.emit(Event::Ended(Ending::HandedIn(answer)));
            }
            "tool_use" => run.set_aside(&mut self.last_words),
            _ => {}
        }
    }

    fn call(&mut self, call: &Value, run: &mut Run) {
        let input = &call["input"];
        let source = match word(&call["name"]) {
            "Read" => {
                let saved = self.saved_outputs.get(word(&input["file_path"])).cloned();
                saved.unwrap_or_else(|| file(&input["file_path"], &input["offset"]))
            }
            "Bash" => shell(&input["command"], &Value::Null),
            "Grep" => search(&input["path"]),
            "Write" | "Edit" | "MultiEdit" | "NotebookEdit" | "Task" | "Agent" => return run.typed(input),
            _ => return,
        };
        self.calls.insert(word(&call["id"]).into(), source);
    }

    fn result(&mut self, block: &Value, run: &mut Run) {
        let Some(source) = self.calls.remove(word(&block["tool_use_id"])) else { return };
        // A command that fails has still shown what it printed.
        if block["is_error"] == true && !matches!(source, Source::Shell { .. }) {
            return;
        }
        let text = text_of(&block["content"]);
        let notice = text.strip_prefix("<persisted-output>").and_then(|rest| rest.trim_start().lines().next());
        if let Some((_, path)) = notice.and_then(|line| line.split_once("saved to: ")) {
            self.saved_outputs.insert(path.trim().into(), source.clone());
        }
        run.emit(Event::Given { source, text });
    }
}

/// After an error of the API, `subtype` is still `success`.
fn ending(result: &Value) -> Ending {
    let subtype = word(&result["subtype"]);
    let said = [text_of(&result["result"]), text_of(&result["errors"])].into_iter().find(|text| !text.is_empty());
    match (subtype, word(&result["stop_reason"])) {
        ("error_max_turns" | "error_max_budget_usd", _) => Ending::CutOff(said.unwrap_or(subtype.into())),
        (_, "max_tokens" | "model_context_window_exceeded") => Ending::CutOff("it reached its limit of tokens.".into()),
        ("error_max_structured_output_retries", _) | (_, "refusal") => Ending::Declined(said.unwrap_or_default()),
        _ if subtype != "success" || result["is_error"] == true => {
            Ending::Failed { status: http_status(&result["api_error_status"]), message: said.unwrap_or(subtype.into()) }
        }
        _ if result["structured_output"].is_object() => Ending::Answered(result["structured_output"].to_string()),
        _ => Ending::Answered(said.unwrap_or_default()),
    }
}
