//! The geometry that every client makes for itself: blocks, terrain chunks and the built-in assets.

mod aabb;
pub mod block;
pub mod builtin;
mod mesh;
pub mod terrain;

pub use aabb::Aabb;
