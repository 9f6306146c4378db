//! Bringing assets to desired states. They are written before the entities that name them, and
//! removed after.

use foldhash::{HashMap, HashSet};
use jarvig_protocol::{Asset, AssetKind, AssetUuid, Refusal};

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
        if desired.is_empty() {
            return Ok(());
        }
        for kind in KINDS {
            let assets = desired.iter().filter_map(|(_, asset)| asset.as_ref());
            let assets: Vec<_> = assets
                .filter(|asset| asset.content.kind() == kind)
                .collect();
            let lacks = self.lacks_among(&assets);
            for asset in assets {
                let assets = &self.world.assets;
                let lost = lacks.get(&asset.uuid).copied();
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

    /// For those of these assets that cannot be written, one that they need. Prefabs may need each
    /// other.
    fn lacks_among(&self, assets: &[&Asset]) -> HashMap<AssetUuid, AssetUuid> {
        let prefabs = assets.iter().filter(|asset| asset.as_prefab().is_some());
        let (coming, mut lacks) = (
            HashSet::from_iter(prefabs.map(|asset| asset.uuid)),
            HashMap::default(),
        );
        loop {
            let known = lacks.len();
            for asset in assets {
                let will_be_there =
                    |need: &AssetUuid| coming.contains(need) && !lacks.contains_key(need);
                let lack = match asset.as_prefab() {
                    Some(_) => (asset.needs().into_iter()).find(|need| {
                        self.world.assets.kind(*need).is_none() && !will_be_there(need)
                    }),
                    None => self.world.assets.lacked_by(asset),
                };
                lacks.extend(lack.map(|need| (asset.uuid, need)));
            }
            if lacks.len() == known || coming.is_empty() {
                return lacks;
            }
        }
    }

    pub(super) fn remove_assets(
        &mut self,
        desired: &[(AssetUuid, Option<Asset>)],
        blockers: &mut Vec<Blocker>,
    ) -> Result<(), Refusal> {
        if desired.is_empty() {
            return Ok(());
        }
        for kind in KINDS.into_iter().rev() {
            let to_remove = desired.iter().filter(|(_, asset)| asset.is_none());
            let to_remove = to_remove.filter_map(|(uuid, _)| self.world.assets.get(*uuid));
            let to_remove: Vec<Asset> = to_remove
                .filter(|asset| asset.content.kind() == kind)
                .cloned()
                .collect();
            // Prefabs that only name each other go together.
            let mut going: HashSet<_> = to_remove.iter().map(|asset| asset.uuid).collect();
            loop {
                let known = going.len();
                for asset in &to_remove {
                    if going.contains(&asset.uuid)
                        && let Some(user) = self.user_of(asset.uuid, &going)
                    {
                        going.remove(&asset.uuid);
                        blockers.push(Blocker::of_asset(asset, "used it", user));
                    }
                }
                if going.len() == known || kind != AssetKind::Prefab {
                    break;
                }
            }
            for asset in to_remove
                .into_iter()
                .filter(|asset| going.contains(&asset.uuid))
            {
                self.emit(Edit::RemoveAsset(Box::new(asset)))?;
            }
        }
        Ok(())
    }

    /// Something that names an asset and is not `going`, if anything does.
    fn user_of(&self, asset: AssetUuid, going: &HashSet<AssetUuid>) -> Option<([u8; 16], Aspect)> {
        if let Some((entity, (component, field))) = self.world.subsystems.user_of(asset) {
            return Some((entity.to_bytes(), Aspect::Field(component, field)));
        }
        let user = (self.world.assets.users_of(asset)).find(|user| !going.contains(&user.uuid))?;
        Some((user.uuid.to_bytes(), Aspect::Whole))
    }
}
