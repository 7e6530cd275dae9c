//! Private keys. They are zeroed when dropped, and no message ever quotes one.

mod pem;

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ed25519_dalek::Signer as _;
use ed25519_dalek::pkcs8::spki::der::pem::LineEnding;
use ed25519_dalek::pkcs8::{EncodePrivateKey, KeypairBytes};
use scanseal_ledger::log::Sign;
use scanseal_schemas::PublicKey;
use scanseal_schemas::bundle::Bundle;
use scanseal_schemas::receipt::Receipt;
use zeroize::Zeroizing;

/// The variable that may hold a key's PEM text, or that key on one line of base64.
pub const KEY_VARIABLE: &str = "SCANSEAL_KEY";
const LARGEST_KEY: usize = 1 << 16;

/// A key that signs receipts and checkpoints.
pub struct SigningKey {
    secret: Secret,
    public: PublicKey,
}

enum Secret {
    Ed25519(ed25519_dalek::SigningKey),
    P256(p256::ecdsa::SigningKey),
}

impl SigningKey {
    /// A new Ed25519 key that exists only in memory.
    pub fn generate() -> Result<Self> {
        Ok(Self::from_seed(&*random_seed()?))
    }

    /// Writes a new key pair, and returns the paths of the private and the public key. Neither may exist yet.
    pub fn create_in(dir: &Path) -> Result<(PathBuf, PathBuf)> {
        let (private, public) = (dir.join("scanseal.key"), dir.join("scanseal.pub"));
        for path in [&private, &public] {
            ensure!(
                path.symlink_metadata().is_err(),
                "{} exists already, and a key is never overwritten; use it, or give --out another folder",
                path.display()
            );
        }
        let seed = random_seed()?;
        let key = Self::from_seed(&seed);
        // With the public half included this would be PKCS#8 v2, which OpenSSL 3.0 cannot read.
        let pem = KeypairBytes { secret_key: *seed, public_key: None }.to_pkcs8_pem(LineEnding::LF)?;
        fs::create_dir_all(dir).with_context(|| format!("could not create {}", dir.display()))?;
        for (path, mode, text) in [(&private, 0o600, pem.as_str()), (&public, 0o644, &key.public.to_string())] {
            let file = File::options().write(true).create_new(true).mode(mode).open(path);
            file.and_then(|mut file| file.write_all(text.as_bytes()).and_then(|()| file.sync_all()))
                .with_context(|| format!("could not write {}", path.display()))?;
        }
        Ok((private, public))
    }

    /// The key in a file, else the one in [`KEY_VARIABLE`], if that is set.
    pub fn find(path: Option<&Path>) -> Result<Option<Self>> {
        if let Some(path) = path {
            let is_the_key_itself = path.to_string_lossy().contains("-----")
                || !path.exists() && pem::is_one_line_key(&path.to_string_lossy());
            ensure!(!is_the_key_itself, "--key takes a file's path; put the key's text in {KEY_VARIABLE}");
            return Self::read(path).map(Some).with_context(|| format!("could not use the key {}", path.display()));
        }
        let key = secret_variable(KEY_VARIABLE).map(|text| Self::parse(&text));
        key.transpose().with_context(|| format!("could not use the key in {KEY_VARIABLE}"))
    }

    /// Signs a receipt.
    pub fn seal(&self, receipt: &Receipt) -> Bundle {
        Bundle::seal(&receipt.to_payload(), &self.public, |message| self.sign(message))
    }

    fn from_seed(seed: &[u8; 32]) -> Self {
        Self::new(Secret::Ed25519(ed25519_dalek::SigningKey::from_bytes(seed)))
    }

    fn new(secret: Secret) -> Self {
        let public = match &secret {
            Secret::Ed25519(key) => PublicKey::Ed25519(key.verifying_key()),
            Secret::P256(key) => PublicKey::P256(*key.verifying_key()),
        };
        Self { secret, public }
    }

    fn read(path: &Path) -> Result<Self> {
        // Sized up front, so that growing leaves no copy behind.
        let mut bytes = Zeroizing::new(Vec::with_capacity(2 * LARGEST_KEY));
        File::open(path)?.take(LARGEST_KEY as u64).read_to_end(&mut bytes)?;
        Self::parse(&bytes)
    }

    fn parse(bytes: &[u8]) -> Result<Self> {
        pem::parse(bytes).map(Self::new)
    }
}

impl Sign for SigningKey {
    fn public_key(&self) -> &PublicKey {
        &self.public
    }

    fn sign(&self, message: &[u8]) -> Vec<u8> {
        match &self.secret {
            Secret::Ed25519(key) => key.sign(message).to_vec(),
            Secret::P256(key) => {
                let signature: p256::ecdsa::DerSignature = key.sign(message);
                signature.as_bytes().to_vec()
            }
        }
    }
}

fn random_seed() -> Result<Zeroizing<[u8; 32]>> {
    let mut seed = Zeroizing::new([0; 32]);
    getrandom::fill(&mut *seed)?;
    Ok(seed)
}

/// A CI sets a secret that it lacks to the empty string.
fn secret_variable(name: &str) -> Option<Zeroizing<Vec<u8>>> {
    std::env::var_os(name).map(|text| Zeroizing::new(text.into_encoded_bytes())).filter(|text| !text.is_empty())
}
