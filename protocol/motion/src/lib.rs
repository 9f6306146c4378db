//! How a pawn moves. The server and each player build a [`CollisionWorld`] from the same snapshot
//! and take the same steps on it, so a player can run ahead of the server and is hardly ever
//! corrected.
//!
//! It is shared by the server and the editor, and nothing here is kept stable for others.
#![doc(hidden)]

mod cell;
mod collision_world;
mod geometry;
mod prediction;
#[cfg(test)]
mod tests;

pub use collision_world::{CollisionWorld, RUNNING_SPEED, WALKING_SPEED};
pub use geometry::{CollisionLayout, convex_hull};
pub use prediction::Prediction;
