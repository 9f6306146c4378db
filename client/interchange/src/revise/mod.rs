//! Importing into a world that may hold an earlier version of the file.

mod kinship;
mod marks;
mod pairs;

use std::path::Path;

use foldhash::{HashMap, HashSet};
use jarvig_protocol::{
    Asset, AssetContent, AssetKind, AssetUuid, Command, EntityUuid, Fields, PropertyValue,
};

use crate::output::model_name;
use crate::report::{Warnings, quoted};
use crate::{Model, blob_of};
use kinship::{TELLING_BYTES, kinship};
pub use marks::place_in_file;
use marks::{Marks, REMOVED};
use pairs::{pair_parts, pair_primitives};

/// What to make of a file that has the name of an earlier one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Versions {
    /// It updates the earlier one if their folder or their parts show them to be related.
    #[default]
    Recognise,
    /// It updates the earlier one that it is most like, however little that is.
    Update,
    /// It gets assets of its own.
    AsNew,
}

/// A world's imported assets, by the file that they came from.
pub struct Imports(HashMap<String, Vec<Vec<Part>>>);

/// What a model changes in a world.
pub struct Revision {
    /// Creates and replaces assets, each after those that it names.
    pub assets: Vec<Command>,
    /// Places the model with those assets. The root comes first.
    pub entities: Vec<Command>,
    /// The version that the world holds.
    pub earlier: Option<Earlier>,
}

/// An import that a file is a version of.
#[derive(Default)]
pub struct Earlier {
    /// The root that it was given, which may be gone.
    pub root: Option<EntityUuid>,
    /// What a root of it is called, unless someone has renamed that.
    pub root_name: String,
    /// Its meshes.
    pub meshes: Vec<AssetUuid>,
    /// The meshes whose primitives have moved: for each new primitive, the one that it was.
    pub moved_primitives: HashMap<AssetUuid, Vec<Option<usize>>>,
}

#[derive(Clone)]
struct Part {
    asset: Asset,
    place: String,
    marks: Marks,
}

impl Part {
    fn new(asset: Asset, marks: Marks) -> Self {
        let place = asset.source.as_ref().map_or("", place_in_file).to_owned();
        Self {
            asset,
            place,
            marks,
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
            source.place = format!("{}{}", self.place, self.marks);
        }
        Box::new(self.asset)
    }
}

impl Imports {
    /// From all of a world's assets.
    pub fn new(assets: Vec<Asset>) -> Self {
        let mut imports = std::collections::BTreeMap::<_, Vec<Part>>::new();
        for asset in assets {
            let Some(source) = &asset.source else {
                continue;
            };
            let unmarked = || Marks::fresh(&asset, &model_name(source.file.as_ref()));
            let marks = Marks::read(source).unwrap_or_else(unmarked);
            let parts = imports
                .entry((source.file.clone(), marks.import))
                .or_default();
            parts.push(Part::new(asset, marks));
        }
        let mut by_file: HashMap<_, Vec<_>> = HashMap::default();
        for ((file, _), mut parts) in imports {
            // Shorter first puts meshes/2 before meshes/10.
            parts.sort_by(|a, b| (a.place.len(), &a.place).cmp(&(b.place.len(), &b.place)));
            by_file.entry(file).or_default().push(parts);
        }
        Self(by_file)
    }

    /// Takes the commands out of the model at `path`, leaves it the blobs that they need, and adds
    /// to its warnings. No two models revise the same import, or each other.
    pub fn revise(&mut self, path: &Path, model: &mut Model, versions: Versions) -> Revision {
        let (name, folder) = (model_name(path), marks::of_folder(path));
        let (mut new, mut entities) = (Vec::new(), Vec::new());
        for command in std::mem::take(&mut model.commands) {
            match command {
                Command::CreateAsset(asset) => {
                    let marks = Marks {
                        folder,
                        ..Marks::fresh(&asset, &name)
                    };
                    new.push(Part::new(*asset, marks));
                }
                entity => entities.push(entity),
            }
        }
        let old = match versions {
            Versions::AsNew => None,
            _ => self.take_earlier(&new, model, versions),
        };
        let import = old.as_ref().map_or(model.root, |old| old[0].marks.import);
        let mut merge = Merge::new(import.unwrap_or_else(EntityUuid::random));
        merge.all(old.as_deref().unwrap_or_default(), new);

        for command in &mut entities {
            if let Command::CreateEntity { components, .. } = command {
                components
                    .iter_mut()
                    .for_each(|data| merge.rename(&mut data.fields));
            }
        }
        let needed: HashSet<_> = merge
            .changes
            .iter()
            .filter_map(|it| blob_of(&it.1.asset))
            .collect();
        model.blobs.retain(|(hash, _)| needed.contains(hash));
        model.warnings.extend(merge.warnings.into_lines());
        let command = |(is_new, part): (bool, Part)| match is_new {
            true => Command::CreateAsset(part.into_asset()),
            false => Command::ReplaceAsset(part.into_asset()),
        };
        Revision {
            assets: merge.changes.into_iter().map(command).collect(),
            entities,
            earlier: old.map(|old| Earlier {
                root: import,
                root_name: name,
                meshes: (old.iter().filter(|it| it.kind() == AssetKind::Mesh))
                    .map(|it| it.asset.uuid)
                    .collect(),
                moved_primitives: merge.moved_primitives,
            }),
        }
    }

