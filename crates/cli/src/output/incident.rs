//! Lineage, traces, revocations, erasures and the log, for people.

use vouchmem::{
    Activity, ActivityDay, Erased, LogEntry, LogPage, RecordId, Revoked, Summary, Trace,
    TracedRecall, Why,
};

use super::{
    escape::escape_line,
    layout::{self, count, joined, lines, or_blank, time},
    records,
};
use crate::answer::Described;

pub fn why(why: &Why) -> String {
    let mut fields = why.record.as_ref().map(records::fields).map_or(Vec::new(), Vec::from);
    fields.extend(why.hit.iter().flat_map(records::standing));
    fields.push(("doubts", joined(&why.reasons, "\n")));
    if why.trust.len() > 1 {
        let steps =
            why.trust.iter().map(|step| format!("{:.2} from {}", step.trust, time(step.at)));
        fields.push(("trust history", joined(steps, "\n")));
    }
    let unreadable = why.record.is_none().then_some(&why.summary);
    let sections = [
        ("Its content is erased or damaged:", summaries(unreadable)),
        ("It derives from, nearest first:", summaries(&why.ancestors)),
        ("Derived from it:", summaries(&why.descendants)),
        ("The version before it:", summaries(&why.replaces)),
        ("The version after it:", summaries(&why.replaced_by)),
        ("It contradicts:", summaries(&why.contradicts)),
        ("It agrees with:", summaries(&why.agrees)),
        ("In the log:", entries(&why.entries)),
    ];
    let sections = sections.into_iter().filter(|(_, table)| !table.is_empty());
    let cut =
        or_blank(why.is_cut_short.then_some("Some of these lists go on: see `trace` and `log`."));
    paragraphs(
        [layout::fields(fields)]
            .into_iter()
            .chain(sections.map(|(title, table)| format!("{title}\n{table}")))
            .chain([cut]),
    )
}

pub fn trace(described: &Described<Trace>) -> String {
    let trace = &described.report;
    let row = |recall: &TracedRecall| {
        let reader = layout::name(&recall.reader);
        [recall.receipt.to_string(), time(recall.at), reader, joined(&recall.records, " ")]
    };
    let newest = trace.recalls.iter().rev().take(described.shown);
    let recalls = [
        format!(
            "Reads that served these since {}, newest first: {}",
            time(trace.recalls_from),
            trace.recalls.len()
        ),
        layout::table(["RECEIPT", "TIME", "READER", "RECORDS"], newest.map(row)),
        described.rest(trace.recalls.len()),
    ];
    paragraphs([
        or_blank(trace.written.is_empty().then_some("Written: 0")),
        described.list("Written", &trace.written),
        described.list("Derived from those", &trace.derived),
        described.list("Replaced by those", &trace.replaced),
        described.list("Deleted", &trace.deleted),
        lines(recalls),
    ])
}

pub fn revoked(described: &Described<Revoked>) -> String {
    let Revoked { id, source, pulled, derived, restored, undeleted, .. } = &described.report;
    let (source, records) = (escape_line(source), count(pulled.len() + derived.len(), "record"));
    paragraphs([
        described.list("Pulled", pulled),
        described.list("Pulled as derived from those", derived),
        described.list("Versions made current again", restored),
        described.list("Deletes undone", undeleted),
        match id {
            None => {
                format!("Dry run: revoking {source} would pull {records}. Nothing has changed.")
            }
            Some(id) => format!(
                "Revoked {source}, and pulled {records}. To undo: vouchmem revoke --undo {id}"
            ),
        },
    ])
}

pub fn revocations(revocations: &[Revoked]) -> String {
    let row = |revoked: &Revoked| {
        [
            or_blank(revoked.id),
            time(revoked.at),
            or_blank(revoked.since.map(time)),
            (revoked.pulled.len() + revoked.derived.len()).to_string(),
            revoked.source.clone(),
        ]
    };
    lines([
        layout::table(["ID", "REVOKED", "SINCE", "RECORDS", "SOURCE"], revocations.iter().map(row)),
        count(revocations.len(), "revocation") + ".",
    ])
}

