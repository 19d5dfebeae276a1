//! Cuts a long text into passages that fit a model's window, so that it is searchable to its end.

use unicode_segmentation::UnicodeSegmentation;
use vouchmem_types::{Embedder, Purpose};

use crate::{Result, engine::space};

/// About 150 English tokens, or 200 characters of Chinese.
const PASSAGE_BYTES: usize = 600;

/// Whole sentences where they fit, and otherwise whole words or characters.
fn passages(text: &str) -> Vec<&str> {
    if text.len() <= PASSAGE_BYTES {
        return vec![text];
    }
    let (mut passages, mut start, mut end) = (Vec::new(), 0, 0);
    let mut take = |piece: &str| {
        if end + piece.len() - start > PASSAGE_BYTES {
            passages.push(&text[start..end]);
            start = end;
        }
        end += piece.len();
    };
    for sentence in text.split_sentence_bounds() {
        if sentence.len() <= PASSAGE_BYTES {
            take(sentence);
            continue;
        }
        for word in sentence.split_inclusive(char::is_whitespace) {
            if word.len() <= PASSAGE_BYTES {
                take(word)
            } else {
                word.split_inclusive(|_| true).for_each(&mut take)
            }
        }
    }
    passages.push(&text[start..]);
    passages.retain(|passage| !passage.trim().is_empty());
    passages
}

/// Embeds each text's passages, in one call. A failure names the first text that fails alone.
pub(crate) fn embed(embedder: &dyn Embedder, texts: &[&str]) -> Result<Vec<Vec<Vec<f32>>>> {
    if texts.is_empty() {
        return Ok(Vec::new());
    }
    let cut: Vec<_> = texts.iter().map(|text| passages(text)).collect();
    let run = |passages: &[&str]| space::embed(embedder, passages, Purpose::Memory);
    match run(&cut.concat()) {
        Ok(vectors) => {
            let mut vectors = vectors.into_iter();
            Ok(cut.iter().map(|passages| vectors.by_ref().take(passages.len()).collect()).collect())
        }
        Err(error) if texts.len() == 1 => Err(error.at_item(0)),
        Err(error) => Err(cut
            .iter()
            .enumerate()
            .find_map(|(n, passages)| Some(run(passages).err()?.at_item(n)))
            .unwrap_or(error)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passages_cover_the_text_and_fit() {
        for text in ["A short one. ".repeat(200), "word ".repeat(500), "語".repeat(900)] {
            let cut = passages(&text);
            assert_eq!(cut.concat(), text);
            assert!(cut.iter().all(|passage| passage.len() <= PASSAGE_BYTES));
            assert!(cut.len() <= text.len() / PASSAGE_BYTES + 2);
        }
    }
}
