//! Which shared home a mirror was pulled from.

use redb::ReadableTable;
use scanseal_schemas::Sha256;

use super::tables::MIRROR_KEY;
use super::{Error, Ledger};

#[doc(hidden)]
impl Ledger {
    /// Whether it is a mirror of the home at this URL. One that does not record its home is taken to be.
    pub fn is_mirror_of(&self, url: &str) -> Result<bool, Error> {
        Ok(self.recorded_home()?.is_some_and(|home| home.is_empty() || home == digest_of(url).0))
    }

    pub fn record_home(&self, url: &str) -> Result<(), Error> {
        let home = digest_of(url).0;
        if self.recorded_home()?.is_none_or(|known| known == home) {
            return Ok(());
        }
        self.write(|draft| Ok(draft.meta.insert(MIRROR_KEY, &home[..]).map(drop)?))
    }

    fn recorded_home(&self) -> Result<Option<Vec<u8>>, Error> {
        self.read(|snapshot| Ok(snapshot.meta.get(MIRROR_KEY)?.map(|value| value.value().to_vec())))
    }
}

/// The same with or without credentials, a final `/` or `.git`.
fn digest_of(url: &str) -> Sha256 {
    let url = without_credentials(url);
    let place = url.split_once("://").map_or(&url[..], |(_, place)| place);
    let (place, log) = place.split_at(place.rfind("#log=").unwrap_or(place.len()));
    Sha256::of([place.trim_end_matches('/').trim_end_matches(".git"), log].concat().as_bytes())
}

/// Drops all that could be a secret, even from a URL that is malformed.
pub fn without_credentials(url: &str) -> String {
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |end| end + "://".len()));
    if scheme.ends_with("file://") && rest.starts_with('/') {
        return url.into();
    }
    let place = rest.rsplit('@').next().unwrap_or_default();
    let (place, log) = place.split_at(place.rfind("#log=").unwrap_or(place.len()));
    format!("{scheme}{}{log}", place.split('?').next().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::digest_of;

    #[test]
    fn only_one_homes_urls_share_a_digest() {
        let home = digest_of("git+https://git.invalid/logs#log=a");
        assert_eq!(digest_of("git+ssh://user:secret@git.invalid/logs.git/#log=a"), home);
        assert_ne!(digest_of("git+https://git.invalid/logs#log=b"), home);
        assert_ne!(digest_of("file:///srv/one@2/log"), digest_of("file:///srv/other@2/log"));
    }
}
