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
    /// Each spoils the next request for its path.
    pub(crate) faults: Mutex<Vec<(&'static str, Fault)>>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Fault {
    /// An answer with this status, which quotes the request.
    Status(u16),
    /// The request is carried out, and the connection is closed with no answer.
    Dropped,
    /// The connection is reset while the request is still coming in.
    Reset,
    /// Half of the answer.
    CutShort,
    /// No answer, until the client gives up.
    Stalled,
}

impl StandIn {
    /// Serves until the tests end. Its token service hands out `claims`.
    pub(crate) fn start(claims: Claims) -> Arc<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (url, authority) = (format!("http://{}", listener.local_addr().unwrap()), Authority::new("ours"));
        let stand_in = Arc::new(Self { url, authority, claims, requests: Mutex::default(), faults: Mutex::default() });
        let server = Arc::clone(&stand_in);
        std::thread::spawn(move || listener.incoming().for_each(|stream| server.serve(&stream.unwrap())));
        stand_in
    }

    /// The path and body of each request so far.
    pub(crate) fn requests(&self) -> Vec<(String, Vec<u8>)> {
        self.requests.lock().unwrap().clone()
    }

    fn serve(&self, mut stream: &TcpStream) {
        // With no buffer, what is not asked for stays unread, and closing the connection then resets it.
        let mut reader = BufReader::with_capacity(1, stream);
        let request_line = reader.by_ref().lines().next().unwrap().unwrap();
        let path = request_line.split(' ').nth(1).unwrap();
        let fault = self.take_fault(path);
        if matches!(fault, Some(Fault::Reset)) {
            return self.requests.lock().unwrap().push((path.into(), Vec::new()));
        }
        let head: Vec<_> = reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        let header = |name| head.iter().find_map(|line| line.strip_prefix(name));
        let mut body = vec![0; header("content-length: ").map_or(0, |length| length.parse().unwrap())];
        reader.read_exact(&mut body).unwrap();
        self.requests.lock().unwrap().push((path.into(), body.clone()));
        let (status, answer) = match (fault, self.answer(path, header("authorization: Bearer "), &body)) {
            (Some(Fault::Dropped), _) => return,
            (Some(Fault::Stalled), _) => return drop(reader.read_to_end(&mut body)),
            (Some(Fault::Status(status)), _) => (status, body),
            (_, Some(answer)) => (200, answer),
            (_, None) => (404, body),
        };
        let head = format!("HTTP/1.1 {status} \r\nconnection: close\r\ncontent-length: {}\r\n\r\n", answer.len());
        let sent = if matches!(fault, Some(Fault::CutShort)) { answer.len() / 2 } else { answer.len() };
        stream.write_all(&[head.as_bytes(), &answer[..sent]].concat()).unwrap();
    }

    fn take_fault(&self, path: &str) -> Option<Fault> {
        let mut faults = self.faults.lock().unwrap();
        let position = faults.iter().position(|(own, _)| *own == path)?;
        Some(faults.remove(position).1)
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
