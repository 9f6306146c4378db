//! What the end-to-end tests and the benchmarks share: real JARVIG processes, each with a folder
//! of its own, that end when they are dropped. Everything here panics on failure.

mod process;
mod server;

pub use process::{Finished, Process, binary, run, wait_until};
pub use server::Server;
