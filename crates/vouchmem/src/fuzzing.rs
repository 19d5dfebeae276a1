//! The fuzzer's way past the chain's hashes.

use vouchmem_types::event::{Entry, Event};

use crate::state::State;

/// Applies entries as an open would, had the chain vouched for them.
pub fn replay_for_fuzzing<'a>(entries: impl Iterator<Item = &'a Entry>) {
    let mut state = State::default();
    for (sequence, entry) in (0_u64..).zip(entries) {
        let name = matches!(entry.event, Event::Name(_)).then(|| sequence.to_string());
        _ = state.apply(sequence, entry, name);
    }
}
