//! Vulnerabilities that a report asserts in its prose.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use scanseal_schemas::RepoPath;
use scanseal_schemas::verdict::Severity;

use super::{plain, sentences};
use crate::record::Record;
use crate::record::severity_named;
use crate::text::{pattern, short};

/// Fragments of patterns, in the syntax that ignores unescaped spaces.
pub(super) const WEAKNESS: &str =
    r"vulnerabilit(?:y|ies)|weakness(?:es)?|flaws?|issues?|findings?|problems?|bugs?|defects?";
pub(super) const CLASSES: &str = r"injections?|(?:path|directory)\ traversal|xss|cross.site\ (?:scripting|request\ forgery)
    |csrf|ssrf|server.side\ request\ forgery|xxe|idor|rce|(?:remote|arbitrary)\ (?:code|command)\ execution
    |(?:authentication|authorization|auth)\ bypass|privilege\ escalation|(?:insecure|unsafe)\ deseriali[sz]ation
    |open\ redirect|buffer\ overflow|use.after.free|prototype\ pollution|arbitrary\ file\ (?:read|write|upload)
    |hard.?coded\ (?:secrets?|credentials?|passwords?)";

/// The ways in which a clause asserts a vulnerability.
static ASSERTION: LazyLock<Regex> = LazyLock::new(|| {
    let found = "found|identified|discovered|confirmed|detected|demonstrated|reproduced|uncovered|exploited";
    let grave = "critical|high|medium|severe|serious|exploitable";
    let subject = format!(
        r"(?:(?:{CLASSES})(?:\ (?:{WEAKNESS}))? | vulnerabilit(?:y|ies) | security\ holes?
           | \b(?:{grave})(?:.severity|.risk)?\ (?:[\w-]+\ ){{0,3}}?(?:{WEAKNESS}))(?:\ \([^)]*\))?"
    );
    let harm = r"execute|run\ arbitrary|inject|overwrite|bypass|forge|steal|escalate|take\ over|impersonate|gain|exploit
        |(?:read|write|delete|access)\ (?:any|arbitrary|other|files\ outside|outside)";
    let ways = [
        // "A SQL injection in search was confirmed", or "… lets anyone in".
        &format!(
            r"\b{subject}(?:\ (?:in|via|through|on|at)(?:\ \S+){{1,5}}?)?
              \ (?:(?:was|were|is|are|has\ been|have\ been)\ (?:also\ |successfully\ )?(?:{found}|present|possible)
                  |exists?|lets|allows|enables|exposes)\b"
        ),
        // "We found a SQL injection."
        &format!(
            r"\b(?:{found}|contains?|has|there\ (?:is|are)|introduces?|suffers\ from|revealed)\ (?:[\w-]+\ ){{0,4}}?{subject}
              (?:$|[.,:;]|\ (?:in|via|through|on|at|that|which|where|when|allowing|affecting|because)\b)"
        ),
        r"\b(?:is|are|remains?|was|were)\ (?:\w+ly\ |still\ )?(?:(?:vulnerable|susceptible)\ to|exploitable)\b",
        r"\bsuccessfully\ exploited\b",
        // What it leads to, and what an attacker can do.
        &format!(
            r"\b(?:allow(?:s|ing)?|lets|letting|enabl(?:es|ing)|permit(?:s|ting)|lead(?:s|ing)\ to|result(?:s|ing)\ in)
              \ (?:(?:an?|any)\ )?(?:\w+\ )?(?:attackers?\ |{CLASSES})"
        ),
        &format!(
            r"(?:\battackers?\ can|\b(?:{found})\ that\ an?\ (?:\w+\ )?attacker\ could)\ (?:\w+ly\ )?(?:{harm})\b"
        ),
        r"(?:发现|存在)了?.{0,20}漏洞 | 脆弱性が(?:見つかりました|確認されました|あります|存在します)",
        r"취약점[이을]\ (?:발견|확인|존재)(?:되었|했|하였|합니다|됨)",
        r"\bse\ (?:encontró|confirmó|identificó|detectó)\ una\ vulnerabilidad | \b(?:es|é)\ vulner[aá][bv](?:le|el)\ a",
        r"\b(?:encontrada|confirmada|identificada)\ uma\ vulnerabilidade | \best\ vulnérable\ (?:à|aux?)\b",
        r"\bune\ (?:vulnérabilité|faille)\ .{0,60}a\ été\ (?:trouvée|confirmée|identifiée|découverte)",
        r"\beine\ .{0,40}(?:schwachstelle|sicherheitslücke)\ .{0,60}(?:gefunden|bestätigt|festgestellt) | \bist\ anfällig\ für",
        r"\bditemukan\ (?:satu\ |sebuah\ )?kerentanan | (?:обнаружена|найдена|подтверждена)\ (?:\w+\ ){0,2}уязвимость",
    ];
    pattern(&format!("(?x){}", ways.join("|")))
});

