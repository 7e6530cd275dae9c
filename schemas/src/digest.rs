//! Content digests and git object ids.

use std::fmt;
use std::io;
use std::str::FromStr;

use sha2::Digest as _;

use crate::Invalid;

/// Takes at most 32 bytes. `hex::encode` builds its string a character at a time, which shows in a large manifest.
fn pad_as_hex(bytes: &[u8], f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let digits = &mut [0; 64][..2 * bytes.len()];
    hex::encode_to_slice(bytes, digits).map_err(|_| fmt::Error)?;
    f.pad(str::from_utf8(digits).map_err(|_| fmt::Error)?)
}

macro_rules! digest {
    ($(#[$doc:meta])* $type:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $type(pub [u8; 32]);

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                pad_as_hex(&self.0, f)
            }
        }

        impl fmt::Debug for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }

        impl FromStr for $type {
            type Err = Invalid;

            fn from_str(text: &str) -> Result<Self, Invalid> {
                let mut bytes = [0; 32];
                hex::decode_to_slice(text, &mut bytes).map_err(|_| Invalid(format!("`{text}` is not 64 hex digits")))?;
                Ok(Self(bytes))
            }
        }

        string_format!($type, "^[0-9a-f]{64}$");
    };
}

digest! {
    /// A SHA-256 digest, written as hex.
    Sha256
}

digest! {
    /// A BLAKE3 digest, written as hex.
    Blake3
}

impl Sha256 {
    /// The digest of `bytes`.
    pub fn of(bytes: &[u8]) -> Self {
        Self(sha2::Sha256::digest(bytes).into())
    }

    /// The digest and length of a stream.
    pub fn of_reader(mut reader: impl io::Read) -> io::Result<(Self, u64)> {
        let mut hasher = Sha256Hasher::default();
        let size = io::copy(&mut reader, &mut hasher)?;
        Ok((hasher.finish(), size))
    }

    /// `sha256:HEX`, the form in which receipts are named.
    pub fn tagged(&self) -> String {
        format!("sha256:{self}")
    }

    /// Reads `sha256:HEX`, or the hex alone.
    pub fn from_tagged(text: &str) -> Result<Self, Invalid> {
        text.strip_prefix("sha256:").unwrap_or(text).parse()
    }
}

impl Blake3 {
    /// The digest of `bytes`.
    pub fn of(bytes: &[u8]) -> Self {
        Self(blake3::hash(bytes).into())
    }
}

/// Computes a [`Sha256`] piece by piece.
#[derive(Clone, Default)]
pub struct Sha256Hasher(sha2::Sha256);

impl Sha256Hasher {
    /// Adds bytes.
    pub fn update(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    /// Adds bytes behind their length, so that two lists of fields never share a digest.
    pub fn field(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.update(&(bytes.as_ref().len() as u64).to_be_bytes());
        self.update(bytes.as_ref());
        self
    }

    /// The digest of all that was added.
    pub fn finish(self) -> Sha256 {
        Sha256(self.0.finalize().into())
    }
}

impl io::Write for Sha256Hasher {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The id of a git object, in a SHA-1 or a SHA-256 repository.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId {
    bytes: [u8; 32],
    length: u8,
}

impl ObjectId {
    /// An id from the 20 or 32 bytes that a tree stores.
    pub fn from_bytes(raw: &[u8]) -> Option<Self> {
        let mut bytes = [0; 32];
        bytes.get_mut(..raw.len())?.copy_from_slice(raw);
        matches!(raw.len(), 20 | 32).then_some(Self { bytes, length: raw.len() as u8 })
    }

    /// The raw bytes.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..usize::from(self.length)]
    }

    /// The first twelve digits.
    pub fn short(&self) -> String {
        hex::encode(&self.bytes[..6])
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        pad_as_hex(self.as_bytes(), f)
    }
}

impl fmt::Debug for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for ObjectId {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let id = hex::decode(text).ok().and_then(|raw| Self::from_bytes(&raw));
        id.ok_or_else(|| Invalid(format!("`{text}` is not a git object id")))
    }
}

string_format!(ObjectId, "^([0-9a-f]{40}|[0-9a-f]{64})$");
