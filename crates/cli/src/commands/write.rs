//! `put`, `update`, `rollback`, `delete`, `undelete` and `report`.

use std::{
    io::{self, Read},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use clap::{ArgGroup, Args, Subcommand};
use serde_json::Value;
use vouchmem::{Expect, Memory, Outcome, ReceiptId, RecordId, Timestamp, files, limits};
use vouchmem_share::request;

use super::shared::{Author, Caller, Vector, Which};
use crate::{
    answer::Answer,
    host::{Host, Need},
};

#[derive(Subcommand)]
pub enum Command {
    /// Store a memory
    #[command(after_help = "Examples:
  vouchmem put 'The standup is at 9:30.' --key team/standup --meta kind=schedule --ttl 7d
  vouchmem put - --as outside --label example.com/offers < page.txt")]
    Put(Put),
    /// Write the next version of a record, keeping what is not named
    #[command(
        after_help = "Example:\n  vouchmem update --key team/standup --meta room=4 --never-expire"
    )]
    Update(Update),
    /// Make an earlier version of a key its value again
    Rollback {
        /// The version's id, as `history` lists it
        version: RecordId,
        #[command(flatten)]
        author: Author,
    },
    /// Remove a record from every read, or ask for that
    #[command(after_help = "Example:\n  vouchmem delete --key team/standup")]
    Delete {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        author: Author,
    },
    /// Bring back a deleted record: as the operator, or with only the rights of --as
    Undelete {
        /// The deleted record
        id: RecordId,
        /// The source to act as
        #[arg(long = "as")]
        source: Option<String>,
        /// The record's namespace
        #[arg(long = "ns", value_name = "A/B", requires = "source")]
        namespace: Option<String>,
    },
    /// Say how the task that used a search went, which moves the trust of the hits that it cited
    #[command(after_help = "Example:\n  vouchmem report RECEIPT failure 9f3c1b0a7d52e864")]
    Report {
        /// The search's receipt
        receipt: ReceiptId,
        /// `success` or `failure`
        outcome: Outcome,
        /// The hits that the task relied on
        cited: Vec<RecordId>,
        #[command(flatten)]
        caller: Caller,
    },
}

/// What both `put` and `update` can set.
#[derive(Args)]
#[group(skip)]
struct Details {
    /// A metadata field. The value is JSON if that loses nothing, and otherwise text
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_field)]
    meta: Vec<(String, Value)>,
    /// Expire it after this long, such as 90s, 12h or 30d
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    ttl: Option<Duration>,
    /// When the thing happened, such as 2026-03-01 or 2026-03-01T09:30:00Z
    #[arg(long, value_name = "TIME")]
    happened_at: Option<Timestamp>,
    /// Its vector, in place of the embedder's, such as [0.1,-0.4]
    #[arg(long, allow_hyphen_values = true)]
    vector: Option<Vector>,
}

#[derive(Args)]
pub struct Put {
    /// The memory, or - to read it from standard input
    #[arg(allow_hyphen_values = true)]
    text: String,
    /// Make it the next version of this key
    #[arg(long)]
    key: Option<String>,
    #[command(flatten)]
    details: Details,
    /// Expire it at this time
    #[arg(long, value_name = "TIME", conflicts_with = "ttl")]
    expires_at: Option<Timestamp>,
    /// The records that it was made from. It takes the lowest of their tiers
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    derived_from: Vec<RecordId>,
    /// Write only if the key's value is this record
    #[arg(long, value_name = "ID", requires = "key")]
    if_version: Option<RecordId>,
    /// Write only if the key has no value
    #[arg(long, requires = "key", conflicts_with = "if_version")]
    if_absent: bool,
    #[command(flatten)]
    author: Author,
}

#[derive(Args)]
#[command(group = ArgGroup::new("change").required(true).multiple(true)
    .args(["text", "meta", "remove_meta", "ttl", "never_expire", "happened_at", "vector"]))]
pub struct Update {
    #[command(flatten)]
    which: Which,
    /// The new text, or - to read it from standard input
    #[arg(long, allow_hyphen_values = true)]
    text: Option<String>,
    #[command(flatten)]
    details: Details,
    /// Remove this metadata field
    #[arg(long, value_name = "NAME")]
    remove_meta: Vec<String>,
    /// Remove its expiry
    #[arg(long, conflicts_with = "ttl")]
    never_expire: bool,
    #[command(flatten)]
    author: Author,
}

