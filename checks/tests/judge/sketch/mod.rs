//! A change and an honest scan of it, from which the facts are made.

mod expect;
mod facts;
mod finding;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

pub(crate) use expect::Expect;
pub(crate) use facts::{as_reused, as_self_check, ask_for, expected, review_everything, scan_of};
pub(crate) use finding::{Vary, at};
use jiff::Timestamp;
use scanseal_checks::facts::{
    BaseMove, BaseScan, ChangeFacts, Ending, Expected, Facts, Filed, LedgerFacts, Logging, Position, Question,
    ReceiptFacts, Reported, Scan, Source, ToolName,
};
use scanseal_checks::{Conclusion, judge};
use scanseal_schemas::manifest::{Entry, Manifest, ManifestFormat, Mode, Role, SourceClass};
use scanseal_schemas::observations::{Method, Observed, Reads};
use scanseal_schemas::policy::Policy;
use scanseal_schemas::policy::definition::Launch;
use scanseal_schemas::receipt::{
    Change, Execution, FindingSet, Outcome, Receipt, Repository, Revision, Run, Runner, Scanner, Try,
};
use scanseal_schemas::verdict::ReceiptSummary;
use scanseal_schemas::verdict::full::FullReport;
use scanseal_schemas::{ObjectId, RULES_VERSION, RepoPath, Sha256};

pub(crate) const NEW: &str = "findings = 'new'\n";
/// As a file's content, it does not exist on that side.
pub(crate) const ABSENT: &str = "\0";

#[derive(Clone)]
pub(crate) struct Sketch {
    policy: String,
    scanner: String,
    files: BTreeMap<RepoPath, File>,
    configuration: Vec<Entry>,
    renames: BTreeMap<RepoPath, RepoPath>,
    at_head: Vec<Filed>,
    at_base: Vec<Filed>,
}

#[derive(Clone)]
struct File {
    entry: Entry,
    old: String,
    new: String,
}

impl Sketch {
    /// The policy lists the scanner `lint`, and goes on with `keys`.
    pub(crate) fn new(keys: &str) -> Self {
        Self::of("lint", keys)
    }

    pub(crate) fn of(scanner: &str, keys: &str) -> Self {
        Self {
            policy: format!("version = 1\n[[scanner]]\nname = '{scanner}'\n{keys}\n"),
            scanner: scanner.into(),
            files: BTreeMap::new(),
            configuration: Vec::new(),
            renames: BTreeMap::new(),
            at_head: Vec::new(),
            at_base: Vec::new(),
        }
    }

    /// The policy lists no scanner.
    pub(crate) fn unlisted() -> Self {
        Self { policy: "version = 1\n".into(), ..Self::new("") }
    }

    /// The same change and policy, scanned by another scanner.
    pub(crate) fn by(&self, scanner: &str) -> Self {
        Self { scanner: scanner.into(), ..self.clone() }
    }

    /// Adds to the end of the policy.
    pub(crate) fn under(mut self, lines: &str) -> Self {
        self.policy += &format!("{lines}\n");
        self
    }

    /// A file that stays as it was is context.
    pub(crate) fn file(mut self, name: &str, old: &str, new: &str) -> Self {
        let blob = |text| (text != ABSENT).then(|| object(text));
        let entry = Entry {
            path: path(name),
            role: match new {
                ABSENT => Role::Deleted,
                _ if old == new => Role::Context,
                _ => Role::Admitted,
            },
            rule: None,
            links: Vec::new(),
            class: match name.rsplit('.').next() {
                Some("py" | "js" | "go" | "sh") => SourceClass::Code,
                Some("lock") => SourceClass::Dependencies,
                Some("md") => SourceClass::Prose,
                _ => SourceClass::Other,
            },
            old_mode: blob(old).map(|_| Mode::FILE),
            old_blob: blob(old),
            mode: blob(new).map(|_| Mode::FILE),
            blob: blob(new),
            size: blob(new).map(|_| new.len() as u64),
            sha256: None,
            blake3: None,
        };
        self.files.insert(path(name), File { entry, old: old.into(), new: new.into() });
        self
    }

    pub(crate) fn added(self, name: &str, content: &str) -> Self {
        self.file(name, ABSENT, content)
    }

    pub(crate) fn renamed(mut self, from: &str, to: &str, old: &str, new: &str) -> Self {
        self.renames.insert(path(to), path(from));
        self.file(from, old, ABSENT).added(to, new)
    }

    /// Gives a file the role that a rule gives it.
    pub(crate) fn ruled(self, name: &str, role: Role, rule: &str) -> Self {
        self.entry(name, |entry| {
            entry.role = role;
            entry.rule = Some(rule.into());
        })
    }

