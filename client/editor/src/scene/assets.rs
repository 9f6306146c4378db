//! The world's assets, as every panel names them.

use jarvig_protocol::snapshot::{MeshRecord, RenderMaterial, RenderSceneSnapshot};
use jarvig_protocol::{AssetKind, AssetUuid, builtin, or_unnamed, printable};

use crate::text::words;

/// What is dragged from the content browser onto a view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DraggedAsset {
    pub uuid: AssetUuid,
    pub kind: AssetKind,
}

/// Each asset's uuid, kind and name.
pub fn assets_in(
    snapshot: &RenderSceneSnapshot,
) -> impl Iterator<Item = (AssetUuid, AssetKind, &str)> {
    use AssetKind::{Material, Mesh, Prefab, Texture};
    (snapshot
        .meshes()
        .map(|mesh| (mesh.asset, Mesh, &*mesh.name)))
    .chain((snapshot.materials()).map(|material| (material.asset, Material, &*material.name)))
    .chain((snapshot.textures()).map(|texture| (texture.asset, Texture, &*texture.name)))
    .chain((snapshot.prefabs()).map(|prefab| (prefab.asset, Prefab, &*prefab.name)))
}

pub fn find_mesh(snapshot: &RenderSceneSnapshot, uuid: AssetUuid) -> Option<&MeshRecord> {
    snapshot.meshes().find(|mesh| mesh.asset == uuid)
}

pub fn find_material(snapshot: &RenderSceneSnapshot, uuid: AssetUuid) -> Option<&RenderMaterial> {
    snapshot.materials().find(|material| material.asset == uuid)
}

/// What the editor calls an asset.
pub fn asset_label(uuid: AssetUuid, name: &str) -> String {
    let built_in = name.strip_prefix("builtin:");
    match built_in.filter(|_| builtin::is_reserved(uuid)) {
        Some("material") => "White".into(),
        Some(name) => words(&name.replace('-', "_")),
        None => printable(or_unnamed(name)).into_owned(),
    }
}
