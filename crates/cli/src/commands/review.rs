//! `review` and `alerts`.

use anyhow::Result;
use clap::{ArgGroup, Args, Subcommand};
use vouchmem::{RecordId, Review, Store};

use crate::{
    answer::Answer,
    host::{Host, Need},
};

#[derive(Subcommand)]
pub enum Command {
    /// List the held writes and deletes, or release or reject them
    #[command(
        args_conflicts_with_subcommands = true,
        after_help = "Examples:
  vouchmem review
  vouchmem review release 9f3c1b0a7d52e864
  vouchmem review reject --source outside"
    )]
    Review {
        #[command(flatten)]
        queue: Queue,
        #[command(subcommand)]
        action: Option<ReviewAction>,
    },
    /// List the open alerts, or dismiss them
    Alerts {
        #[command(subcommand)]
        action: Option<AlertAction>,
    },
}

#[derive(Subcommand)]
pub enum ReviewAction {
    /// List what is held, with what is served now beside it
    List(Queue),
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

#[derive(Args)]
struct Group {
    /// All that this source and its labels asked for
    #[arg(long)]
    source: Option<String>,
    /// All in this namespace and below it
    #[arg(long = "ns", value_name = "A/B")]
    namespace: Option<String>,
}

#[derive(Args)]
pub struct Queue {
    #[command(flatten)]
    group: Group,
    /// The size of a page
    #[arg(long, short = 'k', value_name = "N", default_value = "100")]
    limit: std::num::NonZeroUsize,
    /// Go on from the cursor that the last page gave
    #[arg(long, value_name = "CURSOR")]
    after: Option<RecordId>,
}

#[derive(Args)]
#[command(group = ArgGroup::new("which").required(true).multiple(true).args(["ids", "source", "namespace"]))]
pub struct Decision {
    /// The held records' ids
    #[arg(conflicts_with_all = ["source", "namespace"])]
    ids: Vec<RecordId>,
    #[command(flatten)]
    group: Group,
}

impl Command {
    pub fn run(self, host: &Host) -> Result<Answer> {
        let store = host.store(Need::Existing)?;
        Ok(match self {
            Self::Review { queue, action } => match action.unwrap_or(ReviewAction::List(queue)) {
                ReviewAction::List(Queue { group, limit, after }) => {
                    let review = group.review().limit(limit.get());
                    Answer::Review(store.held(after.into_iter().fold(review, Review::after))?)
                }
                ReviewAction::Release(decision) => {
                    let released = decision.ids(store)?;
                    store.release(released.iter().copied())?;
                    super::warn_unless_settled(store.settle_newest(released.len()));
                    Answer::Released { released }
                }
                ReviewAction::Reject(decision) => {
                    let rejected = decision.ids(store)?;
                    store.reject(rejected.iter().copied())?;
                    Answer::Rejected { rejected }
                }
            },
            Self::Alerts { action: None | Some(AlertAction::List) } => {
                Answer::Alerts { alerts: store.alerts()? }
            }
            Self::Alerts { action: Some(AlertAction::Dismiss { mut ids, all }) } => {
                if all {
                    ids = store.alerts()?.iter().map(|alert| alert.id).collect();
                }
                ids.iter().try_for_each(|&id| store.dismiss(id))?;
                Answer::done(format!("Dismissed {}.", ids.len()))
            }
        })
    }
}

impl Group {
    fn review(self) -> Review {
        let review = self.source.into_iter().fold(Review::new(), Review::source);
        self.namespace.into_iter().fold(review, Review::namespace)
    }
}

impl Decision {
    fn ids(self, store: &Store) -> Result<Vec<RecordId>> {
        Ok(if self.ids.is_empty() { store.held_ids(self.group.review())? } else { self.ids })
    }
}
