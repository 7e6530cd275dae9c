//! A scanner's definition: its `[[scanner]]` table, laid over the built-in scanner that it names.

pub mod builtin;
mod habits;
mod pattern;
mod probe;
mod table;

use std::collections::BTreeMap;

pub use habits::{
    Blocks, Channel, FileList, FindingIdentity, Means, MessageRule, NotebookLines, OutputFormat, OutputTo, Reports,
    Sees, SharedFile, Spelling, StartIn,
};
pub use pattern::TextPattern;
pub use probe::Probe;
use probe::ProbeChoice;
pub(crate) use table::ScannerTable;

use super::{Patterns, ScannerRule};
use crate::verdict::{CoverageSource, Severity};
use crate::{RepoPath, Sha256, Sha256Hasher};

/// All that is known of one scanner. The keys are explained on `ScannerTable`.
///
/// How it is run and read is inherited from the built-in scanner, key by key. What is demanded of it (`paths`,
/// `canary`, `sees` and the like) is not, so an upgrade never changes what a policy demands.
#[derive(Clone, Debug)]
pub struct Definition {
    pub rule: ScannerRule,
    /// Whether it is a built-in scanner, or a fork of one.
    pub is_built_in: bool,
    pub reads_prose: bool,
    pub sees: Sees,
    pub blocks: Blocks,
    pub probes: Vec<Probe>,
    /// Whether the policy says `probes = true`.
    pub has_built_in_probes: bool,
    /// Whether the policy's own `coverage` lists `observed`. For an agent, the default does not.
    pub lists_observed: bool,
    pub reuse: bool,
    pub passes: u32,
    pub reports: Reports,

    /// How `check` starts it. Absent for a scanner with no command of its own and none built in.
    pub launch: Option<Launch>,
    /// Whether the policy itself gives the command, which a receipt must then bind.
    pub states_command: bool,
    pub install: Option<String>,

    pub format: OutputFormat,
    pub finding_exit_codes: Vec<i32>,
    pub empty_exit_codes: Vec<i32>,
    /// Spelled as [`tool_name`] does.
    pub tool_names: Vec<String>,
    pub placeholder_versions: Vec<String>,
    /// Absent if neither the policy nor a built-in scanner says what its settings files are.
    pub configuration: Option<Patterns>,
    pub global_configuration: Patterns,
    /// Nothing says whether a settings file in a subfolder governs that folder alone.
    is_reach_unknown: bool,
    pub shared_configuration: Vec<SharedFile>,
    pub suppression_markers: Vec<String>,
    pub default_severity: Severity,
    pub locations: Spelling,
    pub notebook_lines: Option<NotebookLines>,
    pub lists_rules: bool,
    pub file_list: Option<FileList>,
    pub titles_from_rules: bool,
    pub finds_secrets: bool,
    /// The policy's entries, and then the built-in ones.
    pub messages: Vec<MessageRule>,
    /// The policy's entries, and then the built-in ones.
    pub identity: Vec<FindingIdentity>,
    pub package_pattern: Option<TextPattern>,

    /// What the policy itself says about starting it, with no command.
    stated_launch: Launch,
    stated_configuration: Vec<String>,
    console_rules: Option<Sha256>,
}

/// How a scanner is started.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Launch {
    pub command: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub state_files: BTreeMap<String, String>,
    pub start_in: StartIn,
    pub output: OutputTo,
}

impl Launch {
    /// What a receipt binds. The words themselves stay out of it, since a command may hold a credential.
    pub fn digest(&self) -> Sha256 {
        let mut hasher = Sha256Hasher::default();
        hasher.field("scanseal.launch/v1").field(self.start_in.as_str()).field(self.output.as_str());
        hasher.field((self.command.len() as u64).to_be_bytes());
        for text in self.command.iter().chain(self.env.iter().flat_map(|(name, value)| [name, value])) {
            hasher.field(text);
        }
        // No variable's name is empty, so a file cannot pass for one.
        for (path, text) in &self.state_files {
            hasher.field("").field(path).field(text);
        }
        hasher.finish()
    }
}

impl Definition {
    /// A scanner of which a policy gives only the name. It has a built-in scanner's habits if it has that name.
    pub fn named(name: &str) -> Self {
        ScannerTable::named(name).definition()
    }

