//! WordPiece and Unigram vocabularies in a plain hash map.
//!
//! The `tokenizers` crate builds tries for these, which takes many times longer than a short-lived
//! process spends in the model. It still normalises, and serves every other kind of vocabulary.

use foldhash::HashMap;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokenizers::pipeline::{PreTokenize, PreTokenizerScratch, normalize_all};

use super::unigram::Unigram;
use crate::Fallible;

#[derive(Deserialize)]
struct File<'a> {
    version: Value,
    added_tokens: Vec<Value>,
    normalizer: Value,
    pre_tokenizer: Value,
    post_processor: Value,
    #[serde(borrow)]
    model: Section<'a>,
}

#[derive(Deserialize)]
struct Section<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    #[serde(borrow)]
    vocab: &'a RawValue,
    unk_id: Option<u32>,
    unk_token: Option<&'a str>,
    byte_fallback: Option<bool>,
    continuing_subword_prefix: Option<&'a str>,
    max_input_chars_per_word: Option<usize>,
}

pub(super) enum Vocabulary {
    WordPiece(WordPiece),
    Unigram(Unigram),
}

impl Vocabulary {
    /// Splits a `tokenizer.json` into its vocabulary and a tokenizer for all the other stages, if
    /// it has one of the forms that this module covers.
    pub fn take_from(json: &str) -> Option<(Self, tokenizers::Tokenizer)> {
        let file: File<'_> = serde_json::from_str(json).ok()?;
        if file.added_tokens.iter().any(|token| token["special"] != true) {
            return None;
        }
        let model = file.model;
        let vocabulary = match model.kind {
            "WordPiece"
                if model.continuing_subword_prefix == Some("##")
                    && file.pre_tokenizer["type"] == "BertPreTokenizer" =>
            {
                let ids: HashMap<Box<str>, u32> = serde_json::from_str(model.vocab.get()).ok()?;
                let unknown = *ids.get(model.unk_token?)?;
                Self::WordPiece(WordPiece {
                    ids,
                    unknown,
                    longest_word: model.max_input_chars_per_word?,
                })
            }
            "Unigram" if model.byte_fallback != Some(true) => {
                Self::Unigram(Unigram::read(model.vocab.get(), model.unk_id?, &file.pre_tokenizer)?)
            }
            _ => return None,
        };
        let stages = json!({
            "version": file.version,
            "normalizer": file.normalizer,
            "pre_tokenizer": file.pre_tokenizer,
            "post_processor": file.post_processor,
            "model": { "type": "Unigram", "unk_id": 0, "vocab": [["?", 0.0]] },
        });
        Some((vocabulary, tokenizers::from_str(&stages.to_string()).ok()?))
    }

    pub fn id(&self, piece: &str) -> Option<u32> {
        match self {
            Self::WordPiece(vocabulary) => vocabulary.ids.get(piece).copied(),
            Self::Unigram(vocabulary) => vocabulary.id(piece),
        }
    }

    pub fn encode(&self, stages: &tokenizers::Tokenizer, text: &str) -> Fallible<Vec<u32>> {
        let (text, mut ids) = (normalize_all(stages.get_normalizers(), text)?, Vec::new());
        match self {
            Self::Unigram(vocabulary) => vocabulary.encode(&text, &mut ids),
            Self::WordPiece(vocabulary) => {
                let (mut scratch, mut words) = (PreTokenizerScratch::default(), Vec::new());
                stages.get_pre_tokenizer().pre_tokenize(&text, &mut scratch, &mut words)?;
                for word in words {
                    let pieces = vocabulary.split(&text[word.range()]);
                    ids.extend(pieces.unwrap_or_else(|| vec![vocabulary.unknown]));
                }
            }
        }
        Ok(ids)
    }
}

pub(super) struct WordPiece {
    ids: HashMap<Box<str>, u32>,
    unknown: u32,
    longest_word: usize,
}

impl WordPiece {
    /// Takes the longest known piece from the front until nothing is left.
    fn split(&self, word: &str) -> Option<Vec<u32>> {
        if word.chars().count() > self.longest_word {
            return None;
        }
        let (mut ids, mut rest, mut prefix) = (Vec::new(), word.to_owned(), "");
        while rest.len() > prefix.len() {
            let mut ends = (prefix.len() + 1..=rest.len()).rev();
            let (end, id) = ends.find_map(|end| Some((end, *self.ids.get(rest.get(..end)?)?)))?;
            ids.push(id);
            prefix = "##";
            rest.replace_range(..end, prefix);
        }
        Some(ids)
    }
}
