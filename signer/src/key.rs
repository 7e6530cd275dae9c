//! Private keys. They are zeroed when dropped, and no message ever quotes one.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use ed25519_dalek::Signer as _;
use ed25519_dalek::pkcs8::spki::der::pem::LineEnding;
use ed25519_dalek::pkcs8::{DecodePrivateKey, EncodePrivateKey, KeypairBytes};
use scanseal_ledger::log::Sign;
use scanseal_schemas::bundle::Bundle;
use scanseal_schemas::receipt::Receipt;
use scanseal_schemas::{PublicKey, decode_text};
use zeroize::Zeroizing;

/// The variable that may hold a key's PEM text.
pub const KEY_VARIABLE: &str = "SCANSEAL_KEY";
const LARGEST_KEY: usize = 1 << 16;

/// A key that signs receipts and checkpoints.
pub struct SigningKey {
    secret: ed25519_dalek::SigningKey,
    public: PublicKey,
}

impl SigningKey {
    /// A new Ed25519 key that exists only in memory.
    pub fn generate() -> Result<Self> {
        let mut seed = Zeroizing::new([0; 32]);
        getrandom::fill(&mut *seed)?;
        Ok(Self::new(ed25519_dalek::SigningKey::from_bytes(&seed)))
    }

    /// Writes a new key pair, and returns the paths of the private and the public key. Neither may exist yet.
    pub fn create_in(dir: &Path) -> Result<(PathBuf, PathBuf)> {
        let (private, public) = (dir.join("scanseal.key"), dir.join("scanseal.pub"));
        for path in [&private, &public] {
            ensure!(
                path.symlink_metadata().is_err(),
                "{} exists already, and a key is never overwritten",
                path.display()
            );
        }
        let key = Self::generate()?;
        // With the public half included this would be PKCS#8 v2, which OpenSSL 3.0 cannot read.
        let pem = KeypairBytes { secret_key: key.secret.to_bytes(), public_key: None }.to_pkcs8_pem(LineEnding::LF)?;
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
            let is_the_key_itself = path.to_string_lossy().contains("-----");
            ensure!(!is_the_key_itself, "--key takes a file's path; put the key's text in {KEY_VARIABLE}");
            return Self::read(path).map(Some).with_context(|| format!("could not use the key {}", path.display()));
        }
        let text = std::env::var_os(KEY_VARIABLE).map(|text| Zeroizing::new(text.into_encoded_bytes()));
        let key = text.filter(|text| !text.is_empty()).map(|text| Self::parse(&text));
        key.transpose().with_context(|| format!("could not use the key in {KEY_VARIABLE}"))
    }

    /// Signs a receipt.
    pub fn seal(&self, receipt: &Receipt) -> Bundle {
        Bundle::seal(&receipt.to_payload(), &self.public, |message| self.sign(message))
    }

    fn new(secret: ed25519_dalek::SigningKey) -> Self {
        Self { public: PublicKey::Ed25519(secret.verifying_key()), secret }
    }

    fn read(path: &Path) -> Result<Self> {
        // Sized up front, so that growing leaves no copy behind.
        let mut bytes = Zeroizing::new(Vec::with_capacity(2 * LARGEST_KEY));
        File::open(path)?.take(LARGEST_KEY as u64).read_to_end(&mut bytes)?;
        Self::parse(&bytes)
    }

    fn parse(bytes: &[u8]) -> Result<Self> {
        let text = Zeroizing::new(decode_text(bytes)?.into_owned());
        ensure!(!text.contains("PUBLIC KEY"), "this is a public key; signing needs the private one");
        let secret = ed25519_dalek::SigningKey::from_pkcs8_pem(text.trim());
        secret.map(Self::new).map_err(|_| anyhow!("it is not an Ed25519 private key in PEM form"))
    }
}

impl Sign for SigningKey {
    fn public_key(&self) -> &PublicKey {
        &self.public
    }

    fn sign(&self, message: &[u8]) -> Vec<u8> {
        self.secret.sign(message).to_vec()
    }
}
