//! From a file's `extras` to components: our own export's come back, and all else is kept as text.

use foldhash::HashMap;
use jarvig_protocol::components::{Described, SpotLight, registry};
use jarvig_protocol::json::components_from_json;
use jarvig_protocol::layers::{LayerInfo, Layers};
use jarvig_protocol::{
    Asset, AssetKind, AssetUuid, ComponentData, EntityUuid, TypeId, TypeInfo, TypeRegistry,
    builtin, limits,
};
use serde_json::{Map, Value};

use crate::file::{COMPONENTS_KEY, EXTRAS_DEPTH, Extras, PREFAB_KEY, UUID_KEY};
use crate::report::{ImportError, Result, Warnings, refuse};

/// What custom components need of the world that a model is read for.
#[derive(Clone)]
pub struct Destination {
    pub(crate) types: TypeRegistry,
    pub(crate) assets: HashMap<AssetUuid, AssetKind>,
    pub(crate) layers: Vec<LayerInfo>,
    /// How each OBJ file was last read, by its name and the hash of its folder.
    pub(crate) obj_spaces: HashMap<(String, u64), String>,
}

/// What of ours an object's `extras` may hold, beside the built-in components.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ours {
    Nothing,
    Uuid,
    UuidAndComponents,
}

/// A node's or material's `extras`, beside the built-in components.
#[derive(Default)]
pub(crate) struct Sorted {
    /// The uuid that it had in the world that was exported.
    pub uuid: Option<EntityUuid>,
    pub custom: Vec<ComponentData>,
    /// The file's own, as JSON. The fields that `custom` could not take are there too, under
    /// [`COMPONENTS_KEY`] and their type's name.
    pub foreign: String,
}

impl Destination {
    /// From all of the world's assets.
    pub(crate) fn new(assets: &[Asset]) -> Self {
        let kinds = assets
            .iter()
            .map(|asset| (asset.uuid, asset.content.kind()));
        Self {
            types: registry().with_custom(assets.iter().filter_map(Asset::as_type).cloned()),
            assets: kinds.collect(),
            layers: Layers::among(assets).all().into(),
            obj_spaces: HashMap::default(),
        }
    }

    pub(crate) fn has_asset(&self, asset: AssetUuid, kind: Option<AssetKind>) -> bool {
        match self.assets.get(&asset) {
            Some(found) => kind.is_none_or(|kind| kind == *found),
            None => builtin::is_reserved(asset),
        }
    }

    /// Another program's key is never taken for one of ours, whatever its name.
    pub(crate) fn sort(
        &self,
        extras: &Extras,
        ours: Ours,
        place: &str,
        warnings: &mut Warnings,
    ) -> Sorted {
        let Some(text) = extras.rest() else {
            let cause =
                format!("its extras are left out: they are over {EXTRAS_DEPTH} levels deep");
            warnings.add(place, cause);
            return Sorted::default();
        };
        let is_mixed = ours != Ours::Nothing && text.len() <= 2 * limits::ENTITY_BYTES;
        let keys = is_mixed.then(|| serde_json::from_str(text).ok()).flatten();
        let mut sorted = match keys {
            Some(keys) => self.take_ours(keys, extras, ours, place, warnings),
            None => Sorted {
                foreign: text.to_owned(),
                ..Sorted::default()
            },
        };
        sorted.foreign = fit_text(sorted.foreign, "its extras are", place, warnings);
        sorted
    }

    /// Where a file's own key had the name of one of ours, ours is among the built-in components.
    fn take_ours(
        &self,
        mut keys: Map<String, Value>,
        extras: &Extras,
        ours: Ours,
        place: &str,
        warnings: &mut Warnings,
    ) -> Sorted {
        let uuid = extras.get(UUID_KEY).cloned();
        let uuid = uuid.or_else(|| keys.shift_remove(UUID_KEY));
        let mut unused = Map::new();
        let mut read = |name: &str, fields: &Value| {
            if ours != Ours::UuidAndComponents {
                return None;
            }
            let (data, rest) = self.custom(name, fields, place, warnings)?;
            if !rest.is_empty() {
                unused.insert(name.to_owned(), rest.into());
            }
            Some(data)
        };
        let displaced = extras.components();
        let mut custom = Vec::from_iter(displaced.filter_map(|(name, fields)| read(name, fields)));
        keys.retain(|name, fields| {
            let found = extras.get(name).is_none().then(|| read(name, fields));
            found.flatten().map(|data| custom.push(data)).is_none()
        });
        // The node is an instance no longer, but a game may still go by its prefab.
        let prefab = extras.get(PREFAB_KEY).filter(|prefab| prefab.is_object());
        unused.extend(prefab.map(|prefab| (PREFAB_KEY.into(), prefab.clone())));
        if !unused.is_empty() {
            keys.insert(COMPONENTS_KEY.into(), unused.into());
        }
        Sorted {
            uuid: uuid.and_then(|uuid| uuid.as_str()?.parse().ok()),
            custom,
            foreign: match keys.is_empty() {
                true => String::new(),
                false => Value::Object(keys).to_string(),
            },
        }
    }

