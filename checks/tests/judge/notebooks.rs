//! Which line of a notebook a scanner's line number means.

use serde_json::{Value, json};

use crate::sketch::{Expect, NEW, Sketch, at};

const CODE: &str = "notebook_lines = 'code'";

fn cell(source: &str) -> Value {
    json!({"cell_type": "code", "source": source})
}

fn notebook(cells: &[Value]) -> String {
    json!({"cells": cells}).to_string()
}

/// The line that the verdict quotes for a finding on line 1.
fn first_line(cells: &[Value]) -> String {
    let mut report = Sketch::new(CODE).added("n.IPYNB", &notebook(cells)).finds(at("n.IPYNB", 1)).judge();
    report.findings.remove(0).source.unwrap()
}

#[test]
fn cells_of_python_count() {
    for source in ["a = 1", "%%time", "run = 1", "run += 1", "running(a)"] {
        assert_eq!(first_line(&[cell(source), cell("b = 2")]), source);
    }
    let marked = json!({"cell_type": "code", "source": ["a = 1"], "metadata": {"vscode": {"languageId": "python"}}});
    assert_eq!(first_line(&[marked, cell("b = 2")]), "a = 1");
}

#[test]
fn prose_commands_and_other_languages_do_not() {
    for other in [
        json!({"cell_type": "markdown", "source": "Words"}),
        json!({"cell_type": "code", "source": "select 1", "metadata": {"vscode": {"languageId": "sql"}}}),
        cell("%%bash\nls"),
        cell("pip install a"),
        cell("pwd"),
    ] {
        assert_eq!(first_line(&[other, cell("b = 2")]), "b = 2");
    }
}

#[test]
fn if_the_scanners_way_of_counting_is_unknown_an_edit_shows_under_any_way() {
    // Line 3 is `python` if only Python counts, `plain` if no cell with a magic does, and `all` if every cell does.
    let cells = ["%%bash\nls\nall", "%%time\na\npython", "b\nc\nplain\nlast"].map(cell);
    let old = notebook(&cells);
    let blocks = |keys, word: &str| {
        let sketch = Sketch::new(NEW).under(keys).file("n.ipynb", &old, &old.replace(word, "edited"));
        !sketch.had(at("n.ipynb", 3)).finds(at("n.ipynb", 3)).judge().blocking().is_empty()
    };
    let words = ["python", "plain", "all", "last"];
    assert_eq!(words.map(|word| blocks("", word)), [true, true, true, false]);
    assert_eq!(words.map(|word| blocks(CODE, word)), [true, false, false, false]);
}
