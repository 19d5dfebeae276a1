//! SentencePiece's Unigram segmentation.

use foldhash::HashMap;
use serde_json::Value;

/// Stands for the space before a word.
const WORD_START: &str = "▁";
/// How far below the rarest piece SentencePiece scores an unknown character.
const UNKNOWN_PENALTY: f64 = 10.0;

#[derive(Clone, Copy)]
struct Piece {
    id: u32,
    score: f64,
}

pub(super) struct Unigram {
    pieces: HashMap<Box<str>, Piece>,
    unknown: Piece,
    longest_bytes: usize,
    merges_whitespace: bool,
}

impl Unigram {
    /// `None` unless `pre_tokenizer` starts every word with the marker, and does no more than that.
    pub fn read(vocabulary: &str, unknown_id: u32, pre_tokenizer: &Value) -> Option<Self> {
        let steps = pre_tokenizer["pretokenizers"].as_array();
        let (merges_whitespace, marking) =
            match steps.map_or(std::slice::from_ref(pre_tokenizer), Vec::as_slice) {
                [marking] => (false, marking),
                [first, marking] if first["type"] == "WhitespaceSplit" => (true, marking),
                _ => return None,
            };
        if marking["replacement"] != WORD_START
            || marking["split"] == false
            || marking["add_prefix_space"] == false
            || marking["prepend_scheme"].as_str().is_some_and(|scheme| scheme != "always")
        {
            return None;
        }

        let entries: Vec<(Box<str>, f64)> = serde_json::from_str(vocabulary).ok()?;
        let longest_bytes = entries.iter().map(|(text, _)| text.len()).max()?;
        let rarest = entries.iter().map(|(_, score)| *score).fold(f64::INFINITY, f64::min);
        let numbered = entries.into_iter().zip(0..);
        let mut pieces: HashMap<_, _> =
            numbered.map(|((text, score), id)| (text, Piece { id, score })).collect();
        pieces.retain(|_, piece| piece.id != unknown_id);
        let unknown = Piece { id: unknown_id, score: rarest - UNKNOWN_PENALTY };
        Some(Self { pieces, unknown, longest_bytes, merges_whitespace })
    }

    pub fn id(&self, piece: &str) -> Option<u32> {
        self.pieces.get(piece).map(|piece| piece.id)
    }

    pub fn encode(&self, text: &str, ids: &mut Vec<u32>) {
        let is_gap = |character: char| self.merges_whitespace && character.is_whitespace();
        for run in text.split(is_gap).filter(|run| !run.is_empty()) {
            let marked = run.replace(' ', WORD_START);
            for word in marked.strip_prefix(WORD_START).unwrap_or(&marked).split(WORD_START) {
                ids.extend(self.split(&format!("{WORD_START}{word}")));
            }
        }
    }

    /// The pieces with the best total score, by the Viterbi algorithm.
    fn split(&self, word: &str) -> Vec<u32> {
        // For each byte offset, the best path that ends there: its score, last start and last id.
        let mut best = vec![(f64::NEG_INFINITY, 0, self.unknown.id); word.len() + 1];
        best[0].0 = 0.0;
        for (start, character) in word.char_indices() {
            let shortest = start + character.len_utf8();
            for end in shortest..=word.len().min(start + self.longest_bytes) {
                let found = word.get(start..end).and_then(|text| self.pieces.get(text));
                if let Some(piece) = found.or((end == shortest).then_some(&self.unknown))
                    && best[start].0 + piece.score > best[end].0
                {
                    best[end] = (best[start].0 + piece.score, start, piece.id);
                }
            }
        }
        let (mut ids, mut end) = (Vec::new(), word.len());
        while end > 0 {
            ids.push(best[end].2);
            end = best[end].1;
        }
        ids.dedup_by(|this, last| this == last && *this == self.unknown.id);
        ids.reverse();
        ids
    }
}
