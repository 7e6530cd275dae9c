//! Reads a private key as OpenSSL or cosign wrote it, and as a CI's secret store may have mangled it.

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use ed25519_dalek::pkcs8::{DecodePrivateKey, DecodePublicKey};
use scanseal_schemas::decode_text;
use sigstore::crypto::signing_key::SigStoreKeyPair;
use zeroize::Zeroizing;

use super::{Secret, secret_variable};

/// Where the password of a cosign key is looked for, in order.
const PASSWORD_VARIABLES: [&str; 2] = ["SCANSEAL_KEY_PASSWORD", "COSIGN_PASSWORD"];
const BEGIN: &[u8] = b"-----BEGIN ";
const SHORTEST_DER: usize = 48;
const COSIGN_LABEL: &str = "ENCRYPTED SIGSTORE PRIVATE KEY";
const IS_PUBLIC: &str = "this is a public key; signing needs the private one";
const UNUSABLE: &str = "it is not an Ed25519 or P-256 key, or it is damaged, or its public half is another key's";

/// Errors of the libraries are dropped, since they may quote the input.
pub(super) fn parse(bytes: &[u8]) -> Result<Secret> {
    let text = Zeroizing::new(decode_text(bytes)?.into_owned());
    match decode(&text) {
        Ok(decoded) if !decoded.is_empty() => from_one_line(&text, &decoded),
        _ => from_pem(&text),
    }
}

/// GitLab masks only a value with no white space: a PEM's body alone, or a whole PEM file in base64.
fn from_one_line(line: &str, decoded: &[u8]) -> Result<Secret> {
    if decoded.windows(BEGIN.len()).any(|window| window == BEGIN) {
        return from_pem(&Zeroizing::new(decode_text(decoded)?.into_owned()));
    }
    // The body of cosign's file is JSON.
    if decoded.starts_with(b"{\"") {
        return from_pkcs8(&decrypt(COSIGN_LABEL, line)?);
    }
    let is_public = ed25519_dalek::VerifyingKey::from_public_key_der(decoded).is_ok()
        || p256::PublicKey::from_public_key_der(decoded).is_ok();
    ensure!(!is_public, IS_PUBLIC);
    from_pkcs8(decoded).or_else(|_| from_sec1(decoded))
}

/// Whether text starts as a key on one line does, and so must not be quoted even if it is damaged.
pub(super) fn is_one_line_key(text: &str) -> bool {
    // In base64: a DER sequence, a PEM's dashes, the same after a byte-order mark, and cosign's JSON.
    let starts_as_key = ["M", "LS0t", "77u/", "eyJ"].iter().any(|start| text.starts_with(start));
    starts_as_key && decode(text).is_ok_and(|decoded| decoded.len() >= SHORTEST_DER)
}

fn from_pem(text: &str) -> Result<Secret> {
    let (label, body) = private_block(text)?;
    match label {
        COSIGN_LABEL | "ENCRYPTED COSIGN PRIVATE KEY" => from_pkcs8(&decrypt(label, body)?),
        _ if label == "ENCRYPTED PRIVATE KEY" || body.contains("Proc-Type:") => {
            bail!("OpenSSL encrypted it; decrypt it with `openssl pkey`, or use one of cosign's encrypted files")
        }
        "PRIVATE KEY" => from_pkcs8(&decode(body)?),
        "EC PRIVATE KEY" => from_sec1(&decode(body)?),
        _ => bail!("it is not an Ed25519 or P-256 key in OpenSSL's or cosign's form; `scanseal keygen` makes one"),
    }
}

/// The label and body of the one private key. Other blocks, such as OpenSSL's `EC PARAMETERS`, are passed over.
fn private_block(text: &str) -> Result<(&str, &str)> {
    let parts: Vec<_> = text.split("-----").collect();
    let mut blocks = parts.windows(3).filter_map(|parts| {
        let label = parts[0].strip_prefix("BEGIN ").filter(|label| label.ends_with("PRIVATE KEY"))?;
        (parts[2].strip_prefix("END ") == Some(label)).then_some((label, parts[1]))
    });
    let Some(block) = blocks.next() else {
        ensure!(!text.contains("PUBLIC KEY"), IS_PUBLIC);
        bail!("it is not a whole private key in PEM form, from its BEGIN line to its END line");
    };
    ensure!(blocks.next().is_none(), "it holds several private keys; give one");
    Ok(block)
}

fn unfold(body: &str) -> Zeroizing<String> {
    // Sized up front, so that growing leaves no copy behind.
    let mut digits = Zeroizing::new(String::with_capacity(body.len()));
    digits.extend(body.split_whitespace());
    digits
}

fn decode(body: &str) -> Result<Zeroizing<Vec<u8>>> {
    let mut der = Zeroizing::new(Vec::with_capacity(body.len() + 3));
    STANDARD.decode_vec(&*unfold(body), &mut der).ok().context("it is damaged: its body is not base64")?;
    Ok(der)
}

/// Both libraries refuse a key whose public half does not belong to its private one.
fn from_pkcs8(der: &[u8]) -> Result<Secret> {
    let ed25519 = ed25519_dalek::SigningKey::from_pkcs8_der(der).map(Secret::Ed25519);
    ed25519.or_else(|_| p256::ecdsa::SigningKey::from_pkcs8_der(der).map(Secret::P256)).ok().context(UNUSABLE)
}

fn from_sec1(der: &[u8]) -> Result<Secret> {
    Ok(Secret::P256(p256::SecretKey::from_sec1_der(der).ok().context(UNUSABLE)?.into()))
}

fn decrypt(label: &str, body: &str) -> Result<Zeroizing<Vec<u8>>> {
    let pem =
        Zeroizing::new(["-----BEGIN ", label, "-----\n", &unfold(body), "\n-----END ", label, "-----\n"].concat());
    let given = PASSWORD_VARIABLES.into_iter().find_map(|name| Some((name, secret_variable(name)?)));
    let password = given.as_ref().map_or(&[][..], |(_, password)| password);
    let pair = SigStoreKeyPair::from_encrypted_pem(pem.as_bytes(), password).map_err(|_| match &given {
        Some((name, _)) => anyhow!("the password in {name} is wrong, or the key is damaged"),
        None => anyhow!("it needs a password; set {}", PASSWORD_VARIABLES.join(" or ")),
    })?;
    pair.private_key_to_der().ok().context(UNUSABLE)
}
