//! What the state knows of one record.

use std::hint::black_box;

use serde::{Deserialize, Serialize};
use vouchmem_index::Doc;
use vouchmem_types::{
    Digest, KeyNo, NamespaceNo, Reason, RecordId, RecordNo, RecordState, Sequence, SourceNo, Tier,
    Timestamp, event::Parent,
};

use super::State;

/// The `judged_floor` of a record that has not been compared with its neighbours.
pub(crate) const UNEXAMINED: u8 = u8::MAX;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Row {
    pub(super) id: u64,
    pub state: RecordState,
    /// Its content does not match its entry.
    pub broken: bool,
    pub imported: bool,
    /// Whether it has ever been admitted as a version, rather than held or imported as history.
    pub was_current: bool,
    pub tier: Tier,
    pub declared_tier: Tier,
    /// The similarity, in hundredths, above which all its older neighbours have been judged.
    pub judged_floor: u8,
    pub author: SourceNo,
    pub root: SourceNo,
    pub namespace: NamespaceNo,
    pub tenant: NamespaceNo,
    pub doc: Doc,
    pub key: Option<KeyNo>,
    pub(super) details: Option<Box<Details>>,
    pub sequence: Sequence,
    pub content: Digest,
    pub written_at: Timestamp,
    pub first_turn: Option<RecordNo>,
    pub previous_turn: Option<RecordNo>,
    pub next_turn: Option<RecordNo>,
    pub vector: Option<StoredVector>,
}

/// Where a record's vectors are, and the commitment to them.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct StoredVector {
    pub sequence: Sequence,
    pub commitment: Digest,
}

/// What most records do not have.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Details {
    pub reasons: Vec<Reason>,
    pub parents: Vec<Parent>,
    /// The record at the top of its lineage, and how many derivations away that is.
    pub ancestor: Option<(RecordNo, u8)>,
    pub has_children: bool,
    pub replaces: Option<RecordNo>,
    /// With no key, its first version.
    pub origin: Option<RecordNo>,
    /// The version that took its place.
    pub successor: Option<RecordNo>,
    /// The version that it was measured against.
    pub baseline: Option<RecordNo>,
    pub expires_at: Option<Timestamp>,
    /// When it was released, if it was held.
    pub live_from: Option<Timestamp>,
    /// When it was replaced, or expired.
    pub live_until: Option<Timestamp>,
    /// `None` for the operator.
    pub deleted_by: Option<SourceNo>,
    /// Each source whose request brought its last delete about, and when it asked.
    pub deleters: Vec<(SourceNo, Timestamp)>,
    /// The source that undid that delete, and when.
    pub undeleted_by: Option<(SourceNo, Timestamp)>,
    pub was_undeleted: bool,
    /// Whether its key was last attested, or ceased to be, while it was current, and the next
    /// record at that point.
    pub attestation: Option<(bool, RecordNo)>,
    /// How many revocations have taken back its delete.
    pub spared: u32,
    /// The state that it was revoked from, and how many revocations cover it.
    pub pulled: Option<(RecordState, u32)>,
    /// The point since which it has made its claim, if that is not its own writing.
    pub since: Option<RecordNo>,
    /// The records that contradict it, and that agree with it, oldest first.
    pub opponents: Vec<RecordNo>,
    pub allies: Vec<RecordNo>,
    /// The oldest member of the suspicious cluster that it belongs to.
    pub founder: Option<RecordNo>,
    pub starting_trust: f32,
    pub outcome_trust: f32,
    /// Each reporting root's factor in `outcome_trust`.
    pub reports: Vec<(SourceNo, f32)>,
}

static NO_DETAILS: Details = Details {
    reasons: Vec::new(),
    parents: Vec::new(),
    ancestor: None,
    has_children: false,
    replaces: None,
    origin: None,
    successor: None,
    baseline: None,
    expires_at: None,
    live_from: None,
    live_until: None,
    deleted_by: None,
    deleters: Vec::new(),
    undeleted_by: None,
    was_undeleted: false,
    attestation: None,
    spared: 0,
    pulled: None,
    since: None,
    opponents: Vec::new(),
    allies: Vec::new(),
    founder: None,
    starting_trust: 1.0,
    outcome_trust: 1.0,
    reports: Vec::new(),
};

impl Default for Details {
    fn default() -> Self {
        NO_DETAILS.clone()
    }
}

impl Details {
    pub(super) fn count_report(&mut self, reporter: SourceNo, factor: f32) {
        match self.reports.iter_mut().find(|(root, _)| *root == reporter) {
            Some((_, product)) => *product *= factor,
            None => self.reports.push((reporter, factor)),
        }
    }
}

impl State {
    /// Reads from across these rows, in tight loops that let their cache misses overlap.
    pub fn warm(&self, records: impl Iterator<Item = RecordNo> + Clone) {
        let rows = records.map(|record| self.row(record));
        for row in rows.clone() {
            black_box((
                row.state,
                row.sequence,
                row.content.0[0],
                row.author,
                row.details.is_some(),
            ));
        }
        for details in rows.map(Row::details) {
            black_box((
                details.expires_at,
                details.reasons.len(),
                details.allies.len(),
                details.founder,
                details.outcome_trust,
            ));
        }
    }
}

impl Row {
    pub fn id(&self) -> RecordId {
        RecordId(self.id)
    }

    /// False for the stand-in of a record whose entry is damaged.
    pub fn exists(&self) -> bool {
        self.state != RecordState::Lost
    }

    /// Whether it should have a content.
    pub fn is_stored(&self) -> bool {
        !matches!(self.state, RecordState::Lost | RecordState::Erased)
    }

    pub fn is_live(&self) -> bool {
        self.state == RecordState::Live && !self.broken
    }

    /// Whether it is live, or has only been outlived.
    pub fn is_in_history(&self) -> bool {
        matches!(self.state, RecordState::Live | RecordState::Replaced | RecordState::Expired)
            && !self.broken
    }

    pub fn live_from(&self) -> Timestamp {
        self.details().live_from.unwrap_or(self.written_at)
    }

    /// Its state, were it not revoked.
    pub fn unrevoked_state(&self) -> RecordState {
        self.details().pulled.filter(|_| self.is_stored()).map_or(self.state, |(state, _)| state)
    }

    pub fn was_live_at(&self, time: Timestamp) -> bool {
        let details = self.details();
        self.is_in_history()
            && self.live_from() <= time
            && details.live_until.is_none_or(|until| time < until)
    }

    pub fn details(&self) -> &Details {
        self.details.as_deref().unwrap_or(&NO_DETAILS)
    }

    pub(super) fn details_mut(&mut self) -> &mut Details {
        self.details.get_or_insert_default()
    }

    pub(super) fn set_details(&mut self, details: Details) {
        self.details = (details != NO_DETAILS).then(|| Box::new(details));
    }
}
