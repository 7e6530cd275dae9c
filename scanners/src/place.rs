//! A location as a scanner spelled it.

use std::fmt;
use std::sync::Arc;

/// A file, and perhaps lines in it. Only a [`Locator`](crate::Locator) can say which file of the change it is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub line: Option<u64>,
    pub end_line: Option<u64>,
    pub(crate) spelling: Box<[u8]>,
    /// The URI of the folder from which a relative spelling starts, with its final `/`.
    pub(crate) base: Option<Arc<[u8]>>,
    pub(crate) form: Form,
}

/// How a scanner writes file names, which settles what `%20` means when both readings exist.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Form {
    Uri,
    Path,
}

impl Place {
    /// A whole file, named by a path that is not percent-encoded.
    pub fn of_path(path: impl AsRef<[u8]>) -> Self {
        Self { line: None, end_line: None, spelling: path.as_ref().into(), base: None, form: Form::Path }
    }

    /// Adds lines. Zero means "none" to several scanners, and a range never runs backwards.
    pub(crate) fn at(self, line: Option<u64>, end_line: Option<u64>) -> Self {
        let line = line.filter(|&line| line > 0);
        Self { line, end_line: end_line.filter(|&end| line.is_some_and(|line| end >= line)), ..self }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&String::from_utf8_lossy(&self.spelling))
    }
}

/// Whether a URI or a path ignores any base.
pub(crate) fn is_absolute(spelling: &[u8]) -> bool {
    let first_part = spelling.split(|&byte| matches!(byte, b'/' | b'\\')).next().unwrap_or_default();
    first_part.len() < spelling.len() && (first_part.is_empty() || first_part.ends_with(b":"))
}
