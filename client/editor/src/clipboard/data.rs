//! Entities as text on the clipboard, and the commands that paste them.

use foldhash::{HashMap, HashSet};
use glam::{DAffine3, DMat3};
use jarvig_protocol::components::{Described, Layer, Transform};
use jarvig_protocol::layers::Layers;
use jarvig_protocol::{
    Asset, AssetContent, AssetKind, AssetUuid, BlobHash, Command, Content, EntityUuid, TypeRegistry,
};

use super::prefabs::{in_order_of_need, plan_copies};
use super::types::{self, Fitting};
use crate::text::free_name;

/// The first line is this, the format's version and a hash of the rest, which is JSON.
const MARK: &str = "JARVIG entities";
const VERSION: &str = "2";

/// Why text cannot be pasted. It never quotes the text, which may be anything.
pub type Fault = &'static str;

/// Trees of entities as they stand in the world, with the assets that they need.
#[derive(Clone, Debug, PartialEq)]
pub struct ClipboardData(Content);

impl ClipboardData {
    /// `frame_of` gives the world pose of an entity that is not among these.
    pub fn new(mut content: Content, frame_of: impl Fn(EntityUuid) -> Option<DAffine3>) -> Self {
        // For each entity, what its children have yet to take over from above.
        let mut unsettled = HashMap::<EntityUuid, Option<DAffine3>>::default();
        for entity in &mut content.entities {
            let mut above = match entity.parent.and_then(|parent| unsettled.get(&parent)) {
                Some(above) => *above,
                None => entity.parent.take().and_then(&frame_of),
            };
            // The parts of an instance are not pasted one by one, so its root takes the frame.
            if entity.instance().is_some()
                && entity.component(Transform::TYPE).is_none()
                && above.is_some()
            {
                entity.components.insert(0, Transform::default().to_data());
            }
            // A folder has no pose, and passes the frame on.
            let mut components = entity.components.iter_mut();
            if let Some(data) = components.find(|data| data.type_id == Transform::TYPE)
                && let (Some(above), Some(local)) =
                    (above.take(), Transform::from_fields(&data.fields))
            {
                *data = in_world(&above, local).to_data();
            }
            unsettled.insert(entity.uuid, above);
        }
        Self(content)
    }

    pub fn to_text(&self) -> String {
        let json = serde_json::to_string(&self.0).unwrap_or_default();
        format!("{MARK} {VERSION} {}\n{json}", BlobHash::of(json.as_bytes()))
    }

    pub fn from_text(text: &str) -> Result<Self, Fault> {
        const DAMAGED: Fault = "The entities on the clipboard are damaged: copy them again";
        let text = text.trim();
        let foreign = "The clipboard holds no entities: copy some with Ctrl+C first";
        let mut parts = (text.strip_prefix(MARK).ok_or(foreign)?.trim_start()).splitn(2, '\n');
        let header = parts.next().and_then(|line| line.trim().split_once(' '));
        let ((version, hash), json) = header.zip(parts.next()).ok_or(DAMAGED)?;
        if version != VERSION {
            return Err("The entities on the clipboard are from another version of JARVIG");
        }
        if BlobHash::of(json.as_bytes()).to_string() != hash {
            return Err(DAMAGED);
        }
        serde_json::from_str(json).map(Self).map_err(|_| DAMAGED)
    }

    /// Leaves out the assets that a world has already, and goes over to its types.
    pub fn fit(&mut self, types: TypeRegistry, known: &HashMap<AssetUuid, AssetKind>) -> Fitting {
        self.0
            .assets
            .retain(|asset| !known.contains_key(&asset.uuid));
        types::fit(&mut self.0, types, known)
    }

    /// Has the topmost entities go in whichever layer they are pasted into. The layers that others
    /// are in come unlocked, and under names that are free among a world's.
    pub fn fit_layers(&mut self, layers: &Layers) {
        let Content { assets, entities } = &mut self.0;
        for root in entities.iter_mut().filter(|entity| entity.parent.is_none()) {
            root.components.retain(|data| data.type_id != Layer::TYPE);
        }
        let nodes = (assets.iter().filter_map(Asset::as_prefab)).flat_map(|prefab| &prefab.nodes);
        let components = entities.iter().chain(nodes).flat_map(|it| &it.components);
        let named: HashSet<_> = components.flat_map(|data| data.assets()).collect();
        assets.retain_mut(|asset| {
            let AssetContent::Layer(flags) = &mut asset.content else {
                return true;
            };
            flags.locked = false;
            let is_taken = |name: &str| layers.all().iter().any(|layer| layer.is_called(name));
            asset.name = free_name(&asset.name, is_taken);
            named.contains(&asset.uuid) && layers.get(asset.uuid).is_none()
        });
    }

