//! A notebook's line numbers are not those of its file.

use scanseal_schemas::content::lossy_text;
use scanseal_schemas::policy::definition::Definition;
use serde_json::Value;

/// Cell magics after which a cell is still Python. Scanners leave out the cells with any other.
const PYTHON_MAGICS: [&str; 9] = ["capture", "debug", "ipytest", "prun", "pypy", "python", "python3", "time", "timeit"];

/// Each text whose lines the scanner may have counted.
pub(super) fn numberings(content: &[u8], scanner: &Definition) -> Vec<String> {
    let text = lossy_text(content);
    let notebook: Value = serde_json::from_str(&text).unwrap_or_default();
    let cells = notebook["cells"].as_array().into_iter().flatten().filter(|cell| cell["cell_type"] == "code");
    let cells: Vec<_> = cells.map(Cell::of).collect();
    let joined = |keep: fn(&Cell) -> bool| {
        cells.iter().filter(|cell| keep(cell)).map(|cell| cell.source.as_str()).collect::<Vec<_>>().join("\n")
    };
    let mut numberings = vec![joined(Cell::is_python), joined(|cell| cell.magic().is_none()), joined(|_| true)];
    numberings.dedup();
    if scanner.notebook_lines.is_none() {
        // A line of a cell's source is a JSON string by itself. The lines of the notebook's structure are left blank.
        let in_a_cell =
            |line: &str| serde_json::from_str::<String>(line.trim().trim_end_matches(',')).unwrap_or_default();
        numberings.push(text.split('\n').map(|line| in_a_cell(line).replace('\n', " ")).collect::<Vec<_>>().join("\n"));
    }
    numberings
}

struct Cell {
    source: String,
    is_in_another_language: bool,
}

impl Cell {
    fn of(cell: &Value) -> Self {
        let source = match &cell["source"] {
            Value::Array(parts) => parts.iter().filter_map(Value::as_str).collect(),
            whole => whole.as_str().unwrap_or_default().to_owned(),
        };
        let language = cell["metadata"]["vscode"]["languageId"].as_str();
        Self { source, is_in_another_language: language.is_some_and(|name| name != "python") }
    }

    fn magic(&self) -> Option<&str> {
        self.source.lines().find_map(|line| line.trim_start().strip_prefix("%%")?.split_whitespace().next())
    }

    fn is_python(&self) -> bool {
        !self.is_in_another_language && self.magic().is_none_or(|magic| PYTHON_MAGICS.contains(&magic))
    }
}
