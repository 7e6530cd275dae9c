//! `scope`, and the work folder that it leaves for `sign`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context as _, Result, ensure};
use jiff::Timestamp;
use scanseal_ledger::scope::Scope;
use scanseal_schemas::manifest::Role;
use scanseal_schemas::receipt::layout;
use scanseal_schemas::to_json;
use scanseal_signer::{ScannerOptions, write_brief};
use scanseal_verifier::command::{Context, ContextArgs, Format, Setting};
use scanseal_verifier::render::{Page, count};
use serde::{Deserialize, Serialize};

use crate::seal::target;

const TREE: &str = "tree";
const CONTEXT: &str = "context.json";

/// Write a change's manifest and files, to scan yourself and then `sign`
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A new folder for manifest.json, tree/ and context.json, and for an AI reviewer instruction.txt and schema.json
    #[arg(long, value_name = "WORK")]
    out: PathBuf,
    /// The scanner that it is for, if that one has `sees` or `reads_prose`, or the policy has an AI reviewer [default: the only one]
    #[arg(long, value_name = "NAME")]
    scanner: Option<String>,
    /// How to print the result; json is the manifest
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    context: ContextArgs,
}

#[derive(Serialize, Deserialize)]
enum WorkFormat {
    #[serde(rename = "scanseal.work/v1")]
    V1,
}

/// `context.json`.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Work {
    schema: WorkFormat,
    pub(crate) created_at: Timestamp,
    pub(crate) context: Context,
}

impl Work {
    /// The saved context, and the path of the tree.
    pub(crate) fn read(folder: &Path) -> Result<(Self, PathBuf)> {
        let read = || -> Result<_> {
            Ok((serde_json::from_slice(&fs::read(folder.join(CONTEXT))?)?, folder.canonicalize()?.join(TREE)))
        };
        read().with_context(|| format!("{} is not a folder that `scope` or `run --unsigned` wrote", folder.display()))
    }
}

impl Args {
    pub(crate) fn run(&self) -> Result<ExitCode> {
        let setting = self.context.open()?;
        let (out, tree) = (&self.out, self.out.join(TREE));
        let is_free = fs::read_dir(out).map_or(true, |mut entries| entries.next().is_none());
        ensure!(is_free, "{} is not empty; give --out a new folder", out.display());
        fs::create_dir_all(out)
            .and_then(|()| fs::create_dir(&tree))
            .with_context(|| format!("could not create {}", tree.display()))?;
        // Half a scope must not be there to be scanned.
        let scope = self.write(setting, &tree).inspect_err(|_| drop(fs::remove_dir_all(&tree)))?;
        self.format.result(&scope.manifest, |_| describe(&scope, &tree))?;
        Ok(ExitCode::SUCCESS)
    }

    fn write(&self, setting: Setting, tree: &Path) -> Result<Scope> {
        let name =
            ScannerOptions { name: self.scanner.clone(), ..ScannerOptions::default() }.name_under(&setting.policy);
        let scope = setting.scanner_scope(name.as_deref(), setting.revisions, Some(tree))?;
        let target = target(&setting.context, &setting.git, &setting.policy, &scope);
        write_brief(&target, name.as_deref().unwrap_or_default(), &tree.canonicalize()?, &self.out.canonicalize()?)?;
        let work = Work { schema: WorkFormat::V1, created_at: Timestamp::now(), context: setting.context };
        for (name, bytes) in
            [(layout::MANIFEST, to_json(&scope.manifest)), (CONTEXT, serde_json::to_vec_pretty(&work)?)]
        {
            let path = self.out.join(name);
            fs::write(&path, bytes).with_context(|| format!("could not write {}", path.display()))?;
        }
        Ok(scope)
    }
}

fn describe(scope: &Scope, tree: &Path) -> Page {
    let (mut page, revisions) = (Page::default(), &scope.revisions);
    let admitted = count(scope.manifest.admitted().count(), "file");
    let (from, to) = (revisions.merge_base.commit.short(), revisions.head.commit.short());
    page.line(format_args!("{admitted} to scan in {}, from the change {from}..{to}.", tree.display()));
    for &role in Role::ALL {
        let entries = Vec::from_iter(scope.manifest.files.iter().filter(|entry| entry.role == role));
        let lines = entries.into_iter().map(|entry| match &entry.rule {
            Some(rule) => format!("{} ({rule})", entry.path),
            None => entry.path.to_string(),
        });
        page.list(role.as_str(), lines);
    }
    page
}
