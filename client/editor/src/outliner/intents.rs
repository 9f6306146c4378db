//! All that the user does in the outliner.

use std::time::Duration;

use jarvig_platform::Instant;
use jarvig_protocol::{Class, Command, EntityUuid};

use super::{Outliner, PANE, Renaming, row};
use crate::edit;
use crate::framework::{Context, Intent, Then, UiRequest};
use crate::hierarchy::{CaretMove, DropTarget, OutlinerNodeId};
use crate::text::quoted;

/// How much of each frame a search may take, and how many rows it looks at between looks at the
/// clock.
const SEARCH_TIME: Duration = Duration::from_millis(4);
const SEARCH_ROWS: usize = 1024;

/// What a click or a key does to the selection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SelectMode {
    Replace,
    Toggle,
    /// The rows from the last one clicked.
    Range,
    AddRange,
    /// Only the caret moves.
    Nothing,
}

/// What the outliner tells the editor.
#[derive(Clone, Debug, PartialEq)]
pub enum OutlinerIntent {
    Click(OutlinerNodeId, SelectMode),
    MoveCaret(CaretMove, SelectMode),
    Expand(OutlinerNodeId, bool),
    /// By this many rows.
    Scroll(f64),
    /// It has room for this many rows.
    Fit(f64),
    Search(String),
    SelectFirstMatch,
    TypeName(String),
    CancelRename,
    StartDrag,
    /// Ends the drag, with no move if there is nowhere to land.
    Drop(Option<DropTarget>),
    /// Locks or unlocks entities with their descendants.
    Lock(Vec<EntityUuid>, bool),
}

/// Which of a search's matches to select.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Wanted {
    First,
    /// With no search, every entity.
    All,
}

impl From<OutlinerIntent> for Intent {
    fn from(intent: OutlinerIntent) -> Self {
        use OutlinerIntent::*;
        let (selects, is_routine) = (
            matches!(intent, Click(..) | MoveCaret(..) | SelectFirstMatch),
            matches!(intent, Fit(_)),
        );
        let intent = Self::with(|outliner: &mut Outliner, cx| outliner.handle(cx, intent));
        match (selects, is_routine) {
            (true, _) => intent,
            (false, true) => intent.quiet(),
            (false, false) => intent.keeping_drafts(),
        }
    }
}

impl Outliner {
    fn handle(&mut self, cx: &mut Context, intent: OutlinerIntent) {
        use OutlinerIntent::*;
        if !matches!(intent, Scroll(_) | Fit(_)) {
            cx.pane = PANE;
        }
        match intent {
            Click(row, mode) => {
                (self.is_keyed, self.follows_search) = (false, false);
                self.choose(cx, row, mode);
            }
            // World is the only row, and going to it would select nothing.
            MoveCaret(..) if cx.world.hierarchy.match_count() == Some(0) => {}
            MoveCaret(step, mode) => {
                (self.is_keyed, self.follows_search) = (true, false);
                if let Some(row) = cx.world.hierarchy.move_caret(step) {
                    self.choose(cx, row, mode);
                }
            }
            Expand(row, expanded) => cx.world.hierarchy.set_expanded(row, expanded),
            Scroll(rows) => cx.world.hierarchy.scroll_by(rows),
            Fit(rows) => cx.world.hierarchy.set_page(rows),
            Search(query) => {
                self.follows_search = true;
                self.search(cx, query);
            }
            SelectFirstMatch => self.select_matches(cx, Wanted::First),
            TypeName(text) => {
                if let Some(renaming) = &mut self.renaming {
                    (renaming.text, renaming.is_touched) = (text, true);
                }
            }
            CancelRename => self.renaming = None,
            StartDrag => self.is_dragging = cx.can_edit(),
            Drop(drop_target) => {
                self.is_dragging = false;
                drop_target.map(|drop_target| self.move_selection(cx, drop_target));
            }
            Lock(entities, locked) => edit::lock(cx, entities, locked),
        }
    }

    fn choose(&mut self, cx: &mut Context, row: OutlinerNodeId, mode: SelectMode) {
        cx.world.hierarchy.set_caret(row);
        let entity = row
            .entity()
            .filter(|it| cx.world.hierarchy.info(*it).is_some());
        match (mode, entity) {
            (SelectMode::Nothing, _) => return,
            (SelectMode::Toggle, Some(entity)) => cx.selection.toggle(entity),
            (SelectMode::Replace | SelectMode::Toggle, _) => cx.selection.replace(entity),
            (SelectMode::Range, _) => cx.selection.replace(cx.world.hierarchy.range_to(row)),
            (SelectMode::AddRange, _) => cx.selection.extend(cx.world.hierarchy.range_to(row)),
        }
        if matches!(mode, SelectMode::Replace | SelectMode::Toggle) {
            cx.world.hierarchy.set_anchor(row);
        }
        cx.world.picks += 1;
    }

