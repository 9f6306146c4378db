//! The types that a world defines for itself, and what makes such a definition valid.

use foldhash::HashSet;

use crate::components::registry;
use crate::number::all_within;
use crate::text::excerpt;
use crate::{Asset, AssetContent, FieldInfo, FieldKind, Marker, PropertyValue, TypeInfo, limits};

/// Names of components to come, and the key of an export's own extras.
const SET_ASIDE: [&str; 4] = ["Solid", "Layer", "Prefab", "jarvig"];

impl TypeInfo {
    /// The asset in which a world keeps a custom type.
    #[doc(hidden)]
    pub fn into_asset(self) -> Asset {
        Asset {
            uuid: self.id.asset(),
            name: self.name.clone(),
            folder: String::new(),
            source: None,
            content: AssetContent::Type(Box::new(self)),
        }
    }

    /// What marks its entities in a view: its label, or else its name.
    pub fn label(&self) -> &str {
        match &*self.marker.label {
            "" => &self.name,
            label => label,
        }
    }

    /// Whether a name is that of a built-in type, present or to come, in any letter case.
    #[doc(hidden)]
    pub fn is_name_reserved(name: &str) -> bool {
        let built_in = registry().types.iter().map(|info| &info.name);
        let mut taken = (built_in.chain(&registry().reserved).map(String::as_str)).chain(SET_ASIDE);
        taken.any(|taken| taken.eq_ignore_ascii_case(name))
    }

    /// Checks a custom type, and leaves its fields in their stored form. Whether the assets that
    /// it names exist, and whether its name is free, is for the world to say.
    #[doc(hidden)]
    pub fn check_custom(&mut self) -> Result<(), String> {
        if !self.id.is_custom() || !self.is_data() {
            return Err("its id or class is that of a built-in type".into());
        }
        check_identifier(&self.name)?;
        if Self::is_name_reserved(&self.name) {
            return Err("the name belongs to JARVIG: choose another".into());
        }
        let Marker {
            color, label, size, ..
        } = &mut self.marker;
        check_length("its label", label, limits::IDENTIFIER_BYTES)?;
        check_length(
            "its description",
            &self.description,
            limits::DESCRIPTION_BYTES,
        )?;
        for (key, numbers, min, max) in [("color", color, 0.0, 1.0), ("size", size, 1e-3, 1e6)] {
            let checked = numbers
                .map(|numbers| all_within(numbers, min, max))
                .transpose();
            *numbers = checked.map_err(|cause| format!("its {key}: {cause}"))?;
        }
        let (mut ids, mut names) = (HashSet::default(), HashSet::default());
        for field in &mut self.fields {
            let checked = field.check_custom();
            checked.map_err(|cause| format!("field \"{}\": {cause}", excerpt(&field.name)))?;
            if !ids.insert(field.id) || !names.insert(field.name.to_lowercase()) {
                return Err(format!("it has the field \"{}\" twice", field.name));
            }
        }
        Ok(())
    }
}

impl FieldInfo {
    fn check_custom(&mut self) -> Result<(), String> {
        use FieldKind as K;
        check_identifier(&self.name)?;
        check_length("its unit", &self.unit, limits::IDENTIFIER_BYTES)?;
        check_length(
            "its description",
            &self.description,
            limits::DESCRIPTION_BYTES,
        )?;
        let is_range = |min: f64, max: f64| min.is_finite() && max.is_finite() && min <= max;
        match self.kind.item() {
            K::OptionalAsset(Some(kind)) if !kind.is_content() => {
                return Err(format!("it cannot name a {kind}"));
            }
            K::Bool | K::Text | K::Entity | K::OptionalAsset(_) => {}
            K::Int { min, max } if min <= max => {}
            &K::Float { min, max } | &K::Vector { min, max } if is_range(min, max) => {}
            &K::Color { max } if is_range(0.0, max) => {}
            K::Int { .. } | K::Float { .. } | K::Vector { .. } | K::Color { .. } => {
                return Err("its min is more than its max".into());
            }
            K::Choice(options) => check_options(options)?,
            K::List(_) => return Err("a list cannot hold lists".into()),
            K::IntChoice(_)
            | K::Scale
            | K::Rotation
            | K::ColorAlpha
            | K::Asset(_)
            | K::Assets(_)
            | K::Texture
            | K::Heights
            | K::Polyhedron
            | K::Faces
            | K::Unknown => return Err("only built-in types have fields of its kind".into()),
        }
        self.prune_renamed_options();
        for renamed in &self.renamed_options {
            check_length("an option", &renamed.old, limits::IDENTIFIER_BYTES)?;
        }
        let default = self.kind.check(self.default.clone());
        self.default = default.map_err(|cause| format!("its default: {cause}"))?;
        match self.default.entities().next() {
            Some(_) => Err("its default cannot be an entity".into()),
            None => Ok(()),
        }
    }

    /// A value of an earlier form of this field, if it can take it without loss. Whole numbers
    /// become real ones and back, a value becomes a list of one and back, and a renamed option gets
    /// its new word.
    #[doc(hidden)]
    pub fn convert(&self, value: &PropertyValue) -> Option<PropertyValue> {
        use PropertyValue as V;
        let item = |item: &V| match (self.kind.item(), item) {
            (FieldKind::Float { .. }, &V::Int(n)) if n.unsigned_abs() < 1 << 53 => {
                V::Float(n as f64)
            }
            (FieldKind::Int { .. }, &V::Float(x)) if x.fract() == 0.0 && x.abs() < 9e15 => {
                V::Int(x as i64)
            }
            (FieldKind::Choice(_), V::Text(word)) => {
                V::Text(self.option_once_called(word).unwrap_or(word).clone())
            }
            _ => item.clone(),
        };
        let converted = match (&self.kind, value.items()) {
            (FieldKind::List(_), [V::Null]) if *value == V::Null => V::List(Vec::new()),
            (FieldKind::List(_), items) => V::List(items.iter().map(item).collect()),
            (_, [only]) => item(only),
            _ => return None,
        };
        self.kind.check(converted).ok()
    }
}

fn check_options(options: &[String]) -> Result<(), String> {
    if options.is_empty() {
        return Err("an enum needs at least one option".into());
    }
    let mut seen = HashSet::default();
    for option in options {
        check_length("an option", option, limits::IDENTIFIER_BYTES)?;
        if !seen.insert(option) {
            return Err(format!("it has the option \"{}\" twice", excerpt(option)));
        }
    }
    Ok(())
}

/// A search, a game's code and a JSON key must all be able to spell it.
fn check_identifier(name: &str) -> Result<(), String> {
    check_length("its name", name, limits::IDENTIFIER_BYTES)?;
    let suits = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-');
    if name.is_empty() || !name.chars().all(suits) {
        return Err("a name is made of letters, digits, _ and -".into());
    }
    Ok(())
}

fn check_length(what: &str, text: &str, limit: usize) -> Result<(), String> {
    match text.len() {
        bytes if bytes > limit => Err(format!("{what} has {bytes} bytes; the limit is {limit}")),
        _ => Ok(()),
    }
}
