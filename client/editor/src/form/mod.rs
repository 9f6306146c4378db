//! Forms: a line of controls for each field of any kind, and the changes that come of using them.
//! The inspector and the Types panel are made of these.

mod assets;
mod controls;
mod field;
mod line;
mod lists;
mod references;
mod scrub;
mod value;

use std::fmt::Debug;
use std::hash::Hash;
use std::marker::PhantomData;

use egui::{Frame, Id, Key, Margin, Modifiers, Ui};

pub use self::assets::Assets;
pub use self::controls::TextSlot;
pub use self::field::{Change, Field, FieldAction, Mark, common};
pub use self::line::{labelled, tool};
pub use self::value::Part;
use crate::framework::controls::end_draft;
use crate::framework::{Context, Editor, Feature, Intent, Pane, ViewRenderer};
use crate::theme;

/// A feature whose panel has a form.
#[expect(unused_variables)]
pub trait FormOwner: Feature + Sized {
    const PANE: Pane;
    /// Names a field.
    type Key: Copy + Debug + Eq + Hash + 'static;

    fn draft(&self) -> Option<&Draft<Self::Key>>;

    fn set_draft(&mut self, draft: Option<Draft<Self::Key>>);

    fn change(&mut self, cx: &mut Context, key: Self::Key, change: Change);

    /// The slot that the next click on an entity will fill.
    fn picking(&self) -> Option<Slot<Self::Key>> {
        None
    }

    fn set_picking(&mut self, cx: &mut Context, slot: Option<Slot<Self::Key>>) {}
}

/// A place for a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot<K> {
    Name,
    /// One part of a field, such as a number or a text.
    Part(K, usize),
    /// The item to add to a list.
    NewItem(K),
}

impl<K> Slot<K> {
    pub fn field(self) -> Option<K> {
        match self {
            Self::Name => None,
            Self::Part(key, _) | Self::NewItem(key) => Some(key),
        }
    }
}

/// Text that has been typed, or written by a drag, and not yet committed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Draft<K> {
    pub slot: Slot<K>,
    pub text: String,
    /// What the slot held when the typing began.
    pub over: Option<String>,
    /// What was typed into other parts of the field, and is committed with this.
    earlier: Vec<Self>,
    /// Whether the pointer is writing it, and not the keyboard.
    is_dragged: bool,
}

impl<K: PartialEq> Draft<K> {
    /// Of a slot that holds `over`, before anything is typed.
    fn new(slot: Slot<K>, over: Option<String>) -> Self {
        Self {
            slot,
            text: over.clone().unwrap_or_default(),
            over,
            earlier: Vec::new(),
            is_dragged: false,
        }
    }

    /// Itself, or the earlier one that is for a slot.
    fn of_slot(&self, slot: &Slot<K>) -> Option<&Self> {
        let mut all = std::iter::once(self).chain(&self.earlier);
        all.find(|draft| draft.slot == *slot)
    }

    /// Goes on in another part of the field.
    fn then(mut self, next: Self) -> Self {
        let mut earlier = std::mem::take(&mut self.earlier);
        earlier.push(self);
        let again = earlier
            .extract_if(.., |draft| draft.slot == next.slot)
            .next();
        Self {
            earlier,
            ..again.unwrap_or(next)
        }
    }

    /// What to say if there is nowhere left to put it.
    pub fn orphaned(&self) -> String {
        let text = &self.text;
        format!("\"{text}\" was not applied: what it was typed for is gone")
    }
}

/// Draws fields, and gathers what the user does with them.
pub struct Form<'a, T> {
    pub editor: &'a Editor,
    pub renderer: &'a mut dyn ViewRenderer,
    pub intents: Vec<Intent>,
    pub can_edit: bool,
    pub label_width: f32,
    owner: PhantomData<T>,
}

impl<'a, T: FormOwner> Form<'a, T> {
    pub fn new(editor: &'a Editor, renderer: &'a mut dyn ViewRenderer) -> Self {
        Self {
            editor,
            renderer,
            intents: Vec::new(),
            can_edit: editor.can_edit(),
            label_width: theme::LABEL_WIDTH,
            owner: PhantomData,
        }
    }

    /// Has the owner do something once the panel is drawn.
    pub fn queue(&mut self, work: impl FnOnce(&mut T, &mut Context) + 'static) {
        self.intents.push(Intent::with(work).in_panel(T::PANE));
    }

    fn change(&mut self, field: &Field<T::Key>, change: Change) {
        let key = field.key;
        self.queue(move |owner, cx| owner.change(cx, key, change));
    }

    /// The draft, if this is the slot that it is in now.
    fn draft_of(&self, slot: Slot<T::Key>) -> Option<&'a Draft<T::Key>> {
        (self.editor.get::<T>().draft()).filter(|draft| draft.slot == slot)
    }

    /// Has the keyboard type into a slot. What was typed into another is sent first.
    fn type_in(&mut self, draft: Draft<T::Key>) {
        let intent = Intent::with(|owner: &mut T, cx| {
            if owner
                .draft()
                .is_some_and(|other| draft.of_slot(&other.slot).is_none())
            {
                owner.commit(cx);
            }
            owner.set_draft(Some(draft));
        });
        self.intents.push(intent.in_panel(T::PANE).keeping_drafts());
    }
}

/// The widget where a slot is typed.
pub fn slot_id<T: FormOwner>(slot: Slot<T::Key>) -> Id {
    Id::unique(("field", T::PANE, slot))
}

/// Call it after drawing. It ends the draft however the keyboard left it, and even if its field is
/// gone.
pub fn end_typing<T: FormOwner>(ui: &Ui, editor: &mut Editor) {
    let Some(draft) = editor.get::<T>().draft() else {
        return;
    };
    let (is_dragged, id) = (draft.is_dragged, slot_id::<T>(draft.slot));
    let goes_on = match is_dragged {
        true => ui.ctx().dragged_id().is_some(),
        false => ui.memory(|memory| memory.has_focus(id)),
    };
    if !goes_on {
        editor.apply([end_draft(ui, |owner: &mut T| owner.set_draft(None))]);
        // No field had the keyboard, so the same Escape would go on to deselect.
        ui.input_mut(|input| is_dragged && input.consume_key(Modifiers::NONE, Key::Escape));
    }
}

/// A group of lines, set in from the panel's edges.
pub fn padded(ui: &mut Ui, content: impl FnOnce(&mut Ui)) {
    let margin = Margin::symmetric(theme::PADDING as i8, 2 * theme::GAP as i8);
    Frame::NONE.inner_margin(margin).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = theme::GAP;
        content(ui);
    });
}
