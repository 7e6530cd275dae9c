//! The records of four real agents, whose model was scripted, and made-up records for what those lack.
#![cfg(feature = "transcript")]
#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use scanseal_scanners::agent::{RecordReader, conclude};
use scanseal_scanners::transcript::{Event, Index, Meter};
use scanseal_schemas::RepoPath;
use scanseal_schemas::answer::{AnswerFile, Conclusion};
use scanseal_schemas::policy::definition::OutputFormat;
use serde_json::{Value, json};

/// How many lines of each file the model was shown, in the order of their paths, and what is kept of the run.
fn read(format: OutputFormat, sessions: &[String], stdout: &str, files: &[(&str, &str)]) -> (Vec<u64>, AnswerFile) {
    let mut index = Index::below("/scan/scope".as_ref());
    for (path, text) in files {
        index.add(&RepoPath::new(*path), text.as_bytes(), &Vec::from_iter(0..text.lines().count()));
    }
    let mut meter = Meter::over(Rc::new(index));
    let mut endings = Vec::new();
    let mut emit = |event| match event {
        Event::Ended(ending) => endings.push(ending),
        event => meter.add(event),
    };
    let mut reader = RecordReader::new(format, &mut emit);
    sessions.iter().for_each(|session| reader.read_session(session.as_bytes()).unwrap());
    reader.read_stdout(stdout.as_bytes()).unwrap();
    let program = reader.finish().unwrap_or_default();
    let code = |path: &str| files.iter().find(|file| file.0 == path).map(|file| file.1.as_bytes().to_vec());
    (
        meter.exposures().iter().map(|file| file.shown).collect(),
        conclude(format, program, &endings, &code, std::iter::empty()),
    )
}

fn children(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()).collect()
}

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

#[test]
fn every_recording_shows_what_its_model_was_given_and_how_it_ended() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../testdata/recordings/agents");
    let names = ["src/calc.py", "src/cart.py", "src/greet.py"];
    let texts = names.map(|name| fs::read_to_string(root.join("source").join(name)).unwrap());
    let files = Vec::from_iter(names.into_iter().zip(texts.iter().map(String::as_str)));
    let mut cases = 0;
    for program in children(&root).iter().filter(|folder| !folder.ends_with("source")) {
        let format = program.file_name().unwrap().to_str().unwrap().trim_end_matches("-shell").parse().unwrap();
        for case in children(program) {
            let text = |name: &str| fs::read_to_string(case.join(name));
            let sessions = Vec::from_iter(["rollout.jsonl", "chat.jsonl"].map(text).into_iter().flatten());
            let (shown, answer) = read(format, &sessions, &text("stdout.jsonl").unwrap(), &files);
            let name = case.file_name().unwrap().to_str().unwrap();
            let is_codex = format == OutputFormat::Codex;
            let (conclusion, expected) = match name {
                "compaction" if is_codex => (Conclusion::Answered, [0, 2, 0]),
                "honest" | "compaction" | "parallel" => (Conclusion::Answered, [0, 2, 2]),
                "finding" => (Conclusion::Answered, [2, 2, 0]),
                "skipped" | "subagent" | "json-output" => (Conclusion::Answered, [0, 2, 0]),
                // Only Gemini CLI's search prints the lines around a match.
                "search" => (Conclusion::Answered, [0, 2, if format == OutputFormat::GeminiCli { 2 } else { 1 }]),
                "not-printed" => (Conclusion::Answered, [0, 0, 0]),
                "decline" => (Conclusion::Declined, [0, 0, 0]),
                "rate-limit" => (Conclusion::Outage, [0, 0, 0]),
                "max-tokens" => (Conclusion::CutOff, [0, 2, 2]),
                // It stops before it sends the tool's result.
                "max-turns" if format == OutputFormat::GeminiCli => (Conclusion::CutOff, [0, 0, 0]),
                "max-turns" => (Conclusion::CutOff, [0, 2, 0]),
                other => panic!("nothing is expected of {other}"),
            };
            assert_eq!((answer.conclusion, &shown[..]), (conclusion, &expected[..]), "{}", case.display());
            assert_eq!(answer.findings.len(), usize::from(name == "finding"), "{}", case.display());
            assert_eq!(answer.version.is_some(), is_codex || format == OutputFormat::ClaudeCode);
            cases += 1;
        }
    }
    assert!(cases >= 30);
}

