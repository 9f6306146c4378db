//! Selective undo: reverts one step, and keeps what others have done since.
//!
//! An edit is reverted only if the value that it wrote is still there. Otherwise that aspect of the
//! entity is *held*: none of the step's edits to it is reverted. Holding one aspect can force
//! others to be held, so planning repeats until nothing new is held.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use jarvig_protocol::ErrorKind::InvalidOperation;
use jarvig_protocol::components::{Described, Solid, Terrain, Transform, registry};
use jarvig_protocol::prefab::{INSTANCE, PART};
use jarvig_protocol::{Asset, AssetUuid, EntityUuid, PropertyValue, Refusal, TypeId, TypeRegistry};
use smallvec::SmallVec;

use super::constraints::{Violation, violation};
use super::prefabs::{Mode, Tracker};
use super::reconcile::{Blocker, DesiredState};
use super::revert_paint::{concerns_layers, revert_paint};
use super::{Transaction, WARNINGS};
use crate::edit::{Edit, EntityState};
use crate::history::{Aspect, check_not_overwritten, revert, revert_asset};
use crate::prefabs::is_shared;

/// A second attempt follows when a move turns out to be impossible. More are all but unheard of.
const ATTEMPTS: usize = 16;
const POSE: [Aspect; 2] = [Aspect::Place, Aspect::Component(Transform::TYPE)];
/// Styles go by the numbers of a shape's faces, so these are reverted together or not at all.
const SHAPE_AND_FACES: [Aspect; 2] = [
    Aspect::Field(Solid::TYPE, Solid::SHAPE),
    Aspect::Field(Solid::TYPE, Solid::FACES),
];

/// What a step did to one entity.
struct Touched<'a> {
    uuid: EntityUuid,
    now: Option<EntityState>,
    /// Newest first.
    edits: SmallVec<[&'a Edit; 2]>,
    held: Vec<Aspect>,
    /// The entity whose reparenting this one's pose compensated for. The pose and the move are
    /// reverted together or not at all.
    moved_with: Option<EntityUuid>,
}

