//! What features are built on, and know of each other through.
//!
//! A [`Feature`] owns its state, and tells the [`Registry`] of its actions, panels and tools. It
//! works on the [`Context`], which holds what all share. The [`Editor`] runs them, and names none.

mod action;
mod context;
pub mod controls;
mod editor;
mod feature;
mod intent;
mod keymap;
mod layer_scope;
mod layout;
mod log;
mod painter;
mod prefab_scope;
mod registry;
mod renderer;
mod requests;
mod status;
mod throttle;
mod views;
mod world;

pub use self::action::{ALT, Action, CTRL, CTRL_SHIFT, PLAIN, SHIFT, key_name};
pub use self::context::{Context, Leaving, Offer, PlayState, UiRequest};
pub use self::editor::{Editor, ViewSettings};
pub use self::feature::{
    Feature, FeatureSettings, Pointer, Tool, WorldChange, set_if_changed, stored,
};
pub use self::intent::Intent;
pub use self::keymap::{Binding, Keymap, Scope, reset_keys, system_use};
pub use self::layer_scope::{into_layer, set_layer};
pub use self::layout::{DockArea, Layout, Pane, PaneName};
pub use self::log::{Level, Line, OutputLog};
pub use self::painter::{ViewPainter, within};
pub use self::prefab_scope::as_prefab_edit;
pub use self::registry::{Menu, Panel, Registry, UiSlot};
pub use self::renderer::ViewRenderer;
pub use self::requests::{Request, Then};
pub use self::status::Health;
pub use self::throttle::Throttle;
pub use self::views::{Preview, SceneVersion};
pub use self::world::{PickMode, World};
