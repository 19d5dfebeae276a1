//! What a session writes.

use std::{fmt, time::Duration};

use serde::{Deserialize, Serialize};
use vouchmem_types::{RecordId, Timestamp};

use crate::{Error, Metadata, Result, limits};

/// A memory to store. Anything wrong with it is reported by the call that stores it.
///
/// ```
/// # use std::time::Duration;
/// let memory = vouchmem::Memory::new("The standup is at 9:30.")
///     .key("team/standup")
///     .meta("kind", "schedule")
///     .ttl(Duration::from_secs(7 * 86_400));
/// ```
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[must_use]
pub struct Memory {
    pub(crate) text: String,
    pub(crate) key: Option<String>,
    pub(crate) metadata: Metadata,
    pub(crate) vector: Option<Vec<f32>>,
    pub(crate) expiry: Option<Expiry>,
    pub(crate) happened_at: Option<Timestamp>,
    pub(crate) parents: Vec<RecordId>,
    pub(crate) expect: Option<Expect>,
    pub(crate) untrusted: bool,
    /// The first thing that went wrong while building it.
    fault: Option<String>,
}

#[derive(Debug, Clone, Copy, serde::Serialize, serde::Deserialize)]
pub(crate) enum Expiry {
    After(Duration),
    At(Timestamp),
}

impl Expiry {
    pub(crate) fn time(self, now: Timestamp) -> Timestamp {
        match self {
            Self::After(duration) => now + duration,
            Self::At(time) => time,
        }
    }
}

/// The condition of a compare-and-set.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Expect {
    /// The key has no value.
    Absent,
    /// The key's value is this record.
    Version(RecordId),
}

impl Memory {
    /// A memory with this text.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Makes it the next version of a key in the session's namespace.
    pub fn key(mut self, key: impl Into<String>) -> Self {
        self.key = Some(key.into());
        self
    }

    /// Sets one metadata field.
    pub fn meta(mut self, name: &str, value: impl Serialize) -> Self {
        if let Err(error) = self.metadata.set(name, value) {
            self.fault.get_or_insert(error.to_string());
        }
        self
    }

    /// Sets all its metadata.
    pub fn metadata(mut self, metadata: Metadata) -> Self {
        self.metadata = metadata;
        self
    }

    /// Supplies its vector, in place of the embedder's.
    pub fn vector(mut self, vector: impl Into<Vec<f32>>) -> Self {
        self.vector = Some(vector.into());
        self
    }

    /// Makes it expire this long after it is written.
    pub fn ttl(mut self, ttl: Duration) -> Self {
        self.expiry = Some(Expiry::After(ttl));
        self
    }

    /// Makes it expire at this time.
    pub fn expires_at(mut self, time: Timestamp) -> Self {
        self.expiry = Some(Expiry::At(time));
        self
    }

    /// Says when the thing happened. This never decides which of two records is older.
    pub fn happened_at(mut self, time: Timestamp) -> Self {
        self.happened_at = Some(time);
        self
    }

    /// Declares the records that it was made from. It takes the lowest of their tiers.
    pub fn derived_from(mut self, parents: impl IntoIterator<Item = RecordId>) -> Self {
        self.parents.extend(parents);
        self
    }

    /// Declares that it came from outside. It is then untrusted, whatever its source's tier.
    pub fn untrusted(mut self) -> Self {
        self.untrusted = true;
        self
    }

    /// Writes it only if its key is as expected. Otherwise the write fails with [`Error::Conflict`].
    pub fn expect(mut self, expect: Expect) -> Self {
        self.expect = Some(expect);
        self
    }

