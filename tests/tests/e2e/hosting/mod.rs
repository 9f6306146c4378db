//! Many worlds on one server, and many servers on one database.

mod failures;
mod moving;
mod stores;

use jarvig_protocol::Invite;
use jarvig_tests::Server;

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
