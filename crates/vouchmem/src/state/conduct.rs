//! How each source has behaved in each tenant: the statistics that the defenses read.

use std::{collections::BTreeSet, sync::LazyLock};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use vouchmem_policy::{
    growth::{MEMORY_DAYS, RecentWrites, Strike},
    rate::{DEPTH_BUCKETS, DailyCounts},
    track_record::Citations,
};
use vouchmem_types::{NamespaceNo, RecordNo, SourceNo, Timestamp, event::Outcome};

use super::State;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Conduct {
    /// By depth of derivation.
    pub writes: [DailyCounts; DEPTH_BUCKETS],
    pub deletes: DailyCounts,
    pub recent: RecentWrites,
    /// Its derived writes, by the ancestor that they lead back to.
    pub lineages: HashMap<RecordNo, RecentWrites>,
    pub strikes: Vec<Strike>,
    pub watched_until: Timestamp,
    pub suspect_delete_on: Option<i32>,
    pub frozen: bool,
    /// A freeze reaches labels only if there were none before it, so that it silences nobody else.
    pub labels_frozen: bool,

    // The rest is kept for roots alone, and covers their labels.
    pub family_writes: DailyCounts,
    pub family_deletes: DailyCounts,
    pub quarantined: u32,
    pub citations: Citations,
    /// The other roots that have reported outcomes on its records.
    pub reporters: BTreeSet<SourceNo>,
}

static NEWCOMER: LazyLock<Conduct> = LazyLock::new(Conduct::default);

fn bucket(depth: u8) -> usize {
    usize::from(depth).min(DEPTH_BUCKETS - 1)
}

impl Conduct {
    pub fn writes_at(&self, depth: u8) -> &DailyCounts {
        &self.writes[bucket(depth)]
    }
}

impl State {
    pub fn conduct(&self, tenant: NamespaceNo, source: SourceNo) -> &Conduct {
        self.tenants
            .get(&tenant)
            .and_then(|tenant| tenant.conduct.get(&source))
            .unwrap_or(&NEWCOMER)
    }

    /// As [`conduct`](Self::conduct), in a tenant that may not exist yet.
    pub fn conduct_in(&self, tenant: Option<NamespaceNo>, source: SourceNo) -> &Conduct {
        tenant.map_or(&NEWCOMER, |tenant| self.conduct(tenant, source))
    }

    pub(super) fn conduct_mut(&mut self, tenant: NamespaceNo, source: SourceNo) -> &mut Conduct {
        self.tenants.entry(tenant).or_default().conduct.entry(source).or_default()
    }

    pub(super) fn count_write(&mut self, record: RecordNo) {
        let (day, row) = (self.now.day(), self.row(record));
        let (tenant, author, root, ancestor) =
            (row.tenant, row.author, row.root, row.details().ancestor);
        self.conduct_mut(tenant, root).family_writes.add(day);
        let conduct = self.conduct_mut(tenant, author);
        conduct.writes[bucket(ancestor.map_or(0, |(_, depth)| depth))].add(day);
        conduct.recent.add(day);
        if let Some((ancestor, _)) = ancestor {
            conduct.lineages.entry(ancestor).or_default().add(day);
        }
    }

    pub(super) fn count_delete(&mut self, tenant: NamespaceNo, asker: SourceNo) {
        let (day, root) = (self.now.day(), self.root_of(asker));
        self.conduct_mut(tenant, root).family_deletes.add(day);
        self.conduct_mut(tenant, asker).deletes.add(day);
    }

    pub(super) fn count_strike(&mut self, older: RecordNo, newer: RecordNo) {
        let (day, struck, row) = (self.now.day(), self.row(older), self.row(newer));
        let equal_root = (struck.tier == self.tier_of(row.author)).then_some(struck.root);
        let strikes = &mut self.conduct_mut(row.tenant, row.author).strikes;
        strikes.drain(..strikes.partition_point(|strike| day - strike.day >= MEMORY_DAYS));
        strikes.push(Strike { day, record: newer, equal_root });
    }

    pub(super) fn count_outcome(&mut self, outcome: &Outcome) {
        let reporter = self.root_of(outcome.by);
        self.reported.insert(outcome.receipt.0);
        if self.moves.0 != self.now.day() {
            self.moves = (self.now.day(), HashMap::default());
        }
        let mut cited_roots = BTreeSet::new();
        for change in &outcome.changes {
            *self.moves.1.entry((reporter, change.record)).or_default() += 1;
            let details = self.row_mut(change.record).details_mut();
            let factor = change.trust / std::mem::replace(&mut details.outcome_trust, change.trust);
            details.count_report(reporter, factor);
            // One report is one citation of a root, and a lower tier has no say in its track record.
            let row = self.row(change.record);
            if change.cited && row.root != reporter && row.tier <= self.tier_of(outcome.by) {
                cited_roots.insert((row.tenant, row.root));
            }
        }
        for (tenant, root) in cited_roots {
            let Conduct { reporters, citations, .. } = self.conduct_mut(tenant, root);
            reporters.insert(reporter);
            let count =
                if outcome.success { &mut citations.successes } else { &mut citations.failures };
            *count = count.saturating_add(1);
        }
    }

    /// Runs `change` on the conduct of `source` and its labels, in every tenant.
    pub(super) fn change_conduct(&mut self, source: SourceNo, change: impl Fn(&mut Conduct)) {
        let mut tenants = std::mem::take(&mut self.tenants);
        for (&author, conduct) in tenants.values_mut().flat_map(|tenant| &mut tenant.conduct) {
            if self.is_under(author, source) {
                change(conduct);
            }
        }
        self.tenants = tenants;
    }
}

impl Conduct {
    /// Forgets the history that would vouch for the source, and keeps what counts against it.
    pub(super) fn reset_baseline(&mut self) {
        (self.writes, self.deletes, self.recent) = Default::default();
        (self.family_writes, self.family_deletes, self.citations.successes) = Default::default();
        self.lineages.values_mut().for_each(|writes| *writes = RecentWrites::default());
    }

    pub(super) fn forgive(&mut self) {
        (self.frozen, self.labels_frozen, self.strikes, self.suspect_delete_on) =
            Default::default();
    }
}
