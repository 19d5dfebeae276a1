//! The operator's queues and summaries, for people.

use vouchmem::{Alert, Held, HeldKind, Page, Record, SourceInfo, Status, Verification};
use vouchmem_share::request::HeldGroup;

use super::{
    escape::escape_line,
    layout::{self, count, joined, lines, or_blank, time},
};

pub fn review(page: &Page<Held>) -> String {
    let advice = "Decide with `vouchmem review release ID` or `vouchmem review reject ID`.";
    let footer =
        lines([layout::paging(page, "held request"), or_blank(page.items.first().map(|_| advice))]);
    joined(page.items.iter().map(held).chain([footer]), "\n\n")
}

/// Nothing is shortened, since the harm could lie in the part left out.
fn held(held: &Held) -> String {
    let record = &held.record;
    let (old, new) = match held.kind {
        HeldKind::Delete => (Some(record), None),
        _ => (held.current.as_ref(), Some(record)),
    };
    let both = |show: fn(&Record) -> String| [old, new].map(|record| or_blank(record.map(show)));
    let [old_text, new_text] = both(|record| record.text.clone());
    let [old_details, new_details] = both(|record| {
        let metadata = Some(&record.metadata).filter(|metadata| !metadata.is_empty());
        let details = [
            metadata.map(ToString::to_string),
            record.happened_at.map(|at| format!("happened {}", time(at))),
            record.expires_at.map(|at| format!("expires {}", time(at))),
        ];
        joined(details.into_iter().flatten(), ", ")
    });
    layout::fields([
        ("id", record.id.to_string()),
        (
            "request",
            format!("{} by {} at {}", held.kind, joined(&held.asked_by, ", "), time(held.asked_at)),
        ),
        ("namespace", record.namespace.clone()),
        ("key", or_blank(record.key.as_ref())),
        ("old", old_text),
        ("new", new_text),
        ("old details", old_details),
        ("new details", new_details),
        ("why", joined(&held.reasons, "\n")),
    ])
}

pub fn groups(groups: &[HeldGroup]) -> String {
    let row = |group: &HeldGroup| {
        let [source, namespace] = [&group.source, &group.namespace].map(|name| layout::name(name));
        let [writes, deletes] = [group.writes, group.deletes].map(|number| number.to_string());
        [source, namespace, writes, deletes, time(group.first_at), joined(&group.reasons, " ")]
    };
    let header = ["SOURCE", "NAMESPACE", "WRITES", "DELETES", "SINCE", "WHY"];
    let advice = "Decide a group with `vouchmem review release|reject --source SOURCE --ns A/B`.";
    let footer = if groups.is_empty() { "Nothing is held." } else { advice };
    lines([layout::table(header, groups.iter().map(row)), footer.to_owned()])
}

pub fn alerts(alerts: &[Alert]) -> String {
    let describe = |alert: &Alert| {
        let (times, first, last) =
            (count(alert.count, "time"), time(alert.first_at), time(alert.last_at));
        layout::fields([
            ("alert", format!("{} ({})", alert.id, alert.kind)),
            (
                "when",
                if first == last {
                    format!("{times}, at {last}")
                } else {
                    format!("{times}, from {first} to {last}")
                },
            ),
            ("tenant", or_blank(alert.tenant.as_ref())),
            ("source", or_blank(alert.source.as_ref())),
            ("key", or_blank(alert.key.as_ref())),
            ("records", joined(&alert.records, ", ")),
            ("why", joined(&alert.reasons, "\n")),
            ("advice", alert.explanation.to_owned()),
        ])
    };
    joined(alerts.iter().map(describe).chain([count(alerts.len(), "open alert") + "."]), "\n\n")
}

pub fn sources(sources: &[SourceInfo]) -> String {
    let reach = |paths: &Option<Vec<String>>| match paths.as_deref() {
        None => "(all)".to_owned(),
        Some([]) => "(none)".to_owned(),
        Some(paths) => paths.join(", "),
    };
    let row = |source: &SourceInfo| {
        let standing = [
            source.revoked.then_some("revoked"),
            source.frozen.then_some("frozen"),
            source.watched.then_some("watched"),
        ];
        [
            source.name.clone(),
            source.tier.to_string(),
            reach(&source.reads),
            reach(&source.writes),
            or_blank(source.daily_writes),
            or_blank(source.expires_at.map(time)),
            joined(standing.into_iter().flatten(), " "),
        ]
    };
    layout::table(
        ["SOURCE", "TIER", "READS", "WRITES", "DAILY", "EXPIRES", "STANDING"],
        sources.iter().map(row),
    )
}

pub fn status(status: &Status) -> String {
    let if_any =
        |number: u64, advice: &str| or_blank((number > 0).then(|| format!("{number}: {advice}")));
    let records =
        joined(status.records.iter().map(|(state, number)| format!("{number} {state}")), ", ");
    let vectors = status.vector_space.as_ref().map(|space| {
        let embedder = space.embedder.as_deref().unwrap_or("the caller");
        format!("{} dimensions, from {}", space.dimensions, escape_line(embedder))
    });
    layout::fields([
        ("records", if records.is_empty() { "none".to_owned() } else { records }),
        ("log", format!("{} entries", status.entries)),
        (
            "degraded",
            or_blank(status.degraded.then_some("the log is in doubt: run `vouchmem verify`")),
        ),
        (
            "erasure",
            or_blank(status.erasure_unfinished.then_some("unfinished: run `vouchmem settle`")),
        ),
        ("broken", if_any(status.broken, "run `vouchmem verify`")),
        ("held deletes", if_any(status.held_deletes, "run `vouchmem review`")),
        ("alerts", if_any(status.alerts, "run `vouchmem alerts`")),
        ("unjudged", if_any(status.unjudged, "run `vouchmem settle`")),
        (
            "no vector",
            if_any(status.without_vector, "found by their words alone, until `vouchmem reembed`"),
        ),
        ("policy", status.mode.to_string()),
        ("vectors", vectors.unwrap_or_else(|| "none".to_owned())),
        ("judge", status.judge.clone()),
        ("judge error", or_blank(status.judge_error.as_ref())),
    ])
}

pub fn verification(verification: &Verification) -> String {
    let Verification { entries, records, problems, accepted, .. } = verification;
    let found = if problems.is_empty() {
        "nothing is wrong".to_owned()
    } else {
        count(problems.len(), "problem")
    };
    let summary =
        format!("Checked {entries} log entries and {}: {found}.", count(records, "record"));
    let listed =
        [("problem", problems), ("accepted", accepted)].into_iter().flat_map(|(kind, list)| {
            list.iter().map(move |problem| escape_line(&format!("{kind}: {problem}")))
        });
    lines([summary].into_iter().chain(listed))
}
