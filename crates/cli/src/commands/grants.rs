//! What the operator allows and vouches for: sources, keys and the policy.

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use vouchmem::{Mode, Policy, Tier, Timestamp};
use vouchmem_share::request;

use crate::{
    answer::Answer,
    host::{Host, Need},
};

const POLICY_BYTES: u64 = 1 << 20;

#[derive(Subcommand)]
pub enum Command {
    /// Create a source, or replace its whole grant
    #[command(after_help = "Example:
  vouchmem grant crm-sync --tier standard --ns acme/customers --daily-writes 50000")]
    Grant(Grant),
    /// List the sources and how they stand
    Sources {
        /// Include their labels
        #[arg(long)]
        labels: bool,
    },
    /// List the namespaces
    Namespaces,
    /// Hold a source's later writes, and flag its earlier ones
    Freeze {
        /// The source or label
        source: String,
    },
    /// End every freeze of a source, and let a revoked one work again. What was held stays in review
    Unfreeze {
        /// The source or label
        source: String,
    },
    /// Vouch for a key's present value, so that a version that says anything else is held
    Attest(Key),
    /// Declare a key to be scratch state that may change freely. A key that ends in / is a prefix
    Volatile {
        #[command(flatten)]
        key: Key,
        /// Take that back
        #[arg(long)]
        off: bool,
    },
    /// Show the policy, or set it
    #[command(after_help = "Examples:
  vouchmem policy > policy.toml
  vouchmem policy set policy.toml
  vouchmem policy set strict")]
    Policy {
        #[command(subcommand)]
        action: Option<PolicyAction>,
    },
}

#[derive(Subcommand)]
pub enum PolicyAction {
    /// Print every setting, as TOML
    Show,
    /// Change the policy from now on. Earlier verdicts stand
    Set {
        /// A TOML file, or a preset: `default`, `monitor` or `strict`
        #[arg(value_name = "FILE|PRESET")]
        policy: PathBuf,
    },
}

#[derive(Args)]
pub struct Key {
    /// The key
    key: String,
    /// The key's namespace
    #[arg(long = "ns", value_name = "A/B", default_value = "default")]
    namespace: String,
}

#[derive(Args)]
pub struct Grant {
    /// The source's name
    name: String,
    /// `untrusted`, `standard` or `trusted`
    #[arg(long)]
    tier: Tier,
    /// Make it a label of this source: never above it, and never an extra vote
    #[arg(long, value_name = "SOURCE")]
    label_of: Option<String>,
    /// A namespace that it may read and write [default: all]
    #[arg(long = "ns", value_name = "A/B")]
    namespaces: Vec<String>,
    /// A namespace that it may read. With any of these three options, it reaches only what they name
    #[arg(long, value_name = "A/B")]
    reads: Vec<String>,
    /// A namespace that it may write
    #[arg(long, value_name = "A/B")]
    writes: Vec<String>,
    /// End the grant at this time
    #[arg(long, value_name = "TIME")]
    expires_at: Option<Timestamp>,
    /// Vouch for this many writes a day in each tenant, as a bulk job needs
    #[arg(long, value_name = "N")]
    daily_writes: Option<u32>,
}

impl Command {
    pub fn run(self, host: &Host) -> Result<Answer> {
        Ok(match self {
            Self::Grant(grant) => grant.run(host)?,
            Self::Sources { labels } => {
                Answer::Sources { sources: host.call(request::Sources { labels })? }
            }
            Self::Namespaces => {
                Answer::Namespaces { namespaces: host.call(request::Namespaces {})? }
            }
            Self::Freeze { source } => {
                host.call(request::Freeze { source: source.clone() })?;
                Answer::done(format!("Froze {source}."))
            }
            Self::Unfreeze { source } => {
                host.call(request::Unfreeze { source: source.clone() })?;
                Answer::done(format!("Unfroze {source}."))
            }
            Self::Attest(Key { key, namespace }) => {
                host.call(request::Attest { namespace, key: key.clone() })?;
                Answer::done(format!("Attested {key}."))
            }
            Self::Volatile { key: Key { key, namespace }, off } => {
                let set = request::SetVolatile { namespace, key: key.clone(), volatile: !off };
                host.call_needing(Need::Settings, set)?;
                Answer::done(format!("{key} is {} volatile.", if off { "not" } else { "now" }))
            }
            Self::Policy { action: None | Some(PolicyAction::Show) } => {
                Answer::Policy(Box::new(host.call(request::Policy {})?))
            }
            Self::Policy { action: Some(PolicyAction::Set { policy }) } => {
                let policy = read_policy(&policy)?;
                host.call_needing(Need::Settings, request::SetPolicy { policy: policy.clone() })?;
                Answer::done(format!("The policy is set, in {} mode.", policy.mode))
            }
        })
    }
}

impl Grant {
    fn run(self, host: &Host) -> Result<Answer> {
        use vouchmem::Grant;

        let mut grant = Grant::new(&self.name, self.tier);
        let [reads, writes] =
            [self.reads, self.writes].map(|own| [&own[..], &self.namespaces].concat());
        if !reads.is_empty() || !writes.is_empty() {
            grant = grant.reads(reads).writes(writes);
        }
        grant = self.label_of.into_iter().fold(grant, Grant::label_of);
        grant = self.expires_at.into_iter().fold(grant, Grant::expires_at);
        grant = self.daily_writes.into_iter().fold(grant, Grant::daily_writes);
        host.call_needing(Need::Settings, request::Grant { grant })?;
        Ok(Answer::done(format!("Granted {}.", self.name)))
    }
}

/// A preset by its name, or else a TOML file.
pub fn read_policy(path: &Path) -> Result<Policy> {
    match path.to_str().and_then(|name| name.parse().ok()) {
        Some(Mode::Default) => Ok(Policy::default()),
        Some(Mode::Monitor) => Ok(Policy::monitor()),
        Some(Mode::Strict) => Ok(Policy::strict()),
        _ => {
            let text = File::open(path)
                .and_then(|file| io::read_to_string(file.take(POLICY_BYTES)))
                .with_context(|| {
                    format!("{path:?} is neither a preset (default, monitor, strict) nor a readable file")
                })?;
            ensure!((text.len() as u64) < POLICY_BYTES, "{path:?} is too large to be a policy");
            Ok(Policy::from_toml(&text)?)
        }
    }
}
