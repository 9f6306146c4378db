//! What a drag does to entities: the poses to show meanwhile, and the commands that save them.

use foldhash::HashMap;
use glam::{DAffine3, DQuat, DVec3};
use jarvig_protocol::components::{Block, Described, Transform};
use jarvig_protocol::presence::DragDelta;
use jarvig_protocol::{Command, EntityUuid, FieldId, FrameId, PropertyValue, TypeId};

use super::Scene;
use super::options::tidy;
use crate::hierarchy::WorldOutlinerModel;

/// The least and the most that a block measures along an axis.
pub const BLOCK_SIZES: [f64; 2] = [0.05, 1e3];

/// The most descendants that are measured to find the middle of an entity.
const MEASURED: usize = 5000;

/// How an entity is to be.
#[derive(Clone, Debug, PartialEq)]
pub struct Pose {
    pub local: Transform,
    /// The new size of a block that has been resized.
    pub size: Option<[f64; 3]>,
}

impl Pose {
    /// The preview that shows it. A size is shown as a scale, from the size that the server has
    /// now, so that it looks the same before and after the update that saves it.
    pub fn preview(&self, scene: Scene<'_>, entity: EntityUuid) -> Option<(FrameId, Transform)> {
        let mut local = self.local.clone();
        if let Some(stretch) = self.stretch(scene, entity) {
            local.scale = (DVec3::from(local.scale) * stretch).into();
        }
        Some((scene.hierarchy.info(entity)?.frame, local))
    }

    /// The scale that stands in for its size.
    fn stretch(&self, scene: Scene<'_>, entity: EntityUuid) -> Option<DVec3> {
        Some(DVec3::from(self.size?) / DVec3::from(block_size(scene, entity)?))
    }

    /// The entity's frame in the world, at this pose.
    pub fn frame(&self, scene: Scene<'_>, entity: EntityUuid) -> Option<DAffine3> {
        let parent = scene.frame(scene.hierarchy.info(entity)?.parent);
        Some(parent * self.preview(scene, entity)?.1.to_affine())
    }

    /// The map that takes an entity from where it shows now to this pose.
    pub fn carries(&self, scene: Scene<'_>, entity: EntityUuid) -> Option<DAffine3> {
        Some(self.frame(scene, entity)? * scene.frame(Some(entity)).inverse())
    }
}

/// Adds poses that keep the children of resized blocks from growing with the scale that shows a size.
pub fn spare_children(scene: Scene<'_>, poses: &mut Vec<(EntityUuid, Pose)>) {
    let is_resized = |(entity, pose): &(EntityUuid, Pose)| {
        pose.size.is_some() && scene.hierarchy.has_children(*entity)
    };
    if !poses.iter().any(is_resized) {
        return;
    }
    let latest: HashMap<_, _> = poses.iter().cloned().collect();
    for (parent, pose) in &latest {
        let Some(stretch) = pose.stretch(scene, *parent) else {
            continue;
        };
        for child in children(scene, *parent) {
            let Some(DragTarget { mut base, .. }) =
                DragTarget::new(scene, child, latest.get(&child))
            else {
                continue;
            };
            let (local, turn) = (base.local.clone(), DQuat::from_array(base.local.rotation));
            let growth = DVec3::from(DVec3::AXES.map(|axis| (turn * axis * stretch).length()));
            base.local.position = (DVec3::from(local.position) / stretch).into();
            base.local.scale = (DVec3::from(local.scale) / growth).into();
            poses.push((child, base));
        }
    }
}

pub fn children(scene: Scene<'_>, parent: EntityUuid) -> impl Iterator<Item = EntityUuid> {
    let below = scene.hierarchy.subtree(parent);
    below
        .filter(move |row| row.parent == Some(parent))
        .map(|row| row.uuid)
}

fn block_size(scene: Scene<'_>, entity: EntityUuid) -> Option<[f64; 3]> {
    let form = scene.instance(entity)?.record.block.as_ref()?;
    form.solid.is_none().then_some(form.size)
}

/// An entity as it was when a drag began.
#[derive(Clone, Debug)]
pub struct DragTarget {
    pub entity: EntityUuid,
    pub base: Pose,
    /// Of a block, which is resized and not scaled.
    pub size: Option<[f64; 3]>,
    pub has_children: bool,
    parent: Option<EntityUuid>,
    parent_frame: DAffine3,
}

impl DragTarget {
    /// `unsaved` is what this user has asked for and the server has not answered.
    pub fn new(scene: Scene<'_>, entity: EntityUuid, unsaved: Option<&Pose>) -> Option<Self> {
        let row = scene.hierarchy.info(entity)?;
        let saved = Pose {
            local: scene.snapshot.frame(row.frame)?.local.clone(),
            size: None,
        };
        let base = unsaved.cloned().unwrap_or(saved);
        let size = base.size.or_else(|| block_size(scene, entity));
        Some(Self {
            entity,
            size,
            has_children: scene.hierarchy.has_children(entity),
            base,
            parent: row.parent,
            parent_frame: scene.frame(row.parent),
        })
    }

