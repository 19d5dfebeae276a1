//! Asks the judge about a docket's pairs, and commits its verdicts with what follows from them.

use std::sync::atomic::Ordering;

use vouchmem_judge::ClaimJudge;
use vouchmem_policy::{contradiction, growth};
use vouchmem_types::{
    Judge, Pair, Reason, RecordNo, Relation,
    event::{Examined, Quarantine, Verdict},
};

use super::{Budget, Docket};
use crate::{
    Result,
    engine::{Commit, Durability, Engine},
    read::standing,
};

impl Docket {
    /// Commits what it can settle within `budget`. An error of the judge is returned after that.
    pub fn hear(self, engine: &Engine, budget: &mut Budget) -> Result<()> {
        let (mut verdicts, mut examined, mut failure) = (Vec::new(), self.examined, None);
        for case in self.cases {
            let mut relation = case.screened;
            if let (None, Some([older, newer])) = (relation, &case.texts) {
                let pair = Pair { older, newer, similarity: case.similarity };
                if budget.model_calls > 0 && !engine.closing.load(Ordering::Relaxed) {
                    budget.model_calls -= 1;
                    match engine.ask_judge(|judge| judge.compare(pair)) {
                        Ok(verdict) => relation = Some(verdict),
                        Err(error) => (failure, budget.model_calls) = (Some(error), 0),
                    }
                }
                // With the model down, a plain clash of claims is still worth knowing.
                if relation.is_none() && failure.is_some() {
                    relation = ClaimJudge
                        .screen(pair)
                        .filter(|&relation| relation == Relation::Contradicts);
                }
            }
            match relation {
                Some(Relation::Unrelated) => {
                    engine.storage.put_unrelated(engine.options.judge.name(), case.ids)?
                }
                Some(relation) => verdicts.push((relation, case.older, case.newer)),
                None => examined.retain(|&(record, _)| Some(record) != case.examines),
            }
        }
        // A record's agreements go first: independent support decides whether its clash is a strike.
        verdicts.sort_by_key(|&(relation, older, newer)| {
            (newer, relation == Relation::Contradicts, older)
        });
        if !verdicts.is_empty() || !examined.is_empty() {
            engine.commit(Durability::Lazy, |commit| {
                verdicts.into_iter().try_for_each(|(relation, older, newer)| {
                    commit.record_verdict(older, newer, relation)
                })?;
                examined.retain(|(record, _)| commit.state().unexamined.contains(record));
                if examined.is_empty() {
                    Ok(())
                } else {
                    commit.push(Examined { records: examined })
                }
            })?;
        }
        failure.map_or(Ok(()), |error| Err(error.into()))
    }
}

impl Commit<'_> {
    fn record_verdict(
        &mut self,
        older: RecordNo,
        newer: RecordNo,
        relation: Relation,
    ) -> Result<()> {
        let (state, policy) = (self.state(), self.policy());
        if state.are_linked(older, newer) {
            return Ok(());
        }
        let (old_row, new_row) = (state.row(older), state.row(newer));
        let [old, new] = [older, newer].map(|record| {
            standing::candidate(state, policy, record, |other| state.row(other).is_live())
        });
        let clashes = relation == Relation::Contradicts
            && old_row.is_live()
            && new_row.is_live()
            && old_row.namespace == new_row.namespace;
        // What the operator imported or released is not the source's own doing.
        let is_vouched_for = new_row.imported || new_row.details().live_from.is_some();
        let strike =
            clashes && !is_vouched_for && growth::is_strike(&old, &new, state.tier_of(new.author));
        let holds = clashes
            && new_row.details().live_from.is_none()
            && new_row.details().replaces.is_none()
            && contradiction::holds_newer(policy, &old, &new);
        let tenant = new_row.tenant;
        self.push(Verdict { older, newer, relation, strike })?;
        if holds {
            self.push(Quarantine { record: newer, reason: Reason::Contradicted })?;
        }
        if strike { self.freeze_if_due(tenant, new.author) } else { Ok(()) }
    }
}
