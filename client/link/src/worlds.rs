//! Listing and making a server's worlds. Neither loads one.

use std::sync::mpsc;

use jarvig_protocol::Invite;
use jarvig_protocol::wire::{Errand, WorldSummary};

use crate::LinkError;
use crate::net::{lobby, runtime};

/// Waits for a list of the server's worlds, by name. Only the server's own invite may ask; set its
/// `world` to any of them to join that one.
pub fn list_worlds(invite: &Invite) -> Result<Vec<WorldSummary>, LinkError> {
    run(invite, Errand::ListWorlds)
}

/// Makes a world, and waits until it is stored. Only the server's own invite may. `template` is
/// `bootstrap`, `empty` or `courtyard`; with none, the server chooses.
pub fn create_world(invite: &Invite, name: &str, template: Option<&str>) -> Result<(), LinkError> {
    let invalid = |cause| jarvig_protocol::ErrorKind::InvalidValue.because(cause);
    jarvig_protocol::check_world_name(name).map_err(|it| LinkError::Refused(invalid(it)))?;
    let (name, template) = (name.into(), template.map(String::from));
    run(invite, Errand::CreateWorld { name, template }).map(drop)
}

fn run(invite: &Invite, errand: Errand) -> Result<Vec<WorldSummary>, LinkError> {
    let (invite, (done, result)) = (invite.clone(), mpsc::channel());
    runtime()?.spawn(async move { done.send(lobby::inquire(&invite, errand).await).ok() });
    result.recv().map_err(LinkError::system)?
}
