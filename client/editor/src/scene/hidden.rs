//! What this user has hidden, one by one, by layer or by isolating the rest. Nobody else hears of it.

use std::collections::BTreeSet;

use foldhash::HashSet;
use jarvig_protocol::layers::DEFAULT;
use jarvig_protocol::{AssetUuid, Class, EntityOutlineInfo, EntityUuid};

use super::layers::LayerIndex;
use crate::hierarchy::WorldOutlinerModel;

/// What hiding is inherited through.
#[derive(Clone, Copy)]
pub struct Ancestry<'a> {
    pub hierarchy: &'a WorldOutlinerModel,
    pub layers: &'a LayerIndex,
}

#[derive(Debug, Default)]
pub struct Hidden {
    /// What the user chose. A deleted one stays, so that it is still hidden after an undo.
    chosen: HashSet<EntityUuid>,
    layers: BTreeSet<AssetUuid>,
    /// The chosen ones that exist, and their descendants.
    by_choice: HashSet<EntityUuid>,
    by_layer: HashSet<EntityUuid>,
    /// Both of those.
    all: HashSet<EntityUuid>,
    isolation: Option<Isolation>,
    version: u64,
}

/// The few that show, which in a large world is far less to keep than all that do not.
#[derive(Debug, Default)]
struct Isolation {
    chosen: HashSet<EntityUuid>,
    /// The chosen ones that exist, and their descendants.
    members: HashSet<EntityUuid>,
}

impl Hidden {
    pub fn contains(&self, entity: EntityUuid) -> bool {
        self.all.contains(&entity) || self.isolated().is_some_and(|only| !only.contains(&entity))
    }

    /// Those that are hidden whether or not others are isolated.
    pub fn all(&self) -> &HashSet<EntityUuid> {
        &self.all
    }

    /// If there are any, all others are hidden.
    pub fn isolated(&self) -> Option<&HashSet<EntityUuid>> {
        self.isolation.as_ref().map(|isolation| &isolation.members)
    }

    pub fn layers(&self) -> &BTreeSet<AssetUuid> {
        &self.layers
    }

    /// Rises whenever [`Self::all`] or [`Self::isolated`] changes.
    pub fn version(&self) -> u64 {
        self.version
    }

    pub fn hide(&mut self, entities: &[EntityUuid], ancestry: Ancestry<'_>) {
        self.chosen.extend(entities);
        self.follow(entities, ancestry);
    }

    /// Hides all but these and their descendants, or adds them to those that are isolated.
    pub fn isolate(&mut self, entities: &[EntityUuid], ancestry: Ancestry<'_>) {
        self.version += u64::from(self.isolation.is_none());
        self.isolation
            .get_or_insert_default()
            .chosen
            .extend(entities);
        self.follow(entities, ancestry);
    }

    pub fn end_isolation(&mut self) {
        self.version += u64::from(self.isolation.take().is_some());
    }

    /// An entity can only show if its ancestors and its layer do.
    pub fn show(&mut self, entities: &[EntityUuid], ancestry: Ancestry<'_>) {
        if self.isolation.is_some() {
            self.isolate(entities, ancestry);
        }
        let Ancestry { hierarchy, layers } = ancestry;
        let lineages = entities.iter().flat_map(|uuid| hierarchy.lineage(*uuid));
        let shown = (lineages.map(|row| row.uuid)).filter(|uuid| self.chosen.remove(uuid));
        let shown: Vec<_> = shown.collect();
        self.follow(&shown, ancestry);
        let mut hidden = self.layers.clone();
        for entity in entities.iter().filter(|uuid| self.by_layer.contains(uuid)) {
            hidden.remove(&layers.of(Some(*entity), hierarchy));
        }
        self.set_layers(hidden, ancestry);
    }

    /// Hides these layers, and shows the others.
    pub fn set_layers(&mut self, hidden: BTreeSet<AssetUuid>, ancestry: Ancestry<'_>) {
        let before = std::mem::replace(&mut self.layers, hidden);
        if before != self.layers {
            let with_default = before.contains(&DEFAULT) != self.layers.contains(&DEFAULT);
            self.follow(&layer_roots(ancestry, with_default), ancestry);
        }
    }

