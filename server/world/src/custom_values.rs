//! The values of custom types: where a world holds them, and what a changed type keeps of them.

use jarvig_protocol::prefab::{Override, OverrideKey, Property};
use jarvig_protocol::{
    Asset, AssetContent, AssetUuid, ComponentData, EntityDetails, EntityUuid, FieldId,
    PropertyValue, TypeId, TypeInfo,
};

use crate::scene::SceneWorld;

/// A field of a custom type.
pub(crate) type Field = (TypeId, FieldId);

/// What holds a value.
#[derive(Clone, Copy)]
pub(crate) enum Holder {
    Entity(EntityUuid),
    /// By its root and key.
    Override(EntityUuid, OverrideKey),
    Prefab(AssetUuid),
}

/// Tells apart the values of one prefab.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct NodeField {
    node: EntityUuid,
    /// For an override of a nested instance, the source that it is about.
    source: Option<EntityUuid>,
    pub field: Field,
}

/// The custom field that an override sets, if it sets one.
pub(crate) fn overridden_field(key: OverrideKey) -> Option<Field> {
    match key.property {
        Property::Field(id, field) => id.is_custom().then_some((id, field)),
        Property::Removed | Property::Parent | Property::Name | Property::Component(_) => None,
    }
}

/// The custom values of a prefab's nodes, and of its nested instances' overrides.
pub(crate) fn prefab_values(asset: &Asset) -> impl Iterator<Item = (NodeField, &PropertyValue)> {
    let nodes = asset.as_prefab().into_iter().flat_map(|it| &it.nodes);
    nodes.flat_map(|node| {
        let custom = node.components.iter().filter(|it| it.type_id.is_custom());
        let own = custom.flat_map(|ComponentData { type_id, fields }| {
            (fields.iter()).map(|(field, value)| (None, (*type_id, *field), value))
        });
        let overrides = node.instance().into_iter().flat_map(|it| &it.overrides);
        let overridden = overrides.filter_map(|Override { key, value }| {
            Some((Some(key.source), overridden_field(*key)?, value))
        });
        own.chain(overridden).map(|(source, field, value)| {
            let node = node.uuid;
            (
                NodeField {
                    node,
                    source,
                    field,
                },
                value,
            )
        })
    })
}

/// Lets `keep` change each of [those values](prefab_values), and drops those that it declines.
pub(crate) fn retain_prefab_values(
    asset: &mut Asset,
    mut keep: impl FnMut(NodeField, &mut PropertyValue) -> bool,
) {
    for details in nodes_mut(asset) {
        let node = details.uuid;
        let at = |source, field| NodeField {
            node,
            source,
            field,
        };
        for ComponentData { type_id, fields } in &mut details.components {
            if type_id.is_custom() {
                fields.retain_mut(|(field, value)| keep(at(None, (*type_id, *field)), value));
            }
        }
        if let Some(instance) = details.instance_mut() {
            instance.overrides.retain_mut(|Override { key, value }| {
                overridden_field(*key).is_none_or(|field| keep(at(Some(key.source), field), value))
            });
        }
    }
}

/// An asset that is no prefab has none.
pub(crate) fn nodes_mut(asset: &mut Asset) -> &mut [EntityDetails] {
    if let AssetContent::Prefab(prefab) = &mut asset.content {
        return &mut prefab.nodes;
    }
    &mut []
}

/// What a field can keep of a value.
pub(crate) struct Fitted {
    pub kept: Option<PropertyValue>,
    /// How many values or items of a list are lost. A null is no loss.
    pub dropped: usize,
}

impl SceneWorld {
    /// Whether a field exists and can hold a value, and the assets that the value names are there.
    /// An override may hold that the field is not set.
    pub(crate) fn takes(&self, (id, field): Field, value: &PropertyValue) -> bool {
        let field = self.types().get(id).and_then(|info| info.field(field));
        field.is_some_and(|field| {
            let suits = |asset| self.assets.suits(asset, field.kind.asset_kind());
            *value == PropertyValue::Unset
                || field.kind.check(value.clone()).is_ok() && value.named_assets().all(suits)
        })
    }

    /// A value of a field's earlier form, converted. A list keeps those of its items that fit.
    pub(crate) fn fit(&self, field: Field, value: &PropertyValue) -> Fitted {
        let info = self.types().get(field.0).and_then(|it| it.field(field.1));
        let convert = |value| info?.convert(value).filter(|kept| self.takes(field, kept));
        let kept = convert(value).or_else(|| {
            let items = value.items().iter().filter_map(|item| {
                let Some(PropertyValue::List(mut one)) = convert(item) else {
                    return None;
                };
                one.pop()
            });
            let list = PropertyValue::List(items.collect());
            (!list.items().is_empty() && self.takes(field, &list)).then_some(list)
        });
        let count = |value: &PropertyValue| {
            let is_blank = |item: &&_| matches!(item, PropertyValue::Null | PropertyValue::Unset);
            value.items().iter().filter(|item| !is_blank(item)).count()
        };
        let dropped = count(value).saturating_sub(kept.as_ref().map_or(0, count));
        Fitted { kept, dropped }
    }

    /// The entities that have a custom type.
    pub(crate) fn entities_with(&self, id: TypeId) -> impl Iterator<Item = EntityUuid> {
        let users = self.subsystems.components.users_of(id.asset());
        users.map(|(entity, _)| entity)
    }

    /// Every value of a custom type: those of overrides, of prefabs, and then of entities.
    pub(crate) fn values_of(
        &self,
        id: TypeId,
    ) -> impl Iterator<Item = (Holder, FieldId, &PropertyValue)> {
        let overrides = self.subsystems.overrides.users_of(id.asset());
        let overrides = overrides.filter_map(|(root, Override { key, value })| {
            Some((
                Holder::Override(root, *key),
                overridden_field(*key)?.1,
                value,
            ))
        });
        let prefabs = self.assets.users_of(id.asset()).flat_map(move |asset| {
            let own = prefab_values(asset).filter(move |(place, _)| place.field.0 == id);
            own.map(|(place, value)| (Holder::Prefab(asset.uuid), place.field.1, value))
        });
        let entities = self.entities_with(id).flat_map(move |entity| {
            let fields = self
                .custom_data(entity, id)
                .into_iter()
                .flat_map(|it| &it.fields);
            fields.map(move |(field, value)| (Holder::Entity(entity), *field, value))
        });
        overrides.chain(prefabs).chain(entities)
    }

    /// An entity's component of a custom type.
    pub(crate) fn custom_data(&self, entity: EntityUuid, id: TypeId) -> Option<&ComponentData> {
        let owns = self.entity_ownership(self.registry.resolve(entity)?)?;
        owns.custom().find(|data| data.type_id == id)
    }

    /// The values that fitted `old`, and that the type as it is now does not take.
    pub(crate) fn misfits(
        &self,
        old: &TypeInfo,
    ) -> impl Iterator<Item = (Holder, FieldId, &PropertyValue)> {
        let (id, new) = (old.id, self.types().get(old.id));
        let kind_now = |field| Some(&new?.field(field)?.kind);
        let changed = (old.fields.iter()).filter(|field| kind_now(field.id) != Some(&field.kind));
        let changed: Vec<FieldId> = changed.map(|field| field.id).collect();
        let values = (!changed.is_empty()).then(|| self.values_of(id));
        values
            .into_iter()
            .flatten()
            .filter(move |(_, field, value)| {
                changed.contains(field) && !self.takes((id, *field), value)
            })
    }
}
