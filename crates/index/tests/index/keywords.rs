use rand::prelude::*;
use vouchmem_index::{Doc, Document, Index, Options, Terms};

use crate::support::{show, top};

fn index_of<'a>(texts: impl IntoIterator<Item = &'a str>) -> Index {
    let mut index = Index::new(Options::default());
    for text in texts {
        show(&mut index, &Document { terms: Terms::of(text), ..Document::default() });
    }
    index
}

fn ranking(index: &Index, query: &str) -> Vec<Doc> {
    index.matching(&Terms::of(query), 10, None).iter().map(|hit| hit.doc).collect()
}

/// Each text, and queries that must find it first among them all.
const CASES: &[(&str, &[&str])] = &[
    ("Maria's children went running", &["maria", "child", "go", "runs", "MARIA’S"]),
    ("Die Häuser an der Straße", &["Haus", "häusern", "STRASSE", "Straßen"]),
    ("Nous parlons de l'hôtel", &["hotel", "hôtels", "d’hôtel", "parler"]),
    ("Una canción bonita", &["canciones", "cancion", "bonitos"]),
    ("I libri dell'università", &["libro", "universita"]),
    ("De boeken liggen thuis", &["boek"]),
    ("Mieszkam w Łodzi z kotami", &["lodzi", "kotach"]),
    ("Новые книги и ёлка", &["книга", "КНИГАМИ", "новый", "елки"]),
    ("Οι δρόμοι της πόλης", &["δρόμος", "ΠΟΛΗ"]),
    ("我喜欢在北京养猫", &["北京", "猫", "喜欢"]),
    ("明日はﾗｰﾒﾝをiPhoneで注文する", &["ラーメン", "注文", "iphone", "を"]),
    ("ฉันชอบกินข้าวผัด", &["ข้าวผัด", "ชอบ", "ผ"]),
    ("서울에서 책을 샀다", &["서울", "책", "서울은"]),
    ("قرأت الكتاب", &["كتاب"]),
    (
        "call parseHTTPHeader or max_retry_count",
        &["parsehttpheader", "http header", "max_retry_count", "retry"],
    ),
    ("write to ana.silva@example.org.", &["ana.silva@example.org", "silva", "example.org"]),
    ("write to silva.ana@example.org", &["<silva.ana@example.org>"]),
    (
        "see https://docs.rs/roaring?page=7",
        &["https://docs.rs/roaring?page=7", "docs.rs", "roaring"],
    ),
    ("INV-2041 came to $1,250 at 3.75%", &["inv-2041", "2041", "1250", "1,250", "3.75"]),
    ("ＦＵＬＬ width, soft\u{ad}ware, cafe\u{301} 🎉", &["full", "software", "café", "🎉"]),
    ("written in C", &["c"]),
    ("written in C++, in the U.S.A.", &["C++?", "usa"]),
    ("To be or not to be", &["to be"]),
];

#[test]
fn words_are_found_in_any_form_and_script() {
    let index = index_of(CASES.iter().map(|&(text, _)| text));
    let queries = (0..)
        .zip(CASES)
        .flat_map(|(doc, (_, queries))| queries.iter().map(move |&query| (doc, query)));
    let missed: Vec<_> =
        queries.filter(|(doc, query)| ranking(&index, query).first() != Some(doc)).collect();
    assert_eq!(missed, []);
}

#[test]
fn question_words_count_only_when_there_is_nothing_else() {
    let index = index_of(["What did you do?", "Ana adopted a dog"]);
    assert_eq!(ranking(&index, "What did Ana adopt?"), [1]);
    assert_eq!(ranking(&index, "what did"), [0]);
}

#[test]
fn names_are_not_taken_for_stop_words() {
    let index = index_of(["the vitamin C", "the vitamin D"]);
    assert_eq!(ranking(&index, "vitamin D"), [1, 0]);
    assert!(ranking(&index, "Theo").is_empty());
}

