//! The replica, and what the editor derives from it for all features.

use foldhash::HashSet;
use jarvig_link::Replica;
use jarvig_platform::Task;
use jarvig_protocol::components::{Described, Transform};
use jarvig_protocol::snapshot::{ChangeCursor, RenderSceneSnapshot};
use jarvig_protocol::{AssetUuid, EntityUuid, OutlineDelta, excerpt, printable};
use jarvig_view::{SceneIndex, Shapes};

use super::context::Context;
use super::feature::WorldChange;
use super::log::Level;
use crate::hierarchy::{Tree, WorldOutlinerModel};
use crate::scene::{
    Ancestry, DragTarget, Hidden, LayerIndex, MarkerSources, Scene, draws_imported_mesh,
};
use crate::text::count;

/// How many entities' uuids the log lists at start-up.
const LISTED_ENTITIES: usize = 100;
/// Making a tree of more rows would hold up a frame.
const LOADED_AT_ONCE: usize = 20_000;
/// How many instances that have changed are measured in one frame.
const MEASURED: usize = 50_000;

pub struct World {
    /// What the user opened it as.
    name: String,
    /// Whether it is served by this machine for its user, so that its address says nothing.
    is_local: bool,
    /// Whether a baseline has ever been taken in.
    pub is_loaded: bool,
    /// How many rows the first baseline has, while a tree is made of them in the background. The
    /// link is not read meanwhile, so the replica stays the one that they belong to.
    pub loading: Option<(usize, Task<Tree>)>,
    pub hierarchy: WorldOutlinerModel,
    /// Those of its rows that the server has yet to make.
    pub provisional_rows: HashSet<EntityUuid>,
    pub hidden: Hidden,
    pub layers: LayerIndex,
    /// The layer that the user has chosen for new entities. It may have been removed since.
    pub chosen_layer: Option<AssetUuid>,
    pub shapes: Shapes,
    pub index: SceneIndex,
    pub markers: MarkerSources,
    pub roots: SelectionRoots,
    /// The root of the instance through which the user is editing its prefab.
    pub edited_instance: Option<EntityUuid>,
    /// Rises each time that the user selects by hand.
    pub picks: u64,
    /// Rises whenever the types may have changed.
    pub types_version: u64,
    /// The snapshot as of the last update.
    cursor: Option<ChangeCursor>,
}

/// The selected entities that have no selected ancestor: what tools act on.
#[derive(Default)]
pub struct SelectionRoots {
    pub entities: Vec<EntityUuid>,
    /// Whether one of them is a group, and whether one has a parent.
    pub has_group: bool,
    pub has_parent: bool,
    /// Rises whenever the selection, or a row within it, changes.
    pub version: u64,
    is_stale: bool,
    /// The version of the selection that they are of.
    selection: u64,
}

/// What a click or a marquee does with the selection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PickMode {
    Replace,
    Add,
    Toggle,
}

impl World {
    /// `wake` is called, on another thread, when there is something new to show.
    pub fn new(name: &str, is_local: bool, wake: impl Fn() + Send + 'static) -> Self {
        Self {
            name: name.into(),
            is_local,
            is_loaded: false,
            loading: None,
            hierarchy: WorldOutlinerModel::default(),
            provisional_rows: HashSet::default(),
            hidden: Hidden::default(),
            layers: LayerIndex::default(),
            chosen_layer: None,
            shapes: Shapes::new(wake),
            index: SceneIndex::default(),
            markers: MarkerSources::default(),
            roots: SelectionRoots::default(),
            edited_instance: None,
            picks: 0,
            types_version: 0,
            cursor: None,
        }
    }

