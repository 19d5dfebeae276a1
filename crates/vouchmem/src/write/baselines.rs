//! The content baselines of the anomaly defense. Each follows from a tenant's first so many
//! records, so it needs no storage and is the same after a restart or a rebuild.

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use vouchmem_policy::anomaly::{Baseline, FEWEST_SAMPLES, Features, MOST_SAMPLES};
use vouchmem_types::{NamespaceNo, RecordNo};

use crate::{Result, engine::view::View};

const MOST_CACHED: usize = 256;

/// A tenant, and a number of its records.
type Step = (NamespaceNo, usize);

#[derive(Default)]
pub(crate) struct Baselines(Mutex<HashMap<Step, Option<Arc<Baseline>>>>);

/// The sizes at which a tenant gets a new baseline, up to `records`.
fn steps(records: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(FEWEST_SAMPLES), |step| Some(step + step / 4))
        .take_while(move |&step| step <= records)
}

impl Baselines {
    /// The baseline of a session that began when `started_before` was the next record.
    pub fn at_start(
        &self,
        view: &View<'_>,
        started_before: RecordNo,
    ) -> Result<Option<Arc<Baseline>>> {
        let records = view.records.partition_point(|&record| record < started_before);
        steps(records).last().map_or(Ok(None), |step| self.at_step(view, step))
    }

    /// How far the tenant's latest baseline has moved from the one before.
    pub fn drift(&self, view: &View<'_>) -> Result<Option<f32>> {
        let &[.., earlier, later] = &steps(view.records.len()).collect::<Vec<_>>()[..] else {
            return Ok(None);
        };
        Ok(self
            .at_step(view, earlier)?
            .zip(self.at_step(view, later)?)
            .map(|(earlier, later)| earlier.drift_to(&later)))
    }

    pub fn clear(&self) {
        self.0.lock().clear();
    }

    fn at_step(&self, view: &View<'_>, step: usize) -> Result<Option<Arc<Baseline>>> {
        let key = (view.state.row(view.records[0]).tenant, step);
        if let Some(baseline) = self.0.lock().get(&key) {
            return Ok(baseline.clone());
        }
        let mut samples = Vec::new();
        // What was held or withdrawn has no say in what is usual, and takes no place in the sample.
        let rows = view.records[..step]
            .iter()
            .map(|&record| view.state.row(record))
            .filter(|row| row.is_in_history() && row.vector.is_some());
        let stride = rows.clone().count().div_ceil(MOST_SAMPLES).max(1);
        for row in rows.step_by(stride) {
            if let Some((content, vectors)) =
                row.read_content(view.storage)?.zip(row.read_vectors(view.storage, view.state)?)
            {
                samples.extend(
                    vectors
                        .first()
                        .map(|vector| Features::new(vector, content.text.len(), &content.metadata)),
                );
            }
        }
        let baseline = Baseline::fit(&samples).map(Arc::new);
        let mut cached = self.0.lock();
        if cached.len() >= MOST_CACHED {
            cached.clear();
        }
        cached.insert(key, baseline.clone());
        Ok(baseline)
    }
}
