//! Changes to the files of a closed store. Each must be detected or harmless.

mod answers;
mod changes;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use rand::prelude::*;
use tempfile::TempDir;
use vouchmem::{Options, RecordState, Store};
use vouchmem_reliability::{
    disk::{self, Files},
    make_specimen, options,
};

use self::{answers::Answers, changes::Change};
use crate::run::{Round, Run};

pub fn edits(run: &mut Run) -> Result<()> {
    tamper(run, changes::edit_database)
}

pub fn flips(run: &mut Run) -> Result<()> {
    tamper(run, changes::flip_byte)
}

struct Specimen {
    files: Files,
    answers: Answers,
}

/// The specimen is signed, and can be opened with or without its seal.
fn sealed(folder: &Path) -> Options {
    options().seal(folder.join("seal"))
}

impl Specimen {
    fn new() -> Result<Self> {
        use RecordState::{Deleted, Expired, Live, Quarantined, Rejected, Replaced, Revoked};
        let folder = TempDir::new()?;
        let (options, path) = (sealed(folder.path()), folder.path().join("store"));
        make_specimen(&options, &path)?;
        // A first reading may record verdicts, which would make a second differ.
        let store = options.open(&path)?;
        Answers::of(&store);
        let answers = Answers::of(&store);
        for state in [Live, Quarantined, Replaced, Expired, Deleted, Rejected, Revoked] {
            ensure!(answers.records().any(|record| record.state == state), "no {state} record");
        }
        // These lie only in the write-ahead log, and change no answer.
        (0..8).try_for_each(|turn| store.set_volatile("default", "scratch0", turn % 2 == 1))?;
        drop(store);
        Ok(Self { files: disk::files(folder.path()), answers })
    }

    /// Returns how the change came to light.
    fn examine(
        &self,
        store: &Store,
        change: &Change,
        round: &mut Round<'_>,
    ) -> Result<&'static str> {
        let is_degraded = store.status()?.degraded;
        let answers = Answers::of(store);
        let serves_more = answers.check_against(&self.answers)?;
        let is_sound = store.verify().context("verify fails")?.is_ok();
        ensure!(!(is_sound && is_degraded), "a degraded store verifies");

        if change.is_derived {
            ensure!(is_sound, "damage to derived state is taken for damage to the log");
            store.repair()?;
            Answers::of(store).check_same(&self.answers).context("after repair")?;
            round.counts.one("only derived state was hit, and repair gave identical answers");
            return Ok(if answers == self.answers { "harmless" } else { "put right by repair" });
        } else if is_sound {
            ensure!(!change.must_be_detected, "verify finds nothing");
            return answers.check_same(&self.answers).map(|()| "harmless");
        }
        // A repair may refuse, but must not launder the damage.
        _ = store.repair();
        let serves_more = Answers::of(store).check_against(&self.answers)? || serves_more;
        ensure!(!store.verify()?.is_ok(), "repair hides the damage");
        round
            .counts
            .add("a lost entry let a record be served, marked degraded", serves_more.into());
        Ok(if is_degraded { "degraded on open" } else { "found by verify" })
    }
}

fn tamper(run: &mut Run, make_change: fn(&Path, &mut StdRng) -> Result<Change>) -> Result<()> {
    let specimen = Specimen::new()?;
    run.rounds(run.size(1000, 30), |round| {
        let path = round.folder.join("store");
        disk::put_back(round.folder, &specimen.files);
        let change = make_change(&path, &mut round.random)?;
        let options =
            if round.in_turn(&[false, false, true]) { sealed(round.folder) } else { options() };
        let outcome = match options.create(false).open(&path) {
            Ok(store) => specimen.examine(&store, &change, round),
            Err(error) if change.is_derived => Err(error.into()),
            Err(_) => Ok("refused on open"),
        };
        let outcome = outcome.context(change.description)?;
        round.counts.one(format!("all: {outcome}"));
        round.counts.one(format!("in {}: {outcome}", change.place));
        Ok(())
    })
}
