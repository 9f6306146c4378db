//! The caret, and moving it by key.

use jarvig_protocol::EntityUuid;

use super::{OutlinerNodeId, WorldOutlinerModel};

/// What a key does to the caret.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CaretMove {
    Up,
    Down,
    PageUp,
    PageDown,
    First,
    Last,
    /// Folds the row, or else goes to its parent.
    Out,
    /// Unfolds the row, or else goes to its first child.
    In,
    Stay,
}

impl WorldOutlinerModel {
    /// The row that keys act on. It is not the selection.
    pub fn caret(&self) -> Option<OutlinerNodeId> {
        self.caret
    }

    pub fn set_caret(&mut self, id: OutlinerNodeId) {
        self.caret = self.all.arena.owner(id.entity()).map(|_| id);
    }

    /// Makes a row the end from which a range is selected.
    pub fn set_anchor(&mut self, id: OutlinerNodeId) {
        self.anchor = Some(id);
    }

    /// The number of a row or, if it is out of sight, of its nearest ancestor that is not.
    fn nearest_index(&self, id: OutlinerNodeId) -> Option<usize> {
        let lineage = id.entity().into_iter().flat_map(|uuid| self.lineage(uuid));
        let mut ids = lineage.map(|row| OutlinerNodeId::Entity(row.uuid));
        (ids.find_map(|id| self.index_of(id))).or((id == OutlinerNodeId::WorldRoot).then_some(0))
    }

    /// Folds, unfolds, or returns the row that the caret is to go to.
    pub fn move_caret(&mut self, caret_move: CaretMove) -> Option<OutlinerNodeId> {
        let last = self.row_count() - 1;
        let page = (self.page as usize).saturating_sub(1).max(1);
        let at = self.caret.and_then(|caret| self.nearest_index(caret));
        let index = match (caret_move, at) {
            (CaretMove::First, _) => 0,
            (CaretMove::Last, _) => last,
            (_, None) => (self.scroll.ceil() as usize).max(1),
            (CaretMove::Stay, Some(at)) => at,
            (CaretMove::Up, Some(at)) => at.saturating_sub(1),
            (CaretMove::Down, Some(at)) => at + 1,
            (CaretMove::PageUp, Some(at)) => at.saturating_sub(page),
            (CaretMove::PageDown, Some(at)) => at + page,
            (CaretMove::Out | CaretMove::In, Some(at)) => {
                let row = self.rows_from(at).next()?;
                let (id, opens) = (row.id, caret_move == CaretMove::In);
                match row.expanded {
                    Some(expanded) if expanded != opens => {
                        self.set_expanded(id, opens);
                        return None;
                    }
                    Some(_) if opens => at + 1,
                    None if opens => return None,
                    _ => self.index_of(self.info(id.entity()?)?.parent.into())?,
                }
            }
        };
        let index = index.min(last);
        let below_top = index as f64 - self.scroll;
        self.scroll_by(below_top.min(0.0) + (below_top + 1.0 - self.page.max(1.0)).max(0.0));
        self.rows_from(index).next().map(|row| row.id)
    }

    /// The entities from the anchor's row to this one, which comes last. In a search, the rows
    /// that only lead to a match are left out.
    pub fn range_to(&self, id: OutlinerNodeId) -> Vec<EntityUuid> {
        let Some(end) = self.index_of(id) else {
            return Vec::new();
        };
        let start = self.anchor.and_then(|anchor| self.nearest_index(anchor));
        let start = start.unwrap_or(end);
        let rows = (self.rows_from(start.min(end))).take(start.abs_diff(end) + 1);
        let rows = rows.filter(|row| row.id == id || !row.is_context);
        let mut entities: Vec<_> = rows.filter_map(|row| row.id.entity()).collect();
        if end < start {
            entities.reverse();
        }
        entities
    }
}
