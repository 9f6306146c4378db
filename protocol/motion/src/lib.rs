//! How a pawn moves. The server and each player build a [`Course`] from the same snapshot and take
//! the same steps on it, so a player can run ahead of the server and is hardly ever corrected.
//!
//! It is shared by the server and the editor, and nothing here is kept stable for others.
#![doc(hidden)]

mod course;
mod prediction;
mod solids;
mod surroundings;
#[cfg(test)]
mod tests;

pub use course::{Course, RUNNING_SPEED, WALKING_SPEED};
pub use prediction::Prediction;
pub use solids::Layout;
