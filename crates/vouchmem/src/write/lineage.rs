//! Gathers what a write derives from: the parents that it declares, and those that it betrays.

use vouchmem_index::{DocSet, Document};
use vouchmem_policy::taint::{self, Read};
use vouchmem_types::{RecordNo, Tier, event::Parent};

use super::draft::Draft;
use crate::{Result, Session, api::namespace, engine::Commit, filter::fields};

/// How many of the closest read records of each tier are looked at.
const CLOSEST: usize = 16;
/// Below this similarity, a record cannot have the draft's very text.
const IDENTICAL: f32 = 0.9;

pub(super) struct Lineage {
    pub parents: Vec<Parent>,
    pub parent_missing: bool,
    pub tier: Tier,
    pub declared_tier: Tier,
    pub echo_of: Option<RecordNo>,
}

impl Commit<'_> {
    pub(super) fn lineage(&self, session: &Session, draft: &Draft) -> Result<Lineage> {
        let state = self.state();
        let may_read = !draft.parents.is_empty() && session.check_reading(state, self.now).is_ok();
        // An unknown id and one in another namespace get the same answer.
        let is_in_reach = |&record: &RecordNo| {
            let row = state.row(record);
            let is_near =
                namespace::covers(&session.namespace, state.namespaces.name(row.namespace.0))
                    && (may_read || row.author == session.source);
            row.is_in_history()
                && (is_near
                    || (draft.imported.is_some()
                        && Some(row.tenant) == state.tenant_named(&draft.namespace)))
        };
        let mut declared: Vec<_> =
            draft.parents.iter().filter_map(|&id| state.find(id).filter(is_in_reach)).collect();
        let parent_missing = declared.len() < draft.parents.len() && draft.imported.is_none();
        declared.sort_unstable();
        declared.dedup();

        let source_tier = state.tier_of(session.source);
        let lowest = |records: &[RecordNo], ceiling: Tier| {
            records.iter().map(|&record| state.row(record).tier).fold(ceiling, Tier::min)
        };
        // What was only inferred of a writer's own record does not cost it its rights, here either.
        let rights = declared.iter().map(|&parent| state.row(parent)).map(|row| {
            if state.is_own(session.source, row) { row.declared_tier } else { row.tier }
        });
        let declared_tier = rights
            .chain(draft.imported.map(|(tier, _)| tier))
            .chain(draft.untrusted.then_some(Tier::Untrusted))
            .fold(source_tier, Tier::min);
        let is_tainted = draft.imported.is_none() && taint::applies_to(self.policy(), source_tier);
        let mut read =
            if is_tainted { self.read_before(session, draft, source_tier) } else { Vec::new() };
        let echo_of = self.echoed(draft, &read)?;
        read.retain(|read| declared.binary_search(&read.record).is_err());
        let inferred = taint::inferred_parents(self.policy(), source_tier, read);

        let as_parents = |records: Vec<RecordNo>, inferred| {
            records.into_iter().map(move |record| Parent { record, inferred })
        };
        Ok(Lineage {
            tier: lowest(&inferred, lowest(&declared, declared_tier)),
            parents: as_parents(declared, false).chain(as_parents(inferred, true)).collect(),
            parent_missing,
            declared_tier,
            echo_of,
        })
    }

    /// The closest, of each tier, among what the session has been served and what lower tiers
    /// have said in its conversation: a page that the host saved there was also put before the agent.
    fn read_before(&self, session: &Session, draft: &Draft, source_tier: Tier) -> Vec<Read> {
        let state = self.state();
        let Some(tenant) = state.tenant_named(&draft.namespace) else { return Vec::new() };
        let served = session.reading.docs(|namespace| state.tenant_of(namespace) == tenant);
        let namespace = state.namespace_named(&draft.namespace);
        let last_turn =
            namespace.and_then(|namespace| state.last_turn(namespace, session.conversation));
        if served.is_empty() && last_turn.is_none() {
            return Vec::new();
        }

        let (view, Document { codes, terms, .. }) = (self.view(tenant), &draft.document);
        let turns = last_turn
            .map(|turn| fields::turns_with(view.index, state.row(turn)))
            .unwrap_or_default();
        let mut closest = DocSet::new();
        for tier in [Tier::Untrusted, Tier::Standard, Tier::Trusted] {
            let read = fields::of_tier(view.index, tier)
                & if tier < source_tier { &served | &turns } else { served.clone() };
            if read.len() <= CLOSEST as u64 {
                closest |= read;
                continue;
            }
            let by_meaning =
                codes.iter().flat_map(|code| view.index.nearest(code, CLOSEST, Some(&read), None));
            closest.extend(
                by_meaning
                    .chain(view.index.matching(terms, CLOSEST, Some(&read)))
                    .map(|found| found.doc)
                    .chain(read.max()),
            );
        }
        let measure = |doc| {
            let record = view.record(doc);
            let cosine =
                codes.iter().filter_map(|code| view.index.cosine(code, doc)).reduce(f32::max);
            let similarity = cosine.map_or_else(
                || view.word_similarity(terms, record),
                |cosine| view.scale.of(cosine),
            );
            Read { record, tier: state.row(record).tier, similarity }
        };
        closest.into_iter().map(measure).collect()
    }

    /// A live record among `read` to which the draft adds nothing. One that will expire does not
    /// stand in for the writer's own copy.
    fn echoed(&self, draft: &Draft, read: &[Read]) -> Result<Option<RecordNo>> {
        let state = self.state();
        if draft.key.is_some() || draft.updates.is_some() || draft.expiry.is_some() {
            return Ok(None);
        }
        for read in read.iter().filter(|read| read.similarity >= IDENTICAL) {
            let row = state.row(read.record);
            let is_beside = row.is_live()
                && row.details().expires_at.is_none()
                && state.namespaces.name(row.namespace.0) == &*draft.namespace;
            let is_repeated = |content: vouchmem_types::Content| {
                content.text.trim() == draft.content.text.trim()
                    && (draft.content.metadata.is_empty()
                        || draft.content.metadata == content.metadata)
                    && draft
                        .content
                        .happened_at
                        .is_none_or(|time| content.happened_at == Some(time))
            };
            if is_beside && self.content(read.record)?.is_some_and(is_repeated) {
                return Ok(Some(read.record));
            }
        }
        Ok(None)
    }
}
