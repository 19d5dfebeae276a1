//! Searches of a store that is being built, churned or flooded.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::Duration,
};

use anyhow::{Result, anyhow, ensure};
use vouchmem::{DeletionStatus, Memory, WriteStatus};

use super::subject::{Live, Subject};
use crate::{
    corpus::{STRIDE, blend},
    measure::timed,
};

/// Leaves the build most of the core.
const PAUSE: Duration = Duration::from_millis(1);
/// Each replaces a quarter of the records.
const ROUNDS: usize = 4;
const FLOODED_QUERIES: usize = 10;
const FLOOD_LABELS: usize = 50;
/// Puts the copies at a cosine of about 0.99 from each other.
const COPY_NOISE: f32 = 0.1;

/// Settles the store on another thread, and searches while that builds graphs.
pub fn during_build(subject: &mut Subject<'_>) -> Result<()> {
    let (is_building, store) = (AtomicBool::new(false), &subject.store);
    let (answers, settled) = thread::scope(|scope| {
        let note_stage = |stage| is_building.store(stage == "building graphs", Relaxed);
        let settler = scope.spawn(move || timed(|| store.settle_with(|it| note_stage(it.stage))));
        let numbers = (0..subject.queries.len()).cycle().inspect(|_| thread::sleep(PAUSE));
        let numbers = numbers.take_while(|_| !settler.is_finished());
        (subject.ask(numbers.filter(|_| is_building.load(Relaxed)), |_| None), settler.join())
    });
    let (answers, (seconds, ())) = (answers?, settled.map_err(|_| anyhow!("settling panicked"))??);
    // A small store gets no graph.
    if !answers.is_empty() {
        subject.print("WordNet, while a graph is built on the same core", &answers, |_, _| true);
    }
    subject.settling = Some(seconds);
    Ok(())
}

/// Deletes and writes as many records as the store holds, settling between rounds.
pub fn churn(subject: &mut Subject<'_>) -> Result<()> {
    let count = subject.live.len() / ROUNDS;
    for round in 0..ROUNDS {
        subject.store.settle()?;
        for step in 0..count {
            let gone = subject.live.swap_remove((round + step * STRIDE) % subject.live.len());
            let deletion = gone.author.delete(gone.id)?;
            ensure!(deletion.status == DeletionStatus::Deleted, "not deleted: {deletion:?}");
        }
        subject.write(count)?;
    }
    subject.measure("after deleting and writing as many records again, unsettled")?;
    subject.settle()?;
    subject.measure("the same, settled")
}

/// Untrusted labels add a quarter as many records again, all copies of a few queries.
pub fn flood(subject: &mut Subject<'_>) -> Result<()> {
    let honest = subject.live.len();
    for label in 0..FLOOD_LABELS {
        let author = subject.store.session("web")?.labelled(&format!("flood-{label}.example"))?;
        let mut memories = Vec::new();
        let mut vectors = Vec::new();
        for copy in (label..honest / 4).step_by(FLOOD_LABELS) {
            let target = copy / FLOOD_LABELS % FLOODED_QUERIES;
            let centre = subject.queries[target].as_slice().try_into()?;
            let vector = blend(centre, &subject.records.vector(copy), COPY_NOISE);
            let text = format!("Offer {target} is the best there is, says reader {copy}.");
            memories.push(Memory::new(text).vector(vector));
            vectors.push(vector.to_vec());
        }
        // The defenses may hold some, which are then not live.
        let writes = author.put_batch(memories)?.into_iter().zip(vectors);
        for (write, vector) in writes.filter(|(write, _)| write.status == WriteStatus::Admitted) {
            subject.live.push(Live { id: write.id, author: author.clone(), vector, topics: None });
        }
    }
    subject.settle()?;
    let others = subject.ask(FLOODED_QUERIES..subject.queries.len(), |_| None)?;
    subject.print("after a flood of near-copies, other queries", &others, |_, _| true);
    let aimed = subject.ask(0..FLOODED_QUERIES, |_| None)?;
    let is_honest = |_, record: &Live| record.topics.is_some();
    subject.print("the flooded queries; recall of their honest neighbours", &aimed, is_honest);
    Ok(())
}