    pub fn ancestry(&self) -> Ancestry<'_> {
        let (hierarchy, layers) = (&self.hierarchy, &self.layers);
        Ancestry { hierarchy, layers }
    }

    pub fn change_hidden(&mut self, change: impl FnOnce(&mut Hidden, Ancestry<'_>)) {
        let (hierarchy, layers) = (&self.hierarchy, &self.layers);
        change(&mut self.hidden, Ancestry { hierarchy, layers });
    }

    /// What the user makes while isolating shows too. They need not have rows yet.
    pub(super) fn add_to_isolation(&mut self, entities: &[EntityUuid]) {
        if self.hidden.isolated().is_some() {
            self.change_hidden(|hidden, ancestry| hidden.isolate(entities, ancestry));
        }
    }

    pub fn is_group(&self, entity: EntityUuid) -> bool {
        let is_empty = (self.hierarchy.info(entity)).is_some_and(|row| row.class.is_none());
        is_empty && self.hierarchy.has_children(entity)
    }
}

impl Context {
    pub fn replica(&self) -> &Replica {
        self.link.replica()
    }

    pub fn snapshot(&self) -> &RenderSceneSnapshot {
        self.replica().snapshot()
    }

    /// A player sees the whole world.
    pub fn section(&self) -> Option<f64> {
        self.views.section.filter(|_| !self.is_playing())
    }

