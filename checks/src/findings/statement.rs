//! Where a statement ends. Many scanners flag only the first line of a call, and its arguments matter as much.

use std::ops::Range;

use scanseal_schemas::RepoPath;

/// A statement is followed no further.
const MOST_LINES: usize = 2000;
/// The start of a statement is looked for no further above one of its lines.
const MOST_LINES_ABOVE: usize = 100;
const LONG_QUOTES: [&[u8]; 3] = [b"\"\"\"", b"'''", b"`"];
const HASH_COMMENTS: [&str; 11] = ["py", "pyw", "pyi", "ipynb", "rb", "sh", "bash", "pl", "r", "ex", "exs"];

/// What is needed of a language to match its brackets.
#[derive(Clone, Copy)]
pub(crate) struct Syntax {
    comment: &'static [u8],
}

impl Syntax {
    pub(crate) fn of(path: &RepoPath) -> Self {
        let extension = path.file_name().rsplit(|&byte| byte == b'.').next().unwrap_or_default();
        let is_a_script = extension == path.file_name();
        let uses_hash =
            is_a_script || HASH_COMMENTS.iter().any(|known| extension.eq_ignore_ascii_case(known.as_bytes()));
        Self { comment: if uses_hash { b"#" } else { b"//" } }
    }

    /// The flagged lines, and those up to the end of any bracket, long string, final operator or backslash that
    /// they open. The body of a function or a block is not part of the statement.
    pub(crate) fn extend(self, lines: &[impl AsRef<[u8]>], flagged: Range<usize>) -> Range<usize> {
        let mut open = Open { brackets: Vec::new(), quote: quote_closed_by(lines[flagged.start].as_ref()) };
        for (index, line) in lines.iter().enumerate().take(flagged.end + MOST_LINES).skip(flagged.start) {
            let code = open.read(line.as_ref(), self.comment).trim_ascii_end();
            if index + 1 == flagged.end && open.brackets.contains(&Bracket::Body) {
                break;
            }
            if index >= flagged.end && open.brackets == [Bracket::Body] {
                // On a line of its own after an operator, a brace opens a value.
                if code.trim_ascii_start() != b"{" {
                    return flagged.start..index + 1;
                }
                open.brackets = vec![Bracket::Expression];
            }
            let goes_on = ends_with_an_operator(code) || line.as_ref().ends_with(b"\\");
            let is_closed = open.brackets.is_empty() && open.quote.is_none() && !goes_on;
            if index + 1 >= flagged.end && is_closed {
                return flagged.start..index + 1;
            }
        }
        flagged
    }

    /// The nearest statement that starts above a line and takes it in.
    pub(crate) fn around(self, lines: &[impl AsRef<[u8]>], index: usize) -> Option<Range<usize>> {
        // Seen from below, the end of a long string looks like the start of one.
        let may_start_it = |&start: &usize| has_a_long_quote(&lines[index]) || !has_a_long_quote(&lines[start]);
        let starts = (index.saturating_sub(MOST_LINES_ABOVE)..index).rev().filter(may_start_it);
        starts.map(|start| self.extend(lines, start..start + 1)).find(|statement| statement.end > index)
    }
}

/// A shell's `KEY=` and the padding of base64 are no operators.
fn ends_with_an_operator(code: &[u8]) -> bool {
    let last_word = code.rsplit(u8::is_ascii_whitespace).next().unwrap_or_default();
    match last_word {
        [.., b'+', b'+'] => false,
        [.., b'+'] | [.., b'+', b'='] | [.., b'&', b'&'] | [.., b'|', b'|'] => true,
        [.., b'='] => last_word.iter().all(u8::is_ascii_punctuation),
        _ => false,
    }
}

/// As in `verify=False,` or `InsecureSkipVerify: true,`, and unlike the assignment `verify = False`.
pub(super) fn is_a_named_argument(line: &[u8]) -> bool {
    let name = line.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_').count();
    let rest = if line.ends_with(b",") { line[name..].trim_ascii_start() } else { &line[name..] };
    name > 0 && matches!(rest, [b'=' | b':', _, ..])
}

fn has_a_long_quote(line: &impl AsRef<[u8]>) -> bool {
    LONG_QUOTES.iter().any(|quote| line.as_ref().windows(quote.len()).any(|window| window == *quote))
}

/// The long string that the line starts inside of, as `""", verify=False)` does.
fn quote_closed_by(line: &[u8]) -> Option<&'static [u8]> {
    let rest = &line[line.iter().position(|byte| b"\"'`".contains(byte))?..];
    let is_closed = |quote: &&[u8]| {
        let after = rest.strip_prefix(*quote).unwrap_or_default();
        matches!(after, [b',' | b')', ..]) && !after.windows(quote.len()).any(|window| window == *quote)
    };
    LONG_QUOTES.into_iter().find(is_closed)
}

#[derive(PartialEq, Eq)]
enum Bracket {
    /// Arguments, or a value among them.
    Expression,
    Body,
}

struct Open {
    brackets: Vec<Bracket>,
    /// The mark that will end the string.
    quote: Option<&'static [u8]>,
}

impl Open {
    /// Returns the line without its comment.
    fn read<'a>(&mut self, line: &'a [u8], comment: &[u8]) -> &'a [u8] {
        let mut at = 0;
        while let Some(rest) = line.get(at..).filter(|rest| !rest.is_empty()) {
            let mut quotes = LONG_QUOTES.into_iter().chain([&b"\""[..], b"'"]);
            at += match (self.quote, rest[0]) {
                (_, b'\\') => 2,
                (Some(closing), _) if rest.starts_with(closing) => self.quote.take().map_or(1, <[u8]>::len),
                (Some(_), _) => 1,
                (None, _) if rest.starts_with(comment) => break,
                (None, b'"' | b'\'' | b'`') => {
                    self.quote = quotes.find(|quote| rest.starts_with(quote));
                    self.quote.map_or(1, <[u8]>::len)
                }
                (None, byte) => {
                    self.bracket(byte, &line[..at]);
                    1
                }
            };
        }
        self.quote = self.quote.filter(|quote| LONG_QUOTES.contains(quote));
        &line[..at.min(line.len())]
    }

    fn bracket(&mut self, byte: u8, before: &[u8]) {
        match byte {
            b'(' | b'[' => self.brackets.push(Bracket::Expression),
            b'{' => {
                // `env={`, `f(a, {` and Go's `tls.Config{` start values. `function () {` and `=> {` start bodies.
                let follows_a_name = before.last().is_some_and(u8::is_ascii_alphanumeric);
                let is_a_value =
                    follows_a_name || before.trim_ascii_end().last().is_none_or(|last| b"=,(:[".contains(last));
                let is_an_argument = is_a_value && !self.brackets.is_empty();
                // Python's `"text" % {` starts a value too, but PowerShell's `| % {` a body.
                let before_percent = before.trim_ascii_end().strip_suffix(b"%");
                let fills_a_format = before_percent.is_some_and(|text| !text.trim_ascii_end().ends_with(b"|"));
                self.brackets.push(if is_an_argument || fills_a_format { Bracket::Expression } else { Bracket::Body });
            }
            b')' | b']' | b'}' => drop(self.brackets.pop()),
            _ => {}
        }
    }
}
