//! Whether the scanner looked, and the canary.

use scanseal_schemas::observations::PlantedCanary;
use scanseal_schemas::verdict::CoverageSource::{Declared, Observed};
use scanseal_schemas::{RepoPath, Sha256};
use serde_json::json;

use crate::forge::{Forged, location, result};
use crate::world::{CHANGE, Expect, World};

fn declaring(scan: &Forged, uri: &str) -> Forged {
    scan.but(|scan| scan.sarif["artifacts"] = json!([{"location": {"uri": uri}, "roles": ["analysisTarget"]}]))
}

#[test]
fn each_file_needs_one_kind_of_evidence() {
    let world = World::with(&[], &[CHANGE, &[("src/__init__.py", "")]].concat());
    let partial = world.scan().reading(&["src/a.py"]);
    let report = world.judge(&partial);
    assert_eq!(report.is("refused coverage.missing").paths(), ["src/b.py"]);
    assert_eq!(
        (report.reasons[0].expected.as_deref(), report.reasons[0].actual.as_deref()),
        (Some("100% covered"), Some("1 of 2 files"))
    );
    for scan in [declaring(&partial, "src/b.py"), partial.finding(result("note", "src/b.py", 1))] {
        let report = world.judge(&scan);
        let evidence: Vec<_> = report.is("pass").files.iter().map(|file| &file.evidence[..]).collect();
        assert_eq!(evidence, [&[][..], &[Observed], &[Declared]]);
        assert!(report.note("coverage.compacted").is_none());
    }
}

#[test]
fn a_file_that_could_not_be_parsed_is_not_covered() {
    let world = World::new();
    let notice = json!({"level": "error", "message": {"text": "syntax error"}, "locations": [location("src/b.py", 1)]});
    let invocation = json!({"executionSuccessful": true, "toolExecutionNotifications": [notice]});
    let report =
        world.judge(&declaring(&world.scan(), "src/b.py").but(|scan| scan.sarif["invocations"] = json!([invocation])));
    assert_eq!(report.is("refused coverage.missing").paths(), ["src/b.py"]);
    assert!(report.reasons[0].message.contains("could not parse"));
}

#[test]
fn a_read_does_not_count_against_the_scanners_own_complete_list() {
    let world = World::new();
    let scan = world.scan().by("bandit").but(|scan| scan.sarif["properties"] = json!({"metrics": {"src/a.py": {}}}));
    assert_eq!(world.judge(&scan).is("refused coverage.missing").paths(), ["src/b.py"]);
}

#[test]
fn a_list_of_names_that_the_base_has_too_needs_a_read() {
    let mut world =
        World::with(&[("same.py", "x\n")], &[("src/old.py", "OLD = 2\n")]).under("[scope]\ncontext = ['**']");
    let unread = declaring(&world.scan(), "src/old.py").reading(&[]);
    world.judge(&unread).is("refused mismatch.target");
    world.judge(&declaring(&unread, "same.py")).is("refused coverage.missing");
    world.judge(&unread.reading(&["src/old.py"])).is("pass");
    world.judge(&unread.but(|scan| scan.seen.reads = None)).is("pass");
    world.judge(&unread.but(|scan| scan.seen.reads.as_mut().unwrap().gap = Some("overflow".into()))).is("pass");
    world.set_policy("[scope]\ncontext = ['**']\n[[scanner]]\nname = 'fake'\ncoverage = ['declared']");
    world.judge(&unread).is("pass");
    let added = World::with(&[], &CHANGE[..1]);
    added.judge(&declaring(&added.scan(), "src/a.py").reading(&[])).is("pass");
}

#[test]
fn the_hint_says_why_nothing_was_seen() {
    let mut world = World::new();
    let scan = world.scan().reading(&[]);
    let hint = |world: &World, scan: &Forged| world.judge(scan).is("refused coverage.missing").reasons[0].hint.clone();
    assert!(hint(&world, &scan).contains("{scope}"));
    assert!(hint(&world, &scan.reading(&["src/a.py"])).contains("ignore files"));
    assert!(hint(&world, &declaring(&scan, "src/a.py")).contains("ignore files"));
    assert!(hint(&world, &scan.but(|scan| scan.seen.reads = None)).contains("not watched"));
    let overflow = scan.but(|scan| scan.seen.reads.as_mut().unwrap().gap = Some("raise max_queued_events".into()));
    assert!(hint(&world, &overflow).contains("max_queued_events"));
    world.set_policy("[[scanner]]\nname = 'fake'\ncoverage = ['declared']");
    assert!(hint(&world, &world.scan()).contains("`coverage`"));
}

#[test]
fn min_coverage_is_a_share_of_the_scanners_files() {
    let mut world = World::with(&[], &[CHANGE, &[("c.py", "c\n"), ("d.py", "d\n")]].concat());
    let scan = world.scan().reading(&["c.py", "d.py", "src/a.py"]);
    world.set_policy("[[scanner]]\nname = 'fake'\nmin_coverage = 0.75");
    let report = world.judge(&scan);
    assert_eq!(report.is("pass").note("coverage.partial").unwrap().paths, [RepoPath::new("src/b.py")]);
    assert!(report.summary.contains("3 of 4"));
    world.set_policy("[[scanner]]\nname = 'fake'\nmin_coverage = 0.76");
    assert_eq!(world.judge(&scan).is("refused coverage.missing").reasons[0].expected.as_deref(), Some("76% covered"));
}

#[test]
fn with_no_scanner_listed_one_must_cover_everything() {
    let mut world = World::new();
    let half = |name, file| world.write(&world.scan().by(name).reading(&[file]));
    let (one, two, whole) = (half("one", "src/a.py"), half("two", "src/b.py"), world.write(&world.scan()));
    world.verify(&[one.clone(), two]).is("refused coverage.missing coverage.missing");
    world.verify(&[one.clone(), whole.clone()]).is("pass");
    world.set_policy("[[scanner]]\nname = 'one'\n[[scanner]]\nname = 'fake'");
    world.verify(&[one, whole]).is("refused coverage.missing");
}

#[test]
fn the_canary_must_be_planted_and_reported_and_never_counts() {
    let world = World::new().under("[[scanner]]\nname = 'fake'\ncanary = { path = 'canary.py', content = 'bad' }");
    let plant = |content: &[u8]| {
        let canary = PlantedCanary { path: RepoPath::new("canary_1.py"), sha256: Sha256::of(content) };
        world.scan().but(|scan| scan.seen.canary = Some(canary))
    };
    let caught = result("error", "canary_1.py", 1);
    assert!(world.judge(&plant(b"bad").finding(caught.clone())).is("pass").findings.is_empty());
    world.judge(&world.scan()).is("refused coverage.canary");
    world.judge(&plant(b"bad")).is("refused coverage.canary");
    world.judge(&plant(b"other").finding(caught.clone())).is("refused coverage.canary");
    world.judge(&plant(b"bad").finding(result("note", "src/a.py", 1))).is("refused coverage.canary");
    world.judge(&plant(b"bad").finding(result("error", "canary.py", 1))).is("refused coverage.canary finding.unbound");

    let mut suppressed = caught.clone();
    suppressed["suppressions"] = json!([{"kind": "external"}]);
    world.judge(&plant(b"bad").finding(suppressed)).is("refused coverage.canary");
    let mut shared = caught;
    shared["locations"].as_array_mut().unwrap().push(location("src/a.py", 1));
    world.judge(&plant(b"bad").finding(shared)).is("fail finding.blocking");
}
