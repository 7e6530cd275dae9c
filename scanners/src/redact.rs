//! Removes credentials from text that is kept as evidence.

use std::borrow::Cow;
use std::io::Read;
use std::sync::LazyLock;

use encoding_rs_io::DecodeReaderBytesBuilder;
use regex::bytes::Regex;

use crate::text::{cut, short};

const SECRET_NAME: &str = r"[\w.-]*(?:key|token|secret|password|passwd|passphrase|pwd|credentials?|signature|[_-]pat|[_-]pass|[_-]auth)(?:[_-]?(?:id|base|value|b64|base64|\d+))?";

/// A terminal's escape sequences, raw or as JSON and `repr` spell them. They hide where a name or a token starts.
static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)(?:\x1b|\\(?:u001[bB]|x1[bB]|033))(?:\[[0-9:;?]*[A-Za-z]|\(B)")
        .expect("the crate's own patterns are valid")
});

/// In each pattern, what the groups `before` and `after` match is kept and the rest is replaced.
static SECRETS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let assigned = format!(r#"(?i)(?<before>\b{SECRET_NAME}\\?["']?\]?[ \t]*(?:=>|:=|[:=])[ \t]*"#);
    [
        // A block that was cut short is secret to the end of the text.
        r"(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z0-9 ]*-----|\z)",
        r#"(?i)(?<before>\b[a-z][a-z0-9+.-]*://)[^\s/"']+(?<after>@)"#,
        r#"(?i)(?<before>\b(?:authorization|cookie)\\?["']?[ \t]*[:=][ \t]*\\?["']?)[^\r\n"'\\]+"#,
        r"(?i)(?<before>\bbearer[ \t]+)[\w.~+/=-]{8,}",
        &format!(r#"{assigned})[a-z]{{0,2}}(?s:"{{3}}.*?(?:"{{3}}|\z)|'{{3}}.*?(?:'{{3}}|\z))"#),
        // In code and YAML a type, a prefix or a call may come first, so the value runs to the end of the line.
        &format!(
            r#"(?i)(?<before>\b{SECRET_NAME}(?:[ \t]*(?:=>|:=|:)[ \t]*|[ \t]+=[ \t]*|=[ \t]+))[^\s"'\\=>][^\r\n]*"#
        ),
        &format!(r#"{assigned})(?:[\w.]*[(\[][a-z]{{0,2}}|[a-z]{{1,2}})(?:"[^"\r\n]+"|'[^'\r\n]+')"#),
        &format!(r#"{assigned}")(?:[^"\\\r\n]|\\.)+"#),
        &format!(r#"{assigned}')[^'\r\n]+"#),
        &format!(r#"{assigned}(?:\\")?)[^\s"'\\][^\s"']*"#),
        &format!(r#"(?i)(?<before>(?:^|\s)--{SECRET_NAME}[ \t]+)(?:"[^"\r\n]*"|'[^'\r\n]*'|[^\s-]\S*)"#),
        r#"(?i)(?<before>[?&]sig=)[^\s&"']+"#,
        r"(?<before>\bcurl\b[^\r\n]*[ \t](?:-u|--user)[ \t]+)\S+",
        r"(?<before>hooks\.slack\.com/services/)[\w/]+",
        r"\beyJ[\w-]{6,}\.[\w-]{6,}\.[\w-]*",
        r"\b(?:sk|rk|pk)[-_][\w*-]{12,}",
        r"\b(?:gh[pousr]_|github_pat_|glpat-|glrt-|xox[a-z]-|xapp-|hf_|gsk_|xai-|nvapi-|pplx-|npm_|pypi-|dckr_pat_)[\w-]{16,}",
        r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b|\bAIza[\w-]{30,}|\bya29\.[\w.-]{20,}",
    ]
    .into_iter()
    .map(|source| Regex::new(&format!("(?-u){source}")).expect("the crate's own patterns are valid"))
    .collect()
});

/// Replaces whatever has the shape or the name of a credential. A secret with neither is not found.
/// Colours are dropped, and UTF-16 with a byte-order mark becomes UTF-8.
pub fn redact(text: &[u8]) -> Vec<u8> {
    let mut decoded = Vec::new();
    let mut decoder = DecodeReaderBytesBuilder::new().utf8_passthru(true).build(text);
    decoder.read_to_end(&mut decoded).expect("reading from memory cannot fail");
    let plain = without_escapes(&decoded).into_owned();
    let replacement: &[u8] = b"${before}[redacted]${after}";
    SECRETS.iter().fold(plain, |text, secret| secret.replace_all(&text, replacement).into_owned())
}

/// The text without a terminal's escape sequences.
pub(crate) fn without_escapes(text: &[u8]) -> Cow<'_, [u8]> {
    ESCAPES.replace_all(text, &b""[..])
}

/// The first line of what a scanner said, fit to be shown. Later lines tend to quote the scanned code.
pub(crate) fn excerpt(words: &[u8]) -> String {
    /// Far more than is shown, so that a credential which starts in the excerpt is whole when it is looked for.
    const SEARCHED_BYTES: usize = 4096;
    let line = words.trim_ascii_start().split(|&byte| byte == b'\n').next().unwrap_or_default();
    short(&String::from_utf8_lossy(&redact(cut(line, SEARCHED_BYTES))))
}
