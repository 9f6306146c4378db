//! All that the user does in the outliner.

use std::time::{Duration, Instant};

use jarvig_protocol::{Class, Command, EntityUuid};

use super::requests::{Then, quoted};
use super::{Editor, Place};
use crate::editor::layout::Pane;
use crate::editor::model::outliner::{Landing, OutlinerNodeId, Stride};

/// How much of each frame a search may take, and how many rows it looks at between looks at the
/// clock.
const SEARCH_TIME: Duration = Duration::from_millis(4);
const SEARCH_ROWS: usize = 1024;

/// What a click or a key does to the selection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choosing {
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
    Click(OutlinerNodeId, Choosing),
    Stride(Stride, Choosing),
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
    Drop(Option<Landing>),
    /// Locks or unlocks entities with their descendants.
    Lock(Vec<EntityUuid>, bool),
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
pub struct RowWork {
    pub renaming: Option<Renaming>,
    /// Whether the selection's rows are held by the mouse.
    pub is_dragging: bool,
    /// Whether the caret was last moved by key.
    pub is_keyed: bool,
    /// Whether the user has searched, and has not clicked or walked the rows since.
    pub follows_search: bool,
    /// What to select when the search ends, if the selection is then still at this version.
    awaited: Option<(Wanted, u64)>,
}

/// Which of a search's matches to select.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Wanted {
    First,
    /// With no search, every entity.
    All,
}

impl Editor {
    pub(super) fn handle_outliner(&mut self, intent: OutlinerIntent) {
        use OutlinerIntent::*;
        if !matches!(intent, Scroll(_) | Fit(_)) {
            self.place = Place::Outliner;
        }
        match intent {
            Click(row, choosing) => {
                (self.rows.is_keyed, self.rows.follows_search) = (false, false);
                self.choose(row, choosing);
            }
            // World is the only row, and going to it would select nothing.
            Stride(..) if self.outliner.match_count() == Some(0) => {}
            Stride(stride, choosing) => {
                (self.rows.is_keyed, self.rows.follows_search) = (true, false);
                if let Some(row) = self.outliner.stride(stride) {
                    self.choose(row, choosing);
                }
            }
            Expand(row, expanded) => self.outliner.set_expanded(row, expanded),
            Scroll(rows) => self.outliner.scroll_by(rows),
            Fit(rows) => self.outliner.set_page(rows),
            Search(query) => {
                self.rows.follows_search = true;
                self.search(query);
            }
            SelectFirstMatch => self.select_matches(Wanted::First),
            TypeName(text) => {
                if let Some(renaming) = &mut self.rows.renaming {
                    (renaming.text, renaming.is_touched) = (text, true);
                }
            }
            CancelRename => self.rows.renaming = None,
            StartDrag => self.rows.is_dragging = self.can_edit(),
            Drop(landing) => {
                self.rows.is_dragging = false;
                landing.map(|landing| self.land(landing));
            }
            Lock(entities, locked) => self.lock(&entities, locked),
        }
    }

    fn choose(&mut self, row: OutlinerNodeId, choosing: Choosing) {
        self.commit();
        self.outliner.set_caret(row);
        let entity = row.entity().filter(|it| self.outliner.info(*it).is_some());
        match (choosing, entity) {
            (Choosing::Nothing, _) => return,
            (Choosing::Toggle, Some(entity)) => self.selection.toggle(entity),
            (Choosing::Replace | Choosing::Toggle, _) => self.selection.replace(entity),
            (Choosing::Range, _) => self.selection.replace(self.outliner.range_to(row)),
            (Choosing::AddRange, _) => self.selection.extend(self.outliner.range_to(row)),
        }
        if matches!(choosing, Choosing::Replace | Choosing::Toggle) {
            self.outliner.set_anchor(row);
        }
        self.filter_follows_selection();
    }

