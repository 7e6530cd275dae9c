//! The text of the policy.

use scanseal_schemas::PublicKey;
use scanseal_schemas::policy::definition::Sees;
use scanseal_schemas::verdict::CoverageSource;
use scanseal_verifier::render::count;

use super::exclusions::Kind;
use super::{Exclusions, Plan, Scanner, agent, quoted};

const LINE_WIDTH: usize = 120;

pub(super) fn write(plan: &Plan) -> String {
    let allow_empty = allow_empty(plan.has_links);
    let exclusions = exclusions(&plan.exclusions);
    let key = key(plan.key.as_ref());
    let scanners: String = plan.scanners.iter().map(scanner).collect();
    format!(
        r#"# A change is judged by this file as its target branch has it, so an edit applies only once it is merged.
version = 1

[scope]
{allow_empty}
# A file that no scanner answers for may land only if it holds data or settings.
unassigned = "refuse-code"
{exclusions}
[freshness]
# The target branch may advance after the scan, if it touches no file of the change. "exact" demands a new scan.
base = "compatible"
# An older receipt is refused.
max_age = "7d"

[audit]
# Where both sides edited a file, the audit accepts what git merges without a conflict, as the gate does.
merges = "accept"

{key}{scanners}"#
    )
}

/// No scan could lift the refusal of a submodule's update, so it is allowed where such changes are to be expected.
fn allow_empty(has_links: bool) -> &'static str {
    if has_links {
        "# A change may land without a scan if it only edits excluded files, deletes files, or changes symlinks and\n\
         # submodules. No scanner sees a submodule's code.\n\
         allow_empty = [\"excluded\", \"deleted\", \"link\"]"
    } else {
        "# A change may land without a scan if it only edits excluded files or deletes files. Add \"link\" for one that\n\
         # only changes symlinks or submodules.\n\
         allow_empty = [\"excluded\", \"deleted\"]"
    }
}

fn exclusions(exclusions: &Exclusions) -> String {
    if exclusions.kinds.is_empty() {
        return "# Code that may land unscanned. Prose, images and fonts are excluded by default.\nexclude = []\n"
            .into();
    }
    let mut text = String::from(
        "# No scanner below reads these, so they land UNSCANNED, as prose, images and fonts do by default.\n\
         # A new kind of code is refused until it is listed here, or in a scanner's `paths`.\n\
         exclude = [\n",
    );
    for kind in &exclusions.kinds {
        text += &format!("  {}, # {}\n", quoted(&kind.pattern), describe(kind));
    }
    text += "]\n";
    if !exclusions.taken_back.is_empty() {
        text += "# A scanner does read these, although a pattern above may match them.\n";
        text += &list("include", &exclusions.taken_back);
    }
    text
}

fn describe(kind: &Kind) -> String {
    let files = count(kind.files, "file");
    if kind.files == 0 {
        "only in recent history; remove it once you have replayed that".into()
    } else if !kind.interpreters.is_empty() {
        format!("{files} of code, for {}", Vec::from_iter(kind.interpreters.iter().map(String::as_str)).join(", "))
    } else if kind.is_code {
        format!("{files} of code; consider a scanner for it")
    } else {
        files
    }
}

fn key(key: Option<&PublicKey>) -> String {
    match key {
        Some(key) => format!(
            "# Receipts count only if this key signed them. Its private half is the CI secret SCANSEAL_KEY.\n\
             [[key]]\nname = \"ci\"\npublic_key = \"\"\"\n{key}\"\"\"\n"
        ),
        None => {
            "# TO DO: no key is trusted yet, so every receipt is refused. Uncomment this, and paste scanseal.pub.\n\
                 # [[key]]\n# name = \"ci\"\n# public_key = \"\"\"\n\
                 # -----BEGIN PUBLIC KEY-----\n# ...\n# -----END PUBLIC KEY-----\n# \"\"\"\n"
                .into()
        }
    }
}

