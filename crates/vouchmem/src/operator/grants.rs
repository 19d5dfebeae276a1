//! Granting and freezing sources, and setting the policy.

use vouchmem_types::{
    NamespaceNo, SourceNo, Tier,
    event::{self, Freeze, Named, PolicyChange, Unfreeze},
};

use crate::{
    Error, Grant, Policy, Result, Store,
    api::namespace,
    engine::{Commit, Durability, Engine},
    limits,
    state::State,
};

impl Store {
    /// Creates a source, or replaces its grant. Its old records keep their tier; if the grant has
    /// grown, its history no longer vouches for its pace.
    ///
    /// # Errors
    /// When a name is malformed, or the parent of a label is unknown.
    pub fn grant(&self, grant: Grant) -> Result<()> {
        self.engine.commit(Durability::Synced, |commit| {
            let parent =
                grant.parent.as_deref().map(|parent| commit.state().source(parent)).transpose()?;
            commit.grant(&grant, parent).map(drop)
        })
    }

    /// Holds the later writes of a source and its labels, and flags their earlier ones.
    ///
    /// # Errors
    /// When the source is unknown.
    pub fn freeze(&self, source: &str) -> Result<()> {
        self.engine.commit(Durability::Synced, |commit| {
            commit.push(Freeze { source: commit.state().source(source)?, tenant: None })
        })
    }

    /// Ends every freeze of a source, forgives its strikes, and lets it act again if it was
    /// revoked. What was held stays in review, and what was revoked stays out.
    ///
    /// # Errors
    /// When the source is unknown.
    pub fn unfreeze(&self, source: &str) -> Result<()> {
        self.engine.commit(Durability::Synced, |commit| {
            commit.push(Unfreeze { source: commit.state().source(source)? })
        })
    }

    /// The policy in force.
    ///
    /// # Errors
    /// When the store cannot be read.
    pub fn policy(&self) -> Result<Policy> {
        Ok(self.engine.serving()?.policy.clone())
    }

    /// Changes the policy from now on. Earlier verdicts stand.
    ///
    /// # Errors
    /// When one of its numbers is out of range.
    pub fn set_policy(&self, policy: &Policy) -> Result<()> {
        self.engine.set_policy(policy)
    }
}

impl Engine {
    pub fn set_policy(&self, policy: &Policy) -> Result<()> {
        policy.check()?;
        self.commit(Durability::Synced, |commit| {
            if commit.policy() != policy {
                commit.push(PolicyChange { policy: policy.to_toml() })?;
                commit.serving.policy = policy.clone();
            }
            Ok(())
        })
    }
}

impl State {
    pub fn source(&self, name: &str) -> Result<SourceNo> {
        self.source_named(name).ok_or_else(|| Error::UnknownSource(name.to_owned()))
    }

    fn has_grown(&self, old: &event::Grant, new: &event::Grant) -> bool {
        let is_wider =
            |old: &Option<Vec<NamespaceNo>>, new: &Option<Vec<NamespaceNo>>| match (old, new) {
                (Some(old), Some(new)) => {
                    !new.iter().all(|&inner| old.iter().any(|&outer| self.covers(outer, inner)))
                }
                (old, _) => old.is_some(),
            };
        new.tier > old.tier
            || is_wider(&old.writes, &new.writes)
            || is_wider(&old.reads, &new.reads)
    }
}

impl Commit<'_> {
    /// A label of `parent`, which is created with its parent's rights if need be.
    pub fn label(&mut self, parent: SourceNo, label: &str) -> Result<SourceNo> {
        match self.state().label_named(parent, label)? {
            Some(source) => Ok(source),
            None => self.grant(&Grant::new(label, Tier::Trusted), Some(parent)),
        }
    }

    pub fn grant(&mut self, grant: &Grant, parent: Option<SourceNo>) -> Result<SourceNo> {
        let state = self.state();
        limits::check_name(if parent.is_some() { "label" } else { "source's name" }, &grant.name)?;
        grant
            .reads
            .iter()
            .chain(&grant.writes)
            .flatten()
            .try_for_each(|path| namespace::check(path))?;
        let (name, known) = match parent {
            Some(parent) => {
                limits::check(
                    "the depth of a label",
                    state.source_chain(parent).count(),
                    limits::NAME_DEPTH,
                )?;
                limits::check(
                    "the number of a source's labels",
                    state.sources[parent.0].labels as usize + 1,
                    limits::LABELS,
                )?;
                (state.label_name(parent, &grant.name), state.label_named(parent, &grant.name)?)
            }
            None if grant.name.contains(':') => {
                return Err(Error::Invalid(format!(
                    "the source's name {:?} holds a colon, which marks a label: grant it as a label of its parent",
                    grant.name
                )));
            }
            None => (grant.name.clone(), state.source_named(&grant.name)),
        };
        let source = known.unwrap_or(SourceNo(state.sources.len()));
        if known.is_none() {
            self.name(Named::Source(source, parent), &name)?;
        }
        let mut numbers = |paths: &Option<Vec<String>>| {
            paths
                .as_ref()
                .map(|paths| paths.iter().map(|path| self.namespace(path)).collect::<Result<_>>())
                .transpose()
        };
        let (reads, writes) = (numbers(&grant.reads)?, numbers(&grant.writes)?);
        let Grant { tier, expires_at, daily_writes, .. } = *grant;
        let new = event::Grant {
            source,
            tier,
            reads,
            writes,
            expires_at,
            daily_writes,
            resets_baseline: false,
        };
        let old = self.state().sources[source.0].grant.as_ref();
        // Hosts repeat their grants at every start.
        if old.is_none_or(|old| event::Grant { resets_baseline: false, ..old.clone() } != new) {
            self.push(event::Grant {
                resets_baseline: old.is_some_and(|old| self.state().has_grown(old, &new)),
                ..new
            })?;
        }
        Ok(source)
    }
}
