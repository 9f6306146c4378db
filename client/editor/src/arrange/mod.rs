//! Aligning, distributing and mirroring the selection, and making arrays of it.

mod align;
mod array;
mod cards;
#[cfg(test)]
mod tests;

use egui::{Event, Key, Ui};

use self::array::Array;
use crate::framework::{
    Action, Context, Feature, Intent, Menu, Preview, Registry, SHIFT, UiSlot, set_if_changed,
};
use crate::tools::transform::Copies;
use crate::widgets::keys;

// In play, Shift with D or A runs sideways.
const REPEAT: Action = Action::outside_play("Duplicate and repeat the last move", array::repeat)
    .key(SHIFT, Key::D)
    .when(can_arrange);
const ARRAY: Action = Action::outside_play("Array…", |cx| toggle(cx, Card::Array))
    .key(SHIFT, Key::A)
    .when(can_arrange);
const ALIGN: Action = Action::outside_play("Align and distribute…", |cx| toggle(cx, Card::Align))
    .key(SHIFT, Key::L)
    .when(can_arrange);
const MIRRORS: [Action; 3] = [
    mirroring("Mirror on X", Key::X, |cx| align::mirror(cx, 0)),
    mirroring("Mirror on Y", Key::Y, |cx| align::mirror(cx, 1)),
    mirroring("Mirror on Z", Key::Z, |cx| align::mirror(cx, 2)),
];

const AXES: [&str; 3] = ["X", "Y", "Z"];

pub fn register(registry: &mut Registry) {
    registry.feature(Arranger::default());
    registry.menu(Menu::Edit, 320, &[REPEAT, ARRAY, ALIGN]);
    registry.menu(Menu::Tools, 5110, &MIRRORS);
    registry.ui(UiSlot::Floating, cards::show);
}

const fn mirroring(label: &'static str, key: Key, run: fn(&mut Context)) -> Action {
    Action::edit(label, run).key(SHIFT, key).when(can_arrange)
}

fn can_arrange(cx: &Context) -> bool {
    cx.can_edit() && !cx.world.roots.entities.is_empty()
}

fn toggle(cx: &mut Context, card: Card) {
    cx.with(|arranger: &mut Arranger, _| {
        arranger.card = (arranger.card != Some(card)).then_some(card)
    });
}

/// A dialog that floats over the view, which stays in use meanwhile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Card {
    Align,
    Array,
}

#[derive(Default)]
pub struct Arranger {
    card: Option<Card>,
    array: Array,
    /// What the array would make, or why nothing, while its card is open.
    planned: Option<Result<Vec<Copies>, String>>,
    /// What that was planned from.
    sources: Option<(Array, [u64; 3])>,
}

impl Arranger {
    fn make_array(&mut self, cx: &mut Context) {
        if let Ok(rounds) = self.array.plan(cx) {
            array::save(cx, rounds);
            self.card = None;
        }
    }
}

impl Feature for Arranger {
    fn update(&mut self, cx: &mut Context) {
        self.card.take_if(|_| !cx.can_edit());
        let versions = [
            cx.replica().revision(),
            cx.world.roots.version,
            cx.requests.predictions.version,
        ];
        let sources = (self.card == Some(Card::Array)).then_some((self.array, versions));
        if set_if_changed(&mut self.sources, sources) {
            self.planned = sources.map(|(array, _)| array.plan(cx));
            cx.invalidate_preview();
        }
    }

    fn preview(&mut self, _: &Context, preview: &mut Preview) {
        let copies = self.planned.iter().flatten().flatten().flatten();
        (preview.copies).extend(copies.map(|(target, pose)| (target.entity, pose.clone())));
    }

    fn input(&self, _: &Context, ui: &Ui, event: &Event) -> Option<Intent> {
        let (key, ..) = keys::press(event).filter(|_| self.card == Some(Card::Array))?;
        (key == Key::Enter && ui.memory(|memory| memory.focused().is_none()))
            .then(|| Intent::with(Self::make_array))
    }

    fn is_in_mode(&self, _: &Context) -> bool {
        self.card.is_some()
    }

    fn escape(&mut self, _: &mut Context) {
        self.card = None;
    }
}
