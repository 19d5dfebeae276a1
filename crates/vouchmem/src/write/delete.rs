//! `delete`, and its undo.

use vouchmem_policy::{Verdict, forget, provenance};
use vouchmem_types::{
    Reason, RecordId, RecordNo, RecordState,
    event::{Delete, Undelete},
};

use crate::{
    Deletion, DeletionStatus, Error, Result, Session, Target,
    engine::{Commit, Durability},
    read::gate::{Gate, When},
};

impl Session {
    /// Removes a record from every read. A source may delete its own records and a lower tier's;
    /// any other delete is [held](DeletionStatus::Held) until it is seconded.
    ///
    /// # Errors
    /// When the session is served no such record, or the disk fails.
    pub fn delete(&self, target: impl Into<Target>) -> Result<Deletion> {
        let target = target.into();
        self.judge_motive(&target)?;
        self.engine.commit(Durability::Synced, |commit| {
            // An old version can be deleted too, by its id, to take it out of history.
            let when = if matches!(target, Target::Id(_)) { When::Ever } else { When::Now };
            let record = Gate::open(self, commit.serving, when)?
                .find(&target)
                .ok_or(Error::NotFound(target))?;
            let state = commit.state();
            let (id, tenant) = (state.row(record).id(), state.row(record).tenant);
            let standing = self.writing_standing(
                state,
                state.namespaces.name(state.row(record).namespace.0),
                commit.now,
            );
            let mut verdict = Verdict::new(commit.policy());
            provenance::check(standing, false, &mut verdict);
            if !(provenance::Standing { frozen: false, ..standing }).is_good() {
                return Ok(Deletion {
                    id,
                    status: DeletionStatus::Refused,
                    reasons: verdict.reasons,
                });
            }
            let facts = commit.forget_facts(self, record);
            forget::check(&facts, &mut verdict);
            let mut alone = Verdict::new(commit.policy());
            forget::check(&forget::Facts { earlier_asker_tier: None, ..facts }, &mut alone);
            commit.check_rate(
                self.source,
                Some(tenant),
                |own, root| (&own.deletes, &root.family_deletes),
                &mut verdict,
            );

            let Verdict { held, reasons, .. } = verdict;
            let asked_before = state
                .held_deletes
                .get(&record)
                .is_some_and(|asked| asked.iter().any(|asked| asked.by == self.source));
            if !(held && asked_before) {
                commit.push(Delete {
                    record,
                    by: Some(self.source),
                    held,
                    seconds: alone.held && !held,
                    reasons: reasons.clone(),
                })?;
                commit.freeze_if_due(tenant, self.source)?;
            }
            Ok(Deletion {
                id,
                status: if held { DeletionStatus::Held } else { DeletionStatus::Deleted },
                reasons,
            })
        })
    }

    /// Brings back a record that this source deleted, or that a lower tier did.
    ///
    /// # Errors
    /// When there is no such deleted record, the source may not undo the delete, or the record's
    /// key has been written since.
    pub fn undelete(&self, id: RecordId) -> Result<()> {
        self.engine.commit(Durability::Synced, |commit| {
            let (gate, state) = (Gate::open(self, commit.serving, When::Now)?, commit.state());
            let record = state.find(id).filter(|&record| gate.is_in_scope(state.row(record)));
            let record = commit.deleted(id, record)?;
            let row = state.row(record);
            let (path, deleter) =
                (state.namespaces.name(row.namespace.0), row.details().deleted_by);
            let is_deleter = deleter.is_some_and(|deleter| state.is_under(deleter, self.source));
            let may_undo = forget::may_undo(
                state.tier_of(self.source),
                is_deleter,
                deleter.map(|deleter| state.tier_of(deleter)),
            );
            match self
                .writing_standing(state, path, commit.now)
                .faults()
                .next()
                .or((!may_undo).then_some(Reason::LowerTier))
            {
                Some(reason) => Err(self.denied(state, path, reason)),
                None => commit.undelete(record, Some(self.source)),
            }
        })
    }
}

impl Commit<'_> {
    pub fn deleted(&self, id: RecordId, record: Option<RecordNo>) -> Result<RecordNo> {
        record
            .filter(|&record| self.state().row(record).state == RecordState::Deleted)
            .ok_or_else(|| Error::Invalid(format!("there is no deleted record with id {id} here")))
    }

    pub fn undelete(
        &mut self,
        record: RecordNo,
        by: Option<vouchmem_types::SourceNo>,
    ) -> Result<()> {
        let (state, row) = (self.state(), self.state().row(record));
        let head = row.key.and_then(|key| state.keys[key.0].head);
        if let Some(head) =
            head.filter(|&head| head != record && row.details().live_until.is_none())
        {
            return Err(Error::Conflict {
                current: Some(state.row(head)).filter(|head| head.is_live()).map(|head| head.id()),
            });
        }
        self.push(Undelete { record, by })
    }

    pub(super) fn forget_facts(&self, session: &Session, target: RecordNo) -> forget::Facts {
        let state = self.state();
        let (row, asker_root) = (state.row(target), state.root_of(session.source));
        let details = row.details();
        let lineage = details
            .ancestor
            .map(|(ancestor, _)| ancestor)
            .or(details.has_children.then_some(target));
        let has_written_in = |source, lineage| {
            state.row(lineage).author == source
                || state.conduct(row.tenant, source).lineages.contains_key(&lineage)
        };
        // Overwriting an equal's key does not make it the writer's own to remove.
        let baseline = row.key.filter(|_| row.is_live()).and_then(|key| state.keys[key.0].baseline);
        let is_own = baseline
            .into_iter()
            .chain([target])
            .all(|version| state.is_own(session.source, state.row(version)));
        let mut askers_opponents =
            details.opponents.iter().filter(|&&opponent| state.row(opponent).root == asker_root);
        let mut frozen = state.tenants[&row.tenant]
            .conduct
            .keys()
            .filter(|&&source| state.is_frozen(source, row.tenant));
        let asked = state.held_deletes.get(&target).into_iter().flatten();
        forget::Facts {
            asker_tier: state.tier_of(session.source),
            target_tier: row.declared_tier,
            is_own,
            attested: state.is_attested(row) && row.is_live(),
            earlier_asker_tier: asked
                .filter(|asked| {
                    asked.reasons == [Reason::NeedsSecond]
                        && state.root_of(asked.by) != asker_root
                        && !state.is_frozen(asked.by, row.tenant)
                })
                .map(|asked| state.tier_of(asked.by))
                .max(),
            near_frozen_source: !is_own
                && lineage
                    .is_some_and(|lineage| frozen.any(|&source| has_written_in(source, lineage))),
            new_to_lineage: lineage.is_some_and(|lineage| !has_written_in(session.source, lineage)),
            contradicts_asker: askers_opponents.clone().next().is_some(),
            asker_came_later: askers_opponents.next().is_some_and(|&first| first > target),
        }
    }
}
