//! Which kinds of file are known to hold only data or settings. Any kind that is not listed may be code.

use crate::RepoPath;

/// SVG is here although it can hold a script: a verdict still names one that lands unscanned.
#[rustfmt::skip]
const DATA_EXTENSIONS: &[&str] = &[
    // Settings and structured data.
    "cfg", "conf", "csv", "env", "geojson", "ini", "json", "json5", "jsonc", "jsonl", "lock", "lockfile", "ndjson",
    "plist", "properties", "sum", "toml", "tsv", "xml", "xsd", "yaml", "yml",
    // Text, translations and test recordings.
    "bib", "golden", "log", "mo", "po", "pot", "snap", "text", "txt", "xlf", "xliff",
    // Styles.
    "css", "less", "sass", "scss",
    // Keys and certificates.
    "asc", "cer", "crt", "csr", "der", "key", "pem", "pub",
    // Media.
    "drawio", "excalidraw", "icns", "mov", "mp3", "mp4", "ogg", "pdf", "svg", "wav", "webm", "webmanifest",
];

#[rustfmt::skip]
const DATA_NAMES: &[&str] = &[
    ".babelrc", ".browserslistrc", ".coveragerc", ".editorconfig", ".eslintrc", ".flake8", ".git-blame-ignore-revs",
    ".gitattributes", ".gitkeep", ".keep", ".mailmap", ".nojekyll", ".nvmrc", ".prettierrc", ".tool-versions",
    ".yamllint", "authors", "changelog", "changes", "cname", "codeowners", "contributors", "go.mod", "go.work",
    "history", "maintainers", "manifest.in", "news", "owners", "py.typed", "readme", "todo", "version",
];

/// Pipelines are written in YAML, and run commands with the repository's secrets.
#[rustfmt::skip]
const PIPELINE_FOLDERS: [&str; 7] = [
    ".github/workflows/", ".github/actions/", ".gitea/workflows/", ".forgejo/workflows/", ".gitlab/", ".circleci/",
    ".buildkite/",
];
const PIPELINE_STEMS: [&str; 7] =
    ["action", ".gitlab-ci", ".travis", "azure-pipelines", "bitbucket-pipelines", "cloudbuild", ".drone"];
/// Terraform and OpenTofu read these as they read `.tf` and `.tfvars`.
const INFRASTRUCTURE_ENDINGS: [&str; 3] = [".tf.json", ".tfvars.json", ".tofu.json"];

/// Whether a file's name shows that it holds only data or settings. Its mode and its first line may still make it code.
pub fn holds_only_data(path: &RepoPath) -> bool {
    let name = String::from_utf8_lossy(path.file_name()).to_ascii_lowercase();
    let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
    let is_in_pipeline_folder = PIPELINE_FOLDERS.iter().any(|folder| path.as_bytes().starts_with(folder.as_bytes()));
    let is_pipeline = matches!(extension, "yml" | "yaml") && (is_in_pipeline_folder || PIPELINE_STEMS.contains(&stem));
    if is_pipeline || name == "cmakelists.txt" || INFRASTRUCTURE_ENDINGS.iter().any(|end| name.ends_with(end)) {
        return false;
    }
    let is_plain_dotfile = stem.is_empty() && (name.ends_with("ignore") || name.ends_with("-version"));
    let is_env_sample = stem == ".env" && matches!(extension, "example" | "sample" | "template" | "dist" | "test");
    DATA_EXTENSIONS.contains(&extension) || DATA_NAMES.contains(&name.as_str()) || is_plain_dotfile || is_env_sample
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_known_kinds_are_data() {
        let data =
            "a/b.JSON .python-version .dockerignore .env .env.example go.mod docs/logo.svg .github/dependabot.yml";
        for path in data.split(' ') {
            assert!(holds_only_data(&RepoPath::new(path)), "{path}");
        }
        let code = "main.go bin/deploy Makefile a.html main.tf main.tf.json CMakeLists.txt .envrc .bashrc a.json.js \
                    .env.sh x.ignore version.py .github/workflows/a.yml sub/action.yaml .gitlab-ci.yml .circleci/a.yml";
        for path in code.split_whitespace() {
            assert!(!holds_only_data(&RepoPath::new(path)), "{path}");
        }
    }
}
