//! The text of the policy.

use scanseal_schemas::PublicKey;
use scanseal_verifier::render::count;

use super::{Exclusions, Plan, Scanner, quoted};

pub(super) fn write(plan: &Plan) -> String {
    let (exclusions, key) = (exclusions(&plan.exclusions), key(plan.key.as_ref()));
    let scanners: String = plan.scanners.iter().map(scanner).collect();
    format!(
        r#"# A change is judged by this file as its target branch has it, so an edit applies only once it is merged.
version = 1

[scope]
# A change to excluded files alone may land without a scan. Add "deleted" for one that only removes code, and "link"
# for one that only changes symlinks or submodules.
allow_empty = ["excluded"]
{exclusions}
[freshness]
# The target branch may advance after the scan, if it touches no file of the change. "exact" demands a new scan.
base = "compatible"
# An older receipt is refused.
max_age = "7d"

{key}{scanners}"#
    )
}

fn exclusions(exclusions: &Exclusions) -> String {
    if exclusions.kinds.is_empty() {
        return "# Prose, images and fonts are excluded by default. A scanner answers for all else.\nexclude = []\n"
            .into();
    }
    let mut text = String::from(
        "# No scanner below reads these, so they land UNSCANNED, as prose, images and fonts do by default.\n\
         # A new kind of file is refused until it is listed here, or in a scanner's `paths`.\n\
         exclude = [\n",
    );
    for kind in &exclusions.kinds {
        let warning = if kind.is_code { " of code; consider a scanner for it" } else { "" };
        text += &format!("  {}, # {}{warning}\n", quoted(&kind.pattern), count(kind.files, "file"));
    }
    text += "]\n";
    if !exclusions.taken_back.is_empty() {
        text += "# A scanner does read these, although a pattern above matches them.\n";
        text += &list("include", &exclusions.taken_back);
    }
    text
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

fn scanner(scanner: &Scanner) -> String {
    let mut text = format!("\n[[scanner]]\nname = {}\n", quoted(&scanner.name));
    text += &match scanner.profile.reads {
        [] if scanner.is_known() => "# It has no `paths`, so it must cover every file that is not excluded.\n".into(),
        [] => "# TO DO: it must cover every file, unless you list those that it reads and exclude the rest above.\n\
               # paths = [\"**/*.py\"]\n"
            .into(),
        reads => format!("# It is required when one of these changes, and must cover each.\n{}", list("paths", reads)),
    };
    if !scanner.skips().is_empty() {
        text += "# An agent reads neither binary files nor lock files, which are for a dependency scanner.\n";
        text += &list("exclude", scanner.skips());
    }
    text += "# A finding of this severity or more, in a changed file, fails the change.\nfail_on = \"medium\"\n";
    text += &match scanner.profile.canary {
        Some((path, content)) => format!(
            "# This is planted in each scan and must be reported, which shows that the rules were loaded.\n\
             canary = {{ path = {}, content = {} }}\n",
            quoted(path),
            quoted(content)
        ),
        None => "# To show that the rules were loaded, name a small file that they must report.\n\
                 # canary = { path = \"canary.py\", content = \"eval(input())\\n\" }\n"
            .into(),
    };
    text
}

fn list(key: &str, patterns: &[&str]) -> String {
    let patterns: Vec<_> = patterns.iter().map(|pattern| quoted(pattern)).collect();
    match patterns.len() {
        ..=5 => format!("{key} = [{}]\n", patterns.join(", ")),
        _ => format!(
            "{key} = [\n{}]\n",
            patterns.chunks(6).map(|row| format!("  {},\n", row.join(", "))).collect::<String>()
        ),
    }
}
