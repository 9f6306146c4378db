//! The threads, clocks and files that the link's core, the renderer and the editor use. To run them
//! on another platform, such as a browser, is to implement this crate and the link's transport.
//!
//! So no call here makes its caller wait for another thread, except [`Worker::finish`] as a program
//! ends. Code that must sleep, block or start a process lives in a module named `native`, and uses
//! `std`.

pub mod files;
mod task;
mod worker;

pub use task::{Task, drop_in_background, lock};
pub use web_time::{Instant, SystemTime};
pub use worker::Worker;
