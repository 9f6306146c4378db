//! What is to be done with which files, and the state of the dialog that asks.

use std::path::PathBuf;

use jarvig_files::ImageUse;
use jarvig_platform::files::{exists, home_folder, is_file};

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

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileJob {
    pub operation: FileOperation,
    /// Only an import has several.
    pub paths: Vec<PathBuf>,
}

/// The question which file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileDialog {
    pub operation: FileOperation,
    pub text: String,
    /// Whether the system's file chooser is open.
    pub is_browsing: bool,
    /// Whether that has come back with nothing, as it also does where there is none.
    pub chose_nothing: bool,
}

impl FileDialog {
    /// The job that the text asks for, or what is wrong with it.
    pub fn job(&self) -> Result<FileJob, &'static str> {
        let (operation, text) = (self.operation, self.text.trim().trim_matches(['"', '\'']));

        let path = match text.strip_prefix("~/").zip(home_folder()) {
            Some((rest, home)) => home.join(rest),
            None => PathBuf::from(text),
        };
        let extension = path.extension().unwrap_or_default();
        let is = |wanted| extension.eq_ignore_ascii_case(wanted);
        match operation {
            _ if text.is_empty() => Err(""),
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
            _ => Ok(FileJob {
                operation,
                paths: vec![path],
            }),
        }
    }
}
