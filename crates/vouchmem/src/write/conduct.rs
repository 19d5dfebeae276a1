//! Gathers the facts about a source's pace and growth, and acts on the answers.

use vouchmem_policy::{
    Verdict, growth,
    rate::{self, DailyCounts},
};
use vouchmem_types::{
    DAY, NamespaceNo, RecordNo, SourceNo,
    event::{Freeze, Watch},
};

use crate::{
    Result,
    engine::Commit,
    state::{AGENT, BUILT_IN, Conduct},
};

impl Commit<'_> {
    /// `counts` picks the source's own counts and its family's from its conduct and its root's.
    pub(super) fn check_rate<'s>(
        &'s self,
        source: SourceNo,
        tenant: Option<NamespaceNo>,
        counts: impl FnOnce(&'s Conduct, &'s Conduct) -> (&'s DailyCounts, &'s DailyCounts),
        verdict: &mut Verdict,
    ) {
        let state = self.state();
        let root = state.root_of(source);
        let (own, family) =
            counts(state.conduct_in(tenant, source), state.conduct_in(tenant, root));
        let facts = rate::Facts {
            day: self.now.day(),
            tier: state.tier_of(source),
            is_agent: root == AGENT,
            granted_daily: state.daily_writes(source),
            own,
            family,
            degraded: state.degraded,
        };
        self.policy().rate.check(&facts, verdict);
    }

    /// Puts the author of a new record on watch if it, or the record's lineage, is growing fast.
    pub(super) fn watch_growth(&mut self, record: RecordNo) -> Result<()> {
        let row = self.state().row(record);
        let (tenant, source) = (row.tenant, row.author);
        let facts = self.growth_facts(tenant, source);
        let lineage = row
            .details()
            .ancestor
            .and_then(|(ancestor, _)| self.state().conduct(tenant, source).lineages.get(&ancestor));
        let growth = &self.policy().growth;
        if !facts.watched
            && lineage
                .into_iter()
                .chain([facts.writes])
                .any(|writes| growth.is_fast(writes, &facts))
        {
            self.push(Watch { source, tenant, until: self.now + DAY * growth.watch_days })?;
            self.freeze_if_due(tenant, source)?;
        }
        Ok(())
    }

    pub fn freeze_if_due(&mut self, tenant: NamespaceNo, source: SourceNo) -> Result<()> {
        if !self.state().is_frozen(source, tenant)
            && growth::freezes(self.policy(), &self.growth_facts(tenant, source))
        {
            self.push(Freeze { source, tenant: Some(tenant) })?;
        }
        Ok(())
    }

    fn growth_facts(&self, tenant: NamespaceNo, source: SourceNo) -> growth::Facts<'_> {
        let (state, day) = (self.state(), self.now.day());
        let conduct = state.conduct(tenant, source);
        growth::Facts {
            day,
            tier: state.tier_of(source),
            is_built_in: (source.0 as usize) < BUILT_IN.len(),
            granted_daily: state.daily_writes(source),
            watched: conduct.watched_until > self.now,
            suspect_delete: conduct
                .suspect_delete_on
                .is_some_and(|asked| day - asked < growth::MEMORY_DAYS),
            writes: &conduct.recent,
            strikes: &conduct.strikes,
        }
    }
}
