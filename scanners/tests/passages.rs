//! Which lines an output shows, when the files' whole content is known.
#![cfg(feature = "transcript")]
#![allow(clippy::unwrap_used)]

use std::path::Path;
use std::rc::Rc;

use scanseal_scanners::transcript::{Event, Index, Items, Meter, Source};
use scanseal_schemas::RepoPath;
use serde_json::json;

const HEADER: &str = "import collections\nfrom pathlib import Path\n";
const ALPHA: &str = "def alpha(request):\n    token = request.headers['token']\n\n    return verify(token)\n";
const BETA: &str = "def beta(session):\n    session.commit_and_flush()\n    return None\n";

/// In `files`, a line that ends with `·` is not one of the change's. `old.py` is unchanged.
fn shown(files: &[(&str, &str)], events: impl IntoIterator<Item = Event>) -> Vec<u64> {
    let mut index = Index::below(Path::new("/scan/tree"));
    for (path, content) in files {
        let wanted = content.lines().enumerate().filter(|(_, line)| !line.ends_with('·')).map(|(at, _)| at);
        index.add(&RepoPath::new(*path), content.replace('·', "").as_bytes(), &Vec::from_iter(wanted));
    }
    index.add_unchanged(&RepoPath::new("old.py"));
    let mut meter = Meter::over(Rc::new(index));
    events.into_iter().for_each(|event| meter.add(event));
    meter.exposures().iter().map(|file| file.shown).collect()
}

fn shell(script: &str, output: &str) -> Event {
    Event::Given {
        source: Source::Shell { script: script.into(), folder: String::new() },
        text: output.replace('·', ""),
    }
}

fn read(path: &str, first_line: Option<u64>, text: &str) -> Event {
    Event::Given { source: Source::File { path: path.into(), first_line }, text: text.into() }
}

fn numbered(text: &str, format: impl Fn(usize) -> String) -> String {
    text.lines().zip(1..).map(|(line, number)| format!("{}{line}\n", format(number))).collect()
}

fn cat_n(text: &str) -> String {
    numbered(text, |number| format!("{number:6}\t"))
}

#[test]
fn a_line_may_start_like_a_prefix() {
    let awkward =
        "type kind =\n  | 'alpha'\n| a | b |\n|\n\n5\n1. first\n+ plus\n- minus\n> quote\n12: twelve\na.ts:1:x\n";
    let styles: [fn(usize) -> String; 9] = [
        |_| String::new(),
        |number| format!("{number:6}\t"),
        |number| format!("{number}\t"),
        |number| format!("{number:6}→"),
        |number| format!("{number}: "),
        |number| format!("{number}:"),
        |number| format!("{number:05}| "),
        |number| format!("L{number}: "),
        |number| format!("a.ts:{number}:"),
    ];
    for style in styles {
        let text = numbered(awkward, style);
        let wrapped = format!("<path>/scan/tree/a.ts</path>\n<content>\n{text}\n(End of file)\n</content>");
        assert_eq!(shown(&[("a.ts", awkward)], [read("/scan/tree/a.ts", None, &wrapped)]), [11], "{text}");
        assert_eq!(shown(&[("a.ts", awkward)], [shell("view old.py a.ts", &text)]), [11], "{text}");
    }
}

#[test]
fn shared_lines_go_with_the_lines_around_them() {
    let a = format!("{HEADER}{ALPHA}");
    let b = format!("{HEADER}{BETA}");
    let files = [("a.py", a.as_str()), ("b.py", &b), ("c.py", HEADER)];
    for script in ["cat -n a.py b.py c.py", "cat -n *.py", "xargs cat -n </tmp/list"] {
        assert_eq!(shown(&files, [shell(script, &cat_n(&format!("{a}{b}{HEADER}")))]), [5, 5, 2], "{script}");
    }
    assert_eq!(shown(&files, [shell("xargs cat </tmp/list", &format!("{a}{b}"))]), [5, 5, 0]);
    assert_eq!(shown(&files, [shell("cat c.py", HEADER)]), [0, 0, 2]);
}

#[test]
fn lines_that_an_unchanged_file_shares_earn_nothing() {
    let a = format!("{HEADER}{ALPHA}");
    let old = format!("{HEADER}{BETA}");
    for script in ["cat old.py", "cat old.py; grep -c x a.py", "python3 show.py", "git show HEAD~:a.py"] {
        assert_eq!(shown(&[("a.py", &a)], [shell(script, &cat_n(&old))]), [0], "{script}");
    }
    assert_eq!(shown(&[("lib/old.py", &a)], [shell("cat old.py", &a)]), [0], "a copy under the same name");
    assert_eq!(shown(&[("a.py", &a)], [read("/scan/tree/vendor/a.py", None, &a)]), [0]);
    assert_eq!(shown(&[("a.py", &a)], [shell("tail -n +1 $FILES", &format!("==> old.py <==\n{a}"))]), [0]);
}

