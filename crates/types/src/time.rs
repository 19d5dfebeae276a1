//! Instants, and the clock that supplies them.

use std::{
    fmt,
    ops::{Add, Sub},
    str::FromStr,
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering},
    },
    time::Duration,
};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::ParseError;

/// One day.
pub const DAY: Duration = Duration::from_secs(86_400);

/// An instant, to the microsecond. Its text form is RFC 3339.
#[derive(Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(i64);

impl Timestamp {
    /// The last instant that can be written down, late in the year 9999.
    pub const MAX: Self = Self(253_402_207_200_000_000);
    const MIN: Self = Self(-62_167_219_200_000_000);

    /// The instant so many microseconds after the Unix epoch, kept within the years 0 to 9999.
    pub fn from_micros(micros: i64) -> Self {
        Self(micros).clamp(Self::MIN, Self::MAX)
    }

    /// Microseconds since the Unix epoch.
    pub fn as_micros(self) -> i64 {
        self.0
    }

    /// Whole UTC days since the Unix epoch.
    pub fn day(self) -> i32 {
        self.0.div_euclid(micros(DAY)) as i32
    }

    /// The UTC date in words, such as "8 May 2023".
    pub fn date_in_words(self) -> String {
        self.to_jiff().strftime("%-d %B %Y").to_string()
    }

    fn to_jiff(self) -> jiff::Timestamp {
        jiff::Timestamp::from_microsecond(self.0).expect("every constructor clamps to jiff's range")
    }
}

fn micros(duration: Duration) -> i64 {
    duration.as_micros().try_into().unwrap_or(i64::MAX)
}

impl Add<Duration> for Timestamp {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self::from_micros(self.0.saturating_add(micros(duration)))
    }
}

impl Sub<Duration> for Timestamp {
    type Output = Self;

    fn sub(self, duration: Duration) -> Self {
        Self::from_micros(self.0.saturating_sub(micros(duration)))
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_jiff().fmt(formatter)
    }
}

impl fmt::Debug for Timestamp {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

/// Reads a time with an offset, or a date as its midnight in UTC. A time with no offset names
/// no instant, and is refused.
impl FromStr for Timestamp {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let instant = match text.len() {
            _ if text.as_bytes().get(4) != Some(&b'-') => None,
            10 => format!("{text}T00:00:00Z").parse::<jiff::Timestamp>().ok(),
            _ => text.parse().ok(),
        };
        instant.map(|instant| Self::from_micros(instant.as_microsecond())).ok_or_else(|| {
            ParseError::new(
                text,
                "an instant",
                "2026-03-01T09:30:00Z, with Z or an offset, or 2026-03-01",
            )
        })
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            self.0.serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
        } else {
            i64::deserialize(deserializer).map(Self::from_micros)
        }
    }
}

/// Tells the store the time.
pub trait Clock: Send + Sync {
    /// The present instant. It may jump back; the log's time never does.
    fn now(&self) -> Timestamp;
}

/// The system's clock.
#[derive(Debug, Default, Clone, Copy)]
pub struct SystemClock;

impl Clock for SystemClock {
    fn now(&self) -> Timestamp {
        Timestamp::from_micros(jiff::Timestamp::now().as_microsecond())
    }
}

/// A clock that moves only when told to. Clones share one time.
#[derive(Debug, Default, Clone)]
pub struct ManualClock(Arc<AtomicI64>);

impl ManualClock {
    /// A clock that stands at `start`.
    pub fn new(start: Timestamp) -> Self {
        Self(Arc::new(AtomicI64::new(start.0)))
    }

    /// Moves the clock to `now`.
    pub fn set(&self, now: Timestamp) {
        self.0.store(now.0, Ordering::Relaxed);
    }

    /// Moves the clock forward.
    pub fn advance(&self, by: Duration) {
        self.set(self.now() + by);
    }
}

impl Clock for ManualClock {
    fn now(&self) -> Timestamp {
        Timestamp(self.0.load(Ordering::Relaxed))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_name_the_same_instant() {
        let utc: Timestamp = "2026-03-01T00:00:00Z".parse().unwrap();
        assert_eq!("2026-03-01T02:00:00+02:00".parse(), Ok(utc));
        assert_eq!("2026-03-01".parse(), Ok(utc));
        assert_eq!(utc.date_in_words(), "1 March 2026");
    }

    #[test]
    fn a_local_time_is_refused() {
        assert!("2026-03-01T09:30:00".parse::<Timestamp>().is_err());
    }

    #[test]
    fn arithmetic_stays_printable() {
        assert_eq!((Timestamp::default() + Duration::MAX).to_string(), "9999-12-30T22:00:00Z");
        assert_eq!((Timestamp::default() - Duration::MAX).to_string(), "0000-01-01T00:00:00Z");
    }
}
