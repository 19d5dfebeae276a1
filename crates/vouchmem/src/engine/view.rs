//! One tenant as it stands, with what reads, writes and the judge all need to ask of it.

use std::{cell::RefCell, rc::Rc};

use foldhash::HashMap;
use vouchmem_index::{Doc, DocSet, Index, Key, Terms};
use vouchmem_storage::{Shelf, Storage};
use vouchmem_types::{Content, NamespaceNo, RecordNo};

use super::{Serving, space::Scale};
use crate::{
    Policy, Result,
    filter::fields,
    state::{Row, State},
};

pub(crate) struct View<'a> {
    pub storage: &'a Storage,
    pub state: &'a State,
    pub policy: &'a Policy,
    pub index: &'a Index,
    /// The tenant's records, by document number.
    pub records: &'a [RecordNo],
    pub scale: Scale,
    /// Within a commit, the contents that storage does not have yet.
    pub(super) unstored: Option<&'a HashMap<RecordNo, Content>>,
    terms: RefCell<HashMap<RecordNo, Rc<Terms>>>,
}

impl<'a> View<'a> {
    /// The view of the tenant that holds `namespace`. With none, it is empty.
    pub fn new(storage: &'a Storage, serving: &'a Serving, namespace: Option<NamespaceNo>) -> Self {
        let state = &serving.state;
        let tenant = namespace.map(|namespace| state.tenant_of(namespace));
        let (index, scale) = (serving.indexes.of(tenant), serving.indexes.scale(state, tenant));
        let tenant = tenant.and_then(|tenant| state.tenants.get(&tenant));
        Self {
            storage,
            state,
            policy: &serving.policy,
            index,
            records: tenant.map_or(&[], |tenant| &tenant.records),
            scale,
            unstored: None,
            terms: RefCell::default(),
        }
    }

    pub fn record(&self, doc: Doc) -> RecordNo {
        self.records[doc as usize]
    }

    /// The documents in a namespace and below it, whatever their state. `None` for the whole tenant.
    pub fn docs_under(&self, namespace: NamespaceNo) -> Option<DocSet> {
        self.state.namespaces[namespace.0]
            .parent
            .map(|_| self.index.equal(fields::NAMESPACE, &Key::Int(namespace.0.into())))
    }

    /// How alike two records are: by their vectors or, if one has none, by their words.
    pub fn similarity(&self, a: RecordNo, b: RecordNo) -> f32 {
        match self.index.similarity(self.state.row(a).doc, self.state.row(b).doc) {
            Some(cosine) => self.scale.of(cosine),
            None => self.word_similarity(&self.terms(a), b),
        }
    }

    /// Paraphrases share far fewer words than they share meaning; the root makes up for that.
    pub fn word_similarity(&self, terms: &Terms, record: RecordNo) -> f32 {
        self.index.overlap(terms, &self.terms(record)).sqrt()
    }

    /// A record that cannot be read resembles nothing. Serving it is what reports the fault.
    pub fn terms(&self, record: RecordNo) -> Rc<Terms> {
        let analyse = || Rc::new(Terms::of(&self.text(record).unwrap_or_default()));
        self.terms.borrow_mut().entry(record).or_insert_with(analyse).clone()
    }

    pub fn text(&self, record: RecordNo) -> Option<String> {
        match self.unstored.and_then(|unstored| unstored.get(&record)) {
            Some(content) => Some(content.text.clone()),
            None => Some(self.content(record).ok()??.text),
        }
    }

    /// As [`Row::read_content`], for what is likely to be read again.
    pub fn content(&self, record: RecordNo) -> Result<Option<Content>> {
        let row = self.state.row(record);
        Ok(self.storage.cached_content(row.sequence, row.content)?)
    }
}

impl Row {
    /// The content, or `None` if it does not match the entry.
    pub fn read_content(&self, storage: &Storage) -> Result<Option<Content>> {
        Ok(storage.attachment(Shelf::Contents, self.sequence, self.content)?)
    }

    /// A vector for each passage, or `None` if they do not match the entry.
    pub fn read_vectors(&self, storage: &Storage, state: &State) -> Result<Option<Vec<Vec<f32>>>> {
        let (Some(stored), Some(space)) = (self.vector, &state.space) else {
            return Ok(Some(Vec::new()));
        };
        let bytes: Option<serde_bytes::ByteBuf> =
            storage.attachment(Shelf::Vectors, stored.sequence, stored.commitment)?;
        let vector_bytes = 4 * space.dimensions.max(1) as usize;
        let decode =
            |vector: &[u8]| vector.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
        Ok(bytes
            .filter(|bytes| bytes.len() % vector_bytes == 0)
            .map(|bytes| bytes.chunks(vector_bytes).map(decode).collect()))
    }
}

/// The stored form of a record's vectors: little-endian floats, one vector after another.
pub(crate) fn vector_attachment(vectors: &[Vec<f32>]) -> vouchmem_storage::Attachment {
    let mut floats = Vec::with_capacity(vectors.iter().map(Vec::len).sum());
    vectors.iter().for_each(|vector| floats.extend(vector.iter().map(|value| value.to_le_bytes())));
    vouchmem_storage::Attachment::new(
        Shelf::Vectors,
        &serde_bytes::Bytes::new(floats.as_flattened()),
    )
}
