//! The instances with blended materials: the only ones that the CPU looks at every frame.

use std::collections::BTreeMap;

use glam::DAffine3;
use jarvig_protocol::RenderInstanceId;

use super::batches::{Draw, GroupAppearance};
use super::groups::Member;
use super::overrides::OverriddenSnapshot;
use crate::camera::Eye;

#[derive(Default)]
pub(super) struct Blended {
    poses: BTreeMap<RenderInstanceId, DAffine3>,
    /// Whether each group was blended at the last update.
    groups: Vec<bool>,
}

/// A blended instance in a frustum.
pub(crate) struct BlendedInstance<'a> {
    pub slot: u32,
    pub group: u32,
    pub draws: &'a [Draw],
    /// Whether its shadow may be that of a coarser level.
    pub has_levels: bool,
    distance: f64,
}

impl Blended {
    /// Reads the `changed` instances again. Only a group that turns blended or stops being so
    /// while it keeps its members, as when its mesh arrives, costs a walk over every slot.
    pub fn update(
        &mut self,
        overridden: OverriddenSnapshot<'_>,
        changed: &[RenderInstanceId],
        members: &[Member],
        appearances: &[GroupAppearance],
        assets_changed: bool,
    ) {
        let is_blended = |appearance: &GroupAppearance| !appearance.blended.is_empty();
        let groups: Vec<_> = appearances.iter().map(is_blended).collect();
        let before = self.groups.iter().chain(std::iter::repeat(&false));
        let turned = assets_changed && groups.iter().zip(before).any(|(now, then)| now != then);
        let mut read = |id: RenderInstanceId| {
            let member = members.get(id.0 as usize);
            let blended = member.filter(|member| groups[member.group as usize]);
            let world = || match overridden.instance(id) {
                Some((instance, _)) => Some(instance.world),
                None => overridden.prop(id).map(|prop| prop.world),
            };
            match blended.and_then(|_| world()) {
                Some(world) => self.poses.insert(id, world),
                None => self.poses.remove(&id),
            };
        };
        if turned {
            (0..members.len() as u32).for_each(|slot| read(RenderInstanceId(slot)));
        } else {
            changed.iter().copied().for_each(read);
        }
        self.groups = groups;
    }

    /// Those that `eye` sees, the farthest first.
    pub fn sorted<'a>(
        &self,
        eye: &Eye,
        members: &[Member],
        appearances: &'a [GroupAppearance],
    ) -> Vec<BlendedInstance<'a>> {
        let planes = eye.planes();
        let layer = |(id, world): (&RenderInstanceId, &DAffine3)| {
            let member =
                Some(members[id.0 as usize]).filter(|member| member.has(eye.required_flags));
            let group = member?.group;
            let appearance = &appearances[group as usize];
            let bounds = appearance.bounds?;
            let center = world.transform_point3(bounds.center.into()) - eye.origin;
            let inside = planes.iter().all(|plane| {
                let normal = world.matrix3.transpose() * plane.truncate();
                plane.dot(center.extend(1.0)) + normal.abs().dot(bounds.half_size.into()) >= 0.0
            });
            inside.then(|| BlendedInstance {
                slot: id.0,
                group,
                draws: &appearance.blended,
                has_levels: appearance.errors.len() > 1,
                distance: match eye.ortho_range {
                    Some(_) => center.dot(eye.rays.z_axis),
                    None => center.length_squared(),
                },
            })
        };
        let mut layers: Vec<_> = self.poses.iter().filter_map(layer).collect();
        layers.sort_by(|a, b| b.distance.total_cmp(&a.distance));
        layers
    }
}
