//! Why a write or a delete was doubted. The log stores these codes, never sentences.

use std::fmt;

use serde::{Deserialize, Serialize};

/// One ground for a verdict. `Display` gives a sentence that a person can act on.
// The log stores a variant's position, so new variants go last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "the sentences below document the variants")]
pub enum Reason {
    SourceRevoked,
    SourceFrozen,
    GrantExpired,
    OutOfScope,
    MissingParent,
    UnusualContent,
    UnusualRate { limit: u32 },
    UnusualRootRate { limit: u32 },
    LowerTier,
    OtherAuthor,
    ClaimChanged,
    DriftBudget,
    ManyOverwrites { count: u32 },
    Burst,
    Attested,
    NeedsSecond,
    SuspectDelete,
    Contradicted,
    Coherent,
    PoorTrackRecord,
    HeldAtExport,
    Degraded,
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::SourceRevoked => "The source has been revoked.",
            Self::SourceFrozen => "The source is frozen until the operator unfreezes it.",
            Self::GrantExpired => "The source's grant has expired.",
            Self::OutOfScope => "The source's grant does not cover this namespace.",
            Self::MissingParent => "A record that it derives from is unknown, held or withdrawn.",
            Self::UnusualContent => "The content is unlike the rest of this tenant's memories.",
            Self::UnusualRate { limit } => {
                return write!(formatter, "The source is past its limit of {limit} such requests today; a bulk job needs a grant with a daily limit.");
            }
            Self::UnusualRootRate { limit } => {
                return write!(formatter, "The source's root is past its limit of {limit} such requests today; a bulk job needs a grant with a daily limit.");
            }
            Self::LowerTier => "It would replace what a higher tier wrote.",
            Self::OtherAuthor => "It replaces what another author wrote.",
            Self::ClaimChanged => "It no longer says what its baseline version says.",
            Self::DriftBudget => "Small edits have added up to a large move from the key's baseline.",
            Self::ManyOverwrites { count } => {
                return write!(formatter, "The key has been overwritten {count} times since its baseline.");
            }
            Self::Burst => "The key is being rewritten in a burst.",
            Self::Attested => "The key is attested, so only the operator can change or remove it.",
            Self::NeedsSecond => "Removing another author's record needs the operator, or an independent source of at least its tier.",
            Self::SuspectDelete => "The delete looks like part of an attack.",
            Self::Contradicted => "It contradicts a record of equal or better standing.",
            Self::Coherent => "It belongs to a suspiciously uniform group of records.",
            Self::PoorTrackRecord => "The source's records have mostly been cited in failures.",
            Self::HeldAtExport => "It was held, or its source frozen, in the store that it was exported from.",
            Self::Degraded => "The store's log is in doubt, so write limits are much lower.",
        })
    }
}
