//! From a file's bytes to its JSON and, in a GLB, its binary chunk.

use jarvig_protocol::decode_text_lossy;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::schema::Root;
use super::{Extras, check_encoding};
use crate::report::{Result, Warnings, quoted, refuse};

pub const GLB_MAGIC: &[u8] = b"glTF";
/// The `asset.generator` of our own export.
pub const GENERATOR: &str = "JARVIG";

/// The content decides between the two forms, since files are often misnamed.
pub fn parse<'a>(bytes: &'a [u8], warnings: &mut Warnings) -> Result<(Root, Option<&'a [u8]>)> {
    let (json, bin) = match bytes.strip_prefix(GLB_MAGIC) {
        Some(rest) => split_glb(rest)?,
        None => (bytes, None),
    };
    // Exporters write names in legacy code pages, and pad the JSON chunk with zeros.
    let (text, is_malformed) = decode_text_lossy(json);
    if is_malformed {
        let cause = "it is not UTF-8, so some letters in names are replaced by \u{fffd}";
        warnings.add("the JSON", cause);
    }
    let text = text.trim_end_matches(['\0', ' ']);
    if text.trim_ascii_start().is_empty() {
        refuse!("it is empty");
    }
    check_encoding(text)?;
    let root: Root = serde_json::from_str(text).or_else(|_| {
        // Another version of glTF fails to parse too, and then the version is the cause.
        check_version(&parse_naming_place::<Header>(text)?.asset)?;
        parse_naming_place(text)
    })?;
    check_version(&root.asset)?;
    Ok((root, bin))
}

#[derive(Deserialize)]
struct Header {
    asset: Version,
}

/// The `asset` object.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Version {
    /// Whether the file is our export, or one that another program has made of that.
    #[serde(skip)]
    pub has_our_extras: bool,
    version: String,
    min_version: Option<String>,
    #[serde(default)]
    generator: Value,
    #[serde(default)]
    copyright: Value,
    #[serde(default)]
    pub extras: Extras,
}

impl Version {
    pub fn is_our_export(&self) -> bool {
        self.generator == GENERATOR
    }

    pub fn copyright(&self) -> &str {
        self.copyright.as_str().unwrap_or_default()
    }
}

/// Slower than plain parsing, so kept for files that are known to be faulty.
fn parse_naming_place<T: DeserializeOwned>(text: &str) -> Result<T> {
    let mut parser = serde_json::Deserializer::from_str(text);
    let parsed = match serde_path_to_error::deserialize(&mut parser) {
        Ok(parsed) => parsed,
        Err(error) if error.inner().is_data() => refuse!("it is not valid glTF: {error}"),
        Err(error) => refuse!("it is not valid JSON: {}", error.inner()),
    };
    match parser.end() {
        Ok(()) => Ok(parsed),
        Err(error) => refuse!("it is not valid JSON: {error}"),
    }
}

fn check_version(asset: &Version) -> Result<()> {
    if asset.version.split('.').next() != Some("2") {
        let version = quoted(&asset.version);
        refuse!("it is glTF version {version}, and only version 2 is supported");
    }
    if let Some(least) = asset.min_version.as_deref().filter(|&least| least != "2.0") {
        refuse!("its minVersion is {}, and 2.0 is supported", quoted(least));
    }
    Ok(())
}

/// Takes what follows the magic, and gives the JSON and BIN chunks.
fn split_glb(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    const HEADER_BYTES: usize = 12;
    let Some(([version, length], body)) = split_words(bytes) else {
        refuse!("the GLB header is truncated");
    };
    let version = u32::from_le_bytes(version);
    if version != 2 {
        refuse!("it is GLB version {version}, and only version 2 is supported");
    }
    let length = u32::from_le_bytes(length) as usize;
    let Some(mut rest) = body.get(..length.saturating_sub(HEADER_BYTES)) else {
        let found = body.len() + HEADER_BYTES;
        refuse!("it is truncated: the GLB header says {length} bytes, and there are {found}");
    };

    let (mut json, mut bin) = (None, None);
    while let Some(([length, kind], body)) = split_words(rest) {
        let length = u32::from_le_bytes(length) as usize;
        let Some((chunk, after)) = body.split_at_checked(length) else {
            let left = body.len();
            refuse!("a GLB chunk is truncated: it says {length} bytes, and {left} are left");
        };
        match &kind {
            b"JSON" => json = json.or(Some(chunk)),
            b"BIN\0" => bin = bin.or(Some(chunk)),
            _ => {}
        }
        rest = after;
    }
    match json {
        Some(json) => Ok((json, bin)),
        None => refuse!("the GLB has no JSON chunk in the {length} bytes that its header says"),
    }
}

fn split_words(bytes: &[u8]) -> Option<([[u8; 4]; 2], &[u8])> {
    let (first, rest) = bytes.split_first_chunk()?;
    let (second, rest) = rest.split_first_chunk()?;
    Some(([*first, *second], rest))
}
