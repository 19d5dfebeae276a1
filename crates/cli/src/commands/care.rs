//! Looking after a store: its state, its integrity, its copies and its vectors.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Subcommand;
use vouchmem::{Checkpoint, Embedder, Store};

use crate::{
    answer::Answer,
    failure::usage,
    host::{Host, Need},
    output::terminal::show_progress,
};

#[derive(Subcommand)]
pub enum Command {
    /// Summarise the store
    Status,
    /// Say how far a tenant's usual content has moved between its last two baselines
    Drift {
        /// A top-level namespace
        #[arg(default_value = "default")]
        tenant: String,
    },
    /// Print the end of the log, to keep elsewhere for `verify --against`
    Head,
    /// Check the whole log, every record against it, and what is being served
    #[command(after_help = "Example:
  vouchmem head > head.txt
  vouchmem verify --against \"$(cat head.txt)\"")]
    Verify {
        /// Also check that the log has only grown since `head` printed this
        #[arg(long, value_name = "HEAD")]
        against: Option<Checkpoint>,
    },
    /// Rebuild all that is derived from the log and the contents, then verify
    Repair,
    /// Accept the damage found so far, and end degraded mode. What was lost stays lost
    AcceptDamage,
    /// Copy the store to a new directory, and verify the copy
    Backup {
        /// The new directory
        #[arg(value_name = "DEST")]
        destination: PathBuf,
    },
    /// Copy a backup to --dir, which must be new or empty. With --seal, seal it again
    #[command(after_help = "Example:\n  vouchmem --dir restored restore backups/monday")]
    Restore {
        /// The backup, which is only read
        #[arg(value_name = "SRC")]
        backup: PathBuf,
    },
    /// Accept the store as it is, and make the seal named by --seal anew
    Reseal,
    /// Judge the records that wait for it, and build search graphs. Safe to interrupt
    Settle,
    /// Give every record a vector from --model, or the default one. Goes on where it was interrupted
    #[command(after_help = "Example:\n  vouchmem reembed --model intfloat/e5-small-v2")]
    Reembed,
}

impl Command {
    pub fn run(self, host: &Host) -> Result<Answer> {
        let store = || host.store(Need::Existing);
        Ok(match self {
            Self::Status => Answer::Status(store()?.status()?),
            Self::Drift { tenant } => Answer::Drift { drift: store()?.baseline_drift(&tenant)? },
            Self::Head => Answer::Head { head: store()?.head().to_string() },
            Self::Verify { against } => {
                Answer::verified(store()?.verify_with(against, show_progress)?, None)
            }
            Self::Repair => {
                store()?.repair()?;
                let act = "Rebuilt all that is derived.".to_owned();
                Answer::verified(store()?.verify_with(None, show_progress)?, Some(act))
            }
            Self::AcceptDamage => {
                store()?.accept_damage()?;
                Answer::done("Accepted the damage found so far.")
            }
            Self::Backup { destination } => {
                let verification = store()?.backup_with(&destination, show_progress)?;
                Answer::verified(
                    verification,
                    Some(format!("Backed up to {}.", destination.display())),
                )
            }
            Self::Restore { backup } => {
                let directory = host.directory()?;
                let verification = Store::restore_with(backup, &directory, show_progress)?;
                if host.place.seal.is_some() {
                    host.reseal().context("the store was restored, but not sealed")?;
                }
                Answer::verified(
                    verification,
                    Some(format!("Restored to {}.", directory.display())),
                )
            }
            Self::Reseal => {
                host.place.seal.as_ref().ok_or_else(|| usage("reseal needs --seal FILE"))?;
                host.reseal()?;
                Answer::done("Sealed the store as it is.")
            }
            Self::Settle => {
                store()?.settle_with(show_progress)?;
                Answer::done("Nothing is left to judge or build.")
            }
            Self::Reembed => {
                let embedder = host.models.embedder();
                let embedder = embedder.ok_or_else(|| usage("reembed cannot be --keyword-only"))?;
                let message = format!("The store now holds vectors from {}.", embedder.name());
                store()?.reembed(embedder, show_progress)?;
                Answer::done(message)
            }
        })
    }
}
