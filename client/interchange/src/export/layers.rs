//! Leaving layers out of an export.

use foldhash::{HashMap, HashSet};
use jarvig_protocol::components::{BlockForm, Described, Environment, Layer, Transform};
use jarvig_protocol::layers::{DEFAULT, Layers};
use jarvig_protocol::{AssetUuid, ComponentData, Content, EntityDetails, EntityUuid, Refusal};

use super::cuts::Layout;

/// The names of the entities that an export leaves out.
pub type LeftOut = HashMap<EntityUuid, String>;

/// The layer of each of these entities, which are in tree order.
pub(super) fn layers_of<'a>(
    entities: impl IntoIterator<Item = &'a EntityDetails>,
) -> Vec<AssetUuid> {
    // Of the entities that are not in the default layer.
    let mut known = HashMap::default();
    let layer_of = |entity: &EntityDetails| {
        let inherited = || known.get(&entity.parent?).copied();
        let layer = entity.own_layer().or_else(inherited).unwrap_or(DEFAULT);
        if layer != DEFAULT {
            known.insert(entity.uuid, layer);
        }
        layer
    };
    entities.into_iter().map(layer_of).collect()
}

/// Keeps the entities of the layers with these names, or with none of those that are exported.
/// What only holds such an entity stays too, with nothing but its name, pose and layer.
/// So does a cutter that cuts one, with its shape.
pub fn keep_layers(content: &mut Content, names: &[String]) -> Result<LeftOut, Refusal> {
    let layers = Layers::among(&content.assets);
    let wanted: HashSet<_> = match names {
        [] => (layers.all().iter())
            .filter_map(|layer| layer.flags.exported.then_some(layer.uuid))
            .collect(),
        _ => (names.iter())
            .map(|name| Ok(layers.named(name)?.uuid))
            .collect::<Result<_, Refusal>>()?,
    };
    let mut left_out = LeftOut::default();
    if wanted.len() == layers.all().len() {
        return Ok(left_out);
    }
    let (mut layers, mut parents) = (layers_of(&content.entities), HashSet::default());
    let layout = Layout::of(&Vec::from_iter(&content.entities));
    let cutters = layout.cutters_of(|entity| wanted.contains(&layers[entity]));
    content.entities.reverse();
    content.entities.retain_mut(|entity| {
        let is_wanted = layers.pop().is_some_and(|layer| wanted.contains(&layer))
            || entity.component(Environment::TYPE).is_some();
        let cuts = cutters.contains(&entity.uuid);
        if !is_wanted {
            let is_cutter =
                |data: &ComponentData| BlockForm::of(data).is_some_and(|(form, _)| form.is_cutter);
            entity.components.retain(|data| {
                matches!(data.type_id, Transform::TYPE | Layer::TYPE) || cuts && is_cutter(data)
            });
        }
        let is_kept = is_wanted || cuts || parents.contains(&entity.uuid);
        parents.extend(entity.parent.filter(|_| is_kept));
        if !is_kept {
            left_out.insert(entity.uuid, std::mem::take(&mut entity.name));
        }
        is_kept
    });
    content.entities.reverse();
    Ok(left_out)
}
