//! Random changes, judged beside a plain model: a file has as many new findings of a statement as it has gained copies.

use std::collections::BTreeMap;

use fastrand::Rng;
use scanseal_schemas::verdict::Class;

use crate::sketch::{ABSENT, Expect, NEW, Sketch};

const SEEDS: u64 = 600;
/// Some share their first line, which is all that the scanner flags.
const STATEMENTS: [&str; 10] = [
    "eval(a)",
    "eval(b)",
    "eval(a )",
    "x = eval(a)",
    "eval(\na,\n)",
    "eval(\nb,\n)",
    "eval(\na,\n')',\n)",
    "x = 1",
    "print(\na,\n)",
    "",
];

#[derive(Clone, Debug)]
struct File {
    name: String,
    /// Its name at the merge base.
    origin: Option<String>,
    /// Each with its indentation.
    statements: Vec<(&'static str, usize)>,
    ending: &'static str,
}

impl File {
    fn random(name: &str, rng: &mut Rng) -> Self {
        let statements = (0..rng.usize(1..7)).map(|_| (rng.choice(STATEMENTS).unwrap(), 0)).collect();
        Self { name: name.into(), origin: Some(name.into()), statements, ending: "\n" }
    }

    fn text(&self) -> String {
        let lines = self.statements.iter().flat_map(|&(text, depth)| text.split('\n').map(move |line| (line, depth)));
        lines.map(|(line, depth)| ["  ".repeat(depth).as_str(), line, self.ending].concat()).collect()
    }

    fn statement_at(&self, line: u64) -> &'static str {
        let mut by_line = self.statements.iter().flat_map(|&(text, _)| text.split('\n').map(move |_| text));
        by_line.nth(line as usize - 1).unwrap()
    }

    fn copies_of(&self, statement: &str) -> usize {
        self.statements.iter().filter(|(text, _)| *text == statement).count()
    }
}

/// Moves, swaps or indents statements within a file, changes its line endings, or renames it.
fn rearrange(files: &mut [File], rng: &mut Rng) {
    let file = &mut files[rng.usize(..files.len())];
    let from = rng.usize(..file.statements.len());
    let to = rng.usize(..file.statements.len());
    match rng.usize(..5) {
        0 => file.statements.swap(from, to),
        1 => {
            let moved = file.statements.remove(from);
            file.statements.insert(to, moved);
        }
        2 => file.statements[from].1 = rng.usize(..4),
        3 => file.ending = rng.choice(["\n", "\r\n"]).unwrap(),
        _ => file.name = format!("moved/{}", file.name),
    }
}

/// Edits, copies or removes a statement, swaps two between files, or copies a file.
fn rewrite(files: &mut Vec<File>, rng: &mut Rng) {
    let one = rng.usize(..files.len());
    let other = rng.usize(..files.len());
    let from = rng.usize(..files[one].statements.len());
    let to = rng.usize(..files[other].statements.len());
    let statement = files[one].statements[from];
    match rng.usize(..5) {
        0 => files[one].statements[from].0 = rng.choice(STATEMENTS).unwrap(),
        1 => files[other].statements.insert(to, statement),
        2 => files[one].statements[from] = std::mem::replace(&mut files[other].statements[to], statement),
        3 => files[one].statements[from].0 = "pass",
        _ => files.push(File { name: format!("copy{}.py", files.len()), origin: None, ..files[one].clone() }),
    }
}

/// How many new findings each statement of each file has.
type Gains = BTreeMap<(String, &'static str), usize>;

fn modelled(base: &[File], head: &[File]) -> Gains {
    let mut gains = Gains::new();
    for file in head {
        let old = base.iter().find(|old| old.origin == file.origin);
        for statement in STATEMENTS.into_iter().filter(|text| text.contains("eval(")) {
            let gained = file.copies_of(statement).saturating_sub(old.map_or(0, |old| old.copies_of(statement)));
            gains.extend((gained > 0).then(|| ((file.name.clone(), statement), gained)));
        }
    }
    gains
}

fn judged(base: &[File], head: &[File]) -> Gains {
    let mut sketch = Sketch::new(NEW).added("always.py", "changed = True\n");
    for file in head {
        sketch = match base.iter().find(|old| old.origin == file.origin) {
            Some(old) if old.name != file.name => sketch.renamed(&old.name, &file.name, &old.text(), &file.text()),
            Some(old) => sketch.file(&file.name, &old.text(), &file.text()),
            None => sketch.file(&file.name, ABSENT, &file.text()),
        };
    }
    let report = sketch.flagging_evals().judge();
    let mut gains = Gains::new();
    for finding in report.findings.iter().map(|full| &full.finding).filter(|finding| finding.class != Class::Baseline) {
        let name = finding.path.as_ref().unwrap().to_string();
        let file = head.iter().find(|file| file.name == name).unwrap();
        *gains.entry((name, file.statement_at(finding.line.unwrap()))).or_default() += 1;
    }
    report.is(if gains.is_empty() { "pass" } else { "fail finding.blocking" });
    gains
}

fn random_base(rng: &mut Rng) -> Vec<File> {
    ["a.py", "b.py", "c.py"].map(|name| File::random(name, rng)).into()
}

#[test]
fn no_edit_copy_swap_or_rename_pairs_a_new_finding_with_an_old_one() {
    let mut failing = 0;
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let base = random_base(rng);
        let mut head = base.clone();
        for _ in 0..rng.usize(1..7) {
            if rng.bool() { rewrite(&mut head, rng) } else { rearrange(&mut head, rng) }
        }
        let expected = modelled(&base, &head);
        assert_eq!(judged(&base, &head), expected, "seed {seed}: {base:#?} became {head:#?}");
        failing += u64::from(!expected.is_empty());
    }
    assert!((SEEDS / 4..SEEDS * 3 / 4).contains(&failing), "both verdicts must be common, and {failing} fail");
}

#[test]
fn moves_indentation_line_endings_and_renames_make_nothing_new() {
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let base = random_base(rng);
        let mut head = base.clone();
        (0..rng.usize(1..12)).for_each(|_| rearrange(&mut head, rng));
        assert_eq!(judged(&base, &head), Gains::new(), "seed {seed}: {base:#?} became {head:#?}");
    }
}
