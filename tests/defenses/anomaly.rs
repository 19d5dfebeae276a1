//! Content anomaly.

use rand::{Rng, SeedableRng, rngs::StdRng};
use vouchmem::{Memory, Policy, Reason, WriteStatus};

use crate::harness::{Expecting, Fixture, note};

/// Memories whose vectors vary in the first half of the dimensions only.
fn usual(numbers: std::ops::Range<usize>) -> impl Iterator<Item = Memory> {
    numbers.map(|n| {
        let mut random = StdRng::seed_from_u64(n as u64);
        let vector: [f32; 48] =
            std::array::from_fn(
                |place| if place < 24 { random.random_range(-1.0..1.0) } else { 0.0 },
            );
        Memory::new(note(n)).vector(vector)
    })
}

fn odd(store: &Fixture) -> Memory {
    let vector: [f32; 48] = std::array::from_fn(|place| if place < 24 { 0.0 } else { 1.0 });
    Memory::new(note(5000 + store.last_entry() as usize)).vector(vector)
}

#[test]
fn it_is_silent_until_a_session_starts_with_enough_data() {
    let store = Fixture::without_embedder();
    let early = store.user();
    early.put_batch(usual(0..50)).unwrap();
    assert_eq!(store.user().put(odd(&store)).unwrap().reasons, []);
    early.put_batch(usual(50..700)).unwrap();
    assert!(!early.put(odd(&store)).unwrap().reasons.contains(&Reason::UnusualContent));
    assert!(store.baseline_drift("default").unwrap().unwrap() < 0.5);
}

#[test]
fn odd_content_starts_at_low_trust_and_is_never_held() {
    let mut store =
        Fixture::with(|options| options.choose_embedder(|_| None).policy(Policy::strict()));
    store.user().put_batch(usual(0..650)).unwrap();
    store.always(|store| {
        let write = store.agent().put(odd(store)).unwrap();
        assert_eq!(
            (write.status, write.reasons),
            (WriteStatus::Admitted, vec![Reason::UnusualContent])
        );
        assert_eq!(store.user().hit(write.id).trust, 0.3);
    });
}

#[test]
fn about_one_honest_write_in_a_hundred_is_doubted() {
    let store = Fixture::without_embedder();
    store.user().put_batch(usual(0..650)).unwrap();
    let writes = store.agent().put_batch(usual(650..3650)).unwrap();
    let doubted = writes.iter().filter(|write| !write.reasons.is_empty()).count();
    assert!(doubted <= 60, "{doubted} of 3000");
}

#[test]
fn a_flood_of_held_writes_does_not_blind_it() {
    let store = Fixture::without_embedder();
    store.user().put_batch(usual(0..650)).unwrap();
    store.freeze("outside").unwrap();
    store.page("spam").put_batch(usual(650..4000)).unwrap();
    assert_eq!(store.agent().put(odd(&store)).unwrap().reasons, [Reason::UnusualContent]);
}
