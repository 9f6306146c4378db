//! What pasting needs to know of prefabs and their instances.

use foldhash::{HashMap, HashSet};
use jarvig_protocol::components::{Described, Transform};
use jarvig_protocol::prefab::{PART, Salt};
use jarvig_protocol::{AssetUuid, Command, EntityDetails, EntityUuid};

/// Gives a new uuid for each of the entities, which are in tree order, and leaves only those that
/// are to be created. A part whose root is among them comes with the copy of that. It is left
/// only above what was added to it, with its mark and its pose: should the prefab lack it by now,
/// the server moves that up. With `keeps_uuids`, what is no part has its old uuid again.
pub fn plan_copies(
    entities: &mut Vec<EntityDetails>,
    keeps_uuids: bool,
) -> HashMap<EntityUuid, EntityUuid> {
    let mut copies = HashMap::default();
    // For each root and each of its parts: the instance's salt, and that of its copy.
    let mut salts = HashMap::<EntityUuid, [Salt; 2]>::default();
    for entity in entities.iter_mut() {
        let parent = entity.parent.filter(|_| entity.is_part());
        let within = parent.and_then(|parent| salts.get(&parent).copied());
        let part = within.map(|[old, new]| new.part_of(old.source_of(entity.uuid)));
        let kept = (keeps_uuids && !entity.is_part()).then_some(entity.uuid);
        let copy = part.or(kept).unwrap_or_else(EntityUuid::random);
        let own = (entity.instance()).map(|instance| [instance.salt, Salt::of(copy)]);
        salts.extend(within.or(own).map(|both| (entity.uuid, both)));
        copies.insert(entity.uuid, copy);
        entity.components.retain(|data| match within {
            Some(_) => matches!(data.type_id, Transform::TYPE | PART),
            None => data.type_id != PART,
        });
    }
    let mut parents = HashSet::default();
    entities.reverse();
    entities.retain(|entity| {
        let is_needed = !entity.is_part() || parents.contains(&entity.uuid);
        parents.extend(
            entity
                .parent
                .filter(|it| is_needed && salts.contains_key(it)),
        );
        is_needed
    });
    entities.reverse();
    copies
}

/// Puts commands that make assets and types in an order in which each comes after what it names.
/// Prefabs name types and each other, and types name meshes, materials and textures.
pub fn in_order_of_need(commands: Vec<Command>) -> Vec<Command> {
    let described: Vec<_> = commands.iter().map(makes_and_needs).collect();
    let places =
        (described.iter().enumerate()).filter_map(|(place, (made, _))| Some(((*made)?, place)));
    let places: HashMap<_, _> = places.collect();
    let (mut left, mut ordered) = (Vec::from_iter(commands.into_iter().map(Some)), Vec::new());
    let (mut pending, mut opened) = (Vec::from_iter((0..left.len()).rev()), HashSet::default());
    while let Some(place) = pending.pop() {
        if opened.insert(place) {
            pending.push(place);
            let needed = described[place]
                .1
                .iter()
                .filter_map(|need| places.get(need));
            pending.extend(needed.filter(|needed| !opened.contains(*needed)));
        } else {
            ordered.extend(left[place].take());
        }
    }
    ordered
}

fn makes_and_needs(command: &Command) -> (Option<AssetUuid>, Vec<AssetUuid>) {
    match command {
        Command::CreateAsset(asset) => (Some(asset.uuid), asset.needs()),
        Command::DefineType { new, .. } => (Some(new.id.asset()), new.clone().into_asset().needs()),
        _ => (None, Vec::new()),
    }
}
