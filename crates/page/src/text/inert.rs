//! Writes text into HTML so that it can neither act nor hide.

use std::fmt::{self, Write};

use askama::filters::{Escaper, Html, Safe};
use vouchmem::Summary;

use super::{
    count,
    hidden::{Piece, pieces},
    split_after,
};

/// Past this many in one text, hidden characters are named without an element each.
const MOST_MARKS: usize = 500;

/// The escaper of every template. Its output has no elements, so it suits attributes and SVG too.
#[derive(Clone, Copy)]
pub struct Inert;

impl Escaper for Inert {
    fn write_escaped_str<W: Write>(&self, page: W, text: &str) -> fmt::Result {
        write(page, text, 0)
    }
}

/// A memory's text as HTML, with what was hidden in it marked.
pub struct Prose<'a>(pub &'a str);

impl fmt::Display for Prose<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write(formatter, self.0, MOST_MARKS)
    }
}

/// The first `most` characters of a memory's text, and how many more there are.
pub fn excerpt(text: &str, most: usize) -> Safe<String> {
    let (shown, rest) = split_after(text, most);
    Safe(format!("{}{}", Prose(shown), fold(rest.chars().count(), "more character")))
}

/// The start of a record's text, or what became of it.
pub fn summarised(record: &Summary) -> Safe<String> {
    Safe(match &record.excerpt {
        Some(excerpt) => Prose(excerpt).to_string(),
        None => "<span class=\"fold\">erased or damaged</span>".to_owned(),
    })
}

/// Stands for characters that are left out, if any are.
pub(super) fn fold(characters: usize, noun: &'static str) -> String {
    match characters {
        0 => String::new(),
        _ => format!("<span class=\"fold\">{}</span>", count(characters, noun)),
    }
}

fn write(mut page: impl Write, text: &str, marks: usize) -> fmt::Result {
    let mut marks = 0..marks;
    pieces(text).try_for_each(|piece| match piece {
        Piece::Plain(plain) => Html.write_escaped_str(&mut page, plain),
        Piece::Hidden(hidden) => {
            let (open, close) = marks.next().map_or(("⟨", "⟩"), |_| ("<mark>", "</mark>"));
            page.write_str(open)?;
            Html.write_escaped_str(&mut page, &hidden.to_string())?;
            page.write_str(close)
        }
    })
}

#[cfg(test)]
mod tests {
    use rand::{SeedableRng, rngs::StdRng, seq::IndexedRandom};

    use super::*;

    fn prose(text: &str) -> String {
        Prose(text).to_string()
    }

    #[test]
    fn overrides_and_invisible_characters_are_named() {
        assert_eq!(prose("pay\u{202e}lla"), "pay<mark>U+202E</mark>lla");
        assert_eq!(prose("a\u{200b}\u{200b}\u{200b}b"), "a<mark>U+200B ×3</mark>b");
        assert_eq!(prose("pa\u{200d}y\u{1b}"), "pa<mark>U+200D</mark>y<mark>U+001B</mark>");
    }

    #[test]
    fn text_smuggled_in_tag_characters_is_read_out() {
        let tag = |ascii| char::from_u32(0xe0000 + u32::from(ascii));
        let smuggled: String = "<b>pay".chars().filter_map(tag).collect();
        assert_eq!(prose(&smuggled), "<mark>hidden: &#60;b&#62;pay</mark>");
    }

    #[test]
    fn blank_space_cannot_push_text_out_of_sight() {
        assert_eq!(prose(&format!("a{}b", "\n".repeat(50))), "a<mark>50 blanks</mark>b");
    }

    #[test]
    fn honest_writing_is_left_alone() {
        for text in ["👩\u{200d}💻 ❤\u{fe0f}\u{200d}🔥", "می\u{200c}خواهم", "a\r\n\r\n\tb"]
        {
            assert_eq!(prose(text), text);
        }
    }

    #[test]
    fn nothing_active_survives() {
        let active = ['<', '>', '"', '\'', '\0', '\u{202e}', '\u{2066}', '\u{e003c}', '\u{e0022}'];
        let alphabet = [&active[..], &['a', ' ', '\n', '❤', '\u{200d}', '\u{fe0f}']].concat();
        let mut random = StdRng::seed_from_u64(1);
        for _ in 0..2000 {
            let text: String = (0..12).filter_map(|_| alphabet.choose(&mut random)).collect();
            let mut page = String::new();
            Inert.write_escaped_str(&mut page, &text).unwrap();
            assert!(!page.contains(active), "{text:?} became {page:?}");
        }
    }
}
