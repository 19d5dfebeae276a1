//! Turns one word into a term: folded, stemmed by its script, and placed in a family of related forms.

use std::borrow::Cow;
use std::cell::RefCell;

use frostem::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use xxhash_rust::xxh3::xxh3_64;

use super::lexicon;

/// Longer words, in bytes, are taken as they are.
const LONGEST_STEMMED: usize = 64;
/// The fewest letters that a family's root keeps.
const SHORTEST_ROOT: usize = 4;

/// Each thread remembers the terms of this many short words, as stemming is most of the work of analysis.
const REMEMBERED: usize = 1 << 13;

/// A word of up to 15 bytes, and its length.
type Spelling = [u8; 16];

thread_local! {
    static RECENT: RefCell<Vec<(Spelling, Term)>> = RefCell::new(vec![([0; 16], Term::analyse("")); REMEMBERED]);
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Term {
    pub hash: u64,
    /// Shared by terms that may be forms of one word in some language. Follows from `hash`.
    pub family: u64,
    /// Its weight in a query. Terms of weight 0 count only in a query that has no others.
    pub weight: f32,
    pub count: u8,
}

impl Term {
    /// A term that matches only itself.
    pub fn literal(text: &str, weight: f32) -> Self {
        let hash = xxh3_64(text.as_bytes());
        Self { hash, family: hash, weight, count: 1 }
    }

    pub fn word(word: &str) -> Self {
        let mut spelling: Spelling = [0; 16];
        if word.len() >= spelling.len() {
            return Self::analyse(word);
        }
        spelling[..word.len()].copy_from_slice(word.as_bytes());
        spelling[15] = word.len() as u8;
        RECENT.with_borrow_mut(|recent| {
            let slot = &mut recent[xxh3_64(word.as_bytes()) as usize % REMEMBERED];
            if slot.0 != spelling {
                *slot = (spelling, Self::analyse(word));
            }
            slot.1
        })
    }

    fn analyse(word: &str) -> Self {
        // Capitals make a name of a stop word: WHO, IT, vitamin D.
        let is_name =
            word.bytes().all(|byte| byte.is_ascii_uppercase()) && !matches!(word, "A" | "I");
        let word = fold(word);
        if lexicon::is_stop_word(&word) {
            return Self::literal(&word, if is_name { 1.0 } else { 0.0 });
        }
        if word.len() > LONGEST_STEMMED
            || word.bytes().any(|byte| byte.is_ascii() && !byte.is_ascii_lowercase())
        {
            return Self::literal(&word, 1.0);
        }
        let algorithm = match word.chars().next() {
            Some('\u{370}'..='\u{3ff}') => Algorithm::Greek,
            Some('\u{400}'..='\u{52f}') => Algorithm::Russian,
            Some('\u{600}'..='\u{6ff}') => Algorithm::Arabic,
            Some('\u{900}'..='\u{97f}') => Algorithm::Hindi,
            _ => Algorithm::English,
        };
        let stem = Stemmer::new(algorithm).stem(lexicon::regular(&word));
        let root = Some(root(&stem)).filter(|root| !lexicon::is_stop_word(root)).unwrap_or(&stem);
        Self { family: xxh3_64(root.as_bytes()), ..Self::literal(&stem, 1.0) }
    }
}

/// Lower case, without accents.
fn fold(word: &str) -> Cow<'_, str> {
    if word.is_ascii() {
        let has_capitals = word.bytes().any(|byte| byte.is_ascii_uppercase());
        return if has_capitals { word.to_ascii_lowercase().into() } else { word.into() };
    }
    let mut folded = String::with_capacity(word.len());
    for letter in word.to_lowercase().nfd() {
        match letter {
            // Й is a letter of its own, which the Russian stemmer needs.
            '\u{306}' if folded.ends_with('и') => {
                folded.pop();
                folded.push('й');
            }
            // Accents, and the optional vowel marks of Hebrew and Arabic.
            '\u{300}'..='\u{36f}' | '\u{591}'..='\u{5c7}' | '\u{64b}'..='\u{65f}' => {}
            'ß' => folded.push_str("ss"),
            'æ' => folded.push_str("ae"),
            'œ' => folded.push_str("oe"),
            'ø' => folded.push('o'),
            'ł' => folded.push('l'),
            'đ' => folded.push('d'),
            'ı' => folded.push('i'),
            other => folded.push(other),
        }
    }
    folded.into()
}

/// Strips up to three endings, of any language. This joins too much, so relatives count for less than a match.
fn root(mut stem: &str) -> &str {
    for _ in 0..3 {
        let fits = |ending: &str| {
            // These are so common, or so plainly endings, that they may leave a shorter root.
            let shortest = SHORTEST_ROOT
                - usize::from(matches!(ending, "a" | "e" | "i" | "o" | "ach" | "ami"));
            stem.strip_suffix(ending).filter(|rest| rest.len() >= shortest && !stem.ends_with("ss"))
        };
        let last = stem.as_bytes().last();
        match lexicon::ENDINGS
            .into_iter()
            .filter(|ending| ending.as_bytes().last() == last)
            .find_map(fits)
        {
            Some(rest) => stem = rest,
            None => break,
        }
    }
    stem
}
