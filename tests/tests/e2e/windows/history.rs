//! Undo between two users, and edits that outlive their editor.

use jarvig_tests::{Server, wait_until};

use super::desktop::Desktop;
use super::screen::{NAME_FIELD, Screen};
use super::{BLUE_POINT_LIGHT, FAR_TRIANGLE, NEAR_TRIANGLE, names};

#[test]
fn each_user_undoes_and_redoes_only_their_own_steps() {
    let (server, desktop) = (Server::start(), Desktop::start());
    let [ours, theirs] = [(0, "user-1"), (1, "user-2")]
        .map(|(place, name)| desktop.launch(&server, &server.invite(name, "editor"), place));
    let both_show = |rows| [&ours, &theirs].map(|window| window.wait_for_rows(rows));
    both_show(8);
    let (first, far) = (names(&server), server.uuid("Far Triangle"));

    ours.select(FAR_TRIANGLE);
    ours.press("Delete");
    both_show(7);
    theirs.select(NEAR_TRIANGLE);
    theirs.press("ctrl+d");
    both_show(8);

    // The colleague's later step stands, and the deleted entity is back in its place.
    ours.press("ctrl+z");
    both_show(9);
    assert_eq!(names(&server), [&first[..], &first[..1]].concat());
    assert_eq!(server.uuid("Far Triangle"), far);
    for redo in ["ctrl+shift+z", "ctrl+y"] {
        ours.press(redo);
        both_show(8);
        assert!(!names(&server).contains(&first[1]));
        ours.press("ctrl+z");
        both_show(9);
    }
    theirs.press("ctrl+z");
    both_show(8);
    assert_eq!(names(&server), first);

    // Both rename one entity. The first to do so cannot undo the other's name, and hears whose.
    for (window, name) in [(&ours, "a"), (&theirs, "b")] {
        window.select(NEAR_TRIANGLE);
        window.wait_for("the inspector", Screen::shows_name_field);
        window.click(NAME_FIELD);
        window.press(&format!("ctrl+a {name} Return"));
        wait_until("the name", || (names(&server)[0] == name).then_some(()));
    }
    ours.press("ctrl+z");
    ours.wait_for_log("user-2 has since");
    assert_eq!(names(&server)[0], "b");
}

#[test]
fn an_edit_made_offline_survives_a_kill_of_the_editor_and_lands_once() {
    let (mut server, desktop) = (Server::start(), Desktop::start());
    let window = desktop.open(&server, 0);
    window.select(BLUE_POINT_LIGHT);
    server.process.kill();
    window.wait_for("the status to say offline", Screen::is_offline);
    window.press("ctrl+d");
    // The click is handled after the key.
    window.select(NEAR_TRIANGLE);
    window.kill();
    server.restart();
    assert_eq!(names(&server).len(), 7);

    let window = desktop.launch(&server, &server.invite, 0);
    window.wait_for_log("Recovered 1 edit");
    window.wait_for_log("Saved after all: Duplicate Blue Point Light");
    window.wait_for_rows(9);
    window.kill();

    // The next editor finds nothing left to send, and can still undo the edit.
    let window = desktop.launch(&server, &server.invite, 0);
    window.wait_for_rows(9);
    assert!(!window.log().contains("Recovered"));
    assert_eq!(names(&server)[7..], ["Blue Point Light"]);
    window.press("ctrl+z");
    window.wait_for_rows(8);
}
