//! The tools that take the left mouse button in the views, one in each folder.

pub mod sculpt;
#[cfg(test)]
mod tests;
pub mod transform;
