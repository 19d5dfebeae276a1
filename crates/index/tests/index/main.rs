//! Tests of the index through its public API.

mod fields;
mod files;
mod keywords;
mod model;
mod support;
mod vectors;
