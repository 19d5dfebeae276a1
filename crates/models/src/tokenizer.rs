//! Turns texts into bounded sequences of tokens.

use std::path::Path;

use tokenizers::EncodeOptions;

use crate::Fallible;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Token {
    pub id: u32,
    /// Which text of a pair it belongs to.
    pub segment: u8,
}

/// One input of a model. Never empty.
pub(crate) type Sequence = Vec<Token>;

pub(crate) struct Tokenizer {
    inner: tokenizers::Tokenizer,
    /// The tokens that give a sequence its structure, and that no text may produce.
    reserved: Vec<u32>,
}

impl Tokenizer {
    pub fn load(path: &Path) -> Fallible<Self> {
        let inner = tokenizers::from_file(path)
            .map_err(|error| format!("{} cannot be read ({error}); replace it", path.display()))?;
        let spellings = ["[CLS]", "[SEP]", "[PAD]", "[MASK]", "<s>", "</s>", "<pad>", "<mask>"];
        let reserved = spellings.iter().filter_map(|token| inner.token_to_id(token)).collect();
        let templates = inner.get_post_processor();
        if templates.single().n_special().min(templates.pair().n_special()) == 0 {
            return Err(format!("{} marks neither end of a text", path.display()).into());
        }
        Ok(Self { inner, reserved })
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
            if !self.reserved.contains(&id) {
                ids.push(id);
                continue;
            }
            // A SentencePiece vocabulary lists the reserved tokens as ordinary pieces too.
            for character in self.inner.id_to_token(id).unwrap_or_default().chars() {
                ids.extend(self.inner.token_to_id(&character.to_string()));
            }
        }
        Ok(ids)
    }

    fn pieces(&self, text: &str) -> Fallible<Vec<u32>> {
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
