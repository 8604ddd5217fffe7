//! A progress bar on standard error, for work that takes long enough to need one.

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use std::io::{self, IsTerminal};
use std::sync::OnceLock;
use std::time::Duration;

const DELAY: Duration = Duration::from_millis(500);

static BAR: OnceLock<ProgressBar> = OnceLock::new();

/// The bar is cleared when this is dropped.
pub struct Progress(());

impl Progress {
    /// Counts the bytes that are read from now on, if there is a terminal to show them on.
    pub fn start(total_bytes: Option<u64>) -> Self {
        let template = match total_bytes {
            Some(_) => "{wide_bar} {decimal_bytes} of {decimal_total_bytes}, {eta} left",
            None => "{spinner} {decimal_bytes} read",
        };
        if let (true, Ok(style)) = (io::stderr().is_terminal(), ProgressStyle::with_template(template)) {
            _ = BAR.set(
                ProgressBar::with_draw_target(total_bytes, ProgressDrawTarget::hidden()).with_style(style),
            );
        }
        Self(())
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        end();
    }
}

/// Clears the bar for good.
pub fn end() {
    BAR.get().into_iter().filter(|bar| !bar.is_finished()).for_each(ProgressBar::finish_and_clear);
}

pub fn advance(bytes: usize) {
    let Some(bar) = BAR.get().filter(|bar| !bar.is_finished()) else { return };
    if bar.is_hidden() && bar.elapsed() > DELAY {
        bar.set_draw_target(ProgressDrawTarget::stderr());
    }
    bar.inc(bytes as u64);
}

/// Shows a text in place of the count of bytes. False if there is no terminal to show it on.
pub fn show(text: &str) -> bool {
    let Some(bar) = BAR.get().filter(|bar| !bar.is_finished()) else { return false };
    if bar.message().is_empty() {
        bar.set_style(ProgressStyle::default_spinner());
        bar.set_draw_target(ProgressDrawTarget::stderr());
    }
    bar.set_message(text.to_string());
    bar.tick();
    true
}

/// Takes the bar off the screen while `print` runs.
pub fn aside(print: impl FnOnce()) {
    match BAR.get() {
        Some(bar) => bar.suspend(print),
        None => print(),
    }
}