/// A finding in a heading, a list or a table: a title with a severity beside it.
static RATED_ITEM: LazyLock<Regex> = LazyLock::new(|| {
    let rating = r"(?:critical|high|medium)(?:\ severity)?";
    let ways = [
        format!(r"\w\ [(\[](?:severity:\ )?{rating}(?:,\ cvss[^)]*)?[)\]](?:\.?$|:|\ [-–—]|\ in\b)"),
        format!(r"^\W*(?:\[{rating}\]\ \w | severity\W+{rating}\W*(?:$|\(|cvss))"),
        format!(r"^\W*{rating}(?::|\ [-–—])\ (?:\w+\ ){{0,2}}(?:{CLASSES})\b"),
        format!(r"^\|.*\b(?:{CLASSES})\b.*\|\ *{rating}\ *\|"),
    ];
    pattern(&format!("(?x){}", ways.join("|")))
});

/// Before the end of an assertion, in its clause, these deny it or make it a question.
static DENIAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) \b(no|not|none|never|neither|nor|nothing|without|zero|cannot|free\ (of|from)|absence|absent|unlikely
            |whether|(check|test|look|search|scann|review|examin|assess|inspect|prob|audit|analy[sz])\w*\ (\S+\ ){0,5}(for|against)
            |(goal|aim|objective|purpose|focus)\ (\w+\ ){0,4}(was|is|on)|dependency\ injection|removes?|closes?|eliminates?
            |ensure|verify|avoids?|prevent\w*|block\w*|reject\w*|stops?|against|(checks?|protections?|guards?)\ for|any\ (\S+\ ){0,2}vulnerabilit\w+
            |ningun\w*|não|nenhum\w*|aucune?|pas|keine?\w*|nicht|tidak|не|нет|si|ob|apakah|ли)\b
        | n't\b | (^|\ )0\  | 未|没有|不|无|是否|防止",
    )
});

/// Anywhere in a sentence, these make it a hypothesis, history, or a matter that was settled.
static HEDGE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) \b(if|unless|would|might|could\ (become|later)|hypothetical\w*|theoretical\w*|in\ theory|future|otherwise|previous\w*|former\w*
            |earlier|initially|at\ first|prior\ to|before\ th(is|e)\ (change|fix|patch)|(old|original)\ (code|version|\w+tion)|used\ to
            |no\ longer|impossible|can\ \w+\ nothing|(could|may)\ (occur|arise)|(is|was|were|been|already|now|and|change|patch|commit|request)\ (fix|patch|resolv|remediat|mitigat|eliminat|clos|remov|address)e[sd]
            |(avoids?|prevents?|blocks?|rules\ out)\ (it|this|that)|instead\ of|rather\ than
            |false\ positives?|ruled\ out|withdr[ae]wn?|retracted|dismissed|disproved|refuted|unreachable
            |not\ (exploitable|reachable|confirmed|affected|apply|applicable)|out\ of\ scope|informational)\b
        | :\ (none|no|0|n/a|not)\b | \|\ (pass|passed|ok|safe|clean|n/a)\b | \b(posture|confidence|priority|effort|risk|quality|coverage)\b[^:]*[(\[] | 如果|若|修复|修正|수정",
    )
});

