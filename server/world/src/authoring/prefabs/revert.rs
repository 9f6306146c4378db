//! Reverting overrides, and taking back what was taken out.

use jarvig_protocol::prefab::{INSTANCE, Overrides, Property};
use jarvig_protocol::{EntityUuid, Refusal};

use super::choose::{Chosen, key};
use super::{Mode, Transaction};
use crate::prefabs::Placed;

impl Transaction<'_> {
    pub(in super::super) fn revert_overrides(
        &mut self,
        overrides: Overrides,
    ) -> Result<(), Refusal> {
        let Chosen {
            placed,
            mut keys,
            added,
        } = self.choose(overrides)?;
        let moves = keys.iter().filter(|key| key.property == Property::Parent);
        let poses = Vec::from_iter(moves.flat_map(|key| self.poses_of_move(&placed, key.source)));
        keys.extend(poses);
        self.touch(keys.len())?;
        let mut returning = Vec::new();
        for key in keys {
            returning.extend((key.property == Property::Removed).then_some(key.source));
            self.drop_override(placed.root, key)?;
        }
        (self.prefabs.returning).extend(returning.iter().map(|it| placed.mapping().uuid(*it)));
        returning.sort_by_cached_key(|source| self.lineage_of(&placed, *source).count());
        (returning.into_iter()).try_for_each(|source| self.dissolve_returning(&placed, source))?;
        // First, since a part that comes back may lie under an added child.
        self.follow()?;
        let is_still_added =
            |child: &EntityUuid| self.world.name(*child).is_some() && !self.world.is_part(*child);
        self.destroy_trees(&Vec::from_iter(added.into_iter().filter(is_still_added)))
    }

    /// Makes plain entities of a nested instance that was taken out, for the outer one to take back
    /// with its parts. One that has nowhere to go stays as it is. Call it for parents first.
    fn dissolve_returning(&mut self, placed: &Placed, source: EntityUuid) -> Result<(), Refusal> {
        let root = placed.mapping().uuid(source);
        let Some(own) = self.world.placed(root)? else {
            return Ok(());
        };
        let is_same = |inner: Placed| (inner.prefab, inner.salt) == (own.prefab, own.salt);
        let will_be_there = |above| {
            let entity = placed.mapping().uuid(above);
            !self.is_removed(placed, above)
                && (self.world.root_of(entity) == Some(placed.root)
                    || !self.is_taken(placed, entity))
        };
        if !(self.world.nested(placed, root)?).is_some_and(|nested| is_same(nested.inner))
            || self.world.is_in_tree(Some(placed.handle), own.handle)
            || !self.lineage_of(placed, source).skip(1).all(will_be_there)
        {
            return Ok(());
        }
        for entity in self.in_mode(Mode::Settled, |this| this.detach(root, None))? {
            self.prefabs.returning.insert(entity);
            self.drop_override(
                placed.root,
                key(placed.source_of(entity), Property::Removed),
            )?;
        }
        Ok(())
    }

    /// For the uuid of a part that an instance lacks: whether it belongs to an entity which the
    /// instance may not take back.
    pub(super) fn is_taken(&self, placed: &Placed, uuid: EntityUuid) -> bool {
        let other = self
            .world
            .registry
            .resolve(uuid)
            .map(|handle| self.at(handle));
        other.is_some_and(|other| {
            let is_plain = !other.record.members.is_part()
                && !other.owns.has(INSTANCE)
                && !other.owns.is_world_settings();
            let returns = self.prefabs.returning.contains(&uuid) && is_plain;
            !returns || self.world.is_in_tree(Some(placed.handle), other.handle)
        })
    }
}
