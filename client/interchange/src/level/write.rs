//! From a world's content to level text. Equal content gives equal bytes.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use jarvig_protocol::components::{Described, Material};
use jarvig_protocol::json::first_release;
use jarvig_protocol::json::{components_to_stored_json, instance_to_json, value_to_json};
use jarvig_protocol::{
    Asset, AssetContent, AssetSource, Content, EntityDetails, FieldInfo, MinFilter, TypeRegistry,
    limits,
};
use serde_json::{Value, json};

use super::instances::unusual_order;
use super::{
    BLOB_FOLDER, FILTERS, FORMAT, INSTANCE_KEY, MIN_FILTERS, VERSION, WRAPS, read_level_blob,
};
use crate::format::check_overwrite;
use crate::json::comma;
use crate::lookup;
use crate::save::{CancelCheck, Fetch, folder_of, save};
use crate::types::write_definitions;

/// Writes the blobs that the folder beside `path` lacks, and then the text. If that fails,
/// the files that it has added are removed again. Nothing else is ever deleted.
pub fn write_level(
    path: &Path,
    content: &Content,
    types: &TypeRegistry,
    fetch: Fetch<'_>,
    check_cancelled: CancelCheck<'_>,
) -> io::Result<()> {
    check_overwrite(path, FORMAT)?;
    let mut added = Vec::new();
    let written =
        write_blobs(path, content, fetch, check_cancelled, &mut added).and_then(|are_plain| {
            save(path, check_cancelled, |out| {
                write_text(out, content, types, are_plain)
            })
        });
    if written.is_err() {
        for path in added.iter().rev() {
            fs::remove_file(path).or_else(|_| fs::remove_dir(path)).ok();
        }
    }
    written
}

/// Lists in `added` the files and the folder that were not there before. The folder may be a link
/// to anywhere, so nothing in it is touched but what has the name of one of these blobs.
/// Returns whether version 1 has the formats of them all.
fn write_blobs(
    level: &Path,
    content: &Content,
    fetch: Fetch<'_>,
    check_cancelled: CancelCheck<'_>,
    added: &mut Vec<PathBuf>,
) -> io::Result<bool> {
    let hashes: BTreeSet<_> = content.assets.iter().filter_map(crate::blob_of).collect();
    if hashes.is_empty() {
        return Ok(true);
    }
    let failed = |cause: &dyn Display| match check_cancelled() {
        Ok(()) => io::Error::other(format!("{BLOB_FOLDER}: {cause}")),
        Err(stop) => stop,
    };
    let folder = folder_of(level).join(BLOB_FOLDER);
    match fs::create_dir(&folder) {
        Ok(()) => added.push(folder.clone()),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
        Err(error) => return Err(failed(&error)),
    }
    let mut are_plain = true;
    for hash in hashes {
        check_cancelled()?;
        if let Ok(bytes) = read_level_blob(level, hash) {
            are_plain &= first_release::knows_blob(&bytes);
            continue;
        }
        let (bytes, file) = (fetch(hash)?, folder.join(hash.to_string()));
        are_plain &= first_release::knows_blob(&bytes);
        // A link of that name would lead the write to a file that is not ours.
        if file.is_symlink() {
            fs::remove_file(&file).map_err(|error| failed(&error))?;
        } else if !file.exists() {
            added.push(file.clone());
        }
        save(&file, check_cancelled, |out| out.write_all(&bytes))
            .map_err(|error| failed(&error))?;
    }
    Ok(are_plain)
}

fn write_text(
    out: &mut impl Write,
    content: &Content,
    types: &TypeRegistry,
    has_plain_blobs: bool,
) -> io::Result<()> {
    let assets = content.assets.iter().filter_map(|item| asset(types, item));
    let entities = content
        .entities
        .iter()
        .filter(|item| !item.is_part())
        .map(|item| entity(types, item));
    writeln!(out, "{{\n  \"format\": \"{FORMAT}\",")?;
    let has_types = content.types().next().is_some();
    let fits_version_1 = |asset: &Asset| {
        first_release::knows_content(&asset.content)
            && asset.folder.is_empty()
            && asset.needs().into_iter().all(first_release::knows_asset)
            && (asset.source.iter()).all(|from| from.place.len() <= limits::NAME_BYTES)
    };
    let is_plain = has_plain_blobs
        && content.assets.iter().all(fits_version_1)
        && (content
            .entities
            .iter()
            .flat_map(|entity| &entity.components))
        .all(first_release::knows_component);
    writeln!(
        out,
        "  \"version\": {},",
        if is_plain { 1 } else { VERSION }
    )?;
    if has_types {
        write_definitions(out, content.types())?;
        writeln!(out, ",")?;
    }
    write_list(out, "assets", assets)?;
    writeln!(out, ",")?;
    write_list(out, "entities", entities)?;
    let order = if is_plain {
        Vec::new()
    } else {
        unusual_order(&content.entities)
    };
    if !order.is_empty() {
        write!(out, ",\n  \"order\": [")?;
        for (index, uuid) in order.iter().enumerate() {
            write!(out, "{}\n    \"{uuid}\"", comma(index))?;
        }
        write!(out, "\n  ]")?;
    }
    writeln!(out, "\n}}")
}

/// An object whose first line holds `head`, and whose last key has a line for each of its own.
/// So edits to neighbouring entities never touch neighbouring lines, and merge cleanly.
struct Item<'a> {
    head: Value,
    key: &'static str,
    /// Made as they are written, since all of a prefab's would take ten times its text's memory.
    lines: Box<dyn Iterator<Item = (String, Value)> + 'a>,
}

impl Item<'_> {
    fn new(head: Value, key: &'static str, mut body: Value) -> Self {
        let lines = body.as_object_mut().map(std::mem::take).unwrap_or_default();
        let lines = Box::new(lines.into_iter());
        Self { head, key, lines }
    }
}

