//! One field of a form, with the value of each thing that has it.

use egui::Color32;
use jarvig_protocol::{AssetUuid, FieldInfo, FieldKind, PropertyValue};

use super::assets::Assets;
use super::value::{self, Part};
use super::{Draft, Slot};
use crate::framework::Context;
use crate::text::{Operator, format_number, parse_adjustment, parse_number, words};

#[derive(Debug)]
pub struct Field<K> {
    pub key: K,
    pub label: String,
    /// What a screen reader calls it.
    pub name: String,
    /// Shown while its text is empty.
    pub hint: &'static str,
    pub info: FieldInfo,
    /// `None` where the values differ.
    pub parts: Vec<Option<Part>>,
    /// For each part that is an asset, the one that shows and its name. For a gap among a mesh's
    /// materials, that is the mesh's own.
    pub assets: Vec<Option<(AssetUuid, String)>>,
    /// Whether it has a kind or a value that only a newer version knows, and so must be left alone.
    pub is_unknown: bool,
    /// Whether the values differ.
    pub is_mixed: bool,
    /// Whether it is required, and empty.
    pub is_missing: bool,
    /// Whether its options are a user's words, which show as they were typed.
    pub is_custom: bool,
    pub mark: Option<Mark>,
    /// The menu of its label. A marked field also has a button for the first.
    pub actions: Vec<FieldAction<K>>,
    values: Vec<PropertyValue>,
}

/// Shows that a field has a value of its own, in place of one that it would follow.
#[derive(Clone, Copy, Debug)]
pub struct Mark {
    pub color: Color32,
    /// For the tooltip.
    pub about: &'static str,
}

#[derive(Clone, Copy, Debug)]
pub struct FieldAction<K> {
    pub label: &'static str,
    pub run: fn(&mut Context, K),
}

/// What the user does to a field.
#[derive(Clone, Debug)]
pub enum Change {
    /// Each value keeps its other parts.
    Set(Vec<(usize, Part)>),
    /// With no part, the new item is like the last.
    Append(Option<Part>),
    Remove(usize),
    Swap(usize, usize),
    /// Works on a number of each value.
    Adjust(usize, Operator, f64),
    Several(Vec<Self>),
}

impl<K: Copy + PartialEq> Field<K> {
    /// `own` are the materials of the mesh, for a field that overrides them.
    pub fn new(
        key: K,
        info: FieldInfo,
        values: Vec<PropertyValue>,
        own: &[Option<AssetUuid>],
        assets: &Assets<'_>,
    ) -> Self {
        let distinct = values.chunk_by(|a, b| a == b).map(|equal| &equal[0]);
        let parts = common(distinct.map(|whole| value::split(&info, whole, own.len())));
        let shown = parts.iter().enumerate().map(|(index, part)| {
            let uuid = match (part, &info.kind) {
                (Some(Part::Asset(None)), FieldKind::Assets(_)) => own[index],
                (Some(Part::Asset(uuid)), _) => *uuid,
                _ => None,
            };
            uuid.map(|uuid| (uuid, assets.label(uuid)))
        });
        Self {
            key,
            label: words(&info.name),
            name: words(&info.name),
            hint: "",
            assets: shown.collect(),
            is_unknown: info.kind == FieldKind::Unknown
                || !values.iter().all(PropertyValue::is_known),
            is_mixed: values.windows(2).any(|pair| pair[0] != pair[1]),
            is_missing: false,
            is_custom: false,
            mark: None,
            actions: Vec::new(),
            info,
            parts,
            values,
        }
    }

    /// The unit of the numbers as they are shown.
    pub fn unit(&self) -> &str {
        match self.info.kind == FieldKind::Rotation || value::is_angle(&self.info) {
            true => "°",
            false => &self.info.unit,
        }
    }

    /// `None` if it is mixed.
    pub fn part(&self, index: usize) -> Option<&Part> {
        self.parts.get(index)?.as_ref()
    }

    /// A part as it would be typed. `None` if it is mixed.
    pub fn text(&self, part: usize) -> Option<String> {
        match self.part(part)? {
            Part::Number(number) => Some(format_number(*number)),
            Part::Whole(number) => Some(number.to_string()),
            Part::Word(text) => Some(text.clone()),
            _ => None,
        }
    }

    /// The draft of a part, before anything is typed.
    pub(super) fn draft(&self, part: usize) -> Draft<K> {
        Draft::new(Slot::Part(self.key, part), self.text(part))
    }

    /// What comes of a draft, if anything.
    pub fn typed(&self, draft: &Draft<K>) -> Result<Option<Change>, String> {
        if draft.earlier.is_empty() {
            return self.typed_part(draft);
        }
        // A part that was only passed through keeps what a colleague has given it since.
        let is_typed = |part: &&Draft<K>| part.over.as_deref().unwrap_or_default() != part.text;
        let parts = draft.earlier.iter().chain([draft]).filter(is_typed);
        let changes = parts.filter_map(|part| self.typed_part(part).transpose());
        let changes: Vec<_> = changes.collect::<Result<_, _>>()?;
        Ok((!changes.is_empty()).then_some(Change::Several(changes)))
    }

