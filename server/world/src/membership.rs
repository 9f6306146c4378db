//! Which components an entity has.

use std::sync::Arc;

use jarvig_protocol::components::registry;
use jarvig_protocol::prefab::PART;
use jarvig_protocol::{Class, TypeId};
use smallvec::SmallVec;

/// No component has this type.
const NONE: TypeId = TypeId(0);

/// For each of an entity's components, in order of type, its record's slot in that type's subsystem.
#[derive(Clone, Debug)]
pub(crate) enum Membership {
    /// Nearly every entity has a Transform and one payload at most.
    /// The flag stands for [`PART`], which has no record, unless a custom type comes after that.
    Few([TypeId; 2], [u32; 2], bool),
    Many(Arc<Vec<(TypeId, u32)>>),
}

impl Membership {
    pub const EMPTY: Self = Self::Few([NONE; 2], [0; 2], false);

    pub fn get(&self, component: TypeId) -> Option<u32> {
        match self {
            _ if component == NONE => None,
            Self::Few([first, _], [slot, _], _) if *first == component => Some(*slot),
            Self::Few([_, second], [_, slot], _) if *second == component => Some(*slot),
            Self::Few(.., is_part) => (*is_part && component == PART).then_some(0),
            Self::Many(all) => Some(all.iter().find(|(found, _)| *found == component)?.1),
        }
    }

    pub fn set(&mut self, component: TypeId, slot: Option<u32>) {
        let others = self.iter().filter(|(other, _)| *other != component);
        let mut all: SmallVec<[_; 4]> = others.chain(slot.map(|slot| (component, slot))).collect();
        all.sort_unstable();
        let (few, is_part) = match &all[..] {
            [few @ .., (PART, _)] => (few, true),
            few => (few, false),
        };
        *self = match *few {
            [] => Self::Few([NONE; 2], [0; 2], is_part),
            [(only, slot)] => Self::Few([only, NONE], [slot, 0], is_part),
            [first, second] => Self::Few([first.0, second.0], [first.1, second.1], is_part),
            _ => Self::Many(Arc::new(all.into_vec())),
        };
    }

    pub fn iter(&self) -> impl Iterator<Item = (TypeId, u32)> {
        let listed = (0..).map_while(|index| match self {
            Self::Few(types, slots, _) => {
                Some((*types.get(index).filter(|id| **id != NONE)?, slots[index]))
            }
            Self::Many(all) => all.get(index).copied(),
        });
        listed.chain(matches!(self, Self::Few(.., true)).then_some((PART, 0)))
    }

    #[inline]
    pub fn is_part(&self) -> bool {
        match self {
            Self::Few([first, _], _, is_part) => *is_part || *first == PART,
            Self::Many(_) => self.get(PART).is_some(),
        }
    }

    pub fn class(&self) -> Option<Class> {
        self.iter()
            .take_while(|(component, _)| *component < PART)
            .filter_map(|(component, _)| registry().get(component)?.class)
            .min()
    }
}
