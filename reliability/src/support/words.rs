//! Made-up texts.

/// A made-up word, another for each number.
pub fn word(number: usize) -> String {
    let letter = |letters: &[u8], place: usize| letters[number / place % letters.len()] as char;
    let (consonants, vowels) = (b"bdfgklmprt", b"aeiou");
    let rest = if number < 25_000 { String::new() } else { word(number / 25_000) };
    [(&consonants[..], 1), (vowels, 10), (consonants, 50), (vowels, 500), (consonants, 2500)]
        .into_iter()
        .map(|(letters, place)| letter(letters, place))
        .chain(rest.chars())
        .chain(['x'])
        .collect()
}

/// A text that shares no word with that of any other number.
pub fn note(number: usize) -> String {
    (0..4).map(|place| word(4 * number + place)).collect::<Vec<_>>().join(" ")
}
