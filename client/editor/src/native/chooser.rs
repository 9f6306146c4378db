//! The system's file chooser.

use std::path::PathBuf;

use crate::files::FileOperation;

pub fn choose_files(operation: FileOperation, folder: bool) -> Option<Vec<PathBuf>> {
    let dialog = rfd::FileDialog::new();
    match operation {
        FileOperation::Import { .. } if folder => dialog.pick_folders(),
        FileOperation::Import { .. } => dialog
            .add_filter(
                "Models and images",
                &[
                    "gltf", "glb", "fbx", "obj", "png", "jpg", "jpeg", "webp", "ktx2", "exr",
                    "raw", "r16",
                ],
            )
            .pick_files(),
        FileOperation::Export => Some(vec![dialog.set_file_name("level.glb").save_file()?]),
        FileOperation::Load => Some(vec![
            dialog.add_filter("Level text", &["json"]).pick_file()?,
        ]),
        FileOperation::LoadTypes => Some(vec![
            dialog.add_filter("Types", &["json", "fgd"]).pick_file()?,
        ]),
        FileOperation::SaveTypes => Some(vec![dialog.set_file_name("types.json").save_file()?]),
    }
}
