//! The four views as panels: two by two, or one that fills the window.

use egui::{Event, Key, Rect, Ui};
use jarvig_view::{ViewId, ViewMode};

use super::panel;
use crate::framework::{
    Action, CTRL, Context, DockArea, Editor, Feature, Intent, Menu, Pane, Panel, Registry, SHIFT,
    ViewRenderer,
};
use crate::widgets::keys;

const FOUR_VIEWS: Action = Action::new("Four views", toggle_four)
    .key(CTRL, Key::Num4)
    .checked(shows_four);
/// During play, its key runs and jumps.
pub const MAXIMIZE: Action =
    Action::outside_play("Maximise view", |cx| maximize(cx, cx.views.active))
        .key(SHIFT, Key::Space)
        .checked(|cx| cx.layout.maximized.is_some());

pub fn register(registry: &mut Registry) {
    registry.feature(Arrangement);
    registry.menu(Menu::View, 150, &[FOUR_VIEWS, MAXIMIZE]);
    registry.panel(Panel {
        title: "Viewport",
        area: DockArea::Center,
        ..view_panel::<0>(1, "Go to the viewport")
    });
    registry.panel(Panel {
        toggle_key: Some(Key::Num2),
        ..view_panel::<1>(2, "Go to the side view")
    });
    registry.panel(view_panel::<2>(20, "Go to the third view"));
    registry.panel(view_panel::<3>(21, "Go to the fourth view"));
}

fn view_panel<const VIEW: usize>(number: u16, go_to_label: &'static str) -> Panel {
    Panel {
        pane: ViewId::ALL[VIEW].into(),
        title: ViewId::ALL[VIEW].title(),
        number,
        go_to_label,
        toggle_key: None,
        area: DockArea::BesideCenter,
        focuses_control: false,
        show: |ui: &mut Ui, editor: &mut Editor, renderer: &mut dyn ViewRenderer| {
            panel::show(ui, editor, renderer, ViewId::ALL[VIEW])
        },
    }
}

fn shows_four(cx: &Context) -> bool {
    (ViewId::ALL.into_iter()).all(|view| cx.layout.shows(view.into()))
}

/// Each flat view shows what the viewport pivots about, at the same scale.
fn toggle_four(cx: &mut Context) {
    let flat = &ViewId::ALL[1..];
    if shows_four(cx) {
        flat.iter().for_each(|view| cx.layout.close((*view).into()));
    } else {
        cx.layout.split_views();
        let main = cx.views.cameras[ViewId::Main as usize];
        for &view in flat {
            let camera = cx.views.steer(view);
            let size = std::mem::replace(camera, main).size;
            (camera.size, camera.mode) = (size, view.mode());
        }
        if main.mode != ViewMode::Perspective {
            cx.views.steer(ViewId::Main).mode = ViewMode::Perspective;
        }
    }
    cx.enter_panel(Pane::VIEWPORT);
}

/// Gives a view the whole dock, or if one has it brings the panels back.
pub fn maximize(cx: &mut Context, view: ViewId) {
    if cx.layout.maximized.take().is_none() {
        cx.layout.open(view.into());
        cx.layout.maximized = Some((view.into(), Rect::ZERO));
        cx.enter_view(view);
    }
}

struct Arrangement;

impl Feature for Arrangement {
    /// The key for maximising goes by the pointer, which an action cannot see.
    fn input(&self, cx: &Context, ui: &Ui, event: &Event) -> Option<Intent> {
        let (key, held, is_repeat) = keys::press(event)?;
        if is_repeat || !MAXIMIZE.has_key(&cx.preferences, held, key) || !MAXIMIZE.can_run(cx) {
            return None;
        }
        let is_pointed_at = |view: &ViewId| {
            (cx.layout.shown_rect((*view).into()))
                .is_some_and(|rect| ui.rect_contains_pointer(rect))
        };
        let view = (ViewId::ALL.into_iter().find(is_pointed_at)).unwrap_or(cx.views.active);
        Some(Intent::new(move |cx| maximize(cx, view)))
    }
}
