//! Finding what is probably a mistake in a level.

use std::cell::LazyCell;
use std::collections::hash_map::Entry;
use std::sync::{LazyLock, Mutex, PoisonError};

use foldhash::{HashMap, HashSet};
use glam::DAffine3;
use jarvig_protocol::components::{BlockForm, Described, Transform};
use jarvig_protocol::cut::{Hierarchy, carve_all};
use jarvig_protocol::prefab::{Expander, Override, OverrideKey, Overrides, Prefab, Property, Salt};
use jarvig_protocol::problems::{Problem, ProblemKind, Problems};
use jarvig_protocol::{
    Asset, Command, ComponentData, EntityUuid, FieldKind, FrameId, PropertyValue, digest, limits,
};

use crate::history::Aspect;
use crate::registry::{EntityHandle, EntityRecord};
use crate::scene::{EntityOwnership, Named};
use crate::subsystems::Object;
use crate::view::WorldView;

/// Copies that are closer than this, in metres, stand in one place.
const SAME_PLACE: f64 = 1e-4;
/// How many cuts are remembered, in about 9 MiB.
const KNOWN_CUTS: usize = 400_000;

/// A digest stands for the same cut in any world, so all worlds share this.
static CUTS: LazyLock<CutCache> = LazyLock::new(CutCache::default);

/// What is wrong with each cut, if anything, by its digest. To find out takes up to a third of a second.
#[derive(Default)]
struct CutCache(Mutex<HashMap<u64, Option<ProblemKind>>>);

impl CutCache {
    fn fault(&self, digest: u64, cut: impl FnOnce() -> Option<ProblemKind>) -> Option<ProblemKind> {
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = lock().get(&digest) {
            return *known;
        }
        let (fault, mut known) = (cut(), lock());
        if known.len() >= KNOWN_CUTS {
            known.clear();
        }
        known.insert(digest, fault);
        fault
    }
}

/// The problems found so far. Past the limit they are only counted.
#[derive(Default)]
struct Findings {
    listed: Vec<(EntityHandle, Problem)>,
    count: u64,
}

impl Findings {
    fn add(
        &mut self,
        (handle, record): (EntityHandle, &EntityRecord),
        kind: ProblemKind,
        describe: impl FnOnce(Named<'_, EntityUuid>) -> (String, Option<(&'static str, Command)>),
    ) {
        self.count += 1;
        if self.listed.len() < limits::PROBLEMS {
            let (message, fix) = describe(Named(&record.name, record.uuid));
            let (entity, fix) = (
                record.uuid,
                fix.map(|(label, command)| (label.into(), vec![command])),
            );
            self.listed.push((
                handle,
                Problem {
                    entity,
                    kind,
                    message,
                    fix,
                },
            ));
        }
    }
}

impl Hierarchy for WorldView {
    type Frame = FrameId;

    fn local(&self, frame: FrameId) -> Option<(Option<FrameId>, DAffine3)> {
        let frame = self.frames.get(frame)?;
        Some((frame.parent, frame.local.to_affine()))
    }
}

impl WorldView {
    /// It walks all entities.
    pub fn problems(&self) -> Problems {
        let mut found = Findings::default();
        self.check_fields(&mut found);
        self.check_textures(&mut found);
        self.check_overrides(&mut found);
        self.check_duplicates(&mut found);
        self.check_cuts(&mut found);
        let order = self.in_outliner_order(found.listed.iter().map(|(handle, _)| *handle));
        let places: HashMap<_, _> = order.into_iter().zip(0usize..).collect();
        let mut listed: Vec<_> = found
            .listed
            .into_iter()
            .map(|(_, problem)| problem)
            .collect();
        listed.sort_by_key(|problem| places.get(&problem.entity));
        Problems {
            listed,
            count: found.count,
        }
    }

    fn owns<'a>(&'a self, record: &'a EntityRecord) -> EntityOwnership<'a> {
        EntityOwnership::new(record, self.tables())
    }

