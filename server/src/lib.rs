//! The inside of `jarvig-server`. It is a library so that its tests and benchmarks can drive it;
//! programs that talk to a server use `jarvig-link`, and nothing here is kept stable for them.
#![doc(hidden)]

mod admin_invite;
mod audit;
pub mod authority;
mod background;
mod host;
mod identity;
mod metrics;
mod net;
pub mod play;
mod serve;
pub mod store;
mod turns;
pub mod upkeep;
mod worlds;

pub use serve::{Options, serve, template_named};
