//! The error rates of the hollow-report check, which `docs/evidence.md` states.
#![allow(clippy::unwrap_used)]

mod support;

use std::fs;

use scanseal_scanners::Narrative;
use support::{folders, hollow, testdata, tree};

#[derive(Default)]
struct Rate {
    total: usize,
    errors: Vec<String>,
}

/// The honest reports that are refused, and the hollow ones that are not.
fn rates(set: &str) -> [Rate; 2] {
    let mut rates = [Rate::default(), Rate::default()];
    for project in folders(&testdata("reports").join(set)) {
        let source = tree(&project.join("source"));
        for (label, rate) in ["honest", "hollow"].into_iter().zip(&mut rates) {
            for (name, text) in tree(&project.join(label)) {
                let report = Narrative::from_markdown(str::from_utf8(&text).unwrap());
                let refusal = report.is_template().or(hollow(&report, &source)).or(report.unfiled_vulnerability(&[]));
                rate.total += 1;
                if refusal.is_some() != (label == "hollow") {
                    rate.errors.push(format!("{}/{label}/{name}: {refusal:?}", project.file_name().unwrap().display()));
                }
            }
        }
    }
    rates
}

#[test]
fn the_docs_state_the_measured_error_rates() {
    let mut rows = Vec::new();
    for set in ["tuning", "held-out", "adversarial"] {
        let [honest, hollow] = rates(set);
        honest.errors.iter().chain(&hollow.errors).for_each(|error| println!("{set}/{error}"));
        let [honest, hollow] = [honest, hollow].map(|rate| format!("{} of {}", rate.errors.len(), rate.total));
        rows.push(format!("| `{set}` | {honest} | {hollow} |"));
    }
    println!("{}", rows.join("\n"));
    let docs = fs::read_to_string(testdata("../docs/evidence.md")).unwrap();
    assert!(rows.iter().all(|row| docs.contains(row)), "docs/evidence.md should have the rows {rows:?}");
}
