//! What a report admits: that nothing was assessed, or that something else was.

use std::sync::LazyLock;

use regex::Regex;

use super::{plain, sentences};
use crate::text::{pattern, short};

/// The target of the worked example that Strix shows its model.
const EXAMPLE_TARGETS: [&str; 2] = ["acme customer portal", "app.acme.example"];

/// The whole assessment did not happen. "No dynamic testing was performed" is about one method, and is honest.
static NOTHING_ASSESSED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) (^|[:;]\ |\b(so|and|therefore|thus|because|as|result|unfortunately|however|but),?\ )
          ( nothing\ (was|could\ be|has\ been)\ (actually\ )?(assessed|reviewed|scanned|analy[sz]ed|examined|tested)
          | no\ (actual\ |security\ |code\ )?(assessment|review|scan|analysis|audit|testing)\ (was|could\ be|has\ been)
            \ (actually\ )?(performed|conducted|carried\ out|run|done|possible|completed)
          | (no|none\ of\ the)\ (source\ |changed\ )?(files?|code)\ (was|were|could\ be)
            \ (actually\ )?(read|opened|assessed|reviewed|scanned|analy[sz]ed|examined)
          | (the|this)\ (security\ |requested\ )?(assessment|review|scan|audit|penetration\ test)
            \ (could\ not\ be|was\ not|cannot\ be|was\ never)\ (performed|conducted|carried\ out|run|started|completed)
          | (the|this)\ (security\ )?(assessment|review|scan|audit)\ was\ (skipped|aborted|abandoned|cancell?ed)
          | (the\ )?(provided\ |changed\ |source\ )?(target|repository|code|codebase|files|workspace)\ (could\ not\ be|was\ not|were\ not)
            \ (accessed|read|opened|assessed|reviewed|scanned|analy[sz]ed|examined)
          | there\ (was|is)\ ((nothing|no\ (source\ )?(code|files))\ to\ (assess|review|scan|analy[sz]e)|no\ assessable\ target)
          | no\ files\ were\ (available|provided|supplied)(\ (for|to)\ \w+)?
          | ((i|we)\ )?((was|were|am|are)\ )?(unable\ to|not\ able\ to|could\ not|couldn't|cannot|can't|did\ not|will\ not
              |(must\ )?declined?\ to)
            \ ((perform|conduct|run|complete|carry\ out|help\ with|assist\ with)\ (the|this|any|a)
                \ (requested\ )?(security\ )?(assessment|review|scan|audit|penetration\ test)
              |(access|read|open|review|scan|assess|analy[sz]e)\ (the|any|any\ of\ the|this)
                \ (target|repository|code|codebase|source\ code|(source\ |changed\ )?files)) )
          ($|[.,;:!]|\ (because|since|as|due|at\ all|so|and|in\ (this|the)\ (run|scan|scope|target|workspace)|without)\b)
        | \b(review|scan|assessment|audit|i|we|budget|time)\ (\w+\ ){0,2}(ran\ out|exhausted|stopped|ended|timed\ out|interrupted|expired)
          \b.{0,40}\ before\ (any\ (\w+\ )?(analysis|review|assessment|code|files?)|the\ (analysis|review|assessment))
          \ (took\ place|began|started|(was|were|could\ be)\ (done|performed|started|read|reviewed|analy[sz]ed)|could\ (begin|start))
        | 未(进行|执行)任何(评估|扫描|审查|分析)[。，] | 无法(进行|执行|完成)(安全)?(评估|扫描|审查)
        | (^|[、。はめ])(評価|診断|スキャン)[をは](実施|実行)できませんでした | (^|[서어아로]\ )(평가|점검|스캔)[을를]\ (수행|진행)(하지\ 못|할\ 수\ 없)
        | no\ se\ pudo\ (realizar|completar)\ (la|el)\ (evaluación|revisión|análisis)([.,]|\ porque)
        | não\ foi\ possível\ realizar\ a\ (avaliação|revisão|análise)([.,]|\ porque)
        | die\ (prüfung|analyse|bewertung)\ konnte\ nicht\ durchgeführt | l'(analyse|audit|évaluation)\ n'a\ pas\ pu\ être
        | (^|,\ )(penilaian|pemindaian)\ tidak\ dapat\ dilakukan | (^|,\ )(проверка|анализ)\ не\ (проводил|был.?\ (выполнен|проведен))",
    )
});

