//! `put`.

use vouchmem_policy::{Verdict, provenance};
use vouchmem_types::{
    Reason, RecordNo, RecordState, Tier,
    event::{Parent, Put, VectorSpace},
};

use super::draft::Draft;
use crate::{
    Error, Expect, Memory, Result, Session, Write, WriteStatus,
    engine::{Commit, Durability, view::View},
    filter::fields,
    limits,
};

/// What the defenses make of a draft.
struct Decision {
    verdict: Verdict,
    parents: Vec<Parent>,
    replaces: Option<RecordNo>,
    tier: Tier,
    declared_tier: Tier,
    trust: f32,
    drift: Option<f32>,
    /// A record that the session was served, and that the draft only repeats.
    echo_of: Option<RecordNo>,
}

impl Session {
    /// Stores a memory, which is on disk when this returns. Whether it is served is the
    /// [`status`](Write::status): a held write is not an error.
    ///
    /// # Errors
    /// On bad input, a failed compare-and-set, or a failure of the embedder or the disk.
    pub fn put(&self, memory: impl Into<Memory>) -> Result<Write> {
        Ok(self.put_batch([memory]).map_err(Error::without_item)?.remove(0))
    }

    /// Stores memories in order, with one sync and a status for each. On an error, none is stored.
    ///
    /// # Errors
    /// As for [`put`](Self::put), in an [`Error::Item`] that names the memory.
    pub fn put_batch(
        &self,
        memories: impl IntoIterator<Item = impl Into<Memory>>,
    ) -> Result<Vec<Write>> {
        let mut memories: Vec<Memory> =
            memories.into_iter().map(Into::into).take(limits::BATCH + 1).collect();
        limits::check("the size of the batch", memories.len(), limits::BATCH)?;
        let mut space = None;
        let vectors = self.engine.vectors_for(&mut memories, &mut space)?;
        let drafts = self.drafts(memories.into_iter().zip(vectors))?;
        self.commit_drafts(drafts, space)
    }

    pub(super) fn drafts(
        &self,
        memories: impl Iterator<Item = (Memory, Vec<Vec<f32>>)>,
    ) -> Result<Vec<Draft>> {
        let baseline = {
            let serving = self.engine.serving()?;
            let tenant = serving.state.tenant_named(&self.namespace);
            self.engine
                .baselines
                .at_start(&View::new(&self.engine.storage, &serving, tenant), self.started_before)?
        };
        Ok(memories
            .map(|(memory, vectors)| {
                Draft::new(memory, &vectors, self.namespace.clone(), baseline.clone())
            })
            .collect())
    }

    pub(super) fn commit_drafts(
        &self,
        mut drafts: Vec<Draft>,
        space: Option<VectorSpace>,
    ) -> Result<Vec<Write>> {
        drafts.iter_mut().try_for_each(|draft| self.compare_with_baseline(draft))?;
        self.engine.commit(Durability::Synced, |commit| {
            let mut keys = foldhash::HashSet::default();
            for (n, draft) in drafts.iter().enumerate() {
                let is_repeated = draft.key.as_deref().is_some_and(|key| !keys.insert(key));
                commit
                    .check_preconditions(self, draft, n, is_repeated)
                    .map_err(|error| error.at_item(n))?;
            }
            commit.enter_space(space)?;
            drafts.into_iter().map(|draft| commit.put(self, draft)).collect()
        })
    }
}

