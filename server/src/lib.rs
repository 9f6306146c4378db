//! The inside of `jarvig-server`. It is a library so that its tests and benchmarks can drive it;
//! programs that talk to a server use `jarvig-link`, and nothing here is kept stable for them.
#![doc(hidden)]

mod admin_invite;
pub mod authority;
mod background;
mod fair_queue;
mod identity;
pub mod journal;
pub mod maintenance;
mod metrics;
mod monitoring;
mod net;
mod options;
pub mod play;
mod relay;
mod serve;
pub mod store;
mod system;
mod uploads;
mod world_thread;
mod worlds;

pub use options::{LogFormat, Options};
pub use serve::serve;
