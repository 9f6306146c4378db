//! Files of custom types: our own JSON, which lives in a game's repository, and FGD.

mod fgd;

use std::io::{self, Write};
use std::path::Path;

use jarvig_protocol::json::{define_types, definition_to_json};
use jarvig_protocol::{Command, TypeInfo, TypeRegistry, limits};
use serde::Deserialize;
use serde_json::Value;

pub use self::fgd::parse_fgd;
use crate::file::{Budget, read_regular};
use crate::format::{TYPES as FORMAT, check_overwrite};
use crate::json::{Unique, comma, decode, unreadable};
use crate::report::{ImportError, Result, refuse};
use crate::save::save;

const VERSION: u64 = 1;
/// Definitions take about twice the room as text.
const FILE_BYTES: usize = 4 * limits::TYPES_BYTES;

/// A file of types, ready to send as one request.
#[derive(Clone, Debug)]
pub struct TypesFile {
    /// What history calls the step.
    pub label: String,
    /// Makes or revises each type.
    pub commands: Vec<Command>,
    /// What was left out or changed, and which of the world's types the file lacks.
    pub warnings: Vec<String>,
}

/// Reads a `.fgd` file, or any other as JSON. `types` are the world's, which it revises. Those that
/// the file lacks stay.
pub fn read_types(path: &Path, types: &TypeRegistry) -> Result<TypesFile> {
    let read = |path: &Path| read_regular(path, FILE_BYTES, &Budget::default());
    let (given, mut warnings) = match is_fgd(path) {
        true => parse_fgd(&read(path)?, &mut |name| read(&path.with_file_name(name)))?,
        false => (parse_types(&read(path)?)?, Vec::new()),
    };
    let commands =
        define_types(types, &given).map_err(|refusal| ImportError::new(refusal.message))?;
    let is_defined = |info: &TypeInfo| {
        (commands.iter())
            .any(|command| matches!(command, Command::DefineType { new, .. } if new.id == info.id))
    };
    let others: Vec<&str> = (types.custom().into_iter().filter(|info| !is_defined(info)))
        .map(|info| &*info.name)
        .collect();
    if !others.is_empty() {
        let more = if others.len() > 8 { " and more" } else { "" };
        let names = others[..others.len().min(8)].join(", ");
        warnings.push(format!(
            "the file lacks these types, which stay as they are: {names}{more}"
        ));
    }
    let name = path.file_name().unwrap_or_default().display();
    Ok(TypesFile {
        label: format!("Load the types of {name}"),
        commands,
        warnings,
    })
}

fn is_fgd(path: &Path) -> bool {
    (path.extension()).is_some_and(|ending| ending.eq_ignore_ascii_case("fgd"))
}

/// The definitions in a JSON file's bytes.
pub fn parse_types(bytes: &[u8]) -> Result<Vec<Value>> {
    #[derive(Deserialize)]
    #[serde(expecting = "an object with \"types\"")]
    struct File {
        format: Option<String>,
        version: Option<f64>,
        types: Vec<Unique<Value>>,
    }

    let text = &*decode(bytes)?;
    let types = match text.trim_ascii_start().chars().next() {
        None => refuse!("it is empty"),
        Some('[') => serde_json::from_str(text).or_else(|error| unreadable(text, &error))?,
        Some(_) => {
            let file: File =
                serde_json::from_str(text).or_else(|error| unreadable(text, &error))?;
            if file.format.as_deref() == Some(FORMAT) && file.version > Some(VERSION as f64) {
                refuse!("it is of a later version than {VERSION}: use a newer JARVIG");
            }
            file.types
        }
    };
    Ok(Vec::into_iter(types).map(Value::from).collect())
}

/// Writes the custom types. Equal types give equal bytes.
pub fn write_types(path: &Path, types: &TypeRegistry) -> io::Result<()> {
    if is_fgd(path) {
        return Err(io::Error::other(
            "types are saved as JSON, not FGD: end the name in .json",
        ));
    }
    check_overwrite(path, FORMAT)?;
    save(path, &|| Ok(()), |out| {
        writeln!(
            out,
            "{{\n  \"format\": \"{FORMAT}\",\n  \"version\": {VERSION},"
        )?;
        write_definitions(out, types.custom().into_iter())?;
        writeln!(out, "\n}}")
    })
}

/// The key `types`, by name, with a line for each field.
pub(crate) fn write_definitions<'a>(
    out: &mut impl Write,
    types: impl Iterator<Item = &'a TypeInfo>,
) -> io::Result<()> {
    let mut types: Vec<_> = types.collect();
    types.sort_by_key(|info| &info.name);
    write!(out, "  \"types\": [")?;
    for (index, info) in types.into_iter().enumerate() {
        let mut head = definition_to_json(info);
        let fields = std::mem::replace(&mut head["fields"], Value::Array(Vec::new()));
        write!(
            out,
            "{}\n    {}",
            comma(index),
            head.to_string().trim_end_matches("]}")
        )?;
        for (index, field) in fields.as_array().into_iter().flatten().enumerate() {
            write!(out, "{}\n      {field}", comma(index))?;
        }
        write!(out, "\n    ]}}")?;
    }
    write!(out, "\n  ]")
}
