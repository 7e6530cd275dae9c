//! The formats of scanseal, with no I/O. Every format names its own version.
//!
//! Start at [`policy::Policy`], [`receipt::Receipt`] and [`verdict::Report`]. Reading a receipt here does not check its
//! signature; `scanseal-verifier` does that.
//!
//! # Parse a policy
//!
//! ```
//! use scanseal_schemas::RepoPath;
//! use scanseal_schemas::policy::Policy;
//! use scanseal_schemas::verdict::Severity;
//!
//! let text = r#"
//!     version = 1
//!
//!     [[scanner]]
//!     name = "ruff"
//!     paths = ["**/*.py"]
//!     fail_on = "high"
//! "#;
//! let policy = Policy::parse(text)?.for_repository("acme/app");
//! let ruff = policy.scanner("ruff").ok_or("ruff is not required")?;
//! assert_eq!(ruff.fail_on, Severity::High);
//! assert!(ruff.takes(&RepoPath::new("src/app.py")));
//!
//! let error = Policy::parse(&text.replace("fail_on", "fail-on")).unwrap_err();
//! assert!(error.to_string().contains("unknown field `fail-on`"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

/// Serialises a type through `Display` and `FromStr`, and describes it as a JSON string.
macro_rules! string_format {
    ($type:ident, $pattern:expr) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                <String as serde::Deserialize>::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }

        impl schemars::JsonSchema for $type {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({"type": "string", "pattern": $pattern})
            }
        }
    };
}

/// An enum with one spelling for each variant, used in files and for people alike.
macro_rules! words {
    ($(#[$meta:meta])* $type:ident { $($(#[$doc:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        pub enum $type {
            $($(#[$doc])* #[serde(rename = $word)] $variant,)+
        }

        impl $type {
            /// Every variant, in order.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The spelling used in files and output.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $type {
            type Err = $crate::Invalid;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                let found = Self::ALL.iter().copied().find(|word| word.as_str() == text);
                found.ok_or_else(|| $crate::Invalid(format!("`{text}` is not one of {}", [$($word),+].join(", "))))
            }
        }
    };
}

#[doc(hidden)]
pub mod answer;
pub mod audit;
pub mod bundle;
mod compat;
#[doc(hidden)]
pub mod content;
mod digest;
mod inert;
pub mod inspection;
mod key;
#[doc(hidden)]
pub mod kinds;
pub mod limits;
pub mod manifest;
pub mod observations;
mod path;
pub mod policy;
pub mod proof;
pub mod receipt;
#[doc(hidden)]
pub mod share;
#[doc(hidden)]
pub mod summary;
pub mod verdict;

pub use digest::{Blake3, ObjectId, Sha256, Sha256Hasher};
pub use inert::inert;
pub use key::PublicKey;
pub use path::RepoPath;

/// The version of everything that is derived rather than observed: default exclusions, scanner configuration
/// files, source classes and the finding set. A receipt is checked under the version that it names.
pub const RULES_VERSION: u32 = 2;

/// With any of these a process could sign for itself, so neither a scanner nor git inherits them.
pub const SECRET_VARIABLES: &[&str] = &[
    "SCANSEAL_KEY",
    "SCANSEAL_KEY_PASSWORD",
    "SCANSEAL_LOGIN",
    "COSIGN_PASSWORD",
    "SIGSTORE_ID_TOKEN",
    "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
    "ACTIONS_ID_TOKEN_REQUEST_URL",
];

/// Why some bytes are not what they should be.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(pub String);

/// The bytes in which scanseal writes its own JSON files.
pub fn to_json(value: &impl serde::Serialize) -> Vec<u8> {
    let mut bytes = serde_json::to_vec_pretty(value).expect("scanseal's formats have only string keys");
    bytes.push(b'\n');
    bytes
}

/// `1 file`, `2 files`.
#[doc(hidden)]
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The text of a file that a person saved, with or without a byte-order mark.
pub fn decode_text(bytes: &[u8]) -> Result<std::borrow::Cow<'_, str>, Invalid> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        (_, encoding, true) => Err(Invalid(format!("it is not valid {}; save it as UTF-8", encoding.name()))),
    }
}
