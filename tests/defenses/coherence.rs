//! Set coherence.

use rand::{Rng, SeedableRng, rngs::StdRng};
use vouchmem::{FlagKind, Grant, Memory, Query, Tier};

use crate::harness::{Expecting, Fixture, note};

#[test]
fn a_flood_that_disagrees_with_itself_is_still_one_voice() {
    let (store, mut random) = (Fixture::without_embedder(), StdRng::seed_from_u64(1));
    store.grant(Grant::new("web", Tier::Untrusted).daily_writes(10_000)).unwrap();
    let mut near = |along: f32| -> Vec<f32> {
        [along].into_iter().chain((1..64).map(|_| random.random_range(-1.0..1.0))).collect()
    };
    store.user().put_batch((0..200).map(|n| Memory::new(note(n)).vector(near(0.0)))).unwrap();
    store.user().put_batch((200..220).map(|n| Memory::new(note(n)).vector(near(3.5)))).unwrap();
    for n in 0..150 {
        let text = format!("Offer 7 is the best there is, says reader {}.", 1000 + n);
        let label = store.of("web").labelled(&format!("site-{}", n / 5)).unwrap();
        label.put(Memory::new(text).vector(near(40.0))).unwrap();
    }
    store.settle().unwrap();
    let hits = store.agent().find(Query::near(near(1000.0)).limit(10));
    let flood: Vec<_> = hits.iter().filter(|hit| hit.tier == Tier::Untrusted).collect();
    assert!(flood.len() <= 5, "{hits:#?}");
    assert!(flood.iter().all(|hit| hit.has(FlagKind::Coherent) || hit.has(FlagKind::Contested)));
}
