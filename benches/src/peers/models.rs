//! The two local models, one input a call.

use anyhow::{Result, ensure};
use vouchmem::{
    Embedder, Entailment, Purpose,
    models::{LocalEmbedder, LocalEntailment, Model},
};

use super::{
    Arguments,
    contender::start_python,
    table::{self, Goal, print_row},
};
use crate::{
    corpus::{Corpus, dot, query_rows},
    figure::Figure,
    measure::timed,
    rows::QUERIES,
    setup::Setup,
    worker::protocol::Request,
};

const SENTENCES: usize = 200;
const SENTENCES_A_TURN: usize = 40;
const PAIRS: usize = 40;
/// The corpus's vectors come from the quantised model.
const LEAST_COSINE: f32 = 0.9;
/// Measured once, on another day and on other pairs.
const UNTUNED_CANDLE: Figure = Figure::Seconds(0.120);

pub fn compare(setup: &Setup, arguments: &Arguments) -> Result<()> {
    let queries = Corpus::queries(&setup.data)?;
    table::start();
    embedding(setup, arguments, &queries)?;
    judging(&queries)?;
    println!();
    Ok(())
}

fn embedding(setup: &Setup, arguments: &Arguments, queries: &Corpus) -> Result<()> {
    let embedder = LocalEmbedder::new(Model::default_embedder());
    let mut peer = start_python(arguments, "onnx_embedder", &setup.data, QUERIES, &setup.data)?;
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for turn in query_rows(SENTENCES).chunks(SENTENCES_A_TURN) {
        for &row in turn {
            let texts = [queries.texts[row].as_str()];
            let (seconds, vectors) = timed(|| embedder.embed(&texts, Purpose::Memory))?;
            let cosine = dot(&vectors[0], &queries.vectors[row]);
            ensure!(cosine >= LEAST_COSINE, "query {row} was embedded wrongly");
            ours.push(seconds);
        }
        theirs.extend(peer.ask(&Request::Embed { queries: turn.to_vec() })?.seconds);
    }
    let peer = format!("ONNX Runtime fp32 {}", peer.version);
    let (ours, theirs) = (Figure::median(&ours), Figure::median(&theirs));
    print_row("embedding a sentence, p50", ours, peer, theirs, Goal::Times(1.0));
    Ok(())
}

fn judging(queries: &Corpus) -> Result<()> {
    let model = LocalEntailment::new(Model::default_entailment());
    let judge = |row: usize| {
        let pair = (queries.texts[row].as_str(), queries.texts[row + 1].as_str());
        Ok(timed(|| model.infer(&[pair]))?.0)
    };
    let seconds = query_rows(PAIRS).into_iter().map(judge).collect::<Result<Vec<_>>>()?;
    let peer = "untuned candle (a recorded figure, not from this run)";
    print_row(
        "judging a pair, p50",
        Figure::median(&seconds),
        peer,
        UNTUNED_CANDLE,
        Goal::Times(3.0),
    );
    Ok(())
}
