//! What the user can ask of the views by name.

use egui::Key;
use jarvig_view::{EditorCamera, ViewId, ViewMode};

use super::isolation::is_isolating;
use super::overview;
use crate::framework::{ALT, Action, Context, Menu, PLAIN, PickMode, Registry};

pub const FRAME_SELECTION: Action =
    Action::outside_play("Frame selection", Context::frame_selection)
        .key(PLAIN, Key::F)
        .when(Context::has_selection);
const RESET_CAMERA: Action = Action::outside_play("Reset camera", |cx| {
    let view = cx.views.active;
    overview(cx).aim(cx.views.steer(view), view);
})
.key(PLAIN, Key::Home);
/// In the order of [`ViewMode::ALL`].
pub const LOOK: [Action; 4] = [
    looking::<0>("Look in perspective", Key::Num5),
    looking::<1>("Look from the top", Key::Num7),
    looking::<2>("Look from the front", Key::Num1),
    looking::<3>("Look from the side", Key::Num3),
];
const MARKERS: Action = Action::outside_play("Markers and handles", |cx| {
    cx.views.options.shows_markers ^= true
})
.key(PLAIN, Key::G)
.checked(|cx| cx.views.options.shows_markers);
const GRID: Action = Action::outside_play("Ground grid", |cx| cx.views.options.shows_grid ^= true)
    .checked(|cx| cx.views.options.shows_grid);
const WORK_LIGHT: Action = Action::new("Keep the work light on", |cx| {
    cx.views.options.keeps_work_light ^= true
})
.checked(|cx| cx.views.options.keeps_work_light);
pub const SNAP: Action = Action::outside_play("Snap to steps", |cx| cx.views.options.snaps ^= true)
    .key(PLAIN, Key::Y)
    .checked(|cx| cx.views.options.snaps);
const AUTO_EXPOSURE: Action = Action::new("Automatic exposure", |cx| {
    cx.enter_view(cx.views.active).auto_exposure ^= true
})
.checked(|cx| active(cx).auto_exposure);
const HIDE: Action = Action::outside_play("Hide selection", |cx| {
    (cx.world).change_hidden(|hidden, ancestry| hidden.hide(cx.selection.entities(), ancestry));
    cx.pick(Vec::new(), PickMode::Replace);
})
.key(PLAIN, Key::H)
.when(Context::has_selection);
pub const SHOW_ALL: Action = Action::outside_play("Show all", |cx| cx.world.hidden.show_all())
    .key(ALT, Key::H)
    .when(|cx| {
        let hidden = &cx.world.hidden;
        !(hidden.all().is_empty() && hidden.layers().is_empty()) || is_isolating(cx)
    });
const SMALLER_STEP: Action =
    Action::outside_play("Smaller snap step or brush", |cx| cx.adjust_tool(false))
        .key(PLAIN, Key::OpenBracket);
const LARGER_STEP: Action =
    Action::outside_play("Larger snap step or brush", |cx| cx.adjust_tool(true))
        .key(PLAIN, Key::CloseBracket);
const SELECT_PARENT: Action = Action::outside_play("Select parent", |cx| {
    let roots = cx.world.hierarchy.infos(&cx.world.roots.entities);
    let parents = roots.filter_map(|root| root.parent).collect();
    cx.pick(parents, PickMode::Replace);
})
.key(PLAIN, Key::P)
.when(|cx| cx.world.roots.has_parent);

pub fn register(registry: &mut Registry) {
    registry.menu(Menu::View, 100, &[FRAME_SELECTION, RESET_CAMERA]);
    registry.menu(Menu::View, 200, &LOOK);
    registry.menu(Menu::View, 300, &[HIDE, SHOW_ALL]);
    registry.menu(Menu::View, 400, &[MARKERS, GRID, WORK_LIGHT, AUTO_EXPOSURE]);
    registry.menu(Menu::Tools, 5000, &[SNAP, SMALLER_STEP, LARGER_STEP]);
    registry.menu(Menu::Tools, 5110, &[SELECT_PARENT]);
    registry.menu(Menu::Entities, 110, &[FRAME_SELECTION]);
    registry.menu(Menu::Entities, 500, &[HIDE]);
}

const fn looking<const MODE: usize>(label: &'static str, key: Key) -> Action {
    Action::outside_play(label, |cx| look(cx, cx.views.active, ViewMode::ALL[MODE]))
        .key(PLAIN, key)
        .checked(|cx| active(cx).mode == ViewMode::ALL[MODE])
}

fn active(cx: &Context) -> &EditorCamera {
    cx.views.camera(cx.views.active)
}

pub fn look(cx: &mut Context, view: ViewId, mode: ViewMode) {
    // That would move the camera that a player is to come back to.
    if !cx.is_walking(view) {
        cx.views.steer(view).mode = mode;
    }
}
