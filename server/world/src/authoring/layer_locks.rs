//! Keeping what is in a locked layer as it is.

use std::collections::BTreeSet;

use foldhash::HashMap;
use jarvig_protocol::ErrorKind::Busy;
use jarvig_protocol::components::{Described, Environment, Layer};
use jarvig_protocol::layers::LayerFinder;
use jarvig_protocol::{AssetUuid, EntityUuid, Refusal, excerpt};

use super::Transaction;
use crate::assets::is_locked_layer;
use crate::edit::Edit;
use crate::scene::Named;

/// What an entity's layer depended on before a request. `None` is what the request left alone.
#[derive(Clone, Copy, Default)]
struct Past {
    is_new: bool,
    own: Option<Option<AssetUuid>>,
    parent: Option<Option<EntityUuid>>,
}

impl Transaction<'_> {
    /// Refuses a request that changes what is or was in a layer which it found and left locked.
    pub(super) fn check_locked_layers(&self) -> Result<(), Refusal> {
        if self.world.assets.indexes.locked_layers.is_empty() {
            return Ok(());
        }
        let (locked, pasts) = (self.layers_kept_locked(), pasts(&self.edits));
        let as_it_was = |entity: EntityUuid| {
            let past = pasts.get(&entity).copied().unwrap_or_default();
            let now = self.target(entity).ok();
            let own = past.own.unwrap_or_else(|| now?.owns.layer());
            (
                own,
                (past.parent).unwrap_or_else(|| now?.record.place().parent),
            )
        };
        let (mut earlier, mut present) = (LayerFinder::default(), LayerFinder::default());
        for edit in self.world.guarded_edits(&self.edits) {
            let Some(entity) = edit.entity() else {
                continue;
            };
            let target = self.target(entity).ok();
            let is_settings = match edit {
                Edit::RemoveEntity(state) => state.component(Environment::TYPE).is_some(),
                _ => target.is_some_and(|target| target.owns.is_world_settings()),
            };
            if is_settings || matches!(edit, Edit::Recapture { .. }) {
                continue;
            }
            let is_new = pasts.get(&entity).is_some_and(|past| past.is_new);
            let before = (!is_new).then(|| earlier.layer_of(entity, as_it_was));
            let after = target.map(|target| self.world.layer_of(target.handle, &mut present));
            let sides = [(before, "is"), (after, "would be")].into_iter();
            let mut sides = sides.filter_map(|(layer, verb)| Some((layer?, verb)));
            if let Some((layer, verb)) = sides.find(|(layer, _)| locked.contains(layer)) {
                let what = match edit {
                    Edit::RemoveEntity(state) => Named(&state.name, entity).to_string(),
                    _ => self.world.title(entity),
                };
                let layer = excerpt(self.world.asset_name(layer).unwrap_or_default());
                return Err(Busy.because(format!(
                    "{what} {verb} in the locked layer \"{layer}\": unlock that first"
                )));
            }
        }
        Ok(())
    }

    fn layers_kept_locked(&self) -> BTreeSet<AssetUuid> {
        let mut locked = self.world.assets.indexes.locked_layers.clone();
        for edit in &self.edits {
            match edit {
                Edit::InsertAsset(asset) => drop(locked.remove(&asset.uuid)),
                Edit::ReplaceAsset { old, .. } if !is_locked_layer(old) => {
                    locked.remove(&old.uuid);
                }
                _ => {}
            }
        }
        locked
    }
}

/// It goes backwards, so the earliest edit of each thing has the last word.
fn pasts(edits: &[Edit]) -> HashMap<EntityUuid, Past> {
    let mut pasts = HashMap::<EntityUuid, Past>::default();
    for edit in edits.iter().rev() {
        let (entity, own) = match edit {
            Edit::InsertEntity(state) => {
                pasts.entry(state.uuid).or_default().is_new = true;
                continue;
            }
            Edit::RemoveEntity(state) => {
                let past = Past {
                    is_new: false,
                    own: Some(state.components.iter().find_map(Layer::named_by)),
                    parent: Some(state.place.parent),
                };
                pasts.insert(state.uuid, past);
                continue;
            }
            Edit::Move { entity, old, .. } => {
                pasts.entry(*entity).or_default().parent = Some(old.parent);
                continue;
            }
            Edit::InsertComponent { entity, component } if component.type_id == Layer::TYPE => {
                (entity, None)
            }
            Edit::RemoveComponent { entity, component } if component.type_id == Layer::TYPE => {
                (entity, Layer::named_by(component))
            }
            Edit::SetField {
                entity,
                component: Layer::TYPE,
                field,
                old,
                ..
            } => {
                let layer = Layer::from_known_fields(&[(*field, old.clone())]);
                (entity, Some(layer.uuid()))
            }
            _ => continue,
        };
        pasts.entry(*entity).or_default().own = Some(own);
    }
    pasts
}