    fn check_cuts(&self, found: &mut Findings) {
        let blocks = || {
            self.objects
                .iter()
                .filter_map(|(_, object)| Some((object, object.appearance.block.as_ref()?)))
        };
        if !blocks().any(|(_, form)| form.is_cutter) {
            return;
        }
        let mut worlds: HashMap<_, DAffine3> = HashMap::default();
        for ((_, record), _) in self.parents_first() {
            if let Some((parent, local)) = self.local(record.frame) {
                let above = parent.and_then(|parent| worlds.get(&parent));
                worlds.insert(record.frame, above.map_or(local, |above| *above * local));
            }
        }
        let placed = |(object, form): (&Object, &BlockForm)| {
            Some((
                object.frame,
                object.entity,
                form.clone(),
                *worlds.get(&object.frame)?,
            ))
        };
        let blocks: Vec<_> = blocks().filter_map(placed).collect();
        let carvings = carve_all(self, &blocks).into_iter();
        let faults = carvings.filter_map(|(place, carving)| {
            let cut = || match carving.is_complete() {
                true => (carving
                    .mesh()
                    .primitives
                    .iter()
                    .all(|it| it.indices.is_empty()))
                .then_some(ProblemKind::CutAway),
                false => Some(ProblemKind::IncompleteCut),
            };
            let fault = match carving.has_all_cutters() {
                true => CUTS.fault(carving.digest(), cut)?,
                false => ProblemKind::IncompleteCut,
            };
            Some((blocks[place].1, fault))
        });
        let faults: HashMap<_, _> = faults.collect();
        for entity in self.entities.iter() {
            let Some(&fault) = faults.get(&entity.1.uuid) else {
                continue;
            };
            found.add(entity, fault, |name| {
                let limit = limits::CUTTERS;
                let message = match fault {
                    ProblemKind::CutAway => format!("{name} is wholly inside cutters, so nothing of it shows: move it out from under their parent"),
                    _ => format!(
                        "{name} has over {limit} cutters, or too intricate ones, and not all of them cut it: split it into several blocks"
                    ),
                };
                (message, None)
            });
        }
    }

