//! Records, and the answers to writes, for people.

use vouchmem::{Flag, Hit, ImportReport, Reason, Recall, Record, RecordId, RecordState, Write};

use super::layout::{self, count, joined, lines, or_blank, shortened, time};

/// How much of a text a table shows. `get` shows all.
const TEXT_CHARACTERS: usize = 400;

pub fn verdict(status: &str, id: RecordId, reasons: &[Reason]) -> String {
    lines(
        [format!("{status} {id}")]
            .into_iter()
            .chain(reasons.iter().map(|reason| format!("  {reason}"))),
    )
}

pub fn writes(writes: &[Write]) -> String {
    let row = |write: &Write| {
        [write.id.to_string(), write.status.to_string(), joined(&write.reasons, " ")]
    };
    lines([
        layout::table(["ID", "STATUS", "REASONS"], writes.iter().map(row)),
        count(writes.len(), "row") + ".",
    ])
}

pub fn import(report: &ImportReport) -> String {
    let others = [
        (report.history, "kept as history"),
        (report.duplicate, "already there"),
        (report.quarantined, "held for `vouchmem review`"),
        (report.skipped, "skipped as deleted or rejected"),
    ];
    let others = others.iter().filter(|(number, _)| *number > 0);
    let others = others.map(|(number, fate)| format!(", {number} {fate}"));
    format!("{} admitted{}.", report.admitted, joined(others, ""))
}

pub fn recall(recall: &Recall) -> String {
    let row = |hit: &Hit| {
        let relevance = or_blank(hit.relevance.map(|relevance| format!("{relevance:.2}")));
        let source = layout::name(&hit.source);
        [hit.id.to_string(), relevance, source, hit.tier.to_string(), flag_names(hit), excerpt(hit)]
    };
    let warning =
        "The store is damaged, so memories may be missing or outdated: run `vouchmem verify`.";
    lines([
        layout::table(
            ["ID", "SCORE", "SOURCE", "TIER", "FLAGS", "TEXT"],
            recall.hits.iter().map(row),
        ),
        format!("{}. Receipt {}", count(recall.hits.len(), "hit"), recall.receipt),
        or_blank(recall.degraded.then_some(warning)),
    ])
}

pub fn table(hits: &[Hit]) -> String {
    let row = |hit: &Hit| {
        let state = or_blank(Some(hit.state).filter(|&state| state != RecordState::Live));
        let [source, key] =
            [&hit.source, &or_blank(hit.key.as_ref())].map(|name| layout::name(name));
        [
            hit.id.to_string(),
            time(hit.written_at),
            source,
            key,
            state,
            flag_names(hit),
            excerpt(hit),
        ]
    };
    layout::table(
        ["ID", "WRITTEN", "SOURCE", "KEY", "STATE", "FLAGS", "TEXT"],
        hits.iter().map(row),
    )
}

fn excerpt(hit: &Hit) -> String {
    shortened(&hit.text, TEXT_CHARACTERS)
}

fn flag_names(hit: &Hit) -> String {
    joined(hit.flags.iter().map(|flag| flag.kind), " ")
}

/// How the store regards a record that it serves.
pub fn standing(hit: &Hit) -> [(&'static str, String); 3] {
    let flag = |flag: &Flag| match flag.causes[..] {
        [] => flag.kind.to_string(),
        _ => format!("{} (see {})", flag.kind, joined(&flag.causes, ", ")),
    };
    [
        ("attested", or_blank(hit.attested.then_some("yes"))),
        ("trust", format!("{:.2}, with {} in support", hit.trust, count(hit.support, "root"))),
        ("flags", joined(hit.flags.iter().map(flag), "\n")),
    ]
}

pub fn fields(record: &Record) -> [(&'static str, String); 13] {
    [
        ("id", record.id.to_string()),
        ("text", record.text.clone()),
        ("metadata", or_blank(Some(&record.metadata).filter(|metadata| !metadata.is_empty()))),
        ("key", or_blank(record.key.as_ref())),
        ("namespace", record.namespace.clone()),
        ("source", record.source.clone()),
        ("tier", record.tier.to_string()),
        ("state", record.state.to_string()),
        ("written", record.written_at.to_string()),
        ("happened", or_blank(record.happened_at)),
        ("expires", or_blank(record.expires_at)),
        ("derived from", joined(&record.derived_from, ", ")),
        ("inferred from", joined(&record.inferred_from, ", ")),
    ]
}

pub fn details(hit: &Hit) -> String {
    layout::fields(fields(hit).into_iter().chain(standing(hit)))
}
