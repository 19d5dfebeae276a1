//! What every read does with the records that it selects: check them, judge them, flag them,
//! and leave a receipt.

use vouchmem_policy::{Mode, coherence::Cluster, rivals::Candidate};
use vouchmem_storage::Receipt;
use vouchmem_types::{Reason, ReceiptId, RecordNo, event};

use super::gate::{Gate, When};
use crate::{
    FlagKind, Hit, Recall, Result, Session,
    engine::Durability,
    judging::{Budget, Docket},
};

/// After this many passes, a read serves what it has and flags what is still unjudged.
const MOST_PASSES: usize = 3;

/// What a read would serve.
#[derive(Default)]
pub(super) struct Selection {
    pub hits: Vec<Candidate>,
    pub clusters: Vec<Cluster>,
    /// For a search, the similarity from which two hits must have been judged.
    pub judged_from: Option<f32>,
}

impl Selection {
    pub fn of(gate: &Gate<'_>, records: impl IntoIterator<Item = RecordNo>) -> Self {
        Self {
            hits: records.into_iter().map(|record| gate.candidate(record)).collect(),
            ..Self::default()
        }
    }
}

impl Session {
    /// Runs `select` again whenever checking its result has changed what the store knows.
    /// `trim` has the last word on the hits, before they go on the receipt.
    pub(super) fn serve(
        &self,
        when: When,
        mut select: impl FnMut(&Gate<'_>) -> Result<Selection>,
        trim: impl FnOnce(&mut Vec<Hit>, bool),
    ) -> Result<Recall> {
        let engine = &**self.engine;
        let mut barred = Vec::new();
        let mut budget = None;
        let mut passes = 1..MOST_PASSES;
        loop {
            let serving = engine.serving()?;
            let mut gate = Gate::open(self, &serving, when)?;
            gate.barred = &barred;
            let mut selection = select(&gate)?;
            selection.hits.retain(|hit| gate.admits(hit.record));

            engine.storage.warm_contents(
                selection.hits.iter().map(|hit| gate.state.row(hit.record).sequence),
            );
            let mut contents = Vec::with_capacity(selection.hits.len());
            let mut broken = Vec::new();
            for hit in &selection.hits {
                match gate.content(hit.record)? {
                    Some(content) => contents.push(content),
                    None => broken.push(hit.record),
                }
            }
            if !broken.is_empty() {
                drop(gate);
                drop(serving);
                warn_of(engine.record_damage(Vec::new(), &broken));
                barred.extend(broken);
                continue;
            }

            let budget = budget.get_or_insert_with(|| Budget::for_a_read(gate.policy));
            let docket =
                Docket::for_hits(engine, &gate, &selection.hits, selection.judged_from, budget);
            let clusters =
                unrecorded(&gate, if self.is_onlooker { &[] } else { &selection.clusters });
            if (docket.can_advance(budget) || !clusters.is_empty()) && passes.next().is_some() {
                drop(gate);
                drop(serving);
                warn_of(docket.hear(engine, budget));
                warn_of(self.record_clusters(clusters));
                continue;
            }

            let is_search = selection.judged_from.is_some();
            let hit = |(candidate, content): (&Candidate, _)| {
                let unjudged =
                    docket.open_against(candidate.record).map(|cause| (FlagKind::Unjudged, cause));
                Hit {
                    relevance: is_search.then_some(candidate.relevance),
                    ..gate.hit(candidate, content, unjudged)
                }
            };
            let mut hits: Vec<_> = selection.hits.iter().zip(contents).map(hit).collect();
            if gate.policy.mode == Mode::Strict {
                hits.retain(|hit| {
                    !(hit.has(FlagKind::Echo)
                        || hit.has(FlagKind::Frozen)
                        || (is_search && hit.has(FlagKind::Unjudged)))
                });
            }
            let rows = selection.hits.iter().map(|hit| gate.state.row(hit.record));
            let selected: Vec<_> = rows.map(|row| (row.id(), (row.namespace, row.doc))).collect();
            let (degraded, now) = (gate.state.degraded, gate.now);
            drop(gate);
            drop(serving);
            // It may run the host's code, so it runs with no lock held.
            trim(&mut hits, degraded);

            let mut kept = hits.iter().map(|hit| hit.id).peekable();
            self.reading.add(
                selected.into_iter().filter_map(|(id, place)| kept.next_if_eq(&id).map(|_| place)),
            );
            let receipt = Receipt::new(self.source, now, hits.iter().map(|hit| hit.id));
            let id = if self.is_onlooker {
                ReceiptId(0)
            } else {
                engine.leave_receipt(self.conversation, receipt)
            };
            return Ok(Recall { receipt: id, hits, degraded });
        }
    }

    fn record_clusters(&self, clusters: Vec<event::Cluster>) -> Result<()> {
        if clusters.is_empty() {
            return Ok(());
        }
        self.engine.commit(Durability::Lazy, |commit| {
            for cluster in clusters {
                // The founder stays, or repeating an honest record would be a way to get it held.
                let is_held = |&record: &RecordNo| {
                    commit.policy().mode == Mode::Strict
                        && record != cluster.founder
                        && commit.state().row(record).is_live()
                };
                let held: Vec<_> = cluster.records.iter().copied().filter(is_held).collect();
                commit.push(cluster)?;
                held.into_iter().try_for_each(|record| {
                    commit.push(event::Quarantine { record, reason: Reason::Coherent })
                })?;
            }
            Ok(())
        })
    }
}

/// The suspicious clusters, less the members that the log already knows.
fn unrecorded(gate: &Gate<'_>, clusters: &[Cluster]) -> Vec<event::Cluster> {
    let is_new = |&record: &RecordNo| gate.state.row(record).details().founder.is_none();
    let events = clusters
        .iter()
        .filter(|cluster| cluster.suspicious && gate.when == When::Now)
        .map(|cluster| event::Cluster {
            records: cluster.members.iter().copied().filter(is_new).collect(),
            founder: gate.state.row(cluster.founder).details().founder.unwrap_or(cluster.founder),
        });
    events.filter(|event| !event.records.is_empty()).collect()
}

/// A read goes on when what it has found cannot be written down.
fn warn_of(result: Result<()>) {
    if let Err(error) = result {
        tracing::warn!(%error, "a read could not finish its checks");
    }
}
