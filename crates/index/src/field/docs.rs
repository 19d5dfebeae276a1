//! The documents that share one value. Most values have one document or very many.

use roaring::MultiOps;
use smallvec::SmallVec;

use crate::{Doc, DocSet};

/// The most documents that are kept as a plain list.
const FEW: usize = 16;
const LIST: u8 = 0;
const BITMAP: u8 = 1;

/// The documents of one value, as they arrive: those in `listed` or those in `set`.
#[derive(Default)]
pub(super) struct Docs {
    listed: SmallVec<[Doc; 4]>,
    set: DocSet,
}

impl Docs {
    /// Documents arrive in ascending order, perhaps more than once.
    pub fn push(&mut self, doc: Doc) {
        if !self.set.is_empty() {
            self.set.insert(doc);
        } else if self.listed.last() != Some(&doc) {
            self.listed.push(doc);
            if self.listed.len() > FEW {
                self.set = std::mem::take(&mut self.listed).into_iter().collect();
                // A value that every document has then stays a single run.
                self.set.optimize();
            }
        }
    }
}

/// A union under way.
#[derive(Default)]
pub(super) struct Union<'a> {
    listed: SmallVec<[Doc; FEW]>,
    owned: Vec<DocSet>,
    borrowed: Vec<&'a DocSet>,
}

impl From<Docs> for Union<'_> {
    fn from(Docs { listed, set }: Docs) -> Self {
        let owned = Vec::from_iter((!set.is_empty()).then_some(set));
        Self { listed: SmallVec::from_slice(&listed), owned, borrowed: Vec::new() }
    }
}

impl<'a> Union<'a> {
    pub fn add(&mut self, docs: &'a Docs) {
        self.listed.extend_from_slice(&docs.listed);
        self.borrowed.extend((!docs.set.is_empty()).then_some(&docs.set));
    }

    /// Bytes that `encode` did not write, which only a forged checksum lets through, add nothing.
    pub fn add_encoded(&mut self, bytes: &[u8]) {
        match bytes {
            [LIST, list @ ..] => {
                self.listed.extend(list.as_chunks().0.iter().map(|&doc| Doc::from_le_bytes(doc)))
            }
            [BITMAP, bitmap @ ..] => self.owned.extend(DocSet::deserialize_from(bitmap)),
            _ => {}
        }
    }

    pub fn encode(self, bytes: &mut Vec<u8>) {
        if self.owned.is_empty() && self.borrowed.is_empty() && self.listed.len() <= FEW {
            bytes.push(LIST);
            bytes.extend(self.listed.iter().flat_map(|doc| doc.to_le_bytes()));
        } else {
            bytes.push(BITMAP);
            let mut set = self.into_set();
            set.optimize();
            set.serialize_into(bytes).expect("a Vec accepts every write");
        }
    }

    pub fn into_set(mut self) -> DocSet {
        let listed = set_of(&mut self.listed);
        let sets = self.owned.iter().chain(self.borrowed.iter().copied());
        if self.owned.len() + self.borrowed.len() > 2 {
            // Unites them in one bitmap, where one at a time would merge ever longer lists.
            return sets.chain([&listed]).union();
        }
        let set = self.owned.into_iter().fold(listed, |set, other| set | other);
        self.borrowed.into_iter().fold(set, |set, other| set | other)
    }
}

fn set_of(list: &mut [Doc]) -> DocSet {
    let Some(&last) = list.iter().max() else { return DocSet::new() };
    // Setting bits beats sorting once the list is long against the span that it covers.
    if list.len() > last as usize / 256 + FEW {
        let mut bits = vec![0u8; last as usize / 8 + 1];
        list.iter().for_each(|&doc| bits[doc as usize / 8] |= 1 << (doc % 8));
        return DocSet::from_lsb0_bytes(0, &bits);
    }
    list.sort_unstable();
    list.iter().collect()
}