    pub(crate) fn check(&self) -> Result<()> {
        limits::check("the size of the text in bytes", self.text.len(), limits::TEXT_BYTES)?;
        limits::check("the number of parents", self.parents.len(), limits::PARENTS)?;
        self.key.iter().try_for_each(|key| limits::check_name("key", key))?;
        self.vector.iter().try_for_each(|vector| check_vector(vector))?;
        match &self.fault {
            Some(fault) => Err(Error::invalid(fault)),
            None if self.text.trim().is_empty() => Err(Error::invalid("the text is empty")),
            None if self.expect.is_some() && self.key.is_none() => {
                Err(Error::invalid("a compare-and-set needs a key"))
            }
            None => Ok(()),
        }
    }
}

impl<T: Into<String>> From<T> for Memory {
    fn from(text: T) -> Self {
        Self::new(text)
    }
}

pub(crate) fn check_vector(vector: &[f32]) -> Result<()> {
    limits::check("the number of dimensions", vector.len(), limits::DIMENSIONS)?;
    // Folds, unlike searches, are vectorised.
    if !vector.iter().fold(true, |finite, value| finite & value.is_finite()) {
        Err(Error::invalid("the vector holds NaN or infinity"))
    } else if vector.iter().all(|&value| value == 0.0) {
        Err(Error::invalid("the vector is empty or all zeros, so it has no direction"))
    } else {
        Ok(())
    }
}

/// A change to part of a record. What it does not name is kept.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[must_use]
pub struct Update {
    changes: Memory,
    has_text: bool,
    removed: Vec<String>,
    keeps_forever: bool,
}

impl Update {
    /// An update that changes nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Replaces the text.
    pub fn text(mut self, text: impl Into<String>) -> Self {
        (self.changes.text, self.has_text) = (text.into(), true);
        self
    }

    /// Replaces the vector.
    pub fn vector(self, vector: impl Into<Vec<f32>>) -> Self {
        Self { changes: self.changes.vector(vector), ..self }
    }

    /// Sets one top-level metadata field.
    pub fn meta(self, name: &str, value: impl Serialize) -> Self {
        Self { changes: self.changes.meta(name, value), ..self }
    }

    /// Removes one top-level metadata field.
    pub fn remove_meta(mut self, name: impl Into<String>) -> Self {
        self.removed.push(name.into());
        self
    }

    /// Makes the record expire this long from now.
    pub fn ttl(self, ttl: Duration) -> Self {
        Self { changes: self.changes.ttl(ttl), ..self }
    }

    /// Removes the record's expiry.
    pub fn never_expire(self) -> Self {
        Self { keeps_forever: true, ..self }
    }

    /// Changes when the thing happened.
    pub fn happened_at(self, time: Timestamp) -> Self {
        Self { changes: self.changes.happened_at(time), ..self }
    }

    /// The memory that results from applying this to `old`.
    pub(crate) fn applied_to(&self, old: &crate::Record) -> Result<Memory> {
        let mut fields = old.metadata.fields();
        fields.retain(|name, _| !self.removed.contains(name));
        fields.extend(self.changes.metadata.fields());
        Ok(Memory {
            text: if self.has_text { &self.changes.text } else { &old.text }.clone(),
            key: old.key.clone(),
            metadata: Metadata::from_fields(fields)?,
            expiry: self
                .changes
                .expiry
                .or(old.expires_at.filter(|_| !self.keeps_forever).map(Expiry::At)),
            happened_at: self.changes.happened_at.or(old.happened_at),
            ..self.changes.clone()
        })
    }
}

/// One record, named by its id or by its key. A [`RecordId`] or a string converts to one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Target {
    /// The record with this id.
    Id(RecordId),
    /// The value of this key in the session's namespace.
    Key(String),
}

impl From<RecordId> for Target {
    fn from(id: RecordId) -> Self {
        Self::Id(id)
    }
}

impl From<&str> for Target {
    fn from(key: &str) -> Self {
        Self::Key(key.to_owned())
    }
}

impl From<String> for Target {
    fn from(key: String) -> Self {
        Self::Key(key)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Id(id) => write!(formatter, "id {id}"),
            Self::Key(key) => write!(formatter, "key {key:?}"),
        }
    }
}
