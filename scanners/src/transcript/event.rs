//! What happens in an agent's run, in the same terms for every agent.

use serde::{Deserialize, Serialize};

/// One step of a run. A sub-agent's steps are events like any other.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Event {
    /// The caller's prompt. A diff or a file in it was shown to the model.
    Asked(String),
    /// Text that a model wrote and a tool may hand back: a file, a note, keystrokes, or a sub-agent's task.
    /// It earns nothing when it comes back. A shell's script need not be reported this way as well.
    Typed(String),
    /// A tool's result as the model received it, and not a fuller copy that the agent recorded beside it.
    Given { source: Source, text: String },
    /// Older messages were replaced by a summary.
    Compacted,
    /// Of several endings, the last one holds. A run without any was cut off.
    Ended(Ending),
}

/// The tool that a result came from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Source {
    /// A tool that reads one file. The path is absolute, or relative to the scope. `first_line` counts from 1.
    File { path: String, first_line: Option<u64> },
    /// `folder` is where the script starts: absolute, relative to the scope, or empty for the scope itself.
    Shell { script: String, folder: String },
    /// A search or another tool that prints from files. `path` is the file or folder searched, or empty.
    Search { path: String },
}

/// How a run ended, by the word of the agent's program and not of its model.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    /// The model gave a final message, which may still be a refusal.
    Answered(String),
    /// Words on the way to a tool or to the final message, which may hold a draft of the answer. The run goes on.
    Drafted(String),
    /// What the model gave as its answer, although the run may go on and end with another.
    HandedIn(String),
    /// The program says that the model or its provider refused, whatever these words hold.
    Declined(String),
    /// The program reported an error. `status` is that of the provider's HTTP response.
    Failed { status: Option<u16>, message: String },
    /// A limit on turns, tokens or cost stopped the run.
    CutOff(String),
}
