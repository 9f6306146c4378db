//! What a prefab looks like: the meshes and blocks of its whole tree.

use std::collections::BTreeSet;

use foldhash::HashMap;
use glam::{DAffine3, DVec3};
use jarvig_protocol::block::BlockForm;
use jarvig_protocol::components::{Described, MeshRenderer, Transform, registry};
use jarvig_protocol::prefab::Expander;
use jarvig_protocol::{Asset, AssetUuid, ComponentData, EntityDetails, builtin};

/// How many nodes are kept, to show an instance before the server has placed it.
const KEPT_NODES: usize = 2000;

#[derive(Debug, Default)]
pub struct PrefabShape {
    /// Differs when the prefab, or one nested in it, does.
    pub version: u64,
    pub pieces: Vec<Piece>,
    /// What the pieces name.
    pub meshes: BTreeSet<AssetUuid>,
    pub materials: BTreeSet<AssetUuid>,
    /// The components of its first few nodes, each with the place of its parent.
    pub nodes: Vec<(usize, Vec<ComponentData>)>,
}

/// A mesh or a block, in an instance that stands at the origin.
#[derive(Debug)]
pub struct Piece {
    pub frame: DAffine3,
    /// For a block, the built-in cube.
    pub mesh: AssetUuid,
    /// Those that replace the mesh's own.
    pub materials: Vec<Option<AssetUuid>>,
    pub block: Option<BlockForm>,
}

impl PrefabShape {
    /// `assets` are the prefab and those nested in it. If one is lacking, there is nothing to show.
    pub(super) fn new(prefab: AssetUuid, version: u64, assets: &[Asset]) -> Self {
        let assets: HashMap<_, _> = assets.iter().map(|asset| (asset.uuid, asset)).collect();
        let flat = Expander::default().flatten(prefab, &|uuid| assets.get(&uuid).copied());
        let (mut frames, mut pieces, mut nodes) = (HashMap::default(), Vec::new(), Vec::new());
        for node in flat.iter().flat_map(|flat| &flat.nodes) {
            let above = node.parent.and_then(|parent| frames.get(&parent).copied());
            let local = read::<Transform>(node).unwrap_or_default();
            let (above, parent) = above.unwrap_or((DAffine3::IDENTITY, 0));
            let frame = above * local.to_affine();
            frames.insert(node.uuid, (frame, frames.len()));
            if nodes.len() < KEPT_NODES {
                let described = node
                    .components
                    .iter()
                    .filter(|data| registry().get(data.type_id).is_some());
                nodes.push((parent, described.cloned().collect()));
            }
            pieces.extend(Piece::of(node, frame));
        }
        let materials = pieces.iter().flat_map(|piece| &piece.materials);
        Self {
            version,
            meshes: pieces.iter().map(|piece| piece.mesh).collect(),
            materials: materials.flatten().copied().collect(),
            pieces,
            nodes,
        }
    }
}

fn read<T: Described>(node: &EntityDetails) -> Option<T> {
    node.component(T::TYPE)
        .map(|fields| T::from_known_fields(fields))
}

impl Piece {
    /// A mesh as it is.
    pub fn of_mesh(mesh: AssetUuid) -> Self {
        Self {
            frame: DAffine3::IDENTITY,
            mesh,
            materials: Vec::new(),
            block: None,
        }
    }

    fn of(node: &EntityDetails, frame: DAffine3) -> impl Iterator<Item = Self> + use<> {
        let mesh = read::<MeshRenderer>(node).filter(|drawn| drawn.visible);
        let mesh = mesh.map(|drawn| Self {
            frame,
            materials: drawn.materials,
            ..Self::of_mesh(drawn.mesh)
        });
        let blocks = node
            .components
            .iter()
            .filter_map(BlockForm::of)
            .map(|(form, material)| Self {
                frame,
                mesh: builtin::CUBE,
                materials: [material]
                    .into_iter()
                    .chain(form.face_materials())
                    .map(Some)
                    .collect(),
                block: Some(form),
            });
        mesh.into_iter().chain(Vec::from_iter(blocks))
    }

    /// The map from its mesh into the instance. A cutter takes no room.
    pub fn placement(&self) -> DAffine3 {
        let Some(form) = &self.block else {
            return self.frame;
        };
        let own = jarvig_protocol::block::bounds(form);
        let size = if form.is_cutter {
            DVec3::ZERO
        } else {
            own.size()
        };
        self.frame * DAffine3::from_translation(own.center()) * DAffine3::from_scale(size)
    }
}
