//! Following the world's rows and scene.

use std::sync::mpsc;
use std::thread::JoinHandle;

use jarvig_protocol::{EntityOutlineInfo, EntityUuid, OutlineDelta};

use super::Editor;
use crate::editor::model::log::Level;
use crate::editor::model::outliner::Tree;
use crate::editor::model::stage::scene::draws_imported_mesh;
use crate::editor::model::status::count;

/// How many entities' uuids the log lists at start-up.
const LISTED_ENTITIES: usize = 100;
/// Making a tree of more rows would hold up a frame.
const LOADED_AT_ONCE: usize = 20_000;

/// The first baseline's rows, while another thread makes a tree of them. The link is not read
/// meanwhile, so the replica stays the one that they belong to.
pub struct Loading {
    pub entities: usize,
    thread: JoinHandle<Tree>,
}

impl Loading {
    /// Gives the rows back if there is no thread to be had.
    fn start(rows: Vec<EntityOutlineInfo>) -> Result<Self, Vec<EntityOutlineInfo>> {
        let ((hand_over, handed), entities) = (mpsc::channel(), rows.len());
        let work = move || Tree::new(handed.recv().unwrap_or_default());
        match std::thread::Builder::new().name("rows".into()).spawn(work) {
            Ok(thread) => {
                (hand_over.send(rows).map_err(|it| it.0)).map(|()| Self { entities, thread })
            }
            Err(_) => Err(rows),
        }
    }
}

impl Editor {
    pub(super) fn follow(&mut self, baseline: bool, rows: OutlineDelta) {
        self.stage.lights.follow_rows(&rows, baseline);
        match baseline {
            true if self.has_world => self.start_over(rows),
            true if rows.len() <= LOADED_AT_ONCE => self.enter_world(Tree::new(rows.rows)),
            true => match Loading::start(rows.rows) {
                Ok(loading) => self.loading = Some(loading),
                Err(rows) => self.enter_world(Tree::new(rows)),
            },
            false => self.follow_change(rows),
        }
    }

    /// Takes the tree of the first baseline, if it is ready.
    pub(super) fn finish_loading(&mut self) {
        if let Some(loading) = self.loading.take_if(|it| it.thread.is_finished()) {
            let tree = loading.thread.join();
            self.enter_world(tree.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
    }

    fn enter_world(&mut self, tree: Tree) {
        let snapshot = self.link.snapshot();
        (self.outliner).adopt(tree, |row| draws_imported_mesh(snapshot, row));
        self.has_world = true;
        for row in self.outliner.entities().take(LISTED_ENTITIES) {
            let line = format!("{}  {}", row.uuid, row.label());
            self.log.write(Level::Info, &line);
        }
        let unlisted = self.outliner.entity_count().saturating_sub(LISTED_ENTITIES);
        if unlisted > 0 {
            let more = count(unlisted, "more entity", "more entities");
            self.log.write(Level::Info, &format!("…and {more}"));
        }
        self.updated(true);
    }

    fn start_over(&mut self, rows: OutlineDelta) {
        let snapshot = self.link.snapshot();
        (self.outliner).rebuild(rows, |row| draws_imported_mesh(snapshot, row));
        (self.selection).retain(|entity| self.outliner.info(entity).is_some());
        self.stage.hidden.start_over(&self.outliner);
        self.updated(true);
    }

    /// Nothing here takes longer for a large world, nor for a large selection that it leaves alone.
    fn follow_change(&mut self, rows: OutlineDelta) {
        let changed = rows.rows.iter().map(|row| row.uuid);
        let touched: Vec<_> = rows.removed.iter().copied().chain(changed).collect();
        let was_selected = self.any_is_within_selection(&touched);
        let loses_selected = rows.removed.iter().any(|it| self.selection.contains(*it));

        let snapshot = self.link.snapshot();
        (self.outliner).apply(rows, |row| draws_imported_mesh(snapshot, row));
        if loses_selected {
            (self.selection).retain(|entity| self.outliner.info(entity).is_some());
        }
        if !touched.is_empty() {
            self.stage.hidden.follow(&touched, &self.outliner);
            self.rows_changed(was_selected || self.any_is_within_selection(&touched));
        }
        self.updated(false);
    }

    /// Whether one of these, or an ancestor of one, is selected.
    fn any_is_within_selection(&self, entities: &[EntityUuid]) -> bool {
        let mut lineages = entities.iter().flat_map(|it| self.outliner.lineage(*it));
        !self.selection.is_empty() && lineages.any(|row| self.selection.contains(row.uuid))
    }

    fn updated(&mut self, baseline: bool) {
        self.stage_updated(baseline);
        self.content_updated(baseline);
    }
}
