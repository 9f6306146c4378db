//! Models and images into the world: each file's blobs, then its commands as one request.
//!
//! Every blob is offered, even of a file that is unchanged. The server asks only for those that it
//! lacks or finds damaged, so an import mends them.

use std::collections::{HashMap, VecDeque};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use jarvig_interchange::{
    ImageSet, Imports, ReimportMode, is_from_images, is_heightmap, read_images,
};
use jarvig_link::Link;
use jarvig_protocol::wire::Query;
use jarvig_protocol::{Asset, AssetKind, AssetUuid, BlobHash, Command, EntityUuid};

use super::ahead::{Ahead, Job, Reading};
use super::changed::Pass;
use super::found::{Found, models_at};
use super::images::{ImageUse, texture_sets};
use super::options::{ImportOptions, Place};
use super::sky::set_sky;
use super::steps::Steps;
use super::terrains::read_terrain;
use super::users::root_of;
use super::{
    Error, Phase, Progress, Watch, apply, apply_as, corrections, label, upload, watch_file,
};

/// What a file did to the world's assets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Added,
    Updated,
    Unchanged,
}

#[derive(Clone, Debug)]
pub struct Imported {
    /// The entity that holds the model: a new one if it was `placed`, else one that was there.
    pub root: Option<EntityUuid>,
    pub prefab: Option<AssetUuid>,
    /// The texture of an image, or the material of the set that it is in.
    pub asset: Option<AssetUuid>,
    pub placed: bool,
    pub effect: Effect,
    pub warnings: Vec<String>,
}

