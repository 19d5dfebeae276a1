//! Tests of the index through its public API.

mod fields;
mod files;
mod instruction_sets;
mod keywords;
mod model;
mod support;
mod vectors;
