//! Real editor windows under Xvfb, driven by real keys and clicks, and judged by their pixels.

mod desktop;
mod first_view;
mod history;
mod looking;
mod play;
mod safety;
mod screen;
mod shell;
mod together;

use jarvig_tests::{Server, run, wait_until};
use serde_json::Value;

use self::desktop::{Desktop, Window};
use self::screen::{NAME_FIELD, Picture, Screen};

// The rows of a new world. World's is 0.
const NEAR_TRIANGLE: usize = 1;
const FAR_TRIANGLE: usize = 2;
const BLUE_POINT_LIGHT: usize = 4;
const WARM_SPOT_LIGHT: usize = 5;
const REFLECTION_PROBE: usize = 6;
const WORLD_SETTINGS: usize = 7;

/// How many pixels must change for a light to count as come or gone.
const LIT_PIXELS: usize = 300;

fn names(server: &Server) -> Vec<String> {
    let outline = server.json(&["outline"]);
    let rows = outline.as_array().expect("a list").iter();
    rows.map(|row| row["name"].as_str().expect("a name").into())
        .collect()
}

fn lights(server: &Server) -> Vec<Value> {
    let snapshot = server.json(&["snapshot"]);
    let lights = snapshot["lights"].as_array().expect("a list").iter();
    lights.map(|light| light["entity"].clone()).collect()
}

/// Waits until nothing but an edit can change the picture, and hides what is drawn over it. That
/// leaves the probe selected.
fn settled_picture(window: &Window<'_>) -> Picture {
    window.select(REFLECTION_PROBE);
    window.wait_for("the probe's capture", Screen::shows_probe_up_to_date);
    window.press("g");
    window.wait_for("the markers to go", |screen| !screen.shows_markers());
    window.wait_for_rest();
    window.screen().picture()
}

#[test]
fn two_editors_share_one_world() {
    let (server, desktop) = (Server::start(), Desktop::start());
    let windows = [0, 1].map(|place| desktop.open(&server, place));
    let [ours, theirs] = &windows;
    let mut pictures = windows.each_ref().map(settled_picture);

    // Ctrl+D adds a row and brightens the picture in both, and moves neither selection.
    ours.select(BLUE_POINT_LIGHT);
    ours.press("ctrl+d");
    for (window, picture) in windows.iter().zip(&mut pictures) {
        window.wait_for("a new row and a brighter picture", |screen| {
            screen.rows() == 9 && screen.picture().brighter_than(picture) > LIT_PIXELS
        });
        window.wait_for_rest();
        let before = std::mem::replace(picture, window.screen().picture());
        assert!(picture.brighter_than(&before) > LIT_PIXELS);
        assert_eq!(before.brighter_than(picture), 0);
    }
    ours.wait_for_log("Duplicated Blue Point Light");
    // This frame comes after the answer, which is when a selection would have moved.
    ours.press("g");
    let screen = ours.wait_for("the markers", Screen::shows_markers);
    assert_eq!(screen.selected_rows(), [BLUE_POINT_LIGHT]);
    assert_eq!(theirs.screen().selected_rows(), [REFLECTION_PROBE]);
    assert_eq!(names(&server)[7..], ["Blue Point Light"]);
    assert_eq!(lights(&server).len(), 4);
    ours.press("g");

    // Delete takes the row and its light from both.
    let spot = Value::from(server.uuid("Warm Spot Light"));
    assert!(lights(&server).contains(&spot));
    theirs.select(WARM_SPOT_LIGHT);
    theirs.press("Delete");
    for (window, picture) in windows.iter().zip(&pictures) {
        window.wait_for("a row less and a darker picture", |screen| {
            let darker = picture.brighter_than(&screen.picture()) > LIT_PIXELS;
            screen.rows() == 8 && darker && !screen.shows_markers()
        });
    }
    ours.wait_for("both to show the same picture", |screen| {
        screen.picture().resembles(&theirs.screen().picture())
    });
    assert!(!lights(&server).contains(&spot));
    assert_eq!(theirs.screen().selected_rows(), [0; 0]);

    // World Settings refuses both keys, in the output log.
    let before = server.json(&["status"])["revision"].clone();
    ours.press("ctrl+l");
    ours.select(WORLD_SETTINGS - 1);
    assert_eq!(ours.screen().errors_in_log(), 0);
    ours.press("ctrl+d");
    ours.wait_for_log("World Settings cannot be duplicated");
    ours.press("Delete");
    ours.wait_for_log("World Settings cannot be deleted");
    ours.wait_for("two refusals", |screen| screen.errors_in_log() == 2);
    assert_eq!(server.json(&["status"])["revision"], before);

    // While the user types, Delete deletes a letter. The rename is sent after whatever else the
    // keys might have sent, so once it has landed there is nothing more to wait for.
    let mut expected = names(&server);
    expected[0] = "ear Triangle".into();
    ours.select(NEAR_TRIANGLE);
    ours.wait_for("the inspector", Screen::shows_name_field);
    ours.click(NAME_FIELD);
    ours.press("Home Delete ctrl+d Return");
    let found = wait_until("the first row to change", || {
        Some(names(&server)).filter(|names| names[0] != "Near Triangle")
    });
    assert_eq!(found, expected);

    for window in &windows {
        assert!(!window.log().contains("Graphics error"), "{}", window.log());
    }
}

#[test]
fn an_editor_picks_a_mesh_rides_out_a_restart_and_then_draws_nothing() {
    let (mut server, desktop) = (Server::start(), Desktop::start());
    let window = desktop.open(&server, 0);
    settled_picture(&window);
    window.click(screen::FAR_TRIANGLE);
    window.wait_for("the pick", |it| it.selected_rows() == [FAR_TRIANGLE]);

    server.process.kill();
    window.wait_for("the status to say offline", Screen::is_offline);
    window.press("ctrl+d");
    server.restart();
    window.wait_for_log("Duplicated Far Triangle");
    let screen = window.wait_for("the copy, saved", |it| it.rows() == 9 && it.is_saved());
    assert_eq!(screen.selected_rows(), [FAR_TRIANGLE]);
    assert_eq!(names(&server)[7..], ["Far Triangle"]);

    // Undo reaches back across the restart.
    window.press("ctrl+z");
    window.wait_for_rows(8);

    window.wait_for_rest();
}

#[test]
fn without_a_display_the_editor_says_what_it_needs() {
    let server = Server::start();
    let mut editor = server.jarvig();
    for variable in ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"] {
        editor.env_remove(variable);
    }
    run(&mut editor, b"").failure(1, "no display was found");
}

#[test]
fn without_an_adapter_the_editor_says_what_to_install() {
    let (server, desktop) = (Server::start(), Desktop::start());
    let mut editor = desktop.editor(0);
    editor.env("JARVIG_SERVER", server.invite.to_link());
    editor.env("WGPU_BACKEND", "vulkan");
    for variable in ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"] {
        editor.env(variable, server.scratch().join("no-driver.json"));
    }
    run(&mut editor, b"").failure(1, "mesa-vulkan-drivers");
}