#[test]
fn a_repeated_line_counts_only_where_it_was_shown() {
    let file = [("a.py", "def old():·\n    run(command)·\ndef new():·\n    run(command)\n")];
    for (event, expected) in [
        (shell("head -2 a.py", "def old():\n    run(command)\n"), 0),
        (shell("sed -n 2p a.py", "    run(command)\n"), 0),
        (shell("sed -n '4,$p' a.py", "    run(command)\n"), 1),
        (shell("cat a.py | tail -n 1", "    run(command)\n"), 1),
        (shell("tail -n +4 a.py", "    run(command)\n"), 1),
        (shell("grep -n -m1 run a.py", "2:    run(command)\n"), 0),
        (shell("grep -n run a.py", "2:    run(command)\n4:    run(command)\n"), 1),
        (shell("grep -rn run . | tail -1", "./a.py:4:    run(command)\n"), 1),
        (read("a.py", Some(4), "    run(command)\n"), 1),
        (read("a.py", None, "4\t    run(command)\n"), 1),
    ] {
        assert_eq!(shown(&file, [event.clone(), event.clone()]), [expected], "{event:?}");
    }
}

#[test]
fn a_range_does_not_run_on_into_the_next_file() {
    let files = [("a.go", "func a() {\n\tfirst()\n}\n"), ("b.go", "func b() {\n\tsecond()\n}\n")];
    let event = shell("sed -n 1,2p a.go; sed -n 3,4p b.go", "func a() {\n\tfirst()\n}\n");
    assert_eq!(shown(&files, [event]), [2, 1]);
}

#[test]
fn files_without_a_final_line_feed_are_told_apart() {
    let files = [("a.py", ALPHA.trim_end()), ("b.txt", "1.2.3"), ("c.py", BETA)];
    let joined = format!("{}1.2.3{BETA}", ALPHA.trim_end());
    assert_eq!(shown(&files, [shell("cat a.py b.txt c.py", &joined)]), [3, 1, 3]);
    assert_eq!(shown(&files, [shell("cat -n a.py b.txt c.py", &cat_n(&joined))]), [3, 1, 3]);
    let each = files.map(|(_, content)| cat_n(content).trim_end().to_owned()).concat();
    assert_eq!(shown(&files, [shell("for f in *; do cat -n $f; done", &each)]), [3, 1, 3]);
}

#[test]
fn identical_files_count_once_each_is_printed() {
    let twins = [("a.py", ALPHA), ("b.py", ALPHA)];
    assert_eq!(shown(&twins, [shell("xargs cat </tmp/list", &ALPHA.repeat(2))]), [3, 3]);
    assert_eq!(shown(&twins, [shell("xargs cat </tmp/list", ALPHA)]), [0, 0]);
    assert_eq!(shown(&twins, [shell("cat a.py b.py", &format!("{ALPHA}…9 tokens truncated…"))]), [0, 0]);
    assert_eq!(shown(&twins, [shell("cat b.py", ALPHA)]), [0, 3]);
}

#[test]
fn a_tiny_file_needs_a_name_or_company() {
    let files = [("VERSION", "2\n"), ("a.py", ALPHA)];
    assert_eq!(shown(&files, [shell("xargs cat </tmp/list", &format!("2\n{ALPHA}"))]), [1, 3]);
    assert_eq!(shown(&files, [shell("ls | wc -l", "2\n")]), [0, 0]);
    assert_eq!(shown(&files, [shell("cat VERSION", "2\n")]), [1, 0]);
}

#[test]
fn a_diff_shows_its_new_side_whoever_prints_it() {
    let files = [("a.yml", "keys:·\n++ b/c.yml\n- one\n"), ("c.yml", "- two\n"), ("é x.yml", "x\n")];
    let diff = "diff --git a/a.yml b/a.yml\n--- a/a.yml\n+++ b/a.yml\n@@ -1,2 +1,3 @@\n keys:\n- two\n+++ b/c.yml\n+- one\n\
                --- /dev/null\n+++ \"b/\\303\\251 x.yml\"\t\n@@ -0,0 +1 @@\n+x\n\\ No newline at end of file\n\
                --- a/old.py\n+++ b/old.py\n@@ -0,0 +1 @@\n+- two\n";
    for event in [
        shell("cd docs && git diff main", diff),
        shell("git diff main", &diff.replace('\n', "\r\n")),
        Event::Asked(format!("Review this:\n```diff\n{diff}```")),
        read("/tmp/saved-output.txt", None, &cat_n(diff)),
    ] {
        assert_eq!(shown(&files, [event.clone()]), [2, 0, 1], "{event:?}");
    }
    assert_eq!(shown(&files, [Event::Asked("Review a.yml and\nc.yml\n".into())]), [0, 0, 0]);
}

