//! An entity's content.

use std::borrow::Borrow;

use jarvig_codec::encode_into;
use serde::{Deserialize, Serialize};

use super::{ComponentData, Fields};
use crate::{EntityUuid, TypeId};

/// All that is authored about one entity.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EntityDetails {
    /// Its identity.
    pub uuid: EntityUuid,
    /// Its name, which may be empty and need not be unique.
    pub name: String,
    /// Its parent; `None` is World.
    pub parent: Option<EntityUuid>,
    /// Its components, in the registry's order.
    pub components: Vec<ComponentData>,
}

impl EntityDetails {
    /// The fields of one component that are set, if the entity has it.
    pub fn component(&self, type_id: TypeId) -> Option<&Fields> {
        let found = self.components.iter().find(|data| data.type_id == type_id);
        found.map(|data| &data.fields)
    }

    /// A hash of these entities, in this order.
    pub fn digest(entities: impl IntoIterator<Item = impl Borrow<Self>>) -> [u8; 32] {
        let (mut hasher, mut bytes) = (blake3::Hasher::new(), Vec::new());
        for entity in entities {
            bytes.clear();
            encode_into(entity.borrow(), &mut bytes);
            hasher.update(&bytes);
        }
        hasher.finalize().into()
    }
}
