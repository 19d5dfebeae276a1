//! Whether a source that wants a record gone has written against it.

use vouchmem_index::Key;

use crate::{
    Result, Session, Target,
    filter::fields,
    judging::{Budget, Docket},
    read::gate::{Gate, When},
};

/// How many of the asker's records are compared with the target.
const COMPARED: usize = 8;

impl Session {
    /// Has the judge compare `target` with the nearest records of this session's root. Otherwise a
    /// delete that follows a lie closely enough would be decided before the lie is known.
    pub(super) fn judge_motive(&self, target: &Target) -> Result<()> {
        let serving = self.engine.serving()?;
        let gate = Gate::open(self, &serving, When::Now)?;
        let (state, index) = (gate.state, gate.index);
        let Some(record) = gate.find(target) else { return Ok(()) };
        let row = state.row(record);
        if state.is_own(self.source, row) || state.tier_of(self.source) > row.declared_tier {
            return Ok(());
        }
        let root = Key::Int(state.root_of(self.source).0.into());
        let mut own = index.equal(fields::SOURCE, &root) & index.visible();
        gate.docs_under(row.namespace).into_iter().for_each(|docs| own &= docs);
        own.remove(row.doc);
        let nearest = match index.codes(row.doc).first() {
            Some(code) => index.nearest(code, COMPARED, Some(&own), None),
            None => index.matching(&gate.terms(record), COMPARED, Some(&own)),
        };
        let records = nearest.into_iter().map(|near| gate.records[near.doc as usize]);
        let candidates: Vec<_> = records.chain([record]).map(|each| gate.candidate(each)).collect();
        let judged_from = Some(gate.policy.contradiction.judged_from(true));
        let mut budget = Budget::for_a_read(gate.policy);
        let docket = Docket::for_hits(&self.engine, &gate, &candidates, judged_from, &mut budget);
        drop(gate);
        drop(serving);
        // With its model down, the judge has still recorded each plain clash of claims.
        if let Err(error) = docket.hear(&self.engine, &mut budget) {
            tracing::warn!(%error, "a delete could not finish its checks");
        }
        Ok(())
    }
}