/// Imports files, and the models in folders, each as one step. `report` hears of each file as it
/// lands, or why it does not. A file that is refused does not end the work, unless the server
/// refuses a step that has [gathered](ImportOptions::gathers_several) them.
pub fn import(
    link: &mut Link,
    paths: &[PathBuf],
    options: ImportOptions,
    watch: impl FnMut(Progress<'_>) -> ControlFlow<()>,
    report: impl FnMut(&Path, Result<Imported, String>),
) -> Result<(), Error> {
    import_pass(link, paths, (options, None), watch, report)
}

/// Likewise, or one pass of a watch.
pub(super) fn import_pass(
    link: &mut Link,
    paths: &[PathBuf],
    (options, pass): (ImportOptions, Option<&Pass>),
    mut watch: impl FnMut(Progress<'_>) -> ControlFlow<()>,
    mut report: impl FnMut(&Path, Result<Imported, String>),
) -> Result<(), Error> {
    let scale = options.heightmap_scale;
    let has_scale = scale.spacing.or(scale.height).is_some();
    let chosen = options.images.or(has_scale.then_some(ImageUse::Heightmap));
    let mut skips = HashMap::new();
    let find = |path: &PathBuf| {
        let (files, lines) = models_at(path, (&options.roots, pass), chosen, paths.len() == 1);
        skips.extend(files.last().map(|(job, _)| (job.file.clone(), lines)));
        files
    };
    let mut files: Vec<_> = paths.iter().flat_map(find).collect();
    // What a folder's import leaves out is told with its last file.
    let mut report = |file: &Path, result: Result<Imported, String>| {
        let lines = skips.remove(file).unwrap_or_default();
        let result = match result {
            Ok(mut imported) => {
                imported.warnings.extend(lines);
                Ok(imported)
            }
            Err(cause) => Err([vec![cause], lines].concat().join("; ")),
        };
        report(file, result);
    };
    let assets = link.content(Query::Assets)?.assets;
    let readable = files.iter().filter(|(_, found)| found.is_ok());
    let readable = readable.map(|(job, _)| job.file.as_path());
    let images = Vec::from_iter(assets.iter().filter(|it| is_from_images(it)).cloned());
    let sets = texture_sets(readable, paths, &images, chosen);
    let models = |files: &[Found]| {
        let models =
            (files.iter()).filter(|(job, found)| found.is_ok() && !is_heightmap(&job.file));
        Vec::from_iter(models.map(|(job, _)| job.clone()))
    };
    // The files that have not changed keep their claim to their earlier imports.
    let mut jobs = models(&files);
    let mut imports = Imports::new(assets, jobs.iter().map(|job| job.file.as_path()));
    let count = jobs.len();
    let gathers = options.gathers_several && (count > 1 || count == 0 && sets.len() > 1);
    if let Some(changed) = pass.and_then(|pass| pass.changed.as_ref()) {
        files.retain(|(job, _)| changed.affects(&job.file));
        jobs = models(&files);
    }
    if options.versions == ReimportMode::AsNew {
        imports.share_only_new_assets();
    }
    let needs_nodes = options.place != Place::Never && !gathers;
    let world = imports.destination().clone();
    let mut importer = Importer {
        ahead: Ahead::start(
            &jobs,
            Reading {
                world,
                needs_nodes,
                space: options.obj_space,
            },
            link.blobs(),
        ),
        imports,
        link,
        images,
        sets,
        imported_sets: HashMap::new(),
        terrains: Vec::new(),
        definitions: Vec::new(),
        steps: Steps::default(),
        is_deferred: false,
        options,
        pass,
        gathered: gathers.then(Vec::new),
    };
    let mut waiting = Vec::new();
    let mut unreported = VecDeque::new();
    for (index, (job, found)) in files.iter().enumerate() {
        let file = job.file.as_path();
        let watch = watch_file(file, index, files.len(), &mut watch);
        let found = found.clone().map_err(Error::File);
        let result = found.and_then(|()| importer.import(job, watch));
        let (is_deferred, mut ended) = (std::mem::take(&mut importer.is_deferred), Ok(()));
        match result {
            Ok(imported) if gathers => waiting.push((file, imported)),
            Ok(imported) => unreported.push_back((file, Ok(imported), is_deferred)),
            Err(Error::File(cause)) => unreported.push_back((file, Err(cause), false)),
            Err(error) => ended = Err(error),
        }
        let next = files.get(index + 1).map(|(job, _)| job);
        let ended = ended.and_then(|()| importer.send_if_due(next));
        report_answered(&mut unreported, &mut importer.steps, &mut report);
        ended?;
    }
    let (commands, count) = (importer.gathered.unwrap_or_default(), waiting.len());
    if let Some((last, imported)) = waiting.last_mut().filter(|_| !commands.is_empty()) {
        watch_file(last, files.len() - 1, files.len(), &mut watch)(Phase::Applying, 0, 0)?;
        let label = format!("Import {count} files");
        imported
            .warnings
            .extend(apply_as(link, &label, &commands)?.warnings);
    }
    for (file, imported) in waiting {
        report(file, Ok(imported));
    }
    Ok(())
}

/// Reports files in their order, up to the first whose step was deferred and has no answer yet.
fn report_answered(
    files: &mut VecDeque<(&Path, Result<Imported, String>, bool)>,
    steps: &mut Steps,
    mut report: impl FnMut(&Path, Result<Imported, String>),
) {
    while let Some((file, mut result, is_deferred)) = files.pop_front() {
        match (is_deferred.then(|| steps.take_answer()), &mut result) {
            (Some(None), _) => return files.push_front((file, result, true)),
            (Some(Some(Ok(outcome))), Ok(imported)) => imported.warnings.extend(outcome.warnings),
            (Some(Some(Err(refusal))), _) => result = Err(refusal.to_string()),
            _ => {}
        }
        report(file, result);
    }
}

struct Importer<'a> {
    link: &'a mut Link,
    options: ImportOptions,
    pass: Option<&'a Pass>,
    ahead: Ahead,
    imports: Imports,
    /// The world's assets that came from images.
    images: Vec<Asset>,
    sets: HashMap<PathBuf, Rc<ImageSet>>,
    /// What became of the files that were imported with an earlier one of their set.
    imported_sets: HashMap<PathBuf, Result<Imported, String>>,
    /// Those that heightmaps have made or updated.
    terrains: Vec<EntityUuid>,
    /// The commands by which exports have brought their types and layers.
    definitions: Vec<Command>,
    steps: Steps,
    /// Whether the latest file's step waits among `steps`.
    is_deferred: bool,
    /// The commands so far, if all files are to be one step.
    gathered: Option<Vec<Command>>,
}

impl Importer<'_> {
    /// Whether a watch has imported the file before. What a designer has taken out since stays out.
    fn is_known(&self, file: &Path) -> bool {
        self.pass.is_some_and(|pass| pass.known.contains(file))
    }

    fn import(&mut self, job: &Job, mut watch: impl Watch) -> Result<Imported, Error> {
        let (file, versions) = (&*job.file, self.options.versions);
        let place = match self.gathered {
            Some(_) => Place::Never,
            None => self.options.place,
        };
        watch(Phase::Reading, 0, 0)?;
        if let Some(result) = self.imported_sets.get(file) {
            return result.clone().map_err(Error::File);
        }
        if let Some(set) = self.sets.get(file).cloned() {
            let result = self.import_images(&set, job, watch);
            let shared = result.as_ref().map_err(Error::to_string);
            let shared = shared.map(|it| Imported {
                warnings: Vec::new(),
                ..it.clone()
            });
            (self.imported_sets)
                .extend(set.files.iter().map(|file| (file.clone(), shared.clone())));
            return result;
        }
        if is_heightmap(file) {
            return self.import_heightmap(file, watch);
        }
        let mut model = self.ahead.take(job)?;
        let revision = self.imports.reimport(file, &mut model, versions);
        let mut revision = revision.map_err(Error::file)?;
        revision.put_in_folder(&job.folder);
        let (mut commands, mut warnings) = (revision.assets, model.warnings);

        self.upload(model.blobs, &mut watch)?;
        watch(Phase::Applying, 0, 0)?;
        let mut prefab = revision.prefab;
        let (mut existing_root, mut followers) = (None, Vec::new());
        if let Some(earlier) = &revision.earlier {
            self.steps.send(self.link)?;
            if place == Place::IfAbsent {
                existing_root = root_of(self.link, earlier)?;
            }
            // The world shows it as plain entities, which have no use for a prefab.
            if existing_root.is_some() && earlier.prefabs.is_empty() {
                prefab = None;
                warnings.extend(unplaced_meshes(&commands));
            }
            followers = corrections::commands(self.link, &self.imports, earlier, &mut warnings)?;
        }
        let (prefab, changes) = prefab.map(|new| (new.uuid, new.commands)).unzip();
        // The prefab may take some of those entities away, so it comes after them.
        commands.extend(followers.into_iter().chain(changes.unwrap_or_default()));
        let (verb, effect) = effect_of(revision.earlier.is_some(), &commands);
        let placed = existing_root.is_none() && place != Place::Never && !self.is_known(file);
        // An earlier file may have brought the same.
        let mut definitions = model.definitions;
        definitions.retain(|command| !self.definitions.contains(command));
        commands.splice(..0, definitions.iter().cloned());
        if placed {
            commands.extend(revision.entities);
            if let Some(sky) = &model.environment {
                self.steps.send(self.link)?;
                commands.extend(set_sky(self.link, sky, &mut warnings)?);
            }
        }
        // Later files may name its materials and textures, so they must know if those have landed.
        let is_shared = |command: &Command| {
            let kinds = [AssetKind::Material, AssetKind::Texture];
            matches!(command, Command::CreateAsset(asset) if kinds.contains(&asset.content.kind()))
        };
        let can_wait =
            self.gathered.is_none() && definitions.is_empty() && !commands.iter().any(is_shared);
        if effect == Effect::Added && !commands.is_empty() && can_wait {
            self.steps.push(self.link, label(verb, file), commands)?;
            self.is_deferred = true;
        } else {
            warnings.extend(self.land(verb, file, commands)?);
        }
        self.imports.note_landed();
        self.definitions.extend(definitions);
        Ok(Imported {
            root: existing_root.or(model.root.filter(|_| placed)),
            prefab,
            asset: None,
            placed,
            effect,
            warnings,
        })
    }

    /// Deferred steps go on waiting only for a model that is soon read.
    fn send_if_due(&mut self, next: Option<&Job>) -> Result<(), Error> {
        let is_model = next.is_some_and(|job| !is_heightmap(&job.file));
        match self.steps.due() {
            Some(due) if is_model && self.ahead.is_ready_by(due) => Ok(()),
            _ => self.steps.send(self.link),
        }
    }

    fn upload(
        &mut self,
        blobs: Vec<(BlobHash, Vec<u8>)>,
        watch: &mut impl Watch,
    ) -> Result<(), Error> {
        let (mut done, total) = (0, blobs.iter().map(|blob| blob.1.len()).sum());
        watch(Phase::Uploading, done, total)?;
        let hashes = blobs.iter().map(|blob| blob.0).collect();
        upload(self.link, blobs.into_iter().map(Ok), |bytes| {
            done += bytes;
            watch(Phase::Uploading, done, total)
        })?;
        self.ahead.note_stored(hashes);
        Ok(())
    }

    fn import_images(
        &mut self,
        set: &ImageSet,
        job: &Job,
        mut watch: impl Watch,
    ) -> Result<Imported, Error> {
        let update = read_images(set, &self.images, self.options.versions, &job.folder);
        let mut update = update.map_err(Error::file)?;
        self.upload(update.blobs, &mut watch)?;
        watch(Phase::Applying, 0, 0)?;
        let (verb, effect) = effect_of(update.is_version, &update.commands);
        let name = set.material.as_ref().map_or(&*job.file, Path::new);
        update
            .warnings
            .extend(self.land(verb, name, update.commands)?);
        Ok(Imported {
            root: None,
            prefab: None,
            asset: update.asset,
            placed: false,
            effect,
            warnings: update.warnings,
        })
    }

    /// Gives the server's warnings.
    fn land(
        &mut self,
        verb: &str,
        file: &Path,
        commands: Vec<Command>,
    ) -> Result<Vec<String>, Error> {
        self.steps.send(self.link)?;
        match &mut self.gathered {
            Some(gathered) => gathered.extend(commands),
            None if commands.is_empty() => {}
            None => return Ok(apply(self.link, verb, file, &commands)?.warnings),
        }
        Ok(Vec::new())
    }

    fn import_heightmap(&mut self, file: &Path, mut watch: impl Watch) -> Result<Imported, Error> {
        let (mut model, is_version) = read_terrain(self.link, file, &self.options, &self.terrains)?;
        if !is_version && self.is_known(file) {
            return Err(Error::file(
                "its terrain has been deleted, so nothing is updated",
            ));
        }
        watch(Phase::Applying, 0, 0)?;
        let (verb, effect) = effect_of(is_version, &model.commands);
        (model.warnings).extend(self.land(verb, file, model.commands)?);
        self.terrains.extend(model.root);
        Ok(Imported {
            root: model.root,
            prefab: None,
            asset: None,
            placed: !is_version,
            effect,
            warnings: model.warnings,
        })
    }
}

/// With the verb that history has for it.
fn effect_of(is_version: bool, commands: &[Command]) -> (&'static str, Effect) {
    match (is_version, commands.is_empty()) {
        (false, _) => ("Import", Effect::Added),
        (true, true) => ("Import", Effect::Unchanged),
        (true, false) => ("Update", Effect::Updated),
    }
}

fn unplaced_meshes(commands: &[Command]) -> Option<String> {
    let mut names = commands.iter().filter_map(|command| match command {
        Command::CreateAsset(asset) if asset.content.kind() == AssetKind::Mesh => Some(&asset.name),
        _ => None,
    });
    let first = names.next()?;
    let more = match names.count() {
        0 => String::new(),
        count => format!(" and {count} more"),
    };
    Some(format!(
        "mesh \"{first}\"{more}: new in this version, so added to the assets and not placed"
    ))
}
