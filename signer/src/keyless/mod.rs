//! Signs with a CI's identity in place of a key. Only hashes of the statement ever leave the machine.

mod retry;
mod token;

use std::net::IpAddr;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use scanseal_schemas::bundle::Bundle;
use scanseal_schemas::receipt::Receipt;
use sigstore_sign::rekor::RekorApiVersion;
use sigstore_sign::reqwest::{Client, Url, redirect};
use sigstore_sign::{SigningContext, SigningServices, SigstoreInstance};

use retry::Failure;
use token::TokenSource;

/// Rekor v2 answers only once it has published the entry, which takes some seconds.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

/// The URLs of a Sigstore instance.
#[derive(Default)]
pub struct Services<'a> {
    /// The public instance's, if not given.
    pub fulcio: Option<&'a str>,
    /// The public instance's, if not given.
    pub timestamp: Option<&'a str>,
    /// A Rekor v2 log. If not given, nothing is logged.
    pub rekor: Option<&'a str>,
}

/// A keyless signer that has not yet contacted anyone.
pub struct Keyless {
    services: SigningServices,
    token: TokenSource,
    client: Client,
}

impl Keyless {
    /// Checks all that can be checked with no network, so that a mistake does not cost a scan.
    pub fn prepare(urls: &Services) -> Result<Self> {
        let client = Client::builder().timeout(REQUEST_TIMEOUT).redirect(redirect::Policy::none());
        let client = client.user_agent(concat!("scanseal/", env!("CARGO_PKG_VERSION"))).build();
        let services = urls.resolve()?;
        let token = TokenSource::find()?;
        // A private instance may name its signers in another way.
        if urls.fulcio.is_none() {
            token.check_names_a_workflow()?;
        }
        Ok(Self { services, token, client: client.context("could not set up HTTPS")? })
    }

    /// Gets a token, a certificate and a timestamp, and signs a receipt. After an outage it tries again, for up to
    /// two minutes.
    pub fn seal(&self, receipt: &Receipt) -> Result<Bundle> {
        self.seal_statement(&receipt.to_payload(), &drop)
    }

    /// The same for any in-toto statement. `tell` hears of each try that failed and is followed by another.
    #[doc(hidden)]
    pub fn seal_statement(&self, statement: &[u8], tell: &dyn Fn(String)) -> Result<Bundle> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let signed = retry::through_outages(tell, || runtime.block_on(self.sign_once(statement)))?;
        Ok(Bundle::parse((signed.to_json_pretty()? + "\n").into_bytes())?)
    }

    /// Each try has a new one-time key. So if Rekor logged an entry and its answer was lost, the next is no duplicate.
    async fn sign_once(&self, statement: &[u8]) -> Result<sigstore_sign::types::Bundle, Failure> {
        let token = self.token.fetch(&self.client).await?;
        let context = SigningContext::new(self.services.clone()).with_http_client(self.client.clone());
        let signed = context.signer(token.clone()).sign_raw_statement(statement).await;
        signed.map_err(|error| {
            let is_outage = retry::is_sigstore_outage(&error);
            // A service's answer may quote the request, and may be a whole web page.
            let message = format!("{:#}", anyhow::Error::new(error));
            Failure::new(anyhow!("{:.600}", message.replace(token.expose_secret(), "[token]")), is_outage)
        })
    }
}

impl Services<'_> {
    fn resolve(&self) -> Result<SigningServices> {
        for url in [self.fulcio, self.timestamp, self.rekor].into_iter().flatten() {
            protected(url).with_context(|| format!("cannot use the Sigstore service `{url}`"))?;
        }
        let public = SigningServices::from_embedded(SigstoreInstance::PublicGood)?;
        let timestamp = self.timestamp.or(public.tsa_url()).context("give --timestamp-url")?;
        // Never the library's default, Rekor v1, which is sent the whole statement.
        let services = SigningServices::without_transparency_log(self.fulcio.unwrap_or(public.fulcio_url()), timestamp);
        Ok(match self.rekor {
            Some(url) => services.with_rekor(url, RekorApiVersion::V2),
            None => services,
        })
    }
}

/// A URL to which a token can be sent without showing it to the network.
fn protected(url: &str) -> Result<Url> {
    let url = Url::parse(url)?;
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let is_loopback = host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback());
    ensure!(url.scheme() == "https" || (url.scheme() == "http" && is_loopback), "its URL must start with https://");
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_is_the_public_instance_and_no_log() {
        let services = Services::default().resolve().unwrap();
        assert_eq!(services.fulcio_url(), "https://fulcio.sigstore.dev");
        assert_eq!(services.tsa_url(), Some("https://timestamp.sigstore.dev/api/v1/timestamp"));
        assert_eq!(services.rekor_url(), None);
    }

    #[test]
    fn plain_http_is_for_loopback_only() {
        for url in ["https://sigstore.invalid", "http://127.0.0.1:1", "http://[::1]:1", "http://localhost/x"] {
            assert!(protected(url).is_ok(), "{url}");
        }
        for url in ["http://sigstore.invalid", "http://127.0.0.1.invalid", "ftp://127.0.0.1", "sigstore.invalid"] {
            assert!(protected(url).is_err(), "{url}");
        }
    }
}