    pub fn show_all(&mut self) {
        self.end_isolation();
        let version = self.version + u64::from(!self.all.is_empty());
        *self = Self {
            version,
            ..Self::default()
        };
    }

    /// Call it after a baseline.
    pub fn start_over(&mut self, ancestry: Ancestry<'_>) {
        let chosen = std::mem::take(&mut self.chosen);
        let layers = std::mem::take(&mut self.layers);
        let isolated = (self.isolation.as_mut()).map(|own| std::mem::take(&mut own.chosen));
        self.show_all();
        if let Some(entities) = isolated {
            self.isolate(&Vec::from_iter(entities), ancestry);
        }
        self.hide(&Vec::from_iter(chosen), ancestry);
        self.set_layers(layers, ancestry);
    }

    /// Call it with the entities whose rows or own layers have come, gone or changed.
    pub fn follow(&mut self, entities: &[EntityUuid], ancestry: Ancestry<'_>) {
        let Ancestry { hierarchy, layers } = ancestry;
        let mut changed = Vec::new();
        if !(self.chosen.is_empty() && self.by_choice.is_empty()) {
            let own = |row: &EntityOutlineInfo| self.chosen.contains(&row.uuid).then_some(true);
            changed = inherit(&mut self.by_choice, entities, hierarchy, own);
        }
        if !(self.layers.is_empty() && self.by_layer.is_empty()) {
            let own = |row: &EntityOutlineInfo| {
                let layer = (layers.own(row.uuid)).or(row.parent.is_none().then_some(DEFAULT))?;
                Some(self.layers.contains(&layer) && row.class != Some(Class::World))
            };
            changed.extend(inherit(&mut self.by_layer, entities, hierarchy, own));
        }
        if let Some(Isolation { chosen, members }) = &mut self.isolation {
            let own = |row: &EntityOutlineInfo| chosen.contains(&row.uuid).then_some(true);
            self.version += u64::from(!inherit(members, entities, hierarchy, own).is_empty());
        }
        for entity in changed {
            let is_hidden = self.by_choice.contains(&entity) || self.by_layer.contains(&entity);
            self.version += u64::from(set(&mut self.all, entity, is_hidden));
        }
    }
}

/// The entities that do not take their layers from another entity. To find those that are in the
/// default layer so takes a look at every row.
pub fn layer_roots(ancestry: Ancestry<'_>, with_default: bool) -> Vec<EntityUuid> {
    let Ancestry { hierarchy, layers } = ancestry;
    let rows = (with_default.then(|| hierarchy.entities()).into_iter()).flatten();
    let loose = rows.filter(|row| row.parent.is_none() && layers.own(row.uuid).is_none());
    let loose = loose.filter(|row| row.class != Some(Class::World));
    (layers.placed().chain(loose.map(|row| row.uuid))).collect()
}

/// Brings a set up to date at some entities and beneath them. An entity is in it if `own` says so,
/// or says nothing and its parent is. Returns those that came or went.
fn inherit(
    members: &mut HashSet<EntityUuid>,
    entities: &[EntityUuid],
    hierarchy: &WorldOutlinerModel,
    own: impl Fn(&EntityOutlineInfo) -> Option<bool>,
) -> Vec<EntityUuid> {
    let mut changed = Vec::new();
    for &top in entities {
        let is_member = hierarchy.lineage(top).find_map(&own).unwrap_or(false);
        if !set(members, top, is_member) {
            continue;
        }
        changed.push(top);
        // A parent comes before its children.
        for row in hierarchy.subtree(top).skip(1) {
            let inherited = || row.parent.is_some_and(|parent| members.contains(&parent));
            let is_member = own(row).unwrap_or_else(inherited);
            changed.extend(set(members, row.uuid, is_member).then_some(row.uuid));
        }
    }
    changed
}

/// Says whether that changed anything.
fn set(members: &mut HashSet<EntityUuid>, entity: EntityUuid, is_member: bool) -> bool {
    match is_member {
        true => members.insert(entity),
        false => members.remove(&entity),
    }
}
