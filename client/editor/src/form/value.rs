//! A field's value as the parts that the user edits one at a time.

use glam::{DQuat, EulerRot};
use jarvig_protocol::{AssetUuid, EntityUuid, FieldInfo, FieldKind, PropertyValue, TextureBinding};

/// What one control holds: an axis, a colour channel, a material slot or a whole value.
#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    Flag(bool),
    Number(f64),
    /// An `f64` cannot hold every one.
    Whole(i64),
    Word(String),
    /// `None` is no asset, or a gap in a list.
    Asset(Option<AssetUuid>),
    Entity(Option<EntityUuid>),
}

/// Whether a field holds radians, which show as degrees.
pub fn is_angle(field: &FieldInfo) -> bool {
    field.unit == "rad" && matches!(field.kind.item(), FieldKind::Float { .. })
}

/// How many parts each item of a list has.
pub fn item_parts(list: &FieldKind) -> usize {
    match list.item() {
        FieldKind::Vector { .. }
        | FieldKind::Scale
        | FieldKind::Rotation
        | FieldKind::Color { .. } => 3,
        FieldKind::ColorAlpha => 4,
        _ => 1,
    }
}

/// The parts of a value. A list has those of each item, a list of assets gets `slots` of them, and a
/// rotation is three angles. A texture is the asset and then, if there is one, its tiling and offset.
pub fn split(field: &FieldInfo, value: &PropertyValue, slots: usize) -> Vec<Part> {
    match value {
        PropertyValue::Float(x) if is_angle(field) => vec![Part::Number(x.to_degrees())],
        PropertyValue::Texture(None) => vec![Part::Asset(None)],
        PropertyValue::Texture(Some(binding)) => {
            let mut parts = vec![Part::Asset(Some(binding.texture))];
            parts.extend(
                binding
                    .scale
                    .into_iter()
                    .chain(binding.offset)
                    .map(Part::Number),
            );
            parts
        }
        PropertyValue::Bool(on) => vec![Part::Flag(*on)],
        PropertyValue::Int(n) => vec![Part::Whole(*n)],
        PropertyValue::Entity(entity) => vec![Part::Entity(Some(*entity))],
        PropertyValue::Null if *field.kind.item() == FieldKind::Entity => vec![Part::Entity(None)],
        PropertyValue::Null => vec![Part::Asset(None)],
        PropertyValue::Float(x) => vec![Part::Number(*x)],
        PropertyValue::Vec3(v) => v.map(Part::Number).into(),
        PropertyValue::Vec4(q) if *field.kind.item() == FieldKind::Rotation => {
            // Rounded, so that equal angles of different rotations do not show as mixed.
            (degrees(*q).map(|angle| Part::Number((angle * 1e6).round() / 1e6))).into()
        }
        PropertyValue::Vec4(v) => v.map(Part::Number).into(),
        PropertyValue::Text(word) => vec![Part::Word(word.clone())],
        PropertyValue::Asset(asset) => vec![Part::Asset(Some(*asset))],
        PropertyValue::Assets(assets) => {
            let slot = |index| Part::Asset(assets.get(index).copied().flatten());
            (0..slots).map(slot).collect()
        }
        PropertyValue::List(items) => {
            (items.iter().flat_map(|item| split(field, item, 0))).collect()
        }
        _ => Vec::new(),
    }
}

/// `value` with one part replaced and the others as they are, or why that cannot be.
pub fn replace(
    field: &FieldInfo,
    mut value: PropertyValue,
    index: usize,
    part: &Part,
) -> Result<PropertyValue, String> {
    use PropertyValue as V;
    let kind = &field.kind;
    match (&mut value, part) {
        (V::Float(old), Part::Number(new)) if is_angle(field) => {
            // The range is checked in the unit that was typed, so that a refusal is in it too.
            if let FieldKind::Float { min, max } = *kind {
                let (min, max) = (min.to_degrees(), max.to_degrees());
                FieldKind::Float { min, max }.check(V::Float(*new))?;
            }
            *old = new.to_radians();
        }
        (V::Texture(Some(old)), Part::Asset(Some(new))) => old.texture = *new,
        (V::Texture(old), Part::Asset(new)) => *old = new.map(TextureBinding::new).map(Box::new),
        (V::Texture(Some(old)), Part::Number(new)) if (1..5).contains(&index) => {
            [&mut old.scale, &mut old.offset][(index - 1) / 2][(index - 1) % 2] = *new;
        }
        (V::Bool(old), Part::Flag(new)) => *old = *new,
        (V::Int(old), Part::Number(new)) if new.fract() == 0.0 && new.abs() < 9e15 => {
            *old = *new as i64;
        }
        (V::Int(old), Part::Whole(new)) => *old = *new,
        (V::Float(old), Part::Number(new)) => *old = *new,
        (V::Vec3(old), Part::Number(new)) if index < 3 => old[index] = *new,
        (V::Vec4(old), Part::Number(new)) if *kind == FieldKind::Rotation && index < 3 => {
            let mut angles = degrees(*old);
            angles[index] = *new;
            *old = turned_by(angles);
        }
        (V::Vec4(old), Part::Number(new)) if index < 4 => old[index] = *new,
        (V::Text(old), Part::Word(new)) => old.clone_from(new),
        (V::List(items), part) if index / item_parts(kind) < items.len() => {
            let item = &mut items[index / item_parts(kind)];
            *item = replace(
                &item_of(field),
                item.clone(),
                index % item_parts(kind),
                part,
            )?;
        }
        (old @ (V::Asset(_) | V::Null), Part::Asset(new)) => *old = new.map_or(V::Null, V::Asset),
        (old @ (V::Entity(_) | V::Null), Part::Entity(new)) => {
            *old = new.map_or(V::Null, V::Entity);
        }
        (V::Assets(old), Part::Asset(new)) => {
            old.resize(old.len().max(index + 1), None);
            old[index] = *new;
        }
        _ => return Err(format!("expected {}", kind.expected())),
    }
    kind.check(value)
}

