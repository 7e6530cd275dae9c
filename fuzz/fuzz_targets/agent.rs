//! The input is an agent's files, with a NUL between them. Each is read as a session file and as standard output.
#![no_main]

use std::rc::Rc;

use scanseal_scanners::agent::{RecordReader, conclude};
use scanseal_scanners::transcript::{Event, Index, Meter};
use scanseal_schemas::RepoPath;
use scanseal_schemas::policy::definition::OutputFormat;

const CODE: &str = include_str!("../../testdata/recordings/agents/source/src/calc.py");

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for &format in OutputFormat::ALL.iter().filter(|format| format.holds_an_answer()) {
        let mut index = Index::below("/scan/scope".as_ref());
        index.add(&RepoPath::new("src/calc.py"), CODE.as_bytes(), &[0, 1]);
        let mut meter = Meter::over(Rc::new(index));
        let mut endings = Vec::new();
        let mut emit = |event| match event {
            Event::Ended(ending) => endings.push(ending),
            event => meter.add(event),
        };
        let mut reader = RecordReader::new(format, &mut emit);
        for file in bytes.split(|&byte| byte == 0) {
            reader.read_session(file).unwrap();
            reader.read_stdout(file).unwrap();
        }
        let program = reader.finish().unwrap_or_default();
        assert!(meter.exposures().iter().all(|file| file.shown <= file.lines));

        let answer = conclude(format, program, &endings, &|_| Some(CODE.into()), [CODE.into()].into_iter());
        scanseal_fuzz::check_answer(&answer, CODE);
    }
});
