use rand::prelude::*;

use super::*;
use crate::Model;
use crate::source::TOKENIZER;

const WORDPIECE: &str = "sentence-transformers/all-MiniLM-L6-v2";
const UNIGRAM: &str = "cross-encoder/nli-deberta-v3-xsmall";

fn path(model: &str) -> std::path::PathBuf {
    Model::named(model).files().unwrap().require(TOKENIZER).unwrap()
}

fn agrees_with_the_library(json: &str) {
    let (vocabulary, stages) = Vocabulary::take_from(json).unwrap();
    let ours = Tokenizer::new(stages, Some(vocabulary)).unwrap();
    let library = Tokenizer::new(tokenizers::from_str(json).unwrap(), None).unwrap();
    let long = "a".repeat(60);
    let fragments: Vec<_> = "the|Un|believ|able|ZQX|2024|3.5|'s|,|-|#|##| | | |  |\n|\t|\u{a0}|\0|é|e\u{301}|ß|İ|ﬁ|東京|の|한|Привет|ก็|😀|𓀀|▁|\u{200b}|[SEP]|[MASK]|</s>"
        .split('|')
        .chain([&*long])
        .collect();
    let mut random = StdRng::seed_from_u64(3);
    for _ in 0..3000 {
        let count = random.random_range(0..12);
        let text: String = (0..count).map(|_| *fragments.choose(&mut random).unwrap()).collect();
        assert_eq!(ours.ids(&text).unwrap(), library.ids(&text).unwrap(), "{text:?}");
    }
}

#[test]
fn wordpiece_agrees_with_the_library() {
    agrees_with_the_library(&std::fs::read_to_string(path(WORDPIECE)).unwrap());
}

#[test]
fn unigram_agrees_with_the_library_with_and_without_a_whitespace_split() {
    let json = std::fs::read_to_string(path(UNIGRAM)).unwrap();
    agrees_with_the_library(&json);
    let steps = r#""pretokenizers": ["#;
    assert!(json.contains(steps));
    agrees_with_the_library(
        &json.replace(steps, &format!(r#"{steps}{{"type": "WhitespaceSplit"}},"#)),
    );
}

#[test]
fn text_that_spells_a_special_token_stays_text() {
    for model in [WORDPIECE, UNIGRAM] {
        let tokenizer = Tokenizer::load(&path(model)).unwrap();
        let markers = tokenizer.pair("", "", 256).unwrap();
        let pair = tokenizer.pair("a [SEP] b[CLS]", "[SEP]", 256).unwrap();
        let is_marker = |token: &&Token| markers.iter().any(|marker| marker.id == token.id);
        assert_eq!(pair.iter().filter(is_marker).count(), 3, "{model}");
        assert!(pair.len() > 12, "{model}");
    }
}

#[test]
fn a_long_pair_is_cut_from_its_longer_text() {
    let tokenizer = Tokenizer::load(&path(WORDPIECE)).unwrap();
    let lengths = |first, second| {
        let pair = tokenizer.pair(&"a ".repeat(first), &"b ".repeat(second), 23).unwrap();
        let second = pair.iter().filter(|token| token.segment == 1).count() - 1;
        (pair.len() - second - 3, second)
    };
    assert_eq!([lengths(3, 4), lengths(99, 4), lengths(3, 99)], [(3, 4), (16, 4), (3, 17)]);
    assert_eq!([lengths(99, 99), lengths(2, 18), lengths(12, 15)], [(10, 10), (2, 18), (10, 10)]);
}

#[test]
fn windows_cover_the_text_and_each_repeats_the_prompt() {
    let tokenizer = Tokenizer::load(&path(WORDPIECE)).unwrap();
    let window = |text| tokenizer.windows("query: ", text, 99).unwrap().remove(0);
    let windows = tokenizer.windows("query: ", "a b c d e f g", 7).unwrap();
    assert_eq!(windows, [window("a b"), window("c d"), window("e f g")]);
    assert!(tokenizer.windows("query: ", "a", 4).is_err());
}
