//! CodeQL: data flow in several languages.

use super::{Configuration, Meaning, Notice, PLAIN, Profile};

pub(super) static PROFILE: Profile = Profile {
    name: "codeql",
    aliases: &["codeql-command-line-toolchain"],
    reads: &["**/*.py"],
    // Only a language that needs no build can be scanned, since a build would execute the change.
    command: &[
        "sh",
        "-c",
        "codeql database create db --language=python --build-mode=none --source-root=\"$0\" && \
         codeql database analyze db --format=sarif-latest --output=\"$1\" && rm -r db",
        "{scope}",
        "{sarif}",
    ],
    install: "gh release download --repo github/codeql-action --pattern codeql-bundle-linux64.tar.gz --output - \
              | tar -xz -C \"$HOME\" && export PATH=\"$PATH:$HOME/codeql\"",
    findings_exit_codes: &[],
    meaning_of,
    configuration: &[
        Configuration::at_root(1, ".github/codeql/codeql-config.yml"),
        Configuration::at_root(1, ".github/codeql/codeql-config.yaml"),
    ],
    ..PLAIN
};

/// It has a notification for each file that it expected, and another for each that it extracted or could not.
fn meaning_of(notice: Notice) -> Meaning {
    match notice.id.rsplit('/').next().unwrap_or_default() {
        "successfully-extracted-files" => Meaning::Scanned(notice.places),
        "expected-extracted-files" => Meaning::Nothing,
        "extraction-errors" | "extraction-warnings" if !notice.places.is_empty() => Meaning::Unparsed(notice.places),
        _ => Notice::plain_meaning(notice),
    }
}
