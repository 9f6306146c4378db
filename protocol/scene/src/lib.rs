//! What a server streams and a client keeps: the outliner's rows, and the scene that is drawn.

pub mod digest;
mod index;
mod outline;
mod rows;
pub mod snapshot;
mod subscription;

pub use index::UuidIndex;
pub use outline::{EntityOutlineInfo, OutlineDelta, OutlineRow};
pub use rows::RowTable;
pub use subscription::Subscription;
