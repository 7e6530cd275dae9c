//! Records that say that nothing is wrong. When in doubt, a record stays a finding.

use std::sync::LazyLock;

use regex::Regex;

use super::claims::{CLASSES, WEAKNESS};
use super::{plain, sentences};
use crate::text::pattern;

/// What is absent must be the weakness itself: "no CSRF protection found" and "no limit on issues" are findings.
static NOTHING_WRONG: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"(?x) \b(?:no|zero|not\ (?:find|identify|discover|reveal|detect)\ any)\ (?<kind>(?:[\w/-]+,?\ ){{0,5}}?)(?:{WEAKNESS}|{CLASSES})
            (?:$|[.,;:)]|\ (?:(?:was|were|is|are|has\ been|have\ been|could\ be)\ )?
               (?:found|identified|discovered|detected|observed|confirmed|present|exists?|noted)\b|\ in\b)
        | \bnot\ (?:vulnerable|exploitable|a\ vulnerability)\b | \bnothing\ (?:exploitable|is\ wrong|to\ report)\b
        | (?:未|没有)发现.{{0,16}}(?:漏洞|安全问题)(?:$|[。，]) | 脆弱性は(?:見つかりませんでした|検出されませんでした|ありません)
        | 취약점[이은]?\ (?:발견되지\ 않|없) | \bno\ se\ (?:encontraron|detectaron|identificaron)\ vulnerabilidades
        | \bnenhuma\ vulnerabilidade | \baucune\ (?:vulnérabilité|faille) | \bkeine\ (?:schwachstellen?|sicherheitslücken?)\b
        | \btidak\ (?:ditemukan|ada)\ kerentanan | уязвимост\w+\ не\ (?:обнаружен|найден|выявлен)"
    ))
});

/// Words between "no" and the weakness which show that a defence is what is absent.
static DEFENCE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(against|for|of|on|to|from|in|with|when|so|other|further|additional|more|protection|defen[cs]e|fix|\w+s (an?|the)|allow\w*|enabl\w*|caus\w*|lead\w*|means?|creates?|permits?|leaves?)\b",
    )
});

/// Any of these takes back the all-clear, or describes harm.
static RESERVATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) \b(but|however|although|though|except|yet|apart\ from|aside\ from|other\ than|besides|nevertheless|unless
            |pero|sin\ embargo|mas|porém|mais|cependant|aber|jedoch|namun|tetapi|но|однако)\b
        | 但|然而|しかし|ただし|하지만|그러나|으나
        | \b(attackers?|users?|anyone|callers?|adversary)\ (can|could|may|is\ able\ to)\ [^n]
        | \b(is|are|remains?)\ (vulnerable|exploitable|missing|exposed|hard-?coded|disabled)\b
        | \b(lacks?|leaks?|exposes|unchecked|unsanitized|unvalidated|(allows?|leads?\ to|enables?)\ (an?\ )?(attacker|arbitrary|remote|unauth\w+|anyone))\b",
    )
});

static NO_IMPACT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(\W*$|(n/?a|none|not applicable|nothing|(there (is|are) )?no (\w+ ){0,2}(impact|risk)|informational|ningun[oa]|nenhum|aucun|keine?|tidak ada|нет)\b|无|なし|없|해당 없)",
    )
});

/// Whether the title and the description both give the all-clear, and neither the impact nor the analysis differs.
pub(crate) fn is_self_negating(title: &str, description: &str, impact: &str, analysis: &str) -> bool {
    let impact_is_none = || NO_IMPACT.is_match(&plain(impact.trim())) || gives_all_clear(impact);
    gives_all_clear(title)
        && gives_all_clear(description)
        && impact_is_none()
        && ![title, description, impact, analysis].iter().any(|text| RESERVATION.is_match(&plain(text)))
}

fn gives_all_clear(text: &str) -> bool {
    let denies_weakness =
        |found: regex::Captures| found.name("kind").is_none_or(|kind| !DEFENCE.is_match(kind.as_str()));
    sentences(text).iter().any(|sentence| NOTHING_WRONG.captures_iter(&plain(sentence)).any(denies_weakness))
}
