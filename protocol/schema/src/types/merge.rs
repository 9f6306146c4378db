//! The three-way merge of a custom type, which serves two users who revise it at once, and undo.

use super::{FieldInfo, TypeInfo};
use crate::FieldId;

impl TypeInfo {
    /// Makes those changes from `base` to `wanted` that nobody has made differently here, and
    /// names the parts that somebody has.
    #[doc(hidden)]
    pub fn merge(&mut self, base: &Self, wanted: &Self) -> Vec<String> {
        let mut conflicts = Vec::new();
        for (part, merges) in [
            ("name", merge(&mut self.name, &base.name, &wanted.name)),
            (
                "description",
                merge(
                    &mut self.description,
                    &base.description,
                    &wanted.description,
                ),
            ),
            (
                "marker",
                merge(&mut self.marker, &base.marker, &wanted.marker),
            ),
        ] {
            conflicts.extend((!merges).then(|| part.to_owned()));
        }
        let ids =
            |info: &Self| -> Vec<FieldId> { info.fields.iter().map(|field| field.id).collect() };
        let mut kept = ids(base);
        kept.retain(|id| self.field(*id).is_some());
        let is_reordered = !(ids(self).into_iter().filter(|id| kept.contains(id))).eq(kept.clone());
        let mut order = match is_reordered {
            true => [ids(self), ids(wanted)].concat(),
            false => [ids(wanted), ids(self)].concat(),
        };
        let mut seen = foldhash::HashSet::default();
        order.retain(|id| seen.insert(*id));

        let mut fields = Vec::new();
        for id in order {
            let mut field = self.field(id);
            let [before, after] = [base, wanted].map(|info| info.field(id));
            let is_name_taken = after.filter(|_| before != after).is_some_and(|after| {
                let other =
                    (self.fields.iter()).find(|other| other.id != id && is_same_name(other, after));
                other.is_some_and(|other| base.field(other.id) != Some(other))
            });
            if is_name_taken || !merge(&mut field, &before, &after) {
                let named = field.or(after).or(before);
                conflicts.extend(named.map(|field| format!("field {}", field.name)));
            }
            fields.extend(field.cloned());
        }
        // A field that had to stay may hold a name that another was to take.
        let is_doubled = |(place, field): (usize, &FieldInfo)| {
            (fields[..place].iter()).any(|earlier| is_same_name(earlier, field))
        };
        match fields.iter().enumerate().any(is_doubled) {
            true => conflicts.push("fields".into()),
            false => self.fields = fields,
        }
        conflicts
    }
}

fn is_same_name(a: &FieldInfo, b: &FieldInfo) -> bool {
    let lower = |field: &'_ FieldInfo| field.name.to_lowercase();
    lower(a) == lower(b)
}

/// Says false if both sides have changed the value, and differently.
pub(crate) fn merge<T: Clone + PartialEq>(now: &mut T, base: &T, wanted: &T) -> bool {
    if now == base {
        now.clone_from(wanted);
    }
    now == wanted || base == wanted
}
