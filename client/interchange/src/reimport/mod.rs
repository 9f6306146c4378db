//! Importing into a world that may hold an earlier version of the file.

mod frame;
mod frame_change;
mod merge;
mod pairs;
mod placeholders;
mod provenance;
mod same_name;
mod similarity;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use jarvig_protocol::{Asset, AssetContent, AssetKind, AssetUuid, BlobHash, Command, EntityUuid};

use crate::names::{file_name, model_name};
use crate::output::MatchHint;
use crate::quantization::{KeptUnit, KeptUnits, MeshUnit};
use crate::report::{Result, quoted, refuse};
use crate::{Destination, Model, Placement, blob_of, read_model_in_units};
use frame::{Frame, Quantized};
pub use frame_change::{Edits, FrameChange, OldMesh};
use merge::Merge;
use pairs::pair_parts;
pub use provenance::place_in_file;
use provenance::{Provenance, REMOVED};
use same_name::{Import, SameNameImports};
use similarity::{Fingerprint, similarity};

/// What to make of a file that has the name of an earlier one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ReimportMode {
    /// It updates the earlier one if their folder or their parts show them to be related.
    #[default]
    Recognise,
    /// It updates the earlier one that it is most like, however little that is.
    Update,
    /// It gets assets of its own.
    AsNew,
}

/// A world's imported assets, by the file that they came from.
pub struct Imports {
    by_name: HashMap<String, SameNameImports>,
    comparisons: usize,
    destination: Arc<Destination>,
}

/// What a model changes in a world.
pub struct ModelUpdate {
    /// Creates and replaces assets, each after those that it names.
    pub assets: Vec<Command>,
    /// Places the model with those assets. The root comes first.
    pub entities: Vec<Command>,
    /// The version that the world holds.
    pub earlier: Option<PreviousImport>,
}

/// An import that a file is a version of.
#[derive(Default)]
pub struct PreviousImport {
    /// The root that it was given, which may be gone.
    pub root: Option<EntityUuid>,
    /// What a root of it is called, unless someone has renamed that.
    pub root_name: String,
    /// Its meshes.
    pub meshes: Vec<AssetUuid>,
    /// The meshes whose primitives have moved: for each new primitive, the one that it was.
    pub moved_primitives: HashMap<AssetUuid, Vec<Option<usize>>>,
    /// The meshes whose entities may need other poses to show them as before.
    pub frame_changes: Vec<(AssetUuid, FrameChange)>,
}

#[derive(Clone)]
struct Part {
    asset: Asset,
    place: String,
    provenance: Provenance,
    /// Only a part that was just read has one.
    hint: Option<MatchHint>,
}

impl Part {
    fn new(asset: Asset, provenance: Provenance, hint: Option<MatchHint>) -> Self {
        let place = asset.source.as_ref().map_or("", place_in_file).to_owned();
        Self {
            asset,
            place,
            provenance,
            hint,
        }
    }

    /// The hash of its name, or for a placeholder that of its texture's.
    fn name_in_file(&self) -> u64 {
        match &self.hint {
            Some(MatchHint::Placeholder(name)) => provenance::of_text(name),
            _ => self.provenance.name,
        }
    }

    /// Its blob, and then the one that it had before it was dequantized.
    fn blobs(&self) -> impl Iterator<Item = BlobHash> {
        let quantized = match self.hint {
            Some(MatchHint::Mesh { quantized, .. }) => quantized,
            _ => self.quantization().map(|mesh| mesh.integers),
        };
        blob_of(&self.asset).into_iter().chain(quantized)
    }

    fn quantization(&self) -> Option<&Quantized> {
        match &self.provenance.frame {
            Some(Frame::Quantized(mesh)) => Some(mesh),
            _ => None,
        }
    }

    fn unit(&self) -> Option<&MeshUnit> {
        match &self.hint {
            Some(MatchHint::Mesh { unit, .. }) => Some(unit),
            _ => None,
        }
    }

    /// What this mesh keeps of the unit of its earlier version.
    fn kept_unit(&self, old: &Self) -> Option<KeptUnit> {
        (old.quantization()?).kept_by(self.unit()?, self.quantization()?.integers)
    }

