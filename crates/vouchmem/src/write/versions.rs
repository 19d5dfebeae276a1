//! Gathers the facts about a write that replaces an earlier version.

use vouchmem_judge::ClaimJudge;
use vouchmem_policy::{
    Verdict,
    drift::{self, Change, Rights},
};
use vouchmem_types::{Judge, Pair, RecordNo};

use super::{draft::Draft, lineage::Lineage};
use crate::{
    Metadata, Result, Session,
    engine::{Commit, view::View},
    state::State,
};

impl State {
    /// The version that `draft` follows, whatever has become of it.
    pub(super) fn replaced_by(&self, draft: &Draft) -> Option<RecordNo> {
        match &draft.key {
            Some(key) => {
                self.keys[self.key_named(self.namespace_named(&draft.namespace)?, key)?.0].head
            }
            None => self.find(draft.updates?),
        }
    }

    /// The version that the successors of `replaced` are measured against.
    fn baseline_after(&self, replaced: RecordNo) -> RecordNo {
        let row = self.row(replaced);
        row.key.map_or(row.details().baseline, |key| self.keys[key.0].baseline).unwrap_or(replaced)
    }

    fn is_volatile_draft(&self, draft: &Draft) -> bool {
        draft
            .key
            .as_deref()
            .zip(self.namespace_named(&draft.namespace))
            .is_some_and(|(key, namespace)| self.is_volatile(namespace, key))
    }
}

fn similarity(view: &View<'_>, draft: &Draft, record: RecordNo) -> f32 {
    let doc = view.state.row(record).doc;
    let cosines: Vec<_> =
        draft.document.codes.iter().filter_map(|code| view.index.cosine(code, doc)).collect();
    if cosines.is_empty() {
        return view.word_similarity(&draft.document.terms, record);
    }
    view.scale.of(cosines.iter().sum::<f32>() / cosines.len() as f32)
}

impl Session {
    /// Asks the judge, outside the lock, whether the draft restates its baseline.
    pub(super) fn compare_with_baseline(&self, draft: &mut Draft) -> Result<()> {
        if draft.key.is_none() && draft.updates.is_none() {
            return Ok(());
        }
        let serving = self.engine.serving()?;
        let state = &serving.state;
        let Some(replaced) = state.replaced_by(draft) else { return Ok(()) };
        if state.is_volatile_draft(draft) && !state.is_attested(state.row(replaced)) {
            return Ok(());
        }
        let baseline = state.baseline_after(replaced);
        let view = View::new(&self.engine.storage, &serving, Some(state.row(baseline).namespace));
        let Some(older) = view.text(baseline).filter(|older| *older != draft.content.text) else {
            return Ok(());
        };
        let (id, similarity) = (state.row(baseline).id(), similarity(&view, draft, baseline));
        drop(serving);
        let restated = self.engine.ask_judge(|judge| {
            judge.restates(Pair { older: &older, newer: &draft.content.text, similarity })
        });
        draft.restates = restated.ok().map(|restated| (id, restated));
        Ok(())
    }
}

impl Commit<'_> {
    /// Asks the policy about replacing `replaced`. Returns the distance that the key moves, or
    /// `None` if the write starts a new baseline.
    pub(super) fn check_version(
        &self,
        session: &Session,
        draft: &Draft,
        replaced: RecordNo,
        lineage: &Lineage,
        verdict: &mut Verdict,
    ) -> Result<Option<f32>> {
        let state = self.state();
        let (last, baseline) = (state.row(replaced), state.baseline_after(replaced));
        let is_own = state.is_own(session.source, last);
        let writer_tier = if is_own { lineage.declared_tier } else { lineage.tier };
        let view = self.view(last.namespace);
        let Some(key) = last.key.map(|key| &state.keys[key.0]) else {
            let change = self.change(&view, draft, baseline, drift::Spent::default())?;
            // Whoever may delete a record may replace it.
            vouchmem_policy::forget::check(&self.forget_facts(session, replaced), verdict);
            drift::check_update(writer_tier, state.row(baseline).declared_tier, &change, verdict);
            return Ok(None);
        };
        let rights = Rights {
            writer_tier,
            key_tier: key.tier,
            baseline_tier: state.row(baseline).declared_tier,
            attested: key.attested,
            volatile: state.is_volatile_draft(draft),
        };
        let distance = (rights.keeps_baseline() && state.row(baseline).is_stored())
            .then(|| (1.0 - similarity(&view, draft, replaced)).max(0.0));
        let change = distance
            .map(|distance| {
                self.change(&view, draft, baseline, key.spent.after(distance, self.now))
            })
            .transpose()?;
        // Any version since the baseline may have been the other author's, so both are looked at.
        let by_other_author = !is_own || !state.is_own(session.source, state.row(baseline));
        self.policy().drift.check(&rights, by_other_author, change.as_ref(), verdict);
        Ok(distance)
    }

    fn change(
        &self,
        view: &View<'_>,
        draft: &Draft,
        baseline: RecordNo,
        spent: drift::Spent,
    ) -> Result<Change> {
        let row = view.state.row(baseline);
        let older = self.content(baseline)?;
        let text_restated = older.as_ref().is_some_and(|older| match draft.restates {
            _ if older.text == draft.content.text => true,
            Some((judged, restated)) if judged == row.id() => restated,
            // The baseline is new, or the model failed. This judge is quick, and errs towards "changed".
            _ => {
                let pair = Pair {
                    older: &older.text,
                    newer: &draft.content.text,
                    similarity: similarity(view, draft, baseline),
                };
                ClaimJudge.restates(pair).unwrap_or(false)
            }
        });
        let (old_metadata, old_time) =
            older.map(|older| (older.metadata, older.happened_at)).unwrap_or_default();
        let [old_fields, new_fields] =
            [old_metadata, draft.content.metadata.clone()].map(|json| Metadata(json).fields());
        let expires_at = draft.expiry.map(|expiry| expiry.time(self.now));
        Ok(Change {
            text_restated,
            field_changed: old_fields
                .iter()
                .any(|(name, value)| new_fields.get(name) != Some(value)),
            field_added: new_fields.keys().any(|name| !old_fields.contains_key(name))
                || old_time != draft.content.happened_at,
            expires_sooner: expires_at
                .is_some_and(|new| row.details().expires_at.is_none_or(|old| new < old)),
            spent,
        })
    }
}
