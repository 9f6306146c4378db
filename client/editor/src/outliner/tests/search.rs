//! Searches that the server answers.

use egui::{Key, Modifiers};
use jarvig_protocol::wire::{Query, Role};
use serde_json::json;

use crate::testing::{TestApp, TestServer};

fn search(app: &mut TestApp, text: &str) -> String {
    app.press(Modifiers::COMMAND, Key::F);
    app.write(text);
    matches(app)
}

fn matches(app: &TestApp) -> String {
    let found = app.editor().world.hierarchy.matches();
    Vec::from_iter(found.map(|row| row.label())).join(" ")
}

fn with_doors() -> TestApp {
    let mut world = TestServer::with_door(Role::Editor);
    world.give("Crate", "Door", json!({"hp": 5}));
    world.give("Spot", "Tags", json!({"tags": ["loot"]}));
    TestApp::on(world)
}

#[test]
fn types_tags_and_values_are_searched_for_and_plain_words_ask_nothing() {
    let mut app = with_doors();
    assert_eq!(search(&mut app, "lamp"), "Lamp");
    app.key(Key::Escape);
    assert!(!(app.world().queries.iter()).any(|query| matches!(query, Query::Find(_))));
    for (text, found) in [
        ("type:door", "Crate Lamp"),
        ("tag:loot", "Spot"),
        ("Door.hp>20", "Lamp"),
    ] {
        assert_eq!(search(&mut app, text), found);
        app.key(Key::Enter);
        assert!(found.starts_with(&app.selected_names()) && app.selected().len() == 1);
    }
}

#[test]
fn the_matches_follow_the_world_and_a_bad_search_says_why() {
    let mut app = with_doors();
    assert_eq!(search(&mut app, "Door.hp>20"), "Lamp");
    app.elsewhere(|world| {
        world.define("Door", json!([{"name": "hp", "type": "int"}]));
        world.give("Torch", "Door", json!({"hp": 21}));
    });
    app.wait();
    assert_eq!(matches(&app), "Torch");
    app.elsewhere(|world| world.define("Door", json!([{"name": "mass", "type": "int"}])));
    app.wait();
    assert!(matches(&app).is_empty() && app.shows("Door has no such field: it has mass"));
}
