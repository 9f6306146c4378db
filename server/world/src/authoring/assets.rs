//! Adding, changing and deleting assets.

use std::fmt::Display;

use foldhash::HashSet;
use jarvig_protocol::ErrorKind::{InvalidOperation, InvalidValue, LimitExceeded, NotFound};
use jarvig_protocol::blob::BlobInfo;
use jarvig_protocol::components::{Described, Material};
use jarvig_protocol::{
    Asset, AssetContent, AssetKind, AssetUuid, BlobHash, EntityUuid, FieldId, PropertyValue,
    Refusal, TypeId, builtin, excerpt, folder, limits, wire,
};

use super::{Named, Transaction, check_name};
use crate::edit::Edit;

/// About what the edit of one entity takes. Larger edits count as that many more entities.
pub(super) const ENTITY_BYTES: usize = 128;

impl Transaction<'_> {
    /// `place` is the field or asset that names it.
    pub(super) fn check_asset(
        &self,
        place: impl Display,
        asset: AssetUuid,
        expected: Option<AssetKind>,
    ) -> Result<(), Refusal> {
        if self.world.assets.suits(asset, expected) {
            return Ok(());
        }
        let noun = expected.map_or("mesh, material, texture or prefab".into(), |kind| {
            kind.to_string()
        });
        Err(match self.world.assets.kind(asset) {
            Some(kind) => {
                InvalidValue.because(format!("{place}: {asset} is a {kind}, not a {noun}"))
            }
            None => NotFound.because(format!("{place}: {noun} {asset} does not exist")),
        })
    }

    pub(super) fn create_asset(&mut self, mut asset: Box<Asset>) -> Result<(), Refusal> {
        self.check_content(&mut asset)?;
        if builtin::is_reserved(asset.uuid) || self.world.assets.kind(asset.uuid).is_some() {
            return Err(InvalidOperation.because(format!("{}: the uuid is in use", title(&asset))));
        }
        self.check_room_for(&asset)?;
        self.emit(Edit::InsertAsset(asset))
    }

    pub(super) fn check_room_for(&self, asset: &Asset) -> Result<(), Refusal> {
        let kind = asset.content.kind();
        let (limit, what) = match kind {
            AssetKind::Type => (limits::TYPES, "types"),
            AssetKind::Layer => (limits::LAYERS, "layers"),
            _ => (limits::ASSETS, "of each kind of asset"),
        };
        if self.world.assets.count(kind) >= limit {
            let message = format!("{}: the limit is {limit} {what}", title(asset));
            return Err(LimitExceeded.because(message));
        }
        Ok(())
    }

    pub(super) fn replace_asset(&mut self, mut new: Box<Asset>) -> Result<(), Refusal> {
        let (old, kind) = (self.editable_asset(new.uuid)?, new.content.kind());
        if old.content.kind() != kind {
            let message = format!("{} cannot become a {kind}", title(&old));
            return Err(InvalidOperation.because(message));
        }
        self.check_content(&mut new)?;
        self.emit_replacement(old, new)
    }

    pub(super) fn emit_replacement(
        &mut self,
        old: Box<Asset>,
        new: Box<Asset>,
    ) -> Result<(), Refusal> {
        if old == new {
            return Ok(());
        }
        // The edit holds the asset twice, however short the command was.
        self.touch(2 * wire::encoded_len(&old) / ENTITY_BYTES)?;
        self.emit(Edit::ReplaceAsset { old, new })
    }

    pub(super) fn rename_asset(&mut self, uuid: AssetUuid, name: String) -> Result<(), Refusal> {
        let mut asset = self.editable_asset(uuid)?;
        asset.name = name;
        self.replace_asset(asset)
    }

    pub(super) fn set_material_property(
        &mut self,
        uuid: AssetUuid,
        field: FieldId,
        value: PropertyValue,
    ) -> Result<(), Refusal> {
        let mut asset = self.editable_asset(uuid)?;
        let AssetContent::Material(fields) = &mut asset.content else {
            return Err(InvalidValue.because(format!("{} is not a material", title(&asset))));
        };
        fields.push((field, value));
        self.replace_asset(asset)
    }

    pub(super) fn destroy_assets(&mut self, uuids: &[AssetUuid]) -> Result<(), Refusal> {
        let (mut seen, mut to_remove) = (HashSet::default(), Vec::new());
        for uuid in uuids.iter().filter(|uuid| seen.insert(**uuid)) {
            to_remove.push((self.editable_asset(*uuid)?.uuid, None));
        }
        let mut blockers = Vec::new();
        self.remove_assets(&to_remove, &mut blockers)?;
        let Some(conflict) = blockers.into_iter().next().map(|blocker| blocker.conflict) else {
            return Ok(());
        };
        let user = conflict.suspects().next().unwrap_or_default();
        let asset = AssetUuid::try_from(user).ok();
        let user = match asset.and_then(|uuid| self.world.assets.get(uuid)) {
            Some(asset) => title(asset),
            None => EntityUuid::try_from(user).map_or(String::new(), |uuid| self.world.title(uuid)),
        };
        Err(InvalidOperation.because(format!("{} is in use by {user}", conflict.what)))
    }

    pub(super) fn editable_asset(&self, uuid: AssetUuid) -> Result<Box<Asset>, Refusal> {
        match self.world.assets.get(uuid) {
            None => Err(NotFound.because(format!("asset {uuid} does not exist"))),
            Some(_) if builtin::is_reserved(uuid) => Err(InvalidOperation.because(format!(
                "{uuid} is built in and cannot be changed: make a copy"
            ))),
            Some(asset) => Ok(Box::new(asset.clone())),
        }
    }

    /// Checks all of an asset but its uuid, and leaves it in its stored form.
    fn check_content(&mut self, asset: &mut Asset) -> Result<(), Refusal> {
        // A prefab's place holds a record of each node that its file had, and a mesh's its extras.
        let longest = match asset.content.kind() {
            AssetKind::Prefab => limits::PREFAB_BYTES,
            AssetKind::Mesh => limits::MESH_PLACE_BYTES,
            AssetKind::Texture | AssetKind::Material | AssetKind::Type | AssetKind::Layer => {
                limits::NAME_BYTES
            }
        };
        if let Some(source) = asset.source.as_ref().filter(|it| it.place.len() > longest) {
            let (kind, uuid, length) = (asset.content.kind(), asset.uuid, source.place.len());
            return Err(LimitExceeded.because(format!(
                "the source of {kind} {uuid} has {length} bytes; the limit is {longest}"
            )));
        }
        let file = asset.source.iter().map(|source| &source.file);
        for text in file.chain([&asset.name]) {
            check_name(
                text,
                format_args!("{} {}", asset.content.kind(), asset.uuid),
            )?;
        }
        check_folder(asset)?;
        let owner = title(asset);
        if asset.as_type().is_none() && TypeId::of_asset(asset.uuid).is_some() {
            return Err(InvalidOperation.because(format!("{owner}: the uuid is kept for a type")));
        }
        super::layers::check_layer(asset)?;
        match &mut asset.content {
            AssetContent::Prefab(prefab) => self.check_prefab(&owner, prefab),
            AssetContent::Layer(_) => Ok(()),
            AssetContent::Type(info) => {
                self.check_type(info)?;
                let is_own = asset.uuid == info.id.asset() && asset.name == info.name;
                let message = || format!("{owner}: DefineType makes and changes types");
                (is_own && asset.source.is_none())
                    .then_some(())
                    .ok_or_else(|| InvalidOperation.because(message()))
            }
            AssetContent::Mesh { blob, materials } => {
                let primitives = materials.len();
                self.check_blob(&owner, *blob, BlobInfo::Mesh { primitives })?;
                let check =
                    |uuid: &AssetUuid| self.check_asset(&owner, *uuid, Some(AssetKind::Material));
                materials.iter().try_for_each(check)
            }
            AssetContent::Texture { blob, .. } => self.check_blob(&owner, *blob, BlobInfo::Texture),
            AssetContent::Material(fields) => {
                *fields = self.checked_fields(&owner, Material::info(), std::mem::take(fields))?;
                Ok(())
            }
        }
    }

    fn check_blob(&self, owner: &str, blob: BlobHash, expected: BlobInfo) -> Result<(), Refusal> {
        let describe = |info| match info {
            BlobInfo::Mesh { primitives } => format!("a mesh for {primitives} materials"),
            BlobInfo::Texture => "a texture".to_owned(),
            _ => "no asset".to_owned(),
        };
        match self.blobs.info(blob) {
            Some(info) if info == expected => Ok(()),
            Some(info) => {
                let (found, expected) = (describe(info), describe(expected));
                Err(InvalidValue
                    .because(format!("{owner}: blob {blob} is {found}, not {expected}")))
            }
            None => Err(NotFound.because(format!("{owner}: blob {blob} has not been uploaded"))),
        }
    }
}

/// Checks an asset's folder, and leaves that in its stored form.
pub(super) fn check_folder(asset: &mut Asset) -> Result<(), Refusal> {
    if asset.folder.is_empty() {
        return Ok(());
    }
    check_name(
        &asset.folder,
        format_args!("the folder of {}", title(asset)),
    )?;
    asset.folder = folder::normalized(&asset.folder);
    let message = || format!("{} cannot be in a folder", title(asset));
    (asset.content.kind().is_content())
        .then_some(())
        .ok_or_else(|| InvalidOperation.because(message()))
}

/// How a message names an asset.
pub(super) fn title(asset: &Asset) -> String {
    if let Some(info) = asset.as_type() {
        return format!("the type \"{}\"", excerpt(&info.name));
    }
    format!(
        "{} {}",
        asset.content.kind(),
        Named(&asset.name, asset.uuid)
    )
}
