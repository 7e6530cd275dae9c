//! A Sigstore instance and GitHub's token service, on loopback.

pub(crate) mod authority;
mod der;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::receipts::{pem, unpem};
use authority::{Authority, Claims, ISSUER};

/// What the token service wants to be shown.
pub(crate) const BEARER: &str = "request-token-of-the-job";

/// An unsigned token. The stand-in copies its claims into the certificate.
pub(crate) fn token(claims: &Claims, audience: &str, seconds_left: i64) -> String {
    let expiry = Timestamp::now().as_second() + seconds_left;
    let body = json!({"iss": claims[&ISSUER], "sub": "job", "aud": audience, "exp": expiry, "certify": claims});
    format!("e30.{}.c2ln", URL_SAFE_NO_PAD.encode(body.to_string()))
}

pub(crate) struct StandIn {
    pub(crate) url: String,
    pub(crate) authority: Authority,
    claims: Claims,
    requests: Mutex<Vec<(String, Vec<u8>)>>,
    /// A path that answers with an error which quotes the request.
    pub(crate) broken: Mutex<&'static str>,
}

impl StandIn {
    /// Serves until the tests end. Its token service hands out `claims`.
    pub(crate) fn start(claims: Claims) -> Arc<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (url, authority) = (format!("http://{}", listener.local_addr().unwrap()), Authority::new("ours"));
        let stand_in = Arc::new(Self { url, authority, claims, requests: Mutex::default(), broken: Mutex::default() });
        let server = Arc::clone(&stand_in);
        std::thread::spawn(move || listener.incoming().for_each(|stream| server.serve(&stream.unwrap())));
        stand_in
    }

    /// The path and body of each request so far.
    pub(crate) fn requests(&self) -> Vec<(String, Vec<u8>)> {
        self.requests.lock().unwrap().clone()
    }

    fn serve(&self, mut stream: &TcpStream) {
        let mut reader = BufReader::new(stream);
        let head: Vec<_> = reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        let header = |name| head.iter().find_map(|line| line.strip_prefix(name));
        let mut body = vec![0; header("content-length: ").map_or(0, |length| length.parse().unwrap())];
        reader.read_exact(&mut body).unwrap();
        let path = head[0].split(' ').nth(1).unwrap();
        self.requests.lock().unwrap().push((path.into(), body.clone()));
        let (status, answer) = match self.answer(path, header("authorization: Bearer "), &body) {
            Some(answer) if path != *self.broken.lock().unwrap() => ("200 OK", answer),
            _ => ("503 Service Unavailable", body),
        };
        let head = format!("HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n", answer.len());
        stream.write_all(&[head.as_bytes(), &answer].concat()).unwrap();
    }

    fn answer(&self, path: &str, bearer: Option<&str>, body: &[u8]) -> Option<Vec<u8>> {
        let request = || serde_json::from_slice::<Value>(body).unwrap();
        let answer = match path {
            "/token?version=2&audience=sigstore" if bearer == Some(BEARER) => {
                json!({"value": token(&self.claims, "sigstore", 300)})
            }
            "/api/v2/signingCert" => self.certify(&request()),
            "/api/v2/log/entries" => self.authority.log(&request()),
            "/timestamp" => {
                // The request is short, so each length is one byte: SEQUENCE { version, imprint, nonce, TRUE }.
                let (imprint, rest) = body[5..].split_at(2 + usize::from(body[6]));
                return Some(self.authority.timestamp(imprint, &rest[..2 + usize::from(rest[1])], Timestamp::now()));
            }
            _ => return None,
        };
        Some(answer.to_string().into_bytes())
    }

    fn certify(&self, request: &Value) -> Value {
        let token = request["credentials"]["oidcIdentityToken"].as_str().unwrap().split('.').nth(1).unwrap();
        let token: Value = serde_json::from_slice(&URL_SAFE_NO_PAD.decode(token).unwrap()).unwrap();
        let claims = serde_json::from_value(token["certify"].clone()).unwrap();
        let key = unpem(&request["publicKeyRequest"]["publicKey"]["content"].as_str().unwrap().replace('\r', ""));
        let chain = [self.authority.certify(&key, &claims, Timestamp::now()), self.authority.root_certificate()];
        json!({"signedCertificateEmbeddedSct": {"chain": {"certificates": chain.map(|der| pem("CERTIFICATE", &der))}}})
    }
}
