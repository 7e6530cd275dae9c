//! The proof that a receipt is in a log.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Sha256;

words! {
    /// The version of the proof's format.
    ProofFormat {
        V1 = "scanseal.proof/v1",
    }
}

/// An RFC 9162 inclusion proof. It lies beside the receipt, whose signature does not depend on any log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Proof {
    pub schema: ProofFormat,
    /// The leaf's position, counted from 0.
    pub index: u64,
    /// The sibling hashes, from the leaf up.
    pub hashes: Vec<Sha256>,
    /// A C2SP checkpoint, with its signature.
    pub checkpoint: String,
}
