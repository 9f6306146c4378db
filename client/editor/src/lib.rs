//! The JARVIG editor. Each feature is a folder, and `features.rs` lists them; `framework` is what
//! they are built on. Nothing here is kept stable.

mod alerts;
mod arrange;
mod clipboard;
mod content;
mod create;
mod edit;
mod features;
mod files;
mod form;
mod framework;
mod graphics;
mod hierarchy;
mod history;
mod inspector;
mod layers;
mod log;
mod native;
mod outliner;
mod palette;
mod peers;
mod play;
mod prefabs;
mod probes;
mod problems;
mod provisional;
mod scene;
mod selection;
mod session;
mod settings;
mod shell;
mod start;
#[cfg(test)]
mod testing;
mod text;
mod theme;
mod tools;
mod types;
mod viewport;
mod waker;
mod widgets;

pub use native::{headless, run};
