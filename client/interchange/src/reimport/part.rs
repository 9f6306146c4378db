//! An asset, with what is known of its import.

use jarvig_protocol::{Asset, AssetContent, AssetKind, AssetSource, AssetUuid, BlobHash, Command};

use super::frame::{Frame, Quantized};
use super::hashes::of_text;
use super::provenance::{Provenance, REMOVED};
use crate::blob_of;
use crate::output::MatchHint;
use crate::quantization::{KeptUnit, MeshUnit};
use crate::report::quoted;

#[derive(Clone)]
pub struct Part {
    pub asset: Asset,
    pub place: String,
    pub provenance: Provenance,
    /// Only a part that was just read has one.
    pub hint: Option<MatchHint>,
    /// Whether it is another file's, which this one [shares](super::kit).
    pub is_borrowed: bool,
    /// For a texture or material that was just read, its [essence](super::kit::essences).
    pub essence: Option<u64>,
    /// For a mesh that was just read, the one that its nodes showed before.
    pub predecessor: Option<AssetUuid>,
}

impl Part {
    pub fn new(asset: Asset, provenance: Provenance, hint: Option<MatchHint>) -> Self {
        let place = asset
            .source
            .as_ref()
            .map_or("", AssetSource::place_in_file)
            .to_owned();
        Self {
            asset,
            place,
            provenance,
            hint,
            is_borrowed: false,
            essence: None,
            predecessor: None,
        }
    }

    /// The hash of its name, or for a placeholder that of its texture's.
    pub fn name_in_file(&self) -> u64 {
        match &self.hint {
            Some(MatchHint::Placeholder(name)) => of_text(name),
            _ => self.provenance.name,
        }
    }

    /// The hash of what the file itself calls it, if anything.
    pub fn own_name(&self) -> Option<u64> {
        let name = self.provenance.own_name();
        (self.kind() != AssetKind::Texture && name != of_text("")).then_some(name)
    }

    /// Its blob, and then the one that it had before it was dequantized.
    pub fn blobs(&self) -> impl Iterator<Item = BlobHash> {
        let quantized = match self.hint {
            Some(MatchHint::Mesh { quantized, .. }) => quantized,
            _ => self.quantization().map(|mesh| mesh.integers),
        };
        blob_of(&self.asset).into_iter().chain(quantized)
    }

    pub fn quantization(&self) -> Option<&Quantized> {
        match &self.provenance.frame {
            Some(Frame::Quantized(mesh)) => Some(mesh),
            _ => None,
        }
    }

    pub fn unit(&self) -> Option<&MeshUnit> {
        match &self.hint {
            Some(MatchHint::Mesh { unit, .. }) => Some(unit),
            _ => None,
        }
    }

    /// What this mesh keeps of the unit of its earlier version.
    pub fn kept_unit(&self, old: &Self) -> Option<KeptUnit> {
        (old.quantization()?).kept_by(self.unit()?, self.quantization()?.integers)
    }

    /// Its content as version 0.1.0 stored it, if that differs.
    pub fn released(&self) -> Option<AssetContent> {
        match self.hint.as_ref()? {
            MatchHint::Mesh { quantized, .. } => self.with_blob((*quantized)?),
            MatchHint::Material { released, .. } => Some(AssetContent::Material(released.clone())),
            MatchHint::Placeholder(_) => None,
        }
    }

    /// A mesh's content, were its geometry another.
    pub fn with_blob(&self, blob: BlobHash) -> Option<AssetContent> {
        let materials = self.materials()?.to_vec();
        Some(AssetContent::Mesh { blob, materials })
    }

    pub fn materials(&self) -> Option<&[AssetUuid]> {
        match &self.asset.content {
            AssetContent::Mesh { materials, .. } => Some(materials),
            _ => None,
        }
    }

    pub fn kind(&self) -> AssetKind {
        self.asset.content.kind()
    }

    pub fn is_removed(&self) -> bool {
        self.place == REMOVED
    }

    pub fn title(&self) -> String {
        format!("{} {}", self.kind(), quoted(&self.asset.name))
    }

    /// Creates it, or revises the asset that it was when the world was read.
    pub fn into_command(mut self, old: Option<Asset>) -> Command {
        if let Some(source) = &mut self.asset.source {
            source.place = format!("{}{}", self.place, self.provenance);
        }
        let mut new = Box::new(self.asset);
        let Some(old) = old.map(Box::new) else {
            return Command::CreateAsset(new);
        };
        new.folder.clone_from(&old.folder);
        Command::ReviseAsset { old, new }
    }
}
