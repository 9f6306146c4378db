//! `jarvig import`, `export`, `load` and `assets`.

use std::cell::{Cell, OnceCell};
use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use clap::builder::{PathBufValueParser, TypedValueParser};
use indicatif::{ProgressBar, ProgressStyle};
use jarvig_interchange::{HeightmapScale, place_in_file};
use jarvig_link::Link;
use jarvig_protocol::wire::Query;
use jarvig_protocol::{Asset, printable};
use serde_json::json;

use super::output::{Output, print_error};
use super::{Completion, interrupt};
use jarvig_files::{
    self as files, Effect, Exported, Format, ImportOptions, Imported, Place, Progress, ReimportMode,
};

#[derive(clap::Args)]
pub struct ImportArguments {
    /// Models, folders to search for them, or 16-bit PNG heightmaps
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Add or update the meshes, materials and textures, and place nothing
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
    /// For a heightmap, the metres between two pixels [default: 1]
    #[arg(long, value_name = "METRES")]
    spacing: Option<f64>,
    /// For a heightmap, the metres from black up to white [default: an eighth of its size]
    #[arg(long, value_name = "METRES")]
    height: Option<f64>,
}

fn folder(path: PathBuf) -> Result<PathBuf, &'static str> {
    path.is_dir().then_some(path).ok_or("it is not a folder")
}

/// Reports a cancellation as an interrupt, since only a signal cancels a command.
fn explain(error: files::Error, consequence: &str) -> anyhow::Error {
    match error {
        files::Error::Cancelled => anyhow!("interrupted, so {consequence}"),
        other => other.into(),
    }
}

pub fn import(
    link: &mut Link,
    arguments: &ImportArguments,
    out: &mut Output,
) -> Result<Completion> {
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
    let (bar, mut completion) = (Bar::new(), Completion::Done);
    let (unwritten, count) = (OnceCell::new(), Cell::new(None));
    let watch = |progress: Progress<'_>| {
        count.set(Some(progress.count));
        match unwritten.get() {
            Some(_) => ControlFlow::Break(()),
            None => bar.show(progress),
        }
    };
    let (mut landed, mut last) = (0, None);
    let ImportArguments {
        spacing, height, ..
    } = *arguments;
    let options = ImportOptions {
        place,
        versions,
        heightmap_scale: HeightmapScale { spacing, height },
        roots: arguments.roots.clone(),
    };
    let ended = files::import(link, &arguments.paths, options, watch, |file, result| {
        match result {
            Ok(_) => (landed, last) = (landed + 1, Some(file.to_owned())),
            Err(_) => completion = Completion::Refused,
        }
        let print = || report(&file.to_string_lossy(), result, out).and_then(|()| out.flush());
        if let Err(error) = bar.0.suspend(print) {
            unwritten.get_or_init(|| error);
        }
    });
    drop(bar);
    if let Some(count) = count
        .get()
        .filter(|_| ended.is_err() || unwritten.get().is_some())
    {
        let last = last.map(|it| format!(", the last of them {}", it.display()));
        let doubt = match ended {
            Err(files::Error::Link(_)) => "; the next may have landed too",
            _ => "",
        };
        let last = last.unwrap_or_default();
        print_error(format_args!(
            "{landed} of {count} files landed{last}{doubt}"
        ));
    }
    unwritten.into_inner().map_or(Ok(()), Err)?;
    ended.map_err(|error| explain(error, "the rest are not imported"))?;
    Ok(completion)
}

fn report(file: &str, result: Result<Imported, String>, out: &mut Output) -> io::Result<()> {
    let Imported {
        root,
        placed,
        effect,
        warnings,
    } = match result {
        Ok(imported) => imported,
        Err(cause) if out.wants_json => {
            return out
                .json(&json!({"ok": false, "file": file, "message": format!("{file}: {cause}")}));
        }
        Err(cause) => {
            print_error(format_args!("cannot import {file}: {cause}"));
            return Ok(());
        }
    };
    let (assets, verb) = match effect {
        Effect::Added => ("added", "Imported"),
        Effect::Updated => ("updated", "Updated"),
        Effect::Unchanged if placed => ("unchanged", "Placed"),
        Effect::Unchanged => ("unchanged", "No asset changed in"),
    };
    if out.wants_json {
        let root = root.map(|root| root.to_string());
        return out.json(&json!({
            "ok": true, "file": file, "root": root, "warnings": warnings, "assets": assets, "placed": placed,
        }));
    }
    for warning in warnings {
        print_error(format_args!("{file}: warning: {warning}"));
    }
    match root {
        Some(root) if placed => out.line(format_args!("{verb} {file} as {root}")),
        Some(root) => out.line(format_args!(
            "{verb} {file}, which is in the world as {root}; --copy places another"
        )),
        None if effect == Effect::Added => out.line(format_args!("{verb} {file} into the library")),
        None => out.line(format_args!("{verb} {file}")),
    }
}

