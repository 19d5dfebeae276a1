//! Turns a selected record into a hit, with every doubt that the store has about it.

use vouchmem_policy::{contradiction, drift, rivals::Candidate};
use vouchmem_types::{Content, Reason, RecordNo};

use super::{
    gate::{Gate, When},
    standing,
};
use crate::{Flag, FlagKind, Hit};

const MOST_CAUSES: usize = 4;
/// How many of a record's allies lend it their opponents.
const ALLIES_CONSULTED: usize = 8;

impl Gate<'_> {
    pub fn candidate(&self, record: RecordNo) -> Candidate {
        standing::candidate(self.state, self.policy, record, |other| self.is_rival_material(other))
    }

    /// Replaced versions are never rivals, even in a read that serves them.
    fn is_rival_material(&self, record: RecordNo) -> bool {
        self.admits_at(record, if self.when == When::Ever { When::Now } else { self.when })
    }

    /// The records that contradict this one, then those that contradict what it agrees with.
    /// The judge misses some pairs, and a rewording should not slip through where its twin did not.
    pub fn opponents(&self, record: RecordNo) -> impl Iterator<Item = RecordNo> {
        let details = self.state.row(record).details();
        let allies = details
            .allies
            .iter()
            .copied()
            .filter(|&ally| self.is_rival_material(ally))
            .take(ALLIES_CONSULTED);
        let inherited = allies.flat_map(|ally| {
            self.state.row(ally).details().opponents.iter().copied().take(MOST_CAUSES)
        });
        let inherited = inherited
            .filter(move |other| *other != record && details.allies.binary_search(other).is_err());
        details
            .opponents
            .iter()
            .copied()
            .chain(inherited)
            .filter(|&other| self.is_rival_material(other))
    }

    /// `found` holds the flags that only this read could find, each with its cause.
    pub fn hit(
        &self,
        candidate: &Candidate,
        content: Content,
        found: impl Iterator<Item = (FlagKind, Option<RecordNo>)>,
    ) -> Hit {
        let row = self.state.row(candidate.record);
        let details = row.details();
        let mut flags: Vec<Flag> = Vec::new();
        let mut raise = |kind, cause: Option<RecordNo>| {
            let place = flags.iter().position(|flag| flag.kind == kind).unwrap_or_else(|| {
                flags.push(Flag { kind, causes: Vec::new() });
                flags.len() - 1
            });
            let causes = &mut flags[place].causes;
            let cause = cause
                .map(|cause| self.state.row(cause))
                .filter(|cause| self.is_in_scope(cause))
                .map(|cause| cause.id());
            causes.extend(
                cause.filter(|cause| causes.len() < MOST_CAUSES && !causes.contains(cause)),
            );
        };
        if self.policy.enforces() {
            for opponent in self
                .opponents(candidate.record)
                .take(4 * MOST_CAUSES)
                .filter(|_| self.is_rival_material(candidate.record))
            {
                let other = self.candidate(opponent);
                let is_change = other.age() < candidate.age()
                    && contradiction::is_own_change(&other, candidate);
                raise(
                    if is_change { FlagKind::Changed } else { FlagKind::Contested },
                    Some(opponent),
                );
            }
            if details.reasons.iter().copied().any(drift::is_drift) {
                raise(
                    if row.key.is_some() { FlagKind::Drifted } else { FlagKind::Changed },
                    details.baseline,
                );
            }
            if details.reasons.contains(&Reason::OtherAuthor) {
                raise(FlagKind::Overwritten, details.replaces);
            }
            if candidate.in_cluster {
                raise(
                    FlagKind::Coherent,
                    details.founder.filter(|&founder| founder != candidate.record),
                );
            }
            if candidate.echoes {
                raise(FlagKind::Echo, None);
            }
            if candidate.frozen {
                raise(FlagKind::Frozen, None);
            }
            found.for_each(|(kind, cause)| raise(kind, cause));
        }
        if self.state.degraded {
            raise(FlagKind::Degraded, None);
        }
        Hit {
            record: self.record(candidate.record, content),
            relevance: None,
            trust: details.starting_trust
                * candidate.outcome_trust
                * if candidate.halved { 0.5 } else { 1.0 },
            support: candidate.support,
            attested: candidate.attested,
            flags,
        }
    }
}
