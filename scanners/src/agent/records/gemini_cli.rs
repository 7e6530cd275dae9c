//! Gemini CLI's chat files hold what the model was sent. Its stream is for display, and tells only how the run ended.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::{Dialect, Run, file, items, owned, search, shell, word};
use crate::text::pattern;
use crate::transcript::{Ending, Event, Source, text_of};

/// One agent's chat file.
#[derive(Default)]
pub(super) struct Chat {
    /// By id. A call is written again whenever its status changes.
    calls: HashMap<String, Source>,
}

impl Dialect for Chat {
    fn is_own(&self, record: &Value) -> bool {
        record["projectHash"].is_string()
    }

    fn read(&mut self, record: &Value, run: &mut Run) {
        match word(&record["type"]) {
            "gemini" => items(&record["toolCalls"]).iter().for_each(|call| self.call(call, run)),
            "user" => items(&record["content"]).iter().for_each(|part| self.part(part, run)),
            _ => {}
        }
    }

    fn last_words(self) -> String {
        // The stream has them.
        String::new()
    }
}

impl Chat {
    fn call(&mut self, call: &Value, run: &mut Run) {
        let arguments = &call["args"];
        let source = match word(&call["name"]) {
            "read_file" => file(&arguments["file_path"], &arguments["start_line"]),
            "run_shell_command" => shell(&arguments["command"], &arguments["dir_path"]),
            "grep_search" | "search_file_content" | "read_many_files" => search(&arguments["dir_path"]),
            "write_file" | "replace" | "invoke_agent" => return run.typed(arguments),
            _ => return,
        };
        self.calls.insert(word(&call["id"]).into(), source);
    }

    fn part(&mut self, part: &Value, run: &mut Run) {
        let response = &part["functionResponse"];
        if word(&part["text"]).contains("<state_snapshot>") {
            run.emit(Event::Compacted);
        }
        let Some(source) = self.calls.remove(word(&response["id"])) else { return };
        let Some(output) = response["response"]["output"].as_str() else { return };
        let text = match source {
            Source::Shell { .. } => output.replacen("Output: ", "", 1),
            _ => output.into(),
        };
        run.emit(Event::Given { source, text });
    }
}

#[derive(Default)]
pub(super) struct Stream {
    /// What the model has said since its last call.
    message: String,
    last_error: String,
}

impl Dialect for Stream {
    fn is_own(&self, record: &Value) -> bool {
        record["type"] == "init" && record["session_id"].is_string()
    }

    fn read(&mut self, record: &Value, run: &mut Run) {
        match word(&record["type"]) {
            "init" => run.program.model = owned(&record["model"]),
            "message" if record["role"] == "user" => run.emit(Event::Asked(text_of(&record["content"]))),
            "message" => self.message += word(&record["content"]),
            "tool_use" => run.set_aside(&mut self.message),
            "error" => self.last_error = text_of(&record["message"]),
            "result" => run.end(self.message.clone(), std::mem::take(self).ending(record)),
            _ => {}
        }
    }

    fn last_words(self) -> String {
        self.message
    }
}

impl Stream {
    fn ending(self, result: &Value) -> Ending {
        static STATUS: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?i)\b(?:code|status)\\*"?:? ?([45][0-9]{2})\b"#));
        if result["status"] == "success" {
            return Ending::Answered(self.message);
        }
        let message = owned(&result["error"]["message"]).unwrap_or(self.last_error);
        if result["error"]["type"] == "FatalTurnLimitedError" {
            return Ending::CutOff(message);
        }
        let status = STATUS.captures(&message).and_then(|found| found[1].parse().ok());
        let is_out_of_quota = word(&result["error"]["type"]).contains("Quota");
        Ending::Failed { status: status.or(is_out_of_quota.then_some(429)), message }
    }
}
