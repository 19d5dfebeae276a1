//! `review` and `alerts`.

use anyhow::{Result, ensure};
use clap::{ArgGroup, Args, Subcommand};
use vouchmem::{RecordId, Review};
use vouchmem_share::request::{self, Chosen};

use crate::{answer::Answer, failure::usage, host::Host};

#[derive(Subcommand)]
pub enum Command {
    /// List the held writes and deletes, or release or reject them
    #[command(after_help = "Examples:
  vouchmem review
  vouchmem review groups
  vouchmem review release 9f3c1b0a7d52e864
  vouchmem review reject --source outside")]
    Review(Queue),
    /// List the open alerts, or dismiss them
    Alerts {
        #[command(subcommand)]
        action: Option<AlertAction>,
    },
}

#[derive(Subcommand)]
enum ReviewAction {
    /// List what is held, with what is served now beside it
    List,
    /// Count what is held, by source and namespace
    Groups,
    /// Carry out held requests: a write is admitted, and a delete takes place
    Release(Decision),
    /// Turn down held requests: a write is never served, and the target of a delete stays
    Reject(Decision),
}

#[derive(Subcommand)]
pub enum AlertAction {
    /// List the open alerts, oldest first
    List,
    /// Take alerts off the queue. A repeat opens a new one
    #[command(group = ArgGroup::new("which").required(true).args(["ids", "all"]))]
    Dismiss {
        /// The alerts' ids
        ids: Vec<u64>,
        /// Every open alert
        #[arg(long)]
        all: bool,
    },
}

// The options are global, so that one that comes before the action is not lost.
#[derive(Args)]
pub struct Queue {
    /// All that this source and its labels asked for
    #[arg(long, global = true)]
    source: Option<String>,
    /// All in this namespace and below it
    #[arg(long = "ns", global = true, value_name = "A/B")]
    namespace: Option<String>,
    /// The size of a page of the list [default: 100]
    #[arg(long, short = 'k', global = true, value_name = "N")]
    limit: Option<usize>,
    /// Go on from the cursor that the last page gave
    #[arg(long, global = true, value_name = "CURSOR")]
    after: Option<RecordId>,
    #[command(subcommand)]
    action: Option<ReviewAction>,
}

#[derive(Args)]
struct Decision {
    /// The held records' ids, unless --source or --ns names a whole group
    ids: Vec<RecordId>,
}

impl Command {
    pub fn run(self, host: &Host) -> Result<Answer> {
        Ok(match self {
            Self::Review(queue) => queue.run(host)?,
            Self::Alerts { action: None | Some(AlertAction::List) } => {
                Answer::Alerts { alerts: host.call(request::Alerts {})? }
            }
            Self::Alerts { action: Some(AlertAction::Dismiss { mut ids, all }) } => {
                if all {
                    ids = host.call(request::Alerts {})?.iter().map(|alert| alert.id).collect();
                }
                ids.iter().try_for_each(|&alert| host.call(request::Dismiss { alert }))?;
                Answer::done(format!("Alerts dismissed: {}.", ids.len()))
            }
        })
    }
}

impl Queue {
    fn run(self, host: &Host) -> Result<Answer> {
        let review = self.review();
        Ok(match &self.action {
            None | Some(ReviewAction::List) => Answer::Review(host.call(request::Held { review })?),
            Some(ReviewAction::Groups) => {
                self.refuse_pages()?;
                Answer::Groups { groups: host.call(request::HeldGroups { review })? }
            }
            Some(ReviewAction::Release(decision)) => {
                let chosen = self.chosen(decision)?;
                Answer::Released { released: host.call(request::Release { chosen })? }
            }
            Some(ReviewAction::Reject(decision)) => {
                let chosen = self.chosen(decision)?;
                Answer::Rejected { rejected: host.call(request::Reject { chosen })? }
            }
        })
    }

    fn review(&self) -> Review {
        let review = self.source.iter().fold(Review::new(), Review::source);
        let review = self.namespace.iter().fold(review, Review::namespace);
        self.after
            .into_iter()
            .fold(self.limit.into_iter().fold(review, Review::limit), Review::after)
    }

    fn chosen(&self, decision: &Decision) -> Result<Chosen> {
        let is_group = self.source.is_some() || self.namespace.is_some();
        ensure!(
            is_group == decision.ids.is_empty(),
            usage("name either ids, or a group with --source or --ns")
        );
        self.refuse_pages()?;
        Ok(if is_group { Chosen::Group(self.review()) } else { Chosen::Ids(decision.ids.clone()) })
    }

    fn refuse_pages(&self) -> Result<()> {
        ensure!(
            self.limit.is_none() && self.after.is_none(),
            usage("only the list has pages: leave out --limit and --after")
        );
        Ok(())
    }
}
