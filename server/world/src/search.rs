//! Finding the entities that match a search.

use std::cell::RefCell;
use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashSet};
use jarvig_protocol::components::{Described, Tags};
use jarvig_protocol::layers::{LayerFinder, Layers};
use jarvig_protocol::prefab::{Expander, INSTANCE, Prefab};
use jarvig_protocol::search::{Condition, Fit, Search, Words};
use jarvig_protocol::{
    AssetUuid, EntityUuid, ErrorKind, FieldId, PropertyValue, Refusal, TypeId, excerpt, or_unnamed,
};

use crate::registry::{EntityHandle, EntityRecord};
use crate::scene::EntityOwnership;
use crate::view::WorldView;

/// A condition, ready to try on each entity.
type Test<'a> = Box<dyn Fn(EntityHandle, &EntityRecord) -> bool + 'a>;

impl WorldView {
    /// The matches in the outliner's order. Words are looked for in names; only if that finds
    /// nothing do classes and uuids count too. It walks all entities.
    pub fn find(&self, text: &str) -> Result<Vec<EntityUuid>, Refusal> {
        let search = Search::parse(text, &self.types);
        let search = search.map_err(|cause| ErrorKind::InvalidValue.because(cause))?;
        let tests = search.conditions.iter().map(|it| self.test_of(it));
        let tests = tests.collect::<Result<Vec<_>, _>>()?;
        let mut words = Words::new(search.words.iter().map(String::as_str));
        let (mut best, mut found) = (Fit::Loose, Vec::new());
        for (handle, record) in self.entities.iter() {
            if !tests.iter().all(|test| test(handle, record)) {
                continue;
            }
            let class = record.members.class();
            let fit = words.fit(or_unnamed(&record.name), class, record.uuid);
            if fit > best {
                (best, found) = (fit, Vec::new());
            }
            found.extend((fit == best).then_some(handle));
        }
        Ok(self.in_outliner_order(found))
    }

    fn test_of<'a>(&'a self, condition: &'a Condition) -> Result<Test<'a>, Refusal> {
        Ok(match condition {
            Condition::Has(component) => {
                Box::new(|_, record| record.members.get(*component).is_some())
            }
            Condition::Tag(wanted) => Box::new(move |_, record| {
                let is_wanted = |tag: &PropertyValue| match tag {
                    PropertyValue::Text(tag) => tag.to_lowercase() == *wanted,
                    _ => false,
                };
                let tags = self.value(record, Tags::TYPE, Tags::TAGS);
                tags.is_some_and(|tags| tags.items().iter().any(is_wanted))
            }),
            Condition::Field(component, field, comparison) => Box::new(|_, record| {
                let value = self.value(record, *component, *field);
                value.is_some_and(|value| comparison.passes(&value))
            }),
            Condition::Prefab(wanted) => {
                let roots = self.roots_of(wanted)?;
                // A part that was taken out of its instance has kept its uuid.
                Box::new(move |_, record| {
                    (record.members.is_part() || record.members.get(INSTANCE).is_some())
                        && roots.contains(&record.uuid)
                })
            }
            Condition::Layer(name) => {
                let wanted = Layers::among(self.assets()).named(name)?.uuid;
                let finder = RefCell::new(LayerFinder::default());
                let look_up = move |handle| match self.entities.get(handle) {
                    Some(record) => (self.owned_by(record).layer(), record.parent_handle()),
                    None => (None, None),
                };
                Box::new(move |handle, record| {
                    finder.borrow_mut().layer_of(handle, look_up) == wanted
                        && !self.owned_by(record).is_world_settings()
                })
            }
        })
    }

    fn owned_by<'a>(&'a self, record: &'a EntityRecord) -> EntityOwnership<'a> {
        EntityOwnership::new(record, self.tables())
    }

    fn value(
        &self,
        record: &EntityRecord,
        component: TypeId,
        field: FieldId,
    ) -> Option<PropertyValue> {
        record.members.get(component)?;
        let default = &self.types.get(component)?.field(field)?.default;
        self.owned_by(record).field(component, field, default)
    }

    /// The roots of the instances of the prefabs with this name or uuid, also of those that are
    /// nested in other instances. An empty name stands for any.
    fn roots_of(&self, name: &str) -> Result<HashSet<EntityUuid>, Refusal> {
        let prefabs = self.assets().filter(|asset| asset.as_prefab().is_some());
        let prefabs = HashMap::from_iter(prefabs.map(|asset| (asset.uuid, asset)));
        let wanted = prefabs.values().filter(|asset| {
            name.is_empty() || asset.name.to_lowercase() == name || name.parse() == Ok(asset.uuid)
        });
        let wanted = HashSet::from_iter(wanted.map(|asset| asset.uuid));
        if wanted.is_empty() && !name.is_empty() {
            let message = format!("there is no prefab \"{}\"", excerpt(name));
            return Err(ErrorKind::NotFound.because(message));
        }
        let (mut expander, mut roots) = (Expander::default(), HashSet::default());
        // For each prefab, the sources of the wanted instances in it.
        let mut nested = HashMap::<AssetUuid, Vec<EntityUuid>>::default();
        for (_, record) in self.entities.iter() {
            let Some(instance) = self.owned_by(record).instance() else {
                continue;
            };
            roots.extend(wanted.contains(&instance.prefab).then_some(record.uuid));
            let sources = match nested.entry(instance.prefab) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(entry) => {
                    let find = |uuid| prefabs.get(&uuid).copied();
                    let flat = expander.flatten(instance.prefab, &find)?;
                    let found = flat.nested.iter().filter(|it| wanted.contains(&it.1));
                    entry.insert(found.map(|(source, _)| *source).collect())
                }
            };
            roots.extend(sources.iter().map(|source| match *source {
                Prefab::ROOT => record.uuid,
                source => instance.salt.part_of(source),
            }));
        }
        Ok(roots)
    }
}
