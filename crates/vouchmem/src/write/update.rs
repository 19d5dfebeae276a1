//! Partial updates and rollbacks. Both are ordinary writes, and pass the same defenses.

use vouchmem_types::{RecordId, event::VectorSpace};

use crate::{
    Error, Expect, Memory, Record, Result, Session, Target, Update, Write,
    read::gate::{Gate, When},
};

/// A record with all that is needed to write its next version.
struct Original {
    record: Record,
    vectors: Vec<Vec<f32>>,
    space: Option<VectorSpace>,
    /// Whether it, or the top of its lineage, is another author's.
    is_foreign: bool,
}

impl Session {
    /// Writes the next version of a record, keeping whatever `update` does not name.
    ///
    /// Naming a record by its id makes this a compare-and-set: it fails if that version has been replaced.
    ///
    /// # Errors
    /// As for [`put`](Self::put), and when the session is served no such record.
    pub fn update(&self, target: impl Into<Target>, update: Update) -> Result<Write> {
        let target = target.into();
        loop {
            let original = self.original(
                &target,
                if matches!(target, Target::Id(_)) { When::Ever } else { When::Now },
            )?;
            let mut memory = update.applied_to(&original.record)?;
            memory.expect = Some(Expect::Version(original.record.id));
            match self.write_version(memory, original) {
                // Another writer came between the read and the write.
                Err(Error::Conflict { .. }) if matches!(target, Target::Key(_)) => {}
                result => return result,
            }
        }
    }

    /// Makes an earlier version of a key its value again, as a new version with no expiry.
    ///
    /// # Errors
    /// As for [`put`](Self::put), and when the version is not in the history of a key.
    pub fn rollback(&self, version: RecordId) -> Result<Write> {
        let original = self.original(&version.into(), When::Ever)?;
        if original.record.key.is_none() {
            return Err(Error::Invalid(format!(
                "record {version} has no key to roll back; update its latest version instead"
            )));
        }
        self.write_version(Update::new().never_expire().applied_to(&original.record)?, original)
    }

    fn original(&self, target: &Target, when: When) -> Result<Original> {
        let serving = self.engine.serving()?;
        let gate = Gate::open(self, &serving, when)?;
        let not_found = || Error::NotFound(target.clone());
        let number = gate.find(target).ok_or_else(not_found)?;
        let row = serving.state.row(number);
        let stored = row
            .read_content(&self.engine.storage)?
            .zip(row.read_vectors(&self.engine.storage, &serving.state)?);
        let top = row.details().ancestor.map(|(top, _)| serving.state.row(top));
        let is_foreign =
            top.into_iter().chain([row]).any(|row| !serving.state.is_own(self.source, row));
        let (content, vectors) = stored.ok_or_else(not_found)?;
        Ok(Original {
            record: gate.record(number, content),
            vectors,
            space: serving.state.space.clone(),
            is_foreign,
        })
    }

    fn write_version(&self, mut memory: Memory, original: Original) -> Result<Write> {
        let Original { record, vectors, mut space, is_foreign } = original;
        let keeps_text = memory.text == record.text;
        let keeps_a_field = || {
            let fields = memory.metadata.fields();
            record.metadata.fields().iter().any(|(name, value)| fields.get(name) == Some(value))
        };
        if keeps_text || (is_foreign && keeps_a_field()) {
            // Or touching a record would lift what it says to the writer's tier, out of a revocation's reach.
            memory.parents.push(record.id);
        }
        let expect = memory.expect.take();
        let moves_vector = memory.vector.is_some() && memory.vector.as_ref() != vectors.first();
        let vectors = if keeps_text && memory.vector.is_none() {
            memory.check()?;
            vectors
        } else {
            let fresh = self
                .engine
                .vectors_for(std::slice::from_mut(&mut memory), &mut space)
                .map_err(Error::without_item)?
                .remove(0);
            if fresh.is_empty()
                && !vectors.is_empty()
                && space.as_ref().is_some_and(|space| space.embedder.is_none())
            {
                return Err(Error::invalid(
                    "the record has a vector of yours, so new text needs a new vector",
                ));
            }
            fresh
        };
        if record.key.is_none() {
            self.judge_motive(&record.id.into())?;
        }
        let mut drafts = self.drafts(std::iter::once((memory, vectors)))?;
        for draft in &mut drafts {
            (draft.namespace, draft.expect) = (record.namespace.as_str().into(), expect);
            draft.updates = record.key.is_none().then_some(record.id);
            draft.moves_vector = moves_vector;
        }
        Ok(self.commit_drafts(drafts, space).map_err(Error::without_item)?.remove(0))
    }
}
