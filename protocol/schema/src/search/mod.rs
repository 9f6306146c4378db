//! The language of searches: words, `type:Door`, `tag:loot`, `layer:Props`, `prefab:Torch` and
//! comparisons such as `Enemy.hp>20`.

mod words;

use std::cmp::Ordering;

pub use self::words::{Fit, Words};
use crate::text::excerpt;
use crate::{FieldId, FieldInfo, FieldKind, PropertyValue, TypeId, TypeInfo, TypeRegistry, limits};

/// A search. An entity matches if it has all the words and meets all the conditions.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Search {
    /// For [`Words`].
    pub words: Vec<String>,
    /// In the order given.
    pub conditions: Vec<Condition>,
}

/// Something that an entity's components must meet.
#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    /// It has this component.
    Has(TypeId),
    /// It has this tag, which is in lower case.
    Tag(String),
    /// It is in the layer with this name or uuid.
    Layer(String),
    /// It is the root of an instance of the prefab with this name or uuid, in lower case, or with
    /// none of any.
    Prefab(String),
    /// It has this component, and the field's value passes the comparison.
    Field(TypeId, FieldId, Comparison),
}

/// A test of one field's value.
#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    operator: Operator,
    /// Text is in lower case.
    operand: PropertyValue,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Operator {
    Is(&'static [Ordering]),
    IsNot,
    Contains,
}

/// The longer come first.
const OPERATORS: [(&str, Operator); 8] = [
    (">=", Operator::Is(&[Ordering::Greater, Ordering::Equal])),
    ("<=", Operator::Is(&[Ordering::Less, Ordering::Equal])),
    ("!=", Operator::IsNot),
    ("==", EQUALS),
    ("=", EQUALS),
    (">", Operator::Is(&[Ordering::Greater])),
    ("<", Operator::Is(&[Ordering::Less])),
    ("~", Operator::Contains),
];
const EQUALS: Operator = Operator::Is(&[Ordering::Equal]);
const SIGNS: [char; 5] = ['<', '>', '=', '!', '~'];

impl Search {
    /// Reads a search. The error names the term that makes no sense.
    pub fn parse(text: &str, types: &TypeRegistry) -> Result<Self, String> {
        if text.len() > limits::SEARCH_BYTES {
            return Err(format!(
                "a search has {} bytes at most",
                limits::SEARCH_BYTES
            ));
        }
        let mut search = Self::default();
        for term in terms(text) {
            let (is_quoted, term) = (term.starts_with('"'), term.replace('"', ""));
            let condition = if is_quoted {
                Ok(None)
            } else {
                condition(&term, types)
            };
            match condition.map_err(|cause| format!("{}: {cause}", excerpt(&term)))? {
                Some(condition) => search.conditions.push(condition),
                None => search.words.extend((!term.is_empty()).then_some(term)),
            }
        }
        Ok(search)
    }
}

/// Splits at spaces outside quotes, except those beside the sign of a comparison.
fn terms(text: &str) -> Vec<String> {
    let mut is_quoted = false;
    let pieces = text.split(|c: char| {
        is_quoted ^= c == '"';
        c.is_whitespace() && !is_quoted
    });
    let mut terms: Vec<String> = Vec::new();
    for piece in pieces.filter(|piece| !piece.is_empty()) {
        match terms.last_mut().filter(|last| last.contains('.')) {
            Some(last) if last.ends_with(SIGNS) || piece.starts_with(SIGNS) => last.push_str(piece),
            _ => terms.push(piece.into()),
        }
    }
    terms
}

/// `None` for a plain word.
fn condition(term: &str, types: &TypeRegistry) -> Result<Option<Condition>, String> {
    match term.split_once(':') {
        Some((key, name)) if key.eq_ignore_ascii_case("type") => {
            return Ok(Some(Condition::Has(component(name, types)?.id)));
        }
        Some((key, name)) if key.eq_ignore_ascii_case("prefab") => {
            return Ok(Some(Condition::Prefab(name.to_lowercase())));
        }
        Some((key, name)) if key.eq_ignore_ascii_case("layer") => {
            return Ok(Some(Condition::Layer(name.into())));
        }
        Some((key, tag)) if key.eq_ignore_ascii_case("tag") => {
            return Ok(Some(Condition::Tag(tag.to_lowercase())));
        }
        _ => {}
    }
    let (path, rest) = term.split_at(term.find(SIGNS).unwrap_or(term.len()));
    let operator = OPERATORS
        .iter()
        .find_map(|(sign, operator)| Some((*operator, rest.strip_prefix(sign)?)));
    let Some(((name, field), (operator, operand))) = path.split_once('.').zip(operator) else {
        return Ok(None);
    };
    let (info, lower) = (component(name, types)?, field.to_lowercase());
    let Some(field) = info
        .fields
        .iter()
        .find(|field| field.name.to_lowercase() == lower)
    else {
        let names: Vec<&str> = info.fields.iter().map(|field| &*field.name).collect();
        return Err(format!(
            "{} has no such field: it has {}",
            info.name,
            names.join(", ")
        ));
    };
    let comparison = Comparison::new(field, operator, operand)?;
    Ok(Some(Condition::Field(info.id, field.id, comparison)))
}

fn component<'t>(name: &str, types: &'t TypeRegistry) -> Result<&'t TypeInfo, String> {
    let lower = name.to_lowercase();
    let found =
        (types.types.iter()).find(|info| info.is_component && info.name.to_lowercase() == lower);
    found.ok_or_else(|| format!("there is no type \"{}\"", excerpt(name)))
}

