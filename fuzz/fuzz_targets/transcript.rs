//! The input is a shell command, its output and a changed file, with a NUL between them.
#![no_main]

use scanseal_scanners::{Wanted, read_transcript};
use scanseal_schemas::RepoPath;
use serde_json::json;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let [command, output, file] = text.splitn(3, '\0').collect::<Vec<_>>()[..] else { return };
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("agents.db");
    let database = rusqlite::Connection::open(&path).unwrap();
    let set_up =
        "pragma synchronous = off; create table agent_messages (id integer primary key, session_id, message_data)";
    database.execute_batch(set_up).unwrap();
    let arguments = json!({"cmd": command}).to_string();
    for message in [
        json!({"type": "function_call", "name": "exec_command", "call_id": "1", "arguments": arguments}),
        json!({"type": "function_call_output", "call_id": "1", "output": output}),
    ] {
        database.execute("insert into agent_messages values (null, 'agent', ?)", [message.to_string()]).unwrap();
    }
    drop(database);
    let wanted = [Wanted { path: RepoPath::new("src/a.py"), lines: file.lines().map(Vec::from).collect() }];
    let transcript = read_transcript(&path, "", &wanted).unwrap();
    assert!(transcript.files.iter().all(|file| file.shown <= file.lines && (file.shown == 0 || !output.is_empty())));
});
