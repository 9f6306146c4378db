//! Reading the Khronos extensions into a material's fields.

use jarvig_protocol::components::{Described, Material, TextureSlot};
use jarvig_protocol::{FieldId, PropertyValue};
use serde::Deserialize;
use serde_json::Value;

use crate::file::material_extensions::{EXTENSIONS, Extension};
use crate::file::schema::{self, TextureInfo};
use crate::lookup;
use crate::report::quoted;
use crate::texture::Role;

/// Sets the fields that a material's extensions give, with the textures that `bind` makes. Returns a
/// warning for each property that is left out.
pub fn read<E>(
    json: &schema::Material,
    material: &mut Material,
    mut bind: impl FnMut(&TextureInfo, Role) -> Result<TextureSlot, E>,
) -> Result<Vec<String>, E> {
    let mut warnings = Vec::new();
    for Extension { name, properties } in &EXTENSIONS {
        let given = json.extensions.others.get(*name).and_then(Value::as_object);
        // Scripts write an infinite distance as null.
        for (key, given) in given.into_iter().flatten().filter(|(_, it)| !it.is_null()) {
            let mut warn =
                |cause: &str| warnings.push(format!("{} of {name} {cause}", quoted(key)));
            let Some(field) = lookup::value(properties, key.as_str()) else {
                warn("is left out");
                continue;
            };
            let value = match material.get(field) {
                Some(PropertyValue::Float(_)) => given.as_f64().map(PropertyValue::Float),
                Some(PropertyValue::Vec3(_)) => Deserialize::deserialize(given)
                    .ok()
                    .map(PropertyValue::Vec3),
                _ => match TextureInfo::deserialize(given) {
                    Ok(info) => {
                        if info.has_extras() {
                            warn("has extras, which are left out");
                        }
                        if field == Material::CLEARCOAT_NORMAL_TEXTURE {
                            material.clearcoat_normal_scale = info.scale.unwrap_or(1.0);
                        }
                        bind(&info, role(field))?.map(|binding| Some(binding).into())
                    }
                    Err(_) => None,
                },
            };
            if value
                .and_then(|value| material.set(field, &value))
                .is_none()
            {
                warn("is not valid, and is left out");
            }
        }
    }
    Ok(warnings)
}

fn role(field: FieldId) -> Role {
    match field {
        Material::CLEARCOAT_NORMAL_TEXTURE => Role::NORMAL,
        Material::ANISOTROPY_TEXTURE => Role::ANISOTROPY,
        _ => Role::FACTOR,
    }
}