impl Command {
    pub fn run(self, host: &Host) -> Result<Answer> {
        match self {
            Self::Put(put) => put.run(host),
            Self::Update(update) => update.run(host),
            Self::Rollback { version, author } => {
                let rollback = request::Rollback { caller: author.into(), version };
                Ok(Answer::Write(host.call_needing(Need::Embedding, rollback)?))
            }
            Self::Delete { which, author } => {
                let delete = request::Delete { caller: author.into(), target: which.into() };
                Ok(Answer::Deletion(host.call(delete)?))
            }
            Self::Undelete { id, source, namespace } => {
                let caller = source.map(vouchmem_share::Caller::new);
                let caller = caller.map(|caller| vouchmem_share::Caller { namespace, ..caller });
                host.call(request::Undelete { caller, id })?;
                Ok(Answer::done(format!("Brought back {id}.")))
            }
            Self::Report { receipt, outcome, cited, caller } => {
                host.call(request::Report { caller: caller.into(), receipt, outcome, cited })?;
                Ok(Answer::done(format!("Recorded the {outcome}.")))
            }
        }
    }
}

impl Put {
    fn run(self, host: &Host) -> Result<Answer> {
        let Details { meta, ttl, happened_at, vector } = self.details;
        let vector = vector.map(|vector| vector.0);
        let need = Need::Adding(vector.as_ref().map(Vec::len));
        let expect =
            self.if_version.map(Expect::Version).or(self.if_absent.then_some(Expect::Absent));
        let mut memory = Memory::new(read_text(self.text)?).derived_from(self.derived_from);
        memory = self.key.into_iter().fold(memory, Memory::key);
        memory = meta.iter().fold(memory, |memory, (name, value)| memory.meta(name, value));
        memory = ttl.into_iter().fold(memory, Memory::ttl);
        memory = self.expires_at.into_iter().fold(memory, Memory::expires_at);
        memory = happened_at.into_iter().fold(memory, Memory::happened_at);
        memory = vector.into_iter().fold(memory, Memory::vector);
        memory = expect.into_iter().fold(memory, Memory::expect);
        let put = request::Put { caller: self.author.into(), memory, judge: true };
        Ok(Answer::Write(host.call_needing(need, put)?))
    }
}

impl Update {
    fn run(self, host: &Host) -> Result<Answer> {
        use vouchmem::Update;

        let Details { meta, ttl, happened_at, vector } = self.details;
        let mut update =
            if self.never_expire { Update::new().never_expire() } else { Update::new() };
        update = self.text.map(read_text).transpose()?.into_iter().fold(update, Update::text);
        update = meta.iter().fold(update, |update, (name, value)| update.meta(name, value));
        update = self.remove_meta.into_iter().fold(update, Update::remove_meta);
        update = ttl.into_iter().fold(update, Update::ttl);
        update = happened_at.into_iter().fold(update, Update::happened_at);
        update = vector.map(|vector| vector.0).into_iter().fold(update, Update::vector);
        let update =
            request::Update { caller: self.author.into(), target: self.which.into(), update };
        Ok(Answer::Write(host.call_needing(Need::Embedding, update)?))
    }
}

fn read_text(argument: String) -> Result<String> {
    if argument != "-" {
        return Ok(argument);
    }
    let (mut bytes, limit) = (Vec::new(), limits::TEXT_BYTES);
    io::stdin().take((limit + "\r\n".len() + 1) as u64).read_to_end(&mut bytes)?;
    let line = bytes.strip_suffix(b"\r\n").or(bytes.strip_suffix(b"\n")).unwrap_or(&bytes);
    ensure!(line.len() <= limit, "the text on standard input is past the limit of {limit} bytes");
    Ok(str::from_utf8(line).context("the text on standard input is not UTF-8")?.to_owned())
}

fn parse_field(field: &str) -> Result<(String, Value), &'static str> {
    let (name, value) =
        field.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), files::typed_value(value)))
}
