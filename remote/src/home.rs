//! Where a shared log lives.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::error::{Error, Fault};
use crate::objects::Objects;
use crate::objects::folder::Directory;
use crate::objects::git::{GitRef, GitUrl};
use crate::url::{decode_path, without_credentials};

/// A shared home. It prints as its URL without credentials.
pub struct Home {
    shown: String,
    place: Place,
}

enum Place {
    Folder(PathBuf),
    Git {
        url: GitUrl,
        checkout: Option<PathBuf>,
    },
    #[cfg(feature = "s3")]
    S3(crate::objects::s3::Address),
}

impl Home {
    /// Reads `git+URL`, `s3://BUCKET/PREFIX` or `file:///PATH`, and contacts nothing.
    ///
    /// `repo` is a checkout whose git credentials apply. It is only read.
    pub fn open(url: &str, repo: Option<&Path>) -> Result<Self, Error> {
        let shown = without_credentials(url);
        match Place::parse(url, repo) {
            Ok(place) => Ok(Self { shown, place }),
            Err(why) => Err(Error::Usage(format!("`{}` is not a ledger URL: {why}", shown.escape_debug()))),
        }
    }

    /// The folder of a home that lies on this machine.
    #[doc(hidden)]
    pub fn local_folder(&self) -> Option<PathBuf> {
        match &self.place {
            Place::Folder(path) => Some(path.clone()),
            Place::Git { url, .. } => url.local_folder(),
            #[cfg(feature = "s3")]
            Place::S3(_) => None,
        }
    }

    pub(crate) fn connect(&self) -> Result<Box<dyn Objects>, Fault> {
        Ok(match &self.place {
            Place::Folder(path) => Box::new(Directory::open(path)?),
            Place::Git { url, checkout } => Box::new(GitRef::open(url, checkout.as_deref())?),
            #[cfg(feature = "s3")]
            Place::S3(address) => Box::new(crate::objects::s3::Bucket::open(address)?),
        })
    }

    /// Only a push makes a folder. To a pull, a share that is not mounted must not look like an empty log.
    pub(crate) fn connect_to_push(&self) -> Result<Box<dyn Objects>, Fault> {
        if let Place::Folder(path) = &self.place {
            Directory::make(path)?;
        }
        self.connect()
    }
}

impl Place {
    fn parse(url: &str, repo: Option<&Path>) -> Result<Self, &'static str> {
        if url.contains(char::is_control) {
            return Err("it holds a control character");
        }
        if let Some(url) = url.strip_prefix("git+") {
            return Ok(Self::Git { url: GitUrl::parse(url)?, checkout: repo.map(Path::to_owned) });
        }
        match url.split_once("://") {
            Some(("file", path)) if path.starts_with('/') => Ok(Self::Folder(decode_path(path))),
            Some(("file", _)) => Err("a folder needs an absolute path, as in file:///srv/ledger"),
            #[cfg(feature = "s3")]
            Some(("s3", rest)) => Ok(Self::S3(crate::objects::s3::Address::parse(rest)?)),
            #[cfg(not(feature = "s3"))]
            Some(("s3", _)) => Err("this scanseal was built without the `s3` feature"),
            _ => Err("it must start with git+https://, git+ssh://, git+file://, s3:// or file://"),
        }
    }
}

impl fmt::Display for Home {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.shown)
    }
}

impl fmt::Debug for Home {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Home").field(&self.shown).finish()
    }
}