#[test]
fn the_word_itself_beats_a_relative_and_a_rare_word_a_common_one() {
    let index = index_of(["painter", "paint", "red", "red", "red"]);
    assert_eq!(ranking(&index, "red painting")[0], 1);
    assert_eq!(ranking(&index, "painting"), [1, 0]);
}

#[test]
fn a_score_is_the_matched_share_of_the_query() {
    let index = index_of(["green tea", "black coffee"]);
    let scores = |query| index.keyword_scores(&Terms::of(query), &[1, 0, 7]);
    for (query, expected) in
        [("green tea", [0.0, 1.0, 0.0]), ("green coffee", [0.5, 0.5, 0.0]), ("", [0.0; 3])]
    {
        assert!(
            scores(query)
                .iter()
                .zip(expected)
                .all(|(score, expected)| (score - expected).abs() < 1e-6),
            "{query}"
        );
    }
}

#[test]
fn matches_are_summed_across_a_large_index() {
    let texts: Vec<String> =
        (0..10_000).map(|doc| format!("w{} v{}", doc % 97, doc % 101)).collect();
    let index = index_of(texts.iter().map(String::as_str));
    assert_eq!(ranking(&index, "w5 v5")[..2], [5, 5 + 97 * 101]);
}

#[test]
fn overlap_runs_from_nothing_shared_to_the_same_words() {
    let index = index_of(["green tea", "green grass", "green light"]);
    let overlap = |a, b| index.overlap(&Terms::of(a), &Terms::of(b));
    assert_eq!(
        (overlap("green tea", "Teas, green"), overlap("tea", "grass"), overlap("", "")),
        (1.0, 0.0, 0.0)
    );
    assert!(overlap("green tea", "tea") > overlap("green tea", "green"));
}

#[test]
fn any_text_can_be_analysed() {
    assert!(["", " \n", "?!… -- ''", "\u{200b}"].iter().all(|text| Terms::of(text).is_empty()));
    let awkward = [
        "'", "n't", "'s", ",", ".", "+", "#", "İ", "ß", "ǅ", "\u{301}", "й", "ς", "ال", "é", "中",
        "A", "b", "1", "\0",
    ];
    for a in awkward {
        for b in awkward {
            for c in awkward {
                let text = format!("x{a}{b}{c} {a}{b}{c}");
                assert_eq!(ranking(&index_of([&*text]), &text), [0], "{text:?}");
            }
        }
    }
    let long = "aB1.".repeat(50_000);
    assert_eq!(ranking(&index_of([&*long]), &long), [0]);
}

#[test]
fn skipping_common_words_changes_no_result() {
    let (random, folder) = (&mut StdRng::seed_from_u64(1), tempfile::tempdir().unwrap());
    // Each word is about half as common as the one before.
    let mut text = |length: usize| {
        let word =
            |_| format!("word{}", char::from(b'b' + random.random::<u16>().leading_zeros() as u8));
        (0..length).map(word).collect::<Vec<_>>().join(" ")
    };
    let texts: Vec<String> = (0..30_000).map(|doc| text(1 + doc % 7)).collect();
    let mut saved = index_of(texts[..17_000].iter().map(String::as_str));
    let manifest = saved.save(folder.path()).unwrap();
    let mut index = Index::load(folder.path(), &manifest, Options::default()).unwrap();
    for text in &texts[17_000..] {
        show(&mut index, &Document { terms: Terms::of(text), ..Document::default() });
    }
    let docs: Vec<Doc> = (0..30_000).filter(|doc| doc % 5 != 0).collect();
    let scope = docs.iter().collect();
    for query in
        ["wordb wordj", "wordb wordc wordk wordm", "wordc wordg wordl", "wordb wordp", "wordb"]
    {
        let query = Terms::of(query);
        let scores = docs.iter().copied().zip(index.keyword_scores(&query, &docs));
        let expected = top(scores.filter(|&(_, score)| score > 0.0), 200);
        for k in [1, 10, 200] {
            assert_eq!(index.matching(&query, k, Some(&scope)), expected[..k]);
        }
    }
}