/// A file name whose extension is no known format is a usage error.
pub fn export_path(path: PathBuf) -> Result<PathBuf, &'static str> {
    Format::of(&path).map(|_| path)
}

pub fn export(link: &mut Link, path: &Path, out: &mut Output) -> Result<()> {
    let (bar, file) = (Bar::new(), path.to_string_lossy());
    // Until something is written, a signal may as well end the process.
    let catching = OnceCell::new();
    let exported = files::export(link, path, |progress| {
        if progress.stage == files::Stage::Writing
            && catching.get_or_init(interrupt::catch).is_err()
        {
            return ControlFlow::Break(());
        }
        bar.show(progress)
    });
    drop(bar);
    catching.into_inner().transpose()?;
    let exported = exported.map_err(|error| explain(error, "nothing is written"));
    let Exported {
        revision,
        entities,
        assets,
    } = exported.with_context(|| format!("cannot export {file}"))?;
    Ok(match out.wants_json {
        true => out.json(&json!({"ok": true, "file": file, "revision": revision, "entities": entities, "assets": assets})),
        false => out.line(format_args!("Wrote {file}: the world at revision {revision}")),
    }?)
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
        return Ok(out.json(&result)?);
    }
    for warning in warnings {
        print_error(format_args!("{file}: warning: {warning}"));
    }
    Ok(match changed {
        true => out.line(format_args!("Loaded {file} as revision {revision}")),
        false => out.line(format_args!("The world is the same as {file} already")),
    }?)
}

pub fn assets(link: &mut Link, out: &mut Output) -> Result<()> {
    let mut assets = link.content(Query::Assets)?.assets;
    assets.sort_by_cached_key(|it| (it.content.kind() as u8, it.name.to_lowercase(), it.uuid));
    if out.wants_json {
        out.json_array(assets.iter().map(|asset| {
            let source = asset.source.as_ref();
            json!({
                "uuid": asset.uuid.to_string(),
                "kind": asset.content.kind().to_string(),
                "name": asset.name,
                "source": source.map(|it| json!({"file": it.file, "place": place_in_file(it)})),
            })
        }))?;
        return Ok(out.json_piece('\n')?);
    }
    if assets.is_empty() {
        out.line("The world has only the built-in assets: `jarvig import` adds more")?;
    }
    for Asset {
        uuid,
        name,
        source,
        content,
    } in assets
    {
        let source = source.map(|it| format!("{}, {}", it.file, place_in_file(&it)));
        let (kind, source) = (content.kind().to_string(), source.unwrap_or_default());
        out.line(format!("{uuid}  {kind:8}  {name:32}  {source}").trim_end())?;
    }
    Ok(())
}

/// A progress bar. It shows only on a terminal, and is cleared at the end.
struct Bar(ProgressBar);

impl Bar {
    fn new() -> Self {
        let style = ProgressStyle::with_template("{spinner} {bar:24} {wide_msg}");
        let bar =
            ProgressBar::new(1).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Self(bar)
    }

    /// Ends the work once it is interrupted.
    fn show(&self, progress: Progress<'_>) -> ControlFlow<()> {
        const STEPS: u64 = 1000;
        let Progress {
            file,
            index,
            count,
            stage,
            done,
            total,
        } = progress;
        self.0.set_length(count as u64 * STEPS);
        if total > 0 || stage == files::Stage::Reading {
            self.0
                .set_position(index as u64 * STEPS + done * STEPS / total.max(1));
        }
        let file = file.to_string_lossy();
        self.0.set_message(format!(
            "[{}/{count}] {stage} {}",
            index + 1,
            printable(&file)
        ));
        interrupt::control_flow()
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