impl Comparison {
    fn new(field: &FieldInfo, operator: Operator, text: &str) -> Result<Self, String> {
        use {FieldKind as K, PropertyValue as V};
        let (kind, lower) = (field.kind.item(), text.to_lowercase());
        let is_ordered = matches!(operator, Operator::Is(_)) && operator != EQUALS;
        let operand = match kind {
            K::Int { .. } | K::IntChoice(_) | K::Float { .. } if operator != Operator::Contains => {
                let real = || {
                    text.parse()
                        .ok()
                        .filter(|x: &f64| x.is_finite())
                        .map(V::Float)
                };
                let number = text.parse().ok().map(V::Int).or_else(real);
                let operand = number.ok_or("expected a number")?;
                return Ok(Self { operator, operand });
            }
            _ if is_ordered => return Err(format!("{} is not a number", field.name)),
            K::Choice(options) if operator != Operator::Contains => {
                let is_known = options.iter().any(|option| option.to_lowercase() == lower);
                is_known.then_some(V::Text(lower))
            }
            K::Text | K::Choice(_) => Some(V::Text(lower)),
            _ if operator == Operator::Contains => {
                return Err(format!("{} is not text", field.name));
            }
            K::Bool => lower.parse().ok().map(V::Bool),
            K::Entity | K::OptionalAsset(_) if matches!(&*lower, "null" | "none") => Some(V::Null),
            K::Entity => text.parse().ok().map(V::Entity),
            K::Asset(_) | K::Assets(_) | K::OptionalAsset(_) => text.parse().ok().map(V::Asset),
            K::Vector { .. } | K::Scale | K::Color { .. } => {
                let numbers: Option<Vec<f64>> = text.split(',').map(|x| x.parse().ok()).collect();
                numbers
                    .and_then(|numbers| numbers.try_into().ok())
                    .map(V::Vec3)
            }
            _ => return Err(format!("{} cannot be compared", field.name)),
        };
        let operand = operand.ok_or_else(|| format!("expected {}", kind.expected()))?;
        Ok(Self { operator, operand })
    }

    /// Whether a value passes. A list does if any of its items does; under `!=`, if none is equal.
    pub fn passes(&self, value: &PropertyValue) -> bool {
        use PropertyValue as V;
        let order = |item: &V| match (item, &self.operand) {
            (V::Int(a), V::Int(b)) => Some(a.cmp(b)),
            (&V::Int(a), V::Float(b)) => (a as f64).partial_cmp(b),
            (V::Float(a), &V::Int(b)) => a.partial_cmp(&(b as f64)),
            (V::Float(a), V::Float(b)) => a.partial_cmp(b),
            (V::Text(a), V::Text(b)) => Some(a.to_lowercase().cmp(b)),
            (V::Assets(a), &V::Asset(b)) => a.contains(&Some(b)).then_some(Ordering::Equal),
            (a, b) => (a == b).then_some(Ordering::Equal),
        };
        let mut items = value.items().iter();
        match (self.operator, &self.operand) {
            (Operator::Is(wanted), _) => items.filter_map(order).any(|it| wanted.contains(&it)),
            (Operator::IsNot, _) => items.all(|item| order(item) != Some(Ordering::Equal)),
            (Operator::Contains, V::Text(part)) => items
                .any(|item| matches!(item, V::Text(text) if text.to_lowercase().contains(part))),
            (Operator::Contains, _) => false,
        }
    }
}
