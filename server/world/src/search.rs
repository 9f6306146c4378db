//! Finding the entities that match a search.

use foldhash::HashMap;
use jarvig_protocol::components::{Described, Tags};
use jarvig_protocol::search::{Condition, Search};
use jarvig_protocol::{AssetUuid, EntityUuid, ErrorKind, PropertyValue, Refusal};

use crate::registry::EntityRecord;
use crate::scene::EntityOwnership;
use crate::view::WorldView;

impl WorldView {
    /// The matches in the outliner's order. Words are looked for in names; only if that finds
    /// nothing do classes and uuids count too. It walks all entities.
    pub fn find(&self, text: &str) -> Result<Vec<EntityUuid>, Refusal> {
        let search = Search::parse(text, &self.types);
        let search = search.map_err(|cause| ErrorKind::InvalidValue.because(cause))?;
        let prefabs = self.assets().filter(|asset| asset.as_prefab().is_some());
        let prefabs = prefabs
            .map(|asset| (asset.uuid, asset.name.to_lowercase()))
            .collect();
        let matches = |text_of: fn(&EntityRecord) -> String| {
            let has_words = |record| {
                let text = std::cell::LazyCell::new(|| text_of(record).to_lowercase());
                search.words.iter().all(|word| text.contains(word))
            };
            let is_match = |record| {
                let meets = |condition| self.meets(record, condition, &prefabs);
                search.conditions.iter().all(meets) && has_words(record)
            };
            let found = self.entities.iter().filter(|(_, record)| is_match(record));
            self.in_outliner_order(found.map(|(handle, _)| handle))
        };
        let by_name = matches(|record| jarvig_protocol::or_unnamed(&record.name).into());
        if !by_name.is_empty() || search.words.is_empty() {
            return Ok(by_name);
        }
        Ok(matches(|record| {
            let class = record.members.class().map(|class| class.to_string());
            format!(
                "{}\n{}\n{}",
                record.name,
                class.unwrap_or_default(),
                record.uuid
            )
        }))
    }

    fn meets(
        &self,
        record: &EntityRecord,
        condition: &Condition,
        prefabs: &HashMap<AssetUuid, String>,
    ) -> bool {
        let owns = EntityOwnership::new(record, self.tables());
        let value = |component, field| {
            record.members.get(component)?;
            owns.field(
                component,
                field,
                &self.types.get(component)?.field(field)?.default,
            )
        };
        match *condition {
            Condition::Prefab(ref wanted) => owns.instance().is_some_and(|instance| {
 let name = prefabs.get(&instance.prefab);
 wanted.is_empty() || name == Some(wanted) || instance.prefab.to_string() == *wanted
 }),
            Condition::Has(component) => owns.has(component),
            Condition::Tag(ref wanted) => value(Tags::TYPE, Tags::TAGS).is_some_and(|tags| {
                let is_wanted = |tag: &PropertyValue| matches!(tag, PropertyValue::Text(tag) if tag.to_lowercase() == *wanted);
                tags.items().iter().any(is_wanted)
            }),
            Condition::Field(component, field, ref comparison) => {
                value(component, field).is_some_and(|value| comparison.passes(&value))
            }
        }
    }
}
