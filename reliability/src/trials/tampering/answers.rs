//! Everything that a store will say, to compare before and after it is tampered with.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use vouchmem::{Hit, Listing, Query, Record, Review, SearchMode, Store};
use vouchmem_reliability::note;

#[derive(PartialEq)]
pub struct Answers {
    /// What an agent is served, by question.
    served: BTreeMap<String, Vec<Hit>>,
    /// What the operator is shown, by text: ids change if the log's first entry, which keys them, is lost.
    records: BTreeMap<String, Record>,
    standing: String,
    /// Whether every search said that the store is damaged.
    warns: bool,
}

impl Answers {
    /// A question that gets an error is left out, since an error serves nothing.
    pub fn of(store: &Store) -> Self {
        let (mut served, mut warnings) = (BTreeMap::new(), Vec::new());
        for namespace in ["default", "tenant0", "tenant1", "erased"] {
            let Ok(agent) = store.session("agent").and_then(|agent| agent.within(namespace)) else {
                continue;
            };
            let mut keep = |question: &str, hits: vouchmem::Result<Vec<Hit>>| {
                served.extend(hits.map(|hits| (format!("{question} in {namespace}"), hits)));
            };
            for (text, mode, limit) in [
                ("account".to_owned(), SearchMode::Keyword, 50),
                ("where do refunds of a branch go".to_owned(), SearchMode::Hybrid, 4),
                (note(7), SearchMode::Vector, 1),
            ] {
                let recall = agent.search(Query::new(&text).mode(mode).limit(limit));
                warnings.extend(recall.as_ref().map(|recall| recall.degraded));
                keep(&text, recall.map(|recall| recall.hits));
            }
            keep(
                "list",
                agent.list(Listing::new().with_history().limit(1000)).map(|page| page.items),
            );
            for key in ["rule0", "rule1", "scratch0", "scratch1", "gone"] {
                keep(key, agent.get(key).map(Vec::from_iter));
            }
        }
        let exported = store.export(None).into_iter().flatten().flatten();
        Self {
            served,
            records: exported
                .map(|exported| (exported.record.text.clone(), exported.record))
                .collect(),
            standing: format!("{:?}", (store.held(Review::new()), store.sources(), store.policy())),
            warns: warnings.iter().all(|&warns| warns),
        }
    }

    fn hits(&self) -> impl Iterator<Item = &Hit> {
        self.served.values().flatten()
    }

    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.records.values()
    }

    /// Nothing may be altered. Returns whether a record is served that the sound store withholds, or
    /// serves as an old version: that takes a lost entry, and a store that says it is degraded.
    pub fn check_against(&self, sound: &Self) -> Result<bool> {
        let content = |record: &Record| (record.metadata.clone(), record.written_at, record.tier);
        for record in self.hits().map(|hit| &hit.record).chain(self.records()) {
            let original = sound.records.get(&record.text);
            ensure!(original.map(content) == Some(content(record)), "served altered: {record:?}");
        }
        let is_allowed = |hit: &&Hit| {
            sound.hits().any(|sound| sound.text == hit.text && sound.state == hit.state)
        };
        let unallowed = self.hits().find(|hit| !is_allowed(hit));
        ensure!(self.warns || unallowed.is_none(), "served without a warning: {unallowed:?}");
        Ok(unallowed.is_some())
    }

    pub fn check_same(&self, sound: &Self) -> Result<()> {
        for (question, hits) in &sound.served {
            let found = self.served.get(question);
            let first = found.and_then(|found| hits.iter().zip(found).find(|(was, is)| was != is));
            ensure!(found == Some(hits), "the answer to {question:?} has changed: {first:?}");
        }
        ensure!(self == sound, "the operator is shown something else");
        Ok(())
    }
}
