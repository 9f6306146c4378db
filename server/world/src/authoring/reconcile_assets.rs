//! Bringing assets to wanted states. They are written before the entities that name them, and
//! removed after.

use foldhash::{HashMap, HashSet};
use jarvig_protocol::ErrorKind::LimitExceeded;
use jarvig_protocol::{Asset, AssetUuid, Refusal, limits};

use super::Transaction;
use super::reconcile::{ASSET_KINDS, LOST_ASSET, Obstacle};
use crate::assets::needs;
use crate::edit::Edit;
use crate::history::Aspect;

impl Transaction<'_> {
    pub(super) fn write_assets(
        &mut self,
        wanted: &[(AssetUuid, Option<Asset>)],
        obstacles: &mut Vec<Obstacle>,
    ) -> Result<(), Refusal> {
        let before = std::iter::once(None).chain(ASSET_KINDS.map(Some));
        for (kind, needed) in ASSET_KINDS.into_iter().zip(before) {
            let assets = wanted.iter().filter_map(|(_, asset)| asset.as_ref());
            for asset in assets.filter(|asset| asset.content.kind() == kind) {
                let assets = &self.world.assets;
                let lost = needs(asset)
                    .into_iter()
                    .find(|it| assets.kind(*it) != needed);
                let (deed, cause) = match (assets.get(asset.uuid), lost) {
                    (Some(present), _) if present == asset => continue,
                    (Some(present), _) if present.content.kind() != kind => {
                        ("given its uuid to another", asset.uuid)
                    }
                    (_, Some(lost)) => (LOST_ASSET, lost),
                    (Some(present), None) => {
                        let [old, new] = [present, asset].map(|it| Box::new(it.clone()));
                        self.emit(Edit::ReplaceAsset { old, new })?;
                        continue;
                    }
                    (None, None) if assets.count(kind) >= limits::ASSETS => {
                        let message =
                            format!("the limit is {} of each kind of asset", limits::ASSETS);
                        return Err(LimitExceeded.because(message));
                    }
                    (None, None) => {
                        self.emit(Edit::InsertAsset(Box::new(asset.clone())))?;
                        continue;
                    }
                };
                obstacles.push(Obstacle::of_asset(
                    asset,
                    deed,
                    (cause.to_bytes(), Aspect::Whole),
                ));
            }
        }
        Ok(())
    }

    pub(super) fn remove_assets(
        &mut self,
        wanted: &[(AssetUuid, Option<Asset>)],
        obstacles: &mut Vec<Obstacle>,
    ) -> Result<(), Refusal> {
        for kind in ASSET_KINDS.into_iter().rev() {
            let doomed = wanted.iter().filter(|(_, asset)| asset.is_none());
            let doomed = doomed.filter_map(|(uuid, _)| self.world.assets.get(*uuid));
            let doomed: Vec<Asset> = doomed
                .filter(|it| it.content.kind() == kind)
                .cloned()
                .collect();
            let mut users = self.users_of(&doomed);
            for asset in doomed {
                match users.remove(&asset.uuid).flatten() {
                    Some(user) => obstacles.push(Obstacle::of_asset(&asset, "used it", user)),
                    None => self.emit(Edit::RemoveAsset(Box::new(asset)))?,
                }
            }
        }
        Ok(())
    }

    /// Something that names each asset, if anything does. It walks the other assets. It walks the
    /// objects only to put a name to a use that it knows of, and no further than that.
    fn users_of(&self, assets: &[Asset]) -> HashMap<AssetUuid, Option<([u8; 16], Aspect)>> {
        let mut users: HashMap<_, _> = assets.iter().map(|asset| (asset.uuid, None)).collect();
        if users.is_empty() {
            return users;
        }
        let mut note = |asset, user| {
            users.entry(asset).and_modify(|it| *it = Some(user));
        };
        let meshes = self.world.assets.meshes.iter().map(|(_, mesh)| &mesh.asset);
        for user in meshes.chain(self.world.assets.materials.iter().map(|(_, it)| &it.0)) {
            needs(user)
                .into_iter()
                .for_each(|it| note(it, (user.uuid.to_bytes(), Aspect::Whole)));
        }
        let objects = &self.world.subsystems.objects;
        let used = assets
            .iter()
            .map(|it| it.uuid)
            .filter(|it| objects.uses(*it));
        let (mut unnamed, mut all) = (HashSet::from_iter(used), objects.table.iter());
        while !unnamed.is_empty()
            && let Some((_, object)) = all.next()
        {
            for (asset, (component, field)) in object.look.assets() {
                if unnamed.remove(&asset) {
                    let aspect = Aspect::Field(component, field);
                    note(asset, (object.entity.to_bytes(), aspect));
                }
            }
        }
        users
    }
}