    pub fn assets(&self) -> impl Iterator<Item = (AssetUuid, AssetKind)> {
        (self.0.assets.iter()).map(|asset| (asset.uuid, asset.content.kind()))
    }

    /// The bytes that its assets stand on, with the name of each.
    pub fn blobs(&self) -> impl Iterator<Item = (BlobHash, &str)> {
        (self.0.assets.iter()).filter_map(|asset| match asset.content {
            AssetContent::Mesh { blob, .. } | AssetContent::Texture { blob, .. } => {
                Some((blob, &*asset.name))
            }
            _ => None,
        })
    }

    /// The names of the topmost entities.
    pub fn roots(&self) -> impl Iterator<Item = &str> {
        let roots = self
            .0
            .entities
            .iter()
            .filter(|entity| entity.parent.is_none());
        roots.map(|root| &*root.name)
    }

    /// Makes the assets and the types, and then the entities, under new uuids unless `keeps_uuids`.
    /// References among those go to the copies.
    pub fn into_commands(self, types: Vec<Command>, keeps_uuids: bool) -> Vec<Command> {
        let Content {
            assets,
            mut entities,
        } = self.0;
        let assets = assets.into_iter().map(Box::new).map(Command::CreateAsset);
        let copies = plan_copies(&mut entities, keeps_uuids);
        let copy_of = |entity| copies.get(&entity).copied();
        let entities = entities.into_iter().map(|mut entity| {
            (entity.components.iter_mut()).for_each(|data| data.redirect(&copy_of));
            Command::CreateEntity {
                uuid: copy_of(entity.uuid),
                name: entity.name,
                parent: entity.parent.and_then(copy_of),
                components: entity.components,
            }
        });
        let definitions = in_order_of_need(assets.chain(types).collect());
        definitions.into_iter().chain(entities).collect()
    }
}

/// Where that needs shear, the position is exact and the rest is near.
fn in_world(parent: &DAffine3, local: Transform) -> Transform {
    let (scale, rotation, position) = (*parent * local.to_affine()).to_scale_rotation_translation();
    let position = position.into();
    match parent.matrix3 == DMat3::IDENTITY {
        true => Transform { position, ..local },
        false => Transform {
            position,
            rotation: rotation.normalize().to_array(),
            scale: scale.into(),
        },
    }
}

#[cfg(test)]
mod tests {
    use glam::{DQuat, DVec3};
    use jarvig_protocol::EntityDetails;

    use super::*;

    /// A folder under an entity that is not copied, and a chain of two beneath it.
    fn chain(above: DAffine3) -> ClipboardData {
        let uuids = [(); 4].map(|()| EntityUuid::random());
        let entity = |index: usize| EntityDetails {
            uuid: uuids[index],
            name: index.to_string(),
            parent: Some(uuids[index - 1]),
            components: Vec::from_iter(
                (index > 1).then(|| Transform::at([1.0, 0.1, 0.0]).to_data()),
            ),
        };
        let content = Content {
            assets: Vec::new(),
            entities: (1..4).map(entity).collect(),
        };
        ClipboardData::new(content, |uuid| (uuid == uuids[0]).then_some(above))
    }

    #[test]
    fn copies_stand_where_their_originals_do_even_below_a_folder() {
        let (scale, turn) = (DVec3::new(-2.0, 2.0, 2.0), DQuat::from_rotation_y(1.0));
        let above = DAffine3::from_scale_rotation_translation(scale, turn, DVec3::Z);
        let (clip, local) = (chain(above), Transform::at([1.0, 0.1, 0.0]));
        let [folder, child, grandchild] = &clip.0.entities[..] else {
            panic!("{clip:?}");
        };
        let pose = |it: &EntityDetails| Transform::from_fields(&it.components[0].fields).unwrap();
        assert_eq!((folder.parent, folder.components.len()), (None, 0));
        assert!((pose(child).to_affine()).abs_diff_eq(above * local.to_affine(), 1e-12));
        assert_eq!(pose(grandchild), local);
    }

    #[test]
    fn text_reads_back_and_what_is_not_ours_or_not_whole_is_told_apart() {
        let clip = chain(DAffine3::from_rotation_x(0.3));
        let text = clip.to_text();
        assert_eq!(
            ClipboardData::from_text(&text.replace('\n', "\r\n")),
            Ok(clip)
        );
        for (text, fault) in [
            ("a shopping list", "holds no entities"),
            (MARK, "damaged"),
            (&text[..text.len() - 9], "damaged"),
            (&text.replace("0.1", "0.2"), "damaged"),
            (&text.replacen(" 2 ", " 1 ", 1), "another version"),
        ] {
            assert!(
                ClipboardData::from_text(text).unwrap_err().contains(fault),
                "{text}"
            );
        }
    }
}
