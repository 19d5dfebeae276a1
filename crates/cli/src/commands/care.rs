//! Looking after a store: its state, its integrity, its copies and its vectors.

use std::{
    fs::File,
    io::BufReader,
    path::{self, PathBuf},
};

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use vouchmem::{Checkpoint, Store};
use vouchmem_share::request;

use crate::{answer::Answer, failure::usage, host::Host, output::terminal::show_progress};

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
    /// Copy a backup to --dir. With --seal, seal it again
    #[command(after_help = "Examples:
  vouchmem --dir restored restore backups/monday
  vouchmem restore backups/monday --replace
  vouchmem --dir restored restore backups/monday --erasures erasures.json")]
    Restore(Restore),
    /// Accept the store as it is, and make the seal named by --seal anew
    Reseal,
    /// Judge the records that wait for it, and build search graphs. Safe to interrupt
    Settle,
    /// Give every record a vector from --model, or the default one. Goes on where it was interrupted
    #[command(after_help = "Example:\n  vouchmem reembed --model intfloat/e5-small-v2")]
    Reembed,
}

#[derive(Args)]
pub struct Restore {
    /// The backup, which is only read
    #[arg(value_name = "SRC")]
    backup: PathBuf,
    /// Replace the store in --dir, which no process may hold. What it has erased stays erased
    #[arg(long)]
    replace: bool,
    /// Let what the replaced store has erased come back, as when that store cannot be read
    #[arg(long, requires = "replace")]
    ignore_erasures: bool,
    /// Erase what this file lists, as `erasures` wrote it, before the store appears
    #[arg(long, value_name = "FILE")]
    erasures: Vec<PathBuf>,
}

impl Command {
    pub fn run(self, host: &Host) -> Result<Answer> {
        Ok(match self {
            Self::Status => Answer::Status(host.call(request::Status {})?),
            Self::Drift { tenant } => {
                Answer::Drift { drift: host.call(request::Drift { tenant })? }
            }
            Self::Head => Answer::Head { head: host.call(request::Head {})? },
            Self::Verify { against } => {
                let against = against.map(|head| head.to_string());
                Answer::verified(host.call(request::Verify { against })?, None)
            }
            Self::Repair => {
                host.call(request::Repair {})?;
                let act = "Rebuilt all that is derived.".to_owned();
                Answer::verified(host.call(request::Verify { against: None })?, Some(act))
            }
            Self::AcceptDamage => {
                host.call(request::AcceptDamage {})?;
                Answer::done("Accepted the damage found so far.")
            }
            Self::Backup { destination } => {
                let act = format!("Backed up to {}.", destination.display());
                let destination = path::absolute(destination)?;
                Answer::verified(host.call(request::Backup { destination })?, Some(act))
            }
            Self::Restore(restore) => restore.run(host)?,
            Self::Reseal => {
                host.place.seal.as_ref().ok_or_else(|| usage("reseal needs --seal FILE"))?;
                host.reseal()?;
                Answer::done("Sealed the store as it is.")
            }
            Self::Settle => {
                host.call(request::Settle {})?;
                Answer::done("Nothing is left to judge or build.")
            }
            Self::Reembed => {
                let model = host.models.embedder_location();
                let model = model.ok_or_else(|| usage("reembed cannot be --keyword-only"))?;
                let name = host.call(request::Reembed { model })?;
                Answer::done(format!("The store now holds vectors from {name}."))
            }
        })
    }
}

impl Restore {
    fn run(self, host: &Host) -> Result<Answer> {
        let mut restore = vouchmem::Restore::new(self.backup);
        if self.replace {
            restore = restore.replace();
        }
        if self.ignore_erasures {
            restore = restore.ignore_erasures();
        }
        for path in &self.erasures {
            let read = || anyhow::Ok(serde_json::from_reader(BufReader::new(File::open(path)?))?);
            let erasures = read().with_context(|| format!("{path:?} is not a list of erasures"))?;
            restore = restore.erasing(erasures);
        }
        let directory = host.directory()?;
        let verification =
            Store::restore_with(restore, &directory, |progress| show_progress(progress.into()))?;
        if host.place.seal.is_some() {
            host.reseal().context("the store was restored, but not sealed")?;
        }
        Ok(Answer::verified(verification, Some(format!("Restored to {}.", directory.display()))))
    }
}
