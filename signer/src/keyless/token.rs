//! The CI's OIDC token.

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::Deserialize;
use sigstore_sign::oidc::{IdentityToken, SecretString};
use sigstore_sign::reqwest::{Client, Url};

use super::protected;
use super::retry::{Failure, is_http_outage};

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

    /// The public Fulcio names a GitLab signer after the claim `ci_config_ref_uri`, and refuses a token with none.
    pub(super) fn check_names_a_workflow(&self) -> Result<()> {
        let Self::Given(token) = self else { return Ok(()) };
        let payload = token.expose_secret().split('.').nth(1).and_then(|part| URL_SAFE_NO_PAD.decode(part).ok());
        let claims: serde_json::Value = payload.and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
        let is_gitlabs = claims.get("project_path").is_some() && claims.get("pipeline_id").is_some();
        ensure!(
            !is_gitlabs || claims["ci_config_ref_uri"].as_str().is_some_and(|uri| !uri.is_empty()),
            "{TOKEN} has no `ci_config_ref_uri`, so Fulcio cannot name the signer. GitLab leaves it out when the \
             pipeline is defined outside the project; sign with a key there"
        );
        Ok(())
    }

    pub(super) async fn fetch(&self, client: &Client) -> Result<IdentityToken, Failure> {
        match self {
            Self::Given(token) if token.is_expired() => {
                Err(Failure::Final(anyhow!("{TOKEN} expired during the scan, at {}", token.expiration())))
            }
            Self::Given(token) => Ok(token.clone()),
            Self::GitHub { url, bearer } => ask(client, url, bearer).await.map_err(|error| {
                let is_outage = error.downcast_ref().is_some_and(is_http_outage);
                Failure::new(error.context("GitHub gave no OIDC token"), is_outage)
            }),
        }
    }
}

async fn ask(client: &Client, url: &Url, bearer: &SecretString) -> Result<IdentityToken> {
    let request = client.get(url.clone()).bearer_auth(bearer.expose_secret());
    let body = async { request.send().await?.error_for_status()?.bytes().await };
    let body = body.await.map_err(|error| error.without_url())?;
    let answer: Answer = serde_json::from_slice(&body).ok().context("its answer holds none")?;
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
