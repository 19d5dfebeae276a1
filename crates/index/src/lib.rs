//! The vector, keyword and field indexes of vouchmem. They know ids, vectors, terms and field values only.
//!
//! ```
//! use vouchmem_index::{Code, Document, Index, Key, Options, Terms};
//!
//! let mut index = Index::new(Options::default());
//! let doc = index.add(&Document {
//!     codes: vec![Code::new(&[0.6, 0.8])],
//!     terms: Terms::of("Invoices are paid on Fridays."),
//!     fields: vec![("year".into(), Key::Int(2024))],
//! });
//! index.set_visible(doc, true);
//!
//! let scope = index.equal("year", &Key::Float(2024.0)) & index.visible();
//! assert_eq!(index.nearest(&Code::new(&[1.0, 1.0]), 5, Some(&scope), None)[0].doc, doc);
//! assert_eq!(index.matching(&Terms::of("invoice"), 5, None)[0].doc, doc);
//! ```

mod best;
mod disk;
mod error;
mod field;
mod index;
mod keyword;
mod vector;

pub use best::Scored;
#[doc(hidden)]
pub use disk::with_checksum;
pub use error::Error;
pub use field::Key;
pub use index::{Document, Index, Options};
pub use keyword::Terms;
pub use vector::{Build, Built, Code, instruction_set};

/// A document's number: dense, in order of [`Index::add`], from 0.
pub type Doc = u32;

/// A set of documents.
pub type DocSet = roaring::RoaringBitmap;

/// The places of the set bits, lowest first.
#[inline(always)]
fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(lowest)
    })
}

/// Those of `docs` that are not `visible`.
fn hidden(docs: std::ops::Range<Doc>, visible: &DocSet) -> DocSet {
    let mut all = DocSet::new();
    all.insert_range(docs);
    all - visible
}
