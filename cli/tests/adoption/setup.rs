//! How the generated jobs get scanseal and the scanners, and what happens when they cannot.

use std::fs;

use crate::lab::{Done, SCANSEAL};
use crate::platform::github::Run;
use crate::platform::gitlab::Pipeline;
use crate::platform::{COPY, Job, Site};

const JOBS: [&str; 4] = ["scanseal-setup", "scanseal-scan", "scanseal-log", "scanseal"];

/// Its runners have no scanseal. Their cargo counts its builds, and makes a script that starts the real program.
fn site(platform: &str) -> Site {
    let site = Site::new(&format!("--scanner bandit --platform {platform}"));
    fs::remove_file(site.lab.path("bin/scanseal")).unwrap();
    site.program("built", &format!("exec '{SCANSEAL}' \"$@\""));
    site.lab.write("builds", "");
    let root = site.lab.path("").display().to_string();
    let build = r#"while [ "$1" != --root ]; do shift; done; mkdir -p "$2/bin" "$2/build""#;
    site.program("cargo", &format!("echo >>'{root}/builds'; {build}; cp '{root}/bin/built' \"$2/bin/scanseal\""));
    site
}

fn builds(site: &Site) -> usize {
    site.lab.read("builds").lines().count()
}

/// Pins an archive that lies in the server's copy of scanseal.
fn pin_a_binary(site: &Site) {
    let script = format!(
        r#"source {COPY}/action/prebuilt.sh
        mkdir -p release "$(dirname "$pins")"
        cp bin/built release/scanseal
        cp bin/built release/scanseal-verify
        tar -czf "$checkout/release.tar.gz" release
        echo "source $(source_digest "$checkout")" >"$pins"
        echo "$(platform) $(digest_of_input <"$checkout/release.tar.gz") release.tar.gz" >>"$pins""#
    );
    Done::of(site.lab.command("bash").args(["-ec", &script])).succeeds();
}

fn every_job(site: &Site, platform: &str) -> [Job; 4] {
    if platform == "github" {
        let mut run = Run::new(site);
        JOBS.map(|name| run.job(name))
    } else {
        let mut pipeline = Pipeline::new(site);
        JOBS.map(|name| pipeline.job(name))
    }
}

#[test]
fn with_a_pinned_binary_no_job_compiles() {
    for platform in ["github", "gitlab"] {
        let site = site(platform);
        pin_a_binary(&site);
        let jobs = every_job(&site, platform);
        jobs[3].is("pass");
        assert!(jobs.iter().all(|job| job.log.contains("installed from release.tar.gz")), "{jobs:#?}");
        assert_eq!(builds(&site), 0, "{platform}");
    }
}

#[test]
fn a_scanseal_on_path_that_cannot_fetch_is_passed_over() {
    for platform in ["github", "gitlab"] {
        let site = site(platform);
        pin_a_binary(&site);
        site.program("scanseal", "exit 2");
        let jobs = every_job(&site, platform);
        jobs[3].is("pass");
        assert!(jobs[3].log.contains("older than these scripts"), "{}", jobs[3].log);
    }
}

#[test]
fn with_none_only_the_first_job_compiles() {
    for platform in ["github", "gitlab"] {
        let site = site(platform);
        every_job(&site, platform)[3].is("pass");
        assert_eq!(builds(&site), 1, "{platform}");
    }
}

#[test]
fn a_build_that_was_swapped_is_not_run() {
    let swap = |folder: std::path::PathBuf| {
        let build = fs::read_dir(folder).unwrap().next().unwrap().unwrap().path();
        fs::write(build, "#!/bin/sh\n").unwrap();
    };
    let github = site("github");
    let mut run = Run::new(&github);
    let setup = run.job("scanseal-setup");
    swap(run.artifact(&setup));
    run.job("scanseal-scan").is_error("it was not run");
    run.gate().is_error("it was not run");

    let gitlab = site("gitlab");
    let mut pipeline = Pipeline::new(&gitlab);
    pipeline.job("scanseal-setup");
    swap(pipeline.artifacts("scanseal-setup").join("scanseal-build"));
    pipeline.job("scanseal-scan").is_error("it was not run");
    pipeline.gate().is_error("it was not run");
}

#[test]
fn on_github_a_failed_set_up_skips_the_scan_and_never_the_required_check() {
    let site = site("github");
    site.program("cargo", "exit 101");
    let mut run = Run::new(&site);
    run.job("scanseal-setup").is_error("could not compile");
    for job in ["scanseal-scan", "scanseal-log"] {
        assert!(run.skips(job), "{job}");
        run.end_as(job, "skipped");
    }
    run.job("scanseal").is("refused skipped");
}

#[test]
fn a_scanner_that_could_not_be_installed_fails_its_job_and_the_check() {
    for platform in ["github", "gitlab"] {
        // The stand-in bandit stays on PATH, as an older version would on a runner's image.
        let site = Site::new(&format!("--scanner bandit --platform {platform}"));
        site.program("pipx", "echo no such version >&2; exit 1");
        let [_, scan, log, check] = every_job(&site, platform);
        scan.is_error("no such version");
        log.is_error("left no receipt");
        check.is("refused");
    }
}
