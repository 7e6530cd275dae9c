//! General coding agents as reviewers: what they are asked, what their records say, and what they answer.
//!
//! The signer turns an agent's `records` into events, and the final `message` into an answer file, in `conclude`.
//! The verifier reads only that file, in `kept`, and checks each `quote` against the code.

#[cfg(feature = "transcript")]
mod asides;
#[cfg(feature = "transcript")]
mod conclude;
mod instruction;
pub(crate) mod kept;
#[cfg(feature = "transcript")]
mod message;
#[cfg(feature = "transcript")]
mod planted;
mod quote;
#[cfg(feature = "transcript")]
mod records;

#[cfg(feature = "transcript")]
pub use conclude::conclude;
pub use instruction::{Assignment, Instruction, SCHEMA, line_ranges};
pub use kept::Review;
pub use quote::Quotable;
#[cfg(feature = "transcript")]
pub use records::{Program, RecordReader, is_session_file};
