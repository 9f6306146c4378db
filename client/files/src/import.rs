//! Models into the world: each file's blobs, then its commands as one request.
//!
//! Every blob is offered, even of a file that is unchanged. The server asks only for those that it
//! lacks or finds damaged, so an import mends them.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jarvig_interchange::{
    HeightmapScale, Imports, Placement, PreviousImport, ReimportMode, find_models, is_heightmap,
    read_heightmap,
};
use jarvig_link::Link;
use jarvig_protocol::components::{Described, Environment, registry};
use jarvig_protocol::wire::Query;
use jarvig_protocol::{AssetKind, Command, EntityReport, EntityUuid};

use super::ahead::{Ahead, Job};
use super::users::{component, first_showing, lineage, read};
use super::{Error, Progress, Stage, Watch, drop_events, overrides, poses, step_label, upload};

#[derive(Clone, Debug, Default)]
pub struct ImportOptions {
    pub place: Place,
    pub versions: ReimportMode,
    pub heightmap_scale: HeightmapScale,
    /// Further folders that side files may lie in, and that links may lead to.
    pub roots: Vec<PathBuf>,
}

/// Whether a model's nodes become entities.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Place {
    /// Unless the world shows the model already.
    #[default]
    IfAbsent,
    Always,
    Never,
}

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
    pub placed: bool,
    pub effect: Effect,
    pub warnings: Vec<String>,
}

