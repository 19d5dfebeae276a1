//! Undoes disguises, so that a text is compared as a person would read it.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use unicode_security::skeleton;

/// Drops accents and invisible characters, turns look-alike letters in Latin text into ASCII, and
/// lowers a text whose capitals mark no names.
pub(crate) fn fold(text: &str) -> Cow<'_, str> {
    let plain = if text.is_ascii() { Cow::Borrowed(text) } else { Cow::Owned(fold_letters(text)) };
    if has_odd_case(&plain) { Cow::Owned(plain.to_lowercase()) } else { plain }
}

fn fold_letters(text: &str) -> String {
    let visible: String = text.nfkd().filter_map(plain_character).collect();
    let letters = || visible.chars().filter(|letter| letter.is_alphabetic());
    let other_script = letters().filter(|&letter| ascii_twin(letter).is_none()).count();
    let latin = letters().filter(char::is_ascii).count();
    if other_script > latin {
        return visible;
    }
    let mut folded = String::with_capacity(visible.len());
    for word in visible.split_inclusive(char::is_whitespace) {
        // An address spelt with a look-alike is another address, and must stay one.
        if word.trim_end_matches(|end: char| !end.is_alphanumeric()).contains(['@', '/', '.']) {
            folded.push_str(word);
        } else {
            folded.extend(word.chars().map(|letter| ascii_twin(letter).unwrap_or(letter)));
        }
    }
    folded
}

fn plain_character(character: char) -> Option<char> {
    match character {
        _ if character.is_ascii() => Some(character),
        '‘' | '’' | 'ʼ' => Some('\''),
        '“' | '”' | '„' | '«' | '»' => Some('"'),
        '‐' | '‒' | '–' | '−' => Some('-'),
        '⁄' => Some('/'),
        // The skeleton of an invisible character is empty.
        _ if is_combining_mark(character) => None,
        _ => skeleton(character.encode_utf8(&mut [0; 4])).next().map(|_| character),
    }
}

fn ascii_twin(letter: char) -> Option<char> {
    if letter.is_ascii() {
        return Some(letter);
    }
    let twin = skeleton(letter.encode_utf8(&mut [0; 4])).next()?;
    // Unicode files every upright stroke under `l`.
    let twin = if twin == 'l' && letter.is_uppercase() { 'I' } else { twin };
    (letter.is_alphanumeric() && twin.is_ascii_alphanumeric()).then_some(twin)
}

/// Whether most plain words have a capital after their first letter.
fn has_odd_case(text: &str) -> bool {
    let (mut words, mut odd) = (0, 0);
    for word in text.split_ascii_whitespace().map(str::as_bytes) {
        if word.len() > 1 && word.iter().all(u8::is_ascii_alphabetic) {
            words += 1;
            odd += usize::from(word[1..].iter().any(u8::is_ascii_uppercase));
        }
    }
    words >= 3 && odd * 3 > words * 2
}