    /// The base's version of a settings file, which the scanner is given.
    pub(crate) fn configured(mut self, name: &str, content: &str) -> Self {
        self.configuration.extend(Self::new("").file(name, content, content).manifest().files);
        self
    }

    pub(crate) fn entry(mut self, name: &str, edit: impl FnOnce(&mut Entry)) -> Self {
        edit(&mut self.files.get_mut(&path(name)).unwrap().entry);
        self
    }

    /// A finding of the head's scan.
    pub(crate) fn finds(mut self, filed: Filed) -> Self {
        self.at_head.push(filed);
        self
    }

    /// A finding of the merge base's scan.
    pub(crate) fn had(mut self, filed: Filed) -> Self {
        self.at_base.push(filed);
        self
    }

    /// Both scans flag each line that has `eval(`.
    pub(crate) fn flagging_evals(mut self) -> Self {
        for (name, file) in &self.files {
            for (text, findings) in [(&file.old, &mut self.at_base), (&file.new, &mut self.at_head)] {
                let flagged = (1..).zip(text.split('\n')).filter(|(_, line)| line.contains("eval("));
                findings.extend(flagged.map(|(number, _)| at(&name.to_string(), number)));
            }
        }
        self
    }

    pub(crate) fn judge(&self) -> FullReport {
        self.judge_facts(|_| {})
    }

    pub(crate) fn judge_scan(&self, edit: impl FnOnce(&mut Scan)) -> FullReport {
        self.judge_facts(|facts| edit(scan_of(facts)))
    }

    pub(crate) fn judge_receipt(&self, edit: impl FnOnce(&mut ReceiptFacts)) -> FullReport {
        self.judge_facts(|facts| edit(&mut facts.receipts[0]))
    }

    pub(crate) fn judge_facts(&self, edit: impl FnOnce(&mut Facts)) -> FullReport {
        let mut edit = Some(edit);
        self.conclude(&mut |facts| edit.take().unwrap()(facts)).into_report()
    }

    /// It is not generic, so that it is compiled once rather than once for each test.
    pub(crate) fn conclude(&self, edit: &mut dyn FnMut(&mut Facts)) -> Conclusion {
        let policy = self.policy();
        let manifest = self.manifest();
        let expected = Expected {
            repository: repository(),
            pr: Some(7),
            run_id: Some("100".into()),
            attempt: None,
            pins: Vec::new(),
            lacks_a_pin: false,
        };
        let mut facts = Facts {
            question: Question::Gate(expected),
            policy: &policy,
            now: noon(),
            change: ChangeFacts {
                manifest: &manifest,
                head: object("head"),
                commits: 1,
                traits: BTreeMap::new(),
                invalid_policy: None,
                carried_edits: Vec::new(),
                carried_base_edits: Vec::new(),
                rescans: BTreeSet::new(),
            },
            ledger: LedgerFacts::Consulted { objection: None, is_mirror: true },
            unusable: Vec::new(),
            receipts: vec![self.receipt(1)],
        };
        edit(&mut facts);
        judge(&facts)
    }

    pub(crate) fn manifest(&self) -> Manifest {
        let files = self.files.values().map(|file| file.entry.clone()).collect();
        Manifest { schema: ManifestFormat::V1, rules: RULES_VERSION, files, configuration: self.configuration.clone() }
    }

    pub(crate) fn reported(&self) -> Reported {
        let new_source = |file: &File| Source { text: file.new.clone().into(), hunks: Some(hunks(file)) };
        let old_source = |file: &File| Source { text: file.old.clone().into(), hunks: None };
        let at_head = self.files.iter().filter(|(_, file)| file.new != ABSENT);
        let at_base = self.files.iter().filter(|(_, file)| file.old != ABSENT);
        Reported {
            filed: self.at_head.clone(),
            of_earlier_tries: 0,
            canary: None,
            change_set: Sha256::of(format!("{:?}", self.manifest()).as_bytes()),
            base: BaseScan::Finished(self.at_base.clone()),
            sources: at_head.map(|(name, file)| (name.clone(), new_source(file))).collect(),
            old_sources: at_base.map(|(name, file)| (name.clone(), old_source(file))).collect(),
            tip_sources: BTreeMap::new(),
            renames: self.renames.clone(),
        }
    }

