//! What layers do to clicks and requests: new entities go in the current one, and views select
//! nothing in a locked one.

use foldhash::HashSet;
use jarvig_protocol::components::Layer;
use jarvig_protocol::layers::DEFAULT;
use jarvig_protocol::{AssetUuid, Class, Command, EntityUuid, excerpt};

use super::world::World;

impl World {
    /// The layer that new entities go in.
    pub fn current_layer(&self) -> AssetUuid {
        let exists = |layer: &AssetUuid| self.layers.list().get(*layer).is_some();
        self.chosen_layer.filter(exists).unwrap_or(DEFAULT)
    }

    pub fn layer_of(&self, entity: Option<EntityUuid>) -> AssetUuid {
        self.layers.of(entity, &self.hierarchy)
    }

    /// The name of an entity's layer, if that is locked. World Settings is in none.
    pub fn locked_layer(&self, entity: EntityUuid) -> Option<String> {
        let layer = self.layers.locked(entity, &self.hierarchy)?;
        (self.hierarchy.info(entity)?.class != Some(Class::World)).then(|| excerpt(&layer.name))
    }

    pub fn show_layer(&mut self, layer: AssetUuid, shows: bool) {
        let mut layers = self.hidden.layers().clone();
        match shows {
            true => layers.remove(&layer),
            false => layers.insert(layer),
        };
        self.change_hidden(|hidden, ancestry| hidden.set_layers(layers, ancestry));
    }
}

/// Puts an entity in a layer, or with none in its parent's.
pub fn set_layer(target: EntityUuid, layer: Option<AssetUuid>) -> Command {
    let layer = layer.map(|layer| layer.to_string().into());
    Command::SetLayer { target, layer }
}

/// The entity that a command adds to World without giving it a layer.
fn loose_entity(command: &Command) -> Option<EntityUuid> {
    match command {
        Command::CreateEntity {
            uuid,
            parent: None,
            components,
            ..
        } => uuid.filter(|_| components.iter().find_map(Layer::named_by).is_none()),
        Command::PlacePrefab {
            uuid, parent: None, ..
        } => *uuid,
        _ => None,
    }
}

pub(super) fn adds_loose_entities(commands: &[Command]) -> bool {
    commands.iter().find_map(loose_entity).is_some()
}

/// The commands that put in a layer what these add to World, unless they see to that themselves.
pub fn into_layer(layer: AssetUuid, commands: &[Command]) -> Vec<Command> {
    if layer == DEFAULT {
        return Vec::new();
    }
    let seen_to = commands.iter().filter_map(|command| match command {
        Command::SetLayer { target, .. } => Some(*target),
        _ => None,
    });
    let seen_to: HashSet<_> = seen_to.collect();
    let loose = (commands.iter().filter_map(loose_entity)).filter(|uuid| !seen_to.contains(uuid));
    loose.map(|uuid| set_layer(uuid, Some(layer))).collect()
}
