//! Requests to the Hugging Face Hub.

use std::fs::File;
use std::io::{Read, Write};
use std::sync::Arc;
use std::time::Duration;

use sha2::{Digest, Sha256};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};

use crate::Fallible;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const STALL_TIMEOUT: Duration = Duration::from_secs(60);
const LARGEST_FILE_BYTES: u64 = 8 << 30;

pub(super) struct Client {
    endpoint: String,
    token: Option<String>,
    is_offline: bool,
}

impl Client {
    pub fn new(endpoint: &str, token: Option<String>, is_offline: bool) -> Self {
        Self { endpoint: endpoint.trim_end_matches('/').into(), token, is_offline }
    }

    pub fn require_online(&self) -> Fallible<()> {
        if self.is_offline { Err("HF_HUB_OFFLINE is set".into()) } else { Ok(()) }
    }

    pub fn main_revision(&self, name: &str) -> Fallible<Option<String>> {
        let Some(mut body) = self.get(&format!("api/models/{name}/revision/main"))? else {
            return Ok(None);
        };
        let details: serde_json::Value = serde_json::from_slice(&body.read_to_vec()?)?;
        Ok(details["sha"].as_str().map(String::from))
    }

    /// Copies `remote` into `target` and syncs it. Returns false if there is no such file.
    pub fn download(
        &self,
        remote: &str,
        target: &mut File,
        sha256: Option<&str>,
        report: &dyn Fn(u64, u64),
    ) -> Fallible<bool> {
        let Some(body) = self.get(remote)? else { return Ok(false) };
        let total_bytes = body.content_length().unwrap_or_default();
        let mut reader = body.into_with_config().limit(LARGEST_FILE_BYTES).reader();
        let (mut hasher, mut done_bytes, mut buffer) = (Sha256::new(), 0, vec![0; 1 << 16]);
        while let count @ 1.. = reader.read(&mut buffer)? {
            report(done_bytes, total_bytes);
            hasher.update(&buffer[..count]);
            target.write_all(&buffer[..count])?;
            done_bytes += count as u64;
        }
        if sha256.is_some_and(|expected| format!("{:x}", hasher.finalize()) != expected) {
            return Err(format!("what {} sent has the wrong SHA-256 hash", self.endpoint).into());
        }
        target.sync_all()?;
        report(done_bytes, done_bytes);
        Ok(true)
    }

    fn get(&self, path: &str) -> Fallible<Option<Body>> {
        self.require_online()?;
        let mut request = agent().get(format!("{}/{path}", self.endpoint));
        if let Some(token) = &self.token {
            request = request.header("Authorization", format!("Bearer {}", token.trim()));
        }
        match request.call() {
            Ok(response) => Ok(Some(response.into_body())),
            Err(ureq::Error::StatusCode(404)) => Ok(None),
            Err(ureq::Error::StatusCode(401 | 403)) => {
                Err(format!("{} refused; check the name, and HF_TOKEN", self.endpoint).into())
            }
            Err(error) => Err(format!("{}: {error}", self.endpoint).into()),
        }
    }
}

#[allow(deprecated, reason = "the provider that replaces ring takes minutes to compile")]
fn agent() -> Agent {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    Agent::config_builder()
        .tls_config(tls.build())
        .user_agent(concat!("vouchmem/", env!("CARGO_PKG_VERSION")))
        // The token is for the Hub, and not for the storage hosts that it redirects to.
        .redirect_auth_headers(ureq::config::RedirectAuthHeaders::SameHost)
        .timeout_resolve(Some(CONNECT_TIMEOUT))
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .timeout_per_read(Some(STALL_TIMEOUT))
        .timeout_per_write(Some(STALL_TIMEOUT))
        .build()
        .new_agent()
}
