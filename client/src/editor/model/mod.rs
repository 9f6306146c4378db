//! What the editor knows and remembers. Nothing here names a UI toolkit, a socket or a GPU object.

pub mod bulletins;
pub mod clipping;
pub mod content;
pub mod effort;
pub mod fuzzy;
pub mod history;
pub mod inspector;
pub mod log;
pub mod outliner;
pub mod scroll;
pub mod selection;
pub mod stage;
pub mod status;
