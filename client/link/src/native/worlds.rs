//! Listing, making, copying, renaming and deleting a server's worlds. None of it loads one.

use std::sync::mpsc;

use jarvig_protocol::Invite;
use jarvig_protocol::wire::{LobbyRequest, WorldSummary};

use super::quic::{lobby, runtime};
use crate::LinkError;

/// Waits for a list of the server's worlds, by name. Only the server's own invite may ask; set its
/// `world` to any of them to join that one.
pub fn list_worlds(invite: &Invite) -> Result<Vec<WorldSummary>, LinkError> {
    run(invite, LobbyRequest::ListWorlds)
}

/// Makes a world, and waits until it is stored. Only the server's own invite may. `template` is
/// `bootstrap`, `empty`, `courtyard` or `village`; with none, the server chooses.
pub fn create_world(invite: &Invite, name: &str, template: Option<&str>) -> Result<(), LinkError> {
    let (name, template) = (checked(name)?, template.map(String::from));
    run(invite, LobbyRequest::CreateWorld { name, template }).map(drop)
}

/// Makes a world with the content and history of another, and none of its invites. Like the
/// functions after it, it takes the server's own invite, and waits until the work is done.
pub fn copy_world(invite: &Invite, from: &str, to: &str) -> Result<(), LinkError> {
    let (from, to) = (checked(from)?, checked(to)?);
    run(invite, LobbyRequest::CopyWorld { from, to }).map(drop)
}

/// Gives a world another name. Its users' links go on working.
pub fn rename_world(invite: &Invite, from: &str, to: &str) -> Result<(), LinkError> {
    let (from, to) = (checked(from)?, checked(to)?);
    run(invite, LobbyRequest::RenameWorld { from, to }).map(drop)
}

/// Deletes a world, which can be brought back for 30 days.
pub fn delete_world(invite: &Invite, name: &str) -> Result<(), LinkError> {
    run(invite, LobbyRequest::DeleteWorld(checked(name)?)).map(drop)
}

/// Brings back the world that was last deleted under this name, with its invites.
pub fn undelete_world(invite: &Invite, name: &str) -> Result<(), LinkError> {
    run(invite, LobbyRequest::UndeleteWorld(checked(name)?)).map(drop)
}

/// Removes for good the worlds that were deleted under this name, to free their room at once.
pub fn purge_world(invite: &Invite, name: &str) -> Result<(), LinkError> {
    run(invite, LobbyRequest::PurgeWorld(checked(name)?)).map(drop)
}

/// Lists the worlds that can be brought back.
pub fn list_deleted_worlds(invite: &Invite) -> Result<Vec<WorldSummary>, LinkError> {
    run(invite, LobbyRequest::ListDeletedWorlds)
}

fn checked(name: &str) -> Result<String, LinkError> {
    let invalid = |cause| jarvig_protocol::ErrorKind::InvalidValue.because(cause);
    jarvig_protocol::check_world_name(name).map_err(|why| LinkError::Refused(invalid(why)))?;
    Ok(name.into())
}

fn run(invite: &Invite, request: LobbyRequest) -> Result<Vec<WorldSummary>, LinkError> {
    let (invite, (done, result)) = (invite.clone(), mpsc::channel());
    runtime()?.spawn(async move { done.send(lobby::ask_lobby(&invite, request).await).ok() });
    result.recv().map_err(LinkError::system)?
}
