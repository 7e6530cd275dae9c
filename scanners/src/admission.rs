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
    r"rules?|checks?|tests?|audits?|quer(?:y|ies)|findings?|issues?|results?|updates?|upload|download|cache";
const WAS: &str = r"(?:(?:was|were|is|are|has|have|been)\ )*";
/// Too common to admit anything, unless they stand right beside the file.
const LEFT_OUT: &str = r"(?:ignor|omitt|exclud|dropp|discard|bypass|truncat|abort|abandon)(?:ed|ing)";
const BROKE_DOWN: &str =
    r"(?:crash(?:ed)?|killed|time-?out|internal\ (?:error|failure)|segmentation\ fault|stack\ overflow)";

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
        | skip(?:s|ped|ping)? | g[ai]v(?:e|ing)\ up | timed[\ -]out | too\ (?:large|big) | out\ of\ memory
        | exceed(?:s|ed|ing)?\ (?:[a-z]+\ ){{0,3}}(?:size|timeout|limit) | (?:size|time|memory)\ limit\ (?:exceeded|reached)
        | time-?out\ (?:errors?|when|while|on|for|in|after|exceeded|reached|[a-z]+ing) | (?:to|by|:)\ (?:a\ )?timeout
        )(?:$|[^a-z0-9_-]) | [:(]\ ?timeout[^a-z0-9]*$"
    ))
});

