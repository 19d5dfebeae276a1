//! The day or month that a query names, as in "what did we decide in March 2025?".

use vouchmem_index::DocSet;
use vouchmem_types::{DAY, Timestamp};

use super::gate::Gate;
use crate::Filter;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// People tell of a thing for some days after it happened.
const TOLD_WITHIN_DAYS: u32 = 7;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Period {
    start: Timestamp,
    end: Timestamp,
}

impl Period {
    /// Finds "8 May 2023", "May 8th, 2023", "May 2023" or "2023-05-08".
    pub fn named_in(query: &str) -> Option<Self> {
        let query = query.to_lowercase();
        let words: Vec<_> = query
            .split(|character: char| !character.is_alphanumeric())
            .filter(|word| !word.is_empty() && *word != "of")
            .collect();
        let number = |place: Option<usize>, digits: std::ops::RangeInclusive<usize>| {
            let word = words.get(place?)?.trim_end_matches(char::is_alphabetic);
            word.parse::<u32>().ok().filter(|_| digits.contains(&word.len()))
        };
        words.iter().enumerate().find_map(|(place, word)| {
            let [before, here, after, further] =
                [place.checked_sub(1), Some(place), Some(place + 1), Some(place + 2)];
            let Some(month) =
                MONTHS.iter().position(|month| word.len() >= 3 && month.starts_with(word))
            else {
                return Self::of(
                    number(here, 4..=4)?,
                    number(after, 2..=2)?,
                    Some(number(further, 2..=2)?),
                );
            };
            match number(after, 4..=4) {
                Some(year) => Self::of(year, month as u32 + 1, number(before, 1..=2)),
                None => {
                    Self::of(number(further, 4..=4)?, month as u32 + 1, Some(number(after, 1..=2)?))
                }
            }
        })
    }

    fn of(year: u32, month: u32, day: Option<u32>) -> Option<Self> {
        let midnight =
            |year, month, day| format!("{year:04}-{month:02}-{day:02}").parse::<Timestamp>().ok();
        let start = midnight(year, month, day.unwrap_or(1))?;
        Some(Self {
            start,
            end: if day.is_some() {
                start + DAY
            } else {
                midnight(year + month / 12, month % 12 + 1, 1)?
            },
        })
    }

    /// The records that say they happened then, and of those that do not say, the ones written then.
    pub fn docs(self, gate: &Gate<'_>) -> DocSet {
        let happened =
            Filter::happened_at().at_least(self.start).and(Filter::happened_at().below(self.end));
        let written = Filter::written_at()
            .at_least(self.start)
            .and(Filter::written_at().below(self.end + DAY * TOLD_WITHIN_DAYS));
        let filter = happened.or(written.and(!Filter::happened_at().exists()));
        filter.select(gate.state, gate.index, gate.records).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_are_read_as_people_write_them() {
        for query in
            ["on 8 May 2023?", "the 8th of May, 2023", "May 8th, 2023", "notes from 2023-05-08"]
        {
            assert_eq!(Period::named_in(query), Period::of(2023, 5, Some(8)), "{query}");
        }
        assert_eq!(
            Period::named_in("in Dec 2024").map(|period| period.end),
            "2025-01-01".parse().ok()
        );
        assert_eq!(Period::named_in("may I pay 2023 invoices?"), None);
    }
}
