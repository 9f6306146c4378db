//! What the tests and the benchmarks share: real JARVIG processes, each with a folder of its own,
//! that end when they are dropped, and a network in memory. Everything here panics on failure.

mod content;
mod glb;
mod hosting;
mod memory_network;
mod process;
mod proxy;
pub mod report;
mod server;
pub mod standard;
mod tls;

pub use content::{create_texture, files, noise, texture};
pub use glb::{Glb, Node};
pub use hosting::{ObjectServer, Postgres, Sql, Studio, Writers};
pub use memory_network::{BlobTransfer, MemoryNetwork};
pub use process::{Finished, Process, binary, http, run, wait_until};
pub use proxy::{Conditions, Proxy};
pub use server::{Server, Settings, connect};
pub use tls::{provider, trusting_client};