/// Said of a file that is named, these mean the same. Said of none, they are as often about a cache or a report.
static NOT_READ: LazyLock<Regex> = LazyLock::new(|| {
    let verb = r"(?:read|open|load|finish|complet|check|lint|audit|review|evaluat|validat|handl|access|convert)[a-z]*";
    let leads_to_path =
        format!(r#":?\ (?:(?:in|on|for|of|analysis|while\ [a-z]+|the|[a-z]+\ file|file):?\ )*['"`]?{PATH}"#);
    words_pattern(&format!(
        r#"(?x) \b(?: (?:{FAILED_TO})\ {ADVERB}{verb} | not\ {ADVERB}(?:read|finished|completed)
        | unreadable | permission\ denied | (?:invalid|not\ valid)\ utf | deferred
        | unsupported\ (?:file|language|encoding|syntax|format) | file\ {WAS}{LEFT_OUT}
        # With a line after the path, it is a finding that was left out.
        | {LEFT_OUT}{leads_to_path}(?:$|[^:]|:$|:[^0-9]) | {BROKE_DOWN}{leads_to_path} )
        | {PATH}['"`:\ -]+{WAS}(?:{LEFT_OUT}|{BROKE_DOWN}(?:$|\ ?[^a-z0-9=\ ]|\ (?:while|when|during|after|by|with|in|at)\b))"#
    ))
});

/// Counts of nothing, denials, and skips of what is not a file.
static NO_ADMISSION: LazyLock<Regex> = LazyLock::new(|| {
    let counted = r"(?:skipped|timed\ out|unparsed|failed\ to\ [a-z]+|not\ [a-z]+ed|(?:pars[a-z]+|syntax)\ (?:errors?|failures?))";
    words_pattern(&format!(
        r"(?x) \b(?: {counted}(?:\ [a-z]+)?\ ?[:=(]?\ ?(?:0|none|false)\b
        | not\ skipp[a-z]+
        | (?:skip[a-z]*|{LEFT_OUT})\ (?:[0-9]+\ )?(?:{OTHER_THAN_SOURCE})\b | (?:{OTHER_THAN_SOURCE})\ {WAS}skipped
        | failed\ (?:check|audit)s?\b
        # In a tally, every count is of the thing that was named first.
        | (?:{OTHER_THAN_SOURCE})(?:\ [a-z]+,|:)\ (?:[0-9]+\ [a-z]+,\ )*[0-9]+\ skipped(?:$|[,.;)]) )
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

/// "3 files were skipped", "skipped 3 files" or "files skipped: 3". A quotation or a comment is the scanned code's.
static COUNT_OF_FILES: LazyLock<Regex> = LazyLock::new(|| {
    let count = r"\b([1-9][0-9]*)\b";
    let files = r"(?:files?|file\(s\))";
    let kind = r"(?:of\ [0-9]+\ )?(?:[a-z]+\ )?";
    let lost = format!(
        r"(?:skipp(?:ed|ing)|timed\ out|too\ (?:large|big)|un(?:parsed|scanned)|(?:(?:{FAILED_TO})|not)\ {ADVERB}(?:pars|scan|analy[sz])[a-z]*)"
    );
    words_pattern(&format!(
        r#"(?x) ^(?:[^"'`\#]*?|.*\b(?:msg|message)"?[=:]\ ?"[^"]*?)
        (?: {count}\ {kind}{files}\ {WAS}{lost} | {lost}:?\ {count}\ {kind}{files}(?:$|[^a-z])
          | (?:{files}\ {lost}|{lost}\ {files})\ ?[:=(]\ ?{count}(?:$|[^\ ]) )"#
    ))
});

/// A clause that says that the parser gave up, behind at most a rule's code.
static UNPARSED: LazyLock<Regex> = LazyLock::new(|| {
    words_pattern(&format!(
        r"(?x) ^(?:[a-z]+-?[0-9]+\ )?(?: (?:{FAILED_TO})\ {ADVERB}(?:parse|tokeni[sz]e)d?\b | invalid[\ -]syntax
        | (?:pars(?:e|er|ing)|syntax)[\ _-]?(?:error|fail(?:ure|ed))(?:\.?$|\ (?:at|in|on|near|while)\b) )"
    ))
});

/// The file as the subject or the object of a clause.
static THE_FILE: LazyLock<Regex> =
    LazyLock::new(|| words_pattern(&format!(r"(?x) ^(?:(?:this|the)\ )?file\ {WAS} | \ (?:(?:this|the)\ )?file\.?$")));

/// What ends a clause. Quoted code and asides are no part of one.
static CLAUSE_END: LazyLock<Regex> = LazyLock::new(|| pattern(r#"`[^`]*`|"[^"]*"|\([^)]*\)|[,:;]|\. | - |  "#));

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

    /// Whether they are that admission and no more, such as "skipped".
    fn are_only_giving_up(&self) -> bool {
        let is_whole = |found: regex::Match| found.start() == 0 && !self.0[found.end()..].contains(char::is_alphabetic);
        NOT_ANALYSED.find(&self.0).is_some_and(is_whole)
    }

    /// For words that start with a path: whether the admission comes right after it.
    fn say_it_of_the_path(&self) -> bool {
        self.open_with_giving_up() || Self(self.0[PATH.len() + 1..].into()).open_with_giving_up()
    }

    /// How many files they say were not analysed.
    pub(crate) fn count_of_skipped_files(&self) -> Option<usize> {
        let found = COUNT_OF_FILES.captures(&self.0).filter(|_| !ABOUT_ANOTHER_FILE.is_match(&self.0))?;
        Some(found.iter().skip(1).flatten().next()?.as_str().parse().unwrap_or(usize::MAX))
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

/// Whether a message in a finding's place is about the scanner's trouble with the file, and not about its code.
pub(crate) fn is_about_the_file(message: &str) -> bool {
    let gives_up_on_file = |words: &Words| {
        THE_FILE.find(&words.0).is_some_and(|file| match file.start() {
            0 => Words(format!("{PATH} {}", &words.0[file.end()..])).say_it_of_the_path(),
            start => Words(words.0[..start].into()).are_only_giving_up(),
        })
    };
    let mut clauses = CLAUSE_END.split(message).map(Words::of);
    clauses.any(|words| UNPARSED.is_match(&words.0) || gives_up_on_file(&words))
}

/// The same for a status beside a file's name, where "skipped" alone is enough.
pub(crate) fn is_status_of_a_skip(status: &str) -> bool {
    let first_clause = CLAUSE_END.split(status.trim()).next().unwrap_or_default();
    Words::of(first_clause).are_only_giving_up() || is_about_the_file(status)
}

/// Whether a rule's id, such as `js/syntax-error`, is that of the parser's own complaints.
pub(crate) fn is_rule_of_the_parser(id: &str) -> bool {
    let name = id.rsplit(['/', '.', ':']).next().unwrap_or_default().replace(['-', '_', ' '], "").to_ascii_lowercase();
    let stage = ["error", "failure", "failed"].iter().find_map(|ending| name.strip_suffix(ending));
    matches!(stage, Some("parse" | "parser" | "parsing" | "syntax")) || name == "invalidsyntax"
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