/// Imports files, and the models in folders, each as one step. `report` hears of each file as it
/// lands, or why it does not. A file that is refused does not end the work.
pub fn import(
    link: &mut Link,
    paths: &[PathBuf],
    options: ImportOptions,
    mut watch: impl FnMut(Progress<'_>) -> ControlFlow<()>,
    mut report: impl FnMut(&Path, Result<Imported, String>),
) -> Result<(), Error> {
    let files = paths.iter().flat_map(|it| models_at(it, &options.roots));
    let files: Vec<_> = files.collect();
    let jobs = (files.iter()).filter(|(job, found)| found.is_ok() && !is_heightmap(&job.file));
    let jobs: Vec<_> = jobs.map(|(job, _)| job.clone()).collect();
    let assets = link.content(Query::Assets)?.assets;
    let imports = Imports::new(assets, jobs.iter().map(|it| it.file.as_path()));
    let placement = match options.place {
        Place::Never => Placement::Library,
        _ => Placement::Scene,
    };
    let mut importer = Importer {
        ahead: Ahead::start(&jobs, placement, link.blobs()),
        imports,
        link,
        options,
    };
    for (index, (job, found)) in files.iter().enumerate() {
        let file = job.file.as_path();
        let mut watch = Watch {
            file,
            index,
            count: files.len(),
            tell: &mut watch,
        };
        let found = found.clone().map_err(Error::File);
        match found.and_then(|()| importer.import(job, &mut watch)) {
            Ok(imported) => report(file, Ok(imported)),
            Err(Error::File(cause)) => report(file, Err(cause)),
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// The files at `path`, each with why it cannot be imported, if that is known already.
fn models_at(path: &Path, given: &[PathBuf]) -> Vec<(Job, Result<(), String>)> {
    let folder = path.is_dir().then(|| path.to_owned());
    let roots = folder
        .iter()
        .chain(given)
        .filter_map(|it| it.canonicalize().ok());
    let roots: Arc<[_]> = roots.collect();
    let job = |file| Job {
        file,
        roots: roots.clone(),
    };
    // A folder from a stranger may hold a link to someone's own models.
    let check = |file: &Path| match folder.as_ref().and_then(|_| file.canonicalize().ok()) {
        Some(real) if !roots.iter().any(|root| real.starts_with(root)) => Err(
            "a link leads from it out of the imported folder, so it is not read; \
             `import --root DIR` allows the files in DIR"
                .to_owned(),
        ),
        _ => Ok(()),
    };
    let cause = match find_models(path) {
        Ok(models) if models.is_empty() => "the folder holds no .gltf or .glb file".into(),
        Ok(models) => return (models.iter().map(|it| (job(it.clone()), check(it)))).collect(),
        Err(error) => error.to_string(),
    };
    vec![(job(path.into()), Err(cause))]
}

struct Importer<'a> {
    link: &'a mut Link,
    options: ImportOptions,
    ahead: Ahead,
    imports: Imports,
}

impl Importer<'_> {
    fn import(&mut self, job: &Job, watch: &mut Watch<'_>) -> Result<Imported, Error> {
        let (file, place, versions) = (watch.file, self.options.place, self.options.versions);
        watch.at(Stage::Reading, 0, 0)?;
        if is_heightmap(file) {
            return self.import_heightmap(watch);
        }
        let mut model = self.ahead.take(job)?;
        let revision = self.imports.reimport(file, &mut model, versions);
        let revision = revision.map_err(Error::file)?;
        let (mut commands, mut warnings) = (revision.assets, model.warnings);

        let (mut done, total) = (0, model.blobs.iter().map(|it| it.1.len()).sum());
        watch.at(Stage::Uploading, done, total)?;
        let hashes = model.blobs.iter().map(|it| it.0).collect();
        upload(self.link, model.blobs.into_iter().map(Ok), |bytes| {
            done += bytes;
            watch.at(Stage::Uploading, done, total)
        })?;
        self.ahead.note_stored(hashes);

        watch.at(Stage::Applying, 0, 0)?;
        let (verb, effect) = match (&revision.earlier, commands.is_empty()) {
            (None, _) => ("Import", Effect::Added),
            (Some(_), true) => ("Import", Effect::Unchanged),
            (Some(_), false) => ("Update", Effect::Updated),
        };
        let mut existing_root = None;
        if let Some(earlier) = &revision.earlier {
            if place == Place::IfAbsent {
                existing_root = root_of(self.link, earlier)?;
            }
            if existing_root.is_some() {
                warnings.extend(unplaced_meshes(&commands));
            }
            commands.extend(overrides::follow(self.link, earlier, &mut warnings)?);
            commands.extend(poses::follow(self.link, earlier, &mut warnings)?);
        }
        let placed = existing_root.is_none() && model.root.is_some();
        if placed {
            commands.extend(revision.entities);
            if let Some(sky) = &model.environment {
                commands.extend(set_sky(self.link, sky, &mut warnings)?);
            }
        }
        if !commands.is_empty() {
            let answer = self
                .link
                .execute_large(&step_label(verb, file), &commands)?;
            drop_events(self.link);
            warnings.extend(answer.map_err(Error::file)?.warnings);
        }
        Ok(Imported {
            root: existing_root.or(model.root),
            placed,
            effect,
            warnings,
        })
    }

    fn import_heightmap(&mut self, watch: &mut Watch<'_>) -> Result<Imported, Error> {
        if self.options.place == Place::Never {
            return Err(Error::file(
                "a heightmap becomes a terrain, which is no asset for the library",
            ));
        }
        let model =
            read_heightmap(watch.file, self.options.heightmap_scale).map_err(Error::file)?;
        watch.at(Stage::Applying, 0, 0)?;
        let answer =
            (self.link).execute_large(&step_label("Import", watch.file), &model.commands)?;
        drop_events(self.link);
        answer.map_err(Error::file)?;
        Ok(Imported {
            root: model.root,
            placed: true,
            effect: Effect::Added,
            warnings: model.warnings,
        })
    }
}

/// The entity that holds an earlier import, or else the outermost around a piece of it.
fn root_of(link: &mut Link, earlier: &PreviousImport) -> Result<Option<EntityUuid>, Error> {
    if let Some(root) = read(link, earlier.root.as_slice())?.pop() {
        return Ok(Some(root.details.uuid));
    }
    let Some(piece) = first_showing(link, &earlier.meshes)? else {
        return Ok(None);
    };
    let lineage = lineage(link, piece)?;
    let is_root =
        |entity: &&EntityReport| entity.class.is_none() && entity.details.name == earlier.root_name;
    let root = lineage.iter().find(is_root).or(lineage.last());
    Ok(root.map(|root| root.details.uuid))
}

fn unplaced_meshes(commands: &[Command]) -> Option<String> {
    let mut names = commands.iter().filter_map(|command| match command {
        Command::CreateAsset(asset) if asset.content.kind() == AssetKind::Mesh => Some(&asset.name),
        _ => None,
    });
    let (first, more) = (names.next()?, names.count());
    let more = if more > 0 {
        format!(" and {more} more")
    } else {
        String::new()
    };
    Some(format!(
        "mesh \"{first}\"{more}: new in this version, so added to the assets and not placed"
    ))
}

/// Our own export brings its sky to a world that holds nothing else, and leaves any other its own.
fn set_sky(
    link: &mut Link,
    sky: &Environment,
    warnings: &mut Vec<String>,
) -> Result<Vec<Command>, Error> {
    let settings = link.reports(Query::Settings)?.pop();
    if settings
        .as_ref()
        .and_then(component::<Environment>)
        .as_ref()
        == Some(sky)
    {
        return Ok(Vec::new());
    }
    let is_empty = link.status()?.entity_count == 1;
    let Some(settings) = settings.filter(|settings| is_empty && settings.locked_by.is_none())
    else {
        warnings.push("the scene: its environment is left out, as this world has its own".into());
        return Ok(Vec::new());
    };
    let target = settings.details.uuid;
    let fields = registry()
        .get(Environment::TYPE)
        .into_iter()
        .flat_map(|it| &it.fields);
    let set = |field| {
        Some(Command::SetProperty {
            target,
            component: Environment::TYPE,
            field,
            value: sky.get(field)?,
        })
    };
    Ok(fields.filter_map(|it| set(it.id)).collect())
}
