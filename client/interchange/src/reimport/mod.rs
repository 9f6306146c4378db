//! Importing into a world that may hold an earlier version of the file.

mod frame;
mod frame_change;
mod hashes;
mod identity;
mod kit;
mod merge;
mod nodes;
mod pairing;
mod pairs;
mod part;
mod placeholders;
mod prefab;
mod provenance;
mod same_name;
mod similarity;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use jarvig_protocol::components::MeshRenderer;
use jarvig_protocol::prefab::Prefab;
use jarvig_protocol::{
    Asset, AssetContent, AssetKind, AssetSource, AssetUuid, Command, EntityDetails, EntityUuid,
    PropertyValue, limits,
};

use crate::names::{UNNAMED_NODE, file_name, model_name};
use crate::quantization::{KeptUnit, KeptUnits};
use crate::report::{Result, refuse};
use crate::{Destination, Model, Placement, read_model_in_units};
use frame::Frame;
pub use frame_change::{Edits, FrameChange, OldMesh};
use hashes::of_text;
use identity::node_ids;
use kit::{Kit, KitChanges, likeness};
use merge::Merge;
use nodes::NodeRecord;
use pairs::pair_parts;
use part::Part;
use prefab::FileNodes;
use provenance::Provenance;
pub(crate) use provenance::{mesh_extras, of_folder};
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
    /// For each prefab, those that hold an instance of it, and for each mesh, those that name it.
    holders: HashMap<AssetUuid, Vec<AssetUuid>>,
    kit: Kit,
    /// Of the latest model, which may yet be refused.
    pending: KitChanges,
}

/// What a model changes in a world.
pub struct ModelUpdate {
    /// Creates and revises assets, each after those that it names.
    pub assets: Vec<Command>,
    /// `None` if the model was read without its nodes, or has too many.
    pub prefab: Option<PrefabUpdate>,
    /// Places the model: as an instance, or else as plain entities.
    pub entities: Vec<Command>,
    /// The version that the world holds.
    pub earlier: Option<PreviousImport>,
}

impl ModelUpdate {
    /// Puts the new assets in a folder, or else where the earlier version's are by now.
    pub fn put_in_folder(&mut self, folder: &str) {
        let earlier = self.earlier.as_ref().map_or(&[][..], |it| &it.folders);
        let prefab = self.prefab.iter_mut().flat_map(|it| &mut it.commands);
        for command in self.assets.iter_mut().chain(prefab) {
            if let Command::CreateAsset(asset) = command {
                let alike = earlier.iter().find(|it| it.0 == asset.content.kind());
                asset.folder = alike.or(earlier.first()).map_or(folder, |it| &it.1).into();
            }
        }
    }
}

/// The prefab of a model.
pub struct PrefabUpdate {
    /// Its identity.
    pub uuid: AssetUuid,
    /// Create or revise it, after the other assets. There are none if it is up to date.
    pub commands: Vec<Command>,
}

/// An import that a file is a version of.
#[derive(Default)]
pub struct PreviousImport {
    /// The root that it was given, which may be gone.
    pub root: Option<EntityUuid>,
    /// What a root of it is called, unless someone has renamed that.
    pub root_name: String,
    /// Its prefab, if it has one that follows the file, and then each prefab that holds that.
    pub prefabs: Vec<AssetUuid>,
    /// The sources of the nodes that its prefab has from the file.
    pub file_nodes: HashSet<EntityUuid>,
    /// Its meshes.
    pub meshes: Vec<AssetUuid>,
    /// The folder of the first of each kind of its own assets, with its prefab's first.
    folders: Vec<(AssetKind, String)>,
    /// The meshes whose primitives have moved: for each new primitive, the one that it was.
    pub moved_primitives: HashMap<AssetUuid, Vec<Option<usize>>>,
    /// The meshes whose entities may need other poses to show them as before.
    pub frame_changes: Vec<(AssetUuid, FrameChange)>,
}

impl PreviousImport {
    /// A renderer's materials in the new order of its mesh's primitives, if they have to move.
    pub fn moved_materials(&self, renderer: &MeshRenderer) -> Option<Vec<Option<AssetUuid>>> {
        let moves = self.moved_primitives.get(&renderer.mesh)?;
        let moved = moves.iter().map(|was| *renderer.materials.get((*was)?)?);
        (!renderer.materials.is_empty()).then(|| moved.collect())
    }
}

