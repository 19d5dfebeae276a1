//! Tool calls to a running `vouchmem mcp`, from the request's line to the answer's.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{CALLS, command, texts};
use crate::{
    features::{
        fixture::{Fixture, versioned_key},
        sheet::Sheet,
    },
    pipe::Pipe,
};

struct Client {
    pipe: Pipe,
    requests: u64,
}

pub fn all(sheet: &mut Sheet, fixture: &Fixture<'_>, program: &Path) -> Result<()> {
    let mut client = sheet.once("MCP: start and handshake", || Client::start(program, fixture))?;
    let mut time = |name: &str, tool: &str, arguments: Vec<Value>, proof: &str| {
        let name = format!("MCP: {name}");
        let answers = sheet.each(&name, arguments, |arguments| client.call(tool, arguments))?;
        ensure!(answers.iter().all(|answer| answer.contains(proof)), "{name}: {answers:?}");
        Ok(answers)
    };
    let with = |name: &str, values: &[&str]| values.iter().map(|it| json!({ name: it })).collect();

    let first = with("query", &texts(fixture, 4)[..1]);
    time("the first recall, which loads the models", "recall", first, "</memory>")?;
    let queries = texts(fixture, 5);
    time("recall", "recall", with("query", &queries), "</memory>")?;
    let recalls = time("recall again", "recall", with("query", &queries), "</memory>")?;
    let reports = last_words(&recalls).into_iter();
    let reports = reports.map(|receipt| json!({ "receipt": receipt, "success": true }));
    time("report an outcome", "report_outcome", reports.collect(), "")?;

    let ids = fixture.some_ids(CALLS).map(|id| json!({ "id": id }));
    time("get", "get", ids.collect(), "</memory>")?;
    let keys = (0..CALLS).map(|number| json!({ "key": versioned_key(number) }));
    time("history", "history", keys.collect(), "</memory>")?;
    let stored = time("remember", "remember", with("text", &texts(fixture, 6)), "Stored as")?;
    time("forget", "forget", with("id", &last_words(&stored)), "Forgot").map(drop)
}

/// An answer ends with the id or the receipt that it gives.
fn last_words(answers: &[String]) -> Vec<&str> {
    answers.iter().filter_map(|answer| answer.trim_end_matches('.').rsplit(' ').next()).collect()
}

impl Client {
    fn start(program: &Path, fixture: &Fixture<'_>) -> Result<Self> {
        let pipe = Pipe::start(command(program, fixture).arg("mcp"))?;
        let mut client = Self { pipe, requests: 0 };
        let about = json!({ "name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION") });
        let hello =
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": about });
        client.ask("initialize", hello)?;
        client.pipe.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }))?;
        Ok(client)
    }

    fn ask(&mut self, method: &str, params: Value) -> Result<Value> {
        self.requests += 1;
        let id = self.requests;
        self.pipe
            .send(&json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }))?;
        let mut reply: Value = self.pipe.receive()?;
        let is_good = reply["id"] == id && reply["error"].is_null();
        ensure!(is_good && reply["result"]["isError"] != true, "{method}: {reply}");
        Ok(reply["result"].take())
    }

    fn call(&mut self, tool: &str, arguments: Value) -> Result<String> {
        let result = self.ask("tools/call", json!({ "name": tool, "arguments": arguments }))?;
        Ok(result["content"][0]["text"].as_str().context("a tool gave no text")?.to_owned())
    }
}
