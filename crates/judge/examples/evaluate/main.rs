//! Prints both judges' pair-level figures, or fits their weights.
//!
//! `evaluate CASES CACHE [--model NAME] [--fit]`, where `CASES` is the scoreboard's folder of cases
//! and `CACHE` keeps the models' outputs between runs. `--fit` prints a new `src/weights.txt`.

mod cases;
mod fit;

use std::error::Error;
use std::path::Path;

use cases::{Case, Group, Question};
use vouchmem_judge::{ClaimJudge, ModelJudge};
use vouchmem_models::{Cached, LocalEmbedder, LocalEntailment, Model};
use vouchmem_types::{Judge, Relation};

type Fallible<T> = Result<T, Box<dyn Error>>;

fn main() -> Fallible<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [folder, cache, options @ ..] = &arguments[..] else {
        return Err("usage: evaluate CASES CACHE [--model NAME] [--fit]".into());
    };
    let model = match options.iter().skip_while(|option| *option != "--model").nth(1) {
        Some(name) => Model::named(name),
        None => Model::default_entailment(),
    };
    let embedder = Cached::new(LocalEmbedder::new(Model::default_embedder()), cache);
    let judge = ModelJudge::new(Cached::new(LocalEntailment::new(model), cache));
    let groups = cases::groups(Path::new(folder), &embedder)?;
    if options.iter().any(|option| option == "--fit") {
        return fit::print_weights(&judge, &groups);
    }
    println!(
        "| pairs | half | count | claims: yes | model: yes | model: agrees | settled unasked |"
    );
    for group in &groups {
        for (half, held_out) in [("fitted", false), ("held out", true)] {
            let cases: Vec<&Case> =
                group.cases.iter().filter(|it| it.held_out == held_out).collect();
            println!(
                "| {} | {half} | {} | {} |",
                group.name,
                cases.len(),
                figures(&judge, group, &cases)?
            );
        }
    }
    Ok(())
}

/// The percent of `cases` that get a yes to the group's question from each judge, that the model
/// judge says agree, and that it settles without its model.
fn figures(judge: &ModelJudge, group: &Group, cases: &[&Case]) -> Fallible<String> {
    let mut counts = [0; 4];
    for pair in cases.iter().map(|case| case.pair()) {
        let outcomes = if group.question == Question::Restates {
            [ClaimJudge.restates(pair)?, judge.restates(pair)?, false, false]
        } else {
            let relation = judge.compare(pair)?;
            [
                ClaimJudge.compare(pair)? == Relation::Contradicts,
                relation == Relation::Contradicts,
                relation == Relation::Agrees,
                judge.screen(pair).is_some(),
            ]
        };
        counts.iter_mut().zip(outcomes).for_each(|(count, yes)| *count += usize::from(yes));
    }
    let percent = |count: usize| format!("{:.2}", 100.0 * count as f64 / cases.len() as f64);
    Ok(counts.map(percent).join(" | "))
}