const CODE: &str = "def check(token):\n    return token == SECRET\n";

fn claude_call(name: &str, input: Value, result: &str) -> [Value; 2] {
    let call = json!({"type": "tool_use", "id": "1", "name": name, "input": input});
    let result = json!({"type": "tool_result", "tool_use_id": "1", "content": [{"type": "text", "text": result}]});
    [("assistant", call), ("user", result)].map(|(kind, block)| json!({"type": kind, "message": {"content": [block]}}))
}

fn shown_to_claude(stdout: &str) -> u64 {
    read(OutputFormat::ClaudeCode, &[], stdout, &[("a.py", CODE)]).0[0]
}

#[test]
fn a_shell_a_diff_and_the_prompt_count_and_a_models_own_words_do_not() {
    let shown = |records: &[Value]| shown_to_claude(&lines(records));
    let diff = format!(
        "diff --git a/a.py b/a.py\n--- /dev/null\n+++ b/a.py\n@@ -0,0 +1,2 @@\n+{}",
        CODE.replacen('\n', "\n+", 1)
    );
    let prompt = json!({"type": "user", "message": {"content": diff}});
    assert_eq!(shown(&claude_call("Bash", json!({"command": "cat -n a.py"}), CODE)), 2);
    assert_eq!(shown(&claude_call("Bash", json!({"command": "git diff"}), &diff)), 2);
    assert_eq!(shown(std::slice::from_ref(&prompt)), 2);

    let [delegation, report] = claude_call("Agent", json!({"prompt": "Review a.py"}), CODE);
    assert_eq!(shown(&[delegation, prompt, report]), 0);
    let written = claude_call("Write", json!({"file_path": "notes", "content": CODE}), "Done");
    assert_eq!(shown(&[written, claude_call("Bash", json!({"command": "cat notes"}), CODE)].concat()), 0);
}

#[test]
fn output_that_was_put_in_a_file_counts_when_that_is_read() {
    let notice =
        "<persisted-output>\nOutput too large (99KB). Full output saved to: /state/1.txt\n\nPreview (first 2KB):\n";
    let mut command = claude_call("Bash", json!({"command": "cat a.py"}), notice);
    command[1]["tool_use_result"] = json!({"stdout": CODE});
    assert_eq!(shown_to_claude(&lines(&command)), 0);
    let numbered = format!("1\t{}", CODE.replacen('\n', "\n2\t", 1));
    let reading = claude_call("Read", json!({"file_path": "/state/1.txt"}), &numbered);
    assert_eq!(shown_to_claude(&lines(&[command, reading].concat())), 2);
}

#[test]
fn noise_half_an_emoji_and_either_form_of_array_lose_nothing() {
    let records = claude_call("Read", json!({"file_path": "a.py"}), &format!("{CODE}HALF"));
    let array = Value::from(&records[..]);
    for stdout in [format!("[INFO] starting\n{}{{\"cut", lines(&records)), array.to_string(), format!("{array:#}")] {
        assert_eq!(shown_to_claude(&stdout.replace("HALF", "\\ud83d")), 2, "{stdout}");
    }
}

