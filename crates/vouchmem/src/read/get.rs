//! `get`, and the history of one record.

use vouchmem_types::Timestamp;

use super::{gate::When, serve::Selection};
use crate::{Hit, Result, Session, Target};

impl Session {
    /// The live record with this id, or the value of this key.
    ///
    /// # Errors
    /// When the source may not read here. A record that is not served is `None`, not an error.
    pub fn get(&self, target: impl Into<Target>) -> Result<Option<Hit>> {
        self.get_when(&target.into(), When::Now)
    }

    /// What [`get`](Self::get) gave at a past time, unless it has since been deleted.
    ///
    /// # Errors
    /// As for `get`.
    pub fn get_as_of(&self, target: impl Into<Target>, time: Timestamp) -> Result<Option<Hit>> {
        self.get_when(&target.into(), When::AsOf(time))
    }

    fn get_when(&self, target: &Target, when: When) -> Result<Option<Hit>> {
        Ok(self
            .serve(when, |gate| Ok(Selection::of(gate, gate.find(target))), |_, _| {})?
            .hits
            .pop())
    }

    /// The versions of a key, or a record and those that it replaced, newest first. Held and
    /// deleted versions are left out. [`Listing::with_history`](crate::Listing::with_history)
    /// gives a long history in pages.
    ///
    /// # Errors
    /// As for [`get`](Self::get).
    pub fn history(&self, target: impl Into<Target>) -> Result<Vec<Hit>> {
        let target = target.into();
        let select = |gate: &super::gate::Gate<'_>| {
            Ok(match &target {
                Target::Key(key) => Selection::of(gate, gate.versions(key)),
                Target::Id(_) => Selection::of(
                    gate,
                    std::iter::successors(gate.find(&target), |&version| {
                        gate.state.row(version).details().replaces
                    }),
                ),
            })
        };
        Ok(self.serve(When::Ever, select, |_, _| {})?.hits)
    }
}
