//! Local worlds, the system's clipboard, and a lost graphics device.

use std::fs;
use std::net::UdpSocket;
use std::os::unix::fs::PermissionsExt;

use jarvig_protocol::Invite;
use jarvig_tests::{Server, wait_until};

use super::desktop::Desktop;
use super::screen::Screen;
use super::{BLUE_POINT_LIGHT, NEAR_TRIANGLE, names, settled_picture};

#[test]
fn a_local_world_is_started_shared_handed_over_stopped_and_reopened_by_keys() {
    let desktop = Desktop::start();
    let start_screen = |place| {
        let window = desktop.show(&mut desktop.editor(0), place);
        window.wait_for("the start screen", Screen::is_start_screen);
        window
    };
    let first = start_screen(0);
    first.wait_for_rest();
    // From the name to the last template, and back.
    first.press("shift+Tab Return Tab Return");
    first.wait_for_rows(8);
    let data = desktop.home(0).join("jarvig/worlds/Bootstrap/data");
    let link = fs::read_to_string(data.join("admin.invite")).unwrap();
    let address = link.parse::<Invite>().unwrap().address();
    assert!(UdpSocket::bind(&address).is_err());
    let mode = fs::metadata(data.parent().unwrap())
        .unwrap()
        .permissions()
        .mode();
    assert_eq!(mode & 0o777, 0o700);

    let second = start_screen(1);
    second.press("Return");
    second.wait_for_rows(8);
    let token = link.trim().rsplit('=').next().unwrap();
    assert!(!first.log().contains(token));
    first.quit();
    second.wait_for_log("Not connected");
    second.select(BLUE_POINT_LIGHT);
    second.press("ctrl+d");
    second.wait_for_rows(9);

    // The fold is remembered, and hides every row.
    second.press("Home Left ctrl+w");
    second.wait_for("the start screen", Screen::is_start_screen);
    drop(UdpSocket::bind(&address).expect("the server has stopped"));
    second.quit();
    let third = start_screen(0);
    third.press("Return");
    third.wait_for_log("Connected to Bootstrap");
    third.wait_for_rows(1);
    third.press("Home Right");
    third.wait_for_rows(9);
    third.quit();
    drop(UdpSocket::bind(&address).expect("the server has stopped"));
}

#[test]
fn a_mesh_is_pasted_into_another_world_with_its_material_and_texture() {
    let servers = ["bootstrap", "empty"].map(Server::with_template);
    let ([source, target], desktop) = (&servers, Desktop::start());
    let (from, to) = (
        desktop.open(source, 0),
        desktop.launch(target, &target.invite, 1),
    );
    to.wait_for_rows(2);
    from.select(NEAR_TRIANGLE);
    from.press("ctrl+c");
    from.wait_for_log("Copied Near Triangle");
    // The frame after that line has put the text on the clipboard.
    from.select(BLUE_POINT_LIGHT);
    to.press("ctrl+v");
    to.wait_for("the copy, selected", |it| it.selected_rows() == [2]);

    let [original, copy] = [source, target].map(|it| it.json(&["show", &it.uuid("Near Triangle")]));
    assert_eq!(copy["components"], original["components"]);
    assert_ne!(copy["uuid"], original["uuid"]);

    // The second time, by way of the palette, the world has the assets.
    to.press("ctrl+p p a s t e Return");
    to.wait_for("another copy", |it| it.selected_rows() == [3]);
    to.press("ctrl+z ctrl+z");
    to.wait_for_rows(2);
}

#[test]
fn a_lost_device_costs_no_selection_camera_or_waiting_edit() {
    let (mut server, desktop) = (Server::start(), Desktop::start());
    let mut window = desktop.open(&server, 0);
    let first = settled_picture(&window);
    window.select(NEAR_TRIANGLE);
    window.press("f");
    window.wait_for("another picture", |it| !it.picture().resembles(&first));
    window.select(BLUE_POINT_LIGHT);
    window.wait_for_rest();
    let picture = window.screen().picture();
    server.process.kill();
    window.wait_for("the status to say offline", Screen::is_offline);
    window.press("F2 x Return ctrl+p r e s t a r t Return");

    window.find();
    window.wait_for_log("The graphics device was lost");
    server.restart();
    wait_until("the name", || (names(&server)[3] == "x").then_some(()));
    let screen = window.wait_for("the same picture", |it| it.picture().resembles(&picture));
    assert_eq!(screen.selected_rows(), [BLUE_POINT_LIGHT]);
    assert!(!window.log().contains("Graphics error"), "{}", window.log());
}
