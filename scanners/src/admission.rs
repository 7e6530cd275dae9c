//! The words with which any scanner admits that it did not analyse something.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::pattern;

/// Stands for a path, so that a file called `skip.py` admits nothing.
const PATH: &str = "<path>";
const FAILED_TO: &str = r"(?:failed|fails|failure|unable|not\ able|impossible)\ to|could\ not|can\ ?not|ca\ not|did\ not|will\ not
    |(?:errors?|exception|failed|failure|problem|crashed|panic)(?:\ occurred)?:?(?:\ (?:while|when|during|in|on))?";
const ADVERB: &str = r"(?:(?:be|been|fully|completely|successfully|properly|correctly)\ )*";
const OTHER_THAN_SOURCE: &str =
    r"rules?|checks?|tests?|audits?|quer(?:y|ies)|findings?|results?|updates?|upload|download";

/// The input itself was not understood, or was left out.
static NOT_ANALYSED: LazyLock<Regex> = LazyLock::new(|| {
    let verb = r"(?:pars|render|decod|analy[sz]|tokeni[sz]|lex|compil|extract|unmarshal|scan|process)[a-z]*";
    let done = r"(?:parsed|rendered|decoded|analy[sz]ed|scanned|checked|reviewed|audited|linted|processed|extracted)";
    words_pattern(&format!(
        r"(?x) \b(?: (?:{FAILED_TO})\ {ADVERB}{verb}
        | (?:not|never|partially|partly|incompletely)\ {ADVERB}{done} | not\ (?:scanning|analy[sz]ing)
        | (?:pars(?:e|er|ing)|syntax|lexical|render(?:ing)?|(?:unicode)?decod(?:e|ing)|encoding|extraction)
            [\ _-]?(?:errors?|fail(?:ure|ures|ed))
        | (?:analysis|scan|scanning|review|processing|coverage)\ (?:of\ [!-~]+\ )?(?:was\ |is\ |has\ )?
            (?:failed|aborted|abandoned|deferred|incomplete|truncated|stopped)
        | (?:invalid|bad)[\ -]syntax | un(?:parse?able|parsed|scanned|analy[sz]ed|decodable) | partial\ ?pars[a-z]*
        | skip(?:s|ped|ping)? | g[ai]v(?:e|ing)\ up | timed\ out | too\ (?:large|big) | out\ of\ memory
        | exceed(?:s|ed|ing)?\ (?:[a-z]+\ ){{0,3}}(?:size|timeout|limit) | (?:size|time|memory)\ limit\ (?:exceeded|reached)
        | time-?out\ (?:errors?|when|while|on|for|in|after|exceeded|reached|[a-z]+ing) | (?:to|by|:)\ (?:a\ )?timeout
        )(?:$|[^a-z0-9_-]) | [:(]\ ?timeout[^a-z0-9]*$"
    ))
});

/// Said of a file that is named, these mean the same. Said of none, they are as often about a cache or a report.
static NOT_READ: LazyLock<Regex> = LazyLock::new(|| {
    let verb = r"(?:read|open|load|finish|complet|check|lint|audit|review|evaluat|validat|handl|access|convert)[a-z]*";
    words_pattern(&format!(
        r"(?x) \b(?: (?:{FAILED_TO})\ {ADVERB}{verb} | not\ {ADVERB}(?:read|finished|completed)
        | unreadable | permission\ denied | (?:invalid|not\ valid)\ utf | deferred
        | unsupported\ (?:file|language|encoding|syntax|format) | ignoring\ (?:file\ )?{PATH} | file\ ignored )"
    ))
});

/// Counts of nothing, denials, and skips of what is not a file.
static NO_ADMISSION: LazyLock<Regex> = LazyLock::new(|| {
    let counted = r"(?:skipped|timed\ out|unparsed|failed\ to\ [a-z]+|not\ [a-z]+ed|(?:pars[a-z]+|syntax)\ (?:errors?|failures?))";
    words_pattern(&format!(
        r"(?x) \b(?: {counted}(?:\ [a-z]+)?\ ?[:=(]?\ ?(?:0|none|false)\b
        | not\ skipp[a-z]+
        | skip[a-z]*\ (?:[0-9]+\ )?(?:{OTHER_THAN_SOURCE})\b | (?:{OTHER_THAN_SOURCE})\ (?:(?:was|were)\ )?skipped )
        | (?:^|[^:a-z0-9])(?:0|no|zero|none|nothing|without)\ (?:(?:files?|targets?|paths?|inputs?|lines?|were|was|any)\ )*{counted}"
    ))
});

static ABOUT_INPUT: LazyLock<Regex> =
    LazyLock::new(|| words_pattern(r"\b(?:files?|inputs?|sources?|charts?|templates?|workflows?|manifests?)\b"));