fn rollout(source: Value, output: &str, last_message: &str) -> String {
    let item = |payload: Value| json!({"type": "response_item", "payload": payload, "metadata": {"fallback_token_limit_override": 100}});
    let command =
        json!({"type": "CommandExecution", "command": ["bash", "-c", "cat a.py"], "cwd": "file:///scan/scope"});
    lines(&[
        json!({"type": "session_meta", "payload": {"source": source}}),
        item(json!({"type": "custom_tool_call", "name": "exec", "call_id": "1", "input": "text(await run())"})),
        json!({"type": "event_msg", "payload": {"type": "item_completed", "item": command}}),
        item(json!({"type": "custom_tool_call_output", "call_id": "1", "output": [{"text": output}]})),
        json!({"type": "event_msg", "payload": {"type": "task_complete", "last_agent_message": last_message}}),
    ])
}

#[test]
fn codex_sends_only_the_ends_of_an_output_over_its_budget() {
    // Each line has 20 bytes, and the budget is 400.
    let code: String = (0..100).map(|number| format!("limit_{number:03} = {number:07}\n")).collect();
    let shown =
        |output: &str| read(OutputFormat::Codex, &[rollout("exec".into(), output, "")], "", &[("a.py", &code)]).0[0];
    assert_eq!(shown(&code[..400]), 20);
    assert!((18..=20).contains(&shown(&code)));
    assert!((15..=20).contains(&shown(&json!({"wall_time_seconds": 1, "output": code}).to_string())));
}

