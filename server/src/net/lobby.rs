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
    let summary = |name| WorldSummary { name, server: None };
    let name = match lobby_hello.request {
        LobbyRequest::ListWorlds => return service.with_storage(move |_| Ok(worlds.list()?)).await,
        LobbyRequest::ListDeletedWorlds => {
            let deleted = service
                .with_storage(|storage| Ok(trash::list(storage)?))
                .await?;
            return Ok(deleted.into_iter().map(|it| summary(it.name)).collect());
        }
        LobbyRequest::CreateWorld { name, template } => {
            let template = template.map_or(Ok(service.template), |it| template_named(&it));
            let (name, template) = (
                checked(name)?,
                template.map_err(|it| InvalidValue.because(it))?,
            );
            let create = move |storage: &dyn StorageBackend, name: &str| {
                Ok(storage.create(name, &NewWorld::new(template)?)?)
            };
            service
                .change(("create", String::new()), name, create)
                .await?
        }
        LobbyRequest::CopyWorld { from, to } => {
            let (from, to) = (checked(from)?, checked(to)?);
            let _names = NAMES.read().await;
            let event = ("copy", format!("from {from}"));
            let copy = move |storage: &dyn StorageBackend, to: &str| {
                require(storage, &from)?;
                Ok(storage.create(to, &WorldCopy::of(storage.reader(&from)?)?)?)
            };
            service.change(event, to, copy).await?
        }
        LobbyRequest::RenameWorld { from, to } => {
            let (from, to) = (checked(from)?, checked(to)?);
            let _names = lock_names().await?;
            let names = (from.clone(), to.clone());
            // Nobody is turned out of a world for a rename that is refused.
            let check = move |storage: &dyn StorageBackend| match require(storage, &names.0)?
                .contains(&names.1)
            {
                true => Err(taken(&names.1).into()),
                false => Ok(()),
            };
            service.with_storage(check).await?;
            let _unloaded = worlds.keep_unloaded(&from, "it is being renamed").await;
            let event = (audit::RENAMED.0, format!("{}{from}", audit::RENAMED.1));
            service
                .change(event, to, move |storage, to| {
                    repair::discard_draft(storage, &from)?;
                    Ok(storage.rename(&from, to)?)
                })
                .await?
        }
        LobbyRequest::DeleteWorld(name) => {
            let (name, _alone) = (checked(name)?, lock_names().await?);
            let own = name.clone();
            let is_missing = service
                .with_storage(move |storage| check_deletion(storage, &own))
                .await?;
            let _unloaded = worlds.keep_unloaded(&name, "it is being deleted").await;
            let delete = move |storage: &dyn StorageBackend, name: &str| match is_missing {
                true => Ok(storage.remove(name).map(|()| true)?),
                false => Ok(trash::delete(storage, name).map(|()| true)?),
            };
            service
                .change(("delete", String::new()), name, delete)
                .await?
        }
        LobbyRequest::UndeleteWorld(name) => {
            service
                .change(("undelete", String::new()), checked(name)?, undelete)
                .await?
        }
        LobbyRequest::PurgeWorld(name) => {
            let purge =
                |storage: &dyn StorageBackend, name: &str| match trash::purge(storage, name)? {
                    true => Ok(true),
                    false => Err(not_deleted(name).into()),
                };
            service
                .change(("purge", String::new()), checked(name)?, purge)
                .await?
        }
    };
    Ok(vec![summary(name)])
}

/// A refusal, which any failure of the store becomes.
struct Refused(Refusal);

impl From<Refusal> for Refused {
    fn from(refusal: Refusal) -> Self {
        Self(refusal)
    }
}

impl From<StoreError> for Refused {
    fn from(error: StoreError) -> Self {
        Self(Storage.because(error.to_string()))
    }
}

impl From<std::io::Error> for Refused {
    fn from(error: std::io::Error) -> Self {
        StoreError::from(error).into()
    }
}

impl Service {
    async fn with_storage<T: Send + 'static>(
        &self,
        work: impl FnOnce(&dyn StorageBackend) -> Result<T, Refused> + Send + 'static,
    ) -> Result<T, Refusal> {
        let storage = self.worlds.storage.clone();
        let done = tokio::task::spawn_blocking(move || work(&*storage)).await;
        done.unwrap_or_else(|it| Err(std::io::Error::from(it).into()))
            .map_err(|it| it.0)
    }

    /// Does something to the world `name`, and records it. `work` gives false if the name is taken.
    async fn change(
        &self,
        (action, detail): (&'static str, String),
        name: String,
        work: impl FnOnce(&dyn StorageBackend, &str) -> Result<bool, Refused> + Send + 'static,
    ) -> Result<String, Refusal> {
        let admin_invite = self.admin_invite.clone();
        self.with_storage(move |storage| {
            // To give its name to another would end the alarm about it.
            if !["delete", "purge"].contains(&action) && storage.missing()?.contains(&name) {
                return Err(InvalidOperation
                    .because(format!("the world {name}: {}", missing_world(&name)))
                    .into());
            }
            if !work(storage, &name)? {
                return Err(taken(&name).into());
            }
            audit::record(storage, &audit::event(ADMIN, action, &name, detail));
            admin_invite.follow_worlds(storage);
            Ok(name)
        })
        .await
    }
}

fn checked(name: String) -> Result<String, Refusal> {
    check_world_name(&name).map_err(|cause| InvalidValue.because(cause))?;
    Ok(name)
}

fn taken(name: &str) -> Refusal {
    InvalidOperation.because(format!("there is a world named \"{name}\""))
}

/// Gives the names of all worlds, if this is one.
fn require(storage: &dyn StorageBackend, name: &str) -> Result<Vec<String>, Refused> {
    let names: Vec<_> = storage.worlds()?.into_iter().map(|it| it.name).collect();
    match names.iter().any(|it| it == name) {
        true => Ok(names),
        false => Err(NotFound
            .because(format!("there is no world named \"{name}\""))
            .into()),
    }
}

/// Says whether the world is gone already, and has only to be forgotten.
fn check_deletion(storage: &dyn StorageBackend, name: &str) -> Result<bool, Refused> {
    if storage.missing()?.iter().any(|it| it == name) {
        return Ok(true);
    }
    match require(storage, name)?.len() {
        1 => Err(InvalidOperation
            .because("a server needs a world: make another before you delete the last")
            .into()),
        _ => Ok(false),
    }
}

fn undelete(storage: &dyn StorageBackend, name: &str) -> Result<bool, Refused> {
    let deleted = trash::list(storage)?
        .into_iter()
        .rfind(|it| it.name == name);
    Ok(trash::undelete(
        storage,
        &deleted.ok_or_else(|| not_deleted(name))?,
    )?)
}

fn not_deleted(name: &str) -> Refusal {
    NotFound.because(format!(
        "no world named \"{name}\" has been deleted in the last 30 days"
    ))
}
