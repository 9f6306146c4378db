//! Taking back a step, and none of what others have done since.
//!
//! An edit is taken back only if what it wrote is still there. Whatever is not is *held*: no edit
//! to that aspect of that entity is taken back. Holding one thing can mean holding more, so the
//! plan is made again until it holds nothing new.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use jarvig_protocol::ErrorKind::InvalidOperation;
use jarvig_protocol::components::{Described, Terrain, Transform, registry};
use jarvig_protocol::{Asset, AssetUuid, EntityUuid, PropertyValue, Refusal};
use smallvec::SmallVec;

use super::pairs::{Breach, breach};
use super::reconcile::{Obstacle, Wanted};
use super::{Transaction, WARNINGS};
use crate::edit::{Edit, EntityState};
use crate::history::{Aspect, still_stands, take_back, take_back_asset};

/// A second attempt follows when a move turns out to be impossible. More are all but unheard of.
const ATTEMPTS: usize = 16;
const POSE: [Aspect; 2] = [Aspect::Place, Aspect::Component(Transform::TYPE)];

/// What a step did to one entity.
struct Touched<'a> {
    uuid: EntityUuid,
    now: Option<EntityState>,
    /// Newest first.
    edits: SmallVec<[&'a Edit; 2]>,
    held: Vec<Aspect>,
    /// The entity whose move this one's pose made up for. Such poses and moves stand or fall
    /// together.
    moved_with: Option<EntityUuid>,
}

