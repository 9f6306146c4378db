//! Showing only the selection.

use egui::Key;
use jarvig_view::ViewId;

use crate::framework::{Action, Context, Menu, PLAIN, Registry};

const ISOLATE: Action = Action::outside_play("Isolate selection", toggle)
    .key(PLAIN, Key::I)
    .when(|cx| is_isolating(cx) || !cx.world.roots.entities.is_empty())
    .checked(is_isolating);

pub fn register(registry: &mut Registry) {
    registry.menu(Menu::View, 310, &[ISOLATE]);
    registry.menu(Menu::Entities, 501, &[ISOLATE]);
}

pub fn is_isolating(cx: &Context) -> bool {
    cx.world.hidden.isolated().is_some()
}

fn toggle(cx: &mut Context) {
    let roots = cx.world.roots.entities.clone();
    match is_isolating(cx) {
        true => cx.world.hidden.end_isolation(),
        false => (cx.world).change_hidden(|hidden, ancestry| hidden.isolate(&roots, ancestry)),
    }
}

/// What the active view says while nothing else has a caption.
pub fn caption(cx: &Context, view: ViewId) -> Option<String> {
    (is_isolating(cx) && view == cx.views.active).then(|| {
        format!(
            "Isolated  ·  {} shows the rest",
            cx.key_names(&[ISOLATE.binding()])
        )
    })
}
