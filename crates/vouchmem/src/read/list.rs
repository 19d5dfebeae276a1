//! `list` and `count`.

use super::{
    gate::{Gate, When},
    serve::Selection,
};
use crate::{Error, Hit, Listing, Page, Result, Session, limits};

impl Listing {
    fn when(&self) -> When {
        if self.with_history && self.as_of.is_none() { When::Ever } else { self.as_of.into() }
    }
}

impl Session {
    /// One page of the records in the session's namespace and below it.
    ///
    /// # Errors
    /// When the source may not read here, or the filter, the page size or the cursor is bad.
    pub fn list(&self, listing: Listing) -> Result<Page<Hit>> {
        limits::check("the size of a page", listing.limit, limits::HITS)?;
        if listing.limit == 0 {
            return Err(Error::invalid("the size of a page is 0"));
        }
        let (mut total, mut next) = (0, None);
        let select = |gate: &Gate<'_>| {
            let narrowed = gate.docs(listing.filter.as_ref())?;
            let docs = narrowed.as_ref().unwrap_or(gate.index.visible());
            let mut rest = docs.iter();
            if let Some(cursor) = listing.after {
                let row = gate
                    .state
                    .find(cursor)
                    .map(|record| gate.state.row(record))
                    .filter(|row| gate.is_in_scope(row));
                let doc = row
                    .ok_or_else(|| {
                        Error::Invalid(format!("{cursor} is not a cursor of this namespace"))
                    })?
                    .doc;
                rest = if listing.newest_first { docs.range(..doc) } else { docs.range(doc + 1..) };
            }
            let mut step = || {
                if listing.newest_first { rest.next_back() } else { rest.next() }
                    .map(|doc| gate.records[doc as usize])
            };
            let page: Vec<_> = std::iter::from_fn(&mut step).take(listing.limit).collect();
            (total, next) =
                (docs.len(), step().and(page.last()).map(|&last| gate.state.row(last).id()));
            Ok(Selection::of(gate, page))
        };
        let items = self.serve(listing.when(), select, |_, _| {})?.hits;
        Ok(Page { items, total, next })
    }

    /// How many records a listing has on all its pages. Nothing is read or served.
    ///
    /// # Errors
    /// When the source may not read here, or the filter is bad.
    pub fn count(&self, listing: Listing) -> Result<u64> {
        let serving = self.engine.serving()?;
        let gate = Gate::open(self, &serving, listing.when())?;
        Ok(gate.docs(listing.filter.as_ref())?.as_ref().unwrap_or(gate.index.visible()).len())
    }
}
