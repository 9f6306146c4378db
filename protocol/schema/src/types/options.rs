//! The former names of an enum's options. A value holds its option's word, so a field remembers
//! what was renamed, for the values that come from an undo, a paste or another world.

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use crate::{FieldInfo, FieldKind, PropertyValue, limits};

/// A word that an option of an enum used to have.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RenamedOption {
    /// The word that the field no longer takes.
    pub old: String,
    /// The option that its values become.
    pub new: String,
}

impl FieldInfo {
    /// The words of an enum, or of a list of them.
    pub(crate) fn options(&self) -> Option<&[String]> {
        let FieldKind::Choice(options) = self.kind.item() else {
            return None;
        };
        Some(options)
    }

    /// Remembers renames. An option passes its own former names on.
    #[doc(hidden)]
    pub fn rename_options(&mut self, renamed: Vec<RenamedOption>) {
        let known = HashSet::from_iter(&self.renamed_options);
        if renamed.iter().all(|one| known.contains(one)) {
            return;
        }
        let new_words = HashMap::from_iter(renamed.iter().map(|one| (&one.old, &one.new)));
        self.renamed_options.retain_mut(|earlier| {
            if let Some(new) = new_words.get(&earlier.new) {
                earlier.new.clone_from(new);
            }
            !new_words.contains_key(&earlier.old)
        });
        self.renamed_options.extend(renamed);
    }

    /// Keeps the latest former names of each option, unless they are in use again, and sorts them
    /// like the options.
    pub(crate) fn prune_renamed_options(&mut self) {
        let latest_first = std::mem::take(&mut self.renamed_options).into_iter().rev();
        let options = self.options().unwrap_or_default();
        let places = HashMap::<_, usize>::from_iter(options.iter().zip(0..));
        let (mut kept, mut seen) = (vec![Vec::new(); options.len()], HashSet::default());
        for renamed in latest_first {
            if let Some(&place) = places.get(&renamed.new)
                && kept[place].len() < limits::FORMER_OPTION_NAMES
                && !places.contains_key(&renamed.old)
                && seen.insert(renamed.old.clone())
            {
                kept[place].insert(0, renamed);
            }
        }
        self.renamed_options = kept.concat();
    }

    /// A value of another form of this enum, earlier or later, in this one's words. `None` if
    /// renames alone do not make it fit.
    #[doc(hidden)]
    pub fn reword(&self, other: &Self, value: &PropertyValue) -> Option<PropertyValue> {
        use PropertyValue as V;
        let options = self.options()?;
        let reword = |item: &V| {
            let V::Text(word) = item else {
                return None;
            };
            let own = other.renamed_options.iter().filter(|one| one.new == *word);
            let former = own.rev().map(|one| &one.old);
            let known = [Some(word), self.option_once_called(word)];
            let mut words = known.into_iter().flatten().chain(former);
            let found = words.find(|word| options.contains(word));
            found.cloned().map(V::Text)
        };
        let reworded = match value {
            V::List(items) => V::List(items.iter().map(reword).collect::<Option<_>>()?),
            one => reword(one)?,
        };
        self.kind.check(reworded).ok()
    }

    /// The option that used to have this word.
    pub(crate) fn option_once_called(&self, word: &str) -> Option<&String> {
        let found = self.renamed_options.iter().find(|one| one.old == word);
        found.map(|one| &one.new)
    }
}
