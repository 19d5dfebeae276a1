//! Field values: a sorted map of the latest, over sorted runs that merge as they grow.

mod docs;
mod key;
mod run;
mod tail;

use std::ops::Bound::{self, Excluded, Included, Unbounded};

use parking_lot::RwLock;
use serde::{Deserialize, Serialize};

use crate::disk::{Loader, Part, Saver, ensure};
use crate::{Doc, DocSet, Error};
use docs::Union;
pub use key::Key;
use key::{Encoded, Kind};
use run::Run;
use tail::Tail;

/// The size at which the tail becomes a run.
const TAIL_BYTES: usize = 256 << 10;
/// Runs are not merged past this many bytes, which bounds the pause in `add`.
const LARGEST_RUN: usize = 32 << 20;
/// A value or range with this many documents is common, and this many of those are remembered.
const COMMON_DOCS: u64 = 512;
const MOST_REMEMBERED: usize = 64;

#[derive(Default)]
pub(crate) struct Fields {
    numbers: foldhash::HashMap<String, u32>,
    runs: Vec<Run>,
    /// What the runs hold for common values and ranges that were looked up lately, already united.
    common: RwLock<foldhash::HashMap<(Encoded, Encoded), DocSet>>,
    tail: Tail,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SavedFields {
    names: Part,
    runs: Vec<Part>,
}

impl Fields {
    pub fn add(&mut self, doc: Doc, fields: &[(String, Key)]) {
        for (name, key) in fields {
            let field = self.numbers.get(name).copied().unwrap_or_else(|| {
                let next = self.numbers.len() as u32;
                self.numbers.insert(name.clone(), next);
                next
            });
            self.tail.add(field, key.encode(field), doc);
        }
        if self.tail.size >= TAIL_BYTES {
            self.freeze();
        }
    }

    fn freeze(&mut self) {
        if self.tail.size == 0 {
            return;
        }
        let mut run = std::mem::take(&mut self.tail).into_run();
        self.common.get_mut().clear();
        while let Some(older) = self.runs.pop_if(|older| {
            older.0.size() <= 2 * run.0.size() && older.0.size() + run.0.size() <= LARGEST_RUN
        }) {
            run = older.merge(&run);
        }
        self.runs.push(run);
    }

    pub fn equal(&self, field: &str, key: &Key) -> DocSet {
        self.exactly(field, |field| key.encode(field))
    }

    /// The documents under the one key that `key` gives for the field's number.
    fn exactly(&self, field: &str, key: impl FnOnce(u32) -> Option<Encoded>) -> DocSet {
        self.between(field, |field| key(field).map(|key| (key.clone(), followed_by(key, 0))))
    }

    pub fn range(&self, field: &str, low: Bound<&Key>, high: Bound<&Key>) -> DocSet {
        let kind = match (low, high) {
            (Included(a) | Excluded(a), Included(b) | Excluded(b)) if a.kind() != b.kind() => {
                return DocSet::new();
            }
            (Included(key) | Excluded(key), _) | (_, Included(key) | Excluded(key)) => key.kind(),
            (Unbounded, Unbounded) => return self.present(field),
        };
        self.between(field, |field| {
            let just_after = |key: &Key| key.encode(field).map(|bytes| followed_by(bytes, 0));
            let start = match low {
                Included(key) => key.encode(field)?,
                Excluded(key) => just_after(key)?,
                Unbounded => kind.start(field),
            };
            let end = match high {
                Included(key) => just_after(key)?,
                Excluded(key) => key.encode(field)?,
                Unbounded => kind.end(field),
            };
            Some((start, end))
        })
    }

    pub fn prefixed(&self, field: &str, prefix: &str) -> DocSet {
        self.between(field, |field| {
            let start = Key::Text(prefix.to_owned()).encode(field)?;
            // No UTF-8 text holds this byte.
            Some((start.clone(), followed_by(start, u8::MAX)))
        })
    }

    pub fn present(&self, field: &str) -> DocSet {
        self.exactly(field, |field| Some(Kind::Present.start(field)))
    }

    /// The documents in the half-open range of keys that `bounds` gives for the field's number.
    fn between(
        &self,
        field: &str,
        bounds: impl FnOnce(u32) -> Option<(Encoded, Encoded)>,
    ) -> DocSet {
        let Some(&field) = self.numbers.get(field) else { return DocSet::new() };
        let Some(keys) = bounds(field).filter(|(start, end)| start < end) else {
            return DocSet::new();
        };
        let remembered = self.common.read().get(&keys).cloned();
        let older = remembered.unwrap_or_else(|| self.unite(&keys));
        let mut latest = Union::default();
        self.tail.gather(field, keys.0, keys.1, &mut latest);
        older | latest.into_set()
    }

    /// What the runs hold for a range of keys.
    fn unite(&self, keys: &(Encoded, Encoded)) -> DocSet {
        let mut docs = Union::default();
        self.runs.iter().for_each(|run| run.gather(&keys.0, &keys.1, &mut docs));
        let set = docs.into_set();
        if set.len() >= COMMON_DOCS {
            let mut common = self.common.write();
            if common.len() == MOST_REMEMBERED {
                common.clear();
            }
            common.insert(keys.clone(), set.clone());
        }
        set
    }

    pub fn save(&mut self, saver: &mut Saver) -> Result<SavedFields, Error> {
        self.freeze();
        let mut names = vec![""; self.numbers.len()];
        self.numbers.iter().for_each(|(name, &field)| names[field as usize] = name);
        let runs =
            self.runs.iter_mut().map(|run| saver.blob(&mut run.0)).collect::<Result<_, _>>()?;
        Ok(SavedFields { names: saver.value(&names)?, runs })
    }

    pub fn load(loader: &mut Loader, saved: &SavedFields) -> Result<Self, Error> {
        let names: Vec<String> = loader.value(&saved.names)?;
        let runs = saved
            .runs
            .iter()
            .map(|part| Run::load(loader.blob(part)?))
            .collect::<Result<_, _>>()?;
        let count = names.len();
        let numbers: foldhash::HashMap<_, _> = names.into_iter().zip(0..).collect();
        ensure(numbers.len() == count)?;
        Ok(Self { numbers, runs, ..Self::default() })
    }
}

fn followed_by(mut bytes: Encoded, byte: u8) -> Encoded {
    bytes.push(byte);
    bytes
}
