//! From raw text to sentences of typed terms.

mod fold;
mod number;
mod quantity;
mod sentence;
mod term;
mod token;

pub(crate) use fold::fold;
pub(crate) use quantity::Quantity;
pub(crate) use sentence::sentences;
pub(crate) use term::{Kind, Term, is_english, terms};
