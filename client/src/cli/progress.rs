//! How far an import, export or load has come.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::time::Duration;

use anyhow::anyhow;
use indicatif::{ProgressBar, ProgressStyle};
use jarvig_files::{Error, Phase, Progress};
use jarvig_protocol::printable;

use super::interrupt;
use super::output::print_error;

/// It shows only on a terminal, and until it is dropped.
pub struct Bar {
    bar: ProgressBar,
    is_offline: Cell<bool>,
}

impl Bar {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{spinner} {bar:24} {wide_msg}");
        let bar = ProgressBar::new(1).with_style(style.unwrap_or(ProgressStyle::default_bar()));
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Self {
            bar,
            is_offline: Cell::default(),
        }
    }

    /// Ends the work once it is interrupted.
    pub fn show(&self, progress: Progress<'_>) -> ControlFlow<()> {
        const STEPS: u64 = 1000;
        let (index, count, phase) = (progress.index as u64, progress.count as u64, progress.phase);
        let (done, total) = (progress.done as u64, progress.total as u64);
        let is_offline = phase == Phase::Reconnecting;
        if !self.is_offline.replace(is_offline) && is_offline {
            self.suspend(|| print_error("the server is out of reach; trying again"));
        }
        self.bar.set_length(count * STEPS);
        if total > 0 || matches!(phase, Phase::Reading | Phase::Waiting) {
            (self.bar).set_position(index * STEPS + done * STEPS / total.max(1));
        }
        let (number, file) = (index + 1, progress.file.to_string_lossy());
        self.bar.set_message(match phase {
            Phase::Waiting => "Waiting for a change; Ctrl+C stops".into(),
            _ => format!("[{number}/{count}] {phase} {}", printable(&file)),
        });
        interrupt::control_flow()
    }

    /// Hides it while something is printed.
    pub fn suspend<R>(&self, print: impl FnOnce() -> R) -> R {
        self.bar.suspend(print)
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// Reports a cancellation as an interrupt, since only a signal cancels a command.
pub fn explain(error: Error, consequence: &str) -> anyhow::Error {
    match error {
        Error::Cancelled => anyhow!("interrupted, so {consequence}"),
        other => other.into(),
    }
}