    /// The component with the fields that fit the world's type, and the other fields.
    fn custom(
        &self,
        name: &str,
        fields: &Value,
        place: &str,
        warnings: &mut Warnings,
    ) -> Option<(ComponentData, Map<String, Value>)> {
        let info = self.types.named(name).filter(|info| info.id.is_custom())?;
        let (mut fitting, mut unused) = (fields.clone(), Map::new());
        if let Value::Object(given) = &mut fitting {
            given.retain(|field, value| {
                let alone = Map::from_iter([(field.clone(), value.clone())]);
                let Err(cause) = check(&self.types, info, alone.into()) else {
                    return true;
                };
                warnings.add(place, format!("a field is kept in Extras, unused: {cause}"));
                unused.insert(field.clone(), value.take());
                false
            });
        }
        let mut data = checked(&self.types, info, &fitting, place, warnings)?;
        data.fields.retain(|(id, value)| {
            let Some(field) = info.field(*id) else {
                return false;
            };
            let is_here = |asset: &AssetUuid| self.has_asset(*asset, field.kind.asset_kind());
            let are_here = value.assets().iter().all(is_here);
            if !are_here {
                let field = &field.name;
                let cause = format!("{name}.{field} is reset: it names an asset of another world");
                warnings.add(place, ImportError::new(cause));
            }
            // The export has filled in the defaults, which the entity is to go on following.
            are_here && *value != field.default
        });
        Some((data, unused))
    }
}

/// The text, or nothing if no field can hold it. `subject` starts the warning.
pub(crate) fn fit_text(
    text: String,
    subject: &str,
    place: &str,
    warnings: &mut Warnings,
) -> String {
    /// What its encoding adds.
    const HEADER_BYTES: usize = 16;
    if text.len() + HEADER_BYTES <= limits::VALUE_BYTES {
        return text;
    }
    let limit = limits::VALUE_BYTES >> 10;
    warnings.add(place, format!("{subject} over {limit} KiB, and left out"));
    String::new()
}

/// A built-in component, if the extras hold it as a server would take it.
pub(crate) fn built_in(
    extras: &Extras,
    type_id: TypeId,
    place: &str,
    warnings: &mut Warnings,
) -> Option<ComponentData> {
    let info = registry().get(type_id)?;
    checked(registry(), info, extras.get(&info.name)?, place, warnings)
}

fn checked(
    types: &TypeRegistry,
    info: &TypeInfo,
    fields: &Value,
    place: &str,
    warnings: &mut Warnings,
) -> Option<ComponentData> {
    check(types, info, fields.clone()).unwrap_or_else(|cause| {
        warnings.add(place, format!("a component is left out: {cause}"));
        None
    })
}

fn check(types: &TypeRegistry, info: &TypeInfo, fields: Value) -> Result<Option<ComponentData>> {
    let given = Map::from_iter([(info.name.clone(), fields)]);
    let read = components_from_json(types, "its extras", &given);
    let mut read = read.map_err(|error| ImportError::new(error.message))?;
    for (id, value) in read.iter_mut().flat_map(|data| &mut data.fields) {
        if let Some(field) = info.field(*id) {
            let named = |cause| ImportError::new(format!("{}.{}: {cause}", info.name, field.name));
            *value = field.kind.check(value.clone()).map_err(named)?;
        }
    }
    let spots = read.iter().filter(|data| data.type_id == SpotLight::TYPE);
    let mut spots = spots.filter_map(|data| SpotLight::from_fields(&data.fields));
    if spots.any(|spot| spot.inner_cone > spot.outer_cone) {
        refuse!("the inner cone is wider than the outer");
    }
    Ok(read.pop())
}
