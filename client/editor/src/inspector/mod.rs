//! The inspector: the fields of the selection or of an asset, made from the type registry.

mod add_component;
mod extensions;
mod intents;
mod model;
mod overrides;
mod panel;
mod prefab;
mod preview;
mod sheet;
#[cfg(test)]
mod tests;

use egui::Key;
use jarvig_link::Event as LinkEvent;
use jarvig_protocol::EntityUuid;
use jarvig_view::ViewId;

use self::model::{InspectorModel, inspectable};
use self::sheet::FieldKey;
use crate::content::{ContentBrowser, Opened};
use crate::form::{Change, Draft, FormOwner, Part, Slot};
use crate::framework::{
    Action, CTRL_SHIFT, Context, DockArea, Feature, Menu, Pane, Panel, Preview, Registry,
    WorldChange, set_if_changed,
};
use crate::outliner;
use crate::scene::Pose;

pub const PANE: Pane = Pane("Inspector");

const ADD_COMPONENT: Action = Action::edit("Add component…", |cx| {
    cx.layout.open(PANE);
    cx.with(|inspector: &mut Inspector, _| inspector.focus = Some(FocusRequest::AddComponent));
})
.key(CTRL_SHIFT, Key::A)
.moves_keyboard()
.when(|cx| (cx.get::<Inspector>().model.sheet()).is_some_and(|sheet| !sheet.addable.is_empty()));

pub fn register(registry: &mut Registry) {
    registry.feature(Inspector::default());
    registry.feature(overrides::OverrideList::default());
    registry.menu(Menu::Edit, 700, &[ADD_COMPONENT]);
    registry.panel(Panel {
        pane: PANE,
        title: "Inspector",
        number: 4,
        go_to_label: "Go to the inspector",
        toggle_key: None,
        area: DockArea::Right,
        focuses_control: true,
        show: panel::show,
    });
}

#[derive(Default)]
pub struct Inspector {
    pub model: InspectorModel,
    /// The control that is to get the keyboard.
    focus: Option<FocusRequest>,
    /// The slot that the next click on an entity fills.
    picking: Option<Slot<FieldKey>>,
    /// The versions of the selection, the predictions, the types and the overrides that it shows.
    selection: u64,
    predictions: u64,
    types: u64,
    overrides: u64,
    /// The version of the selection when it turned to an asset.
    selection_at_asset: u64,
    is_stale: bool,
    /// The draft that the views show, and the poses that come of it.
    shown_draft: Option<Draft<FieldKey>>,
    drafted_poses: Vec<(EntityUuid, Pose)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FocusRequest {
    AddComponent,
    Name,
}

impl Inspector {
    fn picked_for(&self) -> Option<&sheet::Field> {
        self.model.sheet()?.field(self.picking?.field()?)
    }
}

impl Feature for Inspector {
    fn update(&mut self, cx: &mut Context) {
        if self.has_draft() && !cx.layout.shows(PANE) {
            self.commit(cx);
        }
        let (selection, predictions) = (cx.selection.version(), cx.requests.predictions.version);
        if set_if_changed(&mut self.selection, selection) {
            (cx.link).subscribe(inspectable(cx.selection.entities()).to_vec());
            (self.is_stale, self.picking) = (true, None);
        }
        self.is_stale |= set_if_changed(&mut self.predictions, predictions);
        self.is_stale |= set_if_changed(&mut self.types, cx.world.types_version);
        self.is_stale |= set_if_changed(&mut self.overrides, cx.snapshot().overrides_version());
        cx.with(|browser: &mut ContentBrowser, cx| {
            let opened = browser.opened.take();
            if opened.is_some() {
                cx.layout.open(PANE);
                self.selection_at_asset = selection;
            }
            let has_moved_on = self.selection_at_asset != selection || cx.pane == outliner::PANE;
            let stays = !has_moved_on || self.has_draft();
            self.is_stale |=
                set_if_changed(&mut self.model.asset, browser.selected.filter(|_| stays));
            if self.is_stale {
                self.model.refresh(cx);
            }
            browser.selected = self.model.asset;
            if opened == Some(Opened::New) {
                self.focus = browser.selected.map(|_| FocusRequest::Name);
            }
        });
        if std::mem::take(&mut self.is_stale) || self.shown_draft != self.model.draft {
            self.shown_draft.clone_from(&self.model.draft);
            self.show_edits(cx);
        }
        if self.picked_for().is_none() || !cx.can_edit() {
            self.picking = None;
        }
    }

    fn preview(&mut self, _: &Context, preview: &mut Preview) {
        preview.poses.extend(self.drafted_poses.iter().cloned());
    }

    fn is_in_mode(&self, _: &Context) -> bool {
        self.picking.is_some()
    }

    fn escape(&mut self, _: &mut Context) {
        self.picking = None;
    }

    fn caption(&self, _: &Context, _: ViewId) -> Option<String> {
        let label = &self.picked_for()?.label;
        Some(format!(
            "Click an entity for {label}, here or in the outliner  ·  Escape cancels"
        ))
    }

    /// A click that misses leaves the picking as it is.
    fn take_click(&mut self, cx: &mut Context, entity: Option<EntityUuid>) -> bool {
        let is_picking = self.picking.is_some();
        let part = Part::Entity(entity);
        match self.picking.take_if(|_| entity.is_some()) {
            Some(Slot::Part(key, index)) => self.change(cx, key, Change::Set(vec![(index, part)])),
            Some(Slot::NewItem(key)) => self.change(cx, key, Change::Append(Some(part))),
            _ => {}
        }
        is_picking
    }

    fn link_event(&mut self, _: &mut Context, event: &LinkEvent) {
        self.is_stale |= matches!(
            event,
            LinkEvent::Inspected | LinkEvent::LocksChanged | LinkEvent::RunChanged
        );
    }

    fn world_changed(&mut self, _: &mut Context, change: WorldChange) {
        self.is_stale |= change.changes_assets;
    }

    fn commit(&mut self, cx: &mut Context) {
        if let Some(draft) = self.model.draft.take() {
            if let Some((key, change)) = self.model.salvaged(&draft) {
                self.change(cx, key, change);
            }
            self.edit(cx, ("Set", draft.slot.field()), self.model.typed(&draft));
        }
    }

    fn has_draft(&self) -> bool {
        self.model.draft.is_some()
    }
}
