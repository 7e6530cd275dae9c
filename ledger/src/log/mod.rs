//! The log: an RFC 9162 Merkle tree over receipts, and the signed checkpoints that commit to it.

mod checkpoint;
pub mod tree;

use scanseal_schemas::bundle::Bundle;
use scanseal_schemas::proof::{Proof, ProofFormat};
use scanseal_schemas::{Invalid, PublicKey, Sha256};

pub use checkpoint::{Checkpoint, Origin};

const LEAF_VERSION: u8 = 1;

/// A key that can sign checkpoints.
pub trait Sign {
    /// The key that checks its signatures.
    fn public_key(&self) -> &PublicKey;
    /// A signature that [`PublicKey::verifies`] accepts.
    fn sign(&self, message: &[u8]) -> Vec<u8>;
}

/// The hash that stands in the tree for the bundle with these bytes.
pub fn leaf_of(bundle: &[u8]) -> Sha256 {
    tree::leaf_hash(&[&[LEAF_VERSION][..], &Sha256::of(bundle).0].concat())
}

/// The proof for the entry at `index`, from the hashes that `node` looks up. [`check_inclusion`] tells if it holds.
pub fn prove<E>(
    index: u64,
    checkpoint: &Checkpoint,
    node: impl FnMut(tree::Node) -> Result<Sha256, E>,
) -> Result<Proof, E> {
    let hashes = tree::inclusion_path(index, checkpoint.size(), node)?;
    Ok(Proof { schema: ProofFormat::V1, index, hashes, checkpoint: checkpoint.to_string() })
}

/// The checkpoint under which `proof` shows `bundle` to be logged.
///
/// Anyone can write a checkpoint, so this means nothing until the caller has judged its origin and signature.
pub fn check_inclusion(proof: &Proof, bundle: &Bundle) -> Result<Checkpoint, Invalid> {
    let checkpoint = Checkpoint::parse(&proof.checkpoint)?;
    match tree::root_from_path(leaf_of(bundle.bytes()), proof.index, checkpoint.size(), &proof.hashes) {
        Some(root) if root == checkpoint.root() => Ok(checkpoint),
        _ => Err(Invalid("the proof does not lead from this receipt to its checkpoint's root".into())),
    }
}
