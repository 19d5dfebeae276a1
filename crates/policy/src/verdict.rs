//! What the defenses conclude about one write or delete.

use vouchmem_types::Reason;

use crate::{Mode, Policy};

/// The findings of all defenses on one request. The mode decides what each finding costs.
#[derive(Debug, Clone)]
pub struct Verdict {
    mode: Mode,
    /// Whether the request waits for review.
    pub held: bool,
    /// Every finding, enforced or not.
    pub reasons: Vec<Reason>,
}

impl Verdict {
    /// A verdict with no findings yet.
    pub fn new(policy: &Policy) -> Self {
        Self { mode: policy.mode, held: false, reasons: Vec::new() }
    }

    /// Holds in every mode: the request is outside its grant.
    pub fn bar(&mut self, reason: Reason) {
        self.held = true;
        self.note(reason);
    }

    /// Holds unless the store only monitors.
    pub(crate) fn hold(&mut self, reason: Reason) {
        self.held |= self.mode != Mode::Monitor;
        self.note(reason);
    }

    /// Holds only if the store is strict.
    pub(crate) fn flag(&mut self, reason: Reason) {
        self.held |= self.mode == Mode::Strict;
        self.note(reason);
    }

    /// Never holds.
    pub(crate) fn note(&mut self, reason: Reason) {
        if !self.reasons.contains(&reason) {
            self.reasons.push(reason);
        }
    }
}