#[test]
fn a_sub_agent_of_codex_adds_what_it_read_and_not_how_it_ended() {
    let main = rollout("exec".into(), "", "I will not.");
    let helper = rollout(json!({"subagent": "review"}), CODE, r#"{"finished": true, "files": [], "findings": []}"#);
    let (shown, answer) = read(OutputFormat::Codex, &[main, helper], "", &[("a.py", CODE)]);
    assert_eq!((shown[0], answer.conclusion), (2, Conclusion::Declined));
}

#[test]
fn a_run_that_the_program_calls_refused_or_cut_gives_no_answer_and_keeps_its_findings() {
    let finding = json!({"path": "a.py", "quote": "return", "severity": "high"});
    let answer = json!({"finished": true, "files": [], "findings": [finding]});
    let text = answer.to_string();
    let claude = |block: Value, subtype, stop_reason| {
        let result = json!({"type": "result", "subtype": subtype, "stop_reason": stop_reason});
        (OutputFormat::ClaudeCode, [json!({"type": "assistant", "message": {"content": [block]}}), result])
    };
    let words = json!({"type": "text", "text": text});
    let handed_in = json!({"type": "tool_use", "name": "StructuredOutput", "input": answer});
    let opencode = |reason| {
        let end = json!({"type": "step_finish", "part": {"reason": reason}});
        (OutputFormat::Opencode, [json!({"type": "text", "part": {"text": text}}), end])
    };
    let gemini = [json!({"type": "message", "content": text}), json!({"type": "result", "status": "error"})];
    let message = json!({"type": "item.completed", "item": {"type": "agent_message", "text": text}});
    for ((format, records), conclusion) in [
        (claude(words.clone(), "success", "refusal"), Conclusion::Declined),
        (claude(handed_in, "error_max_structured_output_retries", ""), Conclusion::Declined),
        (claude(words, "success", "max_tokens"), Conclusion::CutOff),
        (opencode("content-filter"), Conclusion::Declined),
        (opencode("length"), Conclusion::CutOff),
        ((OutputFormat::GeminiCli, gemini), Conclusion::Failed),
        ((OutputFormat::Codex, [message, json!({"type": "turn.failed"})]), Conclusion::Failed),
    ] {
        let kept = read(format, &[], &lines(&records), &[]).1;
        assert_eq!((kept.conclusion, kept.finished, kept.findings.len()), (conclusion, false, 1), "{records:?}");
    }
}

#[test]
fn findings_are_kept_when_the_records_just_end_or_the_result_is_empty() {
    let finding = json!({"path": "a.py", "quote": "return", "severity": "high"});
    let text = json!({"finished": true, "files": [], "findings": [finding]}).to_string();
    let claude = json!({"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}});
    let result = |words: &str| json!({"type": "result", "subtype": "success", "result": words});
    let codex = json!({"type": "item.completed", "item": {"type": "agent_message", "text": text}});
    let kept = |format, sessions: &[String], stdout: &[Value]| {
        let answer = read(format, sessions, &lines(stdout), &[]).1;
        assert_eq!(answer.findings.len(), 1, "{stdout:?}");
        answer.conclusion
    };
    for (format, record) in [
        (OutputFormat::ClaudeCode, claude.clone()),
        (OutputFormat::Codex, codex),
        (OutputFormat::GeminiCli, json!({"type": "message", "content": text})),
        (OutputFormat::Opencode, json!({"type": "text", "part": {"text": text}})),
    ] {
        assert_eq!(kept(format, &[], &[record]), Conclusion::CutOff);
    }
    for words in ["", "Done."] {
        assert_eq!(kept(OutputFormat::ClaudeCode, &[], &[claude.clone(), result(words)]), Conclusion::Declined);
    }
    let message = json!({"type": "message", "role": "assistant", "content": [{"text": text}]});
    let rollout = [lines(&[json!({"type": "response_item", "payload": message})])];
    assert_eq!(kept(OutputFormat::Codex, &rollout, &[]), Conclusion::CutOff);
    assert_eq!(kept(OutputFormat::Codex, &rollout, &[json!({"type": "turn.failed"})]), Conclusion::Failed);
}

#[test]
fn an_answer_before_a_tool_call_keeps_its_findings_unless_a_later_answer_revises_it() {
    let answer = |findings| json!({"finished": true, "files": [{"path": "a.py"}], "findings": findings}).to_string();
    let first = answer(json!([{"path": "a.py", "quote": "return", "severity": "high"}]));
    for (last, expected) in
        [("Done.".into(), (Conclusion::Declined, 1)), (answer(json!([])), (Conclusion::Answered, 0))]
    {
        let blocks = json!([{"type": "text", "text": first}, {"type": "tool_use", "name": "TodoWrite"}]);
        let claude = [
            json!({"type": "assistant", "message": {"content": blocks}}),
            json!({"type": "result", "subtype": "success", "result": last}),
        ];
        let codex = [
            json!({"type": "response_item", "payload": {"role": "assistant", "content": [{"text": first}]}}),
            json!({"type": "response_item", "payload": {"type": "function_call", "name": "plan", "call_id": "1"}}),
            json!({"type": "event_msg", "payload": {"type": "task_complete", "last_agent_message": last}}),
        ];
        let message = |text| json!({"type": "item.completed", "item": {"type": "agent_message", "text": text}});
        let codex_stream = [message(&first), message(&last), json!({"type": "turn.completed"})];
        let gemini = [
            json!({"type": "message", "content": first}),
            json!({"type": "tool_use"}),
            json!({"type": "message", "content": last}),
            json!({"type": "result", "status": "success"}),
        ];
        let step = |text, reason| {
            [
                json!({"type": "text", "part": {"text": text}}),
                json!({"type": "step_finish", "part": {"reason": reason}}),
            ]
        };
        for (format, session, stdout) in [
            (OutputFormat::ClaudeCode, String::new(), lines(&claude)),
            (OutputFormat::Codex, lines(&codex), String::new()),
            (OutputFormat::Codex, lines(&codex[..2]), lines(&codex_stream[1..])),
            (OutputFormat::Codex, String::new(), lines(&codex_stream)),
            (OutputFormat::GeminiCli, String::new(), lines(&gemini)),
            (OutputFormat::Opencode, String::new(), lines(&[step(&first, "tool-calls"), step(&last, "stop")].concat())),
        ] {
            let kept = read(format, std::slice::from_ref(&session), &stdout, &[("a.py", CODE)]).1;
            assert_eq!((kept.conclusion, kept.findings.len()), expected, "{session}{stdout}");
        }
    }
}
