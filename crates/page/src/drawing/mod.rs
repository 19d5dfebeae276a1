//! The geometry of the SVG drawings. Their text goes through templates, like any other.

pub mod chart;
pub mod layers;