pub fn erased(described: &Described<Erased>) -> String {
    let Erased { dry_run, records, derived, kept_inferred, kept_versions, names, .. } =
        &described.report;
    let all =
        format!("{} and {}", count(records.len() + derived.len(), "record"), count(names, "name"));
    let going = [("To be erased", records), ("To be erased as derived from those", derived)];
    let going = going.iter().filter(|_| *dry_run).map(|(title, ids)| described.list(title, ids));
    paragraphs(
        going.chain([
            described
                .list("Kept, though they seem derived (--with-inferred takes them)", kept_inferred),
            described.list("Other versions kept (--key takes all of a key's)", kept_versions),
            if *dry_run {
                format!("Dry run: this would erase {all}. Nothing has changed.")
            } else {
                format!("Erased {all}. Earlier backups are untouched: see `vouchmem erasures`.")
            },
        ]),
    )
}

pub fn log(page: &LogPage) -> String {
    let footer = match page.next {
        Some(cursor) => format!("For more, add --before {cursor}"),
        None => or_blank(page.entries.is_empty().then_some("No entries.")),
    };
    lines([entries(&page.entries), footer])
}

pub fn activity(activity: &[Activity]) -> String {
    let row = |(source, day): (&Activity, &ActivityDay)| {
        let [admitted, held, deletes] =
            [day.admitted, day.held, day.deletes].map(|n| n.to_string());
        let trust = or_blank(day.trust.map(|trust| format!("{trust:.2}")));
        [
            layout::name(&source.source),
            format!("{:.10}", time(day.day)),
            admitted,
            held,
            deletes,
            trust,
        ]
    };
    let days = activity.iter().flat_map(|source| source.days.iter().map(move |day| (source, day)));
    let table =
        layout::table(["SOURCE", "DAY", "ADMITTED", "HELD", "DELETES", "TRUST"], days.map(row));
    if table.is_empty() { "No activity.".to_owned() } else { table }
}

impl<T> Described<T> {
    /// Nothing, for an empty list.
    fn list(&self, title: &str, ids: &[RecordId]) -> String {
        let shown = ids.iter().take(self.shown).filter_map(|id| self.summaries.get(id));
        let title = or_blank(ids.first().map(|_| format!("{title}: {}", ids.len())));
        lines([title, summaries(shown), self.rest(ids.len())])
    }

    fn rest(&self, total: usize) -> String {
        let rest = Some(total.saturating_sub(self.shown)).filter(|&rest| rest > 0);
        or_blank(rest.map(|rest| format!("and {rest} more: raise -k, or use --json")))
    }
}

fn summaries<'a>(summaries: impl IntoIterator<Item = &'a Summary>) -> String {
    let row = |summary: &Summary| {
        let [source, key] =
            [&summary.source, &or_blank(summary.key.as_ref())].map(|name| layout::name(name));
        let (written, text) = (time(summary.written_at), or_blank(summary.excerpt.as_ref()));
        [summary.id.to_string(), written, source, summary.state.to_string(), key, text]
    };
    layout::table(
        ["ID", "WRITTEN", "SOURCE", "STATE", "KEY", "TEXT"],
        summaries.into_iter().map(row),
    )
}

fn entries(entries: &[LogEntry]) -> String {
    let row = |entry: &LogEntry| {
        [
            entry.entry.to_string(),
            time(entry.at),
            layout::name(&or_blank(entry.source.as_ref())),
            or_blank(entry.records.first()),
            entry.description.clone(),
        ]
    };
    layout::table(["ENTRY", "TIME", "SOURCE", "RECORD", "WHAT"], entries.iter().map(row))
}

fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    joined(parts.into_iter().filter(|part| !part.is_empty()), "\n\n")
}