    /// Whether a draft can be committed.
    pub(super) fn takes(&self, draft: &Draft<K>) -> bool {
        (self.typed(draft))
            .is_ok_and(|change| change.is_none_or(|change| self.changed(&change).is_ok()))
    }

    /// If a draft cannot be committed, what comes of the parts that were typed before its last.
    pub fn salvaged(&self, draft: &Draft<K>) -> Option<Change> {
        let mut earlier = draft.earlier.clone();
        let last = earlier.pop().filter(|_| !self.takes(draft))?;
        self.typed(&Draft { earlier, ..last }).ok()?
    }

    fn typed_part(&self, draft: &Draft<K>) -> Result<Option<Change>, String> {
        let kind = &self.info.kind;
        let is_list = matches!(kind, FieldKind::List(_));
        let text = match is_list {
            true => draft.text.trim(),
            false => &draft.text,
        };
        let index = match draft.slot {
            Slot::Part(_, index) if is_list => Some(self.follow(draft, index)?),
            Slot::Part(_, index) => Some(index),
            _ => None,
        };
        let shown = index.and_then(|index| self.text(index));
        // The text on show is rounded. Sending it back would round the value.
        if shown.as_deref().unwrap_or_default() == text {
            return Ok(None);
        }
        if let Some(index) = index.filter(|_| *kind.item() != FieldKind::Text)
            && let Some((operator, operand)) = parse_adjustment(text, self.unit())
        {
            return Ok(Some(Change::Adjust(index, operator, operand)));
        }
        let whole = text.trim().parse();
        let part = match (kind.item(), whole, parse_number(text, self.unit())) {
            _ if is_list && text.is_empty() && value::item_parts(kind) == 1 => {
                return Ok(index.map(Change::Remove));
            }
            (FieldKind::Text, ..) => Part::Word(text.into()),
            (FieldKind::Int { .. }, Ok(whole), _) => Part::Whole(whole),
            (.., Some(number)) => Part::Number(number),
            _ => return Err(format!("{}: \"{text}\" is not a number", self.label)),
        };
        Ok(Some(match index {
            Some(index) => Change::Set(vec![(index, part)]),
            None => Change::Append(Some(part)),
        }))
    }

    /// Where the part of a list is that was at `index` when the typing began. A colleague may have
    /// added or removed an item since.
    fn follow(&self, draft: &Draft<K>, index: usize) -> Result<usize, String> {
        let is_it = |place: &usize| self.text(*place) == draft.over;
        if is_it(&index) {
            return Ok(index);
        }
        let is_whole_item = value::item_parts(&self.info.kind) == 1;
        let mut places = (0..self.parts.len()).filter(is_it);
        match (places.next(), places.next()) {
            (Some(only), None) if is_whole_item => Ok(only),
            _ => Err(draft.orphaned()),
        }
    }

    /// Each of its values after a change, or why that cannot be.
    pub fn changed(&self, change: &Change) -> Result<Vec<PropertyValue>, String> {
        let each = self
            .values
            .iter()
            .map(|old| self.apply(&self.info, old.clone(), change));
        let values: Result<_, _> = each.collect();
        values.map_err(|cause| format!("{}: {cause}", self.label))
    }

    fn apply(
        &self,
        info: &FieldInfo,
        old: PropertyValue,
        change: &Change,
    ) -> Result<PropertyValue, String> {
        match *change {
            Change::Set(ref parts) => (parts.iter()).try_fold(old, |value, (index, part)| {
                value::replace(info, value, *index, part)
            }),
            Change::Append(ref part) => value::append(info, old, part.as_ref(), self.is_mixed),
            Change::Remove(index) => Ok(value::remove(old, index)),
            Change::Swap(a, b) => Ok(value::swap(old, a, b)),
            Change::Adjust(index, operator, operand) => {
                value::adjust(info, old, index, |number| operator.apply(number, operand))
            }
            Change::Several(_) if info.kind == FieldKind::Rotation => {
                value::as_angles(info, old, |info, angles| self.apply(info, angles, change))
            }
            Change::Several(ref changes) => {
                (changes.iter()).try_fold(old, |value, change| self.apply(info, value, change))
            }
        }
    }
}

/// What the lists agree on at each place that all of them have.
pub fn common<T: PartialEq>(mut lists: impl Iterator<Item = Vec<T>>) -> Vec<Option<T>> {
    let mut common: Vec<_> = lists.next().into_iter().flatten().map(Some).collect();
    for other in lists {
        common.truncate(other.len());
        for (common, item) in common.iter_mut().zip(other) {
            common.take_if(|common| *common != item);
        }
    }
    common
}
