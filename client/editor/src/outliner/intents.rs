//! All that the user does in the outliner.

use std::time::Duration;

use jarvig_platform::Instant;
use jarvig_protocol::{Class, Command, excerpt};

use super::{Outliner, PANE, Renaming, row};
use crate::framework::{Context, Intent, Then, UiRequest};
use crate::hierarchy::{CaretMove, DropTarget, OutlinerNodeId};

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

/// Which of a search's matches to select.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Wanted {
    First,
    /// With no search, every entity.
    All,
}

/// Something that the user does in the panel, and that leaves what is being typed as it is.
pub(super) fn intent(work: impl FnOnce(&mut Outliner, &mut Context) + 'static) -> Intent {
    Intent::with(work).in_panel(PANE).keeping_drafts()
}

pub(super) fn click(row: OutlinerNodeId, mode: SelectMode) -> Intent {
    let intent = Intent::with(move |outliner: &mut Outliner, cx| {
        if !cx.offer_click(row.entity()) {
            (outliner.is_keyed, outliner.follows_search) = (false, false);
            outliner.choose(cx, row, mode);
        }
    });
    intent.in_panel(PANE)
}

pub(super) fn move_caret(step: CaretMove, mode: SelectMode) -> Intent {
    let intent = Intent::with(move |outliner: &mut Outliner, cx| {
        // With no match, World is the only row, and going to it would select nothing.
        if cx.world.hierarchy.match_count() != Some(0) {
            (outliner.is_keyed, outliner.follows_search) = (true, false);
            if let Some(row) = cx.world.hierarchy.move_caret(step) {
                outliner.choose(cx, row, mode);
            }
        }
    });
    intent.in_panel(PANE)
}

pub fn scroll(rows: f64) -> Intent {
    Intent::new(move |cx| cx.world.hierarchy.scroll_by(rows)).keeping_drafts()
}

pub fn search(query: String) -> Intent {
    intent(|outliner, cx| {
        outliner.follows_search = true;
        outliner.search(cx, query);
    })
}

pub fn select_first_match() -> Intent {
    Intent::with(|outliner: &mut Outliner, cx| outliner.select_matches(cx, Wanted::First))
        .in_panel(PANE)
}

/// Ends a drag, with no move if there is nowhere to land.
pub(super) fn drop_rows(target: Option<DropTarget>) -> Intent {
    intent(move |outliner, cx| {
        outliner.is_dragging = false;
        target.map(|target| outliner.move_selection(cx, target));
    })
}

impl Outliner {
    fn choose(&mut self, cx: &mut Context, row: OutlinerNodeId, mode: SelectMode) {
        cx.world.hierarchy.set_caret(row);
        let entity = (row.entity()).filter(|entity| cx.world.hierarchy.contains(*entity));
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
            // World Settings or a locked layer would only have each edit of the lot refused.
            let world = &cx.world;
            let rows = (world.hierarchy.matches()).filter(|row| row.class != Some(Class::World));
            let shown = (rows.map(|row| row.uuid)).filter(|uuid| !world.hidden.contains(*uuid));
            let entities = Vec::from_iter(shown.filter(|uuid| world.locked_layer(*uuid).is_none()));
            cx.selection.replace(entities);
            cx.world.picks += 1;
        } else {
            let first = cx.world.hierarchy.matches().next().map(|row| row.uuid);
            if let Some(first) = first.filter(|first| !cx.offer_click(Some(*first))) {
                cx.world.hierarchy.reveal(first);
                self.choose(cx, OutlinerNodeId::Entity(first), SelectMode::Replace);
                self.is_keyed = true;
            }
        }
    }

    fn search(&mut self, cx: &mut Context, query: String) {
        let was_filtered = cx.world.hierarchy.match_count().is_some();
        self.awaited = None;
        self.server_search.start(cx, query);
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
        while cx.world.hierarchy.has_rows_to_search() && start.elapsed() < SEARCH_TIME {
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
        if let Some(renaming) = self.renaming.take().filter(|renaming| renaming.is_touched) {
            let (target, name) = (renaming.entity, renaming.text);
            let label = format!("Rename {} to {}", cx.describe(&[target]), excerpt(&name));
            let rename = Command::Rename { target, name };
            cx.send(PANE, label, &[rename], Then::Nothing);
        }
    }

    fn move_selection(&self, cx: &mut Context, target: DropTarget) -> Option<()> {
        let parent = cx.world.hierarchy.parent_at(target, &cx.selection)?;
        let commands = cx.world.hierarchy.moves(target, &cx.selection)?;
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
