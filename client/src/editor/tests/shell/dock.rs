use super::*;
use crate::editor::layout::Layout;
use crate::editor::model::status::Connection;
use crate::editor::state::Leaving;

fn rect(desk: &Desk, pane: Pane) -> egui::Rect {
    desk.editor().layout.rect(pane).unwrap()
}

fn tab(pane: Pane) -> String {
    format!("{} tab", pane.title())
}

#[test]
fn the_viewport_is_the_largest_panel_and_takes_up_a_change_of_size() {
    let mut desk = Desk::new();
    for size in [[1280.0, 720.0], [2560.0, 1440.0], [1600.0, 900.0]] {
        desk.ui.set_size(size.into());
        desk.ui.run();
        let rects = Pane::ALL.map(|pane| desk.editor().layout.rect(pane));
        let largest = rects.iter().flatten().max_by_key(|it| it.area() as u32);
        assert_eq!(largest, Some(&rect(&desk, Pane::Viewport)));
        assert!((rect(&desk, Pane::Inspector).width() - theme::INSPECTOR_WIDTH).abs() < 8.0);
    }
}

#[test]
fn each_panel_can_be_closed_by_its_tab_and_opened_again_by_key() {
    let mut desk = Desk::new();
    desk.click("Lamp, Light");
    desk.press(Modifiers::COMMAND, Key::Num2);
    for pane in Pane::ALL {
        desk.hover_over(&tab(pane));
        desk.click(&format!("Close {}", pane.title()));
        assert!(!desk.shows(&tab(pane)));
    }
    assert!(desk.shows("Every panel is closed"));
    desk.elsewhere(|world| world.connection = Connection::Offline("timed out".into()));
    assert!(desk.shows("Keep this window open"));
    desk.elsewhere(|world| world.connection = Connection::Online);
    for pane in Pane::ALL {
        let key = Action::GoTo(pane).shortcut().unwrap();
        desk.press(key.modifiers, key.logical_key);
        assert!(is_chosen(&desk.ui.get_by_label(&tab(pane))) && desk.editor().is_in(pane));
        if matches!(
            pane,
            Pane::Inspector | Pane::Content | Pane::History | Pane::Log
        ) {
            let focused = desk.ui.ctx.memory(|it| it.focused());
            let control = desk
                .ui
                .ctx
                .read_response(focused.unwrap_or_else(|| panic!("{pane:?}")))
                .unwrap();
            let with_tabs = rect(&desk, pane).expand2(egui::vec2(0.0, theme::TAB_BAR));
            assert!(with_tabs.contains(control.rect.center()), "{pane:?}");
            desk.key(Key::Escape);
            assert_eq!(desk.selected_names(), "Lamp");
        }
    }
}

#[test]
fn a_tab_is_dragged_to_another_place_and_reset_layout_puts_it_back() {
    let mut desk = Desk::new();
    let first = rect(&desk, Pane::History);
    let from = desk.ui.get_by_label("History tab").rect().center();
    let inspector = rect(&desk, Pane::Inspector);
    let to = inspector.lerp_inside([0.5, 0.8]);
    desk.carry(from, to);
    desk.put_down(to);
    assert!(
        inspector
            .expand(1.0)
            .contains_rect(rect(&desk, Pane::History))
    );
    assert!(desk.editor().layout.shows(Pane::Inspector) && desk.shows("Checkpoints"));
    let saved = serde_json::to_value(&desk.editor().layout).unwrap();
    assert_eq!(
        &serde_json::from_value::<Layout>(saved).unwrap(),
        &desk.editor().layout
    );

    desk.click("Window");
    desk.ui.get_by_label_contains("Reset layout").click();
    desk.ui.run();
    assert!(rect(&desk, Pane::History).center().distance(first.center()) < 2.0);
}

#[test]
fn a_notice_for_a_closed_panel_shows_in_another() {
    let mut desk = Desk::new();
    desk.click("Lamp, Light");
    desk.key(Key::Delete);
    desk.perform(Action::Toggle(Pane::Outliner));
    let refusal = jarvig_protocol::ErrorKind::Busy.because("Lamp is locked");
    desk.elsewhere(|world| world.answer(Err(refusal)));
    let notice = desk.ui.get_by_label("Lamp is locked").rect();
    assert!(rect(&desk, Pane::Viewport).contains_rect(notice));
}

#[test]
fn the_output_log_lists_its_lines_and_can_be_cleared() {
    let mut desk = Desk::new();
    let uuid = desk.uuid("Lamp").to_string();
    desk.click("Output log tab");
    assert!(desk.shows(&uuid));
    desk.click("Clear");
    assert!(!desk.shows(&uuid) && desk.shows("Nothing to report"));
}

#[test]
fn closing_the_world_waits_for_edits_as_quitting_does() {
    let mut desk = Desk::new();
    desk.click("Lamp, Light");
    desk.key(Key::Delete);
    desk.press(Modifiers::COMMAND, Key::W);
    desk.click("Close anyway");
    assert_eq!(
        (desk.editor().leaving, desk.editor().quits),
        (Leaving::Now, false)
    );
}
