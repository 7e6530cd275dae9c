//! Auditing a long history, in which every landing is a squash of three files with its own receipt.

use std::fs;

use anyhow::Result;
use scanseal_ledger::folder::Folder;
use scanseal_ledger::scope::{Git, Revisions, Rules, Scope};
use scanseal_ledger::store::Ledger;
use scanseal_schemas::RULES_VERSION;
use scanseal_schemas::policy::Policy;
use scanseal_schemas::receipt::{Repository, Run};
use scanseal_signer::{Draft, Finished, ScannerOptions, SigningKey, Target, gather};

use crate::bench::{Bench, Cost, Job, clean_sarif, source};
use crate::scope::files;

const FILES: usize = 2_000;

pub(crate) fn landings(bench: &Bench) -> Result<()> {
    let tenth = audit(&Bench::new()?, 1_000)?;
    let ours = audit(bench, 10_000)?;
    let small = Bench::new()?;
    let cosign = small.measure(21, crate::small::cosign(&small)?)?;
    let each = ours.seconds / 10_000.0;
    println!("  10,000 landings: scanseal-verify {ours}; cosign {cosign} for one receipt");
    println!("  {:.2} ms for each landing: {:.0} times as fast", each * 1e3, cosign.seconds / each);
    println!("  {}", ours.growth_from(tenth));
    Ok(())
}

fn audit(bench: &Bench, landings: usize) -> Result<Cost> {
    let mut dice = fastrand::Rng::with_seed(1);
    bench.import(|import| {
        import.commit("main", "Start")?;
        files(FILES, 1024).try_for_each(|(path, content)| import.file(&path, &content))?;
        for landing in 1..=landings {
            import.commit("main", &format!("Change (#{landing})"))?;
            for file in [0; 3].map(|_| dice.usize(..FILES)) {
                import
                    .file(&format!("src/d{}/f{file}.py", file / 100), &source(FILES + dice.usize(..1 << 40), 1024))?;
            }
        }
        Ok(())
    })?;
    bench.run("git -C repo repack -adfq")?;
    log_receipts(bench)?;
    let flags = "--repo repo --repository acme/app --ledger ledger.redb --trusted-key keys/scanseal.pub --format json";
    bench.measure(3, Job::new(format!("scanseal-verify audit --since main~{landings} {flags}"), ""))
}

/// What `scope` and `sign` do, without starting two processes for each landing.
fn log_receipts(bench: &Bench) -> Result<()> {
    let (git, policy) = (Git::open(&bench.path("repo"))?, Policy::default());
    let rules = Rules::new(RULES_VERSION, &policy, scanseal_scanners::is_configuration);
    let key = anyhow::Context::context(SigningKey::find(Some(&bench.path("keys/scanseal.key")))?, "no key")?;
    let ledger = Ledger::open_for_append(&bench.path("ledger.redb"), None)?;
    let (mut commit, mut number) = (git.commit("main")?, 0);
    while let Some(parent) = git.first_parent(&commit)? {
        number += 1;
        let work = tempfile::tempdir()?;
        let [tree, sarif, out] = ["tree", "scan.sarif", "evidence"].map(|name| work.path().join(name));
        let revisions =
            Revisions { head: commit.revision, base: parent.revision, merge_base: parent.revision, commits: 1 };
        let scope = Scope::compute(&git, revisions, &rules, Some(&tree), &|_, _| {})?;
        fs::write(&sarif, clean_sarif(scope.manifest.admitted().map(|entry| entry.path.to_string())))?;
        let target = Target {
            repository: Repository { name: "acme/app".into(), server: None, id: None },
            pr: Some(number),
            run: Some(Run { id: number.to_string(), attempt: 1 }),
            base_ref: None,
            git: &git,
            scope: &scope,
            policy: &policy,
            tell: &drop,
        };
        let scan = Finished {
            scanner: &ScannerOptions::default(),
            tree: &tree,
            scope_created_at: jiff::Timestamp::now(),
            exit_code: 0,
            sarif: &[sarif],
            file_list: None,
            report: None,
            log: None,
        };
        let receipt = gather(&target, &scan, &mut Draft::claim(&out)?)?;
        ledger.append(&key.seal(&receipt), &Folder::new(&out), Some(&key))?;
        commit = parent;
    }
    Ok(())
}
