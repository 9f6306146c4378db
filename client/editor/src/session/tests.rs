//! The files in `fixtures/settings-1` are as an earlier release wrote them.

use std::path::Path;

use jarvig_link::LinkOptions;
use jarvig_tests::MemoryNetwork;
use jarvig_view::{ViewId, ViewMode};
use serde_json::{Value, json};

use super::{Session, WorldSettings};
use crate::framework::Pane;
use crate::history;
use crate::scene::GizmoMode;
use crate::settings::{Folders, UserSettings};
use crate::testing::invite;
use crate::tools::sculpt::SculptTool;
use crate::tools::transform::TransformTool;
use crate::waker::Waker;

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("fixtures/settings-1")
            .join(name),
    )
    .unwrap()
}

#[test]
fn what_an_earlier_release_stored_opens_whole_and_is_stored_again_as_it_was() {
    let (home, invite) = (tempfile::tempdir().unwrap(), invite("main"));
    let key = invite.key;
    let views = jarvig_protocol::BlobHash::of(format!("{key}/main").as_bytes());
    for (name, path) in [
        ("preferences.json", "config/preferences.json".to_owned()),
        ("layout.json", "config/layout.json".into()),
        ("recent.json", "state/recent.json".into()),
        ("world.json", format!("state/views/{views}.json")),
    ] {
        let path = home.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, fixture(name)).unwrap();
    }
    std::fs::create_dir_all(home.path().join("worlds/Courtyard")).unwrap();
    let settings = UserSettings::new(Some(Folders::under(home.path())));
    let (link, _network) =
        MemoryNetwork::open(&invite, LinkOptions::new(jarvig_link::Tool::Editor));
    let editor = Session::new(link, invite.into(), &settings, &Waker::default()).editor;

    let duplicate = (editor.keymap()).action_for_key(egui::Modifiers::COMMAND, egui::Key::D);
    assert_eq!(duplicate.unwrap().label, "Duplicate with children");
    assert!(editor.layout.shows(Pane::SIDE_VIEW) && !editor.layout.is_open(history::PANE));
    assert!(!editor.layout.is_open(ViewId::Third.into()));
    assert_eq!(editor.views.camera(ViewId::Main).mode, ViewMode::Top);
    assert_eq!(
        (
            editor.get::<TransformTool>().mode,
            editor.views.options.snaps
        ),
        (GizmoMode::Rotate, false)
    );
    assert_eq!(editor.get::<SculptTool>().brush.radius, 10.0);
    assert_eq!(editor.world.hierarchy.folds().len(), 2);
    assert_eq!(settings.recent()[0].time, Some(1_798_911_091_617));
    assert_eq!(settings.errors().count(), 0);

    let stored: Value = serde_json::from_slice(&fixture("world.json")).unwrap();
    let views = editor.view_settings();
    let again = json!(WorldSettings {
        views,
        folds: Vec::new()
    });
    assert_eq!(again["stage"], stored["content"]["stage"]);
}
