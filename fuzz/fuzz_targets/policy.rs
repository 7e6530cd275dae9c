#![no_main]

use scanseal_schemas::policy::Policy;
use scanseal_schemas::{RepoPath, decode_text};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(policy) = decode_text(bytes).and_then(|text| Policy::parse(&text)) {
        let policy = policy.for_repository("acme/other");
        let path = RepoPath::new("docs/a.py");
        assert_eq!(policy.scope.exclude.matches(&path), policy.scope.exclude.matching(&path).is_some());
        assert!(policy.ledger_keys().is_ok() && policy.scanners.iter().all(|rule| rule.min_coverage > 0.0));
    }
});
