//! All that the store knows of one record.

use askama::Template;
use serde::Deserialize;
use vouchmem::{RecordId, RecordState, Summary, Why};
use vouchmem_share::request;

use super::{Reply, Section, Visit, lineage::Lineage};
use crate::text::{self, Comparison, Prose};

#[derive(Deserialize)]
pub struct Asked {
    id: RecordId,
}

#[derive(Template)]
#[template(path = "record.html")]
struct RecordPage<'a> {
    why: &'a Why,
    /// The version that it replaced, or would.
    change: Option<Comparison>,
}

impl RecordPage<'_> {
    fn relatives(&self) -> [(&str, &[Summary]); 4] {
        [
            ("Contradicted by", &self.why.contradicts),
            ("Agrees with", &self.why.agrees),
            ("Earlier version", self.why.replaces.as_slice()),
            ("Later version", self.why.replaced_by.as_slice()),
        ]
    }
}

pub async fn show(visit: Visit<Asked>) -> Reply {
    let explain = |id| visit.store.call(request::Why { id });
    let why = explain(visit.asked.id)?;
    let earlier = why.replaces.as_ref().map(|earlier| explain(earlier.id)).transpose()?;
    let versions = earlier.and_then(|earlier| earlier.record).zip(why.record.as_ref());
    let change = versions.map(|(old, new)| Comparison::new(&old.text, &new.text));
    visit.show(Section::Search, "Record", &RecordPage { why: &why, change })
}
