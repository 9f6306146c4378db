//! What the server's admin does to whole worlds.

use jarvig_protocol::ErrorKind::{
    Busy, Forbidden, InvalidOperation, InvalidValue, NotFound, Storage,
};
use jarvig_protocol::wire::{LobbyHello, LobbyRequest, WorldSummary};
use jarvig_protocol::{Refusal, check_world_name};
use tokio::sync::{RwLock, RwLockWriteGuard};

use super::Service;
use crate::journal::ADMIN;
use crate::store::{
    NewWorld, StorageBackend, StoreError, WorldCopy, audit, missing_world, repair, template_named,
    trash,
};

/// Backups and copies find worlds by name, and hold this for reading. A rename or a deletion holds
/// it for writing, so two deletions cannot each leave the other's world as the last either.
pub(super) static NAMES: RwLock<()> = RwLock::const_new(());

/// It waits only briefly, since a backup may take hours and new ones would wait behind it.
async fn lock_names() -> Result<RwLockWriteGuard<'static, ()>, Refusal> {
    let wait = tokio::time::timeout(std::time::Duration::from_secs(2), NAMES.write()).await;
    wait.map_err(|_| Busy.because("a backup or a copy is under way: try again when it has ended"))
}

pub(super) async fn answer(
    lobby_hello: LobbyHello,
    service: &Service,
) -> Result<Vec<WorldSummary>, Refusal> {
    let worlds = service.worlds.clone();
    if !worlds.is_admin(lobby_hello.token.hashed()) {
        let message = "only the server's own invite, admin.invite, can list or change worlds";
        return Err(Forbidden.because(message));
    }
    match lobby_hello.request {
        LobbyRequest::ListWorlds => service.with_storage(move |_| Ok(worlds.list()?)).await,
        LobbyRequest::ListDeletedWorlds => {
            let deleted = service.with_storage(|storage| Ok(trash::list(storage)?));
            let names = deleted.await?.into_iter().map(|world| world.name);
            Ok(names.map(summary).collect())
        }
        LobbyRequest::CreateWorld { name, template } => {
            let name = checked(name)?;
            let template = template.map_or(Ok(service.template), |name| template_named(&name));
            let template = template.map_err(|cause| InvalidValue.because(cause))?;
            let create = move |storage: &dyn StorageBackend, name: &str| {
                Ok(storage.create(name, &NewWorld::new(template)?)?)
            };
            service.change("create", name, String::new(), create).await
        }
        LobbyRequest::CopyWorld { from, to } => {
            let (from, to) = (checked(from)?, checked(to)?);
            let _names = NAMES.read().await;
            let detail = format!("from {from}");
            let copy = move |storage: &dyn StorageBackend, to: &str| {
                require(storage, &from)?;
                Ok(storage.create(to, &WorldCopy::of(storage.reader(&from)?)?)?)
            };
            service.change("copy", to, detail, copy).await
        }
        LobbyRequest::RenameWorld { from, to } => {
            let (from, to) = (checked(from)?, checked(to)?);
            let _names = lock_names().await?;
            // Nobody is turned out of a world for a rename that is refused.
            let own = from.clone();
            let names = service.with_storage(move |storage| require(storage, &own));
            if names.await?.contains(&to) {
                return Err(taken(&to));
            }
            let _unloaded = worlds.keep_unloaded(&from, "it is being renamed").await;
            let detail = format!("{}{from}", audit::RENAMED.1);
            let rename = move |storage: &dyn StorageBackend, to: &str| {
                repair::discard_draft(storage, &from)?;
                Ok(storage.rename(&from, to)?)
            };
            service.change(audit::RENAMED.0, to, detail, rename).await
        }
        LobbyRequest::DeleteWorld(name) => {
            let (name, _alone) = (checked(name)?, lock_names().await?);
            let own = name.clone();
            let checked = service.with_storage(move |storage| check_deletion(storage, &own));
            let is_missing = checked.await?;
            let _unloaded = worlds.keep_unloaded(&name, "it is being deleted").await;
            let delete = move |storage: &dyn StorageBackend, name: &str| match is_missing {
                true => Ok(storage.remove(name).map(|()| true)?),
                false => Ok(trash::delete(storage, name).map(|()| true)?),
            };
            service.change("delete", name, String::new(), delete).await
        }
        LobbyRequest::UndeleteWorld(name) => {
            service
                .change("undelete", checked(name)?, String::new(), undelete)
                .await
        }
        LobbyRequest::PurgeWorld(name) => {
            service
                .change("purge", checked(name)?, String::new(), purge)
                .await
        }
    }
}

