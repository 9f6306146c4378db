//! What the inspector shows: the type registry's description, filled with the selection's values.

use jarvig_protocol::snapshot::RenderSceneSnapshot;
use jarvig_protocol::{
    EntityDetails, EntityUuid, FieldId, FieldInfo, FieldKind, Fields, PropertyValue, TypeId,
    TypeInfo, TypeRegistry,
};

use super::value::{self, Part};

/// Names a field of a component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FieldKey(pub TypeId, pub FieldId);

/// The fields that all selected entities have.
#[derive(Debug)]
pub struct Sheet {
    /// Never empty.
    pub entities: Vec<EntityUuid>,
    /// `None` if their names differ.
    pub name: Option<String>,
    pub sections: Vec<Section>,
}

/// One component.
#[derive(Debug)]
pub struct Section {
    pub component: TypeId,
    pub title: String,
    pub fields: Vec<Field>,
}

#[derive(Debug)]
pub struct Field {
    pub key: FieldKey,
    pub label: String,
    pub info: FieldInfo,
    /// `None` where the entities differ.
    pub parts: Vec<Option<Part>>,
    /// Each entity's whole value.
    pub(super) values: Vec<PropertyValue>,
}

impl Sheet {
    pub(super) fn new(
        entities: &[EntityDetails],
        types: &TypeRegistry,
        snapshot: &RenderSceneSnapshot,
    ) -> Option<Self> {
        let first = entities.first()?;
        let sections = types.types.iter().filter_map(|info| {
            let each = entities.iter().map(|entity| entity.component(info.id));
            Some(section(info, &each.collect::<Option<Vec<_>>>()?, snapshot))
        });
        let same_name = entities.iter().all(|other| other.name == first.name);
        Some(Self {
            entities: entities.iter().map(|entity| entity.uuid).collect(),
            name: same_name.then(|| first.name.clone()),
            sections: sections.collect(),
        })
    }

    pub fn field(&self, key: FieldKey) -> Option<&Field> {
        let mut fields = self.sections.iter().flat_map(|section| &section.fields);
        fields.find(|field| field.key == key)
    }
}

impl Field {
    /// The unit of the numbers as they are shown.
    pub fn unit(&self) -> &str {
        match self.info.kind {
            FieldKind::Rotation => "°",
            _ => &self.info.unit,
        }
    }

    /// A numeric part as text. `None` if it is mixed.
    pub fn text(&self, part: usize) -> Option<String> {
        match self.parts.get(part)? {
            Some(Part::Number(number)) => Some(value::format_number(*number)),
            _ => None,
        }
    }
}

fn section(info: &TypeInfo, entities: &[&Fields], snapshot: &RenderSceneSnapshot) -> Section {
    let slots = material_slots(info, entities, snapshot);
    let fields = info.fields.iter().map(|field| {
        let values: Vec<_> = (entities.iter().map(|it| field.value_in(it).clone())).collect();
        let mut each = values.iter().map(|it| value::split(&field.kind, it, slots));
        let mut parts: Vec<_> = each.next().into_iter().flatten().map(Some).collect();
        for other in each {
            for (common, part) in parts.iter_mut().zip(other) {
                common.take_if(|common| *common != part);
            }
        }
        Field {
            key: FieldKey(info.id, field.id),
            label: words(&field.name),
            info: field.clone(),
            parts,
            values,
        }
    });
    Section {
        component: info.id,
        title: words(&info.name),
        fields: fields.collect(),
    }
}

/// How many primitives every one of the meshes has that these components name.
fn material_slots(info: &TypeInfo, entities: &[&Fields], snapshot: &RenderSceneSnapshot) -> usize {
    let values =
        (info.fields.iter()).flat_map(|field| entities.iter().map(|it| field.value_in(it)));
    let named: foldhash::HashSet<_> = values.flat_map(PropertyValue::assets).collect();
    if named.is_empty() {
        return 0;
    }
    let meshes = snapshot.meshes().filter(|mesh| named.contains(&mesh.asset));
    meshes.map(|mesh| mesh.materials.len()).min().unwrap_or(0)
}

/// `PointLight` as "Point Light", and `cast_shadows` as "Cast shadows".
fn words(name: &str) -> String {
    let mut words = String::new();
    for letter in name.chars() {
        match letter {
            _ if words.is_empty() => words.extend(letter.to_uppercase()),
            '_' => words.push(' '),
            _ if letter.is_uppercase() => words.extend([' ', letter]),
            _ => words.push(letter),
        }
    }
    words
}
