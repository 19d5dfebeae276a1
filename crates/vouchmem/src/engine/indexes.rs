//! One index for each tenant, so that no tenant's writes can move another's ranking.

use std::{
    collections::{BTreeSet, HashSet},
    sync::OnceLock,
};

use foldhash::HashMap;
use serde_bytes::ByteBuf;
use vouchmem_index::{Build, Built, Code, Document, Index, Options, Terms};
use vouchmem_storage::Storage;
use vouchmem_types::{Content, NamespaceNo, RecordNo};

use super::space::Scale;
use crate::{Result, StorageError, filter::fields, state::State};

pub(crate) struct Indexes {
    options: Options,
    tenants: HashMap<NamespaceNo, Index>,
    empty: Index,
    /// Worked out when first asked for, and forgotten when the tenant's index changes.
    scales: HashMap<NamespaceNo, OnceLock<Scale>>,
    /// The tenants for which a graph is due.
    due: BTreeSet<NamespaceNo>,
    /// Whether there is work here that is slow to redo, and in no snapshot.
    pub has_unsaved_work: bool,
    /// The tenants whose indexes still hold erased records.
    pub holding_erased: BTreeSet<NamespaceNo>,
}

/// The part of a document that can be made before the record has a place.
pub(crate) fn document(content: &Content, vectors: &[Vec<f32>]) -> Document {
    Document {
        codes: vectors.iter().map(|vector| Code::new(vector)).collect(),
        terms: Terms::of(&content.text),
        fields: fields::of_content(content),
    }
}

fn add(
    index: &mut Index,
    state: &State,
    record: RecordNo,
    content: Option<&Content>,
    mut document: Document,
) {
    let row = state.row(record);
    if row.is_stored() {
        let key = row.key.map(|key| state.key_name(key));
        let fingerprint = content
            .map(|content| fields::fingerprint(state, row.author.0, row.namespace.0, key, content));
        document.fields.extend(fields::of_row(state, row, fingerprint));
    }
    let doc = index.add(&document);
    index.set_visible(doc, row.is_live());
}

/// Adds from storage up to `most` of the tenant's records that `index` lacks. Returns those
/// found to be broken.
pub(super) fn fill(
    index: &mut Index,
    storage: &Storage,
    state: &State,
    tenant: NamespaceNo,
    most: usize,
) -> Result<Vec<RecordNo>> {
    let mut broken = Vec::new();
    for &record in state.tenants[&tenant].records.iter().skip(index.len()).take(most) {
        let row = state.row(record);
        let stored = if row.is_stored() {
            row.read_content(storage)?.zip(row.read_vectors(storage, state)?)
        } else {
            None
        };
        broken.extend((stored.is_none() && row.is_stored() && !row.broken).then_some(record));
        let document = stored.as_ref().map(|(content, vectors)| document(content, vectors));
        add(
            index,
            state,
            record,
            stored.as_ref().map(|(content, _)| content),
            document.unwrap_or_default(),
        );
    }
    Ok(broken)
}

impl Indexes {
    /// Loads what it can. [`catch_up`](Self::catch_up) rebuilds the rest.
    pub fn load(storage: &Storage, options: Options, manifests: &[(NamespaceNo, ByteBuf)]) -> Self {
        let mut indexes = Self {
            options,
            tenants: HashMap::default(),
            empty: Index::new(options),
            scales: HashMap::default(),
            due: BTreeSet::new(),
            has_unsaved_work: false,
            holding_erased: BTreeSet::new(),
        };
        for (tenant, manifest) in manifests {
            match Index::load(&storage.derived_folder(), manifest, options) {
                Ok(index) => {
                    indexes.due.extend(index.needs_build().then_some(tenant));
                    indexes.tenants.insert(*tenant, index);
                }
                Err(error) => {
                    tracing::warn!(%error, "rebuilding an index");
                    indexes.has_unsaved_work = true;
                }
            }
        }
        indexes
    }

    pub fn of(&self, tenant: Option<NamespaceNo>) -> &Index {
        tenant.and_then(|tenant| self.tenants.get(&tenant)).unwrap_or(&self.empty)
    }

