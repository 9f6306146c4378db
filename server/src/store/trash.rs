//! Deleted worlds, which are hidden under their name and the time of their deletion.

use jarvig_protocol::limits;

use super::{StorageBackend, StoreError, audit};
use crate::journal::SERVER;
use crate::system::unix_millis;

const DELETED: &str = ".deleted-";

pub struct Deleted {
    pub name: String,
    time: u64,
}

impl Deleted {
    fn stored_name(&self) -> String {
        format!("{}{DELETED}{}", self.name, self.time)
    }
}

/// Oldest first.
pub fn list(storage: &dyn StorageBackend) -> Result<Vec<Deleted>, StoreError> {
    let parse = |stored: String| {
        let (name, time) = stored.split_once(DELETED)?;
        Some(Deleted {
            name: name.into(),
            time: time.parse().ok()?,
        })
    };
    let hidden = storage.hidden_worlds()?;
    let mut deleted: Vec<_> = hidden.into_iter().filter_map(parse).collect();
    deleted.sort_by_key(|world| world.time);
    Ok(deleted)
}

pub fn delete(storage: &dyn StorageBackend, name: &str) -> Result<(), StoreError> {
    super::repair::discard_draft(storage, name)?;
    let mut deleted = Deleted {
        name: name.into(),
        time: unix_millis(),
    };
    while !storage.rename(name, &deleted.stored_name())? {
        deleted.time += 1;
    }
    Ok(())
}

/// Brings back the world that was last deleted under this name, if there is one. False if another
/// world has the name.
pub fn undelete(storage: &dyn StorageBackend, name: &str) -> Result<Option<bool>, StoreError> {
    let deleted = list(storage)?.into_iter().rfind(|world| world.name == name);
    deleted
        .map(|world| storage.rename(&world.stored_name(), name))
        .transpose()
}

/// Removes for good the worlds that were deleted under this name, and the originals that its
/// repairs have left. False if there are none.
pub fn purge(storage: &dyn StorageBackend, name: &str) -> Result<bool, StoreError> {
    let prefixes = [DELETED, super::repair::DAMAGED].map(|mark| format!("{name}{mark}"));
    let mut to_remove = storage.hidden_worlds()?;
    to_remove.retain(|stored| prefixes.iter().any(|prefix| stored.starts_with(prefix)));
    to_remove
        .iter()
        .try_for_each(|stored| storage.remove(stored))?;
    Ok(!to_remove.is_empty())
}

/// Removes for good the worlds whose time was up at `time`, and gives their names.
pub fn empty(storage: &dyn StorageBackend, time: u64) -> Result<Vec<String>, StoreError> {
    let life = limits::DELETED_WORLD_LIFE.as_millis() as u64;
    let mut due = list(storage)?;
    due.retain(|world| time.saturating_sub(world.time) > life);
    let remove = |world: Deleted| {
        storage.remove(&world.stored_name())?;
        let detail = "30 days after its deletion";
        audit::record(storage, SERVER, "purge", &world.name, detail);
        Ok(world.name)
    };
    due.into_iter().map(remove).collect()
}
