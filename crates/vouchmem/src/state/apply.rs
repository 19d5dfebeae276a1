//! The one function through which the log changes the state. It decides nothing: each entry
//! holds its verdict, so the same log gives the same state under any policy.

use vouchmem_types::{
    Reason, RecordNo, Relation, Sequence, Tier,
    event::{Entry, Event, Named, Verdict},
};

use super::{Key, Namespace, Source, State, StoredVector, alerts::Subject, qualified_key};
use crate::AlertKind;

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
            Event::Name(event) => self.add_name(sequence, event.named, name),
            Event::Grant(grant) => {
                self.sources[grant.source.0].grant = Some(grant.clone());
                if grant.resets_baseline {
                    self.change_conduct(grant.source, |conduct| conduct.reset_baseline());
                }
            }
            Event::Put(put) => self.put(sequence, put),
            Event::Delete(delete) => self.delete(sequence, delete),
            Event::Undelete(undelete) => self.undelete(undelete),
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
                let source = &mut self.sources[unfreeze.source.0];
                (source.frozen, source.revoked) = (false, false);
                for revocation in self.revocations.values_mut() {
                    revocation.still_bars &= revocation.entry.source != unfreeze.source;
                }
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
            Event::Revoke(revoke) => self.revoke(sequence, revoke),
            Event::Unrevoke(undo) => self.undo_revocation(undo.revocation),
            Event::Erase(erase) => self.erase(erase),
            Event::Purged(_) => self.unpurged = None,
        }
        Ok(())
    }

    fn add_name(&mut self, sequence: Sequence, named: Named, name: Option<String>) {
        match named {
            Named::Source(number, parent) => {
                self.sources.push(number.0, sequence, name, Source { parent, ..Source::default() });
                parent.into_iter().for_each(|parent| self.sources[parent.0].labels += 1);
            }
            Named::Namespace(number, parent) => {
                self.namespaces.push(number.0, sequence, name, Namespace { parent });
            }
            Named::Key(number, namespace) => {
                let name = name.map(|name| qualified_key(namespace, &name));
                self.keys.push(number.0, sequence, name, Key::within(namespace));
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