    /// Its content before it was dequantized, if it was.
    fn quantized(&self) -> Option<AssetContent> {
        match self.hint.as_ref()? {
            MatchHint::Mesh { quantized, .. } => self.with_blob((*quantized)?),
            MatchHint::Material { quantized, .. } => {
                Some(AssetContent::Material(quantized.clone()))
            }
            MatchHint::Placeholder(_) => None,
        }
    }

    /// A mesh's content, were its geometry another.
    fn with_blob(&self, blob: BlobHash) -> Option<AssetContent> {
        let materials = self.materials()?.to_vec();
        Some(AssetContent::Mesh { blob, materials })
    }

    fn materials(&self) -> Option<&[AssetUuid]> {
        match &self.asset.content {
            AssetContent::Mesh { materials, .. } => Some(materials),
            _ => None,
        }
    }

    fn kind(&self) -> AssetKind {
        self.asset.content.kind()
    }

    fn is_removed(&self) -> bool {
        self.place == REMOVED
    }

    fn title(&self) -> String {
        format!("{} {}", self.kind(), quoted(&self.asset.name))
    }

    fn into_asset(mut self) -> Box<Asset> {
        if let Some(source) = &mut self.asset.source {
            source.place = format!("{}{}", self.place, self.provenance);
        }
        Box::new(self.asset)
    }
}

impl Imports {
    /// From all of a world's assets, for the files that are to be imported.
    pub fn new<'a>(assets: Vec<Asset>, files: impl Iterator<Item = &'a Path>) -> Self {
        let mut folders: HashMap<_, HashSet<_>> = HashMap::default();
        for file in files {
            (folders.entry(file_name(file)).or_default()).insert(provenance::of_folder(file));
        }
        let destination = Arc::new(Destination::new(&assets));
        let mut imports = BTreeMap::<_, Vec<Part>>::new();
        for asset in assets {
            let Some(source) =
                (asset.source.as_ref()).filter(|from| folders.contains_key(&from.file))
            else {
                continue;
            };
            let unmarked = || Provenance::fresh(&asset, &model_name(source.file.as_ref()), 0);
            let provenance = Provenance::read(source).unwrap_or_else(unmarked);
            let key = (source.file.clone(), provenance.import);
            (imports.entry(key).or_default()).push(Part::new(asset, provenance, None));
        }
        let mut by_name: HashMap<_, SameNameImports> = HashMap::default();
        for ((file, _), mut parts) in imports {
            // Shorter first puts meshes/2 before meshes/10.
            parts.sort_by(|a, b| (a.place.len(), &a.place).cmp(&(b.place.len(), &b.place)));
            let folders = &folders[&file];
            by_name.entry(file).or_default().add(parts, folders);
        }
        Self {
            by_name,
            comparisons: 0,
            destination,
        }
    }

    /// The world, to read models for.
    pub fn destination(&self) -> &Arc<Destination> {
        &self.destination
    }

    /// How often a file has been compared with an earlier import, which is most of the work.
    pub fn comparisons(&self) -> usize {
        self.comparisons
    }

    /// Takes the commands out of the model at `path`, and adds to its warnings. No two models
    /// update the same import, or each other. The file is read again if a quantized mesh is to keep
    /// a unit that it does not give by itself.
    pub fn reimport(
        &mut self,
        path: &Path,
        model: &mut Model,
        versions: ReimportMode,
    ) -> Result<ModelUpdate> {
        let mut new = take_parts(path, model);
        let old = match versions {
            ReimportMode::AsNew => None,
            _ => self.take_earlier(&new, model, versions),
        };
        if let Some(old) = &old {
            keep_units(&self.destination, path, model, old, &mut new)?;
        }
        let mut entities = std::mem::take(&mut model.commands);
        let import = (old.as_ref()).map_or(model.root, |old| old[0].provenance.import);
        let parts = old.as_deref().unwrap_or_default();
        let merge = Merge::new(import.unwrap_or_else(EntityUuid::random), parts, new);

        for command in &mut entities {
            if let Command::CreateEntity { components, .. } = command {
                for data in components {
                    merge.rename(&mut data.fields);
                }
            }
        }
        model.warnings.extend(merge.warnings.into_lines());
        let command = |(is_new, part): (bool, Part)| match is_new {
            true => Command::CreateAsset(part.into_asset()),
            false => Command::ReplaceAsset(part.into_asset()),
        };
        Ok(ModelUpdate {
            assets: merge.changes.into_iter().map(command).collect(),
            entities,
            earlier: old.map(|old| PreviousImport {
                root: import,
                root_name: model_name(path),
                meshes: (old.iter().filter(|part| part.kind() == AssetKind::Mesh))
                    .map(|part| part.asset.uuid)
                    .collect(),
                moved_primitives: merge.moved_primitives,
                frame_changes: merge.frame_changes,
            }),
        })
    }

    fn take_earlier(
        &mut self,
        new: &[Part],
        model: &mut Model,
        versions: ReimportMode,
    ) -> Option<Vec<Part>> {
        let first = new.first()?;
        let same_name = self.by_name.get_mut(&first.asset.source.as_ref()?.file)?;
        let fingerprint = Fingerprint::of(new);
        let is_identical = |old: &Import| {
            let kinds = [AssetKind::Mesh, AssetKind::Material];
            (kinds.into_iter()).all(|kind| old.fingerprint.count(kind) == fingerprint.count(kind))
                && !Merge::new(EntityUuid::random(), &old.parts, new.to_vec()).is_different
        };
        let mut best_of = |candidates: Vec<(usize, &Import)>, is_same_folder| {
            self.comparisons += candidates.len();
            let fit = |(number, old): (usize, &Import)| {
                let (new, same) = ((&fingerprint, new), is_identical(old));
                let (old, blobs) = (&old.fingerprint, &model.distinctive);
                (similarity(old, new, blobs, is_same_folder, same), number)
            };
            candidates.into_iter().map(fit).max()
        };
        let mut best = best_of(same_name.in_folder(first.provenance.folder), true);
        if best.as_ref().is_none_or(|(fit, _)| !fit.is_version) {
            best = best.max(best_of(same_name.like(new), false));
        }
        let (best, number) = best?;
        if best.is_version || versions == ReimportMode::Update {
            return same_name.take(number);
        }
        let warning = "the world has another model of this name, with too little in common to be an \
                       earlier version, so this one is added beside it; `import --update` would replace it";
        model.warnings.push(warning.into());
        None
    }
}

