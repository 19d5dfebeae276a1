//! Splits text into terms.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use unicode_segmentation::UnicodeSegmentation;

use super::word::Term;

/// The weight of one ideograph or Hangul syllable inside a longer run: it has a meaning, but a vague one.
const IDEOGRAPH_WEIGHT: f32 = 0.3;

/// Analysed text, for documents and for queries.
#[derive(Clone, Debug, Default)]
pub struct Terms {
    /// Distinct, and sorted by hash.
    pub(super) terms: Vec<Term>,
}

impl Terms {
    /// Analyses plain text in any language. No punctuation has a special meaning.
    pub fn of(text: &str) -> Self {
        let text: Cow<str> = if text.is_ascii() { text.into() } else { normalise(text).into() };
        let mut found = Self { terms: Vec::with_capacity(text.len() / 4) };
        for mut rest in text.split_whitespace() {
            // Most tokens are plain words, which have no parts.
            if let [first, others @ ..] = rest.as_bytes()
                && first.is_ascii_alphabetic()
                && others.iter().all(u8::is_ascii_lowercase)
            {
                found.terms.push(Term::word(rest));
                continue;
            }
            while !rest.is_empty() {
                let (spaced, after) = rest.split_at(rest.find(is_unspaced).unwrap_or(rest.len()));
                let (unspaced, after) =
                    after.split_at(after.find(|c| !is_unspaced(c)).unwrap_or(after.len()));
                found.push_token(spaced);
                found.push_unspaced(unspaced);
                rest = after;
            }
        }
        found.terms.sort_unstable_by_key(|term| term.hash);
        found.terms.dedup_by(|repeat, first| {
            let same = repeat.hash == first.hash;
            if same {
                first.count = first.count.saturating_add(1);
                first.weight = first.weight.max(repeat.weight);
            }
            same
        });
        found
    }

    /// Whether the text had nothing to search by.
    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    /// Whether the text had nothing but stop words.
    pub fn has_only_stop_words(&self) -> bool {
        self.terms.iter().all(|term| term.weight == 0.0)
    }

    /// The terms that count in a query, each with its weight.
    pub(super) fn weighted(&self) -> impl Iterator<Item = (&Term, f32)> {
        let only_stop_words = self.has_only_stop_words();
        let weighted = self
            .terms
            .iter()
            .map(move |term| (term, if only_stop_words { 1.0 } else { term.weight }));
        weighted.filter(|&(_, weight)| weight > 0.0)
    }

    /// What stands between spaces: a word, or an address or identifier, which counts whole and by its parts.
    fn push_token(&mut self, token: &str) {
        let trimmed = token.trim_matches(|c| !is_letter(c));
        let signs = token.bytes().rev().skip_while(|byte| b".,;:!?)".contains(byte));
        if trimmed.len() == 1 && signs.take_while(|byte| b"+#".contains(byte)).count() > 0 {
            // C++, C# and A+ are not their letters.
            let name = token
                .trim_start_matches(|c| !is_letter(c))
                .trim_end_matches(|c| c != '+' && c != '#');
            self.terms.push(Term::word(name));
        }
        let token = trimmed.strip_suffix("'s").unwrap_or(trimmed);
        if token.chars().all(is_letter) {
            return self.push_letters(token);
        }
        if token.ends_with("n't") && token.len() <= "shouldn't".len() {
            return self.terms.push(Term::word("not"));
        }
        self.push_compound(token);
        for word in token.unicode_words().filter(|word| word.len() < token.len()) {
            self.push_compound(word);
        }
        token.split(|c| !is_letter(c)).for_each(|letters| self.push_letters(letters));
    }

    /// The whole of something that has punctuation inside. Elisions such as l'hôtel have only parts.
    fn push_compound(&mut self, text: &str) {
        if text.chars().all(|c| is_letter(c) || c == '\'') {
            return;
        }
        let is_group =
            |group: &str| group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit());
        let is_grouped_number = text.contains(',') && text.split(',').skip(1).all(is_group);
        let is_acronym =
            text.split('.').all(|part| part.len() == 1 && part.chars().all(char::is_alphabetic));
        self.terms.push(if is_grouped_number || is_acronym {
            Term::word(&text.replace([',', '.'], ""))
        } else {
            Term::word(text)
        });
    }

    /// A run of letters and digits, and its parts where the case changes or digits start or end.
    fn push_letters(&mut self, letters: &str) {
        let Some(mut previous) = letters.chars().next() else { return };
        self.terms.push(Term::word(letters));
        let mut start = 0;
        for (at, letter) in letters.char_indices().skip(1) {
            let starts_word = letter.is_uppercase()
                && (previous.is_lowercase()
                    || previous.is_uppercase()
                        && letters[at..]
                            .chars()
                            .skip(1)
                            .take(2)
                            .filter(|c| c.is_lowercase())
                            .count()
                            == 2);
            if starts_word || previous.is_numeric() != letter.is_numeric() {
                self.terms.push(Term::word(&letters[start..at]));
                start = at;
            }
            previous = letter;
        }
        if start > 0 {
            self.terms.push(Term::word(&letters[start..]));
        }
    }

    /// Each character and each pair of neighbours, since nothing marks where the words end.
    fn push_unspaced(&mut self, run: &str) {
        let mut previous = None;
        for (at, character) in run.char_indices() {
            let end = at + character.len_utf8();
            let weight = match character {
                _ if end - at == run.len() || is_pictograph(character) => 1.0,
                _ if is_ideograph(character) => IDEOGRAPH_WEIGHT,
                _ => 0.0,
            };
            self.terms.push(Term::literal(&run[at..end], weight));
            if let Some(start) = previous.replace(at) {
                self.terms.push(Term::literal(&run[start..end], 1.0));
            }
        }
    }
}

/// NFKC, with one kind of apostrophe, dashes as spaces, and without the invisible characters that can split a word.
fn normalise(text: &str) -> String {
    let plain = text.chars().filter_map(|character| match character {
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' => {
            None
        }
        '’' | 'ʼ' => Some('\''),
        '—' | '…' | '™' => Some(' '),
        other => Some(other),
    });
    plain.nfkc().collect()
}

fn is_letter(character: char) -> bool {
    character.is_alphanumeric() || !character.is_ascii() && is_combining_mark(character)
}

/// Han and Hangul. Korean has spaces, but joins its particles to the word before.
fn is_ideograph(character: char) -> bool {
    matches!(character, '々' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}' | '\u{20000}'..='\u{323af}')
}

fn is_pictograph(character: char) -> bool {
    matches!(character, '\u{2600}'..='\u{27bf}' | '\u{1f300}'..='\u{1faff}')
}

fn is_unspaced(character: char) -> bool {
    !character.is_ascii()
        && (is_ideograph(character)
            || is_pictograph(character)
            // Thai and Lao, Myanmar, Khmer, and kana without its middle dot.
            || matches!(character, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}')
            || matches!(character, '\u{3041}'..='\u{30fa}' | '\u{30fc}'..='\u{30ff}'))
}
