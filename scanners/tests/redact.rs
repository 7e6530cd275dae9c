//! Credentials in logs. Each made-up secret is put in at run time, so that this file holds none.

use scanseal_scanners::redact;

const SECRET: &str = "Zq81abcdEFGH5678ijklMNOP";

fn redacted(text: &str) -> String {
    String::from_utf8_lossy(&redact(text.replace('§', SECRET).as_bytes())).into_owned()
}

#[test]
fn credentials_go_and_their_surroundings_stay() {
    for text in [
        "export LLM_API_KEY=§ next",
        "AWS_SECRET_ACCESS_KEY: § next",
        "password = 'two words §' next",
        r#"{"apiKey": "a \" §", "next": 1}"#,
        r#"{\"client_secret\": \"§\", \"next\": 1}"#,
        "Authorization: Basic §\nnext",
        "{'authorization': 'token §'} next",
        "Set-Cookie: a=1; sid=§\nnext",
        "sent Bearer § next",
        "https://user:p@§@next/repo.git",
        "GET /v1?x=1&access_token=§ next",
        "tool --api-key § next",
        "curl -s -u me:§ next",
        "Incorrect key provided sk-proj-§ next",
        "ghp_§ glpat-§ xoxb-§ AIza§0123456 next",
        "eyJhbGciOiJ9.eyJzdWIiOiJ9.§ next",
        "-----BEGIN RSA PRIVATE KEY-----\n§\n-----END RSA PRIVATE KEY-----\nnext",
        "next -----BEGIN PRIVATE KEY-----\n§",
    ] {
        let after = redacted(text);
        assert!(!after.contains(SECRET) && after.contains("next") && after.contains("[redacted]"), "{after}");
    }
}

#[test]
fn ordinary_logs_are_untouched() {
    let log =
        "Error code: 429 at https://example.com/a@b\ninput_tokens=3100 KeyError: 'x' task-list-of-everything däta";
    assert_eq!(redacted(log), log);
    assert_eq!(redact(b"\xff TOKEN=\xfe\xfd\n\x00"), b"\xff TOKEN=[redacted]\n\x00");
}