impl Transaction<'_> {
    pub fn invert(&mut self, edits: &[Edit]) -> Result<(), Refusal> {
        let mut touched = self.touched_by(edits);
        self.touch(touched.len())?;
        let (savepoint, mut obstacles) = (self.world.savepoint(), Vec::new());
        let mut wanted = Wanted {
            entities: Vec::new(),
            assets: self.assets_before(edits, &mut obstacles),
        };
        for _ in 0..ATTEMPTS {
            wanted.entities = plan(&mut touched, &mut obstacles);
            let found = self.reconcile(&mut wanted)?;
            if !found.iter().any(|obstacle| obstacle.spoils) {
                obstacles.extend(found);
                self.report(obstacles);
                return Ok(());
            }
            self.world.roll_back(&savepoint);
            self.edits.clear();
            self.outcome.created.clear();
            let found: Vec<_> = found
                .into_iter()
                .filter(|obstacle| obstacle.spoils)
                .collect();
            let held: HashMap<_, _> = found.iter().map(|it| (it.subject, it.aspect)).collect();
            touched
                .iter_mut()
                .for_each(|it| it.held.extend(held.get(&it.uuid.to_bytes())));
            obstacles.extend(found);
        }
        Err(InvalidOperation.because("the hierarchy has changed too much since that step"))
    }

    /// The assets that these edits changed, without as much of that as still stands.
    fn assets_before(
        &self,
        edits: &[Edit],
        obstacles: &mut Vec<Obstacle>,
    ) -> Vec<(AssetUuid, Option<Asset>)> {
        let (mut states, mut reported) = (BTreeMap::new(), HashSet::default());
        for (edit, asset) in edits.iter().rev().filter_map(|it| Some((it, it.asset()?))) {
            let now = || self.world.assets.get(asset.uuid).cloned();
            if let Err(deed) = take_back_asset(edit, states.entry(asset.uuid).or_insert_with(now))
                && reported.insert(asset.uuid)
            {
                let cause = (asset.uuid.to_bytes(), Aspect::Whole);
                obstacles.push(Obstacle::of_asset(asset, &deed, cause));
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

    /// A moved entity makes up for the move in its own pose; a moved folder, in its children's.
    /// `known` keeps the answer for each folder that has been passed.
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
        let folders = above.take_while(|(_, it)| it.members.get(Transform::TYPE).is_none());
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

    /// An obstacle that only follows from another is left out.
    fn report(&mut self, obstacles: Vec<Obstacle>) {
        let mut reported = HashSet::default();
        let mut first_hand = obstacles.into_iter().filter(|obstacle| {
            let cause = obstacle
                .conflict
                .suspects()
                .next()
                .filter(|it| *it != obstacle.subject);
            let follows = cause.is_some_and(|cause| reported.contains(&cause));
            reported.insert(obstacle.subject);
            !follows
        });
        self.conflicts
            .extend(first_hand.by_ref().take(WARNINGS).map(|it| it.conflict));
        if let more @ 1.. = first_hand.count() {
            self.warn(format!("{more} more things were left as they are"));
        }
    }
}

fn plan(
    touched: &mut [Touched<'_>],
    obstacles: &mut Vec<Obstacle>,
) -> Vec<(EntityUuid, Option<EntityState>)> {
    loop {
        let states = touched.iter_mut().map(|it| (it.uuid, it.before(obstacles)));
        let states: Vec<_> = states.collect();
        let fallen = touched.iter().filter(|it| it.holds_any_of_its_pose());
        let fallen: HashSet<EntityUuid> = fallen.filter_map(|it| it.moved_with).collect();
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
    fn holds(&self, aspect: Aspect) -> bool {
        self.held.iter().any(|held| held.covers(aspect))
    }

    fn holds_any_of_its_pose(&self) -> bool {
        let overlaps = |held: &Aspect| POSE.iter().any(|it| it.covers(*held) || held.covers(*it));
        self.held.iter().any(overlaps)
    }

    /// The entity without the step's edits, but for those to what is held.
    fn before(&mut self, obstacles: &mut Vec<Obstacle>) -> Option<EntityState> {
        loop {
            let (hold, changed, deed) = match self.attempt() {
                Ok(state) => return state,
                Err(conflict) => conflict,
            };
            self.held.push(hold);
            let recorded = self.edits.iter().find_map(|edit| match edit {
                Edit::InsertEntity(state) | Edit::RemoveEntity(state) => Some(state),
                _ => None,
            });
            let name = self
                .now
                .as_ref()
                .or(recorded)
                .map_or("an entity", |state| &state.name);
            let causes = changed
                .into_iter()
                .map(|it| (self.uuid.to_bytes(), it))
                .collect();
            // One warning is enough for a thing and its parts.
            let subject = self.uuid.to_bytes();
            while obstacles
                .pop_if(|it| it.subject == subject && hold.covers(it.aspect))
                .is_some()
            {}
            obstacles.push(Obstacle::new((self.uuid, name), hold, deed, causes));
        }
    }

    /// The error is what more to hold, the aspects whose change is to blame, and that in words.
    fn attempt(&self) -> Result<Option<EntityState>, (Aspect, Vec<Aspect>, String)> {
        let mut state = self.now.clone();
        for edit in &self.edits {
            let Some(aspect) = Aspect::of(edit).filter(|it| !self.holds(*it)) else {
                continue;
            };
            if let Err(changed) = still_stands(edit, state.as_ref()) {
                let (hold, deed) = match (changed, &state) {
                    (Aspect::Whole, None) => (Aspect::Whole, "deleted it".into()),
                    (Aspect::Whole, Some(_)) => (Aspect::Whole, "brought it back".into()),
                    _ if changed == aspect => (aspect, "changed it".into()),
                    _ => (aspect, format!("changed its {changed}")),
                };
                return Err((hold, vec![changed], deed));
            }
            take_back(edit, &mut state);
        }
        if self.holds(Aspect::Whole) {
            return Ok(state);
        }
        state.iter().try_for_each(|it| self.check_rules(it))?;
        Ok(state)
    }

    /// Rules that span aspects, which taking back some edits and not others could break.
    fn check_rules(&self, state: &EntityState) -> Result<(), (Aspect, Vec<Aspect>, String)> {
        // Holding the same thing twice would get nowhere.
        let hold = |component| match Aspect::Component(component) {
            aspect if self.holds(aspect) => Aspect::Whole,
            aspect => aspect,
        };
        let mut components = state.components.iter().map(|data| data.type_id);
        let spatial = components.find(|id| {
            registry()
                .get(*id)
                .is_some_and(|it| it.is_spatial_payload())
        });
        if let (Some(payload), None) = (spatial, state.component(Transform::TYPE)) {
            let has_transform = self
                .now
                .as_ref()
                .is_some_and(|it| it.component(Transform::TYPE).is_some());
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
            if let Some(Breach { fields, deed, .. }) = breach(data, "it") {
                let changed = fields.map(|field| Aspect::Field(data.type_id, field));
                return Err((hold(data.type_id), changed.into(), deed.into()));
            }
        }
        if let Some(PropertyValue::Heights(heights)) = state.field(Terrain::TYPE, Terrain::HEIGHTS)
            && !heights.are_in_range()
        {
            let changed = vec![Aspect::HEIGHTS];
            let deed = "sculpted it so far that it would leave its range";
            return Err((hold(Terrain::TYPE), changed, deed.into()));
        }
        Ok(())
    }
}