    /// During a search it selects nothing, so that no key acts on what was selected before, and
    /// leaves the rest until the search has ended.
    pub(super) fn select_matches(&mut self, wanted: Wanted) {
        if self.outliner.is_searching() {
            self.commit();
            self.selection.replace(None);
            self.rows.awaited = Some((wanted, self.selection.version()));
        } else if wanted == Wanted::All {
            // World Settings would only have each edit of the lot refused.
            let rows = (self.outliner.matches()).filter(|row| row.class != Some(Class::World));
            let entities: Vec<_> = rows.map(|row| row.uuid).collect();
            self.selection.replace(entities);
            self.filter_follows_selection();
        } else {
            let first = self.outliner.matches().next().map(|row| row.uuid);
            if let Some(first) = first {
                self.outliner.reveal(first);
                self.choose(OutlinerNodeId::Entity(first), Choosing::Replace);
                self.rows.is_keyed = true;
            }
        }
    }

    fn search(&mut self, query: String) {
        let was_filtered = self.outliner.match_count().is_some();
        self.rows.awaited = None;
        self.outliner.set_query(query);
        self.outliner.search_on(SEARCH_ROWS);
        if let Some(primary) = self.selection.primary()
            && was_filtered
            && self.outliner.match_count().is_none()
        {
            self.outliner.reveal(primary);
        }
    }

    /// Gives a search its share of a frame.
    pub(super) fn search_on(&mut self) {
        let start = Instant::now();
        while self.outliner.is_searching() && start.elapsed() < SEARCH_TIME {
            self.outliner.search_on(SEARCH_ROWS);
            self.changed = true;
        }
        if let Some((wanted, version)) =
            self.rows.awaited.take_if(|_| !self.outliner.is_searching())
            && version == self.selection.version()
        {
            self.select_matches(wanted);
        }
    }

    pub(super) fn start_renaming(&mut self) -> Option<()> {
        let entity = self.selection.primary()?;
        let text = self.outliner.info(entity)?.name.to_string();
        self.layout.open(Pane::Outliner);
        self.outliner.reveal(entity);
        if (self.outliner.index_of(OutlinerNodeId::Entity(entity))).is_none() {
            self.search(String::new());
        }
        self.rows.renaming = Some(Renaming {
            entity,
            text,
            is_touched: false,
        });
        Some(())
    }

    /// A name that was not typed in sends nothing, so a colleague's new name for it stands.
    pub(super) fn finish_renaming(&mut self) {
        if let Some(Renaming { entity, text, .. }) =
            self.rows.renaming.take().filter(|it| it.is_touched)
        {
            let label = format!("Rename {} to {}", self.describe(&[entity]), quoted(&text));
            let rename = Command::Rename {
                target: entity,
                name: text,
            };
            self.send(Place::Outliner, label, &[rename], Then::Nothing);
        }
    }

    fn land(&mut self, landing: Landing) -> Option<()> {
        let parent = self.outliner.parent_at(landing, &self.selection)?;
        let commands = self.outliner.moves(landing, &self.selection)?;
        let roots = self.outliner.roots(&self.selection);
        let moved: Vec<_> = roots.iter().map(|row| row.uuid).collect();
        let what = self.describe(&moved[..]);
        let label = match parent {
            _ if roots.iter().all(|row| row.parent == parent) => format!("Reorder {what}"),
            Some(parent) => format!("Move {what} under {}", self.describe(&[parent])),
            None => format!("Move {what} to World"),
        };
        self.outliner.set_expanded(parent.into(), true);
        self.send(Place::Outliner, label, &commands, Then::Nothing);
        Some(())
    }

    pub(super) fn lock(&mut self, entities: &[EntityUuid], locked: bool) {
        let mut seen = foldhash::HashSet::default();
        for entity in entities {
            if !seen.contains(entity) {
                seen.extend(self.outliner.subtree(*entity).map(|row| row.uuid));
            }
        }
        let mut targets: Vec<_> = seen.into_iter().collect();
        targets.sort_unstable();
        let [verb, done] = match locked {
            true => ["Lock", "Locked"],
            false => ["Unlock", "Unlocked"],
        };
        let what = self.describe(entities);
        let (label, then) = (
            format!("{verb} {what}"),
            Then::Log(format!("{done} {what}")),
        );
        self.send(
            self.place,
            label,
            &[Command::Lock { targets, locked }],
            then,
        );
    }
}