    fn check_fields(&self, found: &mut Findings) {
        let living = LazyCell::new(|| {
            HashSet::from_iter(self.entities.iter().map(|(_, record)| record.uuid))
        });
        let is_broken =
            |item: &PropertyValue| item.entities().any(|other| !living.contains(&other));
        for entity @ (_, record) in self.entities.iter() {
            let described = |data: &ComponentData| self.types.get(data.type_id);
            for (data, info) in
                (self.owns(record).custom()).filter_map(|data| Some((data, described(data)?)))
            {
                for field in &info.fields {
                    let value = data.get(field.id).unwrap_or(&field.default);
                    if let Some(other) = value.entities().find(|other| !living.contains(other)) {
                        found.add(entity, ProblemKind::BrokenReference, |name| {
                            let whole = value.items().iter().filter(|item| !is_broken(item));
                            let clear = Command::SetProperty {
                                target: record.uuid,
                                component: info.id,
                                field: field.id,
                                value: match field.kind {
                                    FieldKind::List(_) => {
                                        PropertyValue::List(whole.cloned().collect())
                                    }
                                    // To unset it would bring back the default, or the prefab's.
                                    _ => PropertyValue::Null,
                                },
                            };
                            let message = format!(
                                "{}.{} of {name} refers to {other}, which does not exist",
                                info.name, field.name
                            );
                            (message, Some(("Clear the reference", clear)))
                        });
                    }
                    if field.required && field.is_empty(data.get(field.id)) {
                        let describe = |name: Named<'_, _>| {
                            (
                                format!(
                                    "{}.{} of {name} is required, and empty",
                                    info.name, field.name
                                ),
                                None,
                            )
                        };
                        found.add(entity, ProblemKind::RequiredField, describe);
                    }
                }
            }
        }
    }

    fn check_overrides(&self, found: &mut Findings) {
        let (overrides, mut expander) = (self.overrides_by_root(), Expander::default());
        let assets =
            LazyCell::new(|| HashMap::from_iter(self.assets().map(|asset| (asset.uuid, asset))));
        for entity @ (_, record) in self.entities.iter() {
            let Some((instance, own)) = self
                .owns(record)
                .instance()
                .zip(overrides.get(&record.uuid))
            else {
                continue;
            };
            let Ok(flat) = expander.flatten(instance.prefab, &|uuid| assets.get(&uuid).copied())
            else {
                continue;
            };
            let has = |key| own.binary_search_by_key(&key, |other| other.key).is_ok();
            let orphans = own.iter().filter(|other| flat.is_orphaned(other, has));
            let orphans = Vec::from_iter(orphans.copied());
            // What has left: the whole part, one of its components, or its new parent.
            let lost = |orphan: &Override| {
                let OverrideKey { source, property } = orphan.key;
                let property = property.component().map_or(property, Property::Component);
                (source, flat.node(source).map(|_| property))
            };
            for group in orphans.chunk_by(|a, b| lost(a) == lost(b)) {
                found.add(entity, ProblemKind::OrphanedOverride, |name| {
                    let what = match Aspect::from(group[0].key.property) {
                        Aspect::Whole => "the removal".into(),
                        aspect => aspect.name(&self.types),
                    };
                    let (source, property) = lost(group[0]);
                    let revert = Command::RevertOverrides(Overrides {
                        target: record.uuid,
                        part: Some(flat.mapping(record.uuid, instance.salt).uuid(source)),
                        property,
                    });
                    let gone = "something that has left its prefab";
                    match group.len() {
                        1 => (
                            format!("{name} overrides {what} of {gone}"),
                            Some(("Drop the override", revert)),
                        ),
                        count => (
                            format!("{name} has {count} overrides of {gone}, such as {what}"),
                            Some(("Drop the overrides", revert)),
                        ),
                    }
                });
            }
        }
    }

    /// Each placeholder is reported once, at an entity that shows it.
    fn check_textures(&self, found: &mut Findings) {
        if !self.assets().any(Asset::is_placeholder) {
            return;
        }
        let mut unseen: HashMap<_, _> = self.assets().map(|asset| (asset.uuid, asset)).collect();
        for entity @ (_, record) in self.entities.iter() {
            let components = self.owns(record).state().components;
            // The parts of an instance show what its prefab has, unless that is overridden.
            let own = components.iter().filter(|data| data.instance().is_none());
            let values = own.flat_map(|data| &data.fields);
            let mut pending = Vec::from_iter(values.flat_map(|(_, value)| value.named_assets()));
            while let Some(uuid) = pending.pop() {
                let asset = unseen
                    .remove(&uuid)
                    .inspect(|it| pending.extend(it.needs()));
                let Some(texture) = asset.filter(|asset| asset.is_placeholder()) else {
                    continue;
                };
                let file = (texture.source.as_ref()).map_or("its model", |source| &source.file);
                found.add(entity, ProblemKind::PlaceholderTexture, |name| {
                    let message = format!(
                        "{name} shows the texture \"{}\": put its image beside {file}, \
                         and import that again",
                        texture.name
                    );
                    (message, None)
                });
            }
        }
    }

    /// An entity that shows something is a copy if another has the same components and world pose.
    fn check_duplicates(&self, found: &mut Findings) {
        let added = self
            .entities
            .iter()
            .filter(|(_, record)| !record.members.is_part());
        let is_part = |handle: &EntityHandle| {
            self.entities
                .get(*handle)
                .is_some_and(|record| record.members.is_part())
        };
        let above = |handle: &EntityHandle| self.entities.get(*handle)?.parent_handle();
        let holder =
            |parent| std::iter::successors(Some(parent), above).find(|handle| !is_part(handle));
        let parents: HashSet<_> = added
            .filter_map(|(_, record)| holder(record.parent_handle()?))
            .collect();
        let overrides = self.overrides_by_root();
        let (mut poses, mut seen) = (
            Vec::<DAffine3>::new(),
            HashMap::<u128, (EntityHandle, &EntityRecord)>::default(),
        );
        for (mut copy @ (_, record), parent) in self.parents_first() {
            let local = self
                .frames
                .get(record.frame)
                .map(|frame| frame.local.to_affine());
            let pose = parent.map_or(DAffine3::IDENTITY, |place| poses[place as usize])
                * local.unwrap_or_default();
            poses.push(pose);
            let owns = self.owns(record);
            let is_shown = owns.class().is_some()
                || owns.custom().next().is_some()
                || owns.instance().is_some();
            if !is_shown || !owns.has(Transform::TYPE) || record.members.is_part() {
                continue;
            }
            let mut components = owns.state().components;
            components.retain(|data| data.type_id != Transform::TYPE);
            if let Some(instance) = components.iter_mut().find_map(ComponentData::instance_mut) {
                instance.salt = Salt(Prefab::ROOT);
                (instance.overrides).extend(
                    overrides
                        .get(&record.uuid)
                        .into_iter()
                        .flatten()
                        .copied()
                        .cloned(),
                );
            }
            let place = pose.to_cols_array().map(|x| (x / SAME_PLACE).round() + 0.0);
            let original = match seen.entry(digest::hash128(0, &(place, components))) {
                Entry::Vacant(entry) => {
                    entry.insert(copy);
                    continue;
                }
                Entry::Occupied(entry) => entry.into_mut(),
            };
            // The later in order is the copy, whichever slot it has.
            if copy.1.order < original.1.order {
                std::mem::swap(&mut copy, original);
            }
            let original = Named(&original.1.name, original.1.uuid);
            found.add(copy, ProblemKind::Duplicate, |name| {
                let delete = Command::DestroyEntity {
                    target: copy.1.uuid,
                };
                let fix = (!parents.contains(&copy.0)).then_some(("Delete the copy", delete));
                (
                    format!("{name} is an exact copy of {original}, in the same place"),
                    fix,
                )
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_is_made_once_and_only_so_many_are_remembered() {
        let cache = CutCache::default();
        let fault = Some(ProblemKind::IncompleteCut);
        assert_eq!(cache.fault(0, || fault), fault);
        assert_eq!(cache.fault(0, || panic!("it was cut again")), fault);
        assert!((1..=KNOWN_CUTS as u64).all(|digest| cache.fault(digest, || None).is_none()));
        assert!(cache.0.lock().unwrap().len() <= KNOWN_CUTS);
    }
}
