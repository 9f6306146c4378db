use jarvig_protocol::wire::{Query, Role};
use jarvig_view::ViewId;
use serde_json::json;

use crate::testing::{TestApp, TestServer};

const REQUIRED: &str = "Door.key of \"Lamp\" is required, and empty";

fn checks(app: &TestApp) -> usize {
    let queries = app.world().queries.iter();
    queries
        .filter(|query| matches!(query, Query::Problems))
        .count()
}

#[test]
fn the_server_is_asked_only_while_the_panel_shows_and_the_world_changes() {
    let mut app = TestApp::with_door();
    app.wait();
    assert_eq!(checks(&app), 0);
    app.click("Problems tab");
    app.wait();
    assert!(checks(&app) == 1 && app.shows(REQUIRED) && app.shows("1 problem"));
    app.elsewhere(|world| world.remove(world.named("Lamp")));
    app.wait();
    assert!(checks(&app) == 2 && app.shows("No problems"));
}

#[test]
fn a_click_selects_and_frames_and_a_button_mends() {
    let mut world = TestServer::with_door(Role::Editor);
    world.define("Lever", json!([{"name": "opens", "type": "entity"}]));
    let gone = world.named("Crate");
    world.give("Spot", "Lever", json!({"opens": gone.to_string()}));
    world.remove(gone);
    let mut app = TestApp::on(world);
    app.click("Problems tab");
    let before = *app.editor().views.camera(ViewId::Main);
    app.click(REQUIRED);
    assert!(app.selected_names() == "Lamp" && *app.editor().views.camera(ViewId::Main) != before);

    app.click("Clear the reference");
    app.click("Clear the reference");
    app.serve_all();
    assert_eq!(app.request_labels(), ["Clear the reference: Spot"]);
    assert_eq!(
        app.world().set_fields(app.uuid("Spot"), "Lever"),
        json!({"opens": null})
    );
    assert!(!app.shows("does not exist") && app.shows(REQUIRED));
}
