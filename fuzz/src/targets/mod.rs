//! The parsers under test.

mod claim;
mod entry;
mod filter;
mod segment;

pub trait Target: Send + Sync {
    /// Valid inputs to start from.
    fn seeds(&self) -> Vec<Vec<u8>>;

    /// Parses `input` and uses the result. Returns whether the parser accepted it.
    fn feed(&self, input: &[u8]) -> bool;
}

type Make = fn() -> Box<dyn Target>;

pub const ALL: [(&str, Make); 4] = [
    ("claim", || Box::new(claim::Claims::new())),
    ("entry", || Box::new(entry::Entries::new())),
    ("filter", || Box::new(filter::Filters::new())),
    ("segment", || Box::new(segment::Segments)),
];

pub fn named(name: &str) -> Box<dyn Target> {
    let found = ALL.iter().find(|(known, _)| *known == name);
    found.unwrap_or_else(|| panic!("{name:?} is not one of {:?}", ALL.map(|(name, _)| name))).1()
}
