//! The one function through which the log changes the state. It decides nothing: each entry
//! holds its verdict, so the same log gives the same state under any policy.

use vouchmem_types::{
    NamespaceNo, Reason, RecordNo, RecordState, Relation, Sequence, SourceNo, Tier,
    event::{Entry, Event, Named, Verdict},
};

use super::{Key, Namespace, Source, State, StoredVector, alerts::Subject, qualified_key};
use crate::AlertKind;

/// The longest run of numbers that damage to the log is taken to have swallowed.
const LARGEST_GAP: u32 = 1 << 22;

/// An entry refers to something that the entries before it did not create.
#[derive(Debug)]
pub(crate) struct Inconsistent;

impl State {
    /// Applies one entry, or changes nothing. `name` is the text attached to a `Name` entry.
    pub fn apply(
        &mut self,
        sequence: Sequence,
        entry: &Entry,
        name: Option<String>,
    ) -> Result<(), Inconsistent> {
        if !self.fits(&entry.event) {
            return Err(Inconsistent);
        }
        self.now = self.now.max(entry.at);
        let store_wide =
            Subject { kind: AlertKind::BrokenProvenance, tenant: None, source: None, key: None };
        let of_source = |kind, source, tenant| Subject {
            kind,
            tenant: Some(tenant),
            source: Some(source),
            key: None,
        };
        match &entry.event {
            Event::Genesis(genesis) => self.id_key = genesis.id_key,
            Event::Name(event) => self.add_name(event.named, name),
            Event::Grant(grant) => {
                self.sources[grant.source.0].grant = Some(grant.clone());
                if grant.resets_baseline {
                    self.change_conduct(grant.source, |conduct| conduct.reset_baseline());
                }
            }
            Event::Put(put) => self.put(sequence, put),
            Event::Delete(delete) => self.delete(sequence, delete),
            Event::Undelete(undelete) => self.undelete(undelete.record),
            Event::Quarantine(event) => self.quarantine(sequence, event),
            Event::Release(release) => self.release(release.record),
            Event::Reject(reject) => self.reject(reject.record),
            Event::Expire(expire) => expire.records.iter().for_each(|&record| self.expire(record)),
            Event::Attest(attest) => self.attest(attest.record),
            Event::Volatile(event) => self.keys[event.key.0].volatile = event.volatile,
            Event::Watch(watch) => {
                self.conduct_mut(watch.tenant, watch.source).watched_until = watch.until;
                self.alert(
                    sequence,
                    of_source(AlertKind::Watch, self.root_of(watch.source), watch.tenant),
                    &[],
                    &[],
                );
            }
            Event::Freeze(freeze) => match freeze.tenant {
                None => self.sources[freeze.source.0].frozen = true,
                Some(tenant) => {
                    let has_no_labels = self.sources[freeze.source.0].labels == 0;
                    let conduct = self.conduct_mut(tenant, freeze.source);
                    (conduct.frozen, conduct.labels_frozen) = (true, has_no_labels);
                    let strikes: Vec<_> =
                        conduct.strikes.iter().map(|strike| strike.record).collect();
                    self.alert(
                        sequence,
                        of_source(AlertKind::Freeze, freeze.source, tenant),
                        &strikes,
                        &[],
                    );
                }
            },
            Event::Unfreeze(unfreeze) => {
                self.sources[unfreeze.source.0].frozen = false;
                self.change_conduct(unfreeze.source, |conduct| conduct.forgive());
            }
            Event::Verdict(verdict) => self.link(sequence, verdict),
            Event::Examined(examined) => {
                for &(record, floor) in &examined.records {
                    self.row_mut(record).judged_floor = floor;
                    self.unexamined.remove(&record);
                }
            }
            Event::Cluster(cluster) => {
                for &record in &cluster.records {
                    self.row_mut(record).details_mut().founder = Some(cluster.founder);
                }
                self.alert_on(
                    sequence,
                    AlertKind::Coherence,
                    self.row(cluster.founder).root,
                    &cluster.records,
                    &[],
                );
            }
            Event::Outcome(outcome) => self.count_outcome(outcome),
            Event::PolicyChange(change) => self.policy = Some(change.policy.clone()),
            Event::VectorSpace(space) => {
                let (embedder, mut vectors) = std::mem::take(&mut self.reembedded);
                if self.space.replace(space.clone()).is_some() || !vectors.is_empty() {
                    vectors.retain(|_, _| space.embedder.as_ref() == Some(&embedder));
                    (0..)
                        .zip(&mut self.rows)
                        .for_each(|(record, row)| row.vector = vectors.remove(&RecordNo(record)));
                }
            }
            Event::Reembed(reembed) => {
                if self.reembedded.0 != reembed.embedder {
                    self.reembedded = (reembed.embedder.clone(), Default::default());
                }
                self.reembedded
                    .1
                    .insert(reembed.record, StoredVector { sequence, commitment: reembed.vector });
            }
            Event::Snapshot(_) => {}
            Event::Broken(broken) => {
                (self.row_mut(broken.record).broken, self.has_unaccepted_break) = (true, true);
                self.unexamined.remove(&broken.record);
                self.changed.push(broken.record);
                self.alert(sequence, store_wide, &[broken.record], &[]);
            }
            Event::Degrade(degrade) => {
                self.damaged.extend(degrade.damaged.iter().cloned());
                self.degraded = true;
                self.alert(sequence, store_wide, &[], &[Reason::Degraded]);
            }
            Event::Accept(_) => {
                (self.degraded, self.has_unaccepted_break, self.accepted_damage) =
                    (false, false, self.damaged.len())
            }
            Event::Dismiss(dismiss) => self.alerts.dismiss(dismiss.alert),
        }
        Ok(())
    }

    /// Whether all that `event` refers to exists, so that applying it cannot fail halfway.
    fn fits(&self, event: &Event) -> bool {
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
            Event::Genesis(_)
            | Event::PolicyChange(_)
            | Event::VectorSpace(_)
            | Event::Snapshot(_)
            | Event::Degrade(_)
            | Event::Accept(_)
            | Event::Dismiss(_) => true,
        }
    }

    fn add_name(&mut self, named: Named, name: Option<String>) {
        match named {
            Named::Source(number, parent) => {
                self.sources.fill_to(number.0);
                self.sources.push(name, Source { parent, ..Source::default() });
                parent.into_iter().for_each(|parent| self.sources[parent.0].labels += 1);
            }
            Named::Namespace(number, parent) => {
                self.namespaces.fill_to(number.0);
                self.namespaces.push(name, Namespace { parent });
            }
            Named::Key(number, namespace) => {
                self.keys.fill_to(number.0);
                self.keys.push(name.map(|name| qualified_key(namespace, &name)), Key::default());
            }
        }
    }

    fn link(&mut self, sequence: Sequence, verdict: &Verdict) {
        let &Verdict { older, newer, relation, strike } = verdict;
        for (record, other) in [(older, newer), (newer, older)] {
            let details = self.row_mut(record).details_mut();
            let links = if relation == Relation::Contradicts {
                &mut details.opponents
            } else {
                &mut details.allies
            };
            if let Err(place) = links.binary_search(&other) {
                links.insert(place, other);
            }
        }
        if strike {
            self.count_strike(older, newer);
        }
        let (earlier, later) = (self.row(older), self.row(newer));
        // A change of mind is flagged to readers, but is nothing for the operator to decide.
        if relation == Relation::Contradicts
            && (earlier.author != later.author || later.tier == Tier::Untrusted)
        {
            self.alert_on(sequence, AlertKind::Contradiction, later.author, &[newer, older], &[]);
        }
    }
}
