//! The traits by which features and tools take part in the editor.

use std::any::Any;
use std::time::Duration;

use egui::Ui;
use glam::DVec2;
use jarvig_link::{Event as LinkEvent, RequestId};
use jarvig_protocol::{Answer, Command, EntityUuid};
use jarvig_view::{Projection, ViewId};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::context::Context;
use super::intent::Intent;
use super::painter::ViewPainter;
use super::requests::Request;
use super::views::Preview;
use super::world::PickMode;

/// The state of one part of the editor. The editor calls every feature's hooks, and each hook does
/// nothing unless the feature says otherwise.
#[expect(unused_variables)]
pub trait Feature: Any {
    /// Brings its state in line with the context. It is called at least once after each intent and
    /// in each frame, so it compares versions before it does any work.
    fn update(&mut self, cx: &mut Context) {}

    /// Called once in each frame, for work that is spread over frames.
    fn begin_frame(&mut self, cx: &mut Context) {}

    /// How long until it needs a frame, if nothing else happens.
    fn wakes_in(&self, cx: &Context) -> Option<Duration> {
        None
    }

    /// Any event of the link but an update, an answer or a query's result.
    fn link_event(&mut self, cx: &mut Context, event: &LinkEvent) {}

    /// The replica and the hierarchy have taken in an update.
    fn world_changed(&mut self, cx: &mut Context, change: WorldChange) {}

    /// Another feature has made a request.
    fn sent(&mut self, request: RequestId, commands: &[Command]) {}

    /// A request of any feature has its answer.
    fn answered(&mut self, cx: &mut Context, request: &Request, answer: &Answer) {}

    /// Sends what the user has typed. It is called before whatever the user does next.
    fn commit(&mut self, cx: &mut Context) {}

    /// Whether the user is typing into it, so that the selection must not change by itself.
    fn has_draft(&self) -> bool {
        false
    }

    /// Adds what it shows in place of the saved world. It is called after each update of the world,
    /// and after [`Context::invalidate_preview`].
    fn preview(&mut self, cx: &Context, preview: &mut Preview) {}

    /// Whether it is in a mode that Escape would end.
    fn is_in_mode(&self, cx: &Context) -> bool {
        false
    }

    /// Ends its [mode](Self::is_in_mode).
    fn escape(&mut self, cx: &mut Context) {}

    /// The user has clicked an entity, or beside all, in a view or the outliner. Says whether it
    /// takes the click, which then selects nothing.
    fn take_click(&mut self, cx: &mut Context, entity: Option<EntityUuid>) -> bool {
        false
    }

    /// [`Context::go_to`] has given the keyboard to a panel.
    fn keyboard_jumped(&mut self, cx: &Context) {}

    /// Takes an input event ahead of the actions' keys, unless a field or a menu has the keyboard.
    fn input(&self, cx: &Context, ui: &Ui, event: &egui::Event) -> Option<Intent> {
        None
    }

    /// A line of help for the top of a view.
    fn caption(&self, cx: &Context, view: ViewId) -> Option<String> {
        None
    }

    /// What it is doing, for the status bar.
    fn activity(&self) -> Option<&'static str> {
        None
    }

    /// What leaving the world now would abandon, such as "An import".
    fn unfinished_work(&self) -> Option<&'static str> {
        None
    }

    /// The user leaves without waiting for that.
    fn abandon_work(&mut self) {}

    /// Adds what is kept of it until this world is next opened, under keys of its own.
    fn save_settings(&self, settings: &mut FeatureSettings) {}

    /// Takes that back. The file may have been edited, or may lack its keys.
    fn restore_settings(&mut self, settings: &FeatureSettings) {}
}

/// What features store, each under keys of its own.
pub type FeatureSettings = serde_json::Map<String, Value>;

/// What is stored under a key, or the default if that is missing or damaged.
pub fn stored<T: DeserializeOwned + Default>(settings: &FeatureSettings, key: &str) -> T {
    let value = settings.get(key);
    value
        .and_then(|value| T::deserialize(value).ok())
        .unwrap_or_default()
}

/// Stores `new`, and says whether it differs from what was there.
pub fn set_if_changed<T: PartialEq>(place: &mut T, new: T) -> bool {
    std::mem::replace(place, new) != *place
}

/// What an update did to the world.
#[derive(Clone, Copy, Debug)]
pub struct WorldChange {
    pub is_baseline: bool,
    pub changes_assets: bool,
}

/// A feature that can have the left mouse button in the views. One tool is in use at a time:
/// an action takes it up with [`Context::use_tool`], and Escape goes back to the default one.
#[expect(unused_variables)]
pub trait Tool: Feature {
    /// Says whether a gesture begins. One that does ends with either `release` or `cancel`.
    fn press(&mut self, cx: &mut Context, view: ViewId, pointer: Pointer) -> bool;

    /// Called in each frame of the gesture, with the time since the last.
    fn drag(&mut self, cx: &mut Context, view: ViewId, pointer: Pointer, seconds: f64) {}

    fn release(&mut self, cx: &mut Context, view: ViewId, pointer: Pointer) {}

    fn cancel(&mut self, cx: &mut Context) {}

    /// Another tool has been taken up, and any gesture has ended.
    fn put_away(&mut self, cx: &mut Context) {}

    /// Whether it is pressed as the button goes down. If not, it is pressed once the pointer has
    /// moved, and a click selects.
    fn starts_on_press(&self) -> bool {
        false
    }

    /// Whether it has a handle here, on which a click must leave the selection alone.
    fn has_handle_at(&self, projection: &Projection, at: DVec2) -> bool {
        false
    }

    /// What the keys for a larger and a smaller step do.
    fn adjust(&mut self, cx: &mut Context, larger: bool) {}

    /// Paints over a view, while it is in use.
    fn paint(&self, cx: &Context, painter: &ViewPainter) {}

    /// The toolbar's buttons that take it up.
    fn buttons(&self, cx: &Context, ui: &mut Ui) -> Vec<Intent> {
        Vec::new()
    }

    /// Its settings in the toolbar, while it is in use.
    fn options(&self, cx: &Context, ui: &mut Ui) -> Vec<Intent> {
        Vec::new()
    }
}

/// A place in a view, and the keys that are held.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pointer {
    pub at: DVec2,
    pub shift: bool,
    pub ctrl: bool,
    pub alt: bool,
}

impl Pointer {
    pub fn pick_mode(&self) -> PickMode {
        match (self.ctrl, self.shift) {
            (true, _) => PickMode::Toggle,
            (false, true) => PickMode::Add,
            (false, false) => PickMode::Replace,
        }
    }
}
