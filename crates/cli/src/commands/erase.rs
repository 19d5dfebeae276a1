//! `erase` and `erasures`.

use anyhow::{Result, ensure};
use clap::{ArgGroup, Args, Subcommand};
use vouchmem::{Erasure, RecordId};
use vouchmem_share::request;

use super::shared::Shown;
use crate::{answer::Answer, failure::usage, host::Host};

#[derive(Subcommand)]
pub enum Command {
    /// Destroy records, and what derives from them, in every file of the store. There is no undo
    #[command(after_help = "Examples:
  vouchmem erase --ns acme/alice --dry-run
  vouchmem erase 9f3c1b0a7d52e864 --yes
  vouchmem erase --key profile/address --ns acme/alice --yes")]
    Erase(Erase),
    /// Print what has been erased, as JSON that holds no text, for `restore --erasures`
    #[command(after_help = "Example:\n  vouchmem erasures > backups/erasures.json")]
    Erasures,
}

#[derive(Args)]
#[command(group = ArgGroup::new("aim").required(true).multiple(true)
    .args(["ids", "key", "namespace", "source", "deleted"]))]
pub struct Erase {
    /// These records
    #[arg(value_name = "ID", conflicts_with_all = ["key", "namespace", "source", "deleted"])]
    ids: Vec<RecordId>,
    /// Every version of this key, in --ns or else in `default`
    #[arg(long)]
    key: Option<String>,
    /// Everything in this namespace and below it
    #[arg(long = "ns", value_name = "A/B")]
    namespace: Option<String>,
    /// All that this source and its labels wrote
    #[arg(long, conflicts_with_all = ["key", "namespace", "deleted"])]
    source: Option<String>,
    /// Every deleted or rejected record
    #[arg(long, conflicts_with_all = ["key", "namespace"])]
    deleted: bool,
    /// Also the records that the store only inferred to derive from these
    #[arg(long)]
    with_inferred: bool,
    /// Say what would go, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Confirm that they are to go for good
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    shown: Shown,
}

impl Command {
    pub fn run(self, host: &Host) -> Result<Answer> {
        match self {
            Self::Erase(erase) => erase.run(host),
            Self::Erasures => Ok(Answer::Erasures(host.call(request::Erasures {})?)),
        }
    }
}

impl Erase {
    fn run(self, host: &Host) -> Result<Answer> {
        ensure!(
            self.yes || self.dry_run,
            usage("erase cannot be undone: see what would go with --dry-run, then pass --yes")
        );
        let mut erasure = match (self.key, self.namespace, self.source) {
            (Some(key), namespace, _) => Erasure::key(namespace.unwrap_or("default".into()), key),
            (_, Some(namespace), _) => Erasure::namespace(namespace),
            (_, _, Some(source)) => Erasure::source(source),
            _ if self.deleted => Erasure::deleted(),
            _ => Erasure::records(self.ids),
        };
        if self.with_inferred {
            erasure = erasure.with_inferred();
        }
        if self.dry_run {
            erasure = erasure.dry_run();
        }
        let erased = host.call(request::Erase { erasure })?;
        Ok(Answer::Erased(self.shown.describe(host, erased, |erased| {
            [&erased.records, &erased.derived, &erased.kept_inferred, &erased.kept_versions]
        })?))
    }
}
