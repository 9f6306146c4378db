//! `jarvig import`, `load` and `assets`.

use std::cell::{Cell, OnceCell};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::builder::{PathBufValueParser, PossibleValuesParser, TypedValueParser};
use jarvig_files::{
    self as files, Effect, ImageUse, ImportOptions, Imported, Place, Progress, ReimportMode,
};
use jarvig_interchange::{HeightmapScale, LengthUnit, ObjSpace, UpAxis};
use jarvig_link::Link;
use jarvig_protocol::Asset;
use jarvig_protocol::wire::Query;
use serde_json::json;

use super::interrupt;
use super::output::{Output, print_each, print_error};
use super::progress::{Bar, explain};

#[derive(clap::Args)]
pub struct ImportArguments {
    /// Models, images, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Add or update the prefabs, meshes, materials and textures, and place nothing
    #[arg(long)]
    library: bool,
    /// Place a model again even if the world shows it already; the copies share their assets
    #[arg(long, conflicts_with = "library")]
    copy: bool,
    /// Make new assets even if the file is a version of an earlier one
    #[arg(long)]
    as_new: bool,
    /// Update the earlier file of the same name, however little the two have in common
    #[arg(long, conflicts_with = "as_new")]
    update: bool,
    /// Let models read buffers and images from anywhere in this folder too; may be repeated
    #[arg(long = "root", value_name = "DIR")]
    #[arg(value_parser = PathBufValueParser::new().try_map(folder))]
    roots: Vec<PathBuf>,
    /// What images become [default: a heightmap if 16-bit grey or with --spacing or --height, else a texture]
    #[arg(long = "as", value_name = "KIND")]
    #[arg(value_parser = PossibleValuesParser::new(["texture", "heightmap"]).map(image_use))]
    images: Option<ImageUse>,
    /// For a heightmap, the metres between two pixels [default: 1]
    #[arg(long, value_name = "METRES")]
    spacing: Option<f64>,
    /// For a heightmap, the metres from black up to white [default: an eighth of its size]
    #[arg(long, value_name = "METRES")]
    height: Option<f64>,
    /// For a RAW heightmap, the pixels in a row [default: worked out from the file]
    #[arg(long, value_name = "PIXELS")]
    width: Option<u32>,
    /// For OBJ files, their unit: m, cm, mm, in or ft [default: what the file's comments say, else m]
    #[arg(long)]
    unit: Option<LengthUnit>,
    /// For OBJ files, the axis that points up: y or z [default: what the file's comments say, else y]
    #[arg(long, value_name = "AXIS")]
    up: Option<UpAxis>,
    /// Keep running, and import each file again when it changes, and each new one
    #[arg(long, conflicts_with_all = ["copy", "as_new"])]
    watch: bool,
}

fn image_use(name: String) -> ImageUse {
    match &*name {
        "texture" => ImageUse::Texture,
        _ => ImageUse::Heightmap,
    }
}

fn folder(path: PathBuf) -> Result<PathBuf, &'static str> {
    path.is_dir().then_some(path).ok_or("it is not a folder")
}

pub fn import(link: &mut Link, arguments: ImportArguments, out: &mut Output) -> Result<ExitCode> {
    let place = match (arguments.library, arguments.copy) {
        (true, _) => Place::Never,
        (_, true) => Place::Always,
        _ => Place::IfAbsent,
    };
    let versions = match (arguments.as_new, arguments.update) {
        (true, _) => ReimportMode::AsNew,
        (_, true) => ReimportMode::Update,
        _ => ReimportMode::Recognise,
    };
    interrupt::catch()?;
    let (bar, mut code) = (Bar::new(), ExitCode::SUCCESS);
    let (unwritten, count) = (OnceCell::new(), Cell::new(None));
    let watch = |progress: Progress<'_>| {
        count.set(Some(progress.count));
        match unwritten.get() {
            Some(_) => ControlFlow::Break(()),
            None => bar.show(progress),
        }
    };
    let (mut landed, mut last) = (0, None);
    let (spacing, height, width) = (arguments.spacing, arguments.height, arguments.width);
    let options = ImportOptions {
        place,
        versions,
        heightmap_scale: HeightmapScale {
            spacing,
            height,
            width,
        },
        obj_space: ObjSpace {
            unit: arguments.unit,
            up: arguments.up,
        },
        images: arguments.images,
        roots: arguments.roots,
        gathers_several: false,
    };
    let each = |file: &Path, result: Result<Imported, String>| {
        match result {
            Ok(_) => (landed, last) = (landed + 1, Some(file.to_owned())),
            Err(_) => code = ExitCode::FAILURE,
        }
        let print = || report(&file.to_string_lossy(), result, out).and_then(|()| out.flush());
        if let Err(error) = bar.suspend(print) {
            unwritten.get_or_init(|| error);
        }
    };
    if arguments.watch {
        let Err(error) = files::import_on_change(link, &arguments.paths, options, watch, each);
        unwritten.into_inner().map_or(Ok(()), Err)?;
        return match error {
            files::Error::Cancelled => Ok(ExitCode::SUCCESS),
            error => Err(error.into()),
        };
    }
    let ended = files::import(link, &arguments.paths, options, watch, each);
    drop(bar);
    let is_cut_short = ended.is_err() || unwritten.get().is_some();
    if let Some(count) = count.get().filter(|_| is_cut_short) {
        let last = last.map(|file| format!(", the last of them {}", file.display()));
        let doubt = match ended {
            Err(files::Error::Link(_)) => "; the next few may have landed too",
            _ => "",
        };
        let last = last.unwrap_or_default();
        print_error(format!("{landed} of {count} files landed{last}{doubt}"));
    }
    unwritten.into_inner().map_or(Ok(()), Err)?;
    ended.map_err(|error| explain(error, "the rest are not imported"))?;
    Ok(code)
}

