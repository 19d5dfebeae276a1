//! Runs a model over JSON Lines on stdin, printing its outputs to stdout and timings to stderr.
//!
//! Usage: `run_model MODEL [BATCH]`. A line is a text to embed, or a `[premise, hypothesis]`.

use std::error::Error;
use std::time::Instant;

use serde_json::{Value, json};
use vouchmem_models::{LocalEmbedder, LocalEntailment, Model};
use vouchmem_types::{Embedder, Entailment, Purpose};

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let model: Model = arguments.next().ok_or("usage: run_model MODEL [BATCH]")?.parse()?;
    let batch = arguments.next().map_or(Ok(1), |batch| batch.parse::<usize>())?.max(1);
    let (embedder, entailment) = (LocalEmbedder::new(model.clone()), LocalEntailment::new(model));
    let lines = serde_json::Deserializer::from_reader(std::io::stdin().lock()).into_iter();
    let inputs: Vec<Value> = lines.collect::<Result<_, _>>()?;

    let mut milliseconds = Vec::new();
    for inputs in inputs.chunks(batch) {
        let texts: Vec<_> = inputs.iter().filter_map(Value::as_str).collect();
        let pairs = inputs.iter().filter_map(|pair| pair[0].as_str().zip(pair[1].as_str()));
        let start = Instant::now();
        let vectors = embedder.embed(&texts, Purpose::Memory)?;
        let inferences = entailment.infer(&pairs.collect::<Vec<_>>())?;
        milliseconds.push(start.elapsed().as_secs_f64() * 1e3 / inputs.len() as f64);
        vectors.iter().for_each(|vector| println!("{}", json!(vector)));
        inferences.iter().for_each(|odds| println!("{}", json!([odds.entails, odds.contradicts])));
    }
    let first = *milliseconds.first().ok_or("stdin was empty")?;
    milliseconds.sort_by(f64::total_cmp);
    let median = milliseconds[milliseconds.len() / 2];
    eprintln!("{}: ms an input: first {first:.1}, median {median:.2}", embedder.name());
    Ok(())
}
