//! Each limit, tried just under and just over against a real server whose memory and processor
//! time are capped. `scripts/check-limits` also runs those that are too large for every test run.
#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, reason = "its helpers are part of the tests")]

mod assets;
mod capped;
mod connections;
mod entities;
mod history;
#[path = "../e2e/raw.rs"]
#[allow(dead_code, reason = "the end-to-end tests use the rest")]
mod raw;
mod requests;
