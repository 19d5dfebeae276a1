//! The kernels that are written for each instruction set. All give the same results.

mod dots;
mod level;
mod panel;
mod prefetch;
mod signs;

pub(super) use dots::dots;
pub use level::instruction_set;
pub(super) use level::level;
#[cfg(test)]
pub(super) use level::levels;
pub(super) use panel::{Panel, TILE, VISITORS};
pub(super) use prefetch::{prefetch, prefetch_start};
pub(super) use signs::{Planes, sum_where_set};
