//! Editing a prefab through one of its instances.

use std::collections::BTreeSet;

use jarvig_protocol::prefab::OverrideKey;
use jarvig_protocol::{EntityUuid, Refusal};

use super::choose::Chosen;
use super::{Mode, Transaction};

/// What commands have done since an `EditPrefab`. It leaves out what has only followed from other
/// changes, such as the overrides that a revised type converts: those stay the instance's own.
pub(super) struct Editing {
    pub root: EntityUuid,
    pub keys: BTreeSet<OverrideKey>,
    /// The entities that were created or moved, wherever they are.
    pub arrived: BTreeSet<EntityUuid>,
}

impl Transaction<'_> {
    /// Applies what has been done to the instance that was being edited, and goes on to the next.
    pub(in super::super) fn edit_prefab(
        &mut self,
        next: Option<EntityUuid>,
    ) -> Result<(), Refusal> {
        self.remove_stand_ins()?;
        if let Some(Editing {
            root,
            keys,
            arrived,
        }) = self.prefabs.editing.take()
            && let Some(placed) = self.world.placed(root)?
        {
            let added = arrived
                .into_iter()
                .filter(|child| self.is_added(root, *child));
            let added = added.collect();
            self.apply(Chosen {
                placed,
                keys,
                added,
            })?;
            self.follow()?;
        }
        if let Some(root) = next {
            self.whole_instance(root, "opened")?;
            let (keys, arrived) = Default::default();
            self.prefabs.editing = Some(Editing {
                root,
                keys,
                arrived,
            });
        }
        Ok(())
    }

    /// Call it before a command gives an entity a parent. A part that is grouped in its prefab
    /// stays the node that it was, since the group goes into the prefab first.
    pub(in super::super) fn prepare_move(
        &mut self,
        entity: EntityUuid,
        parent: Option<EntityUuid>,
    ) -> Result<(), Refusal> {
        let world = &*self.world;
        let root = world
            .is_part(entity)
            .then(|| world.root_of(entity))
            .flatten();
        let Some(root) = root.filter(|root| parent.and_then(|it| world.root_of(it)) != Some(*root))
        else {
            return Ok(());
        };
        let Some(editing) = self.prefabs.editing.as_ref().filter(|it| it.root == root) else {
            let [part, root] = [entity, root].map(|uuid| world.title(uuid));
            self.warn(format!(
                "{part} has left the instance {root}, and no longer follows that prefab: \
                 reverting its removal takes it back"
            ));
            return Ok(());
        };
        let is_new = (parent.into_iter())
            .flat_map(|parent| [parent].into_iter().chain(world.ancestors(parent)))
            .any(|above| editing.arrived.contains(&above) && self.is_added(root, above));
        // The part of a nested instance cannot move out of that. It leaves, and comes back anew.
        let is_own_node = self.member(entity)?.is_some_and(|(placed, source)| {
            let prefab = world
                .assets
                .get(placed.prefab)
                .and_then(|it| it.as_prefab());
            let found = prefab.zip(placed.flat.origin(source));
            found.is_some_and(|(prefab, origin)| prefab.nodes[origin].uuid == source)
        });
        match is_new && is_own_node {
            true => self.edit_prefab(Some(root)),
            false => Ok(()),
        }
    }

    /// Makes an added child of a part of the edited instance, so that it can become an instance.
    pub(super) fn take_out_of_edited(&mut self, part: EntityUuid) -> Result<(), Refusal> {
        if let Some(placed) = self.world.instance_of(part)?.filter(|it| it.root != part)
            && let Some(editing) = self.prefabs.editing_of(placed.root)
        {
            editing.arrived.insert(part);
            self.in_mode(Mode::Settled, |this| this.take_out(&placed, part))?;
        }
        Ok(())
    }
}
