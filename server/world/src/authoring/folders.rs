//! Moving assets between the folders of Content.

use jarvig_protocol::ErrorKind::{InvalidValue, NotFound};
use jarvig_protocol::{Asset, AssetUuid, Refusal, excerpt, folder};

use super::assets::check_folder;
use super::{Transaction, check_name};

/// Looking at this many assets takes about as long as the edit of one entity.
const ASSETS_PER_ENTITY: usize = 16;

impl Transaction<'_> {
    pub(super) fn move_assets(&mut self, uuids: &[AssetUuid], to: &str) -> Result<(), Refusal> {
        let to = checked(to)?;
        self.touch(uuids.len())?;
        (uuids.iter()).try_for_each(|uuid| self.move_asset(*uuid, to.clone()))
    }

    pub(super) fn rename_folder(&mut self, from: &str, to: &str) -> Result<(), Refusal> {
        let (from, to) = (checked(from)?, checked(to)?);
        if from.is_empty() {
            return Err(InvalidValue.because("the top of Content cannot be renamed"));
        }
        let count: usize = self.world.assets.tables.iter().map(|it| it.len()).sum();
        self.touch(count / ASSETS_PER_ENTITY)?;
        let moved = |asset: &Asset| Some((asset.uuid, folder::renamed(&asset.folder, &from, &to)?));
        let moves: Vec<_> = self.world.assets.authored().filter_map(moved).collect();
        if moves.is_empty() {
            let message = format!("no asset is in the folder \"{}\"", excerpt(&from));
            return Err(NotFound.because(message));
        }
        self.touch(moves.len())?;
        (moves.into_iter()).try_for_each(|(uuid, to)| self.move_asset(uuid, to))
    }

    /// A request that version 0.1.0 has queued names no folder, and must not undo a move.
    pub(super) fn replace_in_its_folder(&mut self, mut new: Box<Asset>) -> Result<(), Refusal> {
        if let Some(old) = self.world.assets.get(new.uuid) {
            new.folder.clone_from(&old.folder);
        }
        self.replace_asset(new)
    }

    fn move_asset(&mut self, uuid: AssetUuid, to: String) -> Result<(), Refusal> {
        if (self.world.assets.get(uuid)).is_some_and(|asset| asset.folder == to) {
            return Ok(());
        }
        let old = self.editable_asset(uuid)?;
        let mut new = old.clone();
        new.folder = to;
        check_folder(&mut new)?;
        self.emit_replacement(old, new)
    }
}

fn checked(path: &str) -> Result<String, Refusal> {
    check_name(path, "a folder")?;
    Ok(folder::normalized(path))
}