impl Transaction<'_> {
    pub fn invert(&mut self, edits: &[Edit]) -> Result<(), Refusal> {
        let mut touched = self.touched_by(edits);
        self.touch(touched.len())?;
        let (savepoint, mut blockers) = (self.world.savepoint(), Vec::new());
        let mut desired = DesiredState {
            entities: Vec::new(),
            assets: self.assets_before(edits, &mut blockers),
            overrides: self.overrides_before(edits, &mut blockers),
        };
        // A step that knew of no prefab changed plain entities. If they are parts by now, its undo
        // overrides them.
        let follows = edits.iter().any(Edit::concerns_prefabs);
        let said = if follows { blockers.len() } else { usize::MAX };
        let among = |is_one: &dyn Fn(&Touched<'_>) -> bool| -> HashSet<_> {
            let found = touched.iter().filter(|entity| follows && is_one(entity));
            found.map(|entity| entity.uuid.to_bytes()).collect()
        };
        let parts = among(&|entity| entity.has_throughout(PART));
        let roots = among(&|entity| entity.has(INSTANCE));
        for _ in 0..ATTEMPTS {
            self.prefabs = Tracker::default();
            self.prefabs.is_undo = true;
            self.prefabs
                .switch_to(if follows { Mode::Follow } else { Mode::Capture });
            desired.entities = plan(&mut touched, self.world.types(), &mut blockers);
            let found = self.reconcile(&mut desired)?;
            if !found.iter().any(|blocker| blocker.needs_retry) {
                blockers.extend(found);
                // Where an instance's entity could not be set back, it has followed its prefab.
                let has_followed = |blocker: &Blocker| {
                    parts.contains(&blocker.subject)
                        || roots.contains(&blocker.subject) && is_shared(blocker.aspect)
                };
                let others = blockers.split_off(said.min(blockers.len()));
                blockers.extend(others.into_iter().filter(|blocker| !has_followed(blocker)));
                self.report(blockers);
                return Ok(());
            }
            self.world.roll_back(&savepoint);
            self.edits.clear();
            self.outcome.created.clear();
            self.outcome.warnings.clear();
            self.warnings = 0;
            let found: Vec<_> = found
                .into_iter()
                .filter(|blocker| blocker.needs_retry)
                .collect();
            let held: HashMap<_, _> = found
                .iter()
                .map(|blocker| (blocker.subject, blocker.aspect))
                .collect();
            touched
                .iter_mut()
                .for_each(|entity| entity.held.extend(held.get(&entity.uuid.to_bytes())));
            (desired.assets).retain(|(uuid, _)| !held.contains_key(&uuid.to_bytes()));
            blockers.extend(found);
        }
        Err(InvalidOperation.because("the hierarchy has changed too much since that step"))
    }

    /// The assets that these edits changed, with every change reverted that nobody has overwritten.
    fn assets_before(
        &self,
        edits: &[Edit],
        blockers: &mut Vec<Blocker>,
    ) -> Vec<(AssetUuid, Option<Asset>)> {
        let (mut states, mut reported) = (BTreeMap::new(), HashSet::default());
        for (edit, asset) in edits
            .iter()
            .rev()
            .filter_map(|edit| Some((edit, edit.asset()?)))
        {
            let now = || self.world.assets.get(asset.uuid).cloned();
            if let Err(later_change) =
                revert_asset(edit, states.entry(asset.uuid).or_insert_with(now))
                && reported.insert(asset.uuid)
            {
                let cause = (asset.uuid.to_bytes(), Aspect::Whole);
                blockers.push(Blocker::of_asset(asset, &later_change, cause));
            }
        }
        states.into_iter().collect()
    }

    fn touched_by<'e>(&self, edits: &'e [Edit]) -> Vec<Touched<'e>> {
        let (mut touched, mut places) = (Vec::new(), HashMap::default());
        for (uuid, edit) in edits
            .iter()
            .rev()
            .filter_map(|edit| Some((edit.entity()?, edit)))
        {
            let place = *places.entry(uuid).or_insert_with(|| {
                let (now, edits) = (self.world.state(uuid), SmallVec::new());
                touched.push(Touched {
                    uuid,
                    now,
                    edits,
                    held: Vec::new(),
                    moved_with: None,
                });
                touched.len() - 1
            });
            touched[place].edits.push(edit);
        }
        let moved = |edit: &Edit| match edit {
            Edit::Move { entity, old, new } if old.parent != new.parent => Some(*entity),
            _ => None,
        };
        let moved: HashSet<EntityUuid> = edits.iter().filter_map(moved).collect();
        if !moved.is_empty() {
            let mut known = HashMap::default();
            for entity in &mut touched {
                entity.moved_with = self.topmost_moved(entity, &moved, &mut known);
            }
        }
        touched
    }

    /// A reparented entity compensates for the move in its own pose; a folder does so in its
    /// children's. `known` keeps the answer for each folder that has been passed.
    fn topmost_moved(
        &self,
        touched: &Touched<'_>,
        moved: &HashSet<EntityUuid>,
        known: &mut HashMap<EntityUuid, Option<EntityUuid>>,
    ) -> Option<EntityUuid> {
        let is_pose = |aspect| POSE.iter().any(|pose| pose.covers(aspect));
        touched
            .edits
            .iter()
            .filter_map(|edit| Aspect::of(edit))
            .find(|aspect| is_pose(*aspect))?;
        let itself = moved.get(&touched.uuid).copied();
        if itself.is_some() && moved.len() == 1 {
            return itself;
        }
        let registry = &self.world.registry;
        let above = registry.lineage(registry.resolve(touched.uuid)).skip(1);
        let folders = above.take_while(|(_, record)| record.members.get(Transform::TYPE).is_none());
        let (mut topmost, mut passed) = (None, Vec::new());
        for (_, folder) in folders {
            if let Some(answer) = known.get(&folder.uuid) {
                topmost = *answer;
                break;
            }
            passed.push(folder.uuid);
        }
        for folder in passed.into_iter().rev() {
            topmost = topmost.or(moved.get(&folder).copied());
            known.insert(folder, topmost);
        }
        topmost.or(itself)
    }

    /// A blocker that only follows from another is left out.
    fn report(&mut self, blockers: Vec<Blocker>) {
        let mut reported = HashSet::default();
        let mut first_hand = blockers.into_iter().filter(|blocker| {
            let cause = blocker
                .conflict
                .suspects()
                .next()
                .filter(|suspect| *suspect != blocker.subject);
            let follows = cause.is_some_and(|cause| reported.contains(&cause));
            reported.insert(blocker.subject);
            !follows
        });
        self.conflicts.extend(
            first_hand
                .by_ref()
                .take(WARNINGS)
                .map(|blocker| blocker.conflict),
        );
        if let more @ 1.. = first_hand.count() {
            self.warn(format!("{more} more things were left as they are"));
        }
    }
}

