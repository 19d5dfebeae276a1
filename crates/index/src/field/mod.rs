//! Field values: a sorted map of the latest, over sorted runs that merge as they grow.

mod docs;
mod key;
mod run;

use std::collections::BTreeMap;
use std::ops::Bound::{self, Excluded, Included, Unbounded};

use parking_lot::RwLock;
use serde::{Deserialize, Serialize};

use crate::disk::{Loader, Part, Saver};
use crate::{Doc, DocSet, Error};
use docs::Docs;
pub use key::Key;
use key::{Encoded, Kind};
use run::Run;

/// The bytes of keys added at which the map becomes a run.
const TAIL_BYTES: usize = 512 << 10;
/// Runs are not merged past this many bytes, which bounds the pause in `add`.
const LARGEST_RUN: usize = 32 << 20;
/// A value with this many documents is common, and this many such values are remembered.
const COMMON_DOCS: u64 = 512;
const MOST_REMEMBERED: usize = 64;

#[derive(Default)]
pub(crate) struct Fields {
    numbers: foldhash::HashMap<String, u32>,
    runs: Vec<Run>,
    /// What the runs hold for common values that were looked up lately, already united.
    common: RwLock<foldhash::HashMap<Encoded, DocSet>>,
    tail: BTreeMap<Encoded, Docs>,
    tail_bytes: usize,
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
            for encoded in key.encode(field).into_iter().chain([Kind::Present.start(field)]) {
                self.tail_bytes += encoded.len();
                self.tail.entry(encoded).or_default().push(doc);
            }
        }
        if self.tail_bytes >= TAIL_BYTES {
            self.freeze();
        }
    }

    fn freeze(&mut self) {
        if self.tail.is_empty() {
            return;
        }
        let mut run = Run::new(std::mem::take(&mut self.tail));
        self.tail_bytes = 0;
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
        let Some(key) = self.numbers.get(field).and_then(|&field| key(field)) else {
            return DocSet::new();
        };
        let remembered = self.common.read().get(&key).cloned();
        let mut docs = Docs::from(remembered.unwrap_or_else(|| self.unite(&key)));
        if let Some(latest) = self.tail.get(&key) {
            docs.add(latest);
        }
        docs.into_set()
    }

    fn unite(&self, key: &Encoded) -> DocSet {
        let (mut docs, end) = (Docs::default(), followed_by(key.clone(), 0));
        self.runs.iter().for_each(|run| run.gather(key, &end, &mut docs));
        let set = docs.into_set();
        if set.len() >= COMMON_DOCS {
            let mut common = self.common.write();
            if common.len() == MOST_REMEMBERED {
                common.clear();
            }
            common.insert(key.clone(), set.clone());
        }
        set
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
        let mut docs = Docs::default();
        if let Some((start, end)) = self.numbers.get(field).and_then(|&field| bounds(field))
            && start < end
        {
            self.runs.iter().for_each(|run| run.gather(&start, &end, &mut docs));
            self.tail.range(start..end).for_each(|(_, latest)| docs.add(latest));
        }
        docs.into_set()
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
        let runs =
            saved.runs.iter().map(|part| loader.blob(part).map(Run)).collect::<Result<_, _>>()?;
        Ok(Self { numbers: names.into_iter().zip(0..).collect(), runs, ..Self::default() })
    }
}

fn followed_by(mut bytes: Encoded, byte: u8) -> Encoded {
    bytes.push(byte);
    bytes
}
