//! `jarvig types`: lists the types, or saves or loads the world's own.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jarvig_interchange::{read_types, write_types};
use jarvig_link::Link;
use jarvig_protocol::TypeRegistry;
use jarvig_protocol::json::{types_to_json, value_to_json};
use serde_json::json;

use super::inspect::plain;
use super::output::Output;
use super::requests::print_answer;

#[derive(clap::Args)]
pub struct Arguments {
    /// Write the world's own types to a file
    #[arg(long, value_name = "F.json", conflicts_with = "load")]
    save: Option<PathBuf>,
    /// Make or revise the types of a JSON or FGD file, as one step that can be undone
    #[arg(long, value_name = "F")]
    load: Option<PathBuf>,
}

pub fn run(link: &mut Link, arguments: Arguments, out: &mut Output) -> Result<()> {
    match (arguments.save, arguments.load) {
        (Some(path), _) => save(link.replica().types(), &path, out),
        (_, Some(path)) => load(link, &path, out),
        (None, None) => list(link.replica().types(), out),
    }
}

fn save(types: &TypeRegistry, path: &Path, out: &mut Output) -> Result<()> {
    let (count, name) = (types.custom().len(), path.display());
    write_types(path, types).with_context(|| format!("cannot write {name}"))?;
    let noun = if count == 1 { "type" } else { "types" };
    out.either(
        json!({"ok": true, "types": count}),
        format_args!("Saved {count} {noun} to {name}"),
    )
}

fn load(link: &mut Link, path: &Path, out: &mut Output) -> Result<()> {
    let name = path.display();
    let file =
        read_types(path, link.replica().types()).with_context(|| format!("cannot load {name}"))?;
    let mut answer = link.execute(&file.label, &file.commands)?;
    if let Ok(outcome) = &mut answer {
        outcome.warnings.extend(file.warnings);
    }
    print_answer(answer, out, |outcome| match outcome.changed {
        true => format!(
            "Loaded the types of {name}, as revision {}",
            outcome.revision
        ),
        false => format!("The world has the types of {name} already"),
    })
}

fn list(types: &TypeRegistry, out: &mut Output) -> Result<()> {
    if out.wants_json {
        return out.json(&types_to_json(types));
    }
    let built_in = types.types.iter().filter(|info| !info.id.is_custom());
    for info in built_in.chain(types.custom()) {
        let kind = match info.is_component {
            true if info.id.is_custom() => " (this world's own)",
            true => "",
            false => " (an asset, not a component)",
        };
        out.line(format_args!("{}{kind}", info.name))?;
        for field in &info.fields {
            let default = format!("{} {}", plain(&value_to_json(&field.default)), field.unit);
            let (name, description) = (&field.name, &field.description);
            out.line(format!("  {name:26} {default:20} {description}").trim_end())?;
        }
    }
    out.line(format_args!("Reserved: {}", types.reserved.join(", ")))
}
