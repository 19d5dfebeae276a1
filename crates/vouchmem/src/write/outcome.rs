//! `report`.

use vouchmem_policy::outcome::Facts;
use vouchmem_types::{
    DAY, ReceiptId, RecordId,
    event::{self, TrustChange},
};

use crate::{
    Error, Outcome, Result, Session,
    engine::Durability,
    read::gate::{Gate, When},
};

impl Session {
    /// Says how the task that used a [`Recall`](crate::Recall) went, and which hits it relied on.
    /// Trust moves only on such a report.
    ///
    /// # Errors
    /// When the receipt is not this source's, is too old or has been reported on, or when a cited
    /// record was not among its hits.
    pub fn report(
        &self,
        recall: impl Into<ReceiptId>,
        outcome: Outcome,
        cited: &[RecordId],
    ) -> Result<()> {
        let id = recall.into();
        let receipt = self
            .engine
            .receipt(id)?
            .filter(|receipt| receipt.source == self.source)
            .ok_or(Error::UnknownReceipt(id))?;
        self.engine.commit(Durability::Synced, |commit| {
            let (gate, state, policy) =
                (Gate::open(self, commit.serving, When::Now)?, commit.state(), commit.policy());
            let served: Vec<_> = receipt.served().filter_map(|served| state.find(served)).collect();
            if receipt.at < commit.now - DAY * policy.outcome.receipt_days
                || !served.iter().all(|&record| gate.is_in_scope(state.row(record)))
            {
                return Err(Error::UnknownReceipt(id));
            }
            if let Some(stranger) =
                cited.iter().find(|&&cited| receipt.served().all(|served| served != cited))
            {
                return Err(Error::Invalid(format!(
                    "record {stranger} was not among the hits of search {id}"
                )));
            }
            if state.reported.contains(&id.0) {
                return Err(Error::Invalid(format!("search {id} has already been reported on")));
            }
            let (reporter, success) = (state.root_of(self.source), outcome == Outcome::Success);
            let reporter_standing =
                state.standing(self.source, &self.namespace, |grant| &grant.reads, commit.now);
            let (day, moves) = &state.moves;
            let change = |record| {
                let row = state.row(record);
                let facts = Facts {
                    reporter_tier: state.tier_of(self.source),
                    reporter_standing,
                    is_own: row.root == reporter,
                    moves_today: moves
                        .get(&(reporter, record))
                        .filter(|_| *day == commit.now.day())
                        .copied()
                        .unwrap_or(0),
                    success,
                    cited: cited.contains(&row.id()),
                    trust: row.details().outcome_trust,
                };
                Some(TrustChange {
                    record,
                    cited: facts.cited,
                    trust: policy.outcome.moved(&facts)?,
                })
            };
            let changes = served.into_iter().filter_map(change).collect();
            commit.push(event::Outcome { receipt: id, by: self.source, success, changes })
        })
    }
}
