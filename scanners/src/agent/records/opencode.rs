//! The records of `opencode run --format json`. The model gets a tool's `output`, and never its `metadata`.

use serde_json::Value;

use super::{Dialect, Run, file, http_status, owned, search, shell, word};
use crate::transcript::{Ending, Event, text_of};

#[derive(Default)]
pub(super) struct Stream {
    /// What the model has said in this step.
    message: String,
}

impl Dialect for Stream {
    fn is_own(&self, record: &Value) -> bool {
        record["sessionID"].is_string()
    }

    fn read(&mut self, record: &Value, run: &mut Run) {
        let part = &record["part"];
        match word(&record["type"]) {
            "step_start" => run.set_aside(&mut self.message),
            "text" => self.message += word(&part["text"]),
            "tool_use" => tool(word(&part["tool"]), &part["state"], run),
            // No record closes the run, so every step ends it until another follows.
            "step_finish" => self.finish_step(word(&part["reason"]), run),
            "error" => run.end(std::mem::take(&mut self.message), failure(&record["error"])),
            _ => {}
        }
    }

    fn last_words(self) -> String {
        self.message
    }
}

impl Stream {
    fn finish_step(&mut self, reason: &str, run: &mut Run) {
        let mut message = std::mem::take(&mut self.message);
        let ending = match reason {
            "stop" => Ending::Answered(message.clone()),
            "content-filter" => Ending::Declined(message.clone()),
            "length" => Ending::CutOff("it reached its limit of tokens.".into()),
            "tool-calls" => {
                // Words on the way to a tool are no answer.
                run.set_aside(&mut message);
                Ending::CutOff("it stopped after a tool call, as it does when one is not allowed.".into())
            }
            other => Ending::CutOff(format!("its last step ended with `{other}`.")),
        };
        run.end(message, ending);
    }
}

fn tool(name: &str, state: &Value, run: &mut Run) {
    let input = &state["input"];
    let source = match name {
        "read" => file(&input["filePath"], &input["offset"]),
        "bash" => shell(&input["command"], &input["workdir"]),
        "grep" => search(&input["path"]),
        "write" | "edit" | "multiedit" | "apply_patch" | "task" => return run.typed(input),
        _ => return,
    };
    if state["status"] == "completed" {
        run.emit(Event::Given { source, text: text_of(&state["output"]) });
    }
}

fn failure(error: &Value) -> Ending {
    let name = word(&error["name"]);
    let message = owned(&error["data"]["message"]).unwrap_or(name.into());
    match name {
        "ContextOverflowError" | "MessageOutputLengthError" | "MessageAbortedError" => Ending::CutOff(message),
        _ => Ending::Failed { status: http_status(&error["data"]["statusCode"]), message },
    }
}
