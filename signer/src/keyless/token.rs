//! The CI's OIDC token.

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use sigstore_sign::oidc::{IdentityToken, SecretString};
use sigstore_sign::reqwest::{Client, Url};

use super::protected;

const TOKEN: &str = "SIGSTORE_ID_TOKEN";
const GITHUB_URL: &str = "ACTIONS_ID_TOKEN_REQUEST_URL";
const GITHUB_BEARER: &str = "ACTIONS_ID_TOKEN_REQUEST_TOKEN";
const AUDIENCE: &str = "sigstore";

pub(super) enum TokenSource {
    /// As GitLab hands it to a job.
    Given(IdentityToken),
    /// GitHub's tokens expire in minutes, so one is asked for only after the scan.
    GitHub { url: Url, bearer: SecretString },
}

#[derive(Deserialize)]
struct Answer {
    value: SecretString,
}

impl TokenSource {
    pub(super) fn find() -> Result<Self> {
        if let Some(text) = variable(TOKEN) {
            return parse(&text).map(Self::Given).with_context(|| format!("could not use {TOKEN}"));
        }
        let (Some(url), Some(bearer)) = (variable(GITHUB_URL), variable(GITHUB_BEARER)) else {
            bail!(
                "--keyless found no OIDC token. On GitHub, give the job `permissions: id-token: write`; pull requests \
                 from forks get none. On GitLab, declare {TOKEN} under `id_tokens`, with `aud: {AUDIENCE}`"
            );
        };
        let mut url = protected(url.expose_secret()).with_context(|| format!("could not use {GITHUB_URL}"))?;
        url.query_pairs_mut().append_pair("audience", AUDIENCE);
        Ok(Self::GitHub { url, bearer })
    }

    pub(super) async fn fetch(&self, client: &Client) -> Result<IdentityToken> {
        match self {
            Self::Given(token) => {
                ensure!(!token.is_expired(), "{TOKEN} expired during the scan, at {}", token.expiration());
                Ok(token.clone())
            }
            Self::GitHub { url, bearer } => ask(client, url, bearer).await.context("GitHub gave no OIDC token"),
        }
    }
}

async fn ask(client: &Client, url: &Url, bearer: &SecretString) -> Result<IdentityToken> {
    let request =
        async { client.get(url.clone()).bearer_auth(bearer.expose_secret()).send().await?.error_for_status() };
    let response = request.await.map_err(|error| error.without_url())?;
    let answer: Answer = serde_json::from_slice(&response.bytes().await?).ok().context("its answer holds none")?;
    parse(&answer.value)
}

/// The library's error is dropped, since it may quote the token.
fn parse(text: &SecretString) -> Result<IdentityToken> {
    let token = IdentityToken::from_jwt(text.expose_secret().trim()).ok().context("it is not an OIDC token")?;
    ensure!(token.claims().aud.contains(AUDIENCE), "its audience is not `{AUDIENCE}`");
    ensure!(!token.is_expired(), "it expired at {}", token.expiration());
    Ok(token)
}

fn variable(name: &str) -> Option<SecretString> {
    std::env::var(name).ok().filter(|value| !value.is_empty()).map(SecretString::new)
}
