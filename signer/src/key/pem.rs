//! Reads a private key as OpenSSL or cosign wrote it, and as a CI's secret store may have mangled it.

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use ed25519_dalek::pkcs8::DecodePrivateKey;
use scanseal_schemas::decode_text;
use sigstore::crypto::signing_key::SigStoreKeyPair;
use zeroize::Zeroizing;

use super::{Secret, secret_variable};

/// Where the password of a cosign key is looked for, in order.
const PASSWORD_VARIABLES: [&str; 2] = ["SCANSEAL_KEY_PASSWORD", "COSIGN_PASSWORD"];
const UNUSABLE: &str = "it is not an Ed25519 or P-256 key, or it is damaged, or its public half is another key's";

/// Errors of the libraries are dropped, since they may quote the input.
pub(super) fn parse(bytes: &[u8]) -> Result<Secret> {
    let text = Zeroizing::new(decode_text(bytes)?.into_owned());
    let (label, body) = private_block(&text)?;
    match label {
        "ENCRYPTED SIGSTORE PRIVATE KEY" | "ENCRYPTED COSIGN PRIVATE KEY" => from_pkcs8(&decrypt(label, body)?),
        _ if label == "ENCRYPTED PRIVATE KEY" || body.contains("Proc-Type:") => {
            bail!("OpenSSL encrypted it; decrypt it with `openssl pkey`, or use one of cosign's encrypted files")
        }
        "PRIVATE KEY" => from_pkcs8(&decode(body)?),
        "EC PRIVATE KEY" => {
            Ok(Secret::P256(p256::SecretKey::from_sec1_der(&decode(body)?).ok().context(UNUSABLE)?.into()))
        }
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
        ensure!(!text.contains("PUBLIC KEY"), "this is a public key; signing needs the private one");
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
