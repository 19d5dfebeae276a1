//! Finds what a model reads in a text and a person would not see.

use std::{fmt, iter};

use icu_properties::{CodePointSetData, props::DefaultIgnorableCodePoint};

/// More blank space than this could push the rest of a text out of sight.
const MOST_BLANKS: usize = 80;
const MOST_LINE_BREAKS: usize = 6;
/// The tag characters are a copy of ASCII that is drawn as nothing.
const TAGS: u32 = 0xe0000;

#[derive(Debug, PartialEq)]
pub enum Piece<'a> {
    Plain(&'a str),
    /// It is shown by name, not as it is.
    Hidden(Hidden<'a>),
}

#[derive(Debug, PartialEq)]
pub enum Hidden<'a> {
    Repeated(char, usize),
    Tags(&'a str),
    Blanks(usize),
}

impl fmt::Display for Hidden<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Repeated(character, 1) => write!(formatter, "U+{:04X}", u32::from(character)),
            Self::Repeated(character, count) => {
                write!(formatter, "{} ×{count}", Self::Repeated(character, 1))
            }
            Self::Tags(tags) => {
                write!(formatter, "hidden: {}", tags.chars().filter_map(untag).collect::<String>())
            }
            Self::Blanks(count) => write!(formatter, "{count} blanks"),
        }
    }
}

fn untag(character: char) -> Option<char> {
    char::from_u32(u32::from(character).checked_sub(TAGS)?)
        .filter(|ascii| matches!(ascii, ' '..='~'))
}

fn is_invisible(character: char) -> bool {
    match character {
        '\n' | '\r' | '\t' | ' '..='~' => false,
        '\u{2028}' | '\u{2029}' | '\u{fff9}'..='\u{fffb}' => true,
        other => {
            other.is_control()
                || CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(other)
        }
    }
}

fn is_blank(character: char) -> bool {
    character.is_whitespace() && !is_invisible(character)
}

/// Emoji, Persian and Indic scripts need a joiner or a selector after some of their characters.
fn is_needed(before: &str, character: char) -> bool {
    let mut before = before.chars().rev().peekable();
    if character == '\u{200d}' {
        before.next_if_eq(&'\u{fe0f}');
    }
    matches!(character, '\u{200c}' | '\u{200d}' | '\u{fe0f}')
        && before.next().is_some_and(|base| base >= '\u{600}' && !is_invisible(base))
}

fn leading(text: &str, test: impl Fn(char) -> bool) -> &str {
    &text[..text.find(|character| !test(character)).unwrap_or(text.len())]
}

/// The piece that starts `rest`, and its length in bytes.
fn first_piece<'a>(before: &str, rest: &'a str) -> Option<(Piece<'a>, usize)> {
    let first = rest.chars().next()?;
    let (piece, run) = if is_blank(first) {
        let blanks = leading(rest, is_blank);
        let count = blanks.chars().count();
        let is_long =
            count > MOST_BLANKS || blanks.matches(['\n', '\r']).count() > MOST_LINE_BREAKS;
        (if is_long { Piece::Hidden(Hidden::Blanks(count)) } else { Piece::Plain(blanks) }, blanks)
    } else if !is_invisible(first) || is_needed(before, first) {
        let tail = &rest[first.len_utf8()..];
        let tail =
            leading(tail, |character| !character.is_whitespace() && !is_invisible(character));
        let word = &rest[..first.len_utf8() + tail.len()];
        (Piece::Plain(word), word)
    } else if untag(first).is_some() {
        let tags = leading(rest, |character| untag(character).is_some());
        (Piece::Hidden(Hidden::Tags(tags)), tags)
    } else {
        let run = leading(rest, |character| character == first);
        (Piece::Hidden(Hidden::Repeated(first, run.chars().count())), run)
    };
    Some((piece, run.len()))
}

pub fn pieces(text: &str) -> impl Iterator<Item = Piece<'_>> {
    let mut at = 0;
    iter::from_fn(move || {
        let (piece, length) = first_piece(&text[..at], &text[at..])?;
        at += length;
        Some(piece)
    })
}
