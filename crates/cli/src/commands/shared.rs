//! The arguments that several commands take.

use anyhow::Result;
use clap::Args;
use vouchmem::{Filter, RecordId, Session, Store, Target};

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

impl Caller {
    pub fn new(source: String, namespace: Option<String>) -> Self {
        Self { source, namespace, conversation: None }
    }

    pub fn session(&self, store: &Store) -> Result<Session> {
        let mut session = store.session(&self.source)?;
        if let Some(namespace) = &self.namespace {
            session = session.within(namespace)?;
        }
        if let Some(conversation) = &self.conversation {
            session = session.in_conversation(conversation)?;
        }
        Ok(session)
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

impl Author {
    pub fn session(&self, store: &Store) -> Result<Session> {
        let session = self.caller.session(store)?;
        Ok(self.label.iter().try_fold(session, |session, label| session.labelled(label))?)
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

#[derive(Clone)]
pub struct Vector(pub Vec<f32>);

impl std::str::FromStr for Vector {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.trim().trim_start_matches('[').trim_end_matches(']').split(',');
        let vector = numbers.map(|number| number.trim().parse()).collect::<Result<_, _>>();
        vector.map(Self).map_err(|_| "expected numbers with commas between them, as in [0.1, -0.4]")
    }
}
