//! Trusts the usual test key and no other.

use scanseal_ledger::log::{Checkpoint, Sign as _};
use scanseal_remote::Trust;
use scanseal_schemas::bundle::Bundle;

use crate::receipts::Key;

pub(crate) struct UsualKey(Key);

pub(crate) fn usual() -> UsualKey {
    UsualKey(Key::usual())
}

impl Trust for UsualKey {
    fn receipt(&self, bundle: &Bundle) -> Result<(), String> {
        bundle.is_signed_by(self.0.public_key()).then_some(()).ok_or("unknown signer".into())
    }

    fn checkpoint(&self, checkpoint: &Checkpoint) -> Result<(), String> {
        checkpoint.is_signed_by(self.0.public_key()).then_some(()).ok_or("unknown signer".into())
    }
}
