//! Deleted worlds, which are put away under their name and the time of their deletion.

use jarvig_protocol::limits;

use super::{Depot, StoreError};
use crate::host::unix_millis;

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
pub fn list(depot: &dyn Depot) -> Result<Vec<Deleted>, StoreError> {
    let parse = |stored: String| {
        let (name, time) = stored.split_once(DELETED)?;
        Some(Deleted {
            name: name.into(),
            time: time.parse().ok()?,
        })
    };
    let mut deleted: Vec<_> = depot.put_away()?.into_iter().filter_map(parse).collect();
    deleted.sort_by_key(|it| it.time);
    Ok(deleted)
}

pub fn delete(depot: &dyn Depot, name: &str) -> Result<(), StoreError> {
    let mut deleted = Deleted {
        name: name.into(),
        time: unix_millis(),
    };
    while !depot.rename(name, &deleted.stored_name())? {
        deleted.time += 1;
    }
    Ok(())
}

/// False if another world has its name.
pub fn undelete(depot: &dyn Depot, deleted: &Deleted) -> Result<bool, StoreError> {
    depot.rename(&deleted.stored_name(), &deleted.name)
}

/// Removes for good the worlds that were deleted under this name. False if there are none.
pub fn purge(depot: &dyn Depot, name: &str) -> Result<bool, StoreError> {
    remove(depot, |it| it.name == name).map(|it| !it.is_empty())
}

/// Removes for good the worlds whose time is up, and gives their names.
pub fn empty(depot: &dyn Depot) -> Result<Vec<String>, StoreError> {
    let life = limits::DELETED_WORLD_LIFE.as_millis() as u64;
    remove(depot, |it| unix_millis().saturating_sub(it.time) > life)
}

fn remove(depot: &dyn Depot, is_due: impl Fn(&Deleted) -> bool) -> Result<Vec<String>, StoreError> {
    let remove = |it: Deleted| depot.remove(&it.stored_name()).map(|()| it.name);
    list(depot)?
        .into_iter()
        .filter(is_due)
        .map(remove)
        .collect()
}
