//! Cuts a sentence into words, numerals, identifiers and signs.

use std::ops::Range;

use crate::lexicon::{self, LONGEST_PHRASE, Spelling};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    Word,
    /// Digits, perhaps with separators, a sign or a date's dashes.
    Digits,
    Identifier,
    Sign,
    /// The `'s` of a possessive or of a contracted verb.
    Clitic,
}

#[derive(Debug)]
pub(super) struct Token {
    pub lower: String,
    pub shape: Shape,
    pub span: Range<usize>,
    pub spelling: Spelling,
}

impl Token {
    fn new(text: &str, shape: Shape, span: Range<usize>) -> Self {
        let lower = text.to_lowercase();
        Self { spelling: lexicon::spelling(&lower), lower, shape, span }
    }

    pub fn is(&self, word: &str) -> bool {
        self.lower == word
    }

    /// The size of this word, if it is listed under `dimension`.
    pub fn size_in(&self, dimension: &str) -> Option<f64> {
        self.spelling.measure.filter(|it| it.dimension == dimension).map(|it| it.size)
    }
}

pub(super) fn tokens(sentence: &str) -> Vec<Token> {
    let mut found = Vec::with_capacity(sentence.len() / 4);
    let is_month = |word: &Token| word.size_in("month").is_some();
    let mut start = 0;
    while let Some(first) = sentence[start..].chars().next() {
        let length = chunk_length(&sentence[start..], first, sentence[..start].chars().next_back());
        let chunk = &sentence[start..start + length];
        if is_assigned_code(chunk, &found) {
            found.push(Token::new(chunk, Shape::Identifier, start..start + length));
        } else if chunk.contains(char::is_alphanumeric) {
            push_chunk(chunk, start, &mut found);
        } else if !(first.is_whitespace() || first == '.' && found.last().is_some_and(is_month)) {
            found.push(Token::new(chunk, Shape::Sign, start..start + length));
        }
        start += length;
    }
    join_phrases(join_groups(found, sentence))
}

/// Given as a thing's value, "tulip-42" is a code, where "carbon-14" elsewhere is a word and a number.
fn is_assigned_code(chunk: &str, before: &[Token]) -> bool {
    let is_code = |(word, number): (&str, &str)| {
        !word.is_empty()
            && word.chars().all(char::is_alphabetic)
            && number.len() <= 2
            && number.parse::<u8>().is_ok()
    };
    chunk.split_once('-').is_some_and(is_code)
        && before.last().is_some_and(|last| ["is", "now", "to", ":", "="].contains(&&*last.lower))
}

/// Makes one identifier of an account or card number that is written in groups.
fn join_groups(mut tokens: Vec<Token>, sentence: &str) -> Vec<Token> {
    const FEWEST_DIGITS: usize = 12;
    const MOST_GROUPS: usize = 9;
    let is_group = |token: &Token| {
        let text = &sentence[token.span.clone()];
        text.len() <= 6
            && text.bytes().all(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase())
    };
    let has_digit = |token: &Token| token.lower.contains(|letter: char| letter.is_ascii_digit());
    let mut joined = Vec::with_capacity(tokens.len());
    tokens.reverse();
    while let Some(first) = tokens.pop() {
        let mut end = first.span.end;
        let follows = |next: &&Token| {
            is_group(next)
                && sentence.get(std::mem::replace(&mut end, next.span.end)..next.span.start)
                    == Some(" ")
        };
        let most = if has_digit(&first) && is_group(&first) { MOST_GROUPS - 1 } else { 0 };
        let run: Vec<_> = tokens.iter().rev().take(most).take_while(follows).collect();
        let groups = run.iter().rposition(|token| has_digit(token)).map_or(0, |last| last + 1);
        let digits = |token: &Token| token.lower.bytes().filter(u8::is_ascii_digit).count();
        if groups >= 2
            && digits(&first) + run[..groups].iter().copied().map(digits).sum::<usize>()
                >= FEWEST_DIGITS
        {
            let span = first.span.start..run[groups - 1].span.end;
            joined.push(Token::new(
                &sentence[span.clone()].replace(' ', ""),
                Shape::Identifier,
                span,
            ));
            tokens.truncate(tokens.len() - groups);
        } else {
            joined.push(first);
        }
    }
    joined
}

/// Scripts that put no space between words are read a character at a time.
fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{0E00}'..='\u{0EFF}' | '\u{3040}'..='\u{9FFF}')
}

/// The length of the run of letters, digits and inner punctuation that starts `text`.
fn chunk_length(text: &str, first: char, previous: Option<char>) -> usize {
    let spaced = |character: char| character.is_alphanumeric() && !is_unspaced(character);
    let prefix = matches!(first, '#' | '@' | '/' | '-' | '.' | '~')
        && previous.is_none_or(|previous| previous.is_whitespace() || previous == '(');
    let mut end = first.len_utf8();
    if !spaced(first) && !prefix {
        return end;
    }
    let mut last = first;
    loop {
        let rest = &text[end..];
        let joint = rest.bytes().take(4).take_while(|byte| b"-_./:@+',".contains(byte)).count();
        let Some(next) = rest[joint..].chars().next().filter(|&next| spaced(next)) else {
            return end;
        };
        let joins = match &rest[..joint] {
            "," => last.is_ascii_digit() && next.is_ascii_digit(),
            ":" => last.is_ascii_digit() || next.is_ascii_digit(),
            joint => joint.len() < 2 || joint.contains(['/', '_']) || joint == "::",
        };
        if !joins {
            return end;
        }
        end += joint + next.len_utf8();
        last = next;
    }
}

