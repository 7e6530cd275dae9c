//! Evidence made by hand, so that a test can have a trusted key sign anything at all.

use std::fs;
use std::path::Path;

use ed25519_dalek::Signer as _;
use jiff::SignedDuration;
use scanseal_ledger::folder::Folder;
use scanseal_ledger::log::Sign;
use scanseal_ledger::scope::Scope;
use scanseal_schemas::bundle::Bundle;
use scanseal_schemas::manifest::Manifest;
use scanseal_schemas::observations::{Observations, ObservationsFormat, Reads};
use scanseal_schemas::receipt::{BoundFile, Execution, FileKind, Outcome, Receipt, Run, Runner, Scanner, Try, layout};
use scanseal_schemas::{PublicKey, RepoPath, Sha256, to_json};
use scanseal_verifier::Subject;
use serde_json::{Value, json};

use crate::world::noon;

pub(crate) const SCOPE_ROOT: &str = "/tmp/strix-pr-scope.abc123";

#[derive(Clone)]
pub(crate) struct Key {
    secret: ed25519_dalek::SigningKey,
    pub(crate) public: PublicKey,
}

impl Key {
    pub(crate) fn trusted() -> Self {
        Self::from_seed(1)
    }

    pub(crate) fn from_seed(seed: u8) -> Self {
        let secret = ed25519_dalek::SigningKey::from_bytes(&[seed; 32]);
        Self { public: PublicKey::Ed25519(secret.verifying_key()), secret }
    }

    pub(crate) fn seal(&self, payload: &[u8]) -> Bundle {
        Bundle::seal(payload, &self.public, |message| self.sign(message))
    }
}

impl Sign for Key {
    fn public_key(&self) -> &PublicKey {
        &self.public
    }

    fn sign(&self, message: &[u8]) -> Vec<u8> {
        self.secret.sign(message).to_vec()
    }
}

/// The bound files and the finding set are filled in when it is written.
#[derive(Clone)]
pub(crate) struct Forged {
    pub(crate) receipt: Receipt,
    pub(crate) manifest: Manifest,
    pub(crate) seen: Observations,
    /// The one run of the last try's SARIF, or null for none.
    pub(crate) sarif: Value,
    /// Further outputs, each with its try.
    pub(crate) files: Vec<(String, FileKind, u32, Vec<u8>)>,
    pub(crate) key: Key,
    /// The last word on the receipt.
    pub(crate) lie: fn(&mut Receipt),
}

/// A SARIF result of rule `R1`.
pub(crate) fn result(level: &str, uri: &str, line: u64) -> Value {
    json!({"ruleId": "R1", "level": level, "message": {"text": "tainted input"}, "locations": [location(uri, line)]})
}

pub(crate) fn location(uri: &str, line: u64) -> Value {
    json!({"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}})
}

pub(crate) fn paths(names: &[&str]) -> Vec<RepoPath> {
    names.iter().map(|name| RepoPath::new(*name)).collect()
}

impl Forged {
    pub(crate) fn honest(subject: &Subject, scope: &Scope) -> Self {
        let (started_at, ended_at) = (noon() - SignedDuration::from_hours(1), noon());
        let receipt = Receipt {
            rules: scope.manifest.rules,
            repository: subject.repository.clone(),
            pr: subject.pr,
            run: subject.run_id.clone().map(|id| Run { id, attempt: 1 }),
            change: scope.change(Some("main".into()), Sha256::of(b"")),
            scanner: Scanner { name: "fake".into(), version: None, mode: None },
            tries: vec![Try { exit_code: Some(0), outcome: Outcome::Completed, model: None, started_at, ended_at }],
            started_at,
            ended_at,
            files: Vec::new(),
            findings: scanseal_scanners::finding_set(scope.manifest.rules, SCOPE_ROOT, None, []),
            execution: Execution { runner: Runner::Signer, watched: true, confined: false, transport: None },
            policy: None,
        };
        let seen = Observations {
            schema: ObservationsFormat::V1,
            scope_root: SCOPE_ROOT.into(),
            scope_created_at: started_at,
            nonce: None,
            expects_report: false,
            canary: None,
            reads: Some(Reads {
                files: scope.manifest.admitted().map(|entry| entry.path.clone()).collect(),
                gap: None,
            }),
            modified: Vec::new(),
            transcript: None,
            flagged: Vec::new(),
            rejected: Vec::new(),
            logs: Vec::new(),
        };
        let sarif = json!({"tool": {"driver": {"name": "fake", "version": "1.2.3"}}, "results": []});
        Self {
            receipt,
            manifest: scope.manifest.clone(),
            seen,
            sarif,
            files: Vec::new(),
            key: Key::trusted(),
            lie: |_| {},
        }
    }

    /// A copy with one thing changed.
    pub(crate) fn but(&self, change: impl FnOnce(&mut Self)) -> Self {
        let mut copy = self.clone();
        change(&mut copy);
        copy
    }

    pub(crate) fn by(&self, name: &str) -> Self {
        self.but(|scan| (scan.receipt.scanner.name, scan.sarif["tool"]["driver"]["name"]) = (name.into(), name.into()))
    }

    pub(crate) fn finding(&self, result: Value) -> Self {
        self.but(|scan| scan.sarif["results"].as_array_mut().unwrap().push(result))
    }

    pub(crate) fn reading(&self, names: &[&str]) -> Self {
        self.but(|scan| scan.seen.reads = Some(Reads { files: paths(names), gap: None }))
    }

    pub(crate) fn ending(&self, outcome: Outcome, exit_code: Option<i32>) -> Self {
        self.but(|scan| (scan.receipt.tries[0].outcome, scan.receipt.tries[0].exit_code) = (outcome, exit_code))
    }

    pub(crate) fn write_to(&self, folder: &Path) {
        let mut receipt = self.receipt.clone();
        let sarif = to_json(&json!({"version": "2.1.0", "runs": [self.sarif]}));
        let last = receipt.tries.len() as u32;
        let mut files = vec![
            (layout::MANIFEST.to_owned(), FileKind::Manifest, 0, to_json(&self.manifest)),
            (layout::OBSERVATIONS.to_owned(), FileKind::Observations, 0, to_json(&self.seen)),
        ];
        files.extend((!self.sarif.is_null()).then(|| ("files/results.sarif".to_owned(), FileKind::Sarif, last, sarif)));
        for (name, kind, of_try, bytes) in files.into_iter().chain(self.files.clone()) {
            fs::create_dir_all(folder.join(&name).parent().unwrap()).unwrap();
            fs::write(folder.join(&name), &bytes).unwrap();
            let (size, sha256) = (bytes.len() as u64, Sha256::of(&bytes));
            receipt.files.push(BoundFile { name, kind, of_try: (of_try > 0).then_some(of_try), size, sha256 });
        }
        receipt.change.manifest = receipt.files[0].sha256;
        let records = (1..=last).flat_map(|number| {
            let files: Vec<_> = receipt.files.iter().filter(|file| file.of_try == Some(number)).collect();
            scanseal_scanners::read(&files, &Folder::new(folder)).records
        });
        receipt.findings = scanseal_scanners::finding_set(
            receipt.rules,
            &self.seen.scope_root,
            self.seen.canary_path(),
            &records.collect::<Vec<_>>(),
        );
        (self.lie)(&mut receipt);
        fs::write(folder.join(layout::RECEIPT), self.key.seal(&receipt.to_payload()).bytes()).unwrap();
    }
}
