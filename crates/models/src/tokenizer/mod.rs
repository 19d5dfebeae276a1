//! Turns texts into bounded sequences of tokens.

#[cfg(test)]
mod tests;
mod unigram;
mod vocabulary;

use std::path::Path;

use tokenizers::EncodeOptions;
use vocabulary::Vocabulary;

use crate::Fallible;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Token {
    pub id: u32,
    /// Which text of a pair it belongs to.
    pub segment: u8,
}

/// One input of a model. Never empty.
pub(crate) type Sequence = Vec<Token>;

/// The tokens that give a sequence its structure, and that no text may produce.
const RESERVED: [&str; 8] = ["[CLS]", "[SEP]", "[PAD]", "[MASK]", "<s>", "</s>", "<pad>", "<mask>"];

pub(crate) struct Tokenizer {
    inner: tokenizers::Tokenizer,
    /// Takes the place of the vocabulary of `inner`.
    vocabulary: Option<Vocabulary>,
    /// Each reserved token with the tokens of its characters.
    spellings: Vec<(u32, Vec<u32>)>,
}

impl Tokenizer {
    pub fn load(path: &Path) -> Fallible<Self> {
        let read = || {
            let json = std::fs::read_to_string(path)?;
            match Vocabulary::take_from(&json) {
                Some((vocabulary, stages)) => Self::new(stages, Some(vocabulary)),
                None => Self::new(tokenizers::from_str(&json)?, None),
            }
        };
        Ok(read()
            .map_err(|error| format!("{} cannot be read ({error}); replace it", path.display()))?)
    }

    fn new(inner: tokenizers::Tokenizer, vocabulary: Option<Vocabulary>) -> Fallible<Self> {
        let templates = inner.get_post_processor();
        if templates.single().n_special().min(templates.pair().n_special()) == 0 {
            return Err("it marks neither end of a text".into());
        }
        let id = |piece: &str| match &vocabulary {
            Some(vocabulary) => vocabulary.id(piece),
            None => inner.token_to_id(piece),
        };
        let spell = |token: &str| token.matches(|_| true).filter_map(id).collect();
        let spellings =
            RESERVED.iter().filter_map(|token| Some((id(token)?, spell(token)))).collect();
        Ok(Self { inner, vocabulary, spellings })
    }

    /// Splits `text` into equal sequences of at most `window` tokens, each led by `prompt`.
    pub fn windows(&self, prompt: &str, text: &str, window: usize) -> Fallible<Vec<Sequence>> {
        let template = self.inner.get_post_processor().single();
        let ids = self.ids(&format!("{prompt}{text}"))?;
        let (prompt, body) = ids.split_at(self.ids(prompt.trim_end())?.len().min(ids.len()));
        let room = window.saturating_sub(template.n_special() + prompt.len());
        if room == 0 {
            return Err(format!("its window of {window} tokens leaves no room for text").into());
        }
        let count = body.len().div_ceil(room).max(1);
        let sequence = |index: usize| {
            let part = &body[body.len() * index / count..body.len() * (index + 1) / count];
            let text = segment(prompt, template.a_type_id).chain(segment(part, template.a_type_id));
            markers(&template.prefix).chain(text).chain(markers(&template.suffix)).collect()
        };
        Ok((0..count).map(sequence).collect())
    }

    /// Joins two texts in at most `window` tokens, cutting the end of the longer one first.
    pub fn pair(&self, first: &str, second: &str, window: usize) -> Fallible<Sequence> {
        let template = self.inner.get_post_processor().pair();
        let room = window.saturating_sub(template.n_special());
        let (mut first, mut second) = (self.ids(first)?, self.ids(second)?);
        first.truncate(room - second.len().min(room / 2));
        second.truncate(room - first.len());
        Ok(markers(&template.prefix)
            .chain(segment(&first, template.a_type_id))
            .chain(markers(&template.infix))
            .chain(segment(&second, template.b_type_id.unwrap_or_default()))
            .chain(markers(&template.suffix))
            .collect())
    }

    fn ids(&self, text: &str) -> Fallible<Vec<u32>> {
        let mut ids = Vec::new();
        for id in self.pieces(text)? {
            // A SentencePiece vocabulary lists the reserved tokens as ordinary pieces too.
            match self.spellings.iter().find(|(reserved, _)| *reserved == id) {
                Some((_, spelling)) => ids.extend(spelling),
                None => ids.push(id),
            }
        }
        Ok(ids)
    }

    fn pieces(&self, text: &str) -> Fallible<Vec<u32>> {
        if let Some(vocabulary) = &self.vocabulary {
            return vocabulary.encode(&self.inner, text);
        }
        let options = EncodeOptions::no_specials()
            .with_encode_special_tokens(true)
            .without_padding()
            .without_truncation();
        let mut tokens = Vec::new();
        self.inner.encode_into(text, &options, &mut tokens)?;
        Ok(tokens.into_iter().map(u32::from).collect())
    }
}

fn segment(ids: &[u32], segment: u8) -> impl Iterator<Item = Token> {
    ids.iter().map(move |&id| Token { id, segment })
}

fn markers(run: &[(tokenizers::Token, u8)]) -> impl Iterator<Item = Token> {
    run.iter().map(|&(token, segment)| Token { id: token.into(), segment })
}
