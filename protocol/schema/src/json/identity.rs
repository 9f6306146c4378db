//! Which type or field a definition means, and the ids of new ones.
//!
//! A new id comes from a hash of the name. So two users who define types at once get different
//! ids without asking the server, and the id of something removed hardly ever goes to something
//! else, whose values old steps would then seem to hold.

use foldhash::{HashMap, HashSet};

use crate::hash::hash64;
use crate::{FieldId, TypeId, TypeInfo, TypeRegistry};

/// What a definition says about which thing it is.
#[derive(Clone, Copy)]
pub(super) struct Identity<'a> {
    pub name: &'a str,
    pub id: Option<u16>,
    pub renamed_from: Option<&'a str>,
}

/// The id for a new type of this name.
pub fn fresh_type_id(types: &TypeRegistry, name: &str) -> TypeId {
    TypeId(fresh_id(name, |id| types.get(TypeId(id)).is_some()))
}

/// The id for a new field of this name.
pub fn fresh_field_id(info: &TypeInfo, name: &str) -> FieldId {
    FieldId(fresh_id(name, |id| info.field(FieldId(id)).is_some()))
}

fn fresh_id(name: &str, is_taken: impl Fn(u16) -> bool) -> u16 {
    let ids = TypeId::FIRST_CUSTOM..=u16::MAX;
    let first = (hash64(0, name) % ids.len() as u64) as usize;
    let mut from_there = ids.clone().skip(first).chain(ids);
    from_there.find(|id| !is_taken(*id)).unwrap_or(u16::MAX)
}

/// One way to tell which id a definition means.
type Sign<'a> = &'a dyn Fn(&Identity<'_>) -> Option<u16>;

/// An id for each definition: that of the existing thing that it means, or a new one.
///
/// The surest signs count first. A `renamed_from` that has been carried out is passed over, so a
/// file gives the same result when it is loaded again.
pub(super) fn assign_ids(given: &[Identity<'_>], existing: &[(u16, &str)]) -> Vec<u16> {
    let by_name: HashMap<&str, u16> = existing.iter().map(|(id, name)| (*name, *id)).collect();
    let known: HashSet<u16> = by_name.values().copied().collect();
    let vacated: HashSet<&str> = given.iter().filter_map(|one| one.renamed_from).collect();
    let named = |one: &Identity<'_>| by_name.get(one.name).copied();
    let signs: [Sign<'_>; 5] = [
        &|one| named(one).filter(|id| one.id == Some(*id)),
        &|one| {
            let is_done = named(one).is_some() && !vacated.contains(one.name);
            by_name.get(one.renamed_from?).copied().filter(|_| !is_done)
        },
        &|one| one.id.filter(|id| known.contains(id)),
        &named,
        &|one| one.id.filter(|id| *id >= TypeId::FIRST_CUSTOM),
    ];
    let (mut ids, mut claimed) = (vec![None; given.len()], HashSet::default());
    for sign in signs {
        for (id, one) in ids.iter_mut().zip(given).filter(|(id, _)| id.is_none()) {
            *id = sign(one).filter(|id| claimed.insert(*id));
        }
    }
    claimed.extend(known);
    let or_fresh = |(id, one): (Option<u16>, &Identity<'_>)| {
        let id = id.unwrap_or_else(|| fresh_id(one.name, |id| claimed.contains(&id)));
        claimed.insert(id);
        id
    };
    ids.into_iter().zip(given).map(or_fresh).collect()
}
