//! `jarvig`: the editor and the command line.
//!
//! It is a library only so that its benchmark can reach the editor. Nothing here is stable.

mod blobs;
mod cli;
mod clock;
mod editor;
mod files;

#[doc(hidden)]
pub use cli::main;
#[doc(hidden)]
pub use editor::headless;
