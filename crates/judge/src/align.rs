//! Finds the claims of two texts that may speak of the same thing, at linear cost.

use foldhash::{HashMap, HashSet};

use crate::claim::Claim;
use crate::overlap::Overlap;

/// Up to this many pairs of claims, every pair is looked at.
const FEW_PAIRS: usize = 36;
/// A word in more claims than this does not tell them apart, so only the first of them are tried.
const MOST_POSTINGS: usize = 16;
/// How many claims of the other text each claim of a long text is compared with.
const PARTNERS: usize = 2;
/// The most [`work`] that two texts get. A megabyte of prose against a page needs less.
const MOST_WORK: usize = 10_000_000;
/// What the smallest overlap costs.
const SETUP_WORK: usize = 100;

/// The overlap of each (older, newer) pair of claims that is worth a look.
pub(crate) fn align<'a>(
    older: &'a [Claim<'a>],
    newer: &'a [Claim<'a>],
) -> impl Iterator<Item = ([usize; 2], Overlap<'a>)> {
    let mut pairs: Vec<[usize; 2]> = if older.len().saturating_mul(newer.len()) <= FEW_PAIRS {
        (0..older.len()).flat_map(|one| (0..newer.len()).map(move |other| [one, other])).collect()
    } else {
        let backwards = partners(newer, older).into_iter().map(|[one, other]| [other, one]);
        partners(older, newer).into_iter().chain(backwards).collect()
    };
    pairs.sort_unstable();
    pairs.dedup();
    // Where both texts hold both sentences, any conflict is within each text, not between them.
    let [in_older, in_newer] =
        [older, newer].map(|claims| claims.iter().map(|it| it.text).collect::<HashSet<_>>());
    pairs.retain(|&[one, other]| {
        let (one, other) = (&older[one], &newer[other]);
        let internal =
            one.text != other.text && in_newer.contains(one.text) && in_older.contains(other.text);
        !internal && may_share_subject(one, other)
    });
    ration(&mut pairs, older, newer);
    pairs.into_iter().map(|[one, other]| ([one, other], Overlap::new(&older[one], &newer[other])))
}

/// Keeps the pairs within [`MOST_WORK`], by leaving out those that cost most for their length.
/// Padding that is dense enough to use up the work thus goes unread itself, before any prose does.
fn ration(pairs: &mut Vec<[usize; 2]>, older: &[Claim<'_>], newer: &[Claim<'_>]) {
    let work = |&[one, other]: &[usize; 2]| work(&older[one], &newer[other]);
    if pairs.iter().map(work).sum::<usize>() <= MOST_WORK {
        return;
    }
    pairs.sort_by_cached_key(|pair| {
        work(pair) * 16 / (older[pair[0]].text.len() + newer[pair[1]].text.len())
    });
    let mut spent = 0;
    pairs.retain(|pair| {
        spent += work(pair);
        spent <= MOST_WORK
    });
}

/// Roughly how many comparisons of words an overlap is worth. Values are slower to compare.
fn work(one: &Claim<'_>, other: &Claim<'_>) -> usize {
    let size = |claim: &Claim<'_>| -> usize {
        claim.terms.iter().map(|it| usize::from(it.is_content()) + usize::from(it.is_value())).sum()
    };
    SETUP_WORK + size(one) * size(other)
}

/// Two speakers' "I" are two people, and one day's "yesterday" is not another's.
fn may_share_subject(one: &Claim<'_>, other: &Claim<'_>) -> bool {
    let two_speakers =
        one.speaker.zip(other.speaker).is_some_and(|(one, other)| !one.eq_ignore_ascii_case(other));
    let personal = one.is_personal() || other.is_personal();
    let two_occasions = one.moment().zip(other.moment()).is_some_and(|(first, second)| {
        (first != second || personal && one.is_past()) && !other.tells_of_change()
    });
    !(two_speakers && personal || two_occasions)
}

/// For each of `claims`, the few of `others` that share the most rare words with it.
fn partners(claims: &[Claim<'_>], others: &[Claim<'_>]) -> Vec<[usize; 2]> {
    let mut postings = HashMap::<&str, Vec<usize>>::default();
    let mut seen = HashSet::default();
    for (at, other) in others.iter().enumerate().filter(|(_, other)| seen.insert(other.text)) {
        for term in other.terms.iter().filter(|term| term.is_content()) {
            let posting = postings.entry(&term.key).or_default();
            if posting.last() != Some(&at) {
                posting.push(at);
            }
        }
    }
    let mut pairs = Vec::new();
    let mut scores = HashMap::<usize, f32>::default();
    for (at, claim) in claims.iter().enumerate() {
        for term in claim.terms.iter().filter(|term| term.is_content()) {
            let posting = postings.get(term.key.as_str()).map_or(&[][..], Vec::as_slice);
            for &other in posting.iter().take(MOST_POSTINGS) {
                *scores.entry(other).or_default() += term.weight() / (posting.len() as f32).sqrt();
            }
        }
        let mut ranked: Vec<(usize, f32)> = scores.drain().collect();
        ranked.sort_unstable_by(|one, other| other.1.total_cmp(&one.1).then(one.0.cmp(&other.0)));
        pairs.extend(ranked.iter().take(PARTNERS).map(|&(other, _)| [at, other]));
    }
    pairs
}