/// Takes a model's assets out of its commands, and leaves its entities.
fn take_parts(path: &Path, model: &mut Model) -> Vec<Part> {
    let (name, folder) = (model_name(path), provenance::of_folder(path));
    let mut parts = Vec::new();
    for command in std::mem::take(&mut model.commands) {
        let Command::CreateAsset(asset) = command else {
            model.commands.push(command);
            continue;
        };
        let hint = model.hints.remove(&asset.uuid);
        let provenance = Provenance::fresh(&asset, &name, folder);
        let part = parts.push_mut(Part::new(*asset, provenance, hint));
        let mesh = part.unit().zip(part.blobs().last());
        part.provenance.frame = mesh.map(|(unit, integers)| Frame::of(unit, integers));
    }
    parts
}

/// Has the quantized meshes of `new`, and so the model's poses, keep to the units of `old`.
fn keep_units(
    world: &Arc<Destination>,
    path: &Path,
    model: &mut Model,
    old: &[Part],
    new: &mut Vec<Part>,
) -> Result<()> {
    let is_mesh = |part: &Part| part.kind() == AssetKind::Mesh;
    let old: Vec<_> = old.iter().filter(|part| is_mesh(part)).collect();
    let meshes = &new[new.partition_point(|part| !is_mesh(part))..];
    let pairs = pair_parts(&old, meshes).into_iter().zip(meshes);
    let units = pairs.filter_map(|(index, part)| {
        let (kept, own) = (part.kept_unit(old[index?])?, part.unit()?.to_metres);
        let is_own = [KeptUnit::Whole(own), KeptUnit::Scale(own.scale)].contains(&kept);
        (!is_own).then(|| (part.place.clone(), kept))
    });
    let units: KeptUnits = units.collect();
    if units.is_empty() {
        return Ok(());
    }
    let placement = (model.root).map_or(Placement::Library, |_| Placement::Scene);
    model.blobs.clear();
    *model = read_model_in_units(world, path, placement, &model.roots, &units)?;
    let again = take_parts(path, model);
    let numbers = |part: &Part| part.blobs().last();
    if !again.iter().map(numbers).eq(new.iter().map(numbers)) {
        refuse!("it changed while it was being read: import it again");
    }
    *new = again;
    Ok(())
}
