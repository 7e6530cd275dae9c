//! Source classes, from names alone: content never decides whether a file is scanned.

use scanseal_schemas::RepoPath;
use scanseal_schemas::manifest::SourceClass;

const LICENCES: &[&str] = &["license", "licence", "copying", "copyright", "notice", "unlicense"];
/// What may follow `LICENSE-` or `COPYING.`. Anything else, as in `license.go` or `license-check`, may be code.
const LICENCE_WORDS: &[&str] = &[
    "txt", "mit", "apache", "apache2", "bsd", "gpl", "lgpl", "agpl", "mpl", "isc", "zlib", "boost", "cc0", "lesser",
    "clause", "third", "party",
];
const DEPENDENCY_FILES: &[&str] = &[
    "cargo.toml",
    "composer.json",
    "gemfile",
    "go.mod",
    "go.sum",
    "npm-shrinkwrap.json",
    "package-lock.json",
    "package.json",
    "packages.lock.json",
    "pipfile",
    "pnpm-lock.yaml",
    "pom.xml",
    "pyproject.toml",
];
const BUILD_FILES: &[&str] = &["cmakelists.txt", "containerfile", "dockerfile", "jenkinsfile", "justfile", "makefile"];
const CODE: &[&str] = &[
    "bash", "c", "cc", "cjs", "clj", "cpp", "cs", "css", "cts", "cxx", "dart", "erl", "ex", "exs", "go", "groovy", "h",
    "hpp", "hs", "html", "java", "js", "jsx", "kt", "kts", "lua", "m", "mjs", "mts", "php", "pl", "ps1", "py", "pyi",
    "r", "rb", "rs", "scala", "sh", "sol", "sql", "svelte", "swift", "ts", "tsx", "vue", "zig",
];

/// The class of a regular file.
pub fn class_of(path: &RepoPath) -> SourceClass {
    let name = String::from_utf8_lossy(path.file_name()).to_ascii_lowercase();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    match extension {
        "md" | "markdown" | "rst" | "adoc" => SourceClass::Prose,
        // SVG is left out because it can hold a script.
        "png" | "jpg" | "jpeg" | "gif" | "webp" | "avif" | "bmp" | "ico" | "tif" | "tiff" => SourceClass::Image,
        "ttf" | "otf" | "woff" | "woff2" | "eot" => SourceClass::Font,
        _ if is_licence(&name) => SourceClass::Prose,
        "yml" | "yaml" if path.folder() == b".github/workflows/" || name == ".gitlab-ci.yml" => SourceClass::Workflow,
        "lock" | "lockfile" => SourceClass::Dependencies,
        "txt" if name.starts_with("requirements") => SourceClass::Dependencies,
        _ if DEPENDENCY_FILES.contains(&name.as_str()) => SourceClass::Dependencies,
        _ if CODE.contains(&extension) => SourceClass::Code,
        _ if BUILD_FILES.contains(&name.as_str()) || name.starts_with("dockerfile.") => SourceClass::Build,
        "yml" | "yaml" | "json" | "toml" | "ini" | "cfg" | "conf" | "xml" | "tf" | "env" => SourceClass::Configuration,
        _ => SourceClass::Other,
    }
}

fn is_licence(name: &str) -> bool {
    let mut words = name.split(['-', '.', '_']);
    words.next().is_some_and(|first| LICENCES.contains(&first))
        && words.all(|word| LICENCE_WORDS.contains(&word) || word.parse::<u8>().is_ok())
}
