//! New code that could pass for old or harmless code.

use scanseal_schemas::content::{ContentTraits, TraitFinder};
use scanseal_schemas::manifest::{Role, rule};
use scanseal_schemas::observations::PlantedCanary;
use scanseal_schemas::{Sha256, kinds};

use crate::sketch::{Expect, NEW, Sketch, at, names, path};

const MARKERS: &str = "suppression_markers = ['nosec', 'lint-disable']\nsuppressed = 'block'\n";

fn is_new(name: &str, old: &str, new: &str) -> bool {
    !Sketch::new(NEW).file(name, old, new).flagging_evals().judge().blocking().is_empty()
}

fn edits_marked_code(old: &str, new: &str) -> bool {
    !Sketch::new(MARKERS).file("a.py", old, new).judge().reasons.is_empty()
}

/// The file is unchanged, and a new link shows it as `src/a.py`.
fn linked(sketch: Sketch, name: &str) -> Sketch {
    sketch.entry(name, |entry| {
        entry.role = Role::Admitted;
        entry.rule = Some(rule::LINK_TARGET.into());
        entry.links = vec![path("src/a.py")];
    })
}

#[test]
fn a_long_statement_and_one_that_goes_on_after_an_operator_count_whole() {
    let long = format!("eval(\nARGUMENT,\n{})\n", "1,\n".repeat(300));
    for (name, old) in [("a.py", long.as_str()), ("a.js", "eval(a) + // more\n  ARGUMENT\n")] {
        assert!(is_new(name, old, &old.replace("ARGUMENT", "input()")), "{name}");
        assert!(!is_new(name, &format!("{old}a = 1\n"), &format!("{old}a = 2\n")), "{name}");
    }
    assert!(!is_new("a.js", "counts[eval(a)]++\na = 1\n", "counts[eval(a)]++\na = 2\n"));
}

#[test]
fn a_flagged_argument_is_new_in_another_call() {
    let [ours, theirs] = ["get(\n  ours,\n", "get(\n  theirs,\n"];
    let flagged = "  check=eval(x),\n";
    let old = format!("{ours}{flagged})\n{theirs})\n");
    assert!(is_new("a.py", &old, &format!("{ours})\n{theirs}{flagged})\n")));
    let spaced = "  check = eval(x),\n";
    assert!(is_new("a.py", &old.replace(flagged, spaced), &format!("{ours})\n{theirs}{spaced})\n")));
    assert!(!is_new("a.py", &old, &format!("{theirs})\n{ours}{flagged})\n")));
    assert!(!is_new("a.py", &old, &old.replace("  ", "\t")));
    assert!(!is_new("a.py", &old, &old.replace("ours", "mine")));
}

#[test]
fn a_marker_is_about_its_whole_statement_or_range() {
    for old in [
        "eval(  # nosec\n  ARGUMENT\n)\n",
        "eval(\n  ARGUMENT,\n  shell=True,  # nosec\n)\n",
        "eval(\n  ARGUMENT\n)  # nosec\n",
        "query = f\"\"\"\n  {ARGUMENT}\n\"\"\"  # nosec\n",
        "# nosec\neval(\n  ARGUMENT\n)\n",
        "# lint-disable\nfirst = 1\neval(ARGUMENT)\n# lint-enable\n",
    ] {
        assert!(edits_marked_code(old, &old.replace("ARGUMENT", "input()")), "{old}");
        assert!(!edits_marked_code(&format!("a = 1\n{old}b = 1\n"), &format!("a = 2\n{old}b = 2\n")), "{old}");
    }
    let range = "# lint-disable\na = 1\n# lint-enable\neval(x)\n";
    assert!(edits_marked_code(range, &range.replace("# lint-enable\n", "")));
}

#[test]
fn a_marker_is_not_about_a_long_table_or_the_code_between_two_docstrings() {
    let table = format!("rows = [\n{}  'long',  # nosec\n  EDITED,\n]\n", "  1,\n".repeat(30));
    let between = "\"\"\"One\n\"\"\"\nEDITED\nrun()  # nosec\n\"\"\"Two\n\"\"\"\n";
    let next_line = "# lint-disable-next-line\nrun()\nEDITED\n# lint-disable\nrun()\n# lint-enable\n";
    for old in [table.as_str(), between, next_line] {
        assert!(!edits_marked_code(old, &old.replace("EDITED", "other")), "{old}");
    }
}

#[test]
fn a_marker_that_landed_unscanned_is_added_by_a_link_to_its_file() {
    let judge = |keys| {
        let sketch = Sketch::new(MARKERS).under(keys).file("lab/a.py", "eval(x)  # nosec\n", "eval(x)  # nosec\n");
        linked(sketch, "lab/a.py").judge()
    };
    judge("").is("pass");
    judge("paths = ['src/**']").is("fail finding.blocking");
    judge("[scope]\nexclude = ['lab/**']").is("fail finding.blocking");
}

