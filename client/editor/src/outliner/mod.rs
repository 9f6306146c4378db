//! The outliner: the hierarchy as rows to search, select, rename and rearrange.

mod badges;
mod drag;
mod intents;
mod keys;
mod panel;
mod prefab_marks;
mod row;
mod server_search;
#[cfg(test)]
mod tests;

use std::time::Duration;

use egui::{Id, Key, Ui};
use jarvig_protocol::EntityUuid;
use jarvig_view::ViewId;

use self::intents::Wanted;
#[cfg(test)]
pub use self::intents::{scroll, search, select_first_match};
use self::panel::SEARCH;
use self::server_search::ServerSearch;
use crate::framework::{
    Action, CTRL, Context, DockArea, Feature, Intent, Menu, PLAIN, Pane, Panel, Registry,
    UiRequest, WorldChange,
};
use crate::widgets::keys::press;

pub const PANE: Pane = Pane("Outliner");

const RENAME: Action = Action::edit("Rename", |cx| {
    cx.with(Outliner::start_renaming);
})
.key(PLAIN, Key::F2)
.moves_keyboard()
.when(Context::has_selection);
const FIND: Action = Action::new("Find", |cx| cx.with(Outliner::find))
    .key(CTRL, Key::F)
    .moves_keyboard()
    .when(|cx| cx.world.is_loaded);
const SELECT_ALL: Action = Action::new("Select all", |cx| {
    cx.with(|outliner: &mut Outliner, cx| outliner.select_matches(cx, Wanted::All))
})
.key(CTRL, Key::A)
.when(|cx| cx.world.is_loaded);

pub fn register(registry: &mut Registry) {
    registry.feature(Outliner::default());
    registry.menu(Menu::Edit, 400, &[RENAME]);
    registry.menu(Menu::Edit, 500, &[FIND, SELECT_ALL]);
    registry.menu(Menu::Entities, 100, &[RENAME]);
    registry.panel(Panel {
        pane: PANE,
        title: "Outliner",
        number: 3,
        go_to_label: "Go to the outliner",
        toggle_key: None,
        area: DockArea::UpperLeft,
        focuses_control: false,
        show: |ui, editor, _| panel::show(ui, editor),
    });
    registry.help(
        "In the outliner",
        &[
            ("Add or take out a row", "Ctrl-click, Space"),
            ("Select a range", "Shift-click, Shift+arrows"),
            ("Move the caret", "Arrows, Home, End, Page keys"),
            ("Move the caret alone", "Ctrl+arrows"),
            ("Fold, unfold", "Left, Right"),
            ("Reparent, reorder", "Drag"),
            ("Frame", "Double click"),
        ],
    );
}

/// A name that is being typed on its row.
#[derive(Clone, Debug, PartialEq)]
pub struct Renaming {
    pub entity: EntityUuid,
    pub text: String,
    is_touched: bool,
}

/// What the user is in the middle of in the outliner.
#[derive(Debug, Default)]
pub struct Outliner {
    pub renaming: Option<Renaming>,
    /// Whether the selection's rows are held by the mouse.
    pub is_dragging: bool,
    /// Whether the caret was last moved by key.
    pub is_keyed: bool,
    /// Whether the user has searched, and has not clicked or walked the rows since.
    pub follows_search: bool,
    /// What to select when the search ends, if the selection is then still at this version.
    awaited: Option<(Wanted, u64)>,
    server_search: ServerSearch,
    added_children: prefab_marks::AddedChildren,
}

impl Outliner {
    fn find(&mut self, cx: &mut Context) {
        cx.go_to(PANE);
        (self.is_keyed, self.follows_search) = (true, true);
        let query = cx.world.hierarchy.query().to_owned();
        cx.request_ui(UiRequest::FocusField(Id::unique(SEARCH), query));
    }
}

impl Feature for Outliner {
    fn begin_frame(&mut self, cx: &mut Context) {
        self.search_on(cx);
    }

    fn keyboard_jumped(&mut self, cx: &Context) {
        (self.is_keyed, self.follows_search) = (cx.pane == PANE, false);
    }

    fn wakes_in(&self, cx: &Context) -> Option<Duration> {
        self.server_search.due_in(cx)
    }

    fn world_changed(&mut self, _: &mut Context, _: WorldChange) {
        self.server_search.throttle.invalidate();
    }

    fn update(&mut self, cx: &mut Context) {
        self.server_search.update(cx);
        // What it was in the middle of ends when it goes out of sight.
        if (self.renaming.is_some() || self.is_dragging) && !cx.layout.shows(PANE) {
            self.finish_renaming(cx);
            self.is_dragging = false;
        }
    }

    fn commit(&mut self, cx: &mut Context) {
        self.finish_renaming(cx);
    }

    fn input(&self, cx: &Context, ui: &Ui, event: &egui::Event) -> Option<Intent> {
        let (key, modifiers, _) = press(event)?;
        // Arrows and Space belong to a control that has the keyboard.
        let has_keyboard = cx.pane == PANE
            && cx.layout.shows(PANE)
            && ui.memory(|memory| memory.focused().is_none());
        let mut views = (ViewId::ALL.into_iter()).filter_map(|view| cx.layout.rect(view.into()));
        let points_at_view = views.any(|view| ui.rect_contains_pointer(view));
        keys::caret_intent(self, cx, modifiers, key, points_at_view).filter(|_| has_keyboard)
    }
}
