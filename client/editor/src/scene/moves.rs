//! What a drag does to entities: the poses to show meanwhile, and the commands that save them.

use glam::{DAffine3, DVec3};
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
        if let Some(size) = self.size
            && let Some(saved) = block_size(scene, entity)
        {
            let stretch = DVec3::from(size) / DVec3::from(saved);
            local.scale = (DVec3::from(local.scale) * stretch).into();
        }
        Some((scene.hierarchy.info(entity)?.frame, local))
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

fn block_size(scene: Scene<'_>, entity: EntityUuid) -> Option<[f64; 3]> {
    Some(scene.instance(entity)?.record.block.as_ref()?.size)
}

/// An entity as it was when a drag began.
#[derive(Clone, Debug)]
pub struct DragTarget {
    pub entity: EntityUuid,
    pub base: Pose,
    /// Of a block without children, which is resized and not scaled.
    pub size: Option<[f64; 3]>,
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
            size: size.filter(|_| !scene.hierarchy.has_children(entity)),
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
        let base = &self.base;
        let (mut local, mut size) = (delta.apply(&self.parent_frame, &base.local), base.size);
        local.position = settled(local.position, base.local.position);
        if let Some(old) = self.size.filter(|_| delta.scale != [1.0; 3]) {
            let stretch = DVec3::from(local.scale) / DVec3::from(base.local.scale);
            let new =
                (DVec3::from(old) * stretch).map(|side| side.clamp(BLOCK_SIZES[0], BLOCK_SIZES[1]));
            size = Some(settled(new.into(), old));
            local.scale = base.local.scale;
        }
        local.scale = settled(local.scale, base.local.scale);
        Pose { local, size }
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