    /// During a search it selects nothing, so that no key acts on what was selected before, and
    /// leaves the rest until the search has ended.
    pub(super) fn select_matches(&mut self, cx: &mut Context, wanted: Wanted) {
        if cx.world.hierarchy.is_searching() {
            cx.selection.replace(None);
            self.awaited = Some((wanted, cx.selection.version()));
        } else if wanted == Wanted::All {
            // World Settings would only have each edit of the lot refused.
            let rows = (cx.world.hierarchy.matches()).filter(|row| row.class != Some(Class::World));
            let entities: Vec<_> = rows.map(|row| row.uuid).collect();
            cx.selection.replace(entities);
            cx.world.picks += 1;
        } else {
            let first = cx.world.hierarchy.matches().next().map(|row| row.uuid);
            if let Some(first) = first {
                cx.world.hierarchy.reveal(first);
                self.choose(cx, OutlinerNodeId::Entity(first), SelectMode::Replace);
                self.is_keyed = true;
            }
        }
    }

    fn search(&mut self, cx: &mut Context, query: String) {
        let was_filtered = cx.world.hierarchy.match_count().is_some();
        self.awaited = None;
        cx.world.hierarchy.set_query(query);
        cx.world.hierarchy.search_on(SEARCH_ROWS);
        if let Some(primary) = cx.selection.primary()
            && was_filtered
            && cx.world.hierarchy.match_count().is_none()
        {
            cx.world.hierarchy.reveal(primary);
        }
    }

    /// Gives a search its share of a frame.
    pub(super) fn search_on(&mut self, cx: &mut Context) {
        let start = Instant::now();
        while cx.world.hierarchy.is_searching() && start.elapsed() < SEARCH_TIME {
            cx.world.hierarchy.search_on(SEARCH_ROWS);
            cx.request_frame();
        }
        if let Some((wanted, version)) =
            self.awaited.take_if(|_| !cx.world.hierarchy.is_searching())
            && version == cx.selection.version()
        {
            self.select_matches(cx, wanted);
        }
    }

    pub(super) fn start_renaming(&mut self, cx: &mut Context) -> Option<()> {
        let entity = cx.selection.primary()?;
        let text = cx.world.hierarchy.info(entity)?.name.to_string();
        cx.layout.open(PANE);
        cx.world.hierarchy.reveal(entity);
        if (cx.world.hierarchy.index_of(OutlinerNodeId::Entity(entity))).is_none() {
            self.search(cx, String::new());
        }
        cx.request_ui(UiRequest::FocusField(row::name_id(), text.clone()));
        self.renaming = Some(Renaming {
            entity,
            text,
            is_touched: false,
        });
        Some(())
    }

    /// A name that was not typed in sends nothing, so a colleague's new name for it stands.
    pub(super) fn finish_renaming(&mut self, cx: &mut Context) {
        if let Some(Renaming { entity, text, .. }) = self.renaming.take().filter(|it| it.is_touched)
        {
            let label = format!("Rename {} to {}", cx.describe(&[entity]), quoted(&text));
            let rename = Command::Rename {
                target: entity,
                name: text,
            };
            cx.send(PANE, label, &[rename], Then::Nothing);
        }
    }

    fn move_selection(&self, cx: &mut Context, drop_target: DropTarget) -> Option<()> {
        let parent = cx.world.hierarchy.parent_at(drop_target, &cx.selection)?;
        let commands = cx.world.hierarchy.moves(drop_target, &cx.selection)?;
        let roots = cx.world.hierarchy.roots(&cx.selection);
        let moved: Vec<_> = roots.iter().map(|row| row.uuid).collect();
        let what = cx.describe(&moved[..]);
        let label = match parent {
            _ if roots.iter().all(|row| row.parent == parent) => format!("Reorder {what}"),
            Some(parent) => format!("Move {what} under {}", cx.describe(&[parent])),
            None => format!("Move {what} to World"),
        };
        cx.world.hierarchy.set_expanded(parent.into(), true);
        cx.send(PANE, label, &commands, Then::Nothing);
        Some(())
    }
}
