//! Whole conversations with an authority, stepped by hand over a store in memory.

mod checkpoints;
mod fixture;
mod membership;
mod replication;
mod undo;
