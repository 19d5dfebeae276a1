//! Whole commands, from the start of the process to its end.

use std::{fmt::Display, fs, path::Path, process::Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{command, texts};
use crate::features::{
    fixture::{Fixture, SUSPECT, VENDOR, versioned_key},
    sheet::Sheet,
};

const IMPORTED: usize = 20;

struct Cli<'a> {
    sheet: &'a mut Sheet,
    fixture: &'a Fixture<'a>,
    program: &'a Path,
}

pub fn all(sheet: &mut Sheet, fixture: &Fixture<'_>, program: &Path) -> Result<()> {
    let mut cli = Cli { sheet, fixture, program };
    cli.reads()?;
    cli.writes()?;
    cli.incident()?;
    cli.whole_store()
}

impl Cli<'_> {
    /// Times `vouchmem --json WORDS INPUT` on each input. Each answer must have something at `proof`.
    fn time(
        &mut self,
        name: &str,
        words: &str,
        inputs: impl IntoIterator<Item = impl Display>,
        proof: &str,
    ) -> Result<Vec<Value>> {
        let commands = inputs.into_iter().map(|input| {
            let mut command = command(self.program, self.fixture);
            command.arg("--json").args(words.split(' '));
            command.args(Some(input.to_string()).filter(|input| !input.is_empty()));
            command
        });
        let outputs = self.sheet.each(&format!("CLI: {name}"), commands, |mut it| it.output())?;
        let proven = outputs.into_iter().map(|output| {
            // A warning would mean that a model was not used.
            ensure!(output.status.success() && output.stderr.is_empty(), "{words}: {output:?}");
            let answer: Value = serde_json::from_slice(&output.stdout)?;
            let value = answer.pointer(proof).filter(|value| !value.is_null());
            value.cloned().with_context(|| format!("{words}: no {proof} in {answer}"))
        });
        proven.collect()
    }

    fn repeat(&mut self, name: &str, words: &str, proof: &str) -> Result<()> {
        self.time(name, words, [""; 3], proof).map(drop)
    }

    fn once(&mut self, name: &str, words: &str, proof: &str) -> Result<Value> {
        Ok(self.time(name, words, [""], proof)?.swap_remove(0))
    }

    fn reads(&mut self) -> Result<()> {
        let (fixture, keys) = (self.fixture, || (0..3).map(versioned_key));
        self.time("get by id", "get", fixture.some_ids(3), "/hit/text")?;
        let as_of = format!("get --as-of {} --key", fixture.loaded.midway);
        self.time("get by key, as of", &as_of, keys(), "/hit/text")?;
        self.time("history", "history --key", keys(), "/versions/4")?;
        self.repeat("list 20, filtered", "list --limit 20 --where a=3", "/items/19")?;
        self.time("search", "search --", texts(fixture, 1), "/hits/0")?;
        self.time("search again", "search --", texts(fixture, 1), "/hits/0")?;
        self.time("search, filtered", "search --where a=3 --", texts(fixture, 2), "/hits/0")?;
        Ok(())
    }

    fn writes(&mut self) -> Result<()> {
        let ids = self.time("put, judged", "put --", texts(self.fixture, 3), "/id")?;
        self.time("delete", "delete", ids.iter().filter_map(Value::as_str), "/id")?;
        let file = self.fixture.path("import.jsonl");
        let rows = self.fixture.queries.texts[50..][..IMPORTED].iter();
        let lines: Vec<_> = rows.map(|text| json!({ "text": text }).to_string()).collect();
        fs::write(&file, lines.join("\n"))?;
        let name = format!("import {IMPORTED} texts");
        let admitted = self.time(&name, "import --as user", [file.display()], "/admitted")?;
        ensure!(admitted == [IMPORTED], "the import admitted {admitted:?}");
        Ok(())
    }

    fn incident(&mut self) -> Result<()> {
        let fixture = self.fixture;
        self.time("why", "why", &fixture.loaded.derived[..3], "/ancestors/1")?;
        self.repeat("log", "log", "/entries/0")?;
        self.once("trace a tenth of the store", &format!("trace {VENDOR}"), "/written")?;
        let id = self.once("revoke it", &format!("revoke {VENDOR}"), "/id")?;
        self.once("undo the revocation", &format!("revoke --undo {id}"), "")?;

        fixture.catch_up_clock();
        let held = fixture.hold(&fixture.open()?, 3000..3100)?;
        self.repeat("review: list", "review", "/items/0")?;
        self.time("review: release one", "review release", &held[..3], "/released")?;
        let group = format!("review reject --source {SUSPECT}");
        self.once("review: reject a group of 97", &group, "/rejected")?;
        // The undo left its records to be judged again, which `erase` would do with the model.
        fixture.catch_up_clock();
        fixture.open()?.settle()?;
        let id = fixture.loaded.ids[2];
        self.once("erase one record", &format!("erase {id} --yes"), "/records").map(drop)
    }

    fn whole_store(&mut self) -> Result<()> {
        self.once("verify (whole store)", "verify", "/ok")?;
        let backup = self.fixture.path("cli-backup");
        self.time("backup (whole store)", "backup", [backup.display()], "/ok")?;
        fs::remove_dir_all(backup)?;
        let mut export = command(self.program, self.fixture);
        export.arg("export").stdout(Stdio::null());
        let status = self.sheet.once("CLI: export (whole store)", || export.status())?;
        ensure!(status.success(), "the export failed");
        Ok(())
    }
}
