//! Turns each agent's own records into events. A record that is not understood shows nothing.
//!
//! All four programs only ever append to their records, also when they compact a conversation. So these are read once,
//! after the run.

mod claude_code;
mod codex;
mod codex_output;
mod gemini_cli;
mod opencode;
mod split;

use std::io::{self, Read};
use std::path::Path;

use scanseal_schemas::policy::definition::OutputFormat;
use serde_json::Value;

use super::message::{NoAnswer, answer_in};
use crate::transcript::{Ending, Event, Source, text_of};

pub(super) const RECORDS_END_EARLY: &str = "its records end before the run does.";

/// What a program's records say about it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Program {
    pub version: Option<String>,
    pub model: Option<String>,
}

/// Whether the program keeps what its model was given in this file below `{state}`.
pub fn is_session_file(format: OutputFormat, path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(".jsonl")
        && match format {
            OutputFormat::Codex => name.starts_with("rollout-"),
            OutputFormat::GeminiCli => path.iter().any(|folder| folder == "chats"),
            _ => false,
        }
}

/// Reads the records of one run: its session files, oldest first, and then its standard output.
pub struct RecordReader<'a> {
    format: OutputFormat,
    run: Run<'a>,
}

impl<'a> RecordReader<'a> {
    pub fn new(format: OutputFormat, emit: &'a mut dyn FnMut(Event)) -> Self {
        Self { format, run: Run { emit, program: Program::default(), has_records: false, has_ended: false } }
    }

    pub fn read_session(&mut self, input: impl Read) -> io::Result<()> {
        match self.format {
            OutputFormat::Codex => self.read(input, codex::Rollout::default()),
            OutputFormat::GeminiCli => self.read(input, gemini_cli::Chat::default()),
            _ => Ok(()),
        }
    }

    pub fn read_stdout(&mut self, input: impl Read) -> io::Result<()> {
        match self.format {
            OutputFormat::ClaudeCode => self.read(input, claude_code::Stream::default()),
            OutputFormat::Codex => self.read(input, codex::Stream::after_rollouts(self.run.has_ended)),
            OutputFormat::GeminiCli => self.read(input, gemini_cli::Stream::default()),
            OutputFormat::Opencode => self.read(input, opencode::Stream::default()),
            OutputFormat::Sarif | OutputFormat::Strix => Ok(()),
        }
    }

    /// `None` if nothing that was read is a record of this program.
    pub fn finish(self) -> Option<Program> {
        self.run.has_records.then_some(self.run.program)
    }

    fn read(&mut self, input: impl Read, mut dialect: impl Dialect) -> io::Result<()> {
        split::for_each_record(input, |record| {
            self.run.has_records |= dialect.is_own(record);
            dialect.read(record, &mut self.run);
        })?;
        // Not through `end`, so that the next file may still say why the run stopped.
        if let Some(words) = Some(dialect.last_words()).filter(|words| !words.is_empty()) {
            (self.run.emit)(Event::Ended(Ending::Answered(words)));
            (self.run.emit)(Event::Ended(Ending::CutOff(RECORDS_END_EARLY.into())));
        }
        Ok(())
    }
}

/// The records of one file.
trait Dialect {
    /// Whether only this program writes such a record.
    fn is_own(&self, record: &Value) -> bool;
    fn read(&mut self, record: &Value, run: &mut Run);
    /// What the model has said since its last call, if no ending has followed.
    fn last_words(self) -> String;
}

struct Run<'a> {
    emit: &'a mut dyn FnMut(Event),
    program: Program,
    has_records: bool,
    has_ended: bool,
}

impl Run<'_> {
    fn emit(&mut self, event: Event) {
        self.has_ended |= matches!(event, Event::Ended(_));
        (self.emit)(event);
    }

    /// Ends the run. The model's last words go first, since they may hold findings.
    fn end(&mut self, last_words: String, ending: Ending) {
        if !last_words.is_empty() {
            let has_answer = matches!(&ending, Ending::Answered(message) if answer_in(message).is_ok());
            self.emit(Event::Ended(if has_answer {
                Ending::Drafted(last_words)
            } else {
                Ending::Answered(last_words)
            }));
        }
        self.emit(Event::Ended(ending));
    }

    /// Takes the words that the model goes on from. An answer among them is kept, since none may follow it.
    fn set_aside(&mut self, words: &mut String) {
        let words = std::mem::take(words);
        if !matches!(answer_in(&words), Err(NoAnswer::Absent)) {
            // Not through `emit`, since the run has not ended.
            (self.emit)(Event::Ended(Ending::Drafted(words)));
        }
    }

    /// Notes all the text in a tool's input as the model's own.
    fn typed(&mut self, input: &Value) {
        match input {
            Value::String(text) => self.emit(Event::Typed(text.clone())),
            Value::Array(items) => items.iter().for_each(|item| self.typed(item)),
            Value::Object(members) => members.values().for_each(|member| self.typed(member)),
            _ => {}
        }
    }
}

fn file(path: &Value, first_line: &Value) -> Source {
    Source::File { path: text_of(path), first_line: first_line.as_u64().map(|line| line.max(1)) }
}

fn shell(script: &Value, folder: &Value) -> Source {
    Source::Shell { script: text_of(script), folder: text_of(folder) }
}

fn search(path: &Value) -> Source {
    Source::Search { path: text_of(path) }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn word(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn owned(value: &Value) -> Option<String> {
    value.as_str().map(String::from)
}

fn http_status(value: &Value) -> Option<u16> {
    value.as_u64()?.try_into().ok()
}