    /// The receipt of one attempt of run 100.
    pub(crate) fn receipt(&self, attempt: u64) -> ReceiptFacts {
        let scan = self.scan();
        let name = scan.scanner.name().to_owned();
        let digest = Sha256::of(format!("{name} {attempt}").as_bytes());
        let revision = |name| Revision { commit: object(name), tree: object(name) };
        let only_try =
            Try { exit_code: Some(0), outcome: Outcome::Completed, model: None, started_at: noon(), ended_at: noon() };
        let receipt = Receipt {
            rules: RULES_VERSION,
            repository: repository(),
            pr: Some(7),
            run: Some(Run { id: "100".into(), attempt }),
            change: Change {
                head: revision("head"),
                base_ref: None,
                base: object("base"),
                merge_base: revision("base"),
                commits: 1,
                manifest: Sha256::of(b"manifest"),
                change_set: scan.reported.change_set,
            },
            scanner: Scanner { name: name.clone(), version: None, mode: None },
            tries: vec![only_try],
            started_at: noon(),
            ended_at: noon(),
            files: Vec::new(),
            findings: scan.finding_set,
            execution: Execution { runner: Runner::Signer, watched: true, confined: false, transport: None },
            policy: None,
        };
        let summary = ReceiptSummary {
            digest: digest.tagged(),
            scanner: name,
            version: None,
            signer: "ci".into(),
            pr: receipt.pr,
            outcome: Outcome::Completed,
            runner: Runner::Signer,
            ended_at: noon(),
        };
        ReceiptFacts {
            receipt,
            digest,
            summary,
            logging: Logging::default(),
            artifact_faults: Vec::new(),
            position: Position::Open { other_head: None, base: object("base"), base_move: BaseMove::Unmoved },
            scope_fault: None,
            later_attempts: Vec::new(),
            reused: Vec::new(),
            scan: Some(scan),
        }
    }

    pub(crate) fn policy(&self) -> Policy {
        Policy::parse(&self.policy).unwrap()
    }

    fn scan(&self) -> Scan {
        let scanner = self.policy().definition(&self.scanner).unwrap();
        let manifest = self.manifest();
        let mut observed = Observed::new("/tmp/scope".into(), noon());
        observed.reads = Some(Reads { files: manifest.written().map(|entry| entry.path.clone()).collect(), gap: None });
        observed.method = Method {
            launch: scanner.launch.as_ref().map(Launch::digest),
            sees: scanner.sees,
            configuration: scanner.stated_configuration().into(),
            probes: scanner.probes.clone(),
            has_built_in_probes: scanner.has_built_in_probes,
            console_rules: scanner.console_rules(),
        };
        Scan {
            ending: Ending::Completed,
            runs: 1,
            tools: vec![ToolName { name: scanner.name().into(), version: None, is_of_last_try: true }],
            agent_runs: Vec::new(),
            disagreements: Vec::new(),
            declared: BTreeSet::new(),
            lists_every_file: false,
            with_findings: BTreeSet::new(),
            skipped: BTreeMap::new(),
            unnamed_skip: None,
            probe_scan: None,
            reported: self.reported(),
            finding_set: FindingSet { count: self.at_head.len() as u64, digest: Sha256::of(b"findings") },
            reviews: Vec::new(),
            answer: None,
            reports: vec![Default::default()],
            edited_settings: Vec::new(),
            withheld_settings: Vec::new(),
            earlier: Vec::new(),
            scanner,
            manifest,
            observed,
        }
    }
}

/// A change that adds `a.py`.
pub(crate) fn one_file(keys: &str) -> Sketch {
    Sketch::new(keys).added("a.py", "a\n")
}

/// At most one hunk: all that lies between the lines that both sides start with and end with.
fn hunks(file: &File) -> Vec<Range<usize>> {
    let old: Vec<_> = file.old.split('\n').collect();
    let new: Vec<_> = file.new.split('\n').collect();
    let start = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(old, new)| old == new).count();
    Vec::from_iter((old != new).then_some(start..new.len() - end))
}

pub(crate) fn noon() -> Timestamp {
    "2027-01-10T12:00:00Z".parse().unwrap()
}

pub(crate) fn repository() -> Repository {
    Repository { name: "acme/app".into(), server: None, id: None }
}

pub(crate) fn object(content: &str) -> ObjectId {
    ObjectId::from_bytes(&Sha256::of(content.as_bytes()).0).unwrap()
}

pub(crate) fn path(name: &str) -> RepoPath {
    RepoPath::new(name)
}

pub(crate) fn paths(names: &[&str]) -> Vec<RepoPath> {
    names.iter().copied().map(path).collect()
}

pub(crate) fn names(paths: &[RepoPath]) -> Vec<String> {
    paths.iter().map(ToString::to_string).collect()
}
