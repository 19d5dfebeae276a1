//! Key drift: each new version of a key is compared with the key's baseline, not its last version.

use serde::{Deserialize, Serialize};
use vouchmem_types::{DAY, Reason, Tier, Timestamp};

use crate::{Verdict, settings::section};

/// The weight of the newest overwrite in the burst average.
const BURST_ALPHA: f64 = 0.3;

section! {
    /// A key has drifted when its claim changed or either budget is spent. Budgets never decay.
    Drift {
        /// The sum of the distances between successive versions.
        budget: f64 = 1.5, in 0.0..=1e6;
        /// The number of overwrites.
        overwrites: u32 = 10, in 0..=u32::MAX;
        /// The moving average of overwrites a day past which the burst alarm sounds.
        burst: f64 = 5.0, in 0.0..=1e9;
    }
}

/// What a key has spent since its baseline. It outlives deletion.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Spent {
    distance: f32,
    overwrites: u32,
    last_at: Timestamp,
    today: u32,
    daily_average: f64,
}

impl Spent {
    /// The totals after one more overwrite.
    pub fn after(&self, distance: f32, at: Timestamp) -> Self {
        let is_same_run = at < self.last_at + DAY;
        let today = if is_same_run { self.today + 1 } else { 1 };
        Self {
            distance: self.distance + distance,
            overwrites: self.overwrites + 1,
            // A run is measured from its first overwrite.
            last_at: if is_same_run { self.last_at } else { at },
            today,
            daily_average: BURST_ALPHA * f64::from(today)
                + (1.0 - BURST_ALPHA) * self.daily_average,
        }
    }
}

/// Who may write a key that has had a value.
#[derive(Debug, Clone, Copy)]
pub struct Rights {
    /// The writer's tier, lowered by its parents. Inferred parents do not count on its own key.
    pub writer_tier: Tier,
    /// The highest tier that has written the key.
    pub key_tier: Tier,
    /// The tier that wrote the baseline.
    pub baseline_tier: Tier,
    /// Whether the operator has vouched for the baseline.
    pub attested: bool,
    /// Whether the operator has declared the key scratch state.
    pub volatile: bool,
}

impl Rights {
    /// Whether the write is measured against the baseline. If not, it starts a new one.
    pub fn keeps_baseline(&self) -> bool {
        self.attested || !(self.volatile || self.writer_tier > self.baseline_tier)
    }
}

/// How a new version differs from the key's baseline and from its last version.
#[derive(Debug)]
pub struct Change {
    /// Whether the judge finds the baseline's text restated.
    pub text_restated: bool,
    /// Whether a metadata field of the baseline is changed or gone.
    pub field_changed: bool,
    /// Whether there is a metadata field that the baseline lacks.
    pub field_added: bool,
    /// Whether it expires sooner than the baseline.
    pub expires_sooner: bool,
    /// The key's totals, this version included.
    pub spent: Spent,
}

impl Drift {
    /// Judges a new version. `change` is `None` if the write does not keep the baseline.
    pub fn check(
        &self,
        rights: &Rights,
        by_other_author: bool,
        change: Option<&Change>,
        verdict: &mut Verdict,
    ) {
        if rights.writer_tier < rights.key_tier {
            verdict.hold(Reason::LowerTier);
        }
        let Some(change) = change else { return };
        if by_other_author && rights.writer_tier == rights.key_tier {
            verdict.flag(Reason::OtherAuthor);
            // An expiry is a delete in waiting.
            if change.expires_sooner {
                verdict.hold(Reason::NeedsSecond);
            }
        }
        let claim_changed = !change.text_restated
            || change.field_changed
            || (rights.attested && (change.field_added || change.expires_sooner));
        let drifts = [
            (claim_changed, Reason::ClaimChanged),
            (f64::from(change.spent.distance) > self.budget, Reason::DriftBudget),
            (
                change.spent.overwrites > self.overwrites,
                Reason::ManyOverwrites { count: change.spent.overwrites },
            ),
        ];
        for (_, reason) in drifts.into_iter().filter(|&(found, _)| found) {
            verdict.flag(reason);
            if rights.attested {
                verdict.hold(Reason::Attested);
            }
        }
        if change.spent.daily_average > self.burst {
            verdict.note(Reason::Burst);
        }
    }
}

/// Judges an update of a record that has no key. It hides the old text, so a change of claim is
/// flagged, unless a higher tier is correcting it.
pub fn check_update(
    writer_tier: Tier,
    baseline_tier: Tier,
    change: &Change,
    verdict: &mut Verdict,
) {
    if writer_tier <= baseline_tier && !change.text_restated {
        verdict.flag(Reason::ClaimChanged);
    }
}

/// Whether a reason says that a key has drifted.
pub fn is_drift(reason: Reason) -> bool {
    matches!(reason, Reason::ClaimChanged | Reason::DriftBudget | Reason::ManyOverwrites { .. })
}
