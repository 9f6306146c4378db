//! `jarvig import`: each model's blobs, then its commands as one request.

use std::path::{Path, PathBuf};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use jarvig_interchange::{Placement, find_models, read_model};
use jarvig_link::{Link, LinkError};
use jarvig_protocol::{EntityUuid, Invite, printable};
use serde_json::json;

use super::output::{Output, complain};
use super::{Verdict, connect};

#[derive(clap::Args)]
pub struct Arguments {
    /// Models, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Add the meshes, materials and textures, and place nothing
    #[arg(long)]
    library: bool,
}

struct Imported {
    root: Option<EntityUuid>,
    warnings: Vec<String>,
}

pub fn run(invite: &Invite, arguments: &Arguments, out: &mut Output) -> Result<Verdict> {
    let placement = if arguments.library {
        Placement::Library
    } else {
        Placement::Scene
    };
    let mut link = connect(invite)?;
    let mut verdict = Verdict::Done;
    let files: Vec<_> = arguments
        .paths
        .iter()
        .flat_map(|path| models_at(path))
        .collect();
    for (index, (file, found)) in files.iter().enumerate() {
        let result = match found {
            Ok(()) => {
                let name = printable(&file.to_string_lossy()).into_owned();
                let bar = progress_bar(format!("[{}/{}] {name}", index + 1, files.len()));
                let result = import(&mut link, file, placement, &bar);
                bar.finish_and_clear();
                result?
            }
            Err(cause) => Err(cause.clone()),
        };
        if result.is_err() {
            verdict = Verdict::Refused;
        }
        report(&file.to_string_lossy(), result, out)?;
        out.flush()?;
    }
    Ok(verdict)
}

/// The models at `path`, or `path` and why it has none.
fn models_at(path: &Path) -> Vec<(PathBuf, Result<(), String>)> {
    match find_models(path) {
        Ok(models) if !models.is_empty() => models.into_iter().map(|it| (it, Ok(()))).collect(),
        Ok(_) => vec![(
            path.into(),
            Err("the folder holds no .gltf or .glb file".into()),
        )],
        Err(error) => vec![(path.into(), Err(error.to_string()))],
    }
}

/// The inner error is this file's alone; the outer one means that the server is gone.
fn import(
    link: &mut Link,
    file: &Path,
    placement: Placement,
    bar: &ProgressBar,
) -> Result<Result<Imported, String>, LinkError> {
    let mut model = match read_model(file, placement) {
        Ok(model) => model,
        Err(error) => return Ok(Err(error.to_string())),
    };
    bar.set_length(
        model
            .blobs
            .iter()
            .map(|(_, bytes)| bytes.len() as u64)
            .sum(),
    );
    match link
        .blobs()
        .upload(model.blobs, |bytes| bar.inc(bytes as u64))
    {
        Err(LinkError::Refused(refusal)) => return Ok(Err(refusal.to_string())),
        uploaded => uploaded?,
    }
    let label = format!(
        "Import {}",
        file.file_name().unwrap_or_default().to_string_lossy()
    );
    let answer = link.execute(&label, &model.commands)?;
    while link.poll().is_some() {}
    Ok(answer
        .map_err(|refusal| refusal.to_string())
        .map(|outcome| {
            model.warnings.extend(outcome.warnings);
            Imported {
                root: model.root,
                warnings: model.warnings,
            }
        }))
}

fn report(file: &str, result: Result<Imported, String>, out: &mut Output) -> std::io::Result<()> {
    match result {
        Ok(Imported { root, warnings }) if out.wants_json => {
            let root = root.map(|root| root.to_string());
            out.json(&json!({"ok": true, "file": file, "root": root, "warnings": warnings}))
        }
        Err(cause) if out.wants_json => {
            out.json(&json!({"ok": false, "file": file, "message": format!("{file}: {cause}")}))
        }
        Ok(Imported { root, warnings }) => {
            warnings
                .iter()
                .for_each(|it| complain(format_args!("{file}: warning: {it}")));
            let place = root.map_or("into the library".into(), |root| format!("as {root}"));
            out.line(format_args!("Imported {file} {place}"))
        }
        Err(cause) => {
            complain(format_args!("cannot import {file}: {cause}"));
            Ok(())
        }
    }
}

/// It shows only on a terminal.
fn progress_bar(message: String) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:24} {bytes:>10} / {total_bytes:10} {wide_msg}");
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::no_length()
        .with_style(style)
        .with_message(message);
    bar.tick();
    bar
}
