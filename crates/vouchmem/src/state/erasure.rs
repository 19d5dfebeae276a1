//! What an erasure leaves of a record or a name: its number, and nothing to read.

use vouchmem_types::{RecordNo, RecordState, event::Erase};

use super::{Key, State};

impl State {
    pub(super) fn erase(&mut self, erase: &Erase) {
        for &record in &erase.records {
            self.erased_records += usize::from(self.row(record).is_stored());
            self.set_state(record, RecordState::Erased);
            let row = self.row_mut(record);
            (row.vector, row.broken) = (None, false);
            let tenant = row.tenant;
            self.unpurged.get_or_insert_default().insert(tenant);
            self.reembedded.1.remove(&record);
        }
        erase.records.iter().for_each(|&record| self.loosen_key(record));
        self.unpurged.get_or_insert_default();
        self.erased_elsewhere.absorb(&erase.elsewhere);
        for key in &erase.keys {
            self.keys.erase(key.0);
            self.keys[key.0] = Key::within(self.keys[key.0].namespace);
        }
        erase.namespaces.iter().for_each(|namespace| self.namespaces.erase(namespace.0));
        for label in &erase.labels {
            self.sources.erase(label.0);
            // A session that still holds the label must not write under no name.
            self.sources[label.0].grant = None;
        }
    }

    /// Nothing can be measured against an erased version, or vouched for in it.
    fn loosen_key(&mut self, erased: RecordNo) {
        self.set_attested(erased, false);
        let Some(key) = self.row(erased).key.map(|key| &mut self.keys[key.0]) else { return };

        if key.baseline == Some(erased) {
            (key.baseline, key.spent) = (key.head, Default::default());
        }
    }
}
