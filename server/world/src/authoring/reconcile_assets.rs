//! Bringing assets to desired states. They are written before the entities that name them, and
//! removed after.

use jarvig_protocol::{Asset, AssetUuid, Refusal};

use super::Transaction;
use super::reconcile::{Blocker, LOST_ASSET};
use crate::assets::KINDS;
use crate::edit::Edit;
use crate::history::Aspect;

impl Transaction<'_> {
    pub(super) fn write_assets(
        &mut self,
        desired: &[(AssetUuid, Option<Asset>)],
        blockers: &mut Vec<Blocker>,
    ) -> Result<(), Refusal> {
        for kind in KINDS {
            let assets = desired.iter().filter_map(|(_, asset)| asset.as_ref());
            for asset in assets.filter(|asset| asset.content.kind() == kind) {
                let assets = &self.world.assets;
                let lost = assets.lacked_by(asset);
                let (later_change, cause) = match (assets.get(asset.uuid), lost) {
                    (Some(present), _) if present == asset => continue,
                    (Some(present), _) if present.content.kind() != kind => {
                        ("given its uuid to another", asset.uuid)
                    }
                    (_, Some(lost)) => (LOST_ASSET, lost),
                    (Some(present), None) => {
                        let [old, new] = [present, asset].map(|asset| Box::new(asset.clone()));
                        self.emit(Edit::ReplaceAsset { old, new })?;
                        continue;
                    }
                    (None, None) => {
                        self.check_room_for(asset)?;
                        self.emit(Edit::InsertAsset(Box::new(asset.clone())))?;
                        continue;
                    }
                };
                blockers.push(Blocker::of_asset(
                    asset,
                    later_change,
                    (cause.to_bytes(), Aspect::Whole),
                ));
            }
        }
        Ok(())
    }

    pub(super) fn remove_assets(
        &mut self,
        desired: &[(AssetUuid, Option<Asset>)],
        blockers: &mut Vec<Blocker>,
    ) -> Result<(), Refusal> {
        for kind in KINDS.into_iter().rev() {
            let to_remove = desired.iter().filter(|(_, asset)| asset.is_none());
            let to_remove = to_remove.filter_map(|(uuid, _)| self.world.assets.get(*uuid));
            let to_remove: Vec<Asset> = to_remove
                .filter(|asset| asset.content.kind() == kind)
                .cloned()
                .collect();
            for asset in to_remove {
                match self.user_of(asset.uuid) {
                    Some(user) => blockers.push(Blocker::of_asset(&asset, "used it", user)),
                    None => self.emit(Edit::RemoveAsset(Box::new(asset)))?,
                }
            }
        }
        Ok(())
    }

    /// Something that names an asset, if anything does.
    fn user_of(&self, asset: AssetUuid) -> Option<([u8; 16], Aspect)> {
        match self.world.subsystems.user_of(asset) {
            Some((entity, (component, field))) => {
                Some((entity.to_bytes(), Aspect::Field(component, field)))
            }
            None => Some((self.world.assets.user_of(asset)?.to_bytes(), Aspect::Whole)),
        }
    }
}