#[test]
fn a_waiver_of_some_paths_does_not_follow_a_link_out_of_them() {
    let judge = |paths: &str| {
        let waiver = format!(
            "[[waiver]]\nscanner = 'lint'\nrule = 'R1'\npaths = {paths}\nreason = 'a lab'\nexpires = 2028-01-01"
        );
        let sketch = Sketch::new(NEW).under(&waiver).file("lab/a.py", "eval(x)\n", "eval(x)\n");
        linked(sketch, "lab/a.py").finds(at("lab/a.py", 1)).judge().blocking()
    };
    assert_eq!(judge("['lab/**']"), "lab/a.py:1");
    assert_eq!(judge("['lab/**', 'src/**']"), "");
}

#[test]
fn a_script_with_the_name_of_prose_is_refused_or_named() {
    let judge = |keys: &str| {
        let sketch = Sketch::new("[scope]\nallow_empty = ['excluded']").under(keys).added("run.md", "#!/bin/sh\n");
        let sketch = sketch.entry("run.md", |entry| {
            entry.role = Role::Excluded;
            entry.rule = Some(rule::PROSE.into());
        });
        sketch.judge_facts(|facts| {
            facts.change.traits.insert(path("run.md"), ContentTraits { is_script: true, ..Default::default() });
            facts.receipts.clear();
        })
    };
    assert_eq!(judge("unassigned = 'refuse-code'").is("refused coverage.unassigned").paths(), ["run.md"]);
    for keys in ["", "unassigned = 'refuse-code'\nexclude = ['run.md']"] {
        assert_eq!(names(&judge(keys).is("not-applicable").note("scope.unscanned").unwrap().paths), ["run.md"]);
    }
}

#[test]
fn a_canary_is_the_policys_in_either_line_ending_and_no_other_text_is() {
    let judge = |planted: &str| {
        let sketch = Sketch::new("canary = { path = 'c.py', content = \"eval(x)\\n\" }").added("a.py", "a\n");
        sketch.finds(at("c.py", 1)).judge_scan(|scan| {
            scan.observed.canary = Some(PlantedCanary { path: path("c.py"), sha256: Sha256::of(planted.as_bytes()) });
            scan.reported.canary = Some(path("c.py"));
        })
    };
    judge("eval(x)\r\n").is("pass");
    judge("eval(y)\n").is("refused coverage.canary");
}

#[test]
fn a_statement_takes_in_neither_a_block_nor_the_line_after_base64() {
    for (name, old) in [
        ("a.sh", "KEY=eval(x)YQ==\nEDITED\n"),
        ("a.go", "if eval(a) &&\n  b {\n  c()\n  EDITED\n}\n"),
        ("a.js", "if (eval(a) &&\n  b) {\n  c()\n  EDITED\n}\n"),
    ] {
        assert!(!is_new(name, old, &old.replace("EDITED", "other")), "{name}");
    }
    assert!(is_new("a.go", "if eval(a) &&\n  b {\n}\n", "if eval(a) &&\n  c {\n}\n"));
    assert!(is_new("a.js", "page[eval(a)] +=\n  b\n", "page[eval(a)] +=\n  c\n"));
}

#[test]
fn the_words_of_a_marker_lie_on_one_line() {
    let is_marked = |text| {
        let sketch = Sketch::new("suppression_markers = ['lint off']\nsuppressed = 'block'\n");
        !sketch.added("a.py", text).judge().reasons.is_empty()
    };
    assert!(is_marked("a = 1\nb = 2  # LINT \t off\n"));
    assert!(!is_marked("a = lint\noff = 2\n"));
}

#[test]
fn pipelines_and_infrastructure_are_not_data() {
    for name in [".gitea/workflows/a.yml", ".forgejo/workflows/a.yaml", "a.auto.tfvars.json", "main.tofu.json"] {
        assert!(!kinds::holds_only_data(&path(name)), "{name}");
    }
    assert!(kinds::holds_only_data(&path(".gitea/issue_template.yml")));
}

#[test]
fn every_form_that_git_lfs_reads_is_a_pointer() {
    let is_pointer = |text: &str| {
        let mut finder = TraitFinder::default();
        finder.update(text.as_bytes());
        finder.finish().is_lfs_pointer
    };
    let id = format!("sha256:{}", "0".repeat(64));
    let usual = format!("version https://git-lfs.github.com/spec/v1\noid {id}\nsize 1\n");
    for text in [
        format!("version http://git-media.io/v/2\noid {id}\nsize 1\n"),
        format!("ext-0-zip {id}\n\n{usual}"),
        format!("\u{b}\u{a0}{usual}"),
        format!("{usual}{}a = 1\n", " ".repeat(1024)),
        usual.replace('\n', "\r\n"),
    ] {
        assert!(is_pointer(&text), "{text}");
    }
    assert!(!is_pointer(&format!("# {usual}")) && !is_pointer(&usual.repeat(20)));
}
