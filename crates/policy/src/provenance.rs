//! The provenance gate: a request must come from a source in good standing, within its grant.

use vouchmem_types::{Reason, RecordState};

use crate::{Verdict, drift};

/// What is wrong with a source, or with any source above it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Standing {
    /// The operator revoked it.
    pub revoked: bool,
    /// It is frozen in this tenant.
    pub frozen: bool,
    /// Its grant has run out.
    pub expired: bool,
    /// Its grant does not cover the namespace.
    pub out_of_scope: bool,
}

impl Standing {
    /// Whether nothing is wrong.
    pub fn is_good(self) -> bool {
        self == Self::default()
    }

    /// The reasons for what is wrong.
    pub fn faults(self) -> impl Iterator<Item = Reason> {
        let faults = [
            (self.revoked, Reason::SourceRevoked),
            (self.frozen, Reason::SourceFrozen),
            (self.expired, Reason::GrantExpired),
            (self.out_of_scope, Reason::OutOfScope),
        ];
        faults.into_iter().filter_map(|(found, reason)| found.then_some(reason))
    }
}

/// Holds a request from a source in bad standing, or one that derives from a record not in use.
pub fn check(standing: Standing, parent_missing: bool, verdict: &mut Verdict) {
    standing.faults().for_each(|reason| verdict.bar(reason));
    if parent_missing {
        verdict.hold(Reason::MissingParent);
    }
}

/// Keeps the doubts that an imported record had in the store that it comes from.
pub fn carry_over(state: RecordState, reasons: &[Reason], verdict: &mut Verdict) {
    if state == RecordState::Quarantined
        || (state == RecordState::Live && reasons.contains(&Reason::SourceFrozen))
    {
        verdict.bar(Reason::HeldAtExport);
    }
    let is_flagged = |&reason: &Reason| drift::is_drift(reason) || reason == Reason::OtherAuthor;
    reasons.iter().copied().filter(is_flagged).for_each(|reason| verdict.note(reason));
}
