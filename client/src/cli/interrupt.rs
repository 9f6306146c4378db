//! Ctrl+C and SIGTERM, for commands that have something to report or remove before they end.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

static IS_RAISED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// From now on the first signal raises a flag, and the second ends the process. SIGHUP is left
/// alone, or `nohup` would protect nothing.
pub fn catch() -> anyhow::Result<()> {
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_default(signal, IS_RAISED.clone())?;
        flag::register(signal, IS_RAISED.clone())?;
    }
    Ok(())
}

pub fn is_raised() -> bool {
    IS_RAISED.load(Ordering::Relaxed)
}

/// What a progress callback answers: to stop, once the flag is raised.
pub fn control_flow() -> ControlFlow<()> {
    match is_raised() {
        true => ControlFlow::Break(()),
        false => ControlFlow::Continue(()),
    }
}
