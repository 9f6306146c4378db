//! Ctrl+C and SIGTERM, for commands that have something to report or remove before they end.

use std::sync::atomic::{AtomicBool, Ordering};

static IS_RAISED: AtomicBool = AtomicBool::new(false);

/// From now on the first signal raises a flag and unparks this thread, and the second ends the
/// process.
pub fn catch() -> anyhow::Result<()> {
    let thread = std::thread::current();
    Ok(ctrlc::set_handler(move || {
        if IS_RAISED.swap(true, Ordering::Relaxed) {
            std::process::exit(130);
        }
        thread.unpark();
    })?)
}

pub fn is_raised() -> bool {
    IS_RAISED.load(Ordering::Relaxed)
}
