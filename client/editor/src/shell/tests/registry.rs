use std::path::{Path, PathBuf};

use egui::Key;
use egui::os::OperatingSystem;

use crate::features;
use crate::framework::{ALT, FeatureSettings, Keymap, system_use};

#[test]
fn no_two_bindings_share_a_key_or_a_label_and_none_has_a_key_of_the_system() {
    let (registry, preferences) = (&features::registry(), &FeatureSettings::new());
    let keymap = Keymap {
        registry,
        preferences,
    };
    for binding in keymap.bindings() {
        for key in binding.keys(preferences) {
            assert_eq!(keymap.rivals(binding, key), [], "{}", binding.label);
        }
        let alike = keymap
            .bindings()
            .filter(|other| other.label == binding.label);
        assert_eq!(alike.count(), 1, "{}", binding.label);
    }
    assert!(keymap.action_for_key(ALT, Key::Delete).is_none());
    for os in [OperatingSystem::Mac, OperatingSystem::Windows] {
        let actions = keymap.bindings().filter(|binding| !binding.is_held());
        let keys = Vec::from_iter(actions.flat_map(|binding| binding.defaults_on(os)));
        for key in &keys {
            let users = keys.iter().filter(|other| *other == key).count();
            assert_eq!((system_use(os, *key), users), (None, 1), "{key:?}");
        }
    }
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
