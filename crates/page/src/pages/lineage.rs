//! The graph of what a record derives from, and what derives from it.

use askama::Template;
use vouchmem::{RecordId, RecordState, Summary, Why};

use crate::{
    drawing::layers::{Layout, NODE_HEIGHT, NODE_WIDTH},
    text,
};

/// The most records drawn on each side. Their pages lead further.
const MOST_A_SIDE: usize = 12;

#[derive(Template)]
#[template(path = "lineage.html")]
pub struct Lineage<'a> {
    /// The record itself comes first.
    nodes: Vec<&'a Summary>,
    /// Whether each edge is inferred.
    inferred: Vec<bool>,
    layout: Layout,
    is_partial: bool,
}

impl<'a> Lineage<'a> {
    pub fn new(why: &'a Why) -> Self {
        let sides = [&why.ancestors, &why.descendants];
        let relatives = sides.iter().flat_map(|side| side.iter().take(MOST_A_SIDE));
        let nodes: Vec<_> = [&why.summary].into_iter().chain(relatives).collect();
        let place = |id: RecordId| nodes.iter().position(|node| node.id == id);
        let (edges, inferred): (Vec<_>, _) = (why.derivations.iter())
            .filter_map(|link| Some(((place(link.parent)?, place(link.child)?), link.inferred)))
            .unzip();
        let is_partial = sides.iter().any(|side| side.len() > MOST_A_SIDE);
        Self { layout: Layout::new(nodes.len(), &edges), nodes, inferred, is_partial }
    }
}
