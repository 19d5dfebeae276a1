//! `get`, `search`, `list`, `count` and `history`.

use anyhow::Result;
use clap::{Args, Subcommand};
use vouchmem::{Listing, Query, RecordId, SearchMode, Target, Timestamp};
use vouchmem_share::request;

use super::shared::{Caller, Filters, Vector, Which};
use crate::{
    answer::Answer,
    host::{Host, Need},
};

#[derive(Subcommand)]
pub enum Command {
    /// Find the most relevant memories, with their origin and any doubts
    #[command(after_help = "Examples:
  vouchmem search 'where does Ada live?' -k 3
  vouchmem search invoices --where 'year >= 2020 and kind = \"note\"'
  vouchmem search 'may I pay this?' --prompt --tokens 500")]
    Search(Search),
    /// Show one record
    #[command(after_help = "Example:\n  vouchmem get --key team/standup --as-of 2026-03-01")]
    Get {
        #[command(flatten)]
        which: Which,
        /// What was served at this past time
        #[arg(long, value_name = "TIME")]
        as_of: Option<Timestamp>,
        #[command(flatten)]
        caller: Caller,
    },
    /// List records in order of writing, a page at a time
    #[command(
        after_help = "Example:\n  vouchmem list --where '$source = \"agent\"' --newest-first"
    )]
    List {
        #[command(flatten)]
        selection: Selection,
        /// The size of a page
        #[arg(long, short = 'k', value_name = "N", default_value_t = 100)]
        limit: usize,
        /// Go on from the cursor that the last page gave
        #[arg(long, value_name = "CURSOR")]
        after: Option<RecordId>,
        /// Start from the newest record
        #[arg(long)]
        newest_first: bool,
    },
    /// Count the records that `list` would show on all its pages
    Count(Selection),
    /// List the versions of a key or a record, newest first
    History {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        caller: Caller,
    },
}

#[derive(Args)]
pub struct Search {
    /// Plain text, whatever punctuation it holds
    #[arg(allow_hyphen_values = true, required_unless_present = "vector")]
    query: Option<String>,
    /// The most hits to return [default: 10, or 100 with --tokens]
    #[arg(long, short = 'k', value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    filters: Filters,
    /// What to rank by: `hybrid`, `vector` or `keyword`
    #[arg(long, default_value_t)]
    mode: SearchMode,
    /// The query's vector, in place of the embedder's
    #[arg(long, allow_hyphen_values = true)]
    vector: Option<Vector>,
    /// Search what was live at this past time
    #[arg(long, value_name = "TIME")]
    as_of: Option<Timestamp>,
    /// Return only as many hits as let the prompt fit in this many tokens
    #[arg(long, value_name = "N")]
    tokens: Option<usize>,
    /// Print the hits for a language model, each fenced as data
    #[arg(long)]
    prompt: bool,
    /// How many candidates the graph search keeps in hand. More is slower and misses less
    #[arg(long, value_name = "N")]
    beam: Option<usize>,
    #[command(flatten)]
    caller: Caller,
}

#[derive(Args)]
pub struct Selection {
    #[command(flatten)]
    filters: Filters,
    /// What was live at this past time
    #[arg(long, value_name = "TIME")]
    as_of: Option<Timestamp>,
    /// Include replaced and expired versions
    #[arg(long, conflicts_with = "as_of")]
    with_history: bool,
    #[command(flatten)]
    caller: Caller,
}

impl Command {
    pub fn run(self, host: &Host) -> Result<Answer> {
        Ok(match self {
            Self::Search(search) => search.run(host)?,
            Self::Get { which, as_of, caller } => {
                let target = Target::from(which);
                let get = request::Get { caller: caller.into(), target: target.clone(), as_of };
                let hit = host.call(get)?;
                Answer::Get { hit: hit.map(Box::new), target }
            }
            Self::List { selection, limit, after, newest_first } => {
                let listing =
                    after.into_iter().fold(selection.listing().limit(limit), Listing::after);
                let listing = if newest_first { listing.newest_first() } else { listing };
                Answer::List(host.call(request::List { caller: selection.caller.into(), listing })?)
            }
            Self::Count(selection) => {
                let (listing, caller) = (selection.listing(), selection.caller.into());
                Answer::Count { count: host.call(request::Count { caller, listing })? }
            }
            Self::History { which, caller } => {
                let history = request::History { caller: caller.into(), target: which.into() };
                Answer::History { versions: host.call(history)? }
            }
        })
    }
}

impl Search {
    fn run(self, host: &Host) -> Result<Answer> {
        let mut query = self.query.map_or_else(Query::default, Query::new).mode(self.mode);
        query = self.vector.map(|vector| vector.0).into_iter().fold(query, Query::vector);
        query = self.limit.into_iter().fold(query, Query::limit);
        query = self.filters.all.into_iter().fold(query, Query::filter);
        query = self.as_of.into_iter().fold(query, Query::as_of);
        query = self.tokens.into_iter().fold(query, Query::token_budget);
        query = self.beam.into_iter().fold(query, Query::beam);
        let search = request::Search { caller: self.caller.into(), query };
        let recall = host.call_needing(Need::Embedding, search)?;
        Ok(Answer::Recall { prompt: self.prompt.then(|| recall.to_prompt()), recall })
    }
}

impl Selection {
    fn listing(&self) -> Listing {
        let listing = self.filters.all.iter().cloned().fold(Listing::new(), Listing::filter);
        let listing = self.as_of.into_iter().fold(listing, Listing::as_of);
        if self.with_history { listing.with_history() } else { listing }
    }
}
