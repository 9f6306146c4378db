//! Adding assets.

use std::fmt::Display;

use jarvig_protocol::ErrorKind::{
    InvalidOperation, InvalidValue, LimitExceeded, NotFound, Unsupported,
};
use jarvig_protocol::blob::BlobInfo;
use jarvig_protocol::components::{Described, Material, registry};
use jarvig_protocol::{
    Asset, AssetContent, AssetKind, AssetUuid, BlobHash, Refusal, builtin, limits,
};

use super::{Named, Transaction, check_name};
use crate::edit::Edit;

impl Transaction<'_> {
    /// `place` is the field or asset that names it.
    pub(super) fn check_asset(
        &self,
        place: impl Display,
        asset: AssetUuid,
        wanted: AssetKind,
    ) -> Result<(), Refusal> {
        match self.world.assets.kind(asset) {
            Some(kind) if kind == wanted => Ok(()),
            Some(kind) => {
                Err(InvalidValue.because(format!("{place}: {asset} is a {kind}, not a {wanted}")))
            }
            None => Err(NotFound.because(format!("{place}: {wanted} {asset} does not exist"))),
        }
    }

    pub(super) fn create_asset(&mut self, mut asset: Box<Asset>) -> Result<(), Refusal> {
        let (uuid, kind) = (asset.uuid, asset.content.kind());
        let source = asset
            .source
            .iter()
            .flat_map(|source| [&source.file, &source.place]);
        for text in source.chain([&asset.name]) {
            check_name(text, format_args!("{kind} {uuid}"))?;
        }
        let owner = format!("{kind} {}", Named(&asset.name, uuid));
        if builtin::is_reserved(uuid) || self.world.assets.kind(uuid).is_some() {
            return Err(InvalidOperation.because(format!("{owner}: the uuid is in use")));
        }
        if self.world.assets.count(kind) >= limits::ASSETS {
            let message = format!(
                "{owner}: the limit is {} of each kind of asset",
                limits::ASSETS
            );
            return Err(LimitExceeded.because(message));
        }
        match (&mut asset.content, registry().get(Material::TYPE)) {
            (AssetContent::Mesh { blob, materials }, _) => {
                self.check_blob(
                    &owner,
                    *blob,
                    BlobInfo::Mesh {
                        primitives: materials.len(),
                    },
                )?;
                for &material in materials.iter() {
                    self.check_asset(&owner, material, AssetKind::Material)?;
                }
            }
            (AssetContent::Texture { blob, .. }, _) => {
                self.check_blob(&owner, *blob, BlobInfo::Texture)?
            }
            (AssetContent::Material(fields), Some(info)) => {
                *fields = self.checked_fields(&owner, info, std::mem::take(fields))?;
            }
            _ => {
                return Err(Unsupported.because(format!("{owner}: this server has no such assets")));
            }
        }
        self.emit(Edit::InsertAsset(asset))
    }

    fn check_blob(&self, owner: &str, blob: BlobHash, wanted: BlobInfo) -> Result<(), Refusal> {
        let describe = |info| match info {
            BlobInfo::Mesh { primitives } => format!("a mesh for {primitives} materials"),
            BlobInfo::Texture => "a texture".to_owned(),
        };
        match self.blobs.info(blob) {
            Some(info) if info == wanted => Ok(()),
            Some(info) => {
                let (found, wanted) = (describe(info), describe(wanted));
                Err(InvalidValue.because(format!("{owner}: blob {blob} is {found}, not {wanted}")))
            }
            None => Err(NotFound.because(format!("{owner}: blob {blob} has not been uploaded"))),
        }
    }
}