/// The scan itself was cut short.
static CUT_SHORT: LazyLock<Regex> = LazyLock::new(|| {
    words_pattern(
        r"(?x) \b(?:analysis|scan|review|coverage)\ (?:was\ |is\ )?(?:aborted|abandoned|deferred|incomplete|timed\ out)\b",
    )
});

/// The file that is meant is named, or is one of the scanner's own.
static ABOUT_ANOTHER_FILE: LazyLock<Regex> = LazyLock::new(|| {
    words_pattern(&format!(
        r"(?x) (?:file|input|path|chart|pars[a-z]+|skip[a-z]+|in)[^a-z0-9]{{1,4}}{PATH} | {PATH}[^a-z0-9]+(?:could|was|is|failed)\b
        | (?:config[a-z]*|settings|cache|rules?|ignore|baseline|output|report|policy|log|lock|temporary|credentials?)\ files?\b"
    ))
});

/// Word boundaries are ASCII's, since Unicode's send the search down a far slower path.
fn words_pattern(source: &str) -> Regex {
    pattern(&source.replace(r"\b", r"(?-u:\b)"))
}

/// Some words of a scanner's, in lower case, without the paths, addresses and options among them.
pub(crate) struct Words(String);

impl Words {
    pub(crate) fn of(text: &str) -> Self {
        let mut plain = String::new();
        for word in text.split_whitespace().filter(|word| !is_address(word) && !word.starts_with("--")) {
            for piece in word.replace("...", " ").split_inclusive(|character| !is_in_path(character)) {
                let run = piece.trim_end_matches(|character| !is_in_path(character) || character == '.');
                plain.extend([if is_path_like(run) { PATH } else { run }, &piece[run.len()..]]);
            }
            plain.push(' ');
        }
        let plain = plain.trim_end().to_lowercase().replace('\u{2019}', "'").replace("n't", " not");
        Self(NO_ADMISSION.replace_all(&plain, " ").into_owned())
    }

    /// Whether they say that whatever they are about was not analysed in full.
    pub(crate) fn admit_giving_up(&self) -> bool {
        NOT_ANALYSED.is_match(&self.0) || NOT_READ.is_match(&self.0)
    }

    /// Whether they start with that admission, which a finding's message does not.
    pub(crate) fn open_with_giving_up(&self) -> bool {
        [&NOT_ANALYSED, &NOT_READ].iter().any(|words| words.find(&self.0).is_some_and(|found| found.start() == 0))
    }

    /// Whether they say that some input was not analysed, and not which.
    pub(crate) fn admit_an_unnamed_skip(&self) -> bool {
        (self.are_about_input() || CUT_SHORT.is_match(&self.0)) && !ABOUT_ANOTHER_FILE.is_match(&self.0)
    }

    pub(crate) fn are_about_input(&self) -> bool {
        NOT_ANALYSED.is_match(&self.0) && ABOUT_INPUT.is_match(&self.0)
    }

    /// Whether they say "parsed successfully" or the like, and nothing more.
    pub(crate) fn are_plain_success(&self) -> bool {
        #[rustfmt::skip]
        const PLAIN: &[&str] = &[
            "", "the", "this", "file", "path", "was", "has", "been", "and", "successfully", "parsed", "analysed",
            "analyzed", "scanned", "checked", "processed", "extracted",
        ];
        let said = self.0.replace("with no errors", "").replace("without errors", "");
        said.contains("successfully")
            && said.split(|sign: char| !sign.is_alphanumeric()).all(|word| PLAIN.contains(&word))
    }

    /// Whether a "successfully" in them is taken back, as in "only 3 of 9 functions were parsed successfully".
    pub(crate) fn qualify_a_success(&self) -> bool {
        const RESERVATIONS: [&str; 8] = ["not", "never", "none", "nothing", "only", "but", "except", "unsuccessfully"];
        self.0.contains("successfully")
            && self.0.split(|sign: char| !sign.is_alphabetic()).any(|word| RESERVATIONS.contains(&word))
    }
}

/// The words of a text that look like a file or a folder.
pub(crate) fn path_like_words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split_whitespace().filter(|word| !is_address(word));
    let runs = words.flat_map(|word| word.split(|character| !is_in_path(character)));
    runs.map(|run| run.trim_end_matches('.')).filter(|run| is_path_like(run))
}

fn is_address(word: &str) -> bool {
    word.contains("http://") || word.contains("https://")
}

fn is_in_path(character: char) -> bool {
    character.is_alphanumeric() || "./_-~@%+".contains(character)
}

/// `src/a`, `a.py` or `Dockerfile`, but no date and no version.
fn is_path_like(run: &str) -> bool {
    let has_extension = run.rsplit_once('.').is_some_and(|(_, ending)| ending.starts_with(char::is_alphabetic));
    let is_build_file = run.len() > "file".len() && run.starts_with(char::is_uppercase) && run.ends_with("file");
    has_extension || is_build_file || (run.contains('/') && run.contains(char::is_alphabetic))
}
