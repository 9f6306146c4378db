//! Renaming, reparenting and reordering.

use std::fmt;

use glam::DAffine3;
use jarvig_protocol::ErrorKind::{InvalidOperation, LimitExceeded};
use jarvig_protocol::components::{Described, Transform};
use jarvig_protocol::{EntityUuid, OrderKey, Refusal, limits};

use super::{Target, Transaction, check_name};
use crate::edit::{Edit, Place};
use crate::pose::{Rebased, rebase};
use crate::registry::EntityHandle;

impl Transaction<'_> {
    pub(super) fn rename(&mut self, entity: EntityUuid, name: &str) -> Result<(), Refusal> {
        let target = self.target(entity)?;
        check_name(name, target)?;
        if *target.record.name == *name {
            return Ok(());
        }
        let old = target.record.name.clone().into();
        self.emit(Edit::Rename {
            entity,
            old,
            new: name.into(),
        })
    }

    /// An entity that may take children, or World.
    pub(super) fn new_parent(
        &self,
        uuid: Option<EntityUuid>,
    ) -> Result<Option<EntityHandle>, Refusal> {
        let parent = |uuid| {
            Ok(self
                .find("parent", uuid)?
                .unprotected("have children")?
                .handle)
        };
        uuid.map(parent).transpose()
    }

    /// How many levels may lie below `child` once it stands under `parent`.
    pub(super) fn levels_left_under(
        &self,
        parent: Option<EntityHandle>,
        child: impl fmt::Display,
    ) -> Result<usize, Refusal> {
        let level = self.world.registry.lineage(parent).count() + 1;
        limits::HIERARCHY_DEPTH
            .checked_sub(level)
            .ok_or_else(|| too_deep(child))
    }

    pub(super) fn reparent(
        &mut self,
        entity: EntityUuid,
        parent: Option<EntityUuid>,
        before: Option<EntityUuid>,
    ) -> Result<(), Refusal> {
        let serial = before.map(|_| self.mint.serial());
        let target = self.target(entity)?.unprotected("be reparented")?;
        let (registry, parent) = (&self.world.registry, self.new_parent(parent)?);
        if registry
            .lineage(parent)
            .any(|(above, _)| above == target.handle)
        {
            return Err(cycle(target));
        }
        if registry.is_taller_than(target.handle, self.levels_left_under(parent, target)?) {
            return Err(too_deep(target));
        }
        let order = match before.zip(serial) {
            Some((before, serial)) => self.key_before(target, parent, before, serial)?,
            None => target.record.order.clone(),
        };
        if (parent, &order) == (target.record.parent_handle(), &target.record.order) {
            return Ok(());
        }
        self.move_keeping_pose(target.handle, parent, order)
    }

    /// A key that puts `target` just before a child of `parent`: its own, if that does.
    fn key_before(
        &self,
        target: Target<'_>,
        parent: Option<EntityHandle>,
        before: EntityUuid,
        serial: u64,
    ) -> Result<OrderKey, Refusal> {
        let next = self.find("sibling", before)?;
        if next.record.parent_handle() != parent {
            let message = format!("{target} cannot go before {next}, which has another parent");
            return Err(InvalidOperation.because(message));
        }
        let previous = self.world.registry.key_before(next.record);
        if next.handle == target.handle || previous == Some(&target.record.order) {
            return Ok(target.record.order.clone());
        }
        Ok(OrderKey::between(previous, &next.record.order, serial))
    }

    /// Gives an entity a new place in the hierarchy, and leaves it where it is in the world.
    pub(super) fn move_keeping_pose(
        &mut self,
        handle: EntityHandle,
        parent: Option<EntityHandle>,
        order: OrderKey,
    ) -> Result<(), Refusal> {
        let record = self.at(handle).record;
        let change = self.frame_change(record.parent_handle(), parent);
        self.emit(Edit::Move {
            entity: record.uuid,
            old: record.place(),
            new: Place {
                parent: parent.map(|parent| self.at(parent).record.uuid),
                order,
            },
        })?;
        if change == DAffine3::IDENTITY {
            return Ok(());
        }
        // A folder has no pose to make up the difference, so its children do.
        let mut pending = vec![handle];
        while let Some(handle) = pending.pop() {
            if self.at(handle).owns.has(Transform::TYPE) {
                self.rebase_pose(handle, &change)?;
            } else {
                let known = pending.len();
                pending.extend(self.world.registry.children(Some(handle)).rev());
                self.touch(pending.len() - known)?;
            }
        }
        Ok(())
    }

    /// The map from one entity's frame to another's. What lies above both is left out, so it
    /// costs no precision.
    fn frame_change(&self, from: Option<EntityHandle>, to: Option<EntityHandle>) -> DAffine3 {
        let [mut from, mut to] = [from, to].map(|start| {
            let lineage = self.world.registry.lineage(start);
            lineage.map(|(_, record)| record.frame).collect::<Vec<_>>()
        });
        while from.last().is_some() && from.last() == to.last() {
            from.pop();
            to.pop();
        }
        let [from, to] = [from, to].map(|frames| {
            let frames = frames
                .into_iter()
                .filter_map(|id| self.world.subsystems.frames.get(id));
            frames.fold(DAffine3::IDENTITY, |below, frame| {
                frame.local.to_affine() * below
            })
        });
        let inverse = to.matrix3.inverse();
        // Parents that differ by a shift alone must leave rotation and scale untouched.
        let turn = if from.matrix3 == to.matrix3 {
            glam::DMat3::IDENTITY
        } else {
            inverse * from.matrix3
        };
        DAffine3::from_mat3_translation(turn, inverse * (from.translation - to.translation))
    }

    fn rebase_pose(&mut self, handle: EntityHandle, change: &DAffine3) -> Result<(), Refusal> {
        let target = self.at(handle);
        let Some(frame) = self.world.subsystems.frames.get(target.record.frame) else {
            return Ok(());
        };
        let (entity, Rebased { local, sheared }) =
            (target.record.uuid, rebase(change, &frame.local));
        if sheared {
            self.warn(format!(
                "{target} would need shear to keep its pose: it keeps its position, \
                 with the nearest rotation and scale"
            ));
        }
        for (field, value) in [
            (Transform::POSITION, local.position.into()),
            (Transform::ROTATION, local.rotation.into()),
            (Transform::SCALE, local.scale.into()),
        ] {
            self.set_property(entity, Transform::TYPE, field, value)
                .map_err(|refusal| {
                    let message =
                        format!("{}, to keep its pose under its new parent", refusal.message);
                    refusal.kind.because(message)
                })?;
        }
        Ok(())
    }
}

pub(super) fn cycle(entity: impl fmt::Display) -> Refusal {
    InvalidOperation.because(format!(
        "{entity} cannot go under itself: that would be a cycle"
    ))
}

pub(super) fn too_deep(entity: impl fmt::Display) -> Refusal {
    let limit = limits::HIERARCHY_DEPTH;
    LimitExceeded.because(format!(
        "{entity} would make the hierarchy deeper than the limit of {limit}"
    ))
}
