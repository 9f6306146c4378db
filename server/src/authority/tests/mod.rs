//! Whole conversations with an authority, stepped by hand over a store in memory.

mod checkpoints;
mod content;
mod crowd;
mod fixture;
mod folders;
mod game_data;
mod layers;
mod leases;
mod membership;
mod play;
mod prefab_apply;
mod prefab_limits;
mod prefab_nesting;
mod prefabs;
mod replication;
mod solids;
mod terrain;
mod terrain_paint;
mod type_changes;
mod types;
mod undo;