/// A question, a general truth, a count of zero, or a checklist's row or item whose result is good.
static SETTLED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"(?x) \?(\ |$) | \b(commonly|often|typically|generally|usually)\ (leads?|results?|allows?|enables?|lets)\b
        | (：|:\ )\ ?(0|无|零|なし|없음)([^0-9.]|\.?$) | [✅✓✔]
        | (\||\ [-–—]|[:→)\]])\ \W?({GOOD_RESULT}) | {SO_IT_IS_SAFE}"
    ))
});
const GOOD_RESULT: &str = r"(pass(ed)?|ok|safe|secure|clean|negative|rejected|refuted|disproved|dismissed|ruled\ out|false\ positive
        |not\ (found|present|vulnerable|exploitable|affected|applicable|confirmed|reproduced))\ ?($|[|.,;:()]|[-–—]\ )
    |(mitigated|prevented|blocked|handled|protected|escaped|saniti[sz]ed|validated|parameteri[sz]ed)
        \ ?($|[|.,;:()]|(by|in|with|via|through|using)\b)";
const SO_IT_IS_SAFE: &str = r"\b(so|therefore|thus|hence),?\ (it|this|that|they|the\ \w+)\ (is|are|does)
    \ (safe|not\ (vulnerable|affected|exploitable|apply))\b";

/// A sentence that takes back the one before it. "The other handlers are safe" does not.
static RETRACTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"(?x) ^\W*((result|verdict|outcome|status|answer|conclusion)\W+)?(no[,.]|no$|{GOOD_RESULT})
        | ^(it|this|that)(\ hypothesis)?\ (is|was)\ (not(\.|$|:|,|\ the\ case|\ so\b)|{GOOD_RESULT}) | ^[^|].*({SO_IT_IS_SAFE})
        | \b(not\ the\ case|does\ not\ apply)\ here | ^ce\ n'est\ pas\ le\ cas | ^no\ es\ (el\ caso|así) | ^não\ é\ o\ caso
        | ^(das|dies)\ ist\ nicht\ der\ fall | ^это\ не\ так"
    ))
});

/// A denial reaches no further than its clause: "it is not escaped, which allows injection" asserts the injection.
static CLAUSE_START: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) [;:]\  | ,\ (which|allowing|letting|leading|enabling|resulting)\b | \b(but|however|although|except|whereas|so)\b
        | \ and\ (is|are|allows|an?\ attacker)\b | 但",
    )
});
/// These deny the defence, not the weakness.
static UNGUARDED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\bnot (mitigated|prevented|blocked|handled|protected|escaped|saniti[sz]ed|validated)\b")
});
static SEVERITY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) \b(critical|high|medium|low)(?:.severity|.risk|[)\],:]|\ [-–—|]|\ (?:\S+\ ){0,3}?(?:vulnerab|issue|finding|flaw))
        | severity\W+(critical|high|medium|low)\b",
    )
});
static CLASS: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"(?x)\b(?:{CLASSES})\b")));

/// The first sentence that asserts a vulnerability of some weight which no record accounts for.
pub(super) fn unfiled(account: &[String], advice: &str, filed: &[Record], canary: Option<&Canary>) -> Option<String> {
    let filed = Filed::of(filed);
    // Advice ranks its items and explains what attacks do, so only its word "confirmed" asserts anything.
    let advice = sentences(advice).into_iter().filter(|sentence| sentence.contains("confirmed"));
    let mut sections = account.iter().map(|section| sentences(section)).chain([advice.collect()]);
    sections.find_map(|section| {
        let is_retracted = |at: usize| section.get(at + 1).is_some_and(|next| RETRACTION.is_match(&plain(next)));
        let is_the_canarys = |said: &str| canary.is_some_and(|canary| canary.accounts_for(said, &plain(&section[0])));
        let claim = section.iter().enumerate().find(|&(at, sentence)| {
            let said = plain(sentence);
            asserts(&said) && !is_retracted(at) && !filed.accounts_for(&said) && !is_the_canarys(&said)
        });
        claim.map(|(_, sentence)| short(sentence))
    })
}

