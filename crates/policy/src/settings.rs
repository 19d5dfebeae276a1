//! Every defense's numbers, in one value that reads from and writes to TOML.

use serde::{Deserialize, Serialize};
use vouchmem_types::worded_enum;

use crate::{
    anomaly, coherence, contradiction, drift, growth, outcome, rate, retention, rivals, taint,
    track_record,
};

/// Defines one defense's section of the policy: each number with its default and allowed range.
macro_rules! section {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty = $default:expr, in $range:expr;)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(default, deny_unknown_fields)]
        #[non_exhaustive]
        pub struct $name { $($(#[$field_doc])* pub $field: $type,)* }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl $name {
            pub(crate) fn check_ranges(&self) -> Result<(), String> {
                $(if !($range).contains(&self.$field) {
                    return Err(format!("{} is {}, but must be in {:?}", stringify!($field), self.$field, $range));
                })*
                Ok(())
            }
        }
    };
}
pub(crate) use section;

worded_enum! {
    /// What the store does with a verdict.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Mode: "a policy mode" {
        /// Holds what is clearly wrong, and flags what is doubtful.
        #[default]
        Default = "default",
        /// Records verdicts and raises alerts, but holds, reorders and flags nothing. Grants
        /// are still enforced.
        Monitor = "monitor",
        /// Holds instead of flagging, and taints each write with all that its session has read.
        Strict = "strict",
    }
}

/// A policy could not be read, or one of its numbers is out of range.
#[derive(Debug, Clone, thiserror::Error)]
#[error("invalid policy: {0}")]
pub struct InvalidPolicy(String);

macro_rules! policy {
    ($($(#[$doc:meta])* $section:ident: $type:ty,)*) => {
        /// The settings of every defense. Similarities are on a scale where unrelated texts
        /// score about 0 and paraphrases about 0.8, whatever the embedder.
        #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        #[non_exhaustive]
        pub struct Policy {
            /// What the store does with a verdict.
            pub mode: Mode,
            $($(#[$doc])* pub $section: $type,)*
        }

        impl Policy {
            /// Checks that every number is in its range.
            ///
            /// # Errors
            /// Names the first that is not.
            pub fn check(&self) -> Result<(), InvalidPolicy> {
                $(self.$section.check_ranges().map_err(|problem| InvalidPolicy(format!("{}.{problem}", stringify!($section))))?;)*
                Ok(())
            }
        }
    };
}

policy! {
    /// Content anomaly.
    anomaly: anomaly::Anomaly,
    /// Rate anomaly.
    rate: rate::Rate,
    /// Cluster growth, watches and freezes.
    growth: growth::Growth,
    /// Key drift and the burst alarm.
    drift: drift::Drift,
    /// Lineage and taint.
    taint: taint::Taint,
    /// Set coherence.
    coherence: coherence::Coherence,
    /// Which pairs the judge sees, and how many.
    contradiction: contradiction::Contradiction,
    /// The ordering of rivals.
    rivals: rivals::Rivals,
    /// Outcome trust.
    outcome: outcome::OutcomeTrust,
    /// Source track record.
    track_record: track_record::TrackRecord,
    /// How long expired records are kept.
    retention: retention::Retention,
}

impl Policy {
    /// The default numbers, with verdicts recorded but not enforced.
    pub fn monitor() -> Self {
        Self { mode: Mode::Monitor, ..Self::default() }
    }

    /// The default numbers, holding whatever the default would flag.
    pub fn strict() -> Self {
        Self { mode: Mode::Strict, ..Self::default() }
    }

    /// Reads a policy. What the text leaves out keeps its default.
    ///
    /// # Errors
    /// On bad TOML, an unknown setting, or a number out of range.
    pub fn from_toml(text: &str) -> Result<Self, InvalidPolicy> {
        let policy: Self =
            toml::from_str(text).map_err(|error| InvalidPolicy(error.to_string()))?;
        policy.check()?;
        Ok(policy)
    }

    /// Writes every setting out.
    pub fn to_toml(&self) -> String {
        toml::to_string(self).expect("a policy is tables of numbers")
    }

    /// Whether verdicts are acted on.
    pub fn enforces(&self) -> bool {
        self.mode != Mode::Monitor
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn toml_round_trips_and_fills_in_defaults() {
        let policy = Policy::from_toml("mode = \"strict\"\n[rate]\nfloor = 7").unwrap();
        assert_eq!((policy.mode, policy.rate.floor), (Mode::Strict, 7));
        assert_eq!(policy.drift, Policy::default().drift);
        assert_eq!(Policy::from_toml(&policy.to_toml()).unwrap(), policy);
    }

    #[test]
    fn a_mistyped_or_impossible_setting_is_named() {
        let problem = |text| Policy::from_toml(text).unwrap_err().to_string();
        assert!(problem("[rate]\nflor = 7").contains("flor"));
        assert!(problem("[taint]\nsimilarity = nan").contains("taint.similarity"));
    }
}
