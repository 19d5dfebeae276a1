//! Walks over records, and down to what derives from them.

use vouchmem_types::{RecordId, RecordNo};

use super::{Row, State};
use crate::{Error, Result};

impl State {
    pub fn existing(&self, id: RecordId) -> Result<RecordNo> {
        self.find(id).ok_or(Error::NotFound(id.into()))
    }

    pub fn ids(&self, records: impl IntoIterator<Item = RecordNo>) -> Vec<RecordId> {
        records.into_iter().map(|record| self.row(record).id()).collect()
    }

    /// The records in any state that match, oldest first.
    pub fn records_where(&self, matches: impl Fn(&Row) -> bool) -> Vec<RecordNo> {
        let rows = (0..).map(RecordNo).zip(&self.rows);
        rows.filter(|(_, row)| row.exists() && matches(row)).map(|(record, _)| record).collect()
    }

    /// What derives from `ancestors`, at any depth and in any state, oldest first. A parent is
    /// older than its child, so one pass finds them all.
    pub fn descendants(&self, ancestors: &[RecordNo], through_inferred: bool) -> Vec<RecordNo> {
        let with_children = ancestors.iter().filter(|&&n| self.row(n).details().has_children);
        let Some(first) = with_children.min() else { return Vec::new() };
        let mut is_reached = vec![false; self.rows.len()];
        ancestors.iter().for_each(|ancestor| is_reached[ancestor.0 as usize] = true);
        let mut descendants = Vec::new();
        for (record, row) in self.rows.iter().enumerate().skip(first.0 as usize) {
            let mut parents = row.details().parents.iter();
            if !is_reached[record]
                && parents.any(|parent| {
                    (through_inferred || !parent.inferred) && is_reached[parent.record.0 as usize]
                })
            {
                is_reached[record] = true;
                descendants.push(RecordNo(record as u32));
            }
        }
        descendants
    }
}
