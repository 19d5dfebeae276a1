//! `mcp`: one source's session, as the tools of a Model Context Protocol server on standard input
//! and output.

mod parameters;
mod replies;
mod tools;

use std::{process, sync::Arc, time::Duration};

use anyhow::Result;
use clap::Args;
use rmcp::{ServiceExt, service::ServerInitializeError};
use vouchmem::{Clock, SystemClock};
use vouchmem_share::request;

use self::tools::Tools;
use crate::{
    commands::shared::Caller,
    host::{Host, Need},
};

/// How long calls under way may go on after the client has left.
const GRACE: Duration = Duration::from_secs(2);

/// Give an agent this memory, as an MCP server on standard input and output
#[derive(Args)]
#[command(mut_arg("source", |source| source.default_value("agent")))]
#[command(after_help = "\
Whoever can open the store's directory is its operator, so keep the agent's shell from it.

Examples:
  claude mcp add memory -- vouchmem mcp
  vouchmem mcp --dir /srv/memory --as support-bot --ns acme/support")]
pub struct Mcp {
    #[command(flatten)]
    caller: Caller,
    /// The most tokens that one recall may put in the agent's context
    #[arg(long, value_name = "N", default_value_t = 8000)]
    tokens: usize,
}

impl Mcp {
    pub fn run(self, host: &Host) -> Result<()> {
        let mut caller = vouchmem_share::Caller::from(self.caller);
        // A named conversation keeps its taint, whichever process holds the store.
        caller
            .conversation
            .get_or_insert_with(|| format!("mcp {} {}", process::id(), SystemClock.now()));
        let connection = Arc::new(host.lasting_connection(Need::Serving)?);
        connection.call(request::Home { caller: caller.clone() })?;

        let tools = Tools::new(connection.clone(), caller, self.tokens);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
        let served = runtime.block_on(serve(tools));
        runtime.shutdown_timeout(GRACE);
        served
    }
}

async fn serve(tools: Tools) -> Result<()> {
    match tools.serve(rmcp::transport::stdio()).await {
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        service => Ok(service?.waiting().await.map(drop)?),
    }
}