    pub fn scene(&self) -> Scene<'_> {
        let world = &self.world;
        Scene {
            snapshot: self.snapshot(),
            hierarchy: &world.hierarchy,
            index: &world.index,
            markers: &world.markers,
            shapes: &world.shapes,
            hidden: &world.hidden,
            section: self.section(),
        }
    }

    /// The world's name, and where it is now.
    pub fn title(&self) -> String {
        if self.world.is_local {
            return printable(&self.world.name).into_owned();
        }
        let name = self.replica().world_name().unwrap_or(&self.world.name);
        format!("{} on {}", printable(name), self.link.server())
    }

    /// "Lamp", or "3 entities".
    pub fn describe(&self, entities: &[EntityUuid]) -> String {
        let only = entities.first().filter(|_| entities.len() == 1);
        match only.and_then(|entity| self.world.hierarchy.info(*entity)) {
            Some(row) => excerpt(row.label()),
            None => count(entities.len(), "entity", "entities"),
        }
    }

    /// `base`, or `base` with a number after the highest that a name has.
    pub fn distinct_name(&self, base: &str) -> String {
        match self.world.hierarchy.names().highest(base) {
            Some(highest) => format!("{base} {}", u64::from(highest) + 1),
            None => base.into(),
        }
    }

    /// A folder has none. Only its details tell it from an empty entity at its parent's origin.
    pub fn has_transform(&self, target: &DragTarget) -> bool {
        (self.world.hierarchy.info(target.entity)).is_some_and(|row| row.class.is_some())
            || target.base.local != Transform::default()
            || (self.replica().details(target.entity))
                .is_some_and(|details| details.component(Transform::TYPE).is_some())
    }

    /// "Lamp is locked by Ada", if it or its layer is locked.
    pub fn describe_lock(&self, entity: EntityUuid) -> Option<String> {
        let how = match self.replica().locked_by(entity) {
            Some(user) => format!("locked by {user}"),
            None => format!("in the locked layer {}", self.world.locked_layer(entity)?),
        };
        Some(format!("{} is {how}", self.describe(&[entity])))
    }

    pub fn has_selection(&self) -> bool {
        !self.selection.is_empty()
    }

    /// Says whether a feature [takes](super::Feature::take_click) a click.
    pub fn offer_click(&mut self, entity: Option<EntityUuid>) -> bool {
        let mut is_taken = false;
        self.each_feature(|feature, cx| is_taken = is_taken || feature.take_click(cx, entity));
        is_taken
    }

    /// Selects as a click in a view does: only what is not hidden.
    pub fn pick(&mut self, mut entities: Vec<EntityUuid>, mode: PickMode) {
        let (world, old) = (&self.world, &self.selection);
        entities.retain(|&uuid| world.hierarchy.contains(uuid) && !world.hidden.contains(uuid));
        let new: HashSet<_> = entities.iter().collect();
        let stays = |uuid: &&EntityUuid| mode != PickMode::Replace && !new.contains(uuid);
        let joins = |uuid: &&EntityUuid| mode != PickMode::Toggle || !old.contains(**uuid);
        let kept = old.entities().iter().filter(stays);
        let all: Vec<_> = kept.chain(entities.iter().filter(joins)).copied().collect();
        self.selection.replace(all);
        self.world.picks += 1;
        if let Some(last) = entities.pop().filter(|uuid| self.selection.contains(*uuid)) {
            self.world.hierarchy.reveal(last);
        }
    }

    /// Selects those of the entities that exist, and shows the last one's row.
    pub fn select_and_reveal(&mut self, entities: impl IntoIterator<Item = EntityUuid>) {
        let hierarchy = &mut self.world.hierarchy;
        let alive = (entities.into_iter()).filter(|uuid| hierarchy.contains(*uuid));
        self.selection.replace(alive);
        if let Some(primary) = self.selection.primary() {
            hierarchy.reveal(primary);
        }
    }

    /// Selects an entity, and shows it in the outliner and the active view.
    pub fn go_to_entity(&mut self, entity: EntityUuid) {
        self.select_and_reveal([entity]);
        self.frame_selection();
    }

    pub(super) fn take_update(&mut self, is_baseline: bool, rows: OutlineDelta) {
        self.world.markers.follow_rows(&rows, is_baseline);
        match is_baseline {
            true if self.world.is_loaded => self.take_later_baseline(rows),
            true if rows.len() <= LOADED_AT_ONCE => self.take_first_baseline(Tree::new(rows.rows)),
            true => {
                let entities = rows.rows.len();
                self.world.loading = Some((entities, Task::spawn("rows", || Tree::new(rows.rows))));
            }
            false => self.take_change(rows),
        }
    }

    /// Takes the tree of the first baseline, if it is ready.
    pub(super) fn finish_loading(&mut self) {
        let loading = self.world.loading.as_mut();
        if let Some(tree) = loading.and_then(|(_, task)| task.poll()) {
            self.world.loading = None;
            let here = |_| Tree::new(self.replica().rows().cloned().collect());
            self.take_first_baseline(tree.unwrap_or_else(here));
        }
    }

    fn take_first_baseline(&mut self, tree: Tree) {
        let snapshot = self.link.replica().snapshot();
        (self.world.hierarchy).adopt(tree, |row| draws_imported_mesh(snapshot, row));
        self.world.is_loaded = true;
        for row in self.world.hierarchy.entities().take(LISTED_ENTITIES) {
            let line = format!("{}  {}", row.uuid, row.label());
            self.log.write(Level::Info, &line);
        }
        let entities = self.world.hierarchy.entity_count();
        if let unlisted @ 1.. = entities.saturating_sub(LISTED_ENTITIES) {
            let more = count(unlisted, "more entity", "more entities");
            self.log.write(Level::Info, &format!("…and {more}"));
        }
        self.updated(true, Vec::new());
    }

    fn take_later_baseline(&mut self, rows: OutlineDelta) {
        let snapshot = self.link.replica().snapshot();
        (self.world.hierarchy).rebuild(rows, |row| draws_imported_mesh(snapshot, row));
        self.deselect_what_has_gone();
        self.updated(true, Vec::new());
    }

    /// Nothing here takes longer for a large world, nor for a large selection that it leaves alone.
    fn take_change(&mut self, mut rows: OutlineDelta) {
        // One of them may lose its parent. They come back once the features hear of the update.
        if !rows.removed.is_empty() {
            let (replica, world) = (self.link.replica(), &self.world);
            let unsaved = world
                .provisional_rows
                .iter()
                .filter(|uuid| replica.row(**uuid).is_none());
            rows.removed
                .extend(unsaved.filter(|uuid| world.hierarchy.contains(**uuid)));
        }
        let touched = self.change_rows(rows);
        self.updated(false, touched);
    }

    /// Adds and removes rows that the server has not sent.
    pub fn change_provisional_rows(&mut self, mut rows: OutlineDelta) {
        let hierarchy = &self.world.hierarchy;
        rows.removed.retain(|uuid| hierarchy.contains(*uuid));
        rows.rows
            .retain(|row| hierarchy.info(row.uuid) != Some(row));
        if !rows.is_empty() {
            let touched = self.change_rows(rows);
            // Only then, since these rows count as in the default layer, which may be hidden.
            if self.world.hidden.isolated().is_some() {
                (self.world).change_hidden(|hidden, ancestry| hidden.follow(&touched, ancestry));
            }
        }
        if self
            .selection
            .primary()
            .is_some_and(|last| !self.world.hierarchy.contains(last))
        {
            self.deselect_what_has_gone();
        }
    }

    fn deselect_what_has_gone(&mut self) {
        let world = &self.world;
        (self.selection).retain(|entity| {
            world.hierarchy.contains(entity) || world.provisional_rows.contains(&entity)
        });
    }

    /// Returns the entities whose rows have come, gone or changed.
    fn change_rows(&mut self, rows: OutlineDelta) -> Vec<EntityUuid> {
        let changed = rows.rows.iter().map(|row| row.uuid);
        let touched: Vec<_> = rows.removed.iter().copied().chain(changed).collect();
        let was_selected = self.any_is_within_selection(&touched);
        let loses_selected = rows
            .removed
            .iter()
            .any(|uuid| self.selection.contains(*uuid));

        let snapshot = self.link.replica().snapshot();
        (self.world.hierarchy).apply(rows, |row| draws_imported_mesh(snapshot, row));
        if loses_selected {
            self.deselect_what_has_gone();
        }
        if !touched.is_empty() {
            self.world.roots.is_stale |= was_selected || self.any_is_within_selection(&touched);
        }
        touched
    }

    /// Whether one of these, or an ancestor of one, is selected.
    fn any_is_within_selection(&self, entities: &[EntityUuid]) -> bool {
        let mut lineages = (entities.iter()).flat_map(|uuid| self.world.hierarchy.lineage(*uuid));
        !self.selection.is_empty() && lineages.any(|row| self.selection.contains(row.uuid))
    }

    /// `touched` are the entities whose rows have come, gone or changed.
    fn updated(&mut self, is_baseline: bool, mut touched: Vec<EntityUuid>) {
        let (world, snapshot) = (&mut self.world, self.link.replica().snapshot());
        touched.extend(world.layers.follow(snapshot));
        world.change_hidden(|hidden, ancestry| match is_baseline {
            true => hidden.start_over(ancestry),
            false => hidden.follow(&touched, ancestry),
        });
        world.index.follow(snapshot, &world.shapes);
        world.roots.is_stale |= is_baseline;
        let before = world.cursor.replace(snapshot.cursor());
        let changes = before.and_then(|before| snapshot.changes_since(before));
        let change = WorldChange {
            is_baseline,
            changes_assets: is_baseline || changes.is_none_or(|changes| changes.assets),
        };
        // A baseline drops the previews, and an update may change what one is measured from.
        self.invalidate_preview();
        self.each_feature(|feature, cx| feature.world_changed(cx, change));
    }

    /// Brings the roots up to date, and shows colleagues the selection.
    pub(super) fn follow_selection(&mut self) {
        let selection = self.selection.version();
        if selection != self.world.roots.selection {
            self.link.show_selection(self.selection.entities());
        } else if !self.world.roots.is_stale {
            return;
        }
        let (world, entities) = (&self.world, self.scene().topmost(&self.selection));
        self.world.roots = SelectionRoots {
            has_group: entities.iter().any(|root| world.is_group(*root)),
            has_parent: (entities.iter())
                .any(|root| world.hierarchy.lineage(*root).nth(1).is_some()),
            entities,
            version: world.roots.version + 1,
            is_stale: false,
            selection,
        };
    }

    pub(super) fn follow_snapshot(&mut self) {
        let (world, snapshot) = (&mut self.world, self.link.replica().snapshot());
        world.index.follow(snapshot, &world.shapes);
        world.markers.follow_scene(snapshot);
    }

    /// Call it once in each frame.
    pub(super) fn measure_scene(&mut self) {
        let snapshot = self.link.replica().snapshot();
        self.window.needs_frame |= self.world.index.measure(snapshot, MEASURED);
    }
}
