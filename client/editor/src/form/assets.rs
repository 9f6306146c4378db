//! The world's assets as a form shows them: with this editor's unanswered edits.

use foldhash::HashSet;
use jarvig_protocol::snapshot::RenderSceneSnapshot;
use jarvig_protocol::{AssetContent, AssetKind, AssetUuid, Command, Fields};

use crate::framework::Context;
use crate::scene::{asset_label, assets_in, find_material};

pub struct Assets<'a> {
    pub snapshot: &'a RenderSceneSnapshot,
    /// Oldest first.
    pub pending: Vec<&'a Command>,
}

impl<'a> Assets<'a> {
    pub fn new(cx: &'a Context) -> Self {
        Self {
            snapshot: cx.snapshot(),
            pending: cx.requests.predictions.sent().collect(),
        }
    }

    /// An asset's kind, and its name as it would be typed.
    pub fn find(&self, uuid: AssetUuid) -> Option<(AssetKind, String)> {
        let saved = assets_in(self.snapshot).find(|(other, ..)| *other == uuid);
        let mut found = saved.map(|(_, kind, name)| (kind, name));
        for command in &self.pending {
            match (command, &mut found) {
                (Command::CreateAsset(asset), _) if asset.uuid == uuid => {
                    found = Some((asset.content.kind(), &asset.name));
                }
                (Command::RenameAsset { asset, name }, Some(found)) if *asset == uuid => {
                    found.1 = name
                }
                _ => {}
            }
        }
        found.map(|(kind, name)| (kind, name.to_owned()))
    }

    pub fn label(&self, uuid: AssetUuid) -> String {
        asset_label(
            uuid,
            &self.find(uuid).map_or(String::new(), |(_, name)| name),
        )
    }

    pub fn material(&self, uuid: AssetUuid) -> Option<Fields> {
        let record = find_material(self.snapshot, uuid);
        let mut fields =
            record.and_then(|record| self.snapshot.material_fields(record.id).cloned());
        for command in &self.pending {
            match command {
                Command::CreateAsset(asset) if asset.uuid == uuid => {
                    if let AssetContent::Material(new) = &asset.content {
                        fields = Some(new.clone());
                    }
                }
                // Of two values for one field, the later counts.
                Command::SetMaterialProperty {
                    material,
                    field,
                    value,
                } if *material == uuid => {
                    fields.as_mut()?.push((*field, value.clone()));
                }
                _ => {}
            }
        }
        fields
    }

    /// Each of these meshes' own materials.
    pub fn materials_of(&self, uuids: &HashSet<AssetUuid>) -> impl Iterator<Item = Vec<AssetUuid>> {
        let named = (self.snapshot.meshes()).filter(|mesh| uuids.contains(&mesh.asset));
        named.take(uuids.len()).map(|mesh| {
            let own = (mesh.materials.iter()).filter_map(|id| self.snapshot.material(*id));
            own.map(|material| material.asset).collect()
        })
    }
}
