//! Threads for long work that edits must not wait behind.

use std::io;
use std::thread::{self, JoinHandle};

use thread_priority::{ThreadPriority, set_current_thread_priority};

/// Out of 100. On Linux it is a niceness of 10: a tenth of a core that another thread wants too, so
/// the work still ends on a busy machine.
const PRIORITY: u8 = 22;

/// Starts a thread that gives way to the world's and the network's.
pub fn spawn<T: Send + 'static>(
    name: &str,
    work: impl FnOnce() -> T + Send + 'static,
) -> io::Result<JoinHandle<T>> {
    thread::Builder::new().name(name.into()).spawn(move || {
        // Where the system refuses, edits are merely slower while the work lasts.
        if let Ok(priority) = PRIORITY.try_into() {
            set_current_thread_priority(ThreadPriority::Crossplatform(priority)).ok();
        }
        work()
    })
}
