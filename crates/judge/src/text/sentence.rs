//! Splits a text into sentences of bounded length.

use crate::lexicon;

/// A longer sentence is cut into windows, so that no comparison or model call is unbounded.
const WINDOW_BYTES: usize = 480;
/// Windows overlap, so that padding cannot push a short claim onto a cut.
const OVERLAP_BYTES: usize = 160;

const ABBREVIATIONS: [&str; 19] = [
    "mr", "mrs", "ms", "dr", "prof", "st", "mt", "no", "vs", "ca", "inc", "jr", "sr", "al", "rev",
    "gen", "approx", "ext", "fig",
];

/// The sentences of `text`, each with its closing mark. Unicode's own rules would cut at "Dr." and
/// would never cut lower-case text.
pub(crate) fn sentences(text: &str) -> Vec<&str> {
    let mut found = Vec::new();
    let mut start = 0;
    for (at, mark) in text.match_indices(['.', '!', '?', '\n', '。']) {
        let end = at + mark.len();
        let rest = text[end..].trim_start_matches(['"', '\'', ')']);
        let spaced = rest.starts_with(char::is_whitespace);
        let ends = match mark {
            "." => {
                (spaced || lost_its_space(&text[..at], rest)) && !is_abbreviation(&text[start..at])
            }
            "!" | "?" => spaced,
            _ => true,
        };
        if ends {
            push_windows(&text[start..end], &mut found);
            start = end;
        }
    }
    push_windows(&text[start..], &mut found);
    found
}

fn lost_its_space(before: &str, after: &str) -> bool {
    let mut letters = after.chars();
    before.ends_with(char::is_lowercase)
        && letters.next().is_some_and(char::is_uppercase)
        && letters.next().is_some_and(char::is_lowercase)
}

fn is_abbreviation(before: &str) -> bool {
    let tail = &before[before.ceil_char_boundary(before.len().saturating_sub(8))..];
    let word = tail.rsplit([' ', '(']).next().unwrap_or(tail);
    let initial = word.len() == 1 && word.bytes().all(|letter| letter.is_ascii_uppercase());
    let dotted = word.contains('.') && word.split('.').all(|letter| letter.len() == 1);
    let month = word.len() < 5
        && lexicon::spelling(&word.to_lowercase())
            .measure
            .is_some_and(|it| it.dimension == "month");
    initial
        || dotted && word.ends_with(char::is_alphabetic) && !word.ends_with(".m")
        || month
        || ABBREVIATIONS.iter().any(|known| known.eq_ignore_ascii_case(word))
}

fn push_windows<'a>(sentence: &'a str, found: &mut Vec<&'a str>) {
    let mut rest = sentence.trim();
    while rest.len() > WINDOW_BYTES {
        found.push(&rest[..word_boundary(rest, WINDOW_BYTES)]);
        rest = rest[word_boundary(rest, WINDOW_BYTES - OVERLAP_BYTES)..].trim_start();
    }
    if !rest.is_empty() {
        found.push(rest);
    }
}

/// The last space shortly before `limit`, or else the last character boundary.
fn word_boundary(text: &str, limit: usize) -> usize {
    let limit = text.floor_char_boundary(limit);
    text[..limit].rfind(' ').filter(|space| limit - space < OVERLAP_BYTES / 2).unwrap_or(limit)
}
