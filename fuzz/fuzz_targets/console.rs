#![no_main]

use std::io::BufReader;
use std::sync::LazyLock;

use scanseal_scanners::read_console;
use scanseal_schemas::policy::definition::Definition;

static SCANNER: LazyLock<Definition> = LazyLock::new(|| Definition::named("zizmor"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let locator = scanseal_fuzz::locator();
    let whole = read_console(bytes, &SCANNER, &locator).unwrap();
    let in_pieces = read_console(BufReader::with_capacity(7, bytes), &SCANNER, &locator).unwrap();
    assert_eq!(whole, in_pieces);
});