/// A built-in scanner gets no `command`, since `run` would then accept no other.
fn scanner(scanner: &Scanner) -> String {
    let mut text = format!("\n[[scanner]]\nname = {}\n", quoted(scanner.name()));
    if !scanner.is_known() {
        text += "# TO DO: give the command that `scanseal check` starts, here and in CI.\n\
                 # command = [\"PROGRAM\", \"{scope}\", \"{sarif}\"]\n";
    }
    text + &its_files(scanner) + &its_findings(scanner) + &its_proofs(scanner) + &its_savings(scanner)
}

fn its_files(scanner: &Scanner) -> String {
    let definition = &scanner.definition;
    let mut text = match scanner.globs() {
        [] if scanner.is_known() => "# It has no `paths`, so it must cover every file that is not excluded.\n".into(),
        [] => "# TO DO: it must cover every file, unless you list those that it reads and exclude the rest above.\n\
               # paths = [\"**/*.py\"]\n"
            .into(),
        globs => format!("# It is required when one of these changes, and must cover each.\n{}", list("paths", globs)),
    };
    if !definition.rule.exclude.is_empty() {
        text += "# It does not read these.\n";
        text += &list("exclude", definition.rule.exclude.texts());
    }
    if definition.reads_prose {
        text += "# It answers for prose too.\nreads_prose = true\n";
    }
    if definition.sees != Sees::default() {
        text += "# It needs more than the changed files to judge them.\n";
        text += &format!("sees = {}\n", quoted(definition.sees.as_str()));
    }
    text
}

fn its_findings(scanner: &Scanner) -> String {
    let fail_on = format!("fail_on = {}\n", quoted(scanner.definition.rule.fail_on.as_str()));
    // Two runs of an agent differ, so its scan of the base would not show what is old.
    if scanner.definition.is_agent() {
        format!("# A finding of this severity or more, in a changed file, fails the change.\n{fail_on}")
    } else {
        format!(
            "# A finding of this severity or more fails the change, unless the base has it too.\n{fail_on}findings = \"new\"\n"
        )
    }
}

fn its_proofs(scanner: &Scanner) -> String {
    let rule = &scanner.definition.rule;
    let mut text = match &rule.canary {
        Some(canary) => format!(
            "# This is planted in each scan and must be reported, which shows that the rules were loaded.\n\
             canary = {{ path = {}, content = {} }}\n",
            quoted(&canary.path.to_string()),
            quoted(&canary.content)
        ),
        None if scanner.definition.answers() => agent::model_line(scanner),
        None => "# To show that the rules were loaded, name a small file that they must report.\n\
                 # canary = { path = \"canary.py\", content = \"eval(input())\\n\" }\n"
            .into(),
    };
    if !scanner.definition.probes.is_empty() {
        text +=
            "# A bad line is added to a copy of each file and must be reported, which shows that it was analysed.\n";
        text += "probes = true\n";
    }
    if rule.coverage != CoverageSource::ALL {
        text += "# The evidence that shows that it looked at a file.\n";
        text += &list("coverage", &Vec::from_iter(rule.coverage.iter().map(ToString::to_string)));
    }
    text
}

fn its_savings(scanner: &Scanner) -> String {
    let definition = &scanner.definition;
    let mut text = String::new();
    if definition.is_agent() {
        text += "# A review is slow and costs money, so a later push is reviewed only for the files that it changes.\n";
        text += "reuse = true\n";
    }
    if definition.passes > 1 {
        text += "# If it skips files, it is sent back for them, up to this many starts in all.\n";
        text += &format!("passes = {}\n", definition.passes);
    }
    text
}

fn list(key: &str, texts: &[String]) -> String {
    let items: Vec<_> = texts.iter().map(|text| quoted(text)).collect();
    let one_line = format!("{key} = [{}]\n", items.join(", "));
    if one_line.len() <= LINE_WIDTH {
        return one_line;
    }
    let mut rows: Vec<String> = Vec::new();
    for item in items {
        match rows.last_mut().filter(|row| row.len() + item.len() + " ,".len() <= LINE_WIDTH) {
            Some(row) => *row += &format!(" {item},"),
            None => rows.push(format!("  {item},")),
        }
    }
    format!("{key} = [\n{}\n]\n", rows.join("\n"))
}
