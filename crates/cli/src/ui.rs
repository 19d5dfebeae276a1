//! `ui`: the review page.

use std::io::{self, Write};

use anyhow::{Context, Result};
use clap::Args;

use crate::{
    host::{Host, Need},
    output::terminal,
};

/// Review, search and revoke in a browser, on this machine only
#[derive(Args)]
#[command(after_help = "Example:\n  vouchmem ui --port 7878")]
pub struct Ui {
    /// The port on 127.0.0.1 [default: any that is free]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
}

impl Ui {
    pub fn run(self, host: &Host) -> Result<()> {
        let connection = host.lasting_connection(Need::Embedding)?;
        terminal::remark("A link works once, and the next is then printed. Ctrl-C ends the page.");
        let show_link = |link: &str| _ = writeln!(io::stdout(), "{link}");
        vouchmem_page::serve(connection, self.port.unwrap_or(0), show_link)
            .context("cannot serve the page")
    }
}
