//! A home under a prefix of an S3 bucket, written with `If-None-Match: *`.

use std::time::Duration;

use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::path::Path;
use object_store::{ObjectStore as _, ObjectStoreExt as _, PutMode, RetryConfig};
use tokio::runtime::Runtime;

use super::{Objects, search_for_size, too_large};
use crate::error::Fault;
use crate::layout::OBJECT_BYTES;

/// With none of these the client would turn to the instance's metadata service.
const CREDENTIAL_SOURCES: [&[&str]; 4] = [
    &["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"],
    &["AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_ROLE_ARN"],
    &["AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"],
    &["AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"],
];

pub(crate) struct Address {
    bucket: String,
    prefix: Path,
}

impl Address {
    /// Reads `BUCKET/PREFIX`.
    pub(crate) fn parse(text: &str) -> Result<Self, &'static str> {
        let (bucket, prefix) = text.split_once('/').unwrap_or((text, ""));
        if bucket.is_empty() || !bucket.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte)) {
            return Err("it needs a bucket's name, as in s3://bucket/prefix; credentials come from AWS_* variables");
        }
        let prefix = Path::parse(prefix).map_err(|_| "its prefix has an empty, `.` or `..` part")?;
        Ok(Self { bucket: bucket.into(), prefix })
    }
}

pub(crate) struct Bucket {
    store: AmazonS3,
    prefix: Path,
    runtime: Runtime,
}

impl Bucket {
    pub(crate) fn open(address: &Address) -> Result<Self, Fault> {
        let is_set = |name: &&str| std::env::var(name).is_ok_and(|value| !value.is_empty());
        if !CREDENTIAL_SOURCES.iter().any(|names| names.iter().all(is_set)) {
            return Err(Fault::Unavailable("no credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY".into()));
        }
        let retry = RetryConfig { retry_timeout: Duration::from_secs(60), ..RetryConfig::default() };
        let store = AmazonS3Builder::from_env().with_bucket_name(&address.bucket).with_retry(retry).build()?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(Self { store, prefix: address.prefix.clone(), runtime })
    }

    fn path(&self, key: &str) -> Path {
        self.prefix.parts().chain(key.split('/').map(Into::into)).collect()
    }
}

impl Objects for Bucket {
    fn size(&mut self) -> Result<u64, Fault> {
        let size = search_for_size(self)?;
        if size == 0 {
            // A bucket that does not exist answers each look-up just as an empty one does. A listing fails.
            self.runtime.block_on(self.store.list_with_delimiter(Some(&self.path("log"))))?;
        }
        Ok(size)
    }

    fn contains(&mut self, key: &str) -> Result<bool, Fault> {
        Ok(found(self.runtime.block_on(self.store.head(&self.path(key))))?.is_some())
    }

    fn get(&mut self, key: &str) -> Result<Option<Vec<u8>>, Fault> {
        self.runtime.block_on(async {
            match found(self.store.get(&self.path(key)).await)? {
                Some(object) if object.meta.size > OBJECT_BYTES => Err(too_large(key)),
                Some(object) => Ok(Some(object.bytes().await?.into())),
                None => Ok(None),
            }
        })
    }

    fn create(&mut self, key: &str, bytes: &[u8]) -> Result<bool, Fault> {
        let path = self.path(key);
        match self.runtime.block_on(self.store.put_opts(&path, bytes.to_vec().into(), PutMode::Create.into())) {
            Err(object_store::Error::AlreadyExists { .. }) => Ok(false),
            put => Ok(put.map(|_| true)?),
        }
    }
}

fn found<T>(outcome: object_store::Result<T>) -> Result<Option<T>, Fault> {
    match outcome {
        Err(object_store::Error::NotFound { .. }) => Ok(None),
        other => Ok(Some(other?)),
    }
}

impl From<object_store::Error> for Fault {
    fn from(error: object_store::Error) -> Self {
        // The message quotes the server's reply, which has several lines.
        Self::Unavailable(scanseal_schemas::inert(&error.to_string().replace('\n', " ")))
    }
}
