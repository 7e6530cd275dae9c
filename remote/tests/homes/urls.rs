//! Reading and printing URLs. None of these is contacted.

use scanseal_remote::Home;

#[test]
fn a_url_cannot_be_an_option_or_a_command() {
    for url in [
        "",
        "/srv/ledger",
        "https://example.test/log",
        "file://relative",
        "git+file://relative",
        "git+--upload-pack=true",
        "git+ext::true",
        "git+ext::true ssh://x",
        "git+helper://example.test/log",
        "git+ssh://-oProxyCommand=true/log",
        "git+ssh://git@-oProxyCommand=true/log",
        "git+https://example.test/log\nx",
        "git+https://",
        "s3://",
        "s3://bucket/a/../b",
    ] {
        let error = Home::open(url, None).unwrap_err();
        assert!(error.code().is_none() && error.to_string().contains("is not a ledger URL"), "{url}");
    }
}

#[test]
fn credentials_are_never_printed() {
    for (url, shown) in [
        ("git+https://user:hunter2@example.test/log.git", "git+https://example.test/log.git"),
        ("git+https://hunter2@example.test/log.git?token=hunter2", "git+https://example.test/log.git"),
        ("git+https://user:a/b@hunter2@example.test/log.git", "git+https://example.test/log.git"),
        ("file:///srv/a@b", "file:///srv/a@b"),
    ] {
        let home = Home::open(url, None).unwrap();
        assert_eq!((home.to_string(), format!("{home:?}").contains("hunter2")), (shown.into(), false));
    }
    for url in ["https://user:hunter2@example.test/log", "s3://id:hunter2@bucket/log", "user:hunter2@example.test"] {
        assert!(!Home::open(url, None).unwrap_err().to_string().contains("hunter2"));
    }
}

#[test]
fn a_local_home_names_its_folder() {
    let folder_of = |url: &str| Home::open(url, None).unwrap().local_folder();
    assert_eq!(folder_of("file:///srv/my%20log"), Some("/srv/my log".into()));
    assert_eq!(folder_of("git+file:///srv/my%20log.git"), Some("/srv/my log.git".into()));
    assert_eq!(folder_of("git+https://example.test/log.git"), None);

    let parent = tempfile::tempdir().unwrap();
    std::fs::create_dir(parent.path().join("log.git")).unwrap();
    assert_eq!(folder_of(&format!("git+file://{}/log", parent.path().display())), Some(parent.path().join("log.git")));
}
