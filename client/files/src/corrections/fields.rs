//! The new values of one entity's fields, whether it is in the world or in a prefab.

use foldhash::HashMap;
use jarvig_interchange::{PreviousImport, Unit};
use jarvig_protocol::components::{Described, MeshRenderer, Transform};
use jarvig_protocol::{
    AssetUuid, EntityDetails, EntityUuid, FieldId, PropertyValue, TypeId, limits,
};

use crate::users::component;

/// The entities of the world, or the nodes of one prefab.
pub(super) trait Tree {
    fn entity(&self, uuid: EntityUuid) -> Option<&EntityDetails>;

    /// Whether the field's value is stored here, and does not come from a prefab or from the file.
    fn stores(&self, entity: EntityUuid, component: TypeId, field: FieldId) -> bool;
}

/// What has happened to the meshes.
pub(super) struct Changes<'a> {
    pub earlier: &'a PreviousImport,
    units: HashMap<AssetUuid, Unit>,
    pub has_set_poses: bool,
}

impl<'a> Changes<'a> {
    pub fn new(earlier: &'a PreviousImport, units: HashMap<AssetUuid, Unit>) -> Self {
        Self {
            earlier,
            units,
            has_set_poses: false,
        }
    }

    /// How the frame of an entity's mesh has changed, if it has.
    pub fn unit(&self, entity: &EntityDetails) -> Option<Unit> {
        self.units
            .get(&component::<MeshRenderer>(entity)?.mesh)
            .copied()
    }

    /// The fields to set, so that an entity keeps its size, place and materials.
    pub fn fields(
        &mut self,
        tree: &impl Tree,
        entity: &EntityDetails,
    ) -> Vec<(TypeId, FieldId, PropertyValue)> {
        // What an inherited value comes from knows nothing of a mesh that was chosen here.
        let chooses_mesh =
            |it: &EntityDetails| tree.stores(it.uuid, MeshRenderer::TYPE, MeshRenderer::MESH);
        let mut fields = Vec::new();
        if let Some(now) = component::<Transform>(entity) {
            // A folder passes its parent's frame through.
            let parent_of = |child: &EntityDetails| tree.entity(child.parent?);
            let holder = std::iter::successors(parent_of(entity), |above| parent_of(above))
                .find(|above| above.component(Transform::TYPE).is_some());
            let (mut pose, mut is_local) = (now.clone(), false);
            if let Some(unit) = self.unit(entity) {
                (pose, is_local) = (unit.take_out_of(&pose), chooses_mesh(entity));
            }
            if let Some((holder, unit)) = holder.and_then(|it| Some((it, self.unit(it)?))) {
                (pose, is_local) = (unit.put_into(&pose), is_local || chooses_mesh(holder));
            }
            let in_range = |x: f64| {
                x.abs()
                    .clamp(limits::SCALE_MIN, limits::SCALE_MAX)
                    .copysign(x)
            };
            for (field, old, new) in [
                (Transform::POSITION, now.position, pose.position),
                (Transform::SCALE, now.scale, pose.scale.map(in_range)),
            ] {
                if old != new && (is_local || tree.stores(entity.uuid, Transform::TYPE, field)) {
                    fields.push((Transform::TYPE, field, new.into()));
                    self.has_set_poses = true;
                }
            }
        }
        let (id, field) = (MeshRenderer::TYPE, MeshRenderer::MATERIALS);
        if let Some(moved) = component(entity).and_then(|it| self.earlier.moved_materials(&it))
            && (chooses_mesh(entity) || tree.stores(entity.uuid, id, field))
        {
            fields.push((id, field, moved.into()));
        }
        fields
    }
}
