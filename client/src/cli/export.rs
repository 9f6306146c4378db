//! `jarvig export`.

use std::cell::OnceCell;
use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::builder::{PathBufValueParser, TypedValueParser};
use jarvig_files::{self as files, ExportOptions, Exported, Format, Phase, Progress};
use jarvig_interchange::{CollisionFormat, GlbOptions, Scope};
use jarvig_link::Link;
use jarvig_protocol::EntityUuid;
use serde_json::json;

use super::interrupt;
use super::output::{Output, print_each, print_error};
use super::progress::{Bar, explain};

#[derive(clap::Args)]
pub struct Arguments {
    /// The file to write; level text keeps its assets in jarvig-assets, beside it
    #[arg(value_parser = PathBufValueParser::new().try_map(known_format))]
    file: PathBuf,
    /// Put only this entity and its descendants in the model; may be repeated
    #[arg(long = "entity", value_name = "UUID")]
    entities: Vec<EntityUuid>,
    /// Put only this layer in the model, even one that is not exported; may be repeated
    #[arg(long = "layer", value_name = "NAME")]
    layers: Vec<String>,
    /// How the model says what is solid
    #[arg(long, value_enum, default_value_t, value_name = "FORMAT")]
    collision: Collision,
    /// Join the meshes that carry no game data, with one primitive for each material
    #[arg(long)]
    merge: bool,
    /// Keep running, and write the file again whenever the world has changed
    #[arg(long)]
    watch: bool,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Collision {
    /// OMI_physics_body and OMI_physics_shape, which Godot reads
    #[default]
    Omi,
    /// Convex meshes named UCX_…, which Unreal reads
    Ucx,
    /// Only each Collider's fields, in extras
    None,
}

/// A file name whose extension is no known format is a usage error.
fn known_format(path: PathBuf) -> Result<PathBuf, &'static str> {
    Format::of(&path).map(|_| path)
}

pub fn run(link: &mut Link, arguments: Arguments, out: &mut Output) -> Result<()> {
    let Arguments {
        file: path,
        entities,
        layers,
        ..
    } = arguments;
    let collision = match arguments.collision {
        Collision::Omi => CollisionFormat::Omi,
        Collision::Ucx => CollisionFormat::Ucx,
        Collision::None => CollisionFormat::None,
    };
    let options = ExportOptions {
        scope: Scope { layers, entities },
        glb: GlbOptions {
            collision,
            merges_static: arguments.merge,
        },
    };
    let (bar, file) = (Bar::new(), path.to_string_lossy());
    let (catching, unwritten) = (OnceCell::new(), OnceCell::new());
    let watch = |progress: Progress<'_>| {
        // Until something is written, a signal may as well end the process.
        let is_writing = progress.phase == Phase::Writing;
        let cannot_catch = is_writing && catching.get_or_init(interrupt::catch).is_err();
        match cannot_catch || unwritten.get().is_some() {
            true => ControlFlow::Break(()),
            false => bar.show(progress),
        }
    };
    let mut shown_warnings = Vec::new();
    let mut tell = |result| {
        let print = || report(&file, result, &mut shown_warnings, out).and_then(|()| out.flush());
        if let Err(error) = bar.suspend(print) {
            unwritten.get_or_init(|| error);
        }
    };
    let ended = match arguments.watch {
        false => files::export(link, &path, &options, watch).map(|it| tell(Ok(it))),
        true => match files::export_on_change(link, &path, &options, watch, tell) {
            Err(files::Error::Cancelled) => Ok(()),
            Err(error) => Err(error),
        },
    };
    drop(bar);
    catching.into_inner().transpose()?;
    unwritten.into_inner().map_or(Ok(()), Err)?;
    let ended = ended.map_err(|error| explain(error, "nothing is written"));
    ended.with_context(|| format!("cannot export {file}"))
}

/// As text, a warning that the last file had too is not repeated.
fn report(
    file: &str,
    result: Result<Exported, String>,
    shown_warnings: &mut Vec<String>,
    out: &mut Output,
) -> Result<()> {
    let Exported {
        revision,
        entities,
        assets,
        warnings,
    } = match result {
        Ok(exported) => exported,
        Err(cause) if out.wants_json => {
            return out
                .json(&json!({"ok": false, "file": file, "message": format!("{file}: {cause}")}));
        }
        Err(cause) => {
            print_error(format_args!("cannot export {file}: {cause}; trying again"));
            return Ok(());
        }
    };
    if !out.wants_json {
        let shown = std::mem::replace(shown_warnings, warnings.clone());
        let new = warnings.iter().filter(|warning| !shown.contains(warning));
        print_each(&format!("{file}: warning"), &Vec::from_iter(new.cloned()));
    }
    out.either(
        json!({
            "ok": true, "file": file, "revision": revision, "entities": entities, "assets": assets,
            "warnings": warnings,
        }),
        format_args!("Wrote {file}: the world at revision {revision}"),
    )
}
