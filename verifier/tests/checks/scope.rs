//! The manifest, against what git and the policy say.

use scanseal_schemas::Sha256;
use scanseal_schemas::manifest::Role;

use crate::forge::{paths, result};
use crate::world::{Expect, World};

#[test]
fn a_signer_cannot_narrow_the_scope() {
    let mut world = World::new().under("[scope]\nexclude = ['src/b.py']");
    let scan = world.scan();
    world.set_policy("");
    let report = world.judge(&scan);
    assert_eq!(report.is("refused mismatch.scope").paths(), ["src/b.py"]);
    let reason = &report.reasons[0];
    assert_eq!(
        (reason.expected.as_deref(), reason.actual.as_deref()),
        (Some("2 admitted files"), Some("1 admitted file"))
    );
}

#[test]
fn the_manifest_and_the_change_are_derived_again() {
    let world = World::new();
    let scan = world.scan();
    world
        .judge(&scan.but(|scan| scan.manifest.files[0].sha256 = Some(Sha256::of(b"other"))))
        .is("refused mismatch.scope");
    world
        .judge(&scan.but(|scan| scan.manifest.configuration = scan.manifest.files.clone()))
        .is("refused mismatch.scope");
    world.judge(&scan.but(|scan| scan.receipt.change.change_set = Sha256::of(b"other"))).is("refused mismatch.scope");
    world
        .judge(&scan.but(|scan| scan.receipt.change.head.tree = scan.receipt.change.merge_base.tree))
        .is("refused mismatch.scope");
}

#[test]
fn a_scanner_may_not_change_its_input() {
    let world = World::new();
    let scan = world.scan().but(|scan| scan.seen.modified = paths(&["src/a.py"]));
    assert_eq!(world.judge(&scan).is("refused scope.modified").paths(), ["src/a.py"]);
}

#[test]
fn an_audit_derives_the_scope_again_too() {
    let honest = World::new().under("[scope]\ncontext = ['**']");
    honest.log(&honest.scan());
    assert_eq!(honest.audit(""), "exact");
    assert_eq!(honest.audit("[[scanner]]\nname = 'fake'\n[[scanner]]\nname = 'other'"), "non-passing receipt.missing");
    assert_eq!(honest.audit("[scope]\nexclude = ['src/**']\nallow_empty = ['excluded']"), "not-applicable");

    let narrowed = World::new();
    narrowed.log(&narrowed.scan().but(|scan| scan.manifest.files[1].role = Role::Context));
    assert_eq!(narrowed.audit(""), "non-passing mismatch.scope");

    let shadowed = World::new();
    shadowed.log(&shadowed.scan().finding(result("error", "src/b.py", 1)).but(|scan| {
        let mut twin = scan.manifest.files[1].clone();
        twin.role = Role::Context;
        scan.manifest.files.push(twin);
    }));
    assert_eq!(shadowed.audit(""), "non-passing mismatch.scope");
}
