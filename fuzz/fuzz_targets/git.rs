#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| scanseal_ledger::scope::fuzz_objects(bytes));