fn report(file: &str, result: Result<Imported, String>, out: &mut Output) -> Result<()> {
    let imported = match result {
        Ok(imported) => imported,
        Err(cause) if out.wants_json => {
            let message = format!("{file}: {cause}");
            return out.json(&json!({"ok": false, "file": file, "message": message}));
        }
        Err(cause) => {
            print_error(format_args!("cannot import {file}: {cause}"));
            return Ok(());
        }
    };
    let (placed, effect, warnings) = (imported.placed, imported.effect, imported.warnings);
    let (assets, verb) = match effect {
        Effect::Added => ("added", "Imported"),
        Effect::Updated => ("updated", "Updated"),
        Effect::Unchanged if placed => ("unchanged", "Placed"),
        Effect::Unchanged => ("unchanged", "No asset changed in"),
    };
    if out.wants_json {
        let root = imported.root.map(|root| root.to_string());
        let prefab = imported.prefab.map(|prefab| prefab.to_string());
        let mut result = json!({
            "ok": true, "file": file, "root": root, "prefab": prefab, "warnings": warnings, "assets": assets, "placed": placed,
        });
        if let Some(asset) = imported.asset {
            result["asset"] = asset.to_string().into();
        }
        return out.json(&result);
    }
    print_each(&format!("{file}: warning"), &warnings);
    let place = match imported.root {
        Some(root) if placed => format!(" as {root}"),
        Some(root) => format!(", which is in the world as {root}; --copy places another"),
        None if effect == Effect::Added => " into the library".into(),
        None => String::new(),
    };
    out.line(format_args!("{verb} {file}{place}"))
}

pub fn load(link: &mut Link, path: &Path, out: &mut Output) -> Result<()> {
    let (bar, file) = (Bar::new(), path.to_string_lossy());
    interrupt::catch()?;
    let loaded = files::load(link, path, |progress| bar.show(progress));
    drop(bar);
    let loaded = loaded.map_err(|error| explain(error, "the world is as it was"));
    let outcome = loaded.with_context(|| format!("cannot load {file}"))?;
    let (revision, changed, warnings) = (outcome.revision, outcome.changed, outcome.warnings);
    if out.wants_json {
        let result = json!({"ok": true, "file": file, "revision": revision, "changed": changed, "warnings": warnings});
        return out.json(&result);
    }
    print_each(&format!("{file}: warning"), &warnings);
    match changed {
        true => out.line(format_args!("Loaded {file} as revision {revision}")),
        false => out.line(format_args!("The world is the same as {file} already")),
    }
}

pub fn assets(link: &mut Link, out: &mut Output) -> Result<()> {
    let mut assets = link.content(Query::Assets)?.assets;
    assets.retain(|asset| asset.content.kind().is_content());
    let kind = |asset: &Asset| asset.content.kind();
    assets.sort_by_cached_key(|asset| (kind(asset) as u8, asset.name.to_lowercase(), asset.uuid));
    let to_json = |asset: &Asset| {
        let source = asset.source.as_ref();
        json!({
            "uuid": asset.uuid.to_string(),
            "kind": kind(asset).to_string(),
            "name": asset.name,
            "folder": asset.folder,
            "source": source.map(|from| json!({"file": from.file, "place": from.place_in_file()})),
        })
    };
    out.list(&assets, to_json, |asset| {
        let (uuid, kind) = (asset.uuid, kind(asset).to_string());
        let name = match &*asset.folder {
            "" => asset.name.clone(),
            folder => format!("{folder}/{}", asset.name),
        };
        let mut line = format!("{uuid}  {kind:8}  {name:32}  ");
        if let Some(source) = &asset.source {
            line += &format!("{}, {}", source.file, source.place_in_file());
        }
        line.trim_end().into()
    })?;
    let none = "The world has only the built-in assets: `jarvig import` adds more";
    out.note_if(assets.is_empty(), none)
}
