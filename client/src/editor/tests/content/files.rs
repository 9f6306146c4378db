use super::*;

#[test]
fn the_dialog_says_what_is_wrong_with_a_path_and_escape_closes_it() {
    let mut desk = Desk::new();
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
        desk.press(Modifiers::COMMAND, key);
        desk.ui.event(Event::Text(path.display().to_string()));
        desk.key(Key::Enter);
        assert!(desk.shows(remark) && desk.editor().content.transfers.is_empty());
        desk.key(Key::Escape);
        assert!(desk.editor().content.dialog.is_none());
    }
    std::fs::write(&file, "").unwrap();
    desk.press(Modifiers::COMMAND, Key::E);
    desk.ui
        .event(Event::Text(format!("\"{}\"", file.display())));
    desk.ui.run();
    assert!(desk.shows("will be replaced"));
}

#[test]
fn a_viewer_can_export_and_cannot_import() {
    let mut desk = Desk::new();
    desk.elsewhere(|world| world.user.role = jarvig_protocol::wire::Role::Viewer);
    desk.press(Modifiers::COMMAND, Key::I);
    assert!(desk.editor().content.dialog.is_none());
    desk.press(Modifiers::COMMAND, Key::E);
    assert!(desk.editor().content.dialog.is_some());
}
