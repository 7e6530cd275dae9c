//! A notebook's line numbers are not those of its file.

use scanseal_schemas::content::lossy_text;
use scanseal_schemas::policy::definition::Definition;
use serde_json::Value;

/// Cell magics after which a cell is still Python. Scanners leave out the cells with any other.
const PYTHON_MAGICS: [&str; 9] = ["capture", "debug", "ipytest", "prun", "pypy", "python", "python3", "time", "timeit"];

/// IPython's commands that need no `%`. Scanners leave out a cell that starts with one, such as `pip install x`.
const BARE_MAGICS: &str = "alias alias_magic autoawait autocall automagic bookmark cd code_wrap colors conda config \
    debug dhist dirs doctest_mode edit env gui history killbgscripts load load_ext loadpy logoff logon logstart \
    logstate logstop lsmagic macro magic mamba matplotlib micromamba notebook page pastebin pdb pdef pdoc pfile pinfo \
    pinfo2 pip popd pprint precision prun psearch psource pushd pwd pycat pylab quickref recall rehashx reload_ext \
    rerun reset reset_selective run save sc set_env sx system tb time timeit unalias unload_ext who who_ls whos xdel \
    xmode";

/// Each text whose lines the scanner may have counted.
pub(super) fn numberings(content: &[u8], scanner: &Definition) -> Vec<String> {
    let text = lossy_text(content);
    let notebook: Value = serde_json::from_str(&text).unwrap_or_default();
    let cells = notebook["cells"].as_array().into_iter().flatten().filter(|cell| cell["cell_type"] == "code");
    let cells: Vec<_> = cells.map(Cell::of).collect();
    let joined = |keep: fn(&Cell) -> bool| {
        cells.iter().filter(|cell| keep(cell)).map(|cell| cell.source.as_str()).collect::<Vec<_>>().join("\n")
    };
    let mut numberings = vec![joined(Cell::is_python)];
    if scanner.notebook_lines.is_none() {
        numberings.extend([joined(|cell| cell.magic().is_none()), joined(|_| true)]);
        numberings.dedup();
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

    fn starts_with_a_bare_magic(&self) -> bool {
        let mut words = self.source.lines().next().unwrap_or_default().split_whitespace();
        let is_a_command = words.next().is_some_and(|first| BARE_MAGICS.split(' ').any(|magic| magic == first));
        let is_an_assignment = |word: &str| word.trim_start_matches(|sign| "+-*/%&|^".contains(sign)) == "=";
        is_a_command && !words.next().is_some_and(is_an_assignment)
    }

    fn is_python(&self) -> bool {
        !self.is_in_another_language
            && !self.starts_with_a_bare_magic()
            && self.magic().is_none_or(|magic| PYTHON_MAGICS.contains(&magic))
    }
}