    /// Whether it is still there, under the same parent.
    pub fn stands(&self, hierarchy: &WorldOutlinerModel) -> bool {
        (hierarchy.info(self.entity)).is_some_and(|row| row.parent == self.parent)
    }

    /// Where a drag takes it.
    pub fn after(&self, delta: &DragDelta) -> Pose {
        self.onward(&self.base, delta)
    }

    /// Likewise, from another pose.
    pub fn onward(&self, base: &Pose, delta: &DragDelta) -> Pose {
        let (mut local, mut size) = (delta.apply(&self.parent_frame, &base.local), base.size);
        local.position = settled(local.position, base.local.position);
        // An even stretch is meant for the children too.
        let is_scaled = self.has_children && delta.scale == [delta.scale[0]; 3];
        if let Some(old) = self.size.filter(|_| delta.scale != [1.0; 3] && !is_scaled) {
            let stretch = DVec3::from(local.scale) / DVec3::from(base.local.scale);
            let new =
                (DVec3::from(old) * stretch).map(|side| side.clamp(BLOCK_SIZES[0], BLOCK_SIZES[1]));
            size = Some(settled(new.into(), old));
            local.scale = base.local.scale;
        }
        local.scale = settled(local.scale, base.local.scale);
        Pose { local, size }
    }

    /// The pose at which a child stays where it is in the world, while this is resized to `pose`.
    pub fn leaving(&self, pose: &Pose, child: &Self) -> Pose {
        let shift = DVec3::from(pose.local.position) - DVec3::from(self.base.local.position);
        let shift = self.base.local.to_affine().matrix3.inverse() * shift;
        let (mut kept, old) = (child.base.clone(), child.base.local.position);
        kept.local.position = settled((DVec3::from(old) - shift).into(), old);
        kept
    }

    /// Its mirror image in the plane through `point` across an axis of the world.
    pub fn mirrored(&self, point: DVec3, axis: usize) -> Pose {
        let at = (self.parent_frame).transform_point3(self.base.local.position.into());
        let mut pose = self.after(&DragDelta {
            translation: (DVec3::AXES[axis] * 2.0 * (point - at)).into(),
            ..DragDelta::default()
        });
        // Its own axis that is nearest to the plane's normal is flipped, and a turn does the rest.
        let normal = self.parent_frame.matrix3.row(axis).normalize_or(DVec3::X);
        let turn = DQuat::from_array(pose.local.rotation).normalize();
        let own = (turn.inverse() * normal).abs().max_position();
        let flipped = turn * DVec3::AXES[own];
        pose.local.scale[own] *= -1.0;
        if flipped.cross(normal).length() > 1e-9 {
            let arc = DQuat::from_rotation_arc_colinear(flipped, normal);
            pose.local.rotation = (arc * arc * turn).normalize().to_array();
        }
        pose
    }

    /// The middle of it and its descendants, in its own frame.
    pub fn middle(&self, scene: Scene<'_>) -> Option<DVec3> {
        let bounds = scene.bounds(scene.hierarchy.subtree(self.entity).take(MEASURED))?;
        let frame = scene.frame(Some(self.entity));
        Some(frame.inverse().transform_point3(bounds.center()))
    }

    /// The commands that bring `target`, which is this entity or its copy, to a pose. They set
    /// only what has changed.
    pub fn commands(&self, target: EntityUuid, pose: &Pose, has_transform: bool) -> Vec<Command> {
        let set = |component, field, value| set_property(target, component, field, value);
        let fields = [Transform::POSITION, Transform::ROTATION, Transform::SCALE].into_iter();
        let changed = fields.filter(|field| pose.local.get(*field) != self.base.local.get(*field));
        let sets =
            changed.filter_map(|field| Some(set(Transform::TYPE, field, pose.local.get(field)?)));
        let mut commands: Vec<_> = sets.collect();
        if !has_transform && !commands.is_empty() {
            commands = vec![Command::AddComponent {
                target,
                component: Transform::TYPE,
                fields: pose.local.to_fields(),
            }];
        }
        if let Some((size, _)) = pose.size.zip(self.size).filter(|(new, old)| new != old) {
            commands.push(set(Block::TYPE, Block::SIZE, PropertyValue::Vec3(size)));
        }
        commands
    }
}

pub fn set_property(
    target: EntityUuid,
    component: TypeId,
    field: FieldId,
    value: PropertyValue,
) -> Command {
    Command::SetProperty {
        target,
        component,
        field,
        value,
    }
}

/// Tidied numbers, of which those that have not really changed keep every bit.
fn settled(new: [f64; 3], old: [f64; 3]) -> [f64; 3] {
    std::array::from_fn(|axis| match tidy(new[axis] - old[axis]) {
        0.0 => old[axis],
        _ => tidy(new[axis]),
    })
}