impl Imports {
    /// From all of a world's assets, for the files that are to be imported.
    pub fn new<'a>(assets: Vec<Asset>, files: impl Iterator<Item = &'a Path>) -> Self {
        let mut folders: HashMap<String, HashSet<u64>> = HashMap::default();
        let mut paths: HashMap<(String, u64), &Path> = HashMap::default();
        for file in files {
            let (name, folder) = (file_name(file), provenance::of_folder(file));
            folders.entry(name.clone()).or_default().insert(folder);
            paths.insert((name, folder), file);
        }
        let destination = Arc::new(Destination {
            obj_spaces: assets.iter().filter_map(provenance::obj_space).collect(),
            ..Destination::new(&assets)
        });
        let mut imports = BTreeMap::<_, Vec<Part>>::new();
        let holders = holders(&assets);
        for asset in assets {
            let is_wanted = |from: &&AssetSource| {
                asset.as_prefab().is_none() || folders.contains_key(&from.file)
            };
            let Some(source) = asset.source.as_ref().filter(is_wanted) else {
                continue;
            };
            let unmarked = || Provenance::fresh(&asset, &model_name(source.file.as_ref()), 0);
            let provenance = Provenance::read(source).unwrap_or_else(unmarked);
            let key = (source.file.clone(), provenance.import);
            (imports.entry(key).or_default()).push(Part::new(asset, provenance, None));
        }
        let (keys, mut imports): (Vec<_>, Vec<_>) = imports.into_iter().unzip();
        for parts in &mut imports {
            // Shorter first puts meshes/2 before meshes/10.
            parts.sort_by_cached_key(|part| {
                (part.is_removed(), part.place.len(), part.place.clone())
            });
        }
        // The file in its own folder, or else the only one of its name.
        let path_of = |((file, _), parts): (&(String, Option<EntityUuid>), &Vec<Part>)| {
            let given = folders.get(file)?;
            let mut origins = parts.iter().map(|part| &part.provenance.folder);
            let own = origins.find(|folder| given.contains(*folder));
            let folder = own.or(given.iter().next().filter(|_| given.len() == 1))?;
            Some(paths.get(&(file.clone(), *folder))?.to_path_buf())
        };
        let paths = keys.iter().zip(&imports).map(path_of).collect();
        let kit = Kit::new(
            &mut imports,
            paths,
            &folders.values().flatten().copied().collect(),
        );
        let mut by_name: HashMap<_, SameNameImports> = HashMap::default();
        for ((file, _), parts) in keys.into_iter().zip(imports) {
            if let Some(folders) = folders.get(&file) {
                by_name.entry(file).or_default().add(parts, folders);
            }
        }
        Self {
            by_name,
            comparisons: 0,
            destination,
            holders,
            kit,
            pending: KitChanges::default(),
        }
    }

    /// Has the files share nothing with what the world holds already.
    pub fn share_only_new_assets(&mut self) {
        self.kit.withdraw_offers();
    }

    /// Says that the latest model's commands are carried out, so that later ones share its
    /// materials and textures.
    pub fn note_landed(&mut self) {
        self.kit.apply(std::mem::take(&mut self.pending));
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
            _ => self.take_earlier(path, &new, model, versions),
        };
        let is_version = old.is_some();
        let (parts, old_prefab) = old.map(|old| (old.parts, old.prefab)).unwrap_or_default();
        keep_units(&self.destination, path, model, &parts, &mut new)?;
        let known = (old_prefab.as_ref()).map_or(&[][..], |part| &part.provenance.nodes);
        identity::follow_meshes(model, known, &parts, &mut new);
        let first = old_prefab.iter().chain(&parts).next();
        let root = first.map_or(model.root, |part| part.provenance.import);
        let import = root.unwrap_or_else(EntityUuid::random);
        let mut merge = Merge::new(import, &parts, new, &self.kit);
        let written = merge.changes.iter();
        let written = written.filter_map(|part| Some((part.asset.uuid, likeness(part)?)));
        self.pending = KitChanges {
            written: written.collect(),
            borrowed: std::mem::take(&mut merge.borrowed),
        };

        let mut file = FileNodes::new(take_nodes(model, &merge), node_ids(model), known);
        let fits = file.fit_a_prefab();
        if !fits {
            let limit = limits::PREFAB_BYTES >> 20;
            let cause = format!(
                "they are over the limit of {limit} MiB for a prefab, so they are placed as plain \
                 entities, which do not follow the file"
            );
            merge.warnings.add("nodes", cause);
        }
        let has_prefab = fits && model.root.is_some();
        let mut old_prefab = old_prefab.filter(|_| has_prefab);
        let before = old_prefab.as_mut().map(take_records).unwrap_or_default();
        let meshes = parts.iter().filter(|part| part.kind() == AssetKind::Mesh);
        let earlier = PreviousImport {
            root,
            root_name: model_name(path),
            prefabs: self.with_holders(old_prefab.iter().map(|part| part.asset.uuid).collect()),
            file_nodes: before.iter().map(|node| node.source).collect(),
            meshes: meshes.map(|part| part.asset.uuid).collect(),
            folders: first_folders(old_prefab.iter().chain(&parts)),
            moved_primitives: std::mem::take(&mut merge.moved_primitives),
            frame_changes: std::mem::take(&mut merge.frame_changes),
        };
        let read: HashMap<_, _> =
            (parts.iter().map(|part| (part.asset.uuid, &part.asset))).collect();
        let command = |part: Part| {
            let old = read.get(&part.asset.uuid).copied().cloned();
            part.into_command(old)
        };
        let mut unmarked = std::mem::take(&mut merge.unmarked).into_iter().map(command);
        let mut assets = Vec::from_iter(merge.changes.drain(..).map(command));
        if !assets.is_empty() {
            assets.extend(unmarked.by_ref());
        }

        let (prefab, entities) = match model.root {
            Some(root) if has_prefab => {
                let (uuid, commands) = match old_prefab {
                    Some(old) => {
                        let uuid = old.asset.uuid;
                        let revise = follow_file(old, &before, &mut file, &mut merge);
                        (uuid, Vec::from_iter(revise))
                    }
                    None => {
                        let new = first_prefab(path, import, file);
                        (
                            new.asset.uuid,
                            unmarked.chain([new.into_command(None)]).collect(),
                        )
                    }
                };
                let place = Command::PlacePrefab {
                    uuid: Some(root),
                    prefab: uuid,
                    name: None,
                    parent: None,
                    pose: Box::default(),
                };
                (Some(PrefabUpdate { uuid, commands }), vec![place])
            }
            Some(root) => (
                None,
                Vec::from_iter(file.into_entities(root).into_iter().map(create)),
            ),
            None => (None, Vec::new()),
        };
        model.warnings.extend(merge.warnings.into_lines());
        Ok(ModelUpdate {
            assets,
            prefab,
            entities,
            earlier: is_version.then_some(earlier),
        })
    }

    /// The prefabs that name one of these meshes, also in a prefab that they hold.
    pub fn prefabs_showing(&self, meshes: &[AssetUuid]) -> Vec<AssetUuid> {
        self.with_holders(meshes.to_vec()).split_off(meshes.len())
    }

    fn with_holders(&self, mut found: Vec<AssetUuid>) -> Vec<AssetUuid> {
        let (mut seen, mut next) = (HashSet::default(), 0);
        while let Some(held) = found.get(next) {
            let holders = self.holders.get(held).into_iter().flatten();
            found.extend(holders.filter(|holder| seen.insert(**holder)));
            next += 1;
        }
        found
    }

    fn take_earlier(
        &mut self,
        path: &Path,
        new: &[Part],
        model: &mut Model,
        versions: ReimportMode,
    ) -> Option<Import> {
        let same_name = self.by_name.get_mut(&file_name(path))?;
        let names = model.commands.iter().filter_map(|command| match command {
            Command::CreateEntity {
                name,
                parent: Some(_),
                ..
            } => Some(name),
            _ => None,
        });
        let names = names.filter(|name| !name.starts_with(UNNAMED_NODE));
        let names = names.map(|name| nodes::of_name(name));
        let fingerprint = Fingerprint::of(new, names, node_ids(model).into_values());
        let is_identical = |old: &Import| {
            let has_as_many = |kind| old.fingerprint.count(kind) == fingerprint.count(kind);
            // One borrowed material stands for all of a file's that are equal to it.
            let borrows = old.parts.iter().any(|part| part.is_borrowed);
            has_as_many(AssetKind::Mesh)
                && (borrows || has_as_many(AssetKind::Material))
                && (!new.is_empty() || old.fingerprint.has_same_names(&fingerprint))
                && !Merge::new(EntityUuid::random(), &old.parts, new.to_vec(), &self.kit)
                    .is_different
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
        let mut best = best_of(same_name.in_folder(provenance::of_folder(path)), true);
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

fn holders(assets: &[Asset]) -> HashMap<AssetUuid, Vec<AssetUuid>> {
    let meshes = assets
        .iter()
        .filter(|asset| asset.content.kind() == AssetKind::Mesh);
    let meshes: HashSet<_> = meshes.map(|mesh| mesh.uuid).collect();
    let mut holders: HashMap<_, Vec<_>> = HashMap::default();
    for (asset, prefab) in assets.iter().filter_map(|it| Some((it, it.as_prefab()?))) {
        let named = asset
            .needs()
            .into_iter()
            .filter(|need| meshes.contains(need));
        for held in prefab.nested().map(|instance| instance.prefab).chain(named) {
            holders.entry(held).or_default().push(asset.uuid);
        }
    }
    holders
}

fn first_folders<'a>(parts: impl Iterator<Item = &'a Part>) -> Vec<(AssetKind, String)> {
    let mut folders: Vec<(AssetKind, String)> = Vec::new();
    for part in parts.filter(|part| !part.is_borrowed && !part.is_removed()) {
        if folders.iter().all(|(kind, _)| *kind != part.kind()) {
            folders.push((part.kind(), part.asset.folder.clone()));
        }
    }
    folders
}

/// Takes a model's assets out of its commands, and leaves its entities.
fn take_parts(path: &Path, model: &mut Model) -> Vec<Part> {
    let (name, folder) = (model_name(path), provenance::of_folder(path));
    let (mut parts, essences) = (Vec::new(), kit::essences(model));
    for command in std::mem::take(&mut model.commands) {
        let Command::CreateAsset(asset) = command else {
            model.commands.push(command);
            continue;
        };
        let hint = model.hints.remove(&asset.uuid);
        let mut provenance = Provenance::fresh(&asset, &name, folder);
        provenance.given_name = model.given_names.get(&asset.uuid).map(|name| of_text(name));
        provenance.extras = model.mesh_extras.remove(&asset.uuid).unwrap_or_default();
        if asset.content.kind() == AssetKind::Mesh {
            provenance.obj_space.clone_from(&model.obj_space);
        }
        let part = parts.push_mut(Part::new(*asset, provenance, hint));
        part.essence = essences.get(&part.asset.uuid).copied();
        let mesh = part.unit().zip(part.blobs().last());
        part.provenance.frame = mesh.map(|(unit, integers)| Frame::of(unit, integers));
    }
    parts
}

/// Takes a model's entities out of its commands, with the world's assets in them.
fn take_nodes(model: &mut Model, merge: &Merge) -> Vec<EntityDetails> {
    let node = |command| match command {
        Command::CreateEntity {
            uuid,
            name,
            parent,
            mut components,
        } => {
            (components.iter_mut()).for_each(|data| merge.rename(&mut data.fields));
            Some(EntityDetails {
                uuid: uuid?,
                name,
                parent,
                components,
            })
        }
        _ => None,
    };
    let commands = std::mem::take(&mut model.commands);
    commands.into_iter().filter_map(node).collect()
}

fn create(entity: EntityDetails) -> Command {
    Command::CreateEntity {
        uuid: Some(entity.uuid),
        name: entity.name,
        parent: entity.parent,
        components: entity.components,
    }
}

fn first_prefab(path: &Path, import: EntityUuid, file: FileNodes) -> Part {
    let mut asset = Asset {
        uuid: AssetUuid::random(),
        name: model_name(path),
        folder: String::new(),
        source: Some(AssetSource {
            file: file_name(path),
            place: "scene".into(),
        }),
        content: AssetContent::Prefab(Prefab { nodes: Vec::new() }),
    };
    // Its records stand in for a hash of its content.
    let provenance = Provenance {
        import: Some(import),
        nodes: file.records,
        ..Provenance::fresh(&asset, &asset.name, provenance::of_folder(path))
    };
    asset.content = AssetContent::Prefab(Prefab { nodes: file.nodes });
    Part::new(asset, provenance, None)
}

/// The nodes that a prefab's file had. With its records lost, all of it counts as the file's.
fn take_records(part: &mut Part) -> Vec<NodeRecord> {
    match part.asset.as_prefab() {
        Some(prefab) if part.provenance.nodes.is_empty() => {
            nodes::record(&prefab.nodes, &Default::default())
        }
        _ => std::mem::take(&mut part.provenance.nodes),
    }
}

/// Revises the prefab with the file's changes since `before`, unless there are none.
fn follow_file(
    mut part: Part,
    before: &[NodeRecord],
    file: &mut FileNodes,
    merge: &mut Merge,
) -> Option<Command> {
    let lasting = merge.lasting_meshes.iter();
    let lasting = lasting.map(|mesh| nodes::of_value(&PropertyValue::Asset(*mesh)));
    file.keep_sources(before, &lasting.collect());
    let old = (file.records != before).then(|| part.asset.clone())?;
    if let AssetContent::Prefab(prefab) = &mut part.asset.content {
        file.merge_into(prefab, before, &mut merge.warnings);
    }
    part.provenance.nodes = std::mem::take(&mut file.records);
    Some(part.into_command(Some(old)))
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
