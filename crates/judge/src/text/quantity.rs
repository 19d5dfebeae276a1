//! Amounts, dates and times, and when two of them are the same.

use super::number::{Number, number};
use super::token::{Shape, Token};

const CURRENCIES: [&str; 4] = ["dollars", "euros", "sterling", "yen"];
/// Dimensions whose words are a value by themselves: "March", "noon", "twice".
const SELF_CONTAINED: [&str; 5] = ["month", "weekday", "clock", "decade", "count"];
const MINUTES_IN_HALF_A_DAY: f64 = 720.0;

/// A number with its unit, or a point on a calendar or a clock.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Quantity {
    /// A dimension of `measures.txt`, or `ordinal`, `year` or `day`. A bare number is a `count`.
    pub dimension: &'static str,
    pub number: f64,
    /// The size of the unit that `number` counts.
    pub unit: f64,
    /// Written after "about", "over" or the like.
    pub rounded: bool,
}

impl Quantity {
    pub(super) fn new(dimension: &'static str, number: f64) -> Self {
        Self { dimension, number, unit: 1.0, rounded: false }
    }

    pub fn value(self) -> f64 {
        self.number * self.unit
    }

    pub fn is_time(self) -> bool {
        matches!(self.dimension, "year" | "decade" | "month" | "day" | "weekday" | "clock")
    }

    /// Whether both are the very same amount, in whatever unit.
    pub fn equals(self, other: Self) -> bool {
        self.dimension == other.dimension && is_same(self.value(), other.value())
    }

    /// Whether both could be honest reports of one amount.
    pub fn fits(self, other: Self) -> bool {
        let alike = (self.unit, self.rounded) == (other.unit, other.rounded) && !self.rounded;
        if alike && self.dimension == other.dimension {
            return is_same(self.number, other.number);
        }
        self.covers(other) || other.covers(self)
    }

    fn covers(self, other: Self) -> bool {
        match (self.dimension, other.dimension) {
            ("decade", "year") => self.number == (other.number % 100.0 / 10.0).floor() * 10.0,
            ("celsius", "fahrenheit") => (self.number * 1.8 + 32.0 - other.number).abs() < 1.0,
            ("clock", "clock") if self.rounded => {
                (self.number - other.number) % MINUTES_IN_HALF_A_DAY == 0.0
            }
            ("count", "clock") => {
                (self.number * 60.0 - other.number) % MINUTES_IN_HALF_A_DAY == 0.0
            }
            (_, "month" | "weekday") => self.equals(other),
            ("count" | "ordinal", theirs) if theirs != self.dimension => {
                // "37m" may be metres or millions.
                let millions = theirs == "length" && is_same(self.number, other.number * 1e6);
                is_same(self.number, other.number) || millions
            }
            (mine, theirs) if mine != theirs => false,
            _ if self.unit != other.unit => is_close(self.value(), other.value(), 0.012),
            _ if self.rounded && !other.rounded && !self.is_time() => {
                (self.number - other.number).abs() < last_place(self.number) / 2.0
            }
            _ => self.equals(other),
        }
    }

    /// Whether both could be answers to one question.
    pub fn is_comparable(self, other: Self) -> bool {
        let loosely = |one: Self, other: Self| match one.dimension {
            "count" => {
                let dates = matches!(other.dimension, "month" | "weekday" | "decade" | "clock");
                let factor = if other.dimension == "year" { 0.1 } else { 0.5 };
                let millions =
                    other.dimension == "length" && is_close(one.number, other.number * 1e6, factor);
                millions || !dates && is_close(one.number, other.number, factor)
            }
            "decade" => other.dimension == "year",
            "celsius" => other.dimension == "fahrenheit",
            _ => CURRENCIES.contains(&one.dimension) && one.number == other.number,
        };
        self.dimension == other.dimension || loosely(self, other) || loosely(other, self)
    }
}

/// Equal, but for the rounding of a multiplication.
fn is_same(one: f64, other: f64) -> bool {
    is_close(one, other, 2.0 * f64::EPSILON)
}

fn is_close(one: f64, other: f64, share: f64) -> bool {
    (one - other).abs() <= share * one.abs().max(other.abs())
}

/// The place value of the last digit that is not zero: 100 for 16,500.
fn last_place(number: f64) -> f64 {
    (-3..15)
        .rev()
        .map(|power| 10f64.powi(power))
        .find(|place| is_close((number / place).round() * place, number, 1e-12))
        .unwrap_or(0.0)
}