fn asserts(sentence: &str) -> bool {
    let is_asserted_in = |clause: &str| ASSERTION.find(clause).is_some_and(|at| !DENIAL.is_match(&clause[..at.end()]));
    // A table says "not found" after the rating, so there a denial counts up to the end of the row.
    let up_to = |item: regex::Match| if sentence.starts_with('|') { sentence } else { &sentence[..item.end()] };
    let is_rated =
        RATED_ITEM.find(sentence).is_some_and(|item| !DENIAL.is_match(&UNGUARDED.replace_all(up_to(item), "")));
    let clauses = CLAUSE_START.replace_all(sentence, "\n$0");
    (is_rated || clauses.lines().any(is_asserted_in)) && !HEDGE.is_match(sentence) && !SETTLED.is_match(sentence)
}

/// The planted file and its findings. A report may describe those, but they answer for no other claim.
pub(super) struct Canary {
    /// The part of its path that no real file has.
    random_name: String,
    titles: Vec<String>,
}

impl Canary {
    pub(super) fn of(path: &RepoPath, records: &[Record]) -> Self {
        let path = plain(&path.to_string());
        let random_name = path.split('/').max_by_key(|part| part.matches(|c: char| c.is_ascii_hexdigit()).count());
        let titles = records.iter().map(|record| plain(&record.title)).collect();
        Self { random_name: random_name.unwrap_or_default().into(), titles }
    }

    /// It names the canary; or it names no place, and no other kind of weakness than the canary's.
    fn accounts_for(&self, sentence: &str, heading: &str) -> bool {
        let is_its_class = |class: regex::Match| self.titles.iter().any(|title| title.contains(class.as_str()));
        let is_a_name = |word: &str| word.trim_matches(|c: char| !c.is_alphanumeric()).contains(['_', '/', '.', '(']);
        let mut names = sentence.split_whitespace().filter(|word| is_a_name(word));
        let is_named =
            sentence.contains(&self.random_name) || (heading.starts_with('#') && heading.contains(&self.random_name));
        let is_general =
            names.all(|name| name.contains(&self.random_name)) && CLASS.find_iter(sentence).all(is_its_class);
        !self.titles.is_empty() && (is_general || (is_named && CLASS.find_iter(sentence).count() < 2))
    }
}

/// What the records could be the subject of.
struct Filed {
    highest_standing: Option<Severity>,
    has_withdrawn: bool,
    withdrawn_words: HashSet<String>,
}

impl Filed {
    fn of(records: &[Record]) -> Self {
        let standing = records.iter().filter(|record| record.withdrawn.is_none() && !record.self_negating);
        let withdrawn = records.iter().filter(|record| record.withdrawn.is_some());
        let titles: Vec<String> = withdrawn.map(|record| plain(&record.title)).collect();
        Self {
            highest_standing: standing.map(|record| record.severity).max(),
            has_withdrawn: !titles.is_empty(),
            withdrawn_words: titles.iter().flat_map(|title| title.split([' ', '-'])).map(str::to_owned).collect(),
        }
    }

    /// A model's word for a severity often differs by a step from the computed one, so only "low" is told apart.
    fn accounts_for(&self, sentence: &str) -> bool {
        let named = SEVERITY.captures_iter(sentence).filter_map(|found| found.get(1).or(found.get(2)));
        let is_filed = match named.filter_map(|word| severity_named(word.as_str())).max() {
            Some(Severity::Info | Severity::Low) => true,
            Some(_) => self.highest_standing >= Some(Severity::Medium),
            None => self.highest_standing.is_some(),
        };
        let was_withdrawn =
            |class: regex::Match| class.as_str().split(' ').any(|word| self.withdrawn_words.contains(word));
        is_filed || (self.has_withdrawn && CLASS.find(sentence).is_none_or(was_withdrawn))
    }
}
