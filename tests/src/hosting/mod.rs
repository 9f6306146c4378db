//! Shared hosting on this machine: a real PostgreSQL, an S3 server, and servers that use them.

mod objects;
mod postgres;
mod writers;

use std::net::{Ipv4Addr, TcpListener};
use std::sync::atomic::{AtomicU32, Ordering};

pub use self::objects::ObjectServer;
pub use self::postgres::{Postgres, Sql};
pub use self::writers::Writers;
use crate::Settings;

/// A database server and an object store, for any number of deployments.
pub struct Studio {
    /// For journals and leases.
    pub postgres: Postgres,
    /// For snapshots and blobs.
    pub objects: ObjectServer,
}

impl Studio {
    /// Starts both.
    pub fn start() -> Self {
        Self {
            postgres: Postgres::start(&[]),
            objects: ObjectServer::start(),
        }
    }

    /// Makes an empty database, and gives what a server needs to use it.
    pub fn deployment(&self, name: &str) -> Settings {
        self.objects.settings(&self.postgres.create(name), name)
    }
}

/// A loopback port below those that the system gives to clients, so that it stays free while its
/// server is stopped.
fn free_port() -> u16 {
    static TAKEN: AtomicU32 = AtomicU32::new(0);
    let next = || {
        let turn = TAKEN.fetch_add(1, Ordering::Relaxed);
        (10_000 + (std::process::id() * 200 + turn) % 20_000) as u16
    };
    let is_free = |port: &u16| TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).is_ok();
    (std::iter::repeat_with(next).take(20_000).find(is_free)).expect("a free port")
}