    fn take_earlier(
        &mut self,
        new: &[Part],
        model: &mut Model,
        versions: Versions,
    ) -> Option<Vec<Part>> {
        let first = new.first()?;
        let namesakes = self.0.get_mut(&first.asset.source.as_ref()?.file)?;
        let telling = model.blobs.iter().filter(|it| it.1.len() >= TELLING_BYTES);
        let telling = telling.map(|it| it.0).collect();
        let fit = |old: &Vec<Part>| {
            let mut trial = Merge::new(EntityUuid::random());
            trial.all(old, new.to_vec());
            let is_same_folder = old.iter().any(|it| it.marks.folder == first.marks.folder);
            kinship(
                (old, new),
                &telling,
                is_same_folder,
                trial.changes.is_empty(),
            )
        };
        let (best, index) = namesakes.iter().map(fit).zip(0..).max()?;
        if best.is_version || versions == Versions::Update {
            return Some(namesakes.swap_remove(index));
        }
        let warning = "the world has another model of this name, with too little in common to be an \
                       earlier version, so this one is added beside it; `import --update` would replace it";
        model.warnings.push(warning.into());
        None
    }
}

/// Works out the assets that a new version leaves.
struct Merge {
    import: EntityUuid,
    /// From the uuids that reading the file made up to those that the world has.
    uuids: HashMap<AssetUuid, AssetUuid>,
    /// Each with whether the world lacks it.
    changes: Vec<(bool, Part)>,
    moved_primitives: HashMap<AssetUuid, Vec<Option<usize>>>,
    warnings: Warnings,
}

impl Merge {
    fn new(import: EntityUuid) -> Self {
        Self {
            import,
            uuids: HashMap::default(),
            changes: Vec::new(),
            moved_primitives: HashMap::default(),
            warnings: Warnings::default(),
        }
    }

    fn all(&mut self, old: &[Part], mut new: Vec<Part>) {
        let mut unchanged = Vec::new();
        for kind in [AssetKind::Texture, AssetKind::Material, AssetKind::Mesh] {
            let old: Vec<_> = old.iter().filter(|it| it.kind() == kind).collect();
            let mut new: Vec<_> = new.extract_if(.., |it| it.kind() == kind).collect();
            new.iter_mut().for_each(|part| self.adopt(part));
            let mut is_paired = vec![false; old.len()];
            for (pair, part) in pair_parts(&old, &new).into_iter().zip(new) {
                match pair {
                    Some(index) => {
                        is_paired[index] = true;
                        unchanged.extend(self.update(old[index], part));
                    }
                    None => self.changes.push((true, part)),
                }
            }
            let lost = old
                .into_iter()
                .zip(is_paired)
                .filter(|(it, paired)| !paired && !it.is_removed());
            for (part, _) in lost {
                if kind == AssetKind::Mesh {
                    self.warnings.add(
                        part.title(),
                        "it is no longer in the file, and stays in the world",
                    );
                }
                let (mut part, import) = (part.clone(), Some(self.import));
                (part.place, part.marks.import) = (REMOVED.into(), import);
                self.changes.push((false, part));
            }
        }
        // Parts from before there were marks get theirs with the first change, to stay together.
        if !self.changes.is_empty() {
            self.changes
                .extend(unchanged.into_iter().map(|part| (false, part)));
        }
    }

    /// Has a new part name the world's assets.
    fn adopt(&self, part: &mut Part) {
        match &mut part.asset.content {
            AssetContent::Mesh { materials, .. } => {
                materials.iter_mut().for_each(|it| self.resolve(it))
            }
            AssetContent::Material(fields) => self.rename(fields),
            _ => {}
        }
        part.marks.content = marks::of_content(&part.asset.content);
        part.marks.import = Some(self.import);
    }

    /// Gives back the part if all that it lacks is marks.
    fn update(&mut self, old: &Part, mut new: Part) -> Option<Part> {
        self.uuids.insert(new.asset.uuid, old.asset.uuid);
        new.asset.uuid = old.asset.uuid;
        let is_renamed = new.marks.name != old.marks.name;
        let is_changed = new.marks.content != old.marks.content;
        if is_renamed && old.marks.is_telling && blob_of(&old.asset) != blob_of(&new.asset) {
            let cause = format!(
                "it is replaced by {}, which has its place in the file",
                quoted(&new.asset.name)
            );
            self.warnings.add(old.title(), cause);
        }
        // What people have changed in the world stands until the file changes the same thing.
        if marks::of_text(&old.asset.name) != old.marks.name {
            new.asset.name.clone_from(&old.asset.name);
        }
        if !is_changed {
            new.asset.content = old.asset.content.clone();
        } else if marks::of_content(&old.asset.content) != old.marks.content {
            self.warnings.add(
                old.title(),
                "it was edited in the world, and the file's new version replaces it",
            );
        }
        if let (
            AssetContent::Mesh {
                materials: before, ..
            },
            AssetContent::Mesh {
                materials: after, ..
            },
        ) = (&old.asset.content, &new.asset.content)
        {
            let pairs = pair_primitives(before, after);
            let is_still = |(index, was): (usize, &Option<usize>)| {
                *was == (index < before.len()).then_some(index)
            };
            if !pairs.iter().enumerate().all(is_still) {
                self.moved_primitives.insert(old.asset.uuid, pairs);
            }
        }
        if is_renamed || is_changed || new.place != old.place {
            self.changes.push((false, new));
            return None;
        }
        old.marks.import.is_none().then_some(new)
    }

    fn resolve(&self, uuid: &mut AssetUuid) {
        *uuid = *self.uuids.get(uuid).unwrap_or(uuid);
    }

    fn rename(&self, fields: &mut Fields) {
        for (_, value) in fields {
            match value {
                PropertyValue::Asset(uuid) => self.resolve(uuid),
                PropertyValue::Texture(Some(binding)) => self.resolve(&mut binding.texture),
                _ => {}
            }
        }
    }
}
