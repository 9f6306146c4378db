//! Importing into a world that may hold an earlier version of the file.

mod kinship;
mod marks;
mod merge;
mod pairs;

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::{HashMap, HashSet};
use jarvig_protocol::{Asset, AssetKind, AssetUuid, Command, EntityUuid};

use crate::output::model_name;
use crate::report::quoted;
use crate::{Model, blob_of};
use kinship::{TELLING_BYTES, kinship};
pub use marks::place_in_file;
use marks::{Marks, REMOVED};
use merge::Merge;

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
        let mut imports = BTreeMap::<_, Vec<Part>>::new();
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

    /// Whether an import has the name of the file at `path`. If not, that file revises none.
    pub fn has_namesake(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        self.0.contains_key(&*name)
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