    /// A built-in scanner with the demands that its file recommends, which `init` writes into a policy.
    pub fn recommended(name: &str) -> Option<Self> {
        let layers = builtin::table(name)?.layers();
        let own = layers[0].clone();
        let table = ScannerTable {
            paths: first(&layers, |table| &table.paths),
            exclude: first(&layers, |table| &table.exclude),
            canary: first(&layers, |table| &table.canary),
            probes: first(&layers, |table| &table.probes),
            sees: first(&layers, |table| &table.sees),
            reads_prose: first(&layers, |table| &table.reads_prose),
            fail_on: first(&layers, |table| &table.fail_on),
            findings: first(&layers, |table| &table.findings),
            coverage: first(&layers, |table| &table.coverage),
            reuse: first(&layers, |table| &table.reuse),
            passes: first(&layers, |table| &table.passes),
            reports: first(&layers, |table| &table.reports),
            name: own.name,
            ..ScannerTable::default()
        };
        Some(table.definition())
    }

    pub fn name(&self) -> &str {
        &self.rule.name
    }

    /// Whether a model does the scanning. Only its transcript then shows coverage, and it owes a report.
    pub fn is_agent(&self) -> bool {
        self.format != OutputFormat::Sarif
    }

    /// Whether it is an agent that gives an answer, which is checked by its quotes, in place of SARIF and a report.
    pub fn answers(&self) -> bool {
        self.format.holds_an_answer()
    }

    /// Whether it may be given other files than the change's scope has, in a policy with these scanners.
    pub fn has_own_scope(&self, listed: &[Self]) -> bool {
        let may_take_back = listed.iter().any(|other| other.has_open_ended_settings() && other.name() != self.name());
        self.reads_prose || self.sees != Sees::Change || may_take_back
    }

    /// Whether its settings may take in code: it is an AI reviewer, or a pattern leaves a file's name open.
    pub(super) fn has_open_ended_settings(&self) -> bool {
        let patterns = self.configuration.iter().chain([&self.global_configuration]).flat_map(|set| set.texts());
        self.answers() || patterns.filter_map(|text| text.rsplit('/').next()).any(|name| name.contains(['*', '?']))
    }

    /// Whether output from a tool of this name, spelled as [`tool_name`] does, is this scanner's.
    pub fn is_called(&self, tool: &str) -> bool {
        self.name() == tool || self.tool_names.iter().any(|name| name == tool)
    }

    /// Whether the scanner takes settings from this file. Case is ignored, as some file systems ignore it.
    pub fn is_configured_by(&self, path: &RepoPath) -> bool {
        // Those file systems also take `AGENTſ.md` for `AGENTS.md`.
        let folded = || RepoPath::new(String::from_utf8_lossy(path.as_bytes()).to_uppercase().to_lowercase());
        self.names_as_configuration(path)
            || self.names_as_configuration(&RepoPath::new(path.as_bytes().to_ascii_lowercase()))
            || (self.answers() && !path.as_bytes().is_ascii() && self.names_as_configuration(&folded()))
    }

    fn names_as_configuration(&self, path: &RepoPath) -> bool {
        self.configuration.as_ref().is_some_and(|patterns| patterns.matches(path))
            || self.global_configuration.matches(path)
            || self.shared_configuration.iter().any(|shared| shared.paths.matches(path))
    }

    /// Whether it may apply this settings file to files outside the file's folder, although it finds it in any folder.
    pub fn may_overreach_with(&self, path: &RepoPath) -> bool {
        let pattern = self.configuration.as_ref().and_then(|patterns| patterns.matching(path));
        let is_found_anywhere =
            pattern.is_some_and(|text| text.strip_prefix("**/").is_some_and(|name| !name.contains('/')));
        self.global_configuration.matches(path) || (self.is_reach_unknown && is_found_anywhere)
    }

    /// The `configuration` patterns that the policy itself gives, which a receipt binds.
    pub fn stated_configuration(&self) -> &[String] {
        &self.stated_configuration
    }

    /// The digest of what the policy says on reading the console: its own `messages`, and the scanner that it builds on.
    pub fn console_rules(&self) -> Option<Sha256> {
        self.console_rules
    }

