//! Which format a model's file has.

use std::path::Path;

use jarvig_protocol::decode_text_lossy;

use super::container::GLB_MAGIC;
use super::{Budget, check_encoding, read_regular};
use crate::find::{has_extension, has_unsupported_extension};
use crate::report::{Result, refuse};

pub const FBX_MAGIC: &[u8] = b"Kaydara FBX Binary  \0";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ModelKind {
    Gltf,
    Fbx,
    Obj,
}

/// A model's own file. Its start is looked at first, so that a large file of another kind is
/// refused without being read.
pub fn read_model_file(path: &Path, budget: &Budget) -> Result<(ModelKind, Vec<u8>)> {
    let kind = kind_of(path, &read_regular(path, 1024, &Budget::default())?)?;
    Ok((kind, read_regular(path, usize::MAX, budget)?))
}

/// The content decides where it can, since files are often misnamed.
fn kind_of(path: &Path, start: &[u8]) -> Result<ModelKind> {
    if start.is_empty() {
        refuse!("it is empty");
    }
    // In any encoding, JSON's first visible ASCII byte is its brace.
    let first = start.iter().find(|byte| byte.is_ascii_graphic());
    let text = decode_text_lossy(start).0;
    // ZBrush ends its files with a zero.
    let is_text = !text.trim_end_matches('\0').contains('\0') && first.is_some();
    let is_named = |extension| has_extension(path, &[extension]);

    if start.starts_with(FBX_MAGIC) || is_text && text.contains("FBXHeaderExtension:") {
        return Ok(ModelKind::Fbx);
    }
    if start.starts_with(GLB_MAGIC) {
        return Ok(ModelKind::Gltf);
    }
    if has_unsupported_extension(path) {
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        refuse!(".{extension} files are not read: export the model as glTF, FBX or OBJ");
    }
    if is_named("mtl") {
        refuse!("it holds the materials of an OBJ model: import the .obj file");
    }
    if first == Some(&b'{') {
        return Ok(ModelKind::Gltf);
    }
    if is_named("fbx") && FBX_MAGIC.starts_with(start) {
        refuse!("it is cut off within its header");
    }
    if is_named("fbx") || is_named("obj") {
        if start.trim_ascii().is_empty() || is_text {
            return Ok(if is_named("fbx") {
                ModelKind::Fbx
            } else {
                ModelKind::Obj
            });
        }
        if (start.iter()).all(|&byte| byte == 0 || byte >= b' ' || byte.is_ascii_whitespace())
            && first.is_some()
        {
            check_encoding(&text)?;
        }
        if is_named("obj") {
            refuse!("it is not text, as an OBJ model is: it may be a compiler's object file");
        }
        refuse!("it is neither binary nor ASCII FBX");
    }
    if first.is_none() && start.trim_ascii().len() < 8 {
        return Ok(ModelKind::Gltf);
    }
    refuse!(
        "it starts with neither a JSON object nor the GLB magic \"glTF\", and is not FBX or OBJ"
    )
}
