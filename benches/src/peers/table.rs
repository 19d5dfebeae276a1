//! The table of targets, and the one of every store's figures.

use std::fmt::Display;

use super::contender::Contender;
use crate::figure::{Figure, print_header, verdict};

/// What a ratio is held to.
#[derive(Clone, Copy)]
pub enum Goal {
    /// The row is only for information.
    None,
    Times(f64),
    /// The same, but vouchmem got only this recall, so no ratio can meet it.
    MissedRecall(f64, f64),
}

pub fn start() {
    print_header(["what", "vouchmem", "peer", "the peer's", "ratio", "target", "result"]);
}

pub fn print_row(what: &str, ours: Figure, peer: impl Display, theirs: Figure, goal: Goal) {
    let ratio = theirs.over(ours);
    let result = match goal {
        Goal::None => "- | -".to_owned(),
        Goal::Times(times) => format!("{times}x | {}", verdict(ratio.0 >= times)),
        Goal::MissedRecall(times, recall) => {
            format!("{times}x | {}: recall {recall:.4}", verdict(false))
        }
    };
    println!("| {what} | {ours} | {peer} | {theirs} | {ratio} | {result} |");
}

/// One measurement of every store, vouchmem's first.
pub struct Line {
    pub what: &'static str,
    pub figures: Vec<(Contender, Figure)>,
}

impl Line {
    pub fn new(
        what: &'static str,
        stores: &[Contender],
        figures: impl IntoIterator<Item = Figure>,
    ) -> Self {
        Self { what, figures: stores.iter().copied().zip(figures).collect() }
    }

    pub fn ours(&self) -> Figure {
        self.figures[0].1
    }

    pub fn compare(&self, peer: Contender, goal: Goal) {
        self.hold_against(self.what, self.ours(), peer, goal);
    }

    /// Prints a row that sets another figure of vouchmem's against a peer's, if that peer ran.
    pub fn hold_against(&self, what: &str, ours: Figure, peer: Contender, goal: Goal) {
        if let Some(&(_, theirs)) = self.figures.iter().find(|(store, _)| *store == peer) {
            print_row(what, ours, peer, theirs, goal);
        }
    }
}

pub fn print_each_store(stores: &[Contender], lines: &[Line]) {
    print_header(
        ["every store".to_owned()].into_iter().chain(stores.iter().map(Contender::to_string)),
    );
    for Line { what, figures } in lines {
        let figures: Vec<_> = figures.iter().map(|(_, figure)| figure.to_string()).collect();
        println!("| {what} | {} |", figures.join(" | "));
    }
    println!();
}
