//! Reading large scanner output.

use std::fs;
use std::io::Write;

use anyhow::Result;
use serde_json::json;

use crate::bench::{Bench, CONTEXT, Cost, Job, SEAL};
use crate::scope::files;

const FILES: usize = 200;

pub(crate) fn sarif(bench: &Bench) -> Result<()> {
    bench.pull_request(files(FILES, 4096))?;
    bench.run(&format!("scanseal scope {CONTEXT} --out work"))?;
    let (tenth, whole) = (with_findings(bench, 10_000)?, with_findings(bench, 100_000)?);
    let megabytes = fs::metadata(bench.path("scan.sarif"))?.len() / 1_000_000;
    for (index, command) in ["sign", "verify"].into_iter().enumerate() {
        println!("  {command}, {megabytes} MB of SARIF with 100,000 findings: {}", whole[index]);
        println!("  {}", whole[index].growth_from(tenth[index]));
    }
    Ok(())
}

fn with_findings(bench: &Bench, count: usize) -> Result<[Cost; 2]> {
    let mut log = std::io::BufWriter::new(fs::File::create(bench.path("scan.sarif"))?);
    write!(log, r#"{{"version": "2.1.0", "runs": [{{"tool": {{"driver": {{"name": "fake"}}}}, "results": ["#)?;
    for number in 0..count {
        let uri = format!("src/d{}/f{}.py", number % FILES / 100, number % FILES);
        let region = json!({"startLine": number % 97 + 1, "snippet": {"text": "value = compute(1, 2)\n".repeat(32)}});
        let location = json!({"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}});
        let message =
            json!({"text": format!("Finding {number}: input reaches a sink without being checked on the way.")});
        let result = json!({"ruleId": format!("R{}", number % 50), "level": "note", "message": message, "locations": [location]});
        write!(log, "{}{result}", if number == 0 { "" } else { ",\n" })?;
    }
    write!(log, "]}}]}}")?;
    log.flush()?;
    let sign = Job::new(format!("scanseal sign --work work --sarif scan.sarif --exit-code 0 {SEAL}"), "evidence");
    let verify = format!("scanseal-verify verify evidence {CONTEXT} --trusted-key keys/scanseal.pub --format json");
    bench.compare(3, [sign, Job::new(verify, "")])
}

pub(crate) fn transcript(bench: &Bench) -> Result<()> {
    let (tenth, whole) = (with_transcript(&Bench::new()?, 500)?, with_transcript(bench, 5_000)?);
    println!("  sign, a Strix transcript that shows 5,000 files of 4 KiB: {whole}");
    println!("  {}", whole.growth_from(tenth));
    Ok(())
}

/// A completed run whose agent printed every file.
fn with_transcript(bench: &Bench, count: usize) -> Result<Cost> {
    bench.pull_request(files(count, 4096))?;
    bench.run(&format!("scanseal scope {CONTEXT} --out work"))?;
    let run = bench.path("strix_runs/run");
    fs::create_dir_all(run.join(".state"))?;
    let mut database = rusqlite::Connection::open(run.join(".state/agents.db"))?;
    let rows = database.transaction()?;
    rows.execute("create table agent_messages (id integer primary key, session_id, message_data)", [])?;
    let mut analysis = String::new();
    for (path, content) in files(count, 4096) {
        let (text, arguments) = (String::from_utf8(content)?, json!({"cmd": format!("cat {path}")}).to_string());
        let output = format!("Process exited with code 0\nOutput:\n{text}");
        for message in [
            json!({"type": "function_call", "name": "exec_command", "call_id": path, "arguments": arguments}),
            json!({"type": "function_call_output", "call_id": path, "output": output}),
        ] {
            rows.execute("insert into agent_messages values (null, 'agent', ?)", [message.to_string()])?;
        }
        analysis = format!("`{}` and the lines like it take constants.", text.lines().next().unwrap_or_default());
    }
    rows.commit()?;
    let sections = ["Executive Summary", "Methodology", "Technical Analysis", "Recommendations"];
    let results: serde_json::Map<_, _> =
        sections.iter().map(|title| (title.to_lowercase().replace(' ', "_"), analysis.as_str().into())).collect();
    let target = json!({"type": "local_code", "details": {"target_path": bench.path("work/tree").canonicalize()?}});
    let record = json!({
        "status": "completed", "start_time": jiff::Timestamp::now(), "end_time": jiff::Timestamp::now(),
        "targets_info": [target], "llm_usage": {"requests": count}, "scan_results": results,
    });
    fs::write(run.join("run.json"), record.to_string())?;
    let body: String = sections.iter().map(|title| format!("# {title}\n\n{analysis}\n\n")).collect();
    let heading = "# Security Penetration Test Report\n\n**Generated:** 2027-01-01 00:00:00 UTC\n\n";
    fs::write(run.join("penetration_test_report.md"), format!("{heading}{body}"))?;
    bench.measure(3, Job::new(format!("scanseal sign --work work --strix strix_runs --exit-code 0 {SEAL}"), "evidence"))
}
