//! The geometry that every client makes for itself: blocks, terrain chunks, colliders, paths and the
//! built-in assets.

mod aabb;
pub mod block;
pub mod builtin;
pub mod collider;
mod mesh;
pub mod path;
pub mod terrain;

pub use aabb::Aabb;
