use egui::{Key, Modifiers};
use egui_kittest::kittest::Queryable;

use crate::framework::{Layout, Leaving, Pane, Panel};
use crate::testing::{TestApp, TestServer, is_chosen};
use crate::{features, history, inspector, theme};

fn rect(app: &TestApp, pane: Pane) -> egui::Rect {
    app.editor().layout.rect(pane).unwrap()
}

fn tab(panel: Panel) -> String {
    format!("{} tab", panel.title)
}

#[test]
fn the_viewport_is_the_largest_panel_and_takes_up_a_change_of_size() {
    let mut app = TestApp::new();
    for size in [[1280.0, 720.0], [2560.0, 1440.0], [1600.0, 900.0]] {
        app.ui.set_size(size.into());
        app.ui.run();
        let rects = features::registry()
            .panels
            .into_iter()
            .map(|panel| app.editor().layout.rect(panel.pane));
        let largest = rects.flatten().max_by_key(|it| it.area() as u32);
        assert_eq!(largest, Some(rect(&app, Pane::VIEWPORT)));
        assert!((rect(&app, inspector::PANE).width() - theme::INSPECTOR_WIDTH).abs() < 8.0);
    }
}

#[test]
fn each_panel_can_be_closed_by_its_tab_and_opened_again_by_key() {
    let mut app = TestApp::new();
    app.click("Lamp, Light");
    app.press(Modifiers::COMMAND, Key::Num4);
    for panel in features::registry().panels {
        app.hover_over(&tab(panel));
        app.click(&format!("Close {}", panel.title));
        assert!(!app.shows(&tab(panel)));
    }
    assert!(app.shows("Every panel is closed"));
    app.context().requests.queue_has_failed = true;
    app.elsewhere(TestServer::go_offline);
    assert!(app.shows("Keep this window open"));
    app.elsewhere(|world| world.go_online());
    for panel in features::registry().panels {
        let (pane, go_to) = (panel.pane, app.editor().registry.action(panel.go_to_label));
        let key = go_to.unwrap().shortcut(app.editor()).unwrap();
        app.press_paced(key.modifiers, key.logical_key);
        assert!(is_chosen(&app.ui.get_by_label(&tab(panel))) && app.editor().pane == pane);
        if ["Inspector", "Content", "History", "Log"].contains(&pane.0) {
            let focused = app.ui.ctx.memory(|it| it.focused());
            let control = app
                .ui
                .ctx
                .read_response(focused.unwrap_or_else(|| panic!("{pane:?}")))
                .unwrap();
            let with_tabs = rect(&app, pane).expand2(egui::vec2(0.0, theme::TAB_BAR));
            assert!(with_tabs.contains(control.rect.center()), "{pane:?}");
            app.key(Key::Escape);
            assert_eq!(app.selected_names(), "Lamp");
        }
    }
}

#[test]
fn a_tab_is_dragged_to_another_place_and_reset_layout_puts_it_back() {
    let mut app = TestApp::new();
    let first = rect(&app, history::PANE);
    let from = app.ui.get_by_label("History tab").rect().center();
    let inspector = rect(&app, inspector::PANE);
    let to = inspector.lerp_inside([0.5, 0.8]);
    app.carry(from, to);
    app.put_down(to);
    assert!(
        inspector
            .expand(1.0)
            .contains_rect(rect(&app, history::PANE))
    );
    assert!(app.editor().layout.shows(inspector::PANE) && app.shows("Checkpoints"));
    let saved = serde_json::to_value(&app.editor().layout).unwrap();
    assert_eq!(
        &serde_json::from_value::<Layout>(saved).unwrap(),
        &app.editor().layout
    );

    app.click("Window");
    app.ui.get_by_label_contains("Reset layout").click();
    app.ui.run();
    assert!(rect(&app, history::PANE).center().distance(first.center()) < 2.0);
}

#[test]
fn a_notice_for_a_closed_panel_shows_in_another() {
    let mut app = TestApp::new();
    app.click("Lamp, Light");
    app.key(Key::Delete);
    app.perform("Outliner");
    app.refuse_by_locking("Lamp");
    let notice = app.refusal_rect();
    assert!(rect(&app, Pane::VIEWPORT).contains_rect(notice));
}

#[test]
fn the_output_log_lists_its_lines_and_can_be_cleared() {
    let mut app = TestApp::new();
    let uuid = app.uuid("Lamp").to_string();
    app.click("Output log tab");
    assert!(app.shows(&uuid));
    app.click("Clear");
    assert!(!app.shows(&uuid) && app.shows("Nothing to report"));
}

#[test]
fn closing_the_world_waits_for_edits_as_quitting_does() {
    let mut app = TestApp::new();
    app.context().requests.queue_has_failed = true;
    app.click("Lamp, Light");
    app.key(Key::Delete);
    app.press(Modifiers::COMMAND, Key::W);
    app.click("Close anyway");
    assert_eq!(
        (app.editor().window.leaving, app.editor().window.quits),
        (Leaving::Now, false)
    );
}

#[test]
fn a_world_that_is_renamed_shows_its_new_name() {
    let mut app = TestApp::new();
    assert!(app.shows("main on "));
    app.server().world_name = "town";
    app.elsewhere(TestServer::reconnect);
    assert!(app.shows("town on ") && !app.editor().title().contains("main"));
}