    pub fn scale(&self, state: &State, tenant: Option<NamespaceNo>) -> Scale {
        let measure = || {
            let samples = tenant
                .and_then(|tenant| state.tenants.get(&tenant))
                .map(|tenant| &tenant.samples[..]);
            Scale::new(state.space.as_ref(), self.of(tenant), samples.unwrap_or_default())
        };
        let kept =
            tenant.and_then(|tenant| self.scales.get(&tenant)).filter(|_| state.space.is_some());
        kept.map_or_else(measure, |scale| *scale.get_or_init(measure))
    }

    /// Adds the next record of its tenant.
    pub fn add(
        &mut self,
        state: &State,
        record: RecordNo,
        content: Option<&Content>,
        document: Document,
    ) {
        add(self.of_mut(state.row(record).tenant), state, record, content, document);
    }

    fn of_mut(&mut self, tenant: NamespaceNo) -> &mut Index {
        self.scales.insert(tenant, OnceLock::new());
        self.tenants.entry(tenant).or_insert_with(|| Index::new(self.options))
    }

    /// Puts an index that was made from storage in the place of the tenant's, which it returns.
    pub fn replace(&mut self, state: &State, tenant: NamespaceNo, mut index: Index) -> Index {
        for row in state.tenants[&tenant].records.iter().map(|&record| state.row(record)) {
            index.set_visible(row.doc, row.is_live());
        }
        self.due.extend(index.needs_build().then_some(tenant));
        self.holding_erased.remove(&tenant);
        std::mem::replace(self.of_mut(tenant), index)
    }

    /// Shows and hides documents as their records have changed.
    pub fn follow(&mut self, state: &mut State) {
        while let Some(record) = state.changed.pop() {
            let row = state.row(record);
            if let Some(index) = self.tenants.get_mut(&row.tenant) {
                index.set_visible(row.doc, row.is_live());
                self.due.extend(index.needs_build().then_some(row.tenant));
            }
        }
    }

    /// Adds, from storage, the records that the indexes lack. Returns those found to be broken.
    pub fn catch_up(&mut self, storage: &Storage, state: &mut State) -> Result<Vec<RecordNo>> {
        let mut broken = Vec::new();
        for &tenant in state.tenants.keys() {
            broken.extend(fill(self.of_mut(tenant), storage, state, tenant, usize::MAX)?);
            self.due.extend(self.of(Some(tenant)).needs_build().then_some(tenant));
        }
        self.follow(state);
        Ok(broken)
    }

    /// Whether each index has its tenant's records, and shows just the live ones.
    pub fn follows(&self, state: &State) -> bool {
        state.tenants.iter().all(|(&tenant, records)| {
            let index = self.of(Some(tenant));
            let live =
                records.records.iter().map(|&record| state.row(record)).filter(|row| row.is_live());
            index.len() == records.records.len() && live.map(|row| row.doc).eq(index.visible())
        })
    }

    pub fn clear(&mut self) {
        self.tenants.clear();
        self.has_unsaved_work = true;
    }

    pub fn builds_due(&self) -> usize {
        self.due.len()
    }

    pub fn next_build(&mut self) -> Option<(NamespaceNo, Build)> {
        loop {
            let tenant = *self.due.first()?;
            match self.of(Some(tenant)).due_build() {
                Some(build) => return Some((tenant, build)),
                None => self.due.remove(&tenant),
            };
        }
    }

    pub fn install(&mut self, tenant: NamespaceNo, built: Built) {
        self.tenants
            .get_mut(&tenant)
            .into_iter()
            .zip([built])
            .for_each(|(index, built)| index.install(built));
        self.has_unsaved_work = true;
    }

    pub fn save(&mut self, storage: &Storage) -> Result<Vec<(NamespaceNo, ByteBuf)>> {
        let folder = storage.derived_folder();
        let saved = self
            .tenants
            .iter_mut()
            .map(|(&tenant, index)| Ok((tenant, index.save(&folder)?.into())));
        let manifests = saved
            .collect::<Result<_, vouchmem_index::Error>>()
            .map_err(|error| StorageError::Database(error.to_string()))?;
        self.has_unsaved_work = false;
        Ok(manifests)
    }

    pub fn files(&self) -> HashSet<String> {
        self.tenants.values().flat_map(Index::files).collect()
    }
}
