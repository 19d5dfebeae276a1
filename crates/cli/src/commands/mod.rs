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
use vouchmem_share::request;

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

/// With a model, judging takes up to a tenth of a second a record.
const JUDGED_AFTER_IMPORT: usize = 500;

/// The work that can wait until the answer has been given.
pub fn follow_up(answer: &Answer, host: &Host) {
    let (work, records) = match answer {
        Answer::Import { .. } => ("import", JUDGED_AFTER_IMPORT),
        // The search graphs went with the erased vectors.
        Answer::Erased(erased) if !erased.report.dry_run => ("erasure", 0),
        _ => return,
    };
    terminal::remark(&format!(
        "The {work} is on disk. Interrupting now is safe: `vouchmem settle` goes on from here."
    ));
    let unjudged = host.call(request::CatchUp { records });
    terminal::clear_progress();
    match unjudged {
        Ok(left @ 1..) if records > 0 => terminal::remark(&format!(
            "{left} records wait for the judge. A search judges what it serves, and `vouchmem settle` judges all."
        )),
        Ok(_) => {}
        Err(error) => terminal::warn(&format!("done, but not yet settled: {error}")),
    }
}
