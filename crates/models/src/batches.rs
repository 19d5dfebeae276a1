//! Groups sequences into batches, and runs the batches across the cores.

use rayon::prelude::*;

use crate::Fallible;
use crate::tokenizer::Sequence;

/// Enough tokens to repay reading the weights, and few enough to stay in the cache.
const BATCH_TOKENS: usize = 144;

/// Returns what `run` gives for each sequence, in order. A batch holds sequences of like length.
pub(crate) fn run_in_batches(
    sequences: Vec<Sequence>,
    run: impl Fn(&[Sequence]) -> Fallible<Vec<Vec<f32>>> + Sync,
) -> Fallible<Vec<Vec<f32>>> {
    let mut numbered: Vec<_> = sequences.into_iter().enumerate().collect();
    numbered.sort_by_key(|(_, sequence)| sequence.len());
    let (order, sorted): (Vec<_>, Vec<_>) = numbered.into_iter().unzip();

    let (mut batches, mut rest) = (Vec::new(), &sorted[..]);
    while !rest.is_empty() {
        let fitting =
            rest.iter().zip(1..).take_while(|(last, count)| last.len() * count <= BATCH_TOKENS);
        let (batch, after) = rest.split_at(fitting.count().max(1));
        batches.push(batch);
        rest = after;
    }
    let outputs = match batches[..] {
        [only] => vec![run(only)?],
        _ => batches.into_par_iter().map(&run).collect::<Fallible<_>>()?,
    };

    let mut ordered = vec![Vec::new(); order.len()];
    for (index, output) in order.into_iter().zip(outputs.into_iter().flatten()) {
        if !output.iter().all(|value| value.is_finite()) {
            return Err("it gave values that are not numbers, so its weights may be damaged".into());
        }
        ordered[index] = output;
    }
    Ok(ordered)
}