fn plan(
    touched: &mut [Touched<'_>],
    types: &TypeRegistry,
    blockers: &mut Vec<Blocker>,
) -> Vec<(EntityUuid, Option<EntityState>)> {
    loop {
        let states = touched
            .iter_mut()
            .map(|entity| (entity.uuid, entity.before(types, blockers)));
        let states: Vec<_> = states.collect();
        let fallen = touched
            .iter()
            .filter(|entity| entity.holds_any_of_its_pose());
        let fallen: HashSet<EntityUuid> = fallen.filter_map(|entity| entity.moved_with).collect();
        let mut is_final = true;
        for entity in touched.iter_mut() {
            let falls = entity
                .moved_with
                .is_some_and(|moved| fallen.contains(&moved));
            if falls && !POSE.iter().all(|aspect| entity.holds(*aspect)) {
                entity.held.extend(POSE);
                is_final = false;
            }
        }
        if is_final {
            return states;
        }
    }
}

impl Touched<'_> {
    /// Whether it has this component, or had it when the step made or deleted it.
    fn has(&self, component: TypeId) -> bool {
        let state = self.now.as_ref().or_else(|| self.recorded());
        state.is_some_and(|state| state.component(component).is_some())
    }

    fn has_throughout(&self, component: TypeId) -> bool {
        let changes = |edit: &&Edit| Aspect::of(edit) == Some(Aspect::Component(component));
        self.has(component) && !self.edits.iter().any(changes)
    }

    fn recorded(&self) -> Option<&EntityState> {
        self.edits.iter().find_map(|edit| match edit {
            Edit::InsertEntity(state) | Edit::RemoveEntity(state) => Some(state),
            _ => None,
        })
    }

    fn holds(&self, aspect: Aspect) -> bool {
        self.held.iter().any(|held| held.covers(aspect))
    }

    /// What must be held with an aspect that the step wrote.
    fn with_tied(&self, aspect: Aspect) -> Aspect {
        let wrote = |tied: &Aspect| {
            self.edits
                .iter()
                .any(|edit| Aspect::of(edit) == Some(*tied))
        };
        match SHAPE_AND_FACES.contains(&aspect) && SHAPE_AND_FACES.iter().all(wrote) {
            true => Aspect::Component(Solid::TYPE),
            false => aspect,
        }
    }

    fn holds_any_of_its_pose(&self) -> bool {
        let overlaps = |held: &Aspect| {
            POSE.iter()
                .any(|pose| pose.covers(*held) || held.covers(*pose))
        };
        self.held.iter().any(overlaps)
    }

    /// The entity with the step's edits reverted, except for those to held aspects.
    fn before(&mut self, types: &TypeRegistry, blockers: &mut Vec<Blocker>) -> Option<EntityState> {
        loop {
            let (hold, changed, later_change) = match self.attempt(types) {
                Ok(state) => return state,
                Err(conflict) => conflict,
            };
            self.held.push(hold);
            let state = self.now.as_ref().or_else(|| self.recorded());
            let name = state.map_or("an entity", |state| &state.name);
            let causes = changed
                .into_iter()
                .map(|part| (self.uuid.to_bytes(), part))
                .collect();
            // One warning is enough for a thing and its parts.
            let subject = self.uuid.to_bytes();
            while blockers
                .pop_if(|blocker| blocker.subject == subject && hold.covers(blocker.aspect))
                .is_some()
            {}
            blockers.push(Blocker::of_part(
                (self.uuid, name),
                (hold, types),
                later_change,
                causes,
            ));
        }
    }

    /// The error has the aspects to hold next, the aspects whose change caused that, and a
    /// description.
    fn attempt(
        &self,
        types: &TypeRegistry,
    ) -> Result<Option<EntityState>, (Aspect, Vec<Aspect>, String)> {
        let mut state = self.now.clone();
        for run in (self.edits).chunk_by(|a, b| concerns_layers(a) && concerns_layers(b)) {
            let is_free = |aspect: &Aspect| !self.holds(*aspect);
            if let Some(state) = &mut state
                && run
                    .iter()
                    .filter_map(|edit| Aspect::of(edit))
                    .all(|aspect| is_free(&aspect))
                && revert_paint(run, state).is_some()
            {
                continue;
            }
            for edit in run {
                let Some(aspect) = Aspect::of(edit).filter(is_free) else {
                    continue;
                };
                if let Err(changed) = check_not_overwritten(edit, state.as_ref()) {
                    let aspect = self.with_tied(aspect);
                    let (hold, later_change) = match (changed, &state) {
                        (Aspect::Whole, None) => (Aspect::Whole, "deleted it".into()),
                        (Aspect::Whole, Some(_)) => (Aspect::Whole, "brought it back".into()),
                        _ if changed == aspect => (aspect, "changed it".into()),
                        _ => (aspect, format!("changed its {}", changed.name(types))),
                    };
                    return Err((hold, vec![changed], later_change));
                }
                revert(edit, &mut state);
            }
        }
        if self.holds(Aspect::Whole) {
            return Ok(state);
        }
        state.iter().try_for_each(|state| self.check_rules(state))?;
        Ok(state)
    }

    /// Rules that span aspects, which reverting some edits and not others could break.
    fn check_rules(&self, state: &EntityState) -> Result<(), (Aspect, Vec<Aspect>, String)> {
        // Each attempt must hold something new, or the loop would not end.
        let hold = |component| match Aspect::Component(component) {
            aspect if self.holds(aspect) => Aspect::Whole,
            aspect => aspect,
        };
        let mut components = state.components.iter().map(|data| data.type_id);
        let spatial = components.find(|id| {
            registry()
                .get(*id)
                .is_some_and(|info| info.is_spatial_payload())
        });
        if let (Some(payload), None) = (spatial, state.component(Transform::TYPE)) {
            let has_transform = self
                .now
                .as_ref()
                .is_some_and(|now| now.component(Transform::TYPE).is_some());
            return Err(match has_transform {
                true => (
                    hold(Transform::TYPE),
                    vec![Aspect::Component(payload)],
                    "built on it".into(),
                ),
                false => (
                    hold(payload),
                    vec![POSE[1]],
                    "removed the Transform that it needs".into(),
                ),
            });
        }
        for data in &state.components {
            if let Some(Violation {
                fields,
                later_change,
                ..
            }) = violation(data, "it")
            {
                let changed = fields.map(|field| Aspect::Field(data.type_id, field));
                return Err((hold(data.type_id), changed.into(), later_change.into()));
            }
        }
        let is_out_of_range = |field: &_| {
            let value = state.field(Terrain::TYPE, *field);
            matches!(value, Some(PropertyValue::Heights(plane)) if !plane.are_in_range())
        };
        if let Some(field) = Terrain::PLANES.into_iter().find(is_out_of_range) {
            let changed = vec![Aspect::Field(Terrain::TYPE, field)];
            let later_change = "sculpted it so far that it would leave its range";
            return Err((hold(Terrain::TYPE), changed, later_change.into()));
        }
        Ok(())
    }
}
