//! Which components an entity has.

use std::sync::Arc;

use jarvig_protocol::components::registry;
use jarvig_protocol::{Class, TypeId};
use smallvec::SmallVec;

/// No component has this type.
const NONE: TypeId = TypeId(0);

/// For each of an entity's components, in order of type, its record's slot in that type's subsystem.
#[derive(Clone, Debug)]
pub(crate) enum Membership {
    /// Nearly every entity has a Transform and one payload at most.
    Few([TypeId; 2], [u32; 2]),
    Many(Arc<Vec<(TypeId, u32)>>),
}

impl Membership {
    pub const EMPTY: Self = Self::Few([NONE; 2], [0; 2]);

    pub fn get(&self, component: TypeId) -> Option<u32> {
        let (_, slot) = self.iter().find(|(found, _)| *found == component)?;
        Some(slot)
    }

    pub fn set(&mut self, component: TypeId, slot: Option<u32>) {
        let others = self.iter().filter(|(other, _)| *other != component);
        let mut all: SmallVec<[_; 4]> = others.chain(slot.map(|slot| (component, slot))).collect();
        all.sort_unstable();
        *self = match all[..] {
            [] => Self::EMPTY,
            [(only, slot)] => Self::Few([only, NONE], [slot, 0]),
            [first, second] => Self::Few([first.0, second.0], [first.1, second.1]),
            _ => Self::Many(Arc::new(all.into_vec())),
        };
    }

    pub fn iter(&self) -> impl Iterator<Item = (TypeId, u32)> {
        (0..).map_while(|index| match self {
            Self::Few(types, slots) => {
                Some((*types.get(index).filter(|id| **id != NONE)?, slots[index]))
            }
            Self::Many(all) => all.get(index).copied(),
        })
    }

    pub fn class(&self) -> Option<Class> {
        self.iter()
            .filter_map(|(component, _)| registry().get(component)?.class)
            .min()
    }
}
