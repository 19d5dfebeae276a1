//! Each feature at two sizes, to show which grow with the store.

mod fixture;
pub mod namespaces;
mod reads;
mod sheet;
mod whole_store;
mod writes;

use std::path::Path;

use anyhow::Result;

use crate::{
    corpus::Corpus,
    measure::{machine, print_header},
};
use fixture::{CALLS, Fixture};
use sheet::Sheet;

/// The size that growth is measured from.
pub const SMALL: usize = 1000;
/// There is one small namespace for this many records of the larger size, at both sizes.
const RECORDS_PER_NAMESPACE: usize = 10;

pub fn run(data: &Path, size: usize) -> Result<()> {
    let (records, queries) = (Corpus::records(data, size)?, Corpus::queries(data)?);
    let sheet_at = |records_loaded| {
        eprintln!("timing each feature at {records_loaded} records");
        let folder = tempfile::tempdir()?;
        let fixture = Fixture::new(data, (&records, &queries), records_loaded, folder.path());
        measure(fixture, size / RECORDS_PER_NAMESPACE)
    };
    let (small, large) = (sheet_at(SMALL)?, sheet_at(size)?);

    println!("## Features\n");
    println!("On {}. A call's time is the median of up to {CALLS}.\n", machine()?);
    print_header(&["feature", &format!("{SMALL} records"), &format!("{size} records"), "growth"]);
    for ((name, small), (_, large)) in small.rows.into_iter().zip(large.rows) {
        println!("| {name} | {small} | {large} | {} |", large.over(small));
    }
    Ok(())
}

/// What leaves the store unchanged comes first, so that it runs at the stated size.
fn measure(mut fixture: Fixture<'_>, small_namespaces: usize) -> Result<Sheet> {
    let mut sheet = Sheet::default();
    let store = fixture.load(&mut sheet)?;
    for read in [reads::gets, reads::listings, reads::searches] {
        read(&mut sheet, &fixture, &store.session("agent")?)?;
    }
    whole_store::jobs(&mut sheet, &fixture, &store)?;
    drop(store);
    whole_store::reopen(&mut sheet, &fixture)?;

    let store = fixture.open()?;
    for write in [writes::puts, writes::changes, writes::expiry, writes::long_text] {
        write(&mut sheet, &fixture, &store.session("crm")?)?;
        store.settle()?;
    }
    drop(store);
    namespaces::small(&mut sheet, &fixture, small_namespaces)?;
    Ok(sheet)
}
