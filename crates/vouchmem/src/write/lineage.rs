//! Gathers what a write derives from: the parents that it declares, and those that it betrays.

use vouchmem_policy::taint::{self, Read};
use vouchmem_types::{RecordNo, Tier, event::Parent};

use super::draft::Draft;
use crate::{Result, Session, api::namespace, engine::Commit};

/// How far back in a conversation a lower tier's turns count as read.
const TURNS_READ: usize = 64;
/// How many read records are compared by their words, which means fetching each.
const COMPARED_BY_WORDS: usize = 256;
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
        let declared_tier =
            rights.chain(draft.imported.map(|(tier, _)| tier)).fold(source_tier, Tier::min);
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

    /// What the session has been served in this tenant, and what lower tiers have said in its
    /// conversation: a page that the host saved there was also put before the agent.
    fn read_before(&self, session: &Session, draft: &Draft, source_tier: Tier) -> Vec<Read> {
        let state = self.state();
        let Some(tenant) = state.tenant_named(&draft.namespace) else { return Vec::new() };
        let last_turn = state
            .namespace_named(&draft.namespace)
            .and_then(|namespace| state.last_turn(namespace, session.conversation));
        let turns = std::iter::successors(last_turn, |&turn| state.row(turn).previous_turn)
            .take(TURNS_READ);
        let mut records: indexmap::IndexSet<_> =
            turns.filter(|&turn| state.row(turn).tier < source_tier).collect();
        records.extend(session.reading.records().into_iter().map(|(record, _)| record));
        records.retain(|&record| state.row(record).tenant == tenant);
        if records.is_empty() {
            return Vec::new();
        }

        let view = self.view(tenant);
        let mut by_words = 0..COMPARED_BY_WORDS;
        let measure = |record: RecordNo| {
            let row = state.row(record);
            let cosine = draft
                .document
                .codes
                .iter()
                .filter_map(|code| view.index.cosine(code, row.doc))
                .reduce(f32::max);
            let similarity = cosine.map(|cosine| view.scale.of(cosine)).or_else(|| {
                by_words.next().map(|_| view.word_similarity(&draft.document.terms, record))
            });
            Read { record, tier: row.tier, similarity: similarity.unwrap_or(0.0) }
        };
        records.into_iter().map(measure).collect()
    }

    /// A live record among `read` to which the draft adds nothing.
    fn echoed(&self, draft: &Draft, read: &[Read]) -> Result<Option<RecordNo>> {
        let state = self.state();
        if draft.key.is_some() || draft.updates.is_some() || draft.expiry.is_some() {
            return Ok(None);
        }
        for read in read.iter().filter(|read| read.similarity >= IDENTICAL) {
            let row = state.row(read.record);
            let is_beside =
                row.is_live() && state.namespaces.name(row.namespace.0) == &*draft.namespace;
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
