//! Reads what security scanners write: bytes in, facts out. Judging those facts is the verifier's job.

mod command;
mod finish;
mod json;
mod known;
mod locator;
mod outage;
mod place;
mod record;
mod redact;
mod report;
mod sarif;
mod scan;
mod shell;
pub mod strix;
mod text;
#[cfg(feature = "transcript")]
mod transcript;

pub use command::named_by_command;
pub use finish::Finish;
pub use known::{Profile, canonical_name, is_configuration, known, profile};
pub use locator::Locator;
pub use outage::Outage;
pub use place::Place;
pub use record::{Record, finding_set};
pub use redact::redact;
pub use report::{Narrative, Substance};
pub use scan::{Fault, Scan, Tool, is_file_list, kind_of_output, read};
pub use strix::Run;
#[cfg(feature = "transcript")]
pub use transcript::{Wanted, read_transcript};
