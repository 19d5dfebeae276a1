//! The second half of an erasure: getting the bytes out of every file.
//!
//! The log says when this is owed and when it is done, so an open finishes what a crash cut short.

use vouchmem_index::Index;
use vouchmem_types::{NamespaceNo, event::Purged};

use super::{Durability, Engine, indexes};
use crate::{Progress, Result};

/// How many records are indexed under one hold of the lock.
const RECORDS_PER_READ: usize = 256;

impl Engine {
    pub fn purge_if_owed(&self, progress: &mut dyn FnMut(Progress)) -> Result<()> {
        if self.serving()?.state.unpurged.is_none() {
            return Ok(());
        }
        let _files = self.derived_files.lock();
        self.baselines.clear();
        let tenants = self.serving()?.indexes.holding_erased.clone();
        tenants.into_iter().try_for_each(|tenant| self.reindex(tenant, progress))?;
        progress(Progress { stage: "rewriting files", done: 0, total: None });
        self.snapshot()?;
        self.storage.purge()?;
        self.commit(Durability::Lazy, |commit| commit.push(Purged {}))?;
        Ok(self.storage.mark()?)
    }

    /// Makes a tenant's index anew from storage, while the old one serves.
    fn reindex(&self, tenant: NamespaceNo, progress: &mut dyn FnMut(Progress)) -> Result<()> {
        let (mut index, mut broken) = (Index::new(self.options.index), Vec::new());
        loop {
            let serving = self.serving()?;
            let total = serving.state.tenants[&tenant].records.len();
            if total - index.len() <= RECORDS_PER_READ {
                break;
            }
            let state = &serving.state;
            broken.extend(indexes::fill(
                &mut index,
                &self.storage,
                state,
                tenant,
                RECORDS_PER_READ,
            )?);
            drop(serving);
            let (done, total) = (index.len() as u64, Some(total as u64));
            progress(Progress { stage: "rebuilding an index", done, total });
        }
        let mut guard = self.serving.write();
        let serving = &mut *guard;
        broken.extend(indexes::fill(
            &mut index,
            &self.storage,
            &serving.state,
            tenant,
            usize::MAX,
        )?);
        let old = serving.indexes.replace(&serving.state, tenant, index);
        drop((guard, old));
        self.record_damage(Vec::new(), &broken)
    }
}