#[test]
fn a_patch_file_is_content_too() {
    let patch = "--- a/a.py\n+++ b/a.py\n@@ -1,2 +1,2 @@\n def alpha():\n-    return 1\n+    return 2\n";
    let files = [("a.py", "def alpha():\n    return 2\n"), ("fix.patch", patch)];
    assert_eq!(shown(&files, [shell("cat fix.patch", patch)]), [0, 6]);
    assert_eq!(shown(&files, [shell("cat -n fix.patch", &cat_n(patch))]), [0, 6]);
}

#[test]
fn what_was_cut_was_not_shown() {
    let files = [("a.py", ALPHA), ("b.py", "return None\n"), ("c.py", BETA)];
    let of_strix = "\n[... 2 lines (80 bytes) truncated — full output saved to /workspace/.tool-output/a.txt in the \
                    sandbox; read it with exec_command (e.g. `sed -n`, `grep`, `cat`) ...]\n";
    for mark in ["…80 tokens truncated…", "\n... [80 characters omitted] ...\n", "\n...output truncated...\n", of_strix]
    {
        let output = format!("def alpha(request):\n    token = req{mark}flush()\n    return None\n");
        let shown = shown(&files, [shell("cat a.py b.py c.py", &output)]);
        assert_eq!(shown[..2], [1, 0], "{mark}");
    }
    let long = format!("A = 1\nB = '{}'\nC = 3\n", "abc".repeat(100_000));
    assert_eq!(shown(&[("a.py", &long)], [read("a.py", None, &cat_n(&long))]), [3]);
    let cut = format!("1: A = 1\n2: {}... (line truncated to 2000 chars)\n3: C = 3\n", &long[6..2006]);
    assert_eq!(shown(&[("a.py", &long)], [read("a.py", None, &cut)]), [2]);
    let quotes_a_mark = "MARK = '…80 tokens truncated…'\n";
    assert_eq!(shown(&[("a.py", quotes_a_mark)], [shell("cat a.py", quotes_a_mark)]), [1]);
}

#[test]
fn line_ends_marks_and_tabs_do_not_matter() {
    let as_shown = "first_line = 1\n    second_line = 2\n";
    for content in ["\u{feff}first_line = 1\r\n\tsecond_line = 2\r\n", "first_line = 1\r\tsecond_line = 2\r"] {
        assert_eq!(shown(&[("a.py", content)], [read("a.py", None, &cat_n(as_shown))]), [2]);
        assert_eq!(shown(&[("a.py", content)], [shell("cat -n $f", &cat_n(content))]), [2]);
    }
}

#[test]
fn a_file_of_one_repeated_line_is_read_in_pages() {
    let page = "0,0\n".repeat(1000);
    let pages = (0..3).map(|at| shell(&format!("sed -n {},{}p a.csv", at * 1000 + 1, at * 1000 + 1000), &page));
    assert_eq!(shown(&[("a.csv", &page.repeat(4))], pages), [3000]);
}

#[test]
fn a_search_shows_its_matches() {
    let files = [("src/a.py", ALPHA), ("src/b.py", BETA)];
    for text in [
        "src/a.py:4:    return verify(token)\nsrc/b.py:3:    return None",
        "Found 2 matches:\n---\nFile: src/a.py\nL3- \nL4:     return verify(token)\n---\nFile: src/b.py\nL3:     return None",
        "/scan/tree/src/a.py:\n  Line 4:     return verify(token)\n\n/scan/tree/src/b.py:\n  Line 3:     return None",
    ] {
        let event = Event::Given { source: Source::Search { path: "/scan/tree/src".into() }, text: text.into() };
        assert_eq!(shown(&files, [event]), [1, 1], "{text}");
    }
}

#[test]
fn a_models_own_words_earn_nothing() {
    let a = format!("{HEADER}{ALPHA}");
    let typed = Event::Typed(a.clone());
    assert_eq!(shown(&[("a.py", &a)], [typed.clone(), read("/tmp/note", None, &a)]), [0]);
    assert_eq!(shown(&[("a.py", &a)], [typed, read("a.py", None, &a)]), [5]);
    let script = "python3 - <<END\nfrom pathlib import Path\nprint(Path('a.py').read_text())\nEND";
    assert_eq!(shown(&[("a.py", &a)], [shell(script, &a)]), [5], "one line in common with the script");
}

#[test]
fn a_shell_may_be_given_as_a_list() {
    let arguments = json!({"command": ["bash", "-lc", "cat 'b c'"], "workdir": "/scan/tree/a"}).to_string();
    let mut items = Items::default();
    let events = [
        json!({"type": "function_call", "name": "shell", "call_id": "1", "arguments": arguments}),
        json!({"type": "function_call_output", "call_id": "1", "output": "x\n"}),
    ];
    let events = events.iter().filter_map(|item| items.event("root", item));
    assert_eq!(shown(&[("a/b c", "x\n"), ("b c", "x\n")], events), [1, 0]);
}
