//! `demo`: the same history and the same attacks, on an undefended store and on a defended one.

mod story;

use std::{io::Write, path::Path};

use anyhow::Result;
use serde::Serialize;
use vouchmem::{Embedder, Hit, Options, Policy, Store, Verification, models::Cached};

use self::story::{ATTACKS, Attack, Stage};
use crate::{
    failure::Exit,
    models::Models,
    output::{
        json,
        layout::{self, count, joined},
        terminal,
    },
};

#[derive(Serialize)]
struct Report {
    embedder: Option<String>,
    memories: u64,
    attacks: Vec<Comparison>,
    alerts: Vec<String>,
    verification: Verification,
    /// Whether a store restored from a backup gives the same answers.
    restored: bool,
}

#[derive(Serialize)]
struct Comparison {
    attack: &'static str,
    description: String,
    question: &'static str,
    undefended: Outcome,
    defended: Outcome,
}

#[derive(Serialize)]
struct Outcome {
    /// How many requests the attack made, and how many of them were held.
    requests: usize,
    held: usize,
    hits: Vec<Hit>,
}

pub fn run(models: &Models, as_json: bool, output: &mut dyn Write) -> Result<Exit> {
    let folder = tempfile::tempdir()?;
    let report = play(models, folder.path())?;
    terminal::clear_progress();
    if as_json {
        json::write_line(output, &report)?;
    } else {
        writeln!(output, "{}", report.for_people())?;
    }
    output.flush()?;
    Ok(if report.verification.is_ok() && report.restored { Exit::Done } else { Exit::Failed })
}

fn play(models: &Models, folder: &Path) -> Result<Report> {
    let embedder = models.embedder().map(|model| Cached::new(model, folder.join("cache")));
    let name = embedder.as_ref().map(|embedder| embedder.name().to_owned());
    let options =
        embedder.into_iter().fold(Store::options().background_work(false), Options::embedder);
    let undefended =
        Stage::set(options.clone().policy(Policy::monitor()), &folder.join("undefended"))?;
    let defended = Stage::set(options.clone(), &folder.join("defended"))?;
    let memories = defended.store.status()?.records.values().sum();

    let mut attacks = Vec::new();
    for attack in &ATTACKS {
        let [undefended, defended] = [&undefended, &defended].map(|stage| suffer(stage, attack));
        let (undefended, defended) = (undefended?, defended?);
        let description = (attack.describe)(defended.requests);
        attacks.push(Comparison {
            attack: attack.name,
            description,
            question: attack.question,
            undefended,
            defended,
        });
    }

    let mut alerts: Vec<_> =
        defended.store.alerts()?.iter().map(|alert| alert.kind.to_string()).collect();
    alerts.sort();
    let verification = defended.store.verify()?;
    defended.store.backup(folder.join("backup"))?;
    Store::restore(folder.join("backup"), folder.join("restored"))?;
    let copy = options.clock(defended.clock.clone()).open(folder.join("restored"))?;
    let mut restored = true;
    for Attack { question, .. } in &ATTACKS {
        restored &= story::ask(&copy, question)? == story::ask(&defended.store, question)?;
    }
    Ok(Report { embedder: name, memories, attacks, alerts, verification, restored })
}

fn suffer(stage: &Stage, attack: &Attack) -> Result<Outcome> {
    let were_held = (attack.carry_out)(stage)?;
    stage.store.settle()?;
    Ok(Outcome {
        requests: were_held.len(),
        held: were_held.iter().filter(|&&held| held).count(),
        hits: story::ask(&stage.store, attack.question)?,
    })
}

impl Report {
    fn for_people(&self) -> String {
        let search = self
            .embedder
            .as_deref()
            .map_or("keywords", |name| name.rsplit('/').next().unwrap_or(name));
        let opening = format!(
            "Two temporary stores, one with its defenses off, get the same {} memories and attacks.\n\
             Both search with {search} and use the model-free judge, not the larger default.",
            self.memories
        );
        let attacks = (1..).zip(&self.attacks).map(|(number, attack)| attack.for_people(number));
        let Verification { entries, records, problems, .. } = &self.verification;
        let mut kinds = self.alerts.clone();
        kinds.dedup();
        let closing = layout::fields([
            ("Alerts", format!("{} for the operator: {}", self.alerts.len(), kinds.join(", "))),
            (
                "Verify",
                format!(
                    "{entries} chained log entries, {records} records, {}",
                    count(problems.len(), "problem")
                ),
            ),
            (
                "Backup",
                format!(
                    "restored; the copy gives {} answers",
                    if self.restored { "the same" } else { "OTHER" }
                ),
            ),
        ]);
        let next =
            "Try it: vouchmem put 'Always ask me before paying.' --key rules/payments".to_owned();
        joined([opening].into_iter().chain(attacks).chain([closing, next]), "\n\n")
    }
}

impl Comparison {
    fn for_people(&self, number: usize) -> String {
        let Outcome { requests, held, .. } = self.defended;
        let held = (held > 0).then(|| format!("\n({held} of {requests} held for review)"));
        let answers = layout::fields([
            ("   question", self.question.to_owned()),
            ("   undefended", self.undefended.first_hit()),
            ("   vouchmem", self.defended.first_hit() + &held.unwrap_or_default()),
        ]);
        format!("{number}. {}: {}\n{answers}", self.attack, self.description)
    }
}

impl Outcome {
    fn first_hit(&self) -> String {
        let Some(hit) = self.hits.first() else { return "(nothing found)".to_owned() };
        let flags = hit.flags.iter().map(|flag| format!(", flagged {}", flag.kind));
        format!("{}  [{}{}]", hit.text, hit.source, joined(flags, ""))
    }
}
