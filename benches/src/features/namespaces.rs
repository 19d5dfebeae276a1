//! Many small namespaces beside the large one: first under one tenant, then each a tenant.

use std::{path::Path, process};

use anyhow::{Result, ensure};
use vouchmem::{Imported, Store};

use super::{
    fixture::{CALLS, Fixture},
    sheet::Sheet,
};
use crate::{
    authors::admitted,
    corpus::Corpus,
    figure::Figure,
    measure::{own_command, resident_bytes},
};

const RECORDS_EACH: usize = 3;

/// The store must be closed.
pub fn small(sheet: &mut Sheet, fixture: &Fixture<'_>, count: usize) -> Result<()> {
    let mut resident_before = resident(fixture)?;
    for (kind, prefix) in [("namespaces", "people/"), ("tenants", "tenant-")] {
        let path = |number: usize| format!("{prefix}{number}");
        let store = fixture.open()?;
        let rows = (0..count * RECORDS_EACH).map(|row| {
            let memory = fixture.records.memory(row % fixture.records.texts.len());
            Ok(Imported::from(memory).namespace(path(row / RECORDS_EACH)))
        });
        let report = store.import(&store.session("owner")?, rows, |_| {})?;
        ensure!(report.admitted == (count * RECORDS_EACH) as u64, "the import gave {report:?}");
        store.settle()?;

        let session = |call| store.session("owner")?.within(&path(call * count / CALLS));
        let sessions = (0..CALLS).map(session).collect::<Result<Vec<_>, _>>()?;
        let calls = || sessions.iter().zip(fixture.query_rows());
        let name = format!("vector search in one of {count} small {kind}");
        let recalls = sheet
            .each(&name, calls(), |(session, row)| session.search(fixture.queries.near(row)))?;
        ensure!(
            recalls.iter().all(|recall| recall.hits.len() == RECORDS_EACH),
            "{name}: wrong hits"
        );
        sheet.each(&format!("put in one of {count} small {kind}"), calls(), |(session, row)| {
            admitted(session.put(fixture.queries.memory(row))?)
        })?;
        drop((sessions, store));

        let resident_after = resident(fixture)?;
        let name = format!("memory of {count} {kind}, {RECORDS_EACH} records each");
        sheet.note(&name, Figure::Bytes(resident_after - resident_before));
        resident_before = resident_after;
    }
    Ok(())
}

/// Measured in a fresh process, since this one would reuse memory that it has freed.
fn resident(fixture: &Fixture<'_>) -> Result<f64> {
    let output = own_command("resident", fixture.data).arg(fixture.path("store")).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?.trim().parse()?)
}

pub fn print_resident(data: &Path, folder: &Path) -> Result<()> {
    let queries = Corpus::queries(data)?;
    let store = Store::options().create(false).background_work(false).open(folder)?;
    for path in store.namespaces()? {
        store.session("agent")?.within(&path)?.search(queries.hybrid(0))?;
    }
    println!("{}", resident_bytes(process::id())?);
    Ok(())
}