fn push_chunk(chunk: &str, start: usize, found: &mut Vec<Token>) {
    let span = start..start + chunk.len();
    let digits = numeral_length(chunk);
    if chunk.eq_ignore_ascii_case("cannot") {
        push_contraction("can", "not", span, found);
    } else if chunk.chars().all(char::is_alphabetic) {
        found.push(Token::new(chunk, Shape::Word, span));
    } else if digits == chunk.len() || is_iso_date(chunk) {
        found.push(Token::new(chunk, Shape::Digits, span));
    } else if let Some((word, ending)) = split_contraction(chunk) {
        push_contraction(word, ending, span, found);
    } else if is_dotted_abbreviation(chunk) {
        found.push(Token::new(&chunk.replace('.', ""), Shape::Word, span));
    } else if is_compound(chunk) {
        let mut start = start;
        for part in chunk.split('-') {
            push_chunk(part, start, found);
            start += part.len() + 1;
        }
    } else if digits > 0 && is_number_suffix(&chunk[digits..]) {
        found.push(Token::new(&chunk[..digits], Shape::Digits, start..start + digits));
        found.push(Token::new(&chunk[digits..], Shape::Word, start + digits..span.end));
    } else {
        let unit = lexicon::spelling(chunk).measure.is_some();
        let name = chunk.chars().all(|letter| letter.is_alphabetic() || letter == '\'');
        found.push(Token::new(
            chunk,
            if unit || name { Shape::Word } else { Shape::Identifier },
            span,
        ));
    }
}

fn numeral_length(chunk: &str) -> usize {
    let sign = usize::from(chunk.starts_with('-'));
    let body = chunk[sign..].bytes().take_while(|byte| b"0123456789.,:".contains(byte)).count();
    if body == 0 { 0 } else { sign + body }
}

fn is_iso_date(chunk: &str) -> bool {
    chunk.len() == 10
        && chunk.bytes().enumerate().all(|(at, byte)| match at {
            4 | 7 => byte == b'-',
            _ => byte.is_ascii_digit(),
        })
}

fn is_dotted_abbreviation(chunk: &str) -> bool {
    chunk.split('.').all(|part| part.len() == 1 && part.bytes().all(|it| it.is_ascii_alphabetic()))
}

fn is_number_suffix(suffix: &str) -> bool {
    let suffix = suffix.to_lowercase();
    lexicon::spelling(&suffix).measure.is_some()
        || matches!(suffix.as_str(), "st" | "nd" | "rd" | "th" | "am" | "pm")
}

/// Whether a dash joins words ("two-lane", "24-yard") or two numbers ("20-18"), as opposed to the
/// parts of a code ("555-0142", "INV-2291", "eu-west-1").
fn is_compound(chunk: &str) -> bool {
    let parts: Vec<&str> = chunk.split('-').collect();
    if parts.len() < 2 || parts.contains(&"") || chunk.contains(['@', '/', '_', '#']) {
        return false;
    }
    let is_word = |part: &str| part.chars().all(char::is_alphabetic);
    let is_number = |part: &str| numeral_length(part) > 0 && !part.starts_with('0');
    match parts[..] {
        [from, to] if is_number(from) && is_number(to) => (from.len(), to.len()) != (3, 4),
        [word, number] if is_word(word) && is_number(number) => {
            let dates = ["mid", "pre", "post", "early", "late"].contains(&word);
            dates || word.len() > 3 && word.contains(char::is_lowercase) && number.len() <= 2
        }
        [first, ref rest @ ..] => {
            (is_word(first) || is_number(first)) && rest.iter().all(|part| is_word(part))
        }
        [] => false,
    }
}

fn split_contraction(chunk: &str) -> Option<(&str, &'static str)> {
    const ENDINGS: [(&str, &str); 7] = [
        ("s", "'s"),
        ("t", "not"),
        ("m", "am"),
        ("re", "are"),
        ("ve", "have"),
        ("ll", "will"),
        ("d", "would"),
    ];
    let (word, ending) = chunk.split_once('\'')?;
    let (_, meaning) = ENDINGS.iter().find(|(short, _)| short.eq_ignore_ascii_case(ending))?;
    Some((word, meaning))
}

fn push_contraction(word: &str, ending: &str, span: Range<usize>, found: &mut Vec<Token>) {
    let middle = span.start + word.len();
    if ending == "not" {
        let verb = match word.to_lowercase().as_str() {
            "can" => "can",
            "won" => "will",
            "shan" => "shall",
            "ain" => "is",
            _ => word.strip_suffix(['n', 'N']).unwrap_or(word),
        };
        found.push(Token::new(verb, Shape::Word, span.start..middle));
    } else {
        push_chunk(word, span.start, found);
    }
    let shape = if ending == "'s" { Shape::Clitic } else { Shape::Word };
    found.push(Token::new(ending, shape, middle..span.end));
}

/// Makes one token of each listed phrase, such as "no more than".
fn join_phrases(mut tokens: Vec<Token>) -> Vec<Token> {
    let mut at = 0;
    while at < tokens.len() {
        if tokens[at].spelling.starts_phrase {
            for end in (at + 2..=tokens.len().min(at + LONGEST_PHRASE)).rev() {
                let words: Vec<&str> = tokens[at..end].iter().map(|it| it.lower.as_str()).collect();
                let span = tokens[at].span.start..tokens[end - 1].span.end;
                let phrase = Token::new(&words.join("_"), Shape::Word, span);
                if phrase.spelling.grammar.is_some() || phrase.spelling.measure.is_some() {
                    tokens.splice(at..end, [phrase]);
                    break;
                }
            }
        }
        at += 1;
    }
    tokens
}
