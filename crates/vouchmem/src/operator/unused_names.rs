//! Which names an erasure can take with it: those that nothing else still needs.

use std::collections::BTreeSet;

use vouchmem_types::{KeyNo, NamespaceNo, RecordNo, SourceNo, Tier, event::Erase};

use crate::{api::namespace, state::State};

#[derive(Default)]
pub(super) struct Candidates {
    pub keys: BTreeSet<KeyNo>,
    pub namespaces: BTreeSet<NamespaceNo>,
    pub labels: BTreeSet<SourceNo>,
}

impl Candidates {
    /// The entry that erases `records`, which are sorted, and the names that they leave unused.
    pub fn unused_after(mut self, state: &State, records: Vec<RecordNo>) -> Erase {
        self.keys.retain(|key| state.keys.is_named(key.0));
        self.namespaces.retain(|namespace| state.namespaces.is_named(namespace.0));
        self.labels.retain(|&label| state.sources.is_named(label.0) && is_plain(state, label));
        for (record, row) in (0..).map(RecordNo).zip(&state.rows) {
            if row.is_stored() && records.binary_search(&record).is_err() {
                row.key.iter().for_each(|key| _ = self.keys.remove(key));
                self.namespaces.remove(&row.namespace);
                self.labels.remove(&row.author);
            }
        }
        // A child's name spells its parent's. Children have the higher numbers.
        for source in (0..state.sources.len()).rev().filter(|&n| state.sources.is_named(n)) {
            if !self.labels.contains(&SourceNo(source)) {
                let source = &state.sources[source];
                source.parent.iter().for_each(|parent| _ = self.labels.remove(parent));
                let granted = source.grant.iter().flat_map(|grant| [&grant.reads, &grant.writes]);
                granted.flatten().flatten().for_each(|inner| _ = self.namespaces.remove(inner));
            }
        }
        let default = state.namespace_named(namespace::DEFAULT);
        default.iter().for_each(|default| _ = self.namespaces.remove(default));
        for inner in (0..state.namespaces.len()).rev().filter(|&n| state.namespaces.is_named(n)) {
            if !self.namespaces.contains(&NamespaceNo(inner)) {
                state.namespaces[inner]
                    .parent
                    .iter()
                    .for_each(|outer| _ = self.namespaces.remove(outer));
            }
        }
        Erase {
            records,
            keys: self.keys.into_iter().collect(),
            namespaces: self.namespaces.into_iter().collect(),
            labels: self.labels.into_iter().collect(),
            elsewhere: Default::default(),
        }
    }
}

/// Whether a label has just what it would get if it were made again. Forgetting any other would
/// let it come back with more rights.
fn is_plain(state: &State, label: SourceNo) -> bool {
    let source = &state.sources[label.0];
    let is_frozen = state.tenants.keys().any(|&tenant| state.conduct(tenant, label).frozen);
    source.parent.is_some()
        && !(source.frozen || source.revoked || is_frozen)
        && source.grant.as_ref().is_some_and(|grant| {
            grant.tier == Tier::Trusted
                && (&grant.reads, &grant.writes) == (&None, &None)
                && (grant.expires_at, grant.daily_writes) == (None, None)
        })
}
