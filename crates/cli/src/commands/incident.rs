//! `why`, `trace`, `revoke`, `log` and `activity`.

use anyhow::Result;
use clap::{Args, Subcommand};
use vouchmem::{LogQuery, RecordId, Revocation, Timestamp};
use vouchmem_share::request;

use super::shared::{Shown, parse_since};
use crate::{answer::Answer, host::Host};

#[derive(Subcommand)]
pub enum Command {
    /// Explain a record in any state: its lineage, its verdicts, and its history in the log
    #[command(after_help = "Example:\n  vouchmem why 9f3c1b0a7d52e864")]
    Why {
        /// The record
        id: RecordId,
    },
    /// List what a source wrote and deleted, what derives from that, and which reads served it
    #[command(after_help = "Example:\n  vouchmem trace outside:deals.example.com --since 2d")]
    Trace {
        /// The source, with its labels, or one label
        source: String,
        #[command(flatten)]
        since: Since,
        #[command(flatten)]
        shown: Shown,
    },
    /// Pull all that `trace` lists, bring back what it replaced or deleted, and shut the source out
    #[command(after_help = "Examples:
  vouchmem revoke crm-sync --since 2026-03-01T09:00:00Z --dry-run
  vouchmem revoke outside:deals.example.com
  vouchmem revoke --undo 412")]
    Revoke(Revoke),
    /// List the revocations that have not been undone
    Revocations,
    /// Read the log, newest entry first
    #[command(after_help = "Example:\n  vouchmem log --source agent --since 1h")]
    Log(Log),
    /// Count each source's writes day by day, with their mean trust
    Activity {
        /// One source or label, in place of every root
        source: Option<String>,
    },
}

#[derive(Args)]
pub struct Since {
    /// Only from this time on: 2026-03-01, 2026-03-01T09:30:00Z, or how long ago, such as 2h
    #[arg(long, value_name = "TIME", value_parser = parse_since)]
    since: Option<Timestamp>,
}

#[derive(Args)]
pub struct Revoke {
    /// The source, with its labels, or one label
    #[arg(required_unless_present = "undo")]
    source: Option<String>,
    #[command(flatten)]
    since: Since,
    /// Leave the records that the store only inferred to derive from the source's
    #[arg(long)]
    without_inferred: bool,
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Take back the revocation with this id
    #[arg(long, value_name = "ID", conflicts_with_all = ["source", "since", "without_inferred", "dry_run"])]
    undo: Option<u64>,
    #[command(flatten)]
    shown: Shown,
}

#[derive(Args)]
pub struct Log {
    /// Only what this source and its labels did, and what was done to them
    #[arg(long)]
    source: Option<String>,
    /// Only what concerns this record
    #[arg(long, value_name = "ID")]
    record: Option<RecordId>,
    #[command(flatten)]
    since: Since,
    /// The size of a page
    #[arg(long, short = 'k', value_name = "N", default_value_t = 50)]
    limit: usize,
    /// Go on from the cursor that the last page gave
    #[arg(long, value_name = "ENTRY")]
    before: Option<u64>,
    /// Include the store's own bookkeeping
    #[arg(long)]
    all: bool,
}

impl Command {
    pub fn run(self, host: &Host) -> Result<Answer> {
        Ok(match self {
            Self::Why { id } => Answer::Why(Box::new(host.call(request::Why { id })?)),
            Self::Trace { source, since: Since { since }, shown } => {
                let trace = host.call(request::Trace { source, since })?;
                Answer::Trace(shown.describe(host, trace, |trace| {
                    [&trace.written, &trace.derived, &trace.replaced, &trace.deleted]
                })?)
            }
            Self::Revoke(revoke) => revoke.run(host)?,
            Self::Revocations => {
                Answer::Revocations { revocations: host.call(request::Revocations {})? }
            }
            Self::Log(log) => Answer::Log(host.call(request::Log { query: log.query() })?),
            Self::Activity { source } => {
                Answer::Activity { activity: host.call(request::Activity { source })? }
            }
        })
    }
}

impl Revoke {
    fn run(self, host: &Host) -> Result<Answer> {
        if let Some(id) = self.undo {
            host.call(request::UndoRevocation { id })?;
            return Ok(Answer::done(format!("Undid revocation {id}.")));
        }
        let revocation = Revocation::new(self.source.unwrap_or_default());
        let mut revocation = self.since.since.into_iter().fold(revocation, Revocation::since);
        if self.without_inferred {
            revocation = revocation.without_inferred();
        }
        if self.dry_run {
            revocation = revocation.dry_run();
        }
        let revoked = host.call(request::Revoke { revocation })?;
        Ok(Answer::Revoked(self.shown.describe(host, revoked, |revoked| {
            [&revoked.pulled, &revoked.derived, &revoked.restored, &revoked.undeleted]
        })?))
    }
}

impl Log {
    fn query(self) -> LogQuery {
        let mut query = LogQuery::new().limit(self.limit);
        query = self.source.into_iter().fold(query, LogQuery::source);
        query = self.record.into_iter().fold(query, LogQuery::record);
        query = self.since.since.into_iter().fold(query, LogQuery::since);
        query = self.before.into_iter().fold(query, LogQuery::before);
        if self.all { query.with_bookkeeping() } else { query }
    }
}
