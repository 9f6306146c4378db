//! Whole conversations with an authority, stepped by hand over a store in memory.

mod checkpoints;
mod content;
mod crowd;
mod fixture;
mod leases;
mod membership;
mod play;
mod replication;
mod terrain;
mod undo;