fn write_list<'a>(
    out: &mut impl Write,
    name: &str,
    items: impl Iterator<Item = Item<'a>>,
) -> io::Result<()> {
    write!(out, "  \"{name}\": [")?;
    for (index, Item { head, key, lines }) in items.enumerate() {
        let head = serde_json::to_vec(&head)?;
        write!(out, "{}\n    ", comma(index))?;
        out.write_all(&head[..head.len() - 1])?;
        write!(out, ",\"{key}\":{{")?;
        for (index, (name, value)) in lines.enumerate() {
            write!(out, "{}\n      ", comma(index))?;
            serde_json::to_writer(&mut *out, &name)?;
            out.write_all(b": ")?;
            write_fields(out, &name, &value)?;
        }
        out.write_all(b"\n    }}")?;
    }
    write!(out, "\n  ]")
}

/// On one line, but for the tiles of a terrain's planes and an instance's overrides, which come last
/// and have a line each. So strokes in different places merge cleanly too, as do overrides.
fn write_fields(out: &mut impl Write, name: &str, fields: &Value) -> io::Result<()> {
    if !matches!(name, "Terrain" | INSTANCE_KEY) || !fields.is_object() {
        return Ok(serde_json::to_writer(out, fields)?);
    }
    let (mut short, mut long) = (Vec::new(), Vec::new());
    for (field, value) in fields.as_object().into_iter().flatten() {
        let entry = |(key, value): (&String, &Value)| format!("{}: {value}", json!(key));
        let (lines, [open, close]): (Vec<_>, _) = match (name, field.as_str(), value) {
            ("Terrain", _, Value::Object(tiles)) => (tiles.iter().map(entry).collect(), ['{', '}']),
            (INSTANCE_KEY, "overrides", Value::Array(overrides)) => {
                (overrides.iter().map(Value::to_string).collect(), ['[', ']'])
            }
            _ => {
                short.push(format!("{}:{value}", json!(field)));
                continue;
            }
        };
        let lines = Vec::from_iter(lines.iter().map(|line| format!("\n        {line}"))).join(",");
        long.push(format!("{}:{open}{lines}\n      {close}", json!(field)));
    }
    short.append(&mut long);
    write!(out, "{{{}}}", short.join(","))
}

fn entity(types: &TypeRegistry, entity: &EntityDetails) -> Item<'static> {
    let (uuid, parent) = (entity.uuid.to_string(), parent(entity));
    let head = json!({"uuid": uuid, "name": entity.name, "parent": parent});
    Item::new(head, "components", components(types, entity))
}

/// A prefab's node, by its source.
fn node(types: &TypeRegistry, node: &EntityDetails) -> (String, Value) {
    let mut fields = json!({"name": node.name, "parent": parent(node)});
    fields["components"] = components(types, node);
    (node.uuid.to_string(), fields)
}

fn parent(entity: &EntityDetails) -> Option<String> {
    entity.parent.as_ref().map(ToString::to_string)
}

fn components(types: &TypeRegistry, entity: &EntityDetails) -> Value {
    let mut body = components_to_stored_json(types, &entity.components);
    if let Some(instance) = entity.instance() {
        // The others are its prefab's, or overrides.
        let own = ["Transform", "Layer"].into_iter();
        body = own
            .filter_map(|name| Some((name, body.get(name)?.clone())))
            .chain([(INSTANCE_KEY, instance_to_json(types, entity.uuid, instance))])
            .collect();
    }
    body
}

fn asset<'a>(types: &'a TypeRegistry, asset: &'a Asset) -> Option<Item<'a>> {
    let mut head = json!({"uuid": asset.uuid.to_string(), "name": asset.name});
    if !asset.folder.is_empty() {
        head["folder"] = json!(asset.folder);
    }
    let source = |from: &AssetSource| json!({"file": from.file, "place": from.place});
    head["source"] = asset.source.as_ref().map(source).into();
    let (key, body) = match &asset.content {
        AssetContent::Mesh { blob, materials } => {
            let materials: Value = materials.iter().map(ToString::to_string).collect();
            let body = json!({"blob": blob.to_string(), "materials": materials});
            ("mesh", body)
        }
        AssetContent::Texture { blob, sampler } => {
            let mut body = json!({
                "blob": blob.to_string(),
                "wrap_u": lookup::code(&WRAPS, sampler.wrap_u),
                "wrap_v": lookup::code(&WRAPS, sampler.wrap_v),
                "magnify": lookup::code(&FILTERS, sampler.magnify),
            });
            if sampler.minify != MinFilter::default() {
                body["minify"] = lookup::code(&MIN_FILTERS, sampler.minify).into();
            }
            ("texture", body)
        }
        AssetContent::Type(_) => return None,
        AssetContent::Layer(flags) => ("layer", json!(flags)),
        AssetContent::Prefab(prefab) => {
            let (key, lines) = (
                "prefab",
                Box::new(prefab.nodes.iter().map(|it| node(types, it))),
            );
            return Some(Item { head, key, lines });
        }
        AssetContent::Material(fields) => {
            let field =
                |info: &FieldInfo| (info.name.clone(), value_to_json(info.value_in(fields)));
            let material = types.get(Material::TYPE);
            let infos = material.into_iter().flat_map(|info| &info.fields);
            // Few materials have the later fields, and texts from before those stay as they are.
            let is_written = |info: &&FieldInfo| {
                first_release::has_field(Material::TYPE, info.id)
                    || *info.value_in(fields) != info.default
            };
            ("material", infos.filter(is_written).map(field).collect())
        }
    };
    Some(Item::new(head, key, body))
}
