//! The commands that act on a store and give one [`Answer`]. None of them prints.

mod care;
pub mod grants;
mod read;
mod review;
mod shared;
pub mod transfer;
mod write;

use anyhow::Result;
use clap::Subcommand;
use vouchmem::Error;

use crate::{
    answer::Answer,
    host::{Host, Need},
    output::terminal,
};

#[derive(Subcommand)]
pub enum Request {
    #[command(flatten)]
    Write(write::Command),
    #[command(flatten)]
    Read(read::Command),
    #[command(flatten)]
    Review(review::Command),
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
            Self::Grants(command) => command.run(host),
            Self::Care(command) => command.run(host),
            Self::Batch(batch) => batch.run(host),
            Self::Import(import) => import.run(host),
        }
    }
}

/// The work that can wait until the answer has been given.
pub fn follow_up(answer: &Answer, host: &Host) -> Result<()> {
    if let Answer::Import { .. } = answer {
        terminal::remark(
            "The import is on disk. Interrupting now is safe: `vouchmem settle` goes on from here.",
        );
        warn_unless_settled(host.store(Need::Existing)?.settle_with(terminal::show_progress));
        terminal::clear_progress();
    }
    Ok(())
}

/// What was written is on disk whatever becomes of judging it.
fn warn_unless_settled(settled: vouchmem::Result<()>) {
    match settled {
        // The judge's model has warned of its own failure.
        Ok(()) | Err(Error::Model(_)) => {}
        Err(error) => terminal::warn(&format!("stored, but not yet judged: {error}")),
    }
}
