//! Writes a glob for a name, and makes up names that a glob matches.

/// The glob that matches exactly this text.
pub(super) fn literal(name: &[u8]) -> String {
    let mut glob = String::new();
    for chunk in name.utf8_chunks() {
        for character in chunk.valid().chars() {
            let is_special = r"\*?[]{}".contains(character) || character == '!' && glob.is_empty();
            glob.extend(is_special.then_some('\\'));
            glob.push(character);
        }
        // TOML cannot spell a byte that is not UTF-8, so this stands for any one byte but printable ASCII.
        glob += &"[! -~]".repeat(chunk.invalid().len());
    }
    glob
}

/// A path for each alternative of a built-in scanner's glob, with `filling` in place of each wildcard.
pub(super) fn samples(glob: &str, filling: &str) -> Vec<String> {
    if let Some((before, choices, after)) = first_group(glob, '{', '}') {
        return choices.split(',').flat_map(|choice| samples(&format!("{before}{choice}{after}"), filling)).collect();
    }
    if let Some((before, class, after)) = first_group(glob, '[', ']') {
        return samples(&format!("{before}{}{after}", class.chars().next().unwrap_or_default()), filling);
    }
    vec![glob.replace("**/", "").replace("**", "*").replace('?', "x").replace('*', filling)]
}

/// What lies before, within and after the innermost of the first brackets.
fn first_group(glob: &str, open: char, close: char) -> Option<(&str, &str, &str)> {
    let (start, after) = glob.split_once(close)?;
    let (before, within) = start.rsplit_once(open)?;
    Some((before, within, after))
}

#[cfg(test)]
mod tests {
    use scanseal_schemas::RepoPath;
    use scanseal_schemas::policy::Patterns;
    use scanseal_schemas::policy::definition::{Definition, builtin};

    use super::*;

    #[test]
    fn every_built_in_glob_matches_its_samples() {
        assert_eq!(samples("**/{a,b*}.[ch]", "x"), ["a.c", "bx.c"]);
        for rule in builtin::names().map(|name| Definition::recommended(name).unwrap().rule) {
            for glob in rule.paths.iter().chain([&rule.exclude]).flat_map(Patterns::texts) {
                let pattern = Patterns::try_from(vec![glob.clone()]).unwrap();
                for sample in samples(glob, "x") {
                    assert!(pattern.matches(&RepoPath::new(sample.as_str())), "{glob}: {sample}");
                }
            }
        }
    }
}
