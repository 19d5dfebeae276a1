//! The latest values, sorted, until they become a run.

use std::collections::BTreeMap;

use super::docs::{Docs, Union};
use super::key::{Encoded, Kind};
use super::run::Run;
use crate::Doc;

/// What a value that is already here adds to the size: about its document's place in a bitmap.
const REPEAT_BYTES: usize = 2;

#[derive(Default)]
pub(super) struct Tail {
    fields: foldhash::HashMap<u32, Field>,
    /// About the bytes that the run would have.
    pub size: usize,
}

#[derive(Default)]
struct Field {
    present: Docs,
    /// Each key comes after a number that sorts as its start does, and decides most comparisons.
    values: BTreeMap<(u128, Encoded), Docs>,
}

fn headed(key: Encoded) -> (u128, Encoded) {
    let mut head = [0; 16];
    head.iter_mut().zip(&key[size_of::<u32>()..]).for_each(|(head, &byte)| *head = byte);
    (u128::from_be_bytes(head), key)
}

impl Tail {
    /// Without a `key`, the document has the field but matches no value.
    pub fn add(&mut self, field: u32, key: Option<Encoded>, doc: Doc) {
        let Field { present, values } = self.fields.entry(field).or_default();
        present.push(doc);
        self.size += REPEAT_BYTES;
        if let Some(key) = key {
            let size = key.len() + size_of::<[u32; 3]>();
            let docs = values.entry(headed(key)).or_insert_with(|| {
                self.size += size;
                Docs::default()
            });
            docs.push(doc);
        }
    }

    /// Adds the documents of the field's keys from `start` up to, but not including, `end`.
    pub fn gather<'a>(&'a self, field: u32, start: Encoded, end: Encoded, docs: &mut Union<'a>) {
        let Some(Field { present, values }) = self.fields.get(&field) else { return };
        if start == Kind::Present.start(field) {
            return docs.add(present);
        }
        values.range(headed(start)..headed(end)).for_each(|(_, latest)| docs.add(latest));
    }

    pub fn into_run(self) -> Run {
        let mut fields = Vec::from_iter(self.fields);
        fields.sort_unstable_by_key(|&(number, _)| number);
        Run::new(fields.into_iter().flat_map(|(number, Field { present, values })| {
            let values = values.into_iter().map(|((_, key), docs)| (key, docs));
            std::iter::once((Kind::Present.start(number), present)).chain(values)
        }))
    }
}
