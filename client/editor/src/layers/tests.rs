use egui::{Event, Key, Modifiers, Role};
use egui_kittest::kittest::Queryable;
use jarvig_protocol::layers::DEFAULT_NAME;
use jarvig_view::ViewId;
use serde_json::json;

use super::LayerList;
use crate::clipboard::tests::deliver;
use crate::framework::{Feature, FeatureSettings, Intent, PickMode};
use crate::testing::TestApp;
use crate::viewport;

/// Hall holds Table, which holds Cup. Hall is in Walls, and Cup in Props.
fn layered() -> TestApp {
    let mut app = TestApp::furnished();
    for (entity, layer) in [("Hall", "Walls"), ("Cup", "Props")] {
        put(&mut app, entity, layer);
    }
    app.click("Layers tab");
    app
}

/// Has a colleague put an entity in a layer.
fn put(app: &mut TestApp, entity: &str, layer: &str) {
    let target = app.uuid(entity).to_string();
    let define = json!({"op": "DefineLayer", "name": layer});
    let set = json!({"op": "SetLayer", "target": target, "layer": layer});
    app.elsewhere(|world| world.run_json(json!([define, set])));
}

fn hidden(app: &TestApp) -> String {
    let names = ["Crate", "Hall", "Table", "Cup"].into_iter();
    let hidden = names.filter(|name| app.editor().world.hidden.contains(app.uuid(name)));
    Vec::from_iter(hidden).join(" ")
}

fn layers_of_selection(app: &TestApp) -> Vec<String> {
    let layer = |entity| app.editor().world.layer_of(Some(entity));
    let selected = app.selected().iter();
    (selected.map(|entity| super::name_of(app.editor(), layer(*entity)))).collect()
}

#[test]
fn hiding_a_layer_hides_what_is_in_it_now_and_later_and_asks_the_server_nothing() {
    let mut app = layered();
    app.pick_all(&[app.uuid("Table")]);
    app.click("Hide layer Walls");
    assert!(hidden(&app) == "Hall Table" && app.selected().is_empty());
    put(&mut app, "Crate", "Walls");
    put(&mut app, "Table", "Props");
    assert_eq!(hidden(&app), "Crate Hall");
    app.elsewhere(|world| world.run_json(json!({"op": "Undo"})));
    app.elsewhere(|world| world.reconnect());
    assert_eq!(hidden(&app), "Crate Hall Table");

    app.intend(viewport::hide(vec![app.uuid("Table")], true));
    assert_eq!(hidden(&app), "Crate Hall Table Cup");
    app.click("Show layer Walls");
    assert_eq!(hidden(&app), "Table Cup");
    assert!(app.requests().is_empty());
}

#[test]
fn an_isolated_layer_is_current_and_is_remembered() {
    let mut app = layered();
    let eye = app.ui.get_by_label("Hide layer Props").rect().center();
    app.click_at(eye, Modifiers::ALT);
    assert_eq!(hidden(&app), "Crate Hall Table");
    app.perform("Select all");
    assert_eq!(app.selected_names(), "Cup");
    let mut settings = FeatureSettings::new();
    app.editor().get::<LayerList>().save_settings(&mut settings);
    app.perform("Show all");
    app.click(&format!("Layer {DEFAULT_NAME}"));
    assert_eq!(hidden(&app), "");

    app.intend(Intent::with(move |list: &mut LayerList, _| {
        list.restore_settings(&settings);
    }));
    app.perform("Box block");
    app.serve_all();
    assert_eq!(hidden(&app), "Crate Hall Table");
    assert_eq!(layers_of_selection(&app), ["Props"]);
}

#[test]
fn a_new_layer_takes_what_is_made_and_pasted_but_not_what_is_grouped() {
    let mut app = layered();
    app.pick_all(&[app.uuid("Hall")]);
    let text = deliver(&mut app, [Event::Copy]);
    app.click("New layer");
    app.write("Lights");
    app.key(Key::Enter);
    app.serve_all();
    app.click("Hide layer Lights");
    app.perform("Point light");
    app.serve_all();
    assert_eq!(layers_of_selection(&app), ["Lights"]);
    deliver(&mut app, [Event::Paste(text)]);
    app.serve_all();
    assert_eq!(layers_of_selection(&app), ["Lights"]);

    for (entity, layer) in [("Crate", DEFAULT_NAME), ("Hall", "Walls")] {
        app.pick_all(&[app.uuid(entity)]);
        for action in ["Group selection", "Ungroup"] {
            app.perform(action);
            app.serve_all();
            assert_eq!(layers_of_selection(&app), [layer], "{action}");
        }
    }
}

#[test]
fn the_inspector_moves_the_selection_and_a_name_can_be_changed_or_left() {
    let mut app = layered();
    app.pick_all(&[app.uuid("Table")]);
    let picker = app.ui.get_by_role_and_label(Role::ComboBox, "Layer");
    assert_eq!(picker.value().unwrap(), "Walls (from its parent)");
    picker.click();
    app.ui.run();
    app.click("Props");
    app.serve_all();
    assert_eq!(layers_of_selection(&app), ["Props"]);

    let props = app.editor().world.layer_of(Some(app.uuid("Cup")));
    for (text, key) in [("Dropped", Key::Escape), ("Furniture", Key::Enter)] {
        let naming = super::Naming::Rename(props);
        app.intend(Intent::new(|cx| super::name_layer(cx, naming)));
        app.ui.run();
        app.write(text);
        app.key(key);
        app.serve_all();
    }
    let rename = "Rename the layer Props to Furniture";
    assert_eq!(
        app.request_labels(),
        ["Move Table to the layer Props", rename]
    );
    assert_eq!(layers_of_selection(&app), ["Furniture"]);
}

#[test]
fn views_select_nothing_in_a_locked_layer_and_say_why() {
    let mut app = layered();
    app.click("Lock layer Walls");
    app.serve_all();
    let [table, cup] = ["Table", "Cup"].map(|name| app.uuid(name));
    app.intend(viewport::click(ViewId::Main, Some(table), PickMode::Add));
    assert!(app.selected().is_empty());
    let why = app.notice_in(ViewId::Main.into());
    assert_eq!(why, "Table is in the locked layer Walls");
    app.context().pick_targets(vec![table, cup], PickMode::Add);
    assert_eq!(app.selected_names(), "Cup");
    app.intend(Intent::new(move |cx| cx.select_and_reveal([table])));
    app.wait();
    assert!(app.shows("In the locked layer Walls."));
}

#[test]
fn a_paste_brings_the_layers_of_what_is_below_its_roots_unlocked_and_under_free_names() {
    let mut source = layered();
    source.pick_all(&[source.uuid("Hall")]);
    source.click("Lock layer Props");
    source.serve_all();
    let text = deliver(&mut source, [Event::Copy]);
    let mut app = TestApp::new();
    let renaming = json!({"op": "DefineLayer", "name": "Props", "renamed_from": "Things"});
    let defining = json!([{"op": "DefineLayer", "name": "Things"}, renaming]);
    app.elsewhere(|world| world.run_json(defining));
    deliver(&mut app, [Event::Paste(text)]);
    app.serve_all();
    let layers = app.editor().world.layers.list().all();
    let layers = Vec::from_iter(layers.iter().map(|it| (&*it.name, it.flags.locked)));
    let expected = [DEFAULT_NAME, "Props", "Props 2"];
    assert_eq!(layers, expected.map(|name| (name, false)));
}
