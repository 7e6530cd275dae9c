//! The input is tried as a bundle, a statement, a checkpoint, a path and a line of a log.
#![no_main]

use scanseal_ledger::log::Checkpoint;
use scanseal_schemas::bundle::Bundle;
use scanseal_schemas::receipt::Receipt;
use scanseal_schemas::{RepoPath, inert};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = Bundle::parse(bytes.to_vec());
    if let Ok(receipt) = Receipt::from_payload(bytes) {
        assert!(receipt.files.iter().all(|file| RepoPath::new(file.name.as_str()).is_safe()));
        assert_eq!(Receipt::from_payload(&receipt.to_payload()), Ok(receipt));
    }
    let text = String::from_utf8_lossy(bytes);
    if let Ok(checkpoint) = Checkpoint::parse(&text) {
        assert_eq!(Checkpoint::parse(&checkpoint.to_string()).unwrap().root(), checkpoint.root());
    }
    if !bytes.contains(&0) {
        assert_eq!(RepoPath::new(bytes).to_string().parse(), Ok(RepoPath::new(bytes)));
    }
    let shown = inert(&text);
    assert!(!shown.contains(['\n', '\r', '\x1b']) && !shown.contains("##[") && !shown.trim_start().starts_with("::"));
});