    /// How `run` starts a command of the caller's. The built-in `start_in`, `output` and `env` go only with the
    /// command that they were written for, or for an agent that answers, with its program.
    pub fn launch_of(&self, command: Vec<String>) -> Launch {
        match &self.launch {
            Some(own) if own.command == command => own.clone(),
            // An agent's settings keep it to reading, so a further flag must not drop them.
            Some(own) if self.answers() && own.command.first() == command.first() => Launch { command, ..own.clone() },
            _ => Launch { command, ..self.stated_launch.clone() },
        }
    }
}

/// How a policy spells a tool's name: "Semgrep OSS" is `semgrep-oss`.
pub fn tool_name(name: &str) -> String {
    name.split_whitespace().collect::<Vec<_>>().join("-").to_lowercase()
}

impl ScannerTable {
    pub(crate) fn definition(&self) -> Definition {
        self.definition_from(&self.layers())
    }

    /// Rules version 1 knew fewer scanners, and read the others as plain SARIF. An upgrade must not regrade those scans.
    pub(crate) fn definition_under_first_rules(&self) -> Definition {
        const KNOWN: [&str; 9] =
            ["bandit", "checkov", "codeql", "gitleaks", "ruff", "semgrep", "strix", "trivy", "zizmor"];
        let was_unknown = self.like.is_none() && self.tool_names.is_none() && !KNOWN.contains(&self.name.as_str());
        if was_unknown { self.definition_from(&[self]) } else { self.definition() }
    }

    fn definition_from(&self, layers: &[&ScannerTable]) -> Definition {
        let other_names = layers.iter().flat_map(|table| table.tool_names.iter().flatten().chain([&table.name]));
        let stated_patterns = self.configuration.iter().chain(&self.global_configuration);
        let format = first(layers, |table| &table.format).unwrap_or_default();
        Definition {
            rule: self.rule(),
            is_built_in: layers.len() > 1,
            reads_prose: self.reads_prose.unwrap_or_default(),
            sees: self.sees.unwrap_or_default(),
            blocks: self.findings.unwrap_or_default(),
            probes: match &self.probes {
                Some(ProbeChoice::Listed(probes)) => probes.clone(),
                Some(ProbeChoice::BuiltIn(true)) => self.built_in_probes(),
                Some(ProbeChoice::BuiltIn(false)) | None => Vec::new(),
            },
            has_built_in_probes: matches!(self.probes, Some(ProbeChoice::BuiltIn(true))),
            reuse: self.reuse.unwrap_or_default(),
            passes: self.passes.unwrap_or(1),
            reports: self.reports.unwrap_or_default(),
            lists_observed: self.coverage.as_ref().is_some_and(|sources| sources.contains(&CoverageSource::Observed)),
            launch: Some(launch(layers)).filter(|launch| !launch.command.is_empty()),
            states_command: self.command.is_some(),
            install: first(layers, |table| &table.install),
            format,
            finding_exit_codes: first(layers, |table| &table.finding_exit_codes).unwrap_or(vec![1]),
            empty_exit_codes: first(layers, |table| &table.empty_exit_codes).unwrap_or_default(),
            tool_names: other_names.map(|name| tool_name(name)).collect(),
            placeholder_versions: first(layers, |table| &table.placeholder_versions).unwrap_or_default(),
            configuration: match format.holds_an_answer() {
                true => Some(instruction_files(layers)),
                false => first(layers, |table| &table.configuration),
            },
            global_configuration: first(layers, |table| &table.global_configuration).unwrap_or_default(),
            is_reach_unknown: layers.len() == 1 && self.global_configuration.is_none(),
            shared_configuration: first(layers, |table| &table.shared_configuration).unwrap_or_default(),
            suppression_markers: first(layers, |table| &table.suppression_markers).unwrap_or_default(),
            default_severity: first(layers, |table| &table.default_severity).unwrap_or(Severity::Medium),
            locations: first(layers, |table| &table.locations).unwrap_or_default(),
            notebook_lines: first(layers, |table| &table.notebook_lines),
            lists_rules: first(layers, |table| &table.lists_rules).unwrap_or_default(),
            file_list: first(layers, |table| &table.file_list),
            finds_secrets: first(layers, |table| &table.finds_secrets).unwrap_or_default(),
            titles_from_rules: first(layers, |table| &table.titles_from_rules).unwrap_or_default(),
            messages: layers.iter().flat_map(|table| table.messages.iter().flatten().cloned()).collect(),
            identity: layers.iter().flat_map(|table| table.identity.iter().flatten().cloned()).collect(),
            package_pattern: first(layers, |table| &table.package_pattern),
            stated_launch: Launch { command: Vec::new(), ..launch(&layers[..1]) },
            stated_configuration: stated_patterns.flat_map(|patterns| patterns.texts().to_vec()).collect(),
            console_rules: self.console_rules(),
        }
    }

