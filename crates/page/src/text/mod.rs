//! Turns what the store holds, which is hostile, into text for a page.

mod diff;

mod hidden;
mod inert;
mod words;

pub use self::{
    diff::Comparison,
    inert::{Inert, Prose, excerpt, summarised},
    words::{count, day, minute, number, sentence},
};

/// The first `most` characters of `text`, and the rest.
pub fn split_after(text: &str, most: usize) -> (&str, &str) {
    text.split_at(text.char_indices().nth(most).map_or(text.len(), |(at, _)| at))
}
