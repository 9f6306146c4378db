use std::path::{Path, PathBuf};

use egui::Key;

use crate::features;
use crate::framework::ALT;

#[test]
fn no_two_actions_share_a_key_or_a_label() {
    let registry = features::registry();
    for (_, action) in registry.actions() {
        for key in action.default_keys() {
            let found = registry.action_for_key(None, key.modifiers, key.logical_key);
            assert_eq!(found.map(|found| found.label), Some(action.label));
        }
        let alike = registry
            .actions()
            .filter(|(_, other)| other.label == action.label);
        assert_eq!(alike.count(), 1, "{}", action.label);
    }
    assert!(registry.action_for_key(None, ALT, Key::Delete).is_none());
}

fn files_with(folder: &Path, text: &str) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let found = paths.flat_map(|path| match path.is_dir() {
        true => files_with(&path, text),
        false => Vec::from_iter(
            std::fs::read_to_string(&path)
                .unwrap()
                .contains(text)
                .then_some(path),
        ),
    });
    found.collect()
}

#[test]
fn no_feature_adds_methods_to_the_editor_or_its_context() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for name in ["Editor", "Context", "Registry"] {
        let files = files_with(&source, &format!("impl {name} {{"));
        let is_framework = |file: &PathBuf| file.starts_with(source.join("framework"));
        assert!(
            !files.is_empty() && files.iter().all(is_framework),
            "{files:?}"
        );
    }
}
