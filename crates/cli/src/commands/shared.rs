//! The arguments that several commands take.

use std::collections::HashMap;

use clap::Args;
use vouchmem::{Clock, Filter, ParseError, RecordId, SystemClock, Target, Timestamp, limits};
use vouchmem_share::request;

use crate::{answer::Described, host::Host};

/// Who is asking, and where.
#[derive(Args)]
pub struct Caller {
    /// The source to act as, or a known label written as SOURCE:LABEL
    #[arg(long = "as", value_name = "SOURCE", default_value = "user")]
    source: String,
    /// The namespace. Reads cover its children too
    #[arg(long = "ns", value_name = "A/B")]
    namespace: Option<String>,
    /// The conversation that this is part of. What the source was served in it taints what it writes
    #[arg(long = "session", value_name = "NAME")]
    conversation: Option<String>,
}

impl From<Caller> for vouchmem_share::Caller {
    fn from(Caller { source, namespace, conversation }: Caller) -> Self {
        Self { source, label: None, namespace, conversation }
    }
}

/// Who is writing, and where.
#[derive(Args)]
pub struct Author {
    #[command(flatten)]
    caller: Caller,
    /// Act under this label of the source, such as a URL or a sender
    #[arg(long)]
    label: Option<String>,
}

impl From<Author> for vouchmem_share::Caller {
    fn from(Author { caller, label }: Author) -> Self {
        Self { label, ..caller.into() }
    }
}

/// One record.
#[derive(Args)]
#[group(required = true, multiple = false)]
pub struct Which {
    /// The record's id
    id: Option<RecordId>,
    /// The record's key
    #[arg(long)]
    key: Option<String>,
}

impl From<Which> for Target {
    fn from(which: Which) -> Self {
        which.id.map_or_else(|| Self::Key(which.key.unwrap_or_default()), Self::Id)
    }
}

#[derive(Args)]
pub struct Filters {
    /// Only the records that match, such as 'year >= 2020 and $tier != "untrusted"'
    #[arg(long = "where", value_name = "FILTER")]
    pub all: Vec<Filter>,
}

/// A time, or how long ago it was.
pub fn parse_since(text: &str) -> Result<Timestamp, ParseError> {
    let ago = humantime::parse_duration(text).ok().map(|ago| SystemClock.now() - ago);
    let expected = "2026-03-01, 2026-03-01T09:30:00Z, or how long ago it was, such as 2h";
    text.parse().ok().or(ago).ok_or_else(|| ParseError::new(text, "a time", expected))
}

#[derive(Clone)]
pub struct Vector(pub Vec<f32>);

impl std::str::FromStr for Vector {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.trim().trim_start_matches('[').trim_end_matches(']').split(',');
        // JSON has no other numbers, and a request may travel as JSON.
        let finite = |number: &str| number.trim().parse().ok().filter(|n: &f32| n.is_finite());
        let vector = numbers.map(finite).collect::<Option<_>>();
        vector
            .map(Self)
            .ok_or("expected finite numbers with commas between them, as in [0.1, -0.4]")
    }
}

#[derive(Args)]
pub struct Shown {
    /// How many items of each list to describe. --json lists every id
    #[arg(long, short = 'k', value_name = "N", default_value_t = 10)]
    limit: usize,
}

impl Shown {
    pub fn describe<T>(
        self,
        host: &Host,
        report: T,
        lists: fn(&T) -> [&Vec<RecordId>; 4],
    ) -> anyhow::Result<Described<T>> {
        let firsts = lists(&report).into_iter().flat_map(|list| list.iter().take(self.limit));
        let mut summaries = HashMap::new();
        for ids in firsts.copied().collect::<Vec<_>>().chunks(limits::HITS) {
            let described = host.call(request::Summaries { ids: ids.to_vec() })?;
            summaries.extend(described.into_iter().map(|summary| (summary.id, summary)));
        }
        Ok(Described { report, summaries, shown: self.limit })
    }
}