/// `value` with one of its numbers worked on.
pub fn adjust(
    field: &FieldInfo,
    value: PropertyValue,
    index: usize,
    work: impl FnOnce(f64) -> Option<f64>,
) -> Result<PropertyValue, String> {
    let new = match split(field, &value, 0).get(index) {
        Some(Part::Number(old)) => work(*old),
        Some(Part::Whole(old)) => work(*old as f64),
        _ => None,
    };
    let new = new.ok_or("that gives no number")?;
    replace(field, value, index, &Part::Number(new))
}

/// A list's item, as a field of its own.
fn item_of(list: &FieldInfo) -> FieldInfo {
    FieldInfo {
        kind: list.kind.item().clone(),
        ..list.clone()
    }
}

/// A list with one more item at its end: `part`, or else one like the last. With `once`, a list that
/// has that part stays as it is.
pub fn append(
    field: &FieldInfo,
    mut list: PropertyValue,
    part: Option<&Part>,
    once: bool,
) -> Result<PropertyValue, String> {
    if let PropertyValue::List(items) = &mut list {
        let plain = field.kind.item().plain_value();
        let item = match part {
            Some(part) => replace(&item_of(field), plain, 0, part)?,
            None => items.last().cloned().unwrap_or(plain),
        };
        if !(once && part.is_some() && items.contains(&item)) {
            items.push(item);
        }
    }
    field.kind.check(list)
}

/// A list in which two items have changed places.
pub fn swap(mut list: PropertyValue, a: usize, b: usize) -> PropertyValue {
    if let PropertyValue::List(items) = &mut list
        && a.max(b) < items.len()
    {
        items.swap(a, b);
    }
    list
}

/// A list without one of its items.
pub fn remove(mut list: PropertyValue, index: usize) -> PropertyValue {
    if let PropertyValue::List(items) = &mut list
        && index < items.len()
    {
        items.remove(index);
    }
    list
}

/// Works on a rotation as a vector of its angles. Were it converted between one angle and the next,
/// the others might read back as the second set that gives the same rotation.
pub fn as_angles(
    field: &FieldInfo,
    rotation: PropertyValue,
    work: impl FnOnce(&FieldInfo, PropertyValue) -> Result<PropertyValue, String>,
) -> Result<PropertyValue, String> {
    let PropertyValue::Vec4(old) = rotation else {
        return Ok(rotation);
    };
    let (min, max) = (f64::MIN, f64::MAX);
    let angles = FieldInfo {
        kind: FieldKind::Vector { min, max },
        ..field.clone()
    };
    match work(&angles, PropertyValue::Vec3(degrees(old)))? {
        PropertyValue::Vec3(new) => field.kind.check(PropertyValue::Vec4(turned_by(new))),
        other => field.kind.check(other),
    }
}

fn turned_by(degrees: [f64; 3]) -> [f64; 4] {
    let [x, y, z] = degrees.map(f64::to_radians);
    DQuat::from_euler(EulerRot::YXZ, y, x, z).to_array()
}

/// Angles about X, Y and Z: a turn about Y, then about the turned X, then about the turned Z.
fn degrees(rotation: [f64; 4]) -> [f64; 3] {
    let rotation = DQuat::from_array(rotation).normalize();
    let (y, x, z) = rotation.to_euler(EulerRot::YXZ);
    let [x, y, z] = [x, y, z].map(f64::to_degrees);
    // Two sets of angles give each rotation. The smaller is the likelier to have been typed.
    let wrap = |angle: f64| 180.0 - (180.0 - angle + 1e-9).rem_euclid(360.0) + 1e-9;
    let other = [180.0 - x, y + 180.0, z + 180.0].map(wrap);
    let size = |angles: [f64; 3]| angles.iter().map(|angle| angle.abs()).sum::<f64>();
    if size(other) < size([x, y, z]) - 1e-6 {
        other
    } else {
        [x, y, z]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn field(kind: FieldKind) -> FieldInfo {
        let (name, unit, description) = Default::default();
        let (id, default) = (jarvig_protocol::FieldId(0), false.into());
        FieldInfo {
            id,
            name,
            kind,
            unit,
            default,
            description,
            required: false,
            renamed_options: Vec::new(),
        }
    }

    #[test]
    fn an_angle_reads_back_as_it_was_typed() {
        let kind = field(FieldKind::Rotation);
        for angles in [[120.0, 0.0, 0.0], [0.0, 180.0, 0.0], [-30.0, 135.0, 10.0]] {
            let typed = angles.map(Part::Number);
            let mut value = PropertyValue::Vec4([0.0, 0.0, 0.0, 1.0]);
            for (index, angle) in typed.iter().enumerate() {
                value = replace(&kind, value, index, angle).unwrap();
            }
            assert_eq!(split(&kind, &value, 0), typed);
        }
    }

    #[test]
    fn a_fraction_is_refused_where_a_whole_number_belongs() {
        let kind = field(FieldKind::Int { min: 0, max: 9 });
        let refusal = replace(&kind, 1.into(), 0, &Part::Number(1.5)).unwrap_err();
        assert_eq!(refusal, "expected a whole number from 0 to 9");
    }
}
