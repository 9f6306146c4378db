//! What a GLB lacks that its reader may count on.

use std::collections::BTreeMap;

use foldhash::HashSet;
use jarvig_protocol::components::{Described, Environment};
use jarvig_protocol::{Content, EntityDetails, TypeRegistry};

use super::scope::{LeftOut, Scope};
use crate::report::quoted;

/// How many references a warning names.
const EXAMPLES: usize = 3;

/// The references of one field that lead out of the file for one cause.
#[derive(Default)]
struct Dangling {
    examples: Vec<String>,
    count: usize,
}

/// The warnings for a GLB of `content`, from which `scope` has taken `left_out`.
pub fn glb_warnings(
    content: &Content,
    types: &TypeRegistry,
    (scope, left_out): (&Scope, &LeftOut),
) -> Vec<String> {
    let is_settings = |entity: &EntityDetails| entity.component(Environment::TYPE).is_some();
    let is_emptied = !left_out.is_empty() && content.entities.iter().all(is_settings);
    let emptied = is_emptied.then(|| "it has no nodes: every entity's layer is left out".into());
    let why = match scope.entities.is_empty() {
        true => "whose layer is left out",
        false => "that is not exported",
    };
    let dangling = dangling(content, types, (why, left_out)).into_iter();
    let dangling = dangling.map(|(cause, Dangling { examples, count })| {
        match (count - examples.len(), examples.join(", ")) {
            (0, examples) => format!("{cause}: {examples}"),
            (more, examples) => format!("{cause}: {examples} and {more} more"),
        }
    });
    emptied.into_iter().chain(dangling).collect()
}

/// By the start of their warning.
fn dangling(
    content: &Content,
    types: &TypeRegistry,
    (why, left_out): (&str, &LeftOut),
) -> BTreeMap<String, Dangling> {
    let present: HashSet<_> = content.entities.iter().map(|entity| entity.uuid).collect();
    let references = content.entities.iter().flat_map(|entity| {
        let fields = (entity.components.iter())
            .flat_map(|data| data.fields.iter().map(|field| (data.type_id, field)));
        fields.flat_map(move |(type_id, (id, value))| {
            (value.entities()).map(move |target| (entity, type_id, *id, target))
        })
    });
    let mut found = BTreeMap::<_, Dangling>::new();
    for (entity, type_id, id, target) in references.filter(|it| !present.contains(&it.3)) {
        let field = (types.get(type_id)).and_then(|info| Some((info, info.field(id)?)));
        let Some((info, field)) = field else {
            continue;
        };
        let (cause, target) = match left_out.get(&target) {
            Some(name) => (why, quoted(name)),
            None => ("that is deleted", target.to_string()),
        };
        let cause = format!("{}.{} names an entity {cause}", info.name, field.name);
        let dangling = found.entry(cause).or_default();
        dangling.count += 1;
        if dangling.count <= EXAMPLES {
            (dangling.examples).push(format!("{} names {target}", quoted(&entity.name)));
        }
    }
    found
}
