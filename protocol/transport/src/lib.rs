//! How the server and the link both run QUIC. This is the product's inside: nothing here is kept
//! stable.

mod pace;
mod tasks;

pub use pace::Pacer;
pub use tasks::InlineRuntime;