/// It names the server's files, so it is for the server's admin alone.
impl From<StoreError> for Refusal {
    fn from(error: StoreError) -> Self {
        Storage.because(error.to_string())
    }
}

impl Service {
    async fn with_storage<T: Send + 'static>(
        &self,
        work: impl FnOnce(&dyn StorageBackend) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let storage = self.worlds.storage.clone();
        let done = tokio::task::spawn_blocking(move || work(&*storage)).await;
        done.map_err(|error| StoreError::Other(error.into()))?
    }

    /// Does something to the world `name`, and records it. `work` gives false if the name is taken.
    async fn change(
        &self,
        action: &'static str,
        name: String,
        detail: String,
        work: impl FnOnce(&dyn StorageBackend, &str) -> Result<bool, Refusal> + Send + 'static,
    ) -> Result<Vec<WorldSummary>, Refusal> {
        let admin_invite = self.admin_invite.clone();
        self.with_storage(move |storage| {
            // To give its name to another would end the alarm about it.
            if !["delete", "purge"].contains(&action) && storage.missing()?.contains(&name) {
                let message = format!("the world {name}: {}", missing_world(&name));
                return Err(InvalidOperation.because(message));
            }
            if !work(storage, &name)? {
                return Err(taken(&name));
            }
            audit::record(storage, ADMIN, action, &name, &detail);
            admin_invite.follow_worlds(storage);
            Ok(vec![summary(name)])
        })
        .await
    }
}

fn summary(name: String) -> WorldSummary {
    WorldSummary { name, server: None }
}

fn checked(name: String) -> Result<String, Refusal> {
    check_world_name(&name).map_err(|cause| InvalidValue.because(cause))?;
    Ok(name)
}

fn taken(name: &str) -> Refusal {
    InvalidOperation.because(format!("there is a world named \"{name}\""))
}

/// Gives the names of all worlds, if this is one.
fn require(storage: &dyn StorageBackend, name: &str) -> Result<Vec<String>, Refusal> {
    let names = storage.world_names()?;
    match names.iter().any(|other| other == name) {
        true => Ok(names),
        false => Err(NotFound.because(format!("there is no world named \"{name}\""))),
    }
}

/// Says whether the world is gone already, and has only to be forgotten.
fn check_deletion(storage: &dyn StorageBackend, name: &str) -> Result<bool, Refusal> {
    let is_missing = storage.missing()?.iter().any(|other| other == name);
    if !is_missing && require(storage, name)?.len() == 1 {
        let message = "a server needs a world: make another before you delete the last";
        return Err(InvalidOperation.because(message));
    }
    Ok(is_missing)
}

fn undelete(storage: &dyn StorageBackend, name: &str) -> Result<bool, Refusal> {
    trash::undelete(storage, name)?.ok_or_else(|| not_deleted(name))
}

fn purge(storage: &dyn StorageBackend, name: &str) -> Result<bool, Refusal> {
    match trash::purge(storage, name)? {
        true => Ok(true),
        false => Err(not_deleted(name)),
    }
}

fn not_deleted(name: &str) -> Refusal {
    NotFound.because(format!(
        "no world named \"{name}\" has been deleted in the last 30 days"
    ))
}
