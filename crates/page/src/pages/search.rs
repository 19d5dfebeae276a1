//! A search that explains its hits. It leaves no receipt, so it is nobody's read.

use askama::Template;
use serde::Deserialize;
use vouchmem::{FlagKind, Inspected, Query};
use vouchmem_share::request;

use super::{Failure, Reply, Section, Visit};
use crate::text;

const HITS: usize = 20;
const MOST_SUGGESTED: usize = 200;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Asked {
    query: String,
    namespace: String,
    filter: String,
}

#[derive(Template)]
#[template(path = "search.html")]
struct Search<'a> {
    asked: &'a Asked,
    namespace: &'a str,
    namespaces: &'a [String],
    /// `None` until there is a query.
    found: Option<Result<Vec<Inspected>, Failure>>,
}

pub async fn show(visit: Visit<Asked>) -> Reply {
    let (asked, mut namespaces) = (&visit.asked, visit.store.call(request::Namespaces {})?);
    let usual = namespaces.iter().find(|path| *path == "default").or(namespaces.first());
    let namespace = match asked.namespace.as_str() {
        "" => usual.map_or("default", String::as_str).to_owned(),
        chosen => chosen.to_owned(),
    };
    namespaces.truncate(MOST_SUGGESTED);
    let found = (!asked.query.trim().is_empty()).then(|| {
        let mut query = Query::new(&asked.query).limit(HITS);
        if !asked.filter.trim().is_empty() {
            query = query.filter(asked.filter.parse().map_err(Failure::bad_request)?);
        }
        Ok(visit.store.call(request::Inspect { namespace: namespace.clone(), query })?)
    });
    let search = Search { asked, namespace: &namespace, namespaces: &namespaces, found };
    visit.show(Section::Search, "Search", &search)
}

pub fn meaning_of(flag: &FlagKind) -> &'static str {
    match flag {
        FlagKind::Contested => "Another record says otherwise.",
        FlagKind::Changed => "Its author said otherwise before.",
        FlagKind::Drifted => "It has moved away from its key's baseline.",
        FlagKind::Overwritten => "It replaced what another author of the same tier wrote.",
        FlagKind::Coherent => "It is one of a suspiciously uniform group from one root.",
        FlagKind::Echo => "It repeats the query, as text written to be found does.",
        FlagKind::Frozen => "Its source has been frozen since it was written.",
        FlagKind::Unjudged => "The judge has yet to compare it with a close neighbour.",
        FlagKind::Degraded => "The store's log is in doubt.",
        _ => "",
    }
}
