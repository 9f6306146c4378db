//! The geometry that every client makes for itself: blocks, terrain chunks and the built-in assets.

pub mod block;
pub mod builtin;
mod mesh;
pub mod terrain;
