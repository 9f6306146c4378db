//! Shorthand for requests through a link.

use std::path::Path;
use std::time::Duration;

use jarvig_link::{Event, Link, LinkError, LinkOptions, Tool};
use jarvig_protocol::components::{Described, Transform};
use jarvig_protocol::{Command, EntityUuid, Invite, Outcome};
pub use jarvig_tests::standard::move_to;
use jarvig_tests::{run, wait_until};

pub fn create(name: &str, parent: Option<EntityUuid>) -> Command {
    let components = vec![Transform::default().to_data()];
    Command::CreateEntity {
        uuid: None,
        name: name.into(),
        parent,
        components,
    }
}

#[track_caller]
pub fn execute(link: &mut Link, commands: &[Command]) -> Outcome {
    link.execute("", commands)
        .expect("the server is there")
        .expect("the request is good")
}

pub fn named(link: &Link, name: &str) -> EntityUuid {
    let row = link.replica().rows().find(|row| &*row.name == name);
    row.unwrap_or_else(|| panic!("no entity is named {name}"))
        .uuid
}

/// Polls until `done`, and gives the events. None of them may be a fault.
pub fn poll_until(link: &mut Link, what: &str, done: impl Fn(&Link) -> bool) -> Vec<Event> {
    let mut events = Vec::new();
    wait_until(what, || {
        events.extend(std::iter::from_fn(|| link.wait(Duration::ZERO)));
        done(link).then_some(())
    });
    assert_eq!(
        events.iter().find(|event| matches!(event, Event::Fault(_))),
        None
    );
    events
}

/// Why a link does not get in, if it does not.
pub fn refusal_of(invite: &Invite) -> Option<LinkError> {
    Link::connect(invite, LinkOptions::new(Tool::Script).cache(None)).err()
}

pub fn is_waiting(invite: &Invite) -> bool {
    matches!(refusal_of(invite), Some(LinkError::Unavailable(it)) if it.contains("--resume"))
}

pub fn copy_folder(from: &Path, to: &Path) {
    run(
        std::process::Command::new("cp").arg("-a").args([from, to]),
        b"",
    )
    .success();
}
