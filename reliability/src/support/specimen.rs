//! A small store with every kind of state in it.

use std::{path::Path, time::Duration};

use vouchmem::{
    ClaimJudge, Erasure, Grant, Judge, ManualClock, Memory, ModelError, Options, Outcome, Pair,
    Policy, Relation, Result, Revocation, Store, Tier,
};

use crate::{ToyEmbedder, note};

/// With vectors this long, [`BASE_RECORDS`] are enough to give the index files of its own.
const DIMENSIONS: usize = 1021;
pub const BASE_RECORDS: u32 = 130;

/// Answers as if it had to ask a model, so that the store keeps its verdicts of "unrelated".
struct UnscreenedJudge;

impl Judge for UnscreenedJudge {
    fn name(&self) -> &str {
        "unscreened"
    }

    fn compare(&self, pair: Pair<'_>) -> Result<Relation, ModelError> {
        ClaimJudge.compare(pair)
    }

    fn restates(&self, pair: Pair<'_>) -> Result<bool, ModelError> {
        ClaimJudge.restates(pair)
    }
}

/// The clock stands still, so that no daily limit starts afresh in the middle of a trial.
pub fn options() -> Options {
    Store::options()
        .clock(ManualClock::new("2026-03-02T09:00:00Z".parse().expect("a valid time")))
        .embedder(ToyEmbedder::new("toy", DIMENSIONS))
        .judge(UnscreenedJudge)
        .segment_size(16)
        .background_work(false)
}

/// Gives a store held, released, rejected, replaced, deleted, expiring, contested, frozen and revoked
/// records, under names that end in `batch`. Every text has the word "account".
fn fill_with_every_state(store: &Store, batch: usize) -> Result<()> {
    let named = |name: &str| format!("{name}{batch}");
    let text = |number| format!("{} account", note(10_000 + 100 * batch + number));
    let fact = |number: u32| format!("Refunds of branch {batch} go to account {number}.");
    let granted = |name| {
        store.grant(Grant::new(named(name), Tier::Standard).daily_writes(50))?;
        store.session(&named(name))
    };
    let (user, page) =
        (store.session("user")?, store.session("outside")?.labelled(&named("page"))?);
    let (frozen, revoked, rival) = (granted("frozen")?, granted("revoked")?, granted("rival")?);
    let mut policy = Policy::default();
    policy.rate.floor += batch as u32 + 1;
    // Otherwise the first reads after a repair, which forgets verdicts, would leave hits unjudged.
    policy.contradiction.model_calls = 10_000;
    store.set_policy(&policy)?;

    let (rule, scratch) = (named("rule"), named("scratch"));
    user.put(Memory::new(fact(1111)).key(&rule).meta("kind", "rule"))?;
    store.attest(&rule)?;
    page.put(Memory::new(fact(6666)).key(&rule))?;
    store.reject([page.put(Memory::new(fact(7777)).key(&rule))?.id])?;
    rival.put(fact(2222))?;
    user.put(Memory::new(text(0)).key(&scratch))?;
    user.put(Memory::new(text(1)).key(&scratch).meta("year", 2026))?;
    store.release([page.put(Memory::new(text(2)).key(&scratch))?.id])?;
    store.set_volatile("default", &scratch, true)?;

    let (parent, restored) = (user.put(text(3))?.id, user.put(text(4))?.id);
    store.session("agent")?.put(Memory::new(text(5)).derived_from([parent]))?;
    rival.delete(parent)?;
    user.delete(restored)?;
    user.undelete(restored)?;
    user.delete(user.put(text(6))?.id)?;
    user.put(Memory::new(text(7)).ttl(Duration::from_secs(3600)))?;
    user.within(&named("tenant"))?.put(text(8))?;

    frozen.put(text(9))?;
    store.freeze(&named("frozen"))?;
    frozen.put(text(10))?;
    revoked.put(text(11))?;
    store.revoke(Revocation::new(named("revoked")))?;

    let reader = store.session("agent")?;
    let recall = reader.search(text(3))?;
    reader.report(&recall, Outcome::Success, &[recall.hits[0].id])?;
    store.settle_newest(usize::MAX)
}

/// Makes a store at `path` that has graphs, index files and a snapshot, and each kind of state both
/// before and after that snapshot. Erased and expired records are only before it.
pub fn make_specimen(options: &Options, path: &Path) -> Result<()> {
    let clock = ManualClock::new("2026-03-01T09:00:00Z".parse()?);
    let store = options.clone().clock(clock).open(path)?;
    store.session("user")?.put_batch((0..BASE_RECORDS as usize).map(note))?;
    fill_with_every_state(&store, 0)?;
    store.session("user")?.within("erased")?.put(Memory::new("An erased account.").key("gone"))?;
    drop(store);

    let store = options.open(path)?;
    store.erase(Erasure::namespace("erased"))?;
    store.settle()?;
    fill_with_every_state(&store, 1)
}
