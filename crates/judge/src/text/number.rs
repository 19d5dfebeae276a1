//! Reads a number in any spelling: "16,500", "16.5k", "sixteen and a half thousand".

use text2num::{Language, text2digits};

use super::token::{Shape, Token};

/// No number in words is longer, and each further word costs a parse.
const MOST_WORDS: usize = 12;
/// More digits than this do not survive in an `f64`.
const MOST_DIGITS: usize = 15;

#[derive(Debug, Clone, Copy)]
pub(super) struct Number {
    pub value: f64,
    pub ordinal: bool,
    /// How many tokens it takes up.
    pub length: usize,
}

/// The number that `tokens` start with.
pub(super) fn number(tokens: &[Token]) -> Option<Number> {
    let first = tokens.first()?;
    let mut number = if first.shape == Shape::Digits {
        let ordinal = tokens.get(1).is_some_and(|suffix| {
            suffix.span.start == first.span.end
                && ["st", "nd", "rd", "th"].contains(&&*suffix.lower)
        });
        Number { value: digits(&first.lower)?, ordinal, length: 1 + usize::from(ordinal) }
    } else if first.is("a") && tokens.get(1)?.size_in("scale").is_some() {
        let spelt = words(&tokens[1..]).unwrap_or(Number { value: 1.0, ordinal: false, length: 0 });
        Number { length: spelt.length + 1, ..spelt }
    } else {
        words(tokens)?
    };
    if let [and, a, half, ..] = &tokens[number.length..]
        && and.is("and")
        && a.is("a")
        && half.is("half")
    {
        number.value += 0.5;
        number.length += 3;
    }
    if let [times, ten, raised, power, ..] = &tokens[number.length..]
        && ["×", "x", "*"].contains(&&*times.lower)
        && ten.is("10")
        && raised.is("^")
        && let Ok(power) = power.lower.parse()
    {
        number.value *= 10f64.powi(power);
        number.length += 4;
    }
    while let Some(scale) = tokens.get(number.length).and_then(|word| word.size_in("scale")) {
        number.value *= scale;
        number.length += 1;
    }
    Some(number).filter(|number| number.value.is_finite())
}

/// `None` for digits that are a code rather than an amount: "007", "1.2.3", a card number.
fn digits(text: &str) -> Option<f64> {
    let leading_zero = text.len() > 2 && text.starts_with('0') && !text.contains(['.', ',']);
    if leading_zero || text.bytes().filter(u8::is_ascii_digit).count() > MOST_DIGITS {
        return None;
    }
    let whole = text.split('.').next()?;
    let groups_thousands = whole.split(',').skip(1).all(|group| group.len() == 3);
    text.replace(',', if groups_thousands { "" } else { "." }).parse().ok()
}

fn words(tokens: &[Token]) -> Option<Number> {
    let is_numeral = |word: &Token| word.size_in("numeral").is_some() || word.is("second");
    if !is_numeral(tokens.first()?) && !tokens[0].is("hundred") {
        return None;
    }
    let mut run: Vec<&str> = tokens
        .iter()
        .take(MOST_WORDS)
        .take_while(|it| is_numeral(it) || it.size_in("scale").is_some() || it.is("and"))
        .map(|word| word.lower.as_str())
        .collect();
    let mut number = loop {
        let last = *run.last()?;
        if let Some(digits) =
            text2digits(&run.join(" "), &Language::english()).ok().filter(|_| last != "and")
        {
            let bare = digits.trim_end_matches(char::is_alphabetic);
            break Number { value: bare.parse().ok()?, ordinal: bare != digits, length: run.len() };
        }
        run.pop();
    };
    let rest = &tokens[number.length..];
    if rest.first().is_some_and(|word| word.is("point")) {
        let places = rest[1..].chunks(1).map_while(|word| words(word).filter(|it| it.value < 10.0));
        for (place, digit) in (1..).zip(places) {
            number.value += digit.value / 10f64.powi(place);
            number.length += if place == 1 { 2 } else { 1 };
        }
    } else if (13.0..=20.0).contains(&number.value)
        && !number.ordinal
        && let Some(year) = words(&rest[..rest.len().min(2)])
        && (10.0..100.0).contains(&year.value)
        && !year.ordinal
    {
        // "nineteen eighty-four"
        number.value = number.value * 100.0 + year.value;
        number.length += year.length;
    }
    Some(number)
}
