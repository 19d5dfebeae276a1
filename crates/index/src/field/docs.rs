//! The documents that share one value. Most values have one document or very many.

use smallvec::SmallVec;

use crate::{Doc, DocSet};

/// The most documents that are kept as a plain list.
const FEW: usize = 16;
const LIST: u8 = 0;
const BITMAP: u8 = 1;

/// A set of documents under construction: those in `listed` and those in `set`.
#[derive(Default)]
pub(super) struct Docs {
    listed: SmallVec<[Doc; 4]>,
    set: DocSet,
}

impl From<DocSet> for Docs {
    fn from(set: DocSet) -> Self {
        Self { listed: SmallVec::new(), set }
    }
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

    pub fn add(&mut self, other: &Self) {
        self.listed.extend_from_slice(&other.listed);
        self.set |= &other.set;
    }

    pub fn add_encoded(&mut self, bytes: &[u8]) {
        if let [LIST, list @ ..] = bytes {
            self.listed.extend(list.as_chunks().0.iter().map(|&doc| Doc::from_le_bytes(doc)));
        } else {
            self.set |= DocSet::deserialize_unchecked_from(&bytes[1..])
                .expect("`encode` wrote these checksummed bytes");
        }
    }

    pub fn encode(self, bytes: &mut Vec<u8>) {
        if self.set.is_empty() && self.listed.len() <= FEW {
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
        let Some(&last) = self.listed.iter().max() else { return self.set };
        // Setting bits beats sorting once the list is long against the span that it covers.
        if self.listed.len() > last as usize / 256 + FEW {
            let mut bits = vec![0u8; last as usize / 8 + 1];
            self.listed.iter().for_each(|&doc| bits[doc as usize / 8] |= 1 << (doc % 8));
            return DocSet::from_lsb0_bytes(0, &bits) | self.set;
        }
        self.listed.sort_unstable();
        self.set.extend(self.listed);
        self.set
    }
}