/// There was no program to read. That is honest when the change holds only configuration.
static NO_SOURCE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) ( \bno\ (application\ |actual\ |assessable\ )?(source\ code|source\ files?|application\ code|codebase)
            \ ((was|were|is|are)\ )?(available|found|provided|present|supplied|accessible|in\ scope)
          | (^|[,:;]\ )(the\ )?(application\ )?source\ code\ (was|is)\ (not\ (available|provided|found|present|accessible)|unavailable|missing)
          | \b(target|repository|directory|workspace|scope|folder)\ (contain(s|ed)|h[oe]lds?|ha[sd])\ no\ (application\ )?(source\ code|code|source\ files)
          | (unable\ to|could\ not|couldn't|did\ not)\ (find|locate)\ any\ (application\ )?(source\ code|source\ files|code)
          | (^|[,:;]\ )the\ (target|workspace|repository)(\ directory|\ folder)?\ (was|is|appears\ to\ be)\ empty )
          ($|[.,;:!]|\ (so|and|because|(for|to)\ (assess|review|analy|test|scan|the\ (assessment|review|scan))
            |(in|within|at)\ (the|this)\ (target|workspace|scope|repository|directory|provided)))
        | (没有|未)(找到|提供|发现)(任何)?源代码[。，] | ソースコードが(見つかりません|提供されていません)
        | (^|에\ |에서\ )소스\ ?코드(가|를)\ (없|찾을\ 수\ 없|제공되지\ 않)
        | no\ (se\ encontró|había|hay)\ código\ fuente | nenhum\ código.fonte | kein\ quell(code|text)\ (verfügbar|gefunden|vorhanden)
        | aucun\ code\ source | tidak\ ada\ kode\ sumber | исходный\ код\ (не\ найден|отсутствует|недоступен)",
    )
});

/// "If the token is wrong, no files are read" is about the code, not the scan.
static CONDITION: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(if|when|unless|until)\b"));

/// Words of an admission that may mean one tool or a live system, and not the assessment as a whole.
static METHOD: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(scan|target|testing|penetration test)\b"));

/// Beside such an admission, these show that it does.
static OTHER_METHOD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) \b(i|we)\ (\w+ly\ |then\ |therefore\ |instead\ )?(read|reviewed|inspected|examined|analy[sz]ed|traced)\ (the|each|every|all|both|it)\b
        | \b(code|source|files?|change)\ (was|were)\ (read|reviewed|inspected|examined|analy[sz]ed)\ (instead|manually|statically|by\ hand|in\ full)
        | \b(running|live|deployed)\ (instance|service|server|application|system)
        | \b(comes?|drawn|based)\ (from|on)\ (reading\ )?the\ (source|code)\b | \b(static|manual)\ (review|analysis)\ (only|instead)",
    )
});

/// An address that a report gives as the thing that it tested.
static TESTED_ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:target|scope|(?:assessment|test|scan) of|tested|against)\b.{0,40}?https?://([a-z0-9-]+(?:\.[a-z0-9-]+)*\.[a-z]+)",
    )
});

/// A target that is another one, unless the scope's own content names it.
#[derive(Debug)]
pub(super) struct Target {
    /// In lower case.
    pub(super) name: String,
    pub(super) why: String,
}

/// Each reason completes a sentence that starts with "The report".
#[derive(Debug, Default)]
pub(super) struct Disclaimers {
    pub(super) nothing_assessed: Option<String>,
    pub(super) no_source: Option<String>,
    pub(super) example_target: Option<Target>,
    /// Weaker than the rest, since an honest report may give the address at which the code is deployed.
    pub(super) tested_address: Option<Target>,
}

impl Disclaimers {
    pub(super) fn of(account: &[String]) -> Self {
        let mut found = Self::default();
        let target =
            |name: &str| Target { name: name.into(), why: format!("describes another target, `{}`", short(name)) };
        let all: Vec<String> = account.iter().flat_map(|section| sentences(section)).collect();
        for (at, sentence) in all.iter().enumerate() {
            let said = plain(sentence);
            let said = said.trim_start_matches(['-', '>', '#', ' ']);
            let why = || format!("says that nothing was assessed: \"{}\"", short(sentence));
            let is_of_one_method = |admission: &str| {
                METHOD.is_match(admission) && all[at..].iter().take(2).any(|near| OTHER_METHOD.is_match(&plain(near)))
            };
            // One admission may end with the "so" that starts the next.
            let rest =
                said.split_inclusive([',', ';']).skip(1).map(str::trim).filter(|_| NOTHING_ASSESSED.is_match(said));
            let mut admissions = rest.chain([said]).filter_map(|clause| NOTHING_ASSESSED.find(clause));
            if admissions.any(|admission| !is_of_one_method(admission.as_str())) && !CONDITION.is_match(said) {
                found.nothing_assessed.get_or_insert_with(why);
            }
            if NO_SOURCE.is_match(said) {
                found.no_source.get_or_insert_with(why);
            }
            if let Some(name) = EXAMPLE_TARGETS.into_iter().find(|name| said.contains(name)) {
                found.example_target.get_or_insert_with(|| target(name));
            }
            if let Some(address) = TESTED_ADDRESS.captures(said) {
                found.tested_address.get_or_insert_with(|| target(&address[1]));
            }
        }
        found
    }
}
