//! Many worlds on one server, and many servers on one database.

mod addresses;
mod failover;
mod failures;
mod moving;
mod objects;
mod stores;
mod tls;
mod upkeep;

use jarvig_protocol::{Command, Invite};
use jarvig_tests::{Finished, Server, Settings, noise, run, wait_until};

use crate::support::create;

/// Runs a server with a new cache, which stops as soon as it has started.
fn try_to_start(settings: &Settings) -> Finished {
    let data = tempfile::tempdir().expect("a temporary folder");
    let mut command = settings.command(data.path());
    run(
        command.args(["--listen", "127.0.0.1:0", "--stop-with-stdin"]),
        b"",
    )
}

#[track_caller]
fn await_log(server: &Server, text: &str) {
    wait_until(text, || server.log().contains(text).then_some(()));
}

/// Commands that put about this many kB into the journal.
fn bulk(kilobytes: u64) -> Vec<Command> {
    let names = (0..kilobytes).map(|it| noise(1000, it));
    names.map(|name| create(&name, None)).collect()
}

/// The admin's invite to a new, empty world.
fn new_world(server: &Server, name: &str) -> Invite {
    jarvig_link::create_world(&server.invite, name, Some("empty")).expect("the world is made");
    Invite {
        world: name.into(),
        ..server.invite.clone()
    }
}

/// What a world is, and how it came to be.
fn record(server: &Server, world: &str) -> [serde_json::Value; 4] {
    let read = |command| server.json(&["--world", world, command]);
    [
        read("status")["hash"].take(),
        read("history"),
        read("checkpoint"),
        read("invites"),
    ]
}
