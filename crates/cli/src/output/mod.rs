//! Turns answers into text: JSON for scripts, and tables for people.

pub mod escape;
mod incident;
pub mod json;
pub mod layout;
mod operator;
mod records;
pub mod sheet;
pub mod terminal;

use std::io::{self, Write};

use serde_json::json;
use vouchmem::Error;

use self::{
    escape::{escape_line, escape_lines},
    layout::{count, lines},
};
use crate::{answer::Answer, failure::Failure};

pub fn print(answer: &Answer, as_json: bool, output: &mut dyn Write) -> io::Result<()> {
    terminal::clear_progress();
    if let Answer::Batch { notes, .. } | Answer::Import { notes, .. } = answer {
        notes.iter().for_each(|note| terminal::warn(note));
    }
    if as_json {
        json::write_line(output, answer)?;
    } else if let Answer::Get { hit: None, target } = answer {
        terminal::error(&Error::NotFound(target.clone()).to_string());
    } else {
        writeln!(output, "{}", for_people(answer).trim_end())?;
    }
    output.flush()
}

pub fn print_failure(failure: &Failure, as_json: bool) {
    terminal::error(&failure.message);
    if as_json {
        // There is nowhere left to report a failure of this.
        _ = json::write_line(&mut io::stdout(), failure);
    }
}

fn for_people(answer: &Answer) -> String {
    match answer {
        Answer::Done { message } => escape_line(message),
        Answer::Write(write) => records::verdict(write.status.name(), write.id, &write.reasons),
        Answer::Deletion(deletion) => {
            records::verdict(deletion.status.name(), deletion.id, &deletion.reasons)
        }
        Answer::Batch { writes, .. } => records::writes(writes),
        Answer::Import { report, .. } => records::import(report),
        Answer::Get { hit, .. } => lines(hit.as_deref().map(records::details)),
        Answer::Recall { prompt: Some(prompt), .. } => escape_lines(prompt),
        Answer::Recall { recall, .. } => records::recall(recall),
        Answer::List(page) => lines([records::table(&page.items), layout::paging(page, "record")]),
        Answer::History { versions } => records::table(versions),
        Answer::Count { count } => count.to_string(),
        Answer::Review(page) => operator::review(page),
        Answer::Groups { groups } => operator::groups(groups),
        Answer::Released { released } => format!("Released {}.", count(released.len(), "request")),
        Answer::Rejected { rejected } => format!("Rejected {}.", count(rejected.len(), "request")),
        Answer::Alerts { alerts } => operator::alerts(alerts),
        Answer::Why(why) => incident::why(why),
        Answer::Trace(trace) => incident::trace(trace),
        Answer::Revoked(revoked) => incident::revoked(revoked),
        Answer::Revocations { revocations } => incident::revocations(revocations),
        Answer::Log(page) => incident::log(page),
        Answer::Activity { activity } => incident::activity(activity),
        Answer::Erased(erased) => incident::erased(erased),
        Answer::Erasures(erasures) => json!(erasures).to_string(),
        Answer::Sources { sources } => operator::sources(sources),
        Answer::Namespaces { namespaces } => lines(namespaces.iter().map(|path| escape_line(path))),
        Answer::Policy(policy) => policy.to_toml(),
        Answer::Status(status) => operator::status(status),
        Answer::Drift { drift: Some(drift) } => {
            format!("{drift:.2} of a typical record's distance from the centre")
        }
        Answer::Drift { drift: None } => "The tenant has not yet had two baselines.".to_owned(),
        Answer::Head { head } => head.clone(),
        Answer::Verification { verification, act, .. } => lines(
            act.as_deref()
                .map(escape_line)
                .into_iter()
                .chain([operator::verification(verification)]),
        ),
    }
}
