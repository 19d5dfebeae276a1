//! Fits the four logistic regressions on the cases that are not held out.

use vouchmem_judge::{ModelJudge, Reading, Scorer};

use crate::Fallible;
use crate::cases::{Group, Question};

/// The penalty on each squared weight, which keeps a few cases from setting any one.
const RIDGE: f64 = 2.0;
const SWEEPS: usize = 3000;

struct Example {
    reading: Reading,
    conflict: bool,
    importance: f64,
}

pub fn print_weights(judge: &ModelJudge, groups: &[Group]) -> Fallible<()> {
    let mut examples = Vec::new();
    for group in groups {
        let Question::Contradicts { expected, importance } = group.question else { continue };
        for case in group.cases.iter().filter(|case| !case.held_out && importance > 0.0) {
            let readings = judge.readings(case.pair())?.into_iter();
            examples.extend(readings.map(|reading| Example {
                reading,
                conflict: expected,
                importance,
            }));
        }
    }
    let signals = examples.iter().map(|it| &it.reading.signals).max_by_key(|it| it.len());
    let signals = signals.ok_or("no case reached the model, so there is nothing to fit")?;
    let columns = Scorer::ALL.map(|scorer| {
        let own: Vec<&Example> = examples.iter().filter(|it| it.reading.scorer == scorer).collect();
        regress(&own, signals.len())
    });
    println!("# Printed by the `evaluate` example with `--fit`. Columns: {:?}.", Scorer::ALL);
    for (row, (name, _)) in signals.iter().enumerate() {
        let cells = columns.each_ref().map(|column| format!("{:8.2}", column[row]));
        println!("{name:26}{}", cells.concat());
    }
    Ok(())
}

/// Coordinate descent, with the logistic curve's steepest slope as a safe step.
fn regress(examples: &[&Example], size: usize) -> Vec<f64> {
    let mut weights = vec![0.0; size];
    let mut odds = vec![0.0; examples.len()];
    for row in (0..size).cycle().take(size * SWEEPS) {
        let value =
            |example: &Example| example.reading.signals.get(row).map_or(0.0, |it| f64::from(it.1));
        // The first row is the bias, which goes unpenalised.
        let ridge = if row == 0 { f64::EPSILON } else { RIDGE };
        let (mut slope, mut curvature) = (ridge * weights[row], ridge);
        for (example, odds) in examples.iter().zip(&odds) {
            let error = 1.0 / (1.0 + f64::exp(-odds)) - f64::from(example.conflict);
            slope += example.importance * error * value(example);
            curvature += example.importance * value(example).powi(2) / 4.0;
        }
        let step = slope / curvature;
        weights[row] -= step;
        odds.iter_mut().zip(examples).for_each(|(odds, example)| *odds -= step * value(example));
    }
    weights
}
