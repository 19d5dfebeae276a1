//! A summary of the store, and of its sources.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use vouchmem_types::{NamespaceNo, RecordState, SourceNo, Tier, Timestamp};

use crate::{Checkpoint, Mode, Result, Store, VectorSpace, engine::view::View};

/// How a store stands.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Status {
    /// How many records are in each state.
    pub records: BTreeMap<RecordState, u64>,
    /// How many do not match their entries.
    pub broken: u64,
    /// How many deletes wait for review.
    pub held_deletes: u64,
    /// How many records the judge has yet to compare with their neighbours.
    pub unjudged: u64,
    /// How many live records have no vector, and so are found by their words alone.
    pub without_vector: u64,
    /// How many alerts are open.
    pub alerts: u64,
    /// How many entries the log has.
    pub entries: u64,
    /// Whether the log is in doubt.
    pub degraded: bool,
    /// Whether erased bytes may still be in a file, because the disk failed during an erasure.
    pub erasure_unfinished: bool,
    /// The policy's mode.
    pub mode: Mode,
    /// What vectors the store holds.
    pub vector_space: Option<VectorSpace>,
    /// The judge's name.
    pub judge: String,
    /// Why the judge's model last failed, unless it has worked since.
    pub judge_error: Option<String>,
}

/// A source or a label, and how it stands.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SourceInfo {
    /// Its name.
    pub name: String,
    /// The source that it is a label of.
    pub parent: Option<String>,
    /// Its tier.
    pub tier: Tier,
    /// The namespaces that its own grant lets it read; `None` for all.
    pub reads: Option<Vec<String>>,
    /// The namespaces that its own grant lets it write; `None` for all.
    pub writes: Option<Vec<String>>,
    /// When its grant ends.
    pub expires_at: Option<Timestamp>,
    /// The writes a day that its grant vouches for.
    pub daily_writes: Option<u32>,
    /// Whether it is frozen, in any tenant.
    pub frozen: bool,
    /// Whether it is on watch, in any tenant.
    pub watched: bool,
    /// Whether it, or a source above it, is revoked.
    pub revoked: bool,
}

impl Store {
    /// A summary of the store.
    ///
    /// # Errors
    /// When the store cannot be read.
    pub fn status(&self) -> Result<Status> {
        let serving = self.engine.serving()?;
        let state = &serving.state;
        let (mut records, mut broken, mut without_vector) = (BTreeMap::new(), 0, 0);
        for row in &state.rows {
            *records.entry(row.state).or_default() += 1;
            broken += u64::from(row.broken);
            without_vector += u64::from(row.is_live() && row.vector.is_none());
        }
        Ok(Status {
            records,
            broken,
            without_vector,
            held_deletes: state.held_deletes.len() as u64,
            unjudged: state.unexamined.len() as u64,
            alerts: state.alerts.open.len() as u64,
            entries: self.head().entries(),
            degraded: state.degraded,
            erasure_unfinished: state.unpurged.is_some(),
            mode: serving.policy.mode,
            vector_space: state.space.as_ref().map(VectorSpace::from),
            judge: self.engine.options.judge.name().to_owned(),
            judge_error: self.engine.judge_failure.last().map(|error| error.to_string()),
        })
    }

    /// The end of the log. Kept elsewhere, it lets [`verify_with`](Self::verify_with) prove that
    /// the log has only grown since.
    pub fn head(&self) -> Checkpoint {
        self.engine.storage.head()
    }

    /// Every source and label, in order of creation.
    ///
    /// # Errors
    /// When the store cannot be read.
    pub fn sources(&self) -> Result<Vec<SourceInfo>> {
        let serving = self.engine.serving()?;
        let (state, now) = (&serving.state, self.engine.now(&serving.state));
        let paths = |namespaces: &Option<Vec<NamespaceNo>>| {
            Some(
                namespaces
                    .as_ref()?
                    .iter()
                    .map(|namespace| state.namespaces.name(namespace.0).to_owned())
                    .collect(),
            )
        };
        let describe = |number| {
            let (source, grant) = (&state.sources[number], state.sources[number].grant.as_ref());
            SourceInfo {
                name: state.sources.name(number).to_owned(),
                parent: source.parent.map(|parent| state.sources.name(parent.0).to_owned()),
                tier: state.tier_of(SourceNo(number)),
                reads: grant.and_then(|grant| paths(&grant.reads)),
                writes: grant.and_then(|grant| paths(&grant.writes)),
                expires_at: grant.and_then(|grant| grant.expires_at),
                daily_writes: grant.and_then(|grant| grant.daily_writes),
                frozen: state.is_frozen(SourceNo(number), None),
                watched: false,
                revoked: state.is_revoked(SourceNo(number)),
            }
        };
        let mut sources: Vec<_> = (0..state.sources.len()).map(describe).collect();
        for (&tenant, conduct) in state.tenants.iter().flat_map(|(number, tenant)| {
            tenant.conduct.iter().map(move |conduct| (number, conduct))
        }) {
            let info = &mut sources[conduct.0.0 as usize];
            info.frozen |= state.is_frozen(*conduct.0, tenant);
            info.watched |= conduct.1.watched_until > now;
        }
        let mut numbers = 0..;
        sources.retain(|_| numbers.next().is_some_and(|number| state.sources.is_named(number)));
        Ok(sources)
    }

    /// The path of every namespace, sorted.
    ///
    /// # Errors
    /// When the store cannot be read.
    pub fn namespaces(&self) -> Result<Vec<String>> {
        let serving = self.engine.serving()?;
        let namespaces = &serving.state.namespaces;
        let mut paths: Vec<_> = (0..namespaces.len())
            .filter(|&number| namespaces.is_named(number))
            .map(|number| namespaces.name(number).to_owned())
            .collect();
        paths.sort();
        Ok(paths)
    }

    /// How far a tenant's usual content has moved between its last two baselines, as a share of
    /// a typical record's distance from the centre. `None` until it has had two.
    ///
    /// # Errors
    /// When the store cannot be read.
    pub fn baseline_drift(&self, tenant: &str) -> Result<Option<f32>> {
        let serving = self.engine.serving()?;
        self.engine.baselines.drift(&View::new(
            &self.engine.storage,
            &serving,
            serving.state.tenant_named(tenant),
        ))
    }
}
