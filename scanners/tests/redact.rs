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
        "AWS_SECRET_ACCESS_KEY: two words §\nnext",
        "\x1b[31mghp_§\x1b[0m next",
        "\x1b[1mapi_key\x1b(B\x1b[m=\x1b[38;5;2m§\x1b[0m next",
        r#"{"log": "\u001b[31mghp_§", "next": 1}"#,
        "password: str = \"§\"\nnext",
        "const token: &'static str = \"§\";\nnext",
        "SECRET_KEY = b'§'\nnext",
        "connect(password=b'a §', next)",
        "config['secret'] = SecretStr(\"§\") next",
        "password = \"\"\"\n§\n\"\"\"\nnext",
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

#[test]
fn utf16_is_decoded_first() {
    for bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let text: Vec<u8> = format!("\u{feff}TOKEN={SECRET} däta").encode_utf16().flat_map(bytes).collect();
        assert_eq!(redact(&text), "TOKEN=[redacted] däta".as_bytes());
    }
}