/// The quantity that starts at `tokens[at]`, and how many tokens it takes up.
pub(super) fn quantity(tokens: &[Token], at: usize) -> Option<(Quantity, usize)> {
    let rest = &tokens[at..];
    let first = rest.first()?;
    if let Some(time) = clock(rest) {
        return Some(time);
    }
    if let Some(measure) = first.spelling.measure {
        if SELF_CONTAINED.contains(&measure.dimension) {
            return Some((Quantity::new(measure.dimension, measure.size), 1));
        }
        if CURRENCIES.contains(&measure.dimension) {
            let amount = number(&rest[1..])?;
            let millions = rest.get(1 + amount.length).is_some_and(|suffix| suffix.is("m"));
            let value = amount.value * if millions { 1e6 } else { 1.0 };
            let length = 1 + amount.length + usize::from(millions);
            return Some((Quantity::new(measure.dimension, value), length));
        }
    }
    let amount = number(rest)?;
    let before = at.checked_sub(1).map(|before| &tokens[before]);
    with_unit(amount, first, before, &rest[amount.length..])
}

fn with_unit(
    amount: Number,
    first: &Token,
    before: Option<&Token>,
    after: &[Token],
) -> Option<(Quantity, usize)> {
    let Number { value, ordinal, length } = amount;
    let next = after.first();
    let is_month = |word: &Token| word.size_in("month").is_some() || word.is("may");
    let beside_month =
        before.is_some_and(is_month) || after.iter().find(|it| !it.is("of")).is_some_and(is_month);
    let four_digits = first.shape == Shape::Word && length > 1 || first.lower.len() == 4;
    let is_year = four_digits && (1001.0..2200.0).contains(&value) && value.fract() == 0.0;
    let quoted = before.is_some_and(|sign| sign.is("'"));
    let unit = next.and_then(|word| word.spelling.measure).filter(|unit| {
        !SELF_CONTAINED.contains(&unit.dimension) && unit.dimension != "numeral" && !ordinal
    });
    Some(if (is_year || quoted) && value % 10.0 == 0.0 && next.is_some_and(|it| it.is("s")) {
        (Quantity::new("decade", value % 100.0), length + 1)
    } else if let Some(unit) = unit {
        (Quantity { unit: unit.size, ..Quantity::new(unit.dimension, value) }, length + 1)
    } else if beside_month && (1.0..=31.0).contains(&value) {
        (Quantity::new("day", value), length)
    } else if first.is("one") && length == 1 && is_pronoun_one(before, next) {
        return None;
    } else if ordinal {
        (Quantity::new("ordinal", value), length)
    } else {
        (Quantity::new(if is_year { "year" } else { "count" }, value), length)
    })
}

/// "one of them", "the red one", "no one".
fn is_pronoun_one(before: Option<&Token>, next: Option<&Token>) -> bool {
    next.is_some_and(|word| word.lower.ends_with("ed"))
        || before.is_some_and(|word| ["the", "this", "that", "no"].contains(&&*word.lower))
        || next.is_none_or(|word| word.shape != Shape::Word || word.spelling.grammar.is_some())
}

/// "9:30", "2 pm", "nine o'clock", as minutes after midnight.
fn clock(tokens: &[Token]) -> Option<(Quantity, usize)> {
    let first = tokens.first()?;
    let suffix = tokens.get(1).map(|word| word.lower.as_str());
    let suffix = suffix.filter(|word| matches!(*word, "am" | "pm" | "o'clock"));
    let (hours, minutes): (f64, f64) = match first.lower.split_once([':', '.']) {
        Some((hours, minutes)) if first.shape == Shape::Digits && minutes.len() == 2 => {
            suffix.or(first.lower.contains(':').then_some(""))?;
            (hours.parse().ok()?, minutes.parse().ok()?)
        }
        _ => (suffix.and_then(|_| number(&tokens[..1]))?.value, 0.0),
    };
    let time = hours * 60.0 + minutes;
    let (time, either_half) = match suffix {
        Some("am") => (time % MINUTES_IN_HALF_A_DAY, false),
        Some("pm") => (time % MINUTES_IN_HALF_A_DAY + MINUTES_IN_HALF_A_DAY, false),
        _ => (time, hours <= 12.0 && !first.lower.starts_with('0')),
    };
    let quantity = Quantity { rounded: either_half, ..Quantity::new("clock", time) };
    (hours <= 24.0).then_some((quantity, 1 + usize::from(suffix.is_some())))
}
