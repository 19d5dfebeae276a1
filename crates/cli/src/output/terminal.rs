//! Standard error: warnings, errors and, only where it is a terminal, progress.

use std::io::{self, IsTerminal, Write};

use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;
use vouchmem::models::Download;
use vouchmem_share::Progress;

use super::escape::{escape_line, escape_lines};

/// The bar on show. It draws nothing unless standard error is a terminal.
static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);

pub fn show_progress(Progress { stage, done, total }: Progress) {
    let template = match total {
        Some(_) => "{msg} {wide_bar} {human_pos}/{human_len}, {eta} left",
        None => "{spinner} {msg} {human_pos}",
    };
    show(&stage, template, done, total);
}

pub fn show_download(Download { file, done_bytes, total_bytes }: &Download) {
    let total = Some(*total_bytes).filter(|&total| total > 0);
    show(&escape_line(file), "fetching {msg} {wide_bar} {bytes}/{total_bytes}", *done_bytes, total);
    if total == Some(*done_bytes) {
        clear_progress();
    }
}

fn show(stage: &str, template: &str, done: u64, total: Option<u64>) {
    let mut bar = BAR.lock();
    if let Some(finished) = bar.take_if(|bar| bar.message() != stage) {
        finished.finish_and_clear();
    }
    let bar = bar.get_or_insert_with(|| {
        let style = ProgressStyle::with_template(template).expect("the templates are constants");
        total
            .map_or_else(ProgressBar::no_length, ProgressBar::new)
            .with_style(style)
            .with_message(stage.to_owned())
    });
    bar.set_position(done);
}

pub fn clear_progress() {
    BAR.lock().take().inspect(ProgressBar::finish_and_clear);
}

/// For a person who is watching, and left out otherwise.
pub fn remark(message: &str) {
    if io::stderr().is_terminal() {
        say("note", message);
    }
}

pub fn warn(message: &str) {
    say("warning", message);
}

pub fn error(message: &str) {
    say("error", message);
}

/// Later lines are indented, so that text quoted in a message cannot pose as another.
fn say(kind: &str, message: &str) {
    clear_progress();
    let message = escape_lines(message.trim()).replace('\n', "\n  ").replace("\n  \n", "\n\n");
    _ = writeln!(io::stderr(), "{kind}: {message}");
}

/// Passes the library's warnings on.
pub fn show_warnings() {
    let events = tracing_subscriber::fmt().with_max_level(tracing::Level::WARN);
    events.without_time().with_level(false).with_target(false).with_writer(|| Warning).init();
}

/// The subscriber writes each event in one call.
struct Warning;

impl Write for Warning {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        warn(&String::from_utf8_lossy(event));
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
