//! What a model's URIs may reach: their own data, and side files by relative path.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use base64::{Engine, alphabet};
use percent_encoding::percent_decode_str;

use super::search::Search;
use super::{Budget, Sandbox, read_regular};
use crate::find::has_extension;
use crate::names::model_name;
use crate::report::{At, Result, Warnings, quoted, refuse};

/// The file extensions that the glTF specification gives to buffers.
const BUFFER_EXTENSIONS: [&str; 3] = ["bin", "glbin", "glbuf"];

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

/// What a model says that a side file is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SideFileKind {
    /// Any bytes are a valid buffer, so the file's extension must confirm it.
    Buffer,
    /// Decoding it confirms it.
    Image,
    /// A TGA or BMP image. Its bytes say little, so the file's extension must confirm it.
    Bitmap,
}

/// Follows the URIs of one model.
pub struct Resolver<'a> {
    budget: &'a Budget,
    sandbox: Sandbox,
    search: Search,
    model_name: String,
    /// For each URI that names no file exactly, the file that was taken for it.
    substitutes: RefCell<BTreeMap<String, String>>,
}

impl<'a> Resolver<'a> {
    pub fn new(model: &Path, roots: &[PathBuf], budget: &'a Budget) -> Result<Self> {
        Ok(Self {
            budget,
            sandbox: Sandbox::around(model, roots)?,
            search: Search::new(&model_name(model)),
            model_name: model_name(model),
            substitutes: RefCell::default(),
        })
    }

    /// The model's file name without its extensions.
    pub fn model_name(&self) -> &str {
        &self.model_name
    }

    /// Warns of the files that were not where the model says.
    pub fn warn(&self, warnings: &mut Warnings) {
        for (uri, found) in self.substitutes.borrow().iter() {
            let cause = format!("{} is used in its place", quoted(found));
            warnings.add(quoted(uri), cause);
        }
    }

    /// The bytes of an MTL file, after the folder that its own paths start from: empty, or ending
    /// in `/`.
    pub fn fetch_materials(&self, uri: &str, most: usize) -> Result<(String, Vec<u8>)> {
        let read = |path: PathBuf| {
            if !has_extension(&path, &["mtl"]) {
                refuse!("it may be a private file, so it is not read: its name must end in .mtl");
            }
            let bytes = read_regular(&path, most + 1, self.budget)?;
            if bytes.len() > most {
                refuse!(limit: "it is larger than the limit of {} MiB", most >> 20);
            }
            let mut folder = self.sandbox.describe(&path);
            folder.truncate(folder.rfind('/').map_or(0, |at| at + 1));
            Ok((folder, bytes))
        };
        self.find(uri).and_then(read).at(quoted(uri))
    }

    /// What `parse` makes of the bytes that `uri` stands for. Of a file, no more than `most` are
    /// read, and any error names it.
    pub fn fetch<T>(
        &self,
        uri: &str,
        kind: SideFileKind,
        most: usize,
        parse: impl FnOnce(Vec<u8>) -> Result<T>,
    ) -> Result<T> {
        match uri.split_once(':') {
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case("data") => {
                parse(decode_data(rest)?)
            }
            _ => (self.locate(uri, kind))
                .and_then(|path| parse(read_regular(&path, most, self.budget)?))
                .at(quoted(uri)),
        }
    }

    fn locate(&self, uri: &str, kind: SideFileKind) -> Result<PathBuf> {
        let path = self.find(uri)?;
        if kind == SideFileKind::Buffer && path.is_file() && !self.is_named_as_a_buffer(&path) {
            refuse!(
                "it may be a private file, so it is not read: a buffer's name must end in .bin, \
                 .glbin or .glbuf, or beside the model be the model's own"
            );
        }
        if kind == SideFileKind::Bitmap && !has_extension(&path, &["tga", "bmp"]) {
            refuse!(
                "it may be a private file, so it is not read: its name must end in .tga or .bmp"
            );
        }
        Ok(path)
    }

    /// The file that `uri` names, or else the one that it most likely means.
    fn find(&self, uri: &str) -> Result<PathBuf> {
        let decoded = percent_decode_str(uri).decode_utf8_lossy();
        let resolve = |path: &str| self.sandbox.resolve(&relative(path)?);
        // Some exporters do not escape the names that they write, and a name may hold a `%`.
        let error = match resolve(&decoded).or_else(|error| resolve(uri).or(Err(error))) {
            Ok(path) => return Ok(path),
            Err(error) => error,
        };
        for spelling in [&decoded, uri] {
            let is_relative = relative(spelling).is_ok();
            if let Some(path) = self.search.find(&self.sandbox, spelling, is_relative)? {
                let found = self.sandbox.describe(&path);
                self.substitutes.borrow_mut().insert(uri.to_owned(), found);
                return Ok(path);
            }
        }
        Err(error)
    }

    fn is_named_as_a_buffer(&self, path: &Path) -> bool {
        has_extension(path, &BUFFER_EXTENSIONS)
            || self.sandbox.is_in_own_folder(path) && model_name(path) == self.model_name
    }
}

fn decode_data(uri: &str) -> Result<Vec<u8>> {
    let Some((media_type, data)) = uri.split_once(',') else {
        refuse!("its data URI has no comma");
    };
    let mut bytes: Vec<u8> = percent_decode_str(data).collect();
    if !media_type.to_ascii_lowercase().ends_with(";base64") {
        return Ok(bytes);
    }
    bytes.retain(|byte| !byte.is_ascii_whitespace());
    (BASE64.decode(bytes)).or_else(|error| refuse!("its data URI is not valid base64: {error}"))
}

fn relative(path: &str) -> Result<String> {
    let path = path.replace('\\', "/");
    // A colon in the first segment marks a scheme or a drive.
    let first = path.split('/').next().unwrap_or_default();
    if first.is_empty() || first.contains(':') {
        refuse!(
            "only relative paths and data URIs are followed, and no file of its name is near the model"
        );
    }
    Ok(path)
}
