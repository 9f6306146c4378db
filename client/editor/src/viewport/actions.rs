//! What the user can ask of the views by name.

use egui::Key;
use jarvig_view::{EditorCamera, ViewId, ViewMode};

use super::overview;
use crate::framework::{ALT, Action, Context, Menu, PLAIN, PickMode, Registry};

pub const FRAME_SELECTION: Action = Action::new("Frame selection", Context::frame_selection)
    .key(PLAIN, Key::F)
    .outside_play()
    .when(Context::has_selection);
const RESET_CAMERA: Action = Action::new("Reset camera", |cx| {
    let view = cx.views.active;
    overview(cx).aim(cx.views.steer(view), view);
})
.key(PLAIN, Key::Home)
.outside_play();
/// In the order of [`ViewMode::ALL`].
pub const LOOK: [Action; 4] = [
    Action::new("Look in perspective", |cx| {
        look(cx, cx.views.active, ViewMode::Perspective)
    })
    .key(PLAIN, Key::Num5)
    .outside_play()
    .checked(|cx| active(cx).mode == ViewMode::Perspective),
    Action::new("Look from the top", |cx| {
        look(cx, cx.views.active, ViewMode::Top)
    })
    .key(PLAIN, Key::Num7)
    .outside_play()
    .checked(|cx| active(cx).mode == ViewMode::Top),
    Action::new("Look from the front", |cx| {
        look(cx, cx.views.active, ViewMode::Front)
    })
    .key(PLAIN, Key::Num1)
    .outside_play()
    .checked(|cx| active(cx).mode == ViewMode::Front),
    Action::new("Look from the side", |cx| {
        look(cx, cx.views.active, ViewMode::Side)
    })
    .key(PLAIN, Key::Num3)
    .outside_play()
    .checked(|cx| active(cx).mode == ViewMode::Side),
];
const MARKERS: Action = Action::new("Markers and handles", |cx| {
    cx.views.options.shows_markers ^= true
})
.key(PLAIN, Key::G)
.outside_play()
.checked(|cx| cx.views.options.shows_markers);
const GRID: Action = Action::new("Ground grid", |cx| cx.views.options.shows_grid ^= true)
    .outside_play()
    .checked(|cx| cx.views.options.shows_grid);
const WORK_LIGHT: Action = Action::new("Keep the work light on", |cx| {
    cx.views.options.keeps_work_light ^= true
})
.checked(|cx| cx.views.options.keeps_work_light);
pub const SNAP: Action = Action::new("Snap to steps", |cx| cx.views.options.snaps ^= true)
    .key(PLAIN, Key::Y)
    .outside_play()
    .checked(|cx| cx.views.options.snaps);
const AUTO_EXPOSURE: Action = Action::new("Automatic exposure", |cx| {
    cx.enter_view(cx.views.active).auto_exposure ^= true
})
.checked(|cx| active(cx).auto_exposure);
const HIDE: Action = Action::new("Hide selection", |cx| {
    cx.world
        .hidden
        .hide(cx.selection.entities(), &cx.world.hierarchy);
    cx.pick(Vec::new(), PickMode::Replace);
})
.key(PLAIN, Key::H)
.outside_play()
.when(Context::has_selection);
pub const SHOW_ALL: Action = Action::new("Show all", |cx| cx.world.hidden.show_all())
    .key(ALT, Key::H)
    .outside_play()
    .when(|cx| !cx.world.hidden.all().is_empty());
const SMALLER_STEP: Action = Action::new("Smaller snap step or brush", |cx| cx.adjust_tool(false))
    .key(PLAIN, Key::OpenBracket)
    .outside_play();
const LARGER_STEP: Action = Action::new("Larger snap step or brush", |cx| cx.adjust_tool(true))
    .key(PLAIN, Key::CloseBracket)
    .outside_play();
const SELECT_PARENT: Action = Action::new("Select parent", |cx| {
    let parents =
        (cx.world.roots.entities.iter()).filter_map(|root| cx.world.hierarchy.info(*root)?.parent);
    cx.pick(parents.collect(), PickMode::Replace);
})
.key(PLAIN, Key::P)
.outside_play()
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

fn active(cx: &Context) -> &EditorCamera {
    cx.views.camera(cx.views.active)
}

pub fn look(cx: &mut Context, view: ViewId, mode: ViewMode) {
    // That would move the camera that a player is to come back to.
    if !(cx.is_playing() && view == ViewId::Main) {
        cx.views.steer(view).mode = mode;
    }
}
