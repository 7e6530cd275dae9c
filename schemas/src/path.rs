//! Paths in a repository, which git stores as bytes.

use std::borrow::Borrow;
use std::fmt;
use std::str::FromStr;

use crate::Invalid;

/// A path from the repository's root, with `/` between its parts.
///
/// As text, a byte that is not UTF-8 is written as NUL and two hex digits. No git path holds a NUL, so the
/// spelling is lossless and ordinary names stay as they are.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RepoPath(Box<[u8]>);

impl RepoPath {
    /// Wraps the bytes as they are. See [`RepoPath::is_safe`] before using them on a disk.
    pub fn new(bytes: impl Into<Vec<u8>>) -> Self {
        Self(bytes.into().into())
    }

    /// The bytes that git stores.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// The last part.
    pub fn file_name(&self) -> &[u8] {
        self.0.rsplit(|&byte| byte == b'/').next().unwrap_or_default()
    }

    /// All before the last part, with its final `/`; empty at the root.
    pub fn folder(&self) -> &[u8] {
        &self.0[..self.0.len() - self.file_name().len()]
    }

    /// Whether writing the path below a folder stays in that folder and makes no git directory.
    pub fn is_safe(&self) -> bool {
        let plain = |part: &[u8]| !matches!(part, b"" | b"." | b"..") && !part.eq_ignore_ascii_case(b".git");
        !self.0.contains(&0) && self.0.split(|&byte| byte == b'/').all(plain)
    }
}

impl Borrow<[u8]> for RepoPath {
    fn borrow(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Display for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for chunk in self.0.utf8_chunks() {
            f.write_str(chunk.valid())?;
            chunk.invalid().iter().try_for_each(|byte| write!(f, "\0{byte:02x}"))?;
        }
        Ok(())
    }
}

impl fmt::Debug for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.to_string(), f)
    }
}

impl FromStr for RepoPath {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let mut pieces = text.split('\0');
        let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
        for piece in pieces {
            let escaped = piece.split_at_checked(2).and_then(|(digits, rest)| Some((hex::decode(digits).ok()?, rest)));
            let (byte, rest) =
                escaped.ok_or_else(|| Invalid("a NUL in a path needs two hex digits after it".into()))?;
            bytes.extend(byte);
            bytes.extend(rest.as_bytes());
        }
        Ok(Self::new(bytes))
    }
}

string_format!(RepoPath, "");

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_survive_being_text() {
        for bytes in [&b"src/a.py"[..], "d\u{e4}ta".as_bytes(), b"caf\xe9.py", b"\xff\xfe/e9", b"a\\xe9\n"] {
            let path = RepoPath::new(bytes);
            assert_eq!(path.to_string().parse::<RepoPath>().unwrap(), path);
        }
        assert_eq!(RepoPath::new(b"caf\xe9.py".to_vec()).to_string(), "caf\0e9.py");
    }

    #[test]
    fn paths_that_leave_the_tree_are_unsafe() {
        for path in ["", "/etc/passwd", "../a", "a/../b", "a//b", "./a", ".git/config", "a/.GIT/hooks/x", "a/"] {
            assert!(!RepoPath::new(path).is_safe(), "{path}");
        }
        assert!(RepoPath::new(".github/..a/.gitignore").is_safe());
    }
}
