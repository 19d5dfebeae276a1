//! Looking after a store: its state, its integrity, its copies and its vectors.

use std::path::PathBuf;

use vouchmem::{Checkpoint, Embedder, ModelError, Purpose, Verification};

use crate::{Error, ErrorKind, Result};

requests! {
    /// [`Store::status`](vouchmem::Store::status).
    Status {} -> vouchmem::Status = |job| Ok(job.store.status()?);

    /// [`Store::baseline_drift`](vouchmem::Store::baseline_drift).
    Drift {
        /// A top-level namespace.
        tenant: String,
    } -> Option<f32> = |job| Ok(job.store.baseline_drift(&tenant)?);

    /// [`Store::head`](vouchmem::Store::head), as text.
    Head {} -> String = |job| Ok(job.store.head().to_string());

    /// [`Store::contains`](vouchmem::Store::contains).
    Contains {
        /// What [`Head`] once gave.
        head: String,
    } -> bool = |job| Ok(job.store.contains(checkpoint(&head)?)?);

    /// [`Store::verify_with`](vouchmem::Store::verify_with).
    Verify {
        /// What [`Head`] once gave.
        against: Option<String>,
    } -> Verification = |job| {
        let against = against.as_deref().map(checkpoint).transpose()?;
        Ok(job.store.verify_with(against, job.progress())?)
    };

    /// [`Store::repair`](vouchmem::Store::repair).
    Repair {} -> () = |job| Ok(job.store.repair()?);

    /// [`Store::accept_damage`](vouchmem::Store::accept_damage).
    AcceptDamage {} -> () = |job| job.change(|| job.store.accept_damage());

    /// [`Store::backup_with`](vouchmem::Store::backup_with).
    Backup {
        /// The new directory. The path must be absolute, since the holder makes it.
        destination: PathBuf,
    } -> Verification = |job| {
        if destination.is_relative() {
            return Err(Error::new(ErrorKind::Invalid, "a backup's path must be absolute"));
        }
        Ok(job.store.backup_with(destination, job.progress())?)
    };

    /// [`Store::settle_with`](vouchmem::Store::settle_with).
    Settle {} -> () = |job| Ok(job.store.settle_with(job.progress())?);

    /// [`Store::build_graphs`](vouchmem::Store::build_graphs), then
    /// [`Store::settle_newest`](vouchmem::Store::settle_newest). It answers with how many records
    /// still wait for the judge.
    CatchUp {
        /// How many records to judge, at most.
        records: usize,
    } -> u64 = |job| {
        job.store.build_graphs(job.progress());
        job.judge(records);
        Ok(job.store.status()?.unjudged)
    };

    /// [`Store::reembed`](vouchmem::Store::reembed). It answers with the embedder's name.
    Reembed {
        /// What the holder finds the embedder by.
        model: String,
    } -> String = |job| {
        let refusal = "the program that holds the store chooses its own embedder: end it first";
        let find = job.desk.find_embedder.as_ref();
        let embedder = Found(find.ok_or_else(|| Error::new(ErrorKind::Unreachable, refusal))?(&model));
        let name = embedder.name().to_owned();
        job.store.reembed(embedder, job.progress())?;
        Ok(name)
    };
}

fn checkpoint(head: &str) -> Result<Checkpoint> {
    Ok(head.parse().map_err(vouchmem::Error::Parse)?)
}

struct Found(Box<dyn Embedder>);

impl Embedder for Found {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn embed(
        &self,
        texts: &[&str],
        purpose: Purpose,
    ) -> vouchmem::Result<Vec<Vec<f32>>, ModelError> {
        self.0.embed(texts, purpose)
    }
}