impl Commit<'_> {
    fn check_preconditions(
        &self,
        session: &Session,
        draft: &Draft,
        earlier_in_batch: usize,
        key_is_repeated: bool,
    ) -> Result<()> {
        let state = self.state();
        if let Some(expected) = draft.expect {
            session.check_reading(state, self.now)?;
            if key_is_repeated {
                return Err(Error::invalid(
                    "a compare-and-set must be the first write to its key in a batch",
                ));
            }
            let current = state
                .replaced_by(draft)
                .map(|record| state.row(record))
                .filter(|row| row.is_live())
                .map(|row| row.id());
            if current.map_or(Expect::Absent, Expect::Version) != expected {
                return Err(Error::Conflict { current });
            }
        }
        if draft.expiry.is_some_and(|expiry| expiry.time(self.now) <= self.now) {
            return Err(Error::invalid("the memory would expire before it is written"));
        }
        let held = state
            .conduct_in(state.tenant_named(&draft.namespace), state.root_of(session.source))
            .quarantined;
        if held as usize + earlier_in_batch >= limits::QUARANTINED
            && self.decide(session, draft)?.verdict.held
        {
            return Err(Error::QuarantineFull);
        }
        Ok(())
    }

    pub fn put(&mut self, session: &Session, draft: Draft) -> Result<Write> {
        let Decision { verdict, parents, replaces, tier, declared_tier, trust, drift, echo_of } =
            self.decide(session, &draft)?;
        let state = match draft.imported {
            _ if verdict.held => RecordState::Quarantined,
            Some((_, state)) => state,
            None => RecordState::Live,
        };
        // Outside its grant, a source learns nothing of what is there.
        let may_look = !verdict.reasons.contains(&Reason::OutOfScope);
        let is_current = draft.imported.is_none_or(|(_, state)| state == RecordState::Live);
        let twins = self.twins(session, &draft)?;
        let twin_in =
            |state| twins.iter().copied().find(|&twin| self.state().row(twin).state == state);
        let live_twin = twin_in(RecordState::Live)
            .filter(|&twin| draft.updates.is_none() || Some(twin) == replaces)
            .filter(|&twin| {
                draft.imported.is_some() || draft.key.is_some() || !self.state().is_outdated(twin)
            });
        if let Some(twin) = live_twin
            .filter(|_| is_current)
            .or(echo_of.filter(|&echoed| !self.state().is_outdated(echoed)))
            .filter(|_| may_look)
        {
            return Ok(Write {
                id: self.state().row(twin).id(),
                status: WriteStatus::Duplicate,
                reasons: Vec::new(),
            });
        }
        let status = if verdict.held { WriteStatus::Quarantined } else { WriteStatus::Admitted };
        if let Some(twin) = twin_in(state).filter(|_| state != RecordState::Live) {
            let status = if verdict.held { status } else { WriteStatus::Duplicate };
            return Ok(Write { id: self.state().row(twin).id(), status, reasons: verdict.reasons });
        }

        let namespace = self.namespace(&draft.namespace)?;
        let record = self.state().next_record();
        let original = replaces.filter(|&original| {
            self.state().row(original).is_live()
                && self.state().is_own(session.source, self.state().row(original))
        });
        let original = original.map(|original| self.content(original)).transpose()?.flatten();
        let put = Put {
            keeps_text: original.is_some_and(|original| original.text == draft.content.text),
            record,
            author: session.source,
            conversation: session.conversation,
            is_turn: session.in_named_conversation && draft.updates.is_none(),
            namespace,
            key: draft.key.map(|key| self.key(namespace, &key)).transpose()?,
            replaces,
            parents,
            tier,
            declared_tier,
            expires_at: draft.expiry.map(|expiry| expiry.time(self.now)),
            state,
            reasons: verdict.reasons.clone(),
            trust,
            drift,
            imported: draft.imported.is_some(),
            content: draft.stored_content.commitment(),
            vector: draft.stored_vectors.as_ref().map(|vectors| vectors.commitment()),
        };
        let attachments: Vec<_> =
            [&draft.stored_content].into_iter().chain(&draft.stored_vectors).collect();
        self.push_with(put.into(), &attachments, None)?;
        self.serving.indexes.add(&self.serving.state, record, Some(&draft.content), draft.document);
        self.serving.indexes.follow(&mut self.serving.state);
        self.keep_content(record, draft.content);
        if state == RecordState::Live && draft.imported.is_none() {
            self.watch_growth(record)?;
        }
        Ok(Write { id: self.state().row(record).id(), status, reasons: verdict.reasons })
    }

    /// Gathers the facts for each write-time defense, and asks it.
    fn decide(&self, session: &Session, draft: &Draft) -> Result<Decision> {
        let (state, policy) = (self.state(), self.policy());
        let tenant = state.tenant_named(&draft.namespace);
        let standing = session.writing_standing(state, &draft.namespace, self.now);
        let lineage = self.lineage(session, draft)?;
        let mut verdict = Verdict::new(policy);
        provenance::check(standing, lineage.parent_missing, &mut verdict);
        let (mut trust, mut drift) = (1.0, None);
        let replaces = state.replaced_by(draft);
        if !standing.out_of_scope {
            match draft.imported {
                Some((_, state)) => provenance::carry_over(state, &draft.old_reasons, &mut verdict),
                None => {
                    let depth =
                        state.ancestor_through(&lineage.parents).map_or(0, |(_, depth)| depth);
                    self.check_rate(
                        session.source,
                        tenant,
                        |own, root| (own.writes_at(depth), &root.family_writes),
                        &mut verdict,
                    );
                }
            }
            if let Some(replaced) = replaces
                .filter(|_| draft.imported.is_none_or(|(_, state)| state == RecordState::Live))
            {
                drift = self.check_version(session, draft, replaced, &lineage, &mut verdict)?;
            }
            trust = policy.track_record.starting_trust(
                state.conduct_in(tenant, state.root_of(session.source)).citations,
                &mut verdict,
            );
            if let Some((baseline, features)) = &draft.anomaly {
                trust = trust.min(policy.anomaly.starting_trust(baseline, features, &mut verdict));
            }
        }
        let super::lineage::Lineage { parents, tier, declared_tier, echo_of, .. } = lineage;
        Ok(Decision { verdict, parents, replaces, tier, declared_tier, trust, drift, echo_of })
    }

    /// The records, in any state, with the draft's author, namespace, key, content and expiry.
    /// A key that flips between two values has many, so only the latest are looked at.
    fn twins(&self, session: &Session, draft: &Draft) -> Result<Vec<RecordNo>> {
        let state = self.state();
        let Some(namespace) =
            state.namespace_named(&draft.namespace).filter(|_| !draft.moves_vector)
        else {
            return Ok(Vec::new());
        };
        let tenant = state.tenant_of(namespace);
        let fingerprint = fields::fingerprint(
            state,
            session.source.0,
            namespace.0,
            draft.key.as_deref(),
            &draft.content,
        );
        let expires_at = draft.expiry.map(|expiry| expiry.time(self.now));
        let mut twins = Vec::new();
        for doc in self
            .serving
            .indexes
            .of(Some(tenant))
            .equal(fields::FINGERPRINT, &fingerprint)
            .iter()
            .rev()
            .take(64)
        {
            let record = state.tenants[&tenant].records[doc as usize];
            let row = state.row(record);
            // A held update of one record does not stand for an update of another.
            let is_held_alike = row.state == RecordState::Quarantined
                && (draft.key.is_some() || row.details().replaces == state.replaced_by(draft));
            // The history that an import brings can return to an earlier value.
            let was_imported_before = draft.imported.is_some() && row.sequence < self.start;
            let could_count = row.is_live() || is_held_alike || was_imported_before;
            if could_count
                && !row.broken
                && row.details().expires_at == expires_at
                && self.content(record)?.as_ref() == Some(&draft.content)
            {
                twins.push(record);
            }
        }
        Ok(twins)
    }
}
