//! Whether an entry can be applied. One from a damaged or forged log may refer to anything.

use vouchmem_types::{
    NamespaceNo, RecordNo, RecordState, SourceNo,
    event::{Event, Named},
};

use super::State;

/// The longest run of numbers that damage to the log is taken to have swallowed.
const LARGEST_GAP: u32 = 1 << 22;

impl State {
    /// Whether all that `event` refers to exists, so that applying it cannot fail halfway.
    pub(super) fn fits(&self, event: &Event) -> bool {
        let record =
            |record: &RecordNo| self.rows.get(record.0 as usize).is_some_and(|row| row.exists());
        let source = |source: &SourceNo| source.0 < self.sources.len();
        let namespace = |namespace: &NamespaceNo| namespace.0 < self.namespaces.len();
        let is_next = |number: u32, length: u32| {
            number.checked_sub(length).is_some_and(|gap| gap < LARGEST_GAP)
        };
        match event {
            Event::Name(name) => match name.named {
                Named::Source(number, parent) => {
                    is_next(number.0, self.sources.len()) && parent.iter().all(source)
                }
                Named::Namespace(number, parent) => {
                    is_next(number.0, self.namespaces.len()) && parent.iter().all(namespace)
                }
                Named::Key(number, within) => {
                    is_next(number.0, self.keys.len()) && namespace(&within)
                }
            },
            Event::Grant(grant) => {
                source(&grant.source)
                    && grant.reads.iter().chain(&grant.writes).flatten().all(namespace)
            }
            Event::Put(put) => {
                is_next(put.record.0, self.next_record().0)
                    && source(&put.author)
                    && namespace(&put.namespace)
                    && put.key.is_none_or(|key| key.0 < self.keys.len())
                    && put.state != RecordState::Lost
            }
            Event::Delete(delete) => record(&delete.record) && delete.by.iter().all(source),
            Event::Undelete(event) => record(&event.record),
            Event::Quarantine(event) => record(&event.record),
            Event::Release(event) => record(&event.record),
            Event::Reject(event) => record(&event.record),
            Event::Attest(event) => record(&event.record),
            Event::Reembed(event) => record(&event.record),
            Event::Broken(event) => record(&event.record),
            Event::Expire(expire) => expire.records.iter().all(record),
            Event::Volatile(event) => event.key.0 < self.keys.len(),
            Event::Watch(watch) => source(&watch.source) && namespace(&watch.tenant),
            Event::Freeze(freeze) => source(&freeze.source) && freeze.tenant.iter().all(namespace),
            Event::Unfreeze(unfreeze) => source(&unfreeze.source),
            Event::Verdict(verdict) => record(&verdict.older) && record(&verdict.newer),
            Event::Examined(examined) => {
                examined.records.iter().all(|(examined, _)| record(examined))
            }
            Event::Cluster(cluster) => {
                record(&cluster.founder)
                    && !cluster.records.is_empty()
                    && cluster.records.iter().all(record)
            }
            Event::Outcome(outcome) => {
                source(&outcome.by) && outcome.changes.iter().all(|change| record(&change.record))
            }
            Event::Revoke(revoke) => {
                source(&revoke.source)
                    && revoke
                        .pulled
                        .iter()
                        .chain(&revoke.undeleted)
                        .chain(&revoke.restored)
                        .all(record)
            }
            Event::Unrevoke(undo) => self.revocations.contains_key(&undo.revocation),
            Event::Erase(erase) => {
                erase.records.iter().all(record)
                    && erase.keys.iter().all(|key| key.0 < self.keys.len())
                    && erase.namespaces.iter().all(namespace)
                    && erase.labels.iter().all(source)
            }
            Event::Genesis(_)
            | Event::Purged(_)
            | Event::PolicyChange(_)
            | Event::VectorSpace(_)
            | Event::Snapshot(_)
            | Event::Degrade(_)
            | Event::Accept(_)
            | Event::Dismiss(_) => true,
        }
    }
}
