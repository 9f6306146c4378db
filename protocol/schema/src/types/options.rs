//! Renaming the options of an enum. A value holds its option's word, so the values follow.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::{FieldId, PropertyValue};

/// An option that a revision of a type gives another word.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RenamedOption {
    /// The field that has it.
    pub field: FieldId,
    /// The word that the field no longer takes.
    pub old: String,
    /// The option that its values become.
    pub new: String,
}

/// Some renamed options, to look up.
#[doc(hidden)]
pub struct OptionRenames<'a>(HashMap<(FieldId, &'a str), &'a str>);

impl<'a> OptionRenames<'a> {
    /// Of several with one old word, the last counts.
    pub fn new(renamed: &'a [RenamedOption]) -> Self {
        let entries = renamed.iter().map(|it| ((it.field, &*it.old), &*it.new));
        Self(entries.collect())
    }

    /// Gives a field's value, or each of its items, the new word.
    pub fn apply(&self, field: FieldId, value: &mut PropertyValue) {
        if let PropertyValue::List(items) = value {
            items.iter_mut().for_each(|item| self.apply(field, item));
        } else if let PropertyValue::Text(word) = value
            && let Some(new) = self.0.get(&(field, &**word)).map(|new| new.to_string())
        {
            *word = new;
        }
    }
}
