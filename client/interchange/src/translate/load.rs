//! Parsing with ufbx, within the budget, and its types as ours.

use std::borrow::Cow;

use glam::{DAffine3, DVec3};
use jarvig_protocol::{decode_text_lossy, limits};
use ufbx::{ErrorType, LoadOpts, SceneRoot, WarningType};

use super::Builder;
use crate::file::check_encoding;
use crate::report::{ImportError, Result, refuse};

impl Builder<'_> {
    /// ufbx opens no file: it is given no name, and `load_external_files` stays off.
    pub(super) fn load(&mut self, bytes: &[u8], options: LoadOpts<'_>) -> Result<SceneRoot> {
        // To ufbx, a limit of zero is none.
        let memory = usize::try_from(self.budget.unpackable().max(1)).unwrap_or(usize::MAX);
        let allocator = || ufbx::AllocatorOpts {
            memory_limit: memory,
            ..Default::default()
        };
        let options = LoadOpts {
            temp_allocator: allocator(),
            result_allocator: allocator(),
            ignore_animation: true,
            skip_mesh_parts: true,
            index_error_handling: ufbx::IndexErrorHandling::NoIndex,
            node_depth_limit: limits::HIERARCHY_DEPTH as u32,
            ..options
        };
        let scene = match ufbx::load_memory(bytes, options) {
            Ok(scene) => scene,
            Err(error) => match error.type_ {
                ErrorType::MemoryLimit | ErrorType::OutOfMemory => {
                    let limit = memory >> 20;
                    refuse!(limit: "the data unpacks past the limit of {limit} MiB for a model of this size")
                }
                ErrorType::NodeDepthLimit => {
                    let limit = limits::HIERARCHY_DEPTH;
                    refuse!(limit: "the hierarchy is deeper than the limit of {limit} levels")
                }
                ErrorType::TruncatedFile => refuse!("it is cut off"),
                ErrorType::Unknown => refuse!("it is damaged, and does not parse"),
                _ => refuse!("it does not parse: {}", error.description),
            },
        };
        for warning in &scene.metadata.warnings {
            match warning.type_ {
                // The reader of OBJ names those itself.
                WarningType::UnknownObjDirective | WarningType::DuplicateConnection => {}
                WarningType::BadUnicode => {
                    let cause =
                        "it is not UTF-8, so some letters in names are replaced by \u{fffd}";
                    self.warn("the file", cause);
                }
                _ => self.warn("the file", ImportError::new(&warning.description)),
            }
        }
        Ok(scene)
    }

    /// A text file as UTF-8, with lines that end in a line feed.
    pub(super) fn text<'b>(&mut self, bytes: &'b [u8], place: &str) -> Result<Cow<'b, str>> {
        let (mut text, is_malformed) = decode_text_lossy(bytes);
        let has_mark = matches!(bytes, [0xfe | 0xff, ..] | [0xef, 0xbb, 0xbf, ..]);
        if is_malformed && !has_mark {
            // That keeps different names different, and finds the files of western Windows.
            text = bytes.iter().map(|&byte| char::from(byte)).collect();
            self.warn(place, "it is not UTF-8, so its names are read as Latin-1");
        }
        check_encoding(&text)?;
        if !text.contains('\n') {
            text = text.replace('\r', "\n").into();
        }
        Ok(text)
    }
}

pub fn vector(v: ufbx::Vec3) -> DVec3 {
    DVec3::new(v.x, v.y, v.z)
}

pub fn affine(m: &ufbx::Matrix) -> DAffine3 {
    DAffine3::from_cols_array(&[
        m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22, m.m03, m.m13, m.m23,
    ])
}