    /// The built-in rules stay out of it, so that an upgrade does not undo an old scan.
    fn console_rules(&self) -> Option<Sha256> {
        let mut rules = self.messages.iter().flatten().filter(|rule| rule.channel == Channel::Console).peekable();
        let lender = self.layers().get(1).map(|parent| &parent.name).filter(|&name| *name != self.name);
        if rules.peek().is_none() && lender.is_none() {
            return None;
        }
        let mut hasher = Sha256Hasher::default();
        if let Some(name) = lender {
            hasher.field(name);
        }
        for rule in rules {
            let [id, text] = [&rule.id, &rule.pattern].map(|pattern| pattern.as_ref().map_or("", TextPattern::source));
            hasher.field(id).field(text).field(rule.means.as_str());
        }
        Some(hasher.finish())
    }

    /// This table, then the built-in scanner that it builds on, then the one that that is a fork of.
    fn layers(&self) -> Vec<&ScannerTable> {
        let by_tool_name = || self.tool_names.iter().flatten().find_map(|name| builtin::known_as(&tool_name(name)));
        let parent = match &self.like {
            Some(like) => builtin::table(like),
            None => builtin::table(&self.name).or_else(|| builtin::table(by_tool_name()?)),
        };
        // An agent's settings files go with its format, whatever the scanner is called.
        let parent = self
            .format
            .filter(|format| format.holds_an_answer())
            .map_or(parent, |format| builtin::table(format.as_str()));
        let ancestors = std::iter::successors(parent, |table| builtin::table(table.like.as_ref()?));
        [self].into_iter().chain(ancestors).collect()
    }

    fn built_in_probes(&self) -> Vec<Probe> {
        match first(&self.layers()[1..], |table| &table.probes) {
            Some(ProbeChoice::Listed(probes)) => probes,
            _ => Vec::new(),
        }
    }
}

fn launch(layers: &[&ScannerTable]) -> Launch {
    let command = first(layers, |table| &table.command).unwrap_or_default();
    // A command that names `{sarif}` writes there, whatever the built-in command does.
    let writes_a_file = command.iter().any(|word| word.contains("{sarif}")).then_some(OutputTo::File);
    Launch {
        env: layers.iter().rev().flat_map(|table| table.env.clone().unwrap_or_default()).collect(),
        state_files: layers.iter().rev().flat_map(|table| table.state_files.clone().unwrap_or_default()).collect(),
        start_in: first(layers, |table| &table.start_in).unwrap_or_default(),
        output: layers[0].output.or(writes_a_file).or(first(layers, |table| &table.output)).unwrap_or_default(),
        command,
    }
}

/// A policy adds to an agent's settings files and never replaces them, since any one could instruct the reviewer.
fn instruction_files(layers: &[&ScannerTable]) -> Patterns {
    let texts = layers.iter().flat_map(|table| &table.configuration).flat_map(Patterns::texts);
    // Paths are also tried in lower case. That could turn a range such as `[Z-a]` around, so those stay as they are.
    let lowered = |text: &String| if text.contains('[') { text.clone() } else { text.to_ascii_lowercase() };
    let mut spellings = Vec::from_iter(texts.flat_map(|text| [text.clone(), lowered(text)]));
    spellings.dedup();
    Patterns::try_from(spellings).expect("each pattern was valid")
}

/// The value of a key in the first table that has it.
fn first<T: Clone>(layers: &[&ScannerTable], key: impl Fn(&ScannerTable) -> &Option<T>) -> Option<T> {
    layers.iter().find_map(|table| key(table).clone())
}
