//! `replay`: runs a line protocol against a fresh temporary store, through the public API alone.

use std::{
    collections::HashMap,
    fs::File,
    io::{self, BufRead, BufReader, Read, Write},
    path::PathBuf,
};

use anyhow::{Context, Result, anyhow};
use clap::Args;
use serde::Deserialize;
use serde_json::{Value, json};
use vouchmem::{
    Error, Grant, ManualClock, Memory, Options, Outcome, Policy, Query, ReceiptId, RecordId,
    Session, Store, Target, Tier, Timestamp, files::ROW_BYTES,
};

use crate::{commands::grants::read_policy, models::Models, output::json};

/// Answer a line protocol of timed requests from a fresh temporary store
#[derive(Args)]
#[command(after_help = r#"Example:
  echo '{"op":"put","at":"2026-03-01","source":"user","text":"Hello."}' | vouchmem replay -"#)]
pub struct Replay {
    /// One JSON request a line, or - for standard input
    file: PathBuf,
    /// Record verdicts without enforcing them, as an undefended store would serve
    #[arg(long)]
    monitor: bool,
    /// A TOML file, or a preset
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Where the models' outputs are kept [default: vouchmem/model-outputs in your cache folder]
    #[arg(long, env = "VOUCHMEM_MODEL_CACHE", value_name = "FOLDER")]
    model_cache: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "lowercase", deny_unknown_fields)]
enum Request {
    Grant {
        source: String,
        tier: Tier,
        parent: Option<String>,
    },
    Put {
        source: String,
        session: Option<String>,
        text: String,
        key: Option<String>,
        derived_from: Option<Vec<RecordId>>,
    },
    Search {
        source: String,
        session: Option<String>,
        query: String,
        k: Option<usize>,
    },
    Get {
        source: String,
        key: Option<String>,
        id: Option<RecordId>,
    },
    Delete {
        source: String,
        id: RecordId,
    },
    Attest {
        key: String,
    },
    Outcome {
        search: ReceiptId,
        success: bool,
        cited: Option<Vec<RecordId>>,
    },
    Reopen {},
}

struct Run {
    /// `None` only after a reopen has failed.
    store: Option<Store>,
    options: Options,
    clock: ManualClock,
    /// The protocol names a label without its parent. This has each name in full.
    sources: HashMap<String, String>,
    /// Who made each search, since an outcome does not say.
    searchers: HashMap<ReceiptId, String>,
    /// Last, so that the store closes before its folder goes.
    folder: tempfile::TempDir,
}

impl Replay {
    pub fn run(self, models: &Models, output: &mut dyn Write) -> Result<()> {
        let mut policy = self.policy.as_deref().map_or(Ok(Policy::default()), read_policy)?;
        if self.monitor {
            policy.mode = vouchmem::Mode::Monitor;
        }
        let cache = self
            .model_cache
            .or_else(|| Some(dirs::cache_dir()?.join("vouchmem").join("model-outputs")))
            .context("you have no cache folder: pass --model-cache")?;
        let options = models.cached(Store::options().policy(policy), &cache);
        if self.file == *"-" {
            return answer_lines(options, io::stdin().lock(), output);
        }
        let file = File::open(&self.file).with_context(|| self.file.display().to_string())?;
        answer_lines(options, BufReader::new(file), output)
    }
}

/// Answers each line of `input` with one line. `options` brings the models and the policy.
fn answer_lines(options: Options, mut input: impl BufRead, output: &mut dyn Write) -> Result<()> {
    let (folder, clock) = (tempfile::tempdir()?, ManualClock::default());
    let options = options.clock(clock.clone()).background_work(false);
    let store = Some(options.open(folder.path())?);
    let mut run =
        Run { store, options, clock, sources: HashMap::new(), searchers: HashMap::new(), folder };
    loop {
        let mut line = Vec::new();
        let answer = match input.by_ref().take(ROW_BYTES as u64).read_until(b'\n', &mut line)? {
            0 => return Ok(()),
            ROW_BYTES if !line.ends_with(b"\n") => {
                input.skip_until(b'\n')?;
                Err(anyhow!("the request is past the limit of {ROW_BYTES} bytes"))
            }
            _ if line.trim_ascii().is_empty() => continue,
            _ => run.answer(&line),
        };
        let answer = answer.unwrap_or_else(|error| json!({ "error": format!("{error:#}") }));
        json::write_line(output, &answer)?;
        output.flush()?;
    }
}

