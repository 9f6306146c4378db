use egui::{Event, Key, Modifiers};

use super::Files;
use crate::testing::{TestApp, TestServer};

#[test]
fn the_dialog_says_what_is_wrong_with_a_path_and_escape_closes_it() {
    let mut app = TestApp::new();
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("level.glb");
    for (key, path, remark) in [
        (Key::I, &file, "There is no such file or folder."),
        (
            Key::E,
            &file.with_extension("obj"),
            "must end in .glb or .json",
        ),
    ] {
        app.press(Modifiers::COMMAND, key);
        app.ui.event(Event::Text(path.display().to_string()));
        app.key(Key::Enter);
        assert!(app.shows(remark) && app.editor().get::<Files>().transfers.is_empty());
        app.key(Key::Escape);
        assert!(app.editor().get::<Files>().dialog.is_none());
    }
    std::fs::write(&file, "").unwrap();
    app.press(Modifiers::COMMAND, Key::E);
    app.ui.event(Event::Text(format!("\"{}\"", file.display())));
    app.ui.run();
    assert!(app.shows("will be replaced"));
}

#[test]
fn a_viewer_can_export_and_cannot_import() {
    let mut app = TestApp::on(TestServer::with_role(jarvig_protocol::wire::Role::Viewer));
    app.press(Modifiers::COMMAND, Key::I);
    assert!(app.editor().get::<Files>().dialog.is_none());
    app.press(Modifiers::COMMAND, Key::E);
    assert!(app.editor().get::<Files>().dialog.is_some());
}

#[test]
fn the_export_dialog_sends_its_choices_and_opens_with_them_again() {
    let mut app = TestApp::new();
    let folder = tempfile::tempdir().unwrap();
    let job = |app: &TestApp| {
        let dialog = app.editor().get::<Files>().dialog.clone().unwrap();
        dialog.job(app.editor())
    };
    app.press(Modifiers::COMMAND, Key::E);
    app.ui.event(Event::Text(
        folder.path().join("level.glb").display().to_string(),
    ));
    app.ui.run();
    assert_eq!(job(&app).unwrap().export, Default::default());
    app.click("The selection");
    assert_eq!(job(&app), Err("Nothing is selected."));
    app.click("Some layers");
    assert_eq!(job(&app), Err("Tick a layer."));
    for label in [
        "Default",
        "Unreal",
        "Merge static meshes by material",
        "Export again whenever the world changes",
    ] {
        app.click(label);
    }
    let chosen = job(&app).unwrap();
    assert_eq!(
        chosen.export.scope.layers,
        [jarvig_protocol::layers::DEFAULT.to_string()]
    );
    assert_eq!(
        chosen.export.glb.collision,
        jarvig_files::CollisionFormat::Ucx
    );
    assert!(chosen.watches && chosen.export.glb.merges_static);

    app.key(Key::Enter);
    assert!(app.editor().get::<Files>().dialog.is_none());
    app.press(Modifiers::COMMAND, Key::E);
    assert_eq!(job(&app), Ok(chosen));
}
