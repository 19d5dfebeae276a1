//! The commands that act on a store and give one [`Answer`]. None of them prints.

mod care;
mod erase;
pub mod grants;
mod incident;
mod read;
mod review;
pub mod shared;
pub mod transfer;
mod write;

use anyhow::Result;
use clap::Subcommand;
use vouchmem_share::{Error, ErrorKind, request};

use crate::{answer::Answer, host::Host, output::terminal};

#[derive(Subcommand)]
pub enum Request {
    #[command(flatten)]
    Write(write::Command),
    #[command(flatten)]
    Read(read::Command),
    #[command(flatten)]
    Review(review::Command),
    #[command(flatten)]
    Incident(incident::Command),
    #[command(flatten)]
    Erase(erase::Command),
    #[command(flatten)]
    Grants(grants::Command),
    #[command(flatten)]
    Care(care::Command),
    Batch(transfer::Batch),
    Import(transfer::Import),
}

impl Request {
    pub fn run(self, host: &Host) -> Result<Answer> {
        match self {
            Self::Write(command) => command.run(host),
            Self::Read(command) => command.run(host),
            Self::Review(command) => command.run(host),
            Self::Incident(command) => command.run(host),
            Self::Erase(command) => command.run(host),
            Self::Grants(command) => command.run(host),
            Self::Care(command) => command.run(host),
            Self::Batch(batch) => batch.run(host),
            Self::Import(import) => import.run(host),
        }
    }
}

/// The work that can wait until the answer has been given.
pub fn follow_up(answer: &Answer, host: &Host) {
    let work = match answer {
        Answer::Import { .. } => Some("import"),
        // The search graphs went with the erased vectors.
        Answer::Erased(erased) if !erased.report.dry_run => Some("erasure"),
        _ => None,
    };
    if let Some(work) = work {
        terminal::remark(&format!(
            "The {work} is on disk. Interrupting now is safe: `vouchmem settle` goes on from here."
        ));
        // The judge's model has warned of its own failure.
        let is_known = |error: &Error| error.kind == ErrorKind::Model;
        if let Err(error) = host.call(request::Settle {})
            && !error.downcast_ref().is_some_and(is_known)
        {
            terminal::warn(&format!("done, but not yet settled: {error}"));
        }
        terminal::clear_progress();
    }
}
