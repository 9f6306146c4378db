//! The meshes that a terrain is drawn and walked on in.

mod chunk;
mod layers;
mod levels;
#[cfg(test)]
mod tests;

pub use jarvig_schema::terrain::*;

pub use self::chunk::{Chunk, ChunkId};
pub use self::layers::Weights;
pub use self::levels::{LEVELS, level_errors, level_indices};
