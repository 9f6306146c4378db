//! Leaving layers, or all but a selection, out of an export.

use foldhash::{HashMap, HashSet};
use jarvig_protocol::components::{BlockForm, Described, Environment, Layer, Transform};
use jarvig_protocol::layers::{DEFAULT, Layers};
use jarvig_protocol::{
    AssetUuid, ComponentData, Content, EntityDetails, EntityUuid, ErrorKind, Refusal,
};

use super::layout::Layout;

/// The names of the entities that an export leaves out.
pub type LeftOut = HashMap<EntityUuid, String>;

/// The layer of each of these entities, which are in tree order.
pub(super) fn layers_of(entities: &[&EntityDetails]) -> Vec<AssetUuid> {
    // Of the entities that are not in the default layer.
    let mut known = HashMap::default();
    let layer_of = |entity: &&EntityDetails| {
        let inherited = || known.get(&entity.parent?).copied();
        let layer = entity.own_layer().or_else(inherited).unwrap_or(DEFAULT);
        if layer != DEFAULT {
            known.insert(entity.uuid, layer);
        }
        layer
    };
    entities.iter().map(layer_of).collect()
}

/// The part of a world that is exported.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scope {
    /// Only the layers with these names. With none, it is those that are exported, and those of
    /// `entities`.
    pub layers: Vec<String>,
    /// Only these and their descendants, unless there are none.
    pub entities: Vec<EntityUuid>,
}

impl Scope {
    /// Takes all else out of `content`. What only holds an entity that stays, stays too, with nothing
    /// but its name, pose and layer. So does a cutter that cuts one, with its shape.
    pub fn keep(&self, content: &mut Content) -> Result<LeftOut, Refusal> {
        let mut left_out = LeftOut::default();
        let mut wanted = self.wanted(content)?;
        if wanted.iter().all(|is_wanted| *is_wanted) {
            return Ok(left_out);
        }
        let layout = Layout::of(&Vec::from_iter(&content.entities));
        let (cutters, mut parents) = (layout.cutters_of(|it| wanted[it]), HashSet::default());
        content.entities.reverse();
        content.entities.retain_mut(|entity| {
            let (is_wanted, cuts) = (wanted.pop() == Some(true), cutters.contains(&entity.uuid));
            if !is_wanted {
                let is_cutter = |data: &ComponentData| {
                    BlockForm::of(data).is_some_and(|(form, _)| form.is_cutter)
                };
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

    /// For each entity, whether it is in the scope.
    fn wanted(&self, content: &Content) -> Result<Vec<bool>, Refusal> {
        let (all, entities) = (
            Layers::among(&content.assets),
            Vec::from_iter(&content.entities),
        );
        let layers = self.layers.iter().map(|name| Ok(all.named(name)?.uuid));
        let mut layers = layers.collect::<Result<HashSet<_>, Refusal>>()?;
        let own_layers = layers_of(&entities);
        let mut missing: HashSet<_> = self.entities.iter().copied().collect();
        let mut chosen = HashSet::default();
        for (entity, layer) in entities
            .iter()
            .zip(&own_layers)
            .filter(|_| !self.entities.is_empty())
        {
            let is_named = missing.remove(&entity.uuid);
            if is_named || entity.parent.is_some_and(|parent| chosen.contains(&parent)) {
                chosen.insert(entity.uuid);
            }
            layers.extend(Some(layer).filter(|_| is_named && self.layers.is_empty()));
        }
        if let Some(uuid) = self.entities.iter().find(|uuid| missing.contains(uuid)) {
            return Err(ErrorKind::NotFound.because(format!("there is no entity {uuid}")));
        }
        let exported = all
            .all()
            .iter()
            .filter(|it| it.flags.exported && self.layers.is_empty());
        layers.extend(exported.map(|layer| layer.uuid));
        let is_wanted = |(entity, layer): (&&EntityDetails, &AssetUuid)| {
            layers.contains(layer) && (self.entities.is_empty() || chosen.contains(&entity.uuid))
                || entity.component(Environment::TYPE).is_some()
        };
        Ok(entities.iter().zip(&own_layers).map(is_wanted).collect())
    }
}
