//! The panels: which are showing, and which one has the keyboard.

use super::{Editor, Wish};
use crate::editor::layout::Pane;
use crate::editor::model::stage::ViewId;

/// Where the user can act.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Outliner,
    Inspector,
    History,
    Content,
    Log,
    View(ViewId),
}

impl From<Pane> for Place {
    fn from(pane: Pane) -> Self {
        match pane {
            Pane::Viewport => Self::View(ViewId::Main),
            Pane::SideView => Self::View(ViewId::Side),
            Pane::Outliner => Self::Outliner,
            Pane::Inspector => Self::Inspector,
            Pane::Content => Self::Content,
            Pane::History => Self::History,
            Pane::Log => Self::Log,
        }
    }
}

impl Editor {
    /// Whether the user last acted in this panel.
    pub fn is_in(&self, pane: Pane) -> bool {
        self.place == pane.into()
    }

    /// The place itself if its panel is showing, else one whose panel is.
    pub(super) fn in_sight(&self, place: Place) -> Place {
        let showing = Pane::ALL.into_iter().filter(|it| self.layout.shows(*it));
        let showing: Vec<_> = showing.map(Place::from).collect();
        match showing.first() {
            Some(first) if !showing.contains(&place) => *first,
            _ => place,
        }
    }

    pub(super) fn move_to(&mut self, place: Place) {
        self.place = place;
        if let Place::View(view) = place {
            self.enter(view);
        }
    }

    pub(super) fn go_to(&mut self, pane: Pane) {
        self.layout.open(pane);
        self.move_to(pane.into());
        (self.rows.is_keyed, self.rows.follows_search) = (pane == Pane::Outliner, false);
        self.wishes.push(Wish::Keyboard(pane));
    }

    /// One that is behind another tab comes to the front.
    pub(super) fn toggle(&mut self, pane: Pane) {
        match self.layout.shows(pane) {
            true => self.close(pane),
            false => self.layout.open(pane),
        }
    }

    pub(super) fn close(&mut self, pane: Pane) {
        self.layout.close(pane);
        self.move_to(self.in_sight(self.place));
    }
}
