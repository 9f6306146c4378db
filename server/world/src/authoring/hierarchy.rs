//! Renaming, reparenting and reordering.

use std::fmt;

use glam::DAffine3;
use jarvig_protocol::ErrorKind::{InvalidOperation, LimitExceeded};
use jarvig_protocol::components::{Described, Transform};
use jarvig_protocol::{EntityUuid, OrderKey, Refusal, limits};

use super::{Target, Transaction, check_name};
use crate::edit::{Edit, Place};
use crate::pose::{Rebased, clamp_position, clamp_scale, rebase};
use crate::registry::EntityHandle;

/// What to do when an entity's position or scale under its new parent would be out of range.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum WhenOutOfRange {
    /// For a parent that the user chose.
    Refuse,
    /// For an entity that has to move, because its parent is deleted.
    Clamp,
}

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
        let level = self.world.level(parent) + 1;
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
        self.prepare_move(entity, parent)?;
        let serial = before.map(|_| self.id_generator.serial());
        let target = self.target(entity)?.unprotected("be reparented")?;
        let (parent, old_parent) = (self.new_parent(parent)?, target.record.parent_handle());
        if parent != old_parent {
            if self.world.is_in_tree(parent, target.handle) {
                return Err(cycle(target));
            }
            let levels = self.levels_left_under(parent, target)?;
            if self.world.level(parent) > self.world.level(old_parent)
                && self.world.registry.is_taller_than(target.handle, levels)
            {
                return Err(too_deep(target));
            }
        }
        let order = match before.zip(serial) {
            Some((before, serial)) => self.key_before(target, parent, before, serial)?,
            None => target.record.order.clone(),
        };
        if (parent, &order) == (old_parent, &target.record.order) {
            return Ok(());
        }
        self.move_keeping_pose(target.handle, (parent, order), WhenOutOfRange::Refuse)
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
        (parent, order): (Option<EntityHandle>, OrderKey),
        when_out_of_range: WhenOutOfRange,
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
                self.rebase_pose(handle, &change, when_out_of_range)?;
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
        if from == to {
            return DAffine3::IDENTITY;
        }
        let [from, to] = self.world.to_common_frame([from, to]);
        let inverse = to.matrix3.inverse();
        // Parents that differ by a shift alone must leave rotation and scale untouched.
        let turn = if from.matrix3 == to.matrix3 {
            glam::DMat3::IDENTITY
        } else {
            inverse * from.matrix3
        };
        DAffine3::from_mat3_translation(turn, inverse * (from.translation - to.translation))
    }

    fn rebase_pose(
        &mut self,
        handle: EntityHandle,
        change: &DAffine3,
        when_out_of_range: WhenOutOfRange,
    ) -> Result<(), Refusal> {
        let target = self.at(handle);
        let Some(frame) = self.world.subsystems.frames.get(target.record.frame) else {
            return Ok(());
        };
        let (entity, Rebased { mut local, sheared }) =
            (target.record.uuid, rebase(change, &frame.local));
        let (least, most, far) = (limits::SCALE_MIN, limits::SCALE_MAX, limits::POSITION);
        let mut nearest = local.clone();
        let is_resized = clamp_scale(&mut nearest);
        // Any other scale is left out of range, to be refused like a typed one.
        if when_out_of_range == WhenOutOfRange::Clamp || !is_resized {
            local = nearest;
        }
        let warnings = [
            sheared.then(|| {
                format!(
                    "{target} would need shear to keep its pose: it keeps its position, \
                     with the nearest rotation and scale"
                )
            }),
            is_resized.then(|| {
                format!(
                    "{target} would need a scale outside {least:e} to {most:e} to keep its size: \
                     it takes the nearest scale within that range"
                )
            }),
            (when_out_of_range == WhenOutOfRange::Clamp && clamp_position(&mut local)).then(|| {
                format!(
                    "{target} would need a position beyond ±{far:e} m to stay where it is: \
                     it takes the nearest position within that range"
                )
            }),
        ];
        warnings
            .into_iter()
            .flatten()
            .for_each(|warning| self.warn(warning));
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
