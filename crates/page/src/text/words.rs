//! Numbers, times and messages, as a person reads them.

use std::fmt::Display;

use vouchmem::Timestamp;

/// A whole number with its thousands set apart.
pub fn number(value: impl Display) -> String {
    let mut digits = value.to_string();
    for at in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(at, ',');
    }
    digits
}

/// "1 record" or "1,200 records".
pub fn count(value: impl Display, noun: &str) -> String {
    let number = number(value);
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// "8 May", in UTC.
pub fn day(time: &Timestamp) -> String {
    jiff_time(time).strftime("%-d %b").to_string()
}

/// "8 May 2026, 14:05 UTC".
pub fn minute(time: &Timestamp) -> String {
    jiff_time(time).strftime("%-d %b %Y, %H:%M UTC").to_string()
}

fn jiff_time(time: &Timestamp) -> jiff::Timestamp {
    jiff::Timestamp::from_microsecond(time.as_micros()).expect("a Timestamp is within jiff's range")
}

/// An error's message, which starts in lower case, as a sentence.
pub fn sentence(message: impl Display) -> String {
    let mut text = message.to_string();
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    if text.ends_with('.') { text } else { text + "." }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_grouped_and_nouns_agree() {
        assert_eq!([0, 999, 1000, 1_234_567].map(number), ["0", "999", "1,000", "1,234,567"]);
        assert_eq!([1, 2].map(|value| count(value, "record")), ["1 record", "2 records"]);
    }
}