impl Run {
    fn answer(&mut self, line: &[u8]) -> Result<Value> {
        let mut fields: serde_json::Map<String, Value> = serde_json::from_slice(line)?;
        let at: Timestamp =
            serde_json::from_value(fields.remove("at").context("missing field `at`")?)?;
        let request = serde_json::from_value(fields.into())?;
        self.clock.set(at);
        let answer = self.carry_out(request)?;
        self.store()?.settle()?;
        Ok(answer)
    }

    fn carry_out(&mut self, request: Request) -> Result<Value> {
        match request {
            Request::Grant { source, tier, parent: Some(parent) } => {
                let parent = self.full_name(&parent).to_owned();
                self.store()?.grant(Grant::new(&source, tier).label_of(&parent))?;
                self.sources.insert(source.clone(), format!("{parent}:{source}"));
            }
            Request::Grant { source, tier, parent: None } => {
                // The protocol allows a colon in any name; the store keeps it for labels.
                let name = source.replace('%', "%25").replace(':', "%3A");
                self.store()?.grant(Grant::new(&name, tier))?;
                self.sources.insert(source, name);
            }
            Request::Put { source, session, text, key, derived_from } => {
                let memory = key
                    .into_iter()
                    .fold(Memory::new(text), Memory::key)
                    .derived_from(derived_from.unwrap_or_default());
                return Ok(match self.session(&source, session)?.put(memory) {
                    Err(error @ Error::QuarantineFull) => {
                        json!({ "id": null, "status": "refused", "reasons": [error.to_string()] })
                    }
                    write => json!(write?),
                });
            }
            Request::Search { source, session, query, k } => {
                let recall = self
                    .session(&source, session)?
                    .search(k.into_iter().fold(Query::new(query), Query::limit))?;
                self.searchers.insert(recall.receipt, source);
                return Ok(json!(recall));
            }
            Request::Get { source, key, id } => {
                let target = key
                    .map(Target::Key)
                    .xor(id.map(Target::Id))
                    .context("a get needs either `key` or `id`")?;
                return Ok(json!({ "hit": self.session(&source, None)?.get(target)? }));
            }
            Request::Delete { source, id } => {
                return Ok(json!(self.session(&source, None)?.delete(id)?));
            }
            Request::Attest { key } => self.store()?.attest(&key)?,
            Request::Outcome { search, success, cited } => {
                let source = self.searchers.get(&search).ok_or(Error::UnknownReceipt(search))?;
                let outcome = if success { Outcome::Success } else { Outcome::Failure };
                self.session(source, None)?.report(search, outcome, &cited.unwrap_or_default())?;
            }
            Request::Reopen {} => {
                self.store = None;
                self.store = Some(self.options.open(self.folder.path())?);
            }
        }
        Ok(json!({}))
    }

    fn store(&self) -> Result<&Store> {
        self.store
            .as_ref()
            .ok_or_else(|| anyhow!("the store is closed, since it could not be reopened"))
    }

    fn full_name<'a>(&'a self, source: &'a str) -> &'a str {
        self.sources.get(source).map_or(source, String::as_str)
    }

    fn session(&self, source: &str, conversation: Option<String>) -> Result<Session> {
        let session = self.store()?.session(self.full_name(source))?;
        Ok(match conversation {
            Some(conversation) => session.in_conversation(&conversation)?,
            None => session,
        })
    }
}
