//! What is to be done with which files, and the state of the dialog that asks.

use std::path::PathBuf;

use jarvig_files::{ExportOptions, Format, HeightmapScale, ImageUse, ObjSpace};
use jarvig_platform::files::{exists, home_folder, is_file};

use super::export_form::ExportForm;
use crate::framework::Context;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileOperation {
    /// Without `place`, the assets only join the library.
    Import {
        place: bool,
        images: Option<ImageUse>,
    },
    Export,
    Load,
    LoadTypes,
    SaveTypes,
}

impl FileOperation {
    pub const IMPORT: Self = Self::Import {
        place: true,
        images: None,
    };

    /// Whether it writes a file, and leaves the world as it is.
    pub fn writes(self) -> bool {
        matches!(self, Self::Export | Self::SaveTypes)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct FileJob {
    pub operation: FileOperation,
    /// Only an import has several.
    pub paths: Vec<PathBuf>,
    pub obj_space: ObjSpace,
    pub heightmap_scale: HeightmapScale,
    pub export: ExportOptions,
    /// Whether an import or an export is done again on each change.
    pub watches: bool,
}

impl FileJob {
    pub fn new(operation: FileOperation, paths: Vec<PathBuf>) -> Self {
        let (obj_space, heightmap_scale, export, watches) = Default::default();
        Self {
            operation,
            paths,
            obj_space,
            heightmap_scale,
            export,
            watches,
        }
    }
}

/// The question which file.
#[derive(Clone, Debug, PartialEq)]
pub struct FileDialog {
    pub operation: FileOperation,
    pub text: String,
    /// Whether the system's file chooser is open.
    pub is_browsing: bool,
    /// Whether that has come back with nothing, as it also does where there is none.
    pub chose_nothing: bool,
    pub obj_space: ObjSpace,
    pub heightmap_scale: HeightmapScale,
    pub export: ExportForm,
    pub watches: bool,
}

impl FileDialog {
    pub fn new(operation: FileOperation) -> Self {
        let (text, is_browsing, chose_nothing, obj_space, heightmap_scale, export, watches) =
            Default::default();
        Self {
            operation,
            text,
            is_browsing,
            chose_nothing,
            obj_space,
            heightmap_scale,
            export,
            watches,
        }
    }

    pub fn path(&self) -> PathBuf {
        let text = self.text.trim().trim_matches(['"', '\'']);
        match text.strip_prefix("~/").zip(home_folder()) {
            Some((rest, home)) => home.join(rest),
            None => PathBuf::from(text),
        }
    }

    /// Whether it exports a GLB, or may yet.
    pub fn is_for_glb(&self) -> bool {
        self.operation == FileOperation::Export && Format::of(&self.path()) != Ok(Format::LevelText)
    }

    pub fn is_for_heightmap(&self) -> bool {
        matches!(
            self.operation,
            FileOperation::Import {
                images: Some(ImageUse::Heightmap),
                ..
            }
        )
    }

    /// The job for these paths, with the dialog's choices.
    pub fn job_for(&self, paths: Vec<PathBuf>, cx: &Context) -> Result<FileJob, &'static str> {
        let export = self.is_for_glb().then(|| self.export.options(cx));
        Ok(FileJob {
            export: export.transpose()?.unwrap_or_default(),
            watches: self.watches,
            obj_space: self.obj_space,
            heightmap_scale: Some(self.heightmap_scale)
                .filter(|_| self.is_for_heightmap())
                .unwrap_or_default(),
            ..FileJob::new(self.operation, paths)
        })
    }

    /// The job that the text asks for, or what is wrong with it.
    pub fn job(&self, cx: &Context) -> Result<FileJob, &'static str> {
        let (operation, path) = (self.operation, self.path());
        let extension = path.extension().unwrap_or_default();
        let is = |wanted| extension.eq_ignore_ascii_case(wanted);
        match operation {
            _ if path == PathBuf::new() => Err(""),
            FileOperation::Export if !is("glb") && !is("json") => {
                Err("The name must end in .glb or .json.")
            }
            FileOperation::Import { .. } if !exists(&path) => {
                Err("There is no such file or folder.")
            }
            FileOperation::SaveTypes if !is("json") => Err("The name must end in .json."),
            FileOperation::Load | FileOperation::LoadTypes if !is_file(&path) => {
                Err("There is no such file.")
            }
            _ => self.job_for(vec![path], cx),
        }
    }
}
