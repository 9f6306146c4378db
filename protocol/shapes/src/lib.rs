//! The geometry that every client makes for itself: blocks and their cuts, terrain chunks, colliders, paths and the
//! built-in assets.

mod aabb;
pub mod block;
mod box_index;
pub mod builtin;
pub mod collider;
pub mod cut;
mod mesh;
pub mod path;
mod solid;
pub mod terrain;
#[cfg(test)]
mod testing;

pub use aabb::Aabb;
pub use box_index::BoxIndex;
pub use solid::{EditedSolid, edit_solid, to_solid};
