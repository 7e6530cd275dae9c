#![no_main]

use scanseal_scanners::Finish;
use scanseal_schemas::receipt::FileKind;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    scanseal_scanners::looks_like_sarif(bytes);
    scanseal_fuzz::read(&[("files/list.json".into(), FileKind::FileList, bytes)]);
    let scan = scanseal_fuzz::read(&[("files/scan.sarif".into(), FileKind::Sarif, bytes)]);
    let name = scan.tools.first().map_or("unknown", |tool| &tool.name);
    assert!(scan.faults.is_empty() || matches!(scan.finish(name, Some(0)), Finish::Unfinished(_)));
});
