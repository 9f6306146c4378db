//! Where features declare what they add to the editor.

use std::any::TypeId;

use egui::{Key, Response, Ui};
use jarvig_view::ViewId;

use super::action::{ALT, Action, CTRL};
use super::context::Context;
use super::editor::Editor;
use super::feature::{Feature, Tool};
use super::intent::Intent;
use super::keymap::Binding;
use super::layout::{DockArea, Pane};
use super::painter::ViewPainter;
use super::renderer::ViewRenderer;

/// The menus of the menu bar, in order, and the one that a right click on entities opens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Menu {
    File,
    Edit,
    Create,
    Build,
    Prefab,
    Tools,
    View,
    Run,
    Window,
    Help,
    Entities,
}

impl Menu {
    pub const BAR: [Self; 10] = {
        use Menu::*;
        [
            File, Edit, Create, Build, Prefab, Tools, View, Run, Window, Help,
        ]
    };

    pub fn title(self) -> String {
        format!("{self:?}")
    }
}

/// A place in the window's frame, outside the panels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UiSlot {
    /// Laid out from the right.
    MenuBar,
    /// Before the tools.
    Toolbar,
    /// Dialogs and cards, over the panels.
    Floating,
    /// After the frame's keys have been read.
    EndOfFrame,
}

/// A panel that can be docked.
#[derive(Clone, Copy)]
pub struct Panel {
    pub pane: Pane,
    pub title: &'static str,
    /// Its place in the Window menu, from 1. Alt and this digit go to it, or from 10 on Alt and
    /// its title's first letter.
    pub number: u16,
    pub go_to_label: &'static str,
    /// With Ctrl, this opens and closes it.
    pub toggle_key: Option<Key>,
    pub area: DockArea,
    /// Whether going to it gives the keyboard to its first control.
    pub focuses_control: bool,
    pub show: fn(&mut Ui, &mut Editor, &mut dyn ViewRenderer),
}

/// Reads a view's input, before its picture is drawn.
pub type ViewInput = fn(&Response, &mut Editor, ViewId);
/// Paints over a view's picture.
pub type ViewOverlay = fn(&Ui, &mut Editor, &mut dyn ViewRenderer, &ViewPainter);
/// Shows entries at the end of a menu that depend on the world, and so are no actions.
pub type MenuPart = fn(&mut Ui, &Context) -> Option<Intent>;
type UiPart = fn(&mut Ui, &mut Editor);
/// What the user wants, and how it is done.
type Control = (&'static str, &'static str);

pub(super) enum Registered {
    Feature(Box<dyn Feature>),
    Tool(Box<dyn Tool>),
}

impl Registered {
    pub fn feature(&self) -> &dyn Feature {
        match self {
            Self::Feature(feature) => &**feature,
            Self::Tool(tool) => &**tool,
        }
    }

    pub fn feature_mut(&mut self) -> &mut dyn Feature {
        match self {
            Self::Feature(feature) => &mut **feature,
            Self::Tool(tool) => &mut **tool,
        }
    }
}

/// All that the features have declared.
#[derive(Default)]
pub struct Registry {
    /// The context takes these.
    pub(super) features: Vec<(TypeId, Option<Registered>)>,
    pub(super) default_tool: usize,
    /// Sorted.
    entries: Vec<(Menu, u16, Action)>,
    /// Sorted by number.
    pub panels: Vec<Panel>,
    ui_parts: Vec<(UiSlot, UiPart)>,
    pub menu_parts: Vec<(Menu, MenuPart)>,
    pub view_inputs: Vec<ViewInput>,
    pub view_overlays: Vec<ViewOverlay>,
    /// What is done by holding a key.
    pub movements: Vec<Binding>,
    /// The help's sections on the mouse, and on keys that are no actions.
    pub help: Vec<(&'static str, Vec<Control>)>,
}

impl Registry {
    /// Adds a feature's state.
    pub fn feature<T: Feature>(&mut self, state: T) {
        let state = Registered::Feature(Box::new(state));
        self.features.push((TypeId::of::<T>(), Some(state)));
    }

    /// Adds a tool's state. The toolbar lists tools in this order.
    pub fn tool<T: Tool>(&mut self, state: T) {
        let state = Registered::Tool(Box::new(state));
        self.features.push((TypeId::of::<T>(), Some(state)));
    }

    /// Adds the tool that is in use when no other is.
    pub fn default_tool(&mut self, state: impl Tool) {
        self.default_tool = self.features.len();
        self.tool(state);
    }

    /// Puts actions in a menu, in order of `position`. A line parts each hundred from the next.
    pub fn menu(&mut self, menu: Menu, position: u16, actions: &[Action]) {
        let entries = actions.iter().map(|action| (menu, position, *action));
        self.entries.extend(entries);
        self.entries
            .sort_by_key(|(menu, position, _)| (*menu, *position));
    }

    /// Adds a panel, and its entries in the Window menu.
    pub fn panel(&mut self, panel: Panel) {
        let toggle = Action::toggle(panel.title, panel.pane);
        let toggle = panel.toggle_key.map_or(toggle, |key| toggle.key(CTRL, key));
        let go_to = Action::go_to(panel.go_to_label, panel.pane);
        let digit = Key::from_name(&panel.number.to_string());
        let key = digit.or_else(|| Key::from_name(panel.title.get(..1)?));
        let go_to = key.map_or(go_to, |key| go_to.key(ALT, key));
        self.menu(Menu::Window, 100 + panel.number, &[toggle]);
        self.menu(Menu::Window, 200 + panel.number, &[go_to]);
        self.panels.push(panel);
        self.panels.sort_by_key(|panel| panel.number);
    }

    /// Has `show` called in every frame.
    pub fn ui(&mut self, slot: UiSlot, show: UiPart) {
        self.ui_parts.push((slot, show));
    }

    /// Adds lines to a section of the help.
    pub fn help(&mut self, section: &'static str, lines: &[Control]) {
        match self.help.iter_mut().find(|(title, _)| *title == section) {
            Some((_, known)) => known.extend(lines),
            None => self.help.push((section, lines.to_vec())),
        }
    }

    pub fn ui_parts(&self, slot: UiSlot) -> impl Iterator<Item = UiPart> {
        let parts = self.ui_parts.iter().filter(move |(own, _)| *own == slot);
        parts.map(|(_, show)| *show)
    }

    /// A menu's actions, each with the number of its group.
    pub fn entries(&self, menu: Menu) -> impl Iterator<Item = (u16, &Action)> {
        let entries = self.entries.iter().filter(move |entry| entry.0 == menu);
        entries.map(|(_, position, action)| (position / 100, action))
    }

    /// Every action, with its menu in the menu bar.
    pub fn actions(&self) -> impl Iterator<Item = (Menu, &Action)> {
        let all = (self.entries.iter()).map(|(menu, _, action)| (*menu, action));
        all.filter(|(menu, _)| *menu != Menu::Entities)
    }

    pub fn action(&self, label: &str) -> Option<Action> {
        (self.actions().map(|(_, action)| *action)).find(|action| action.label == label)
    }

    pub fn find_panel(&self, id: &str) -> Option<&Panel> {
        self.panels.iter().find(|panel| panel.pane.0 == id)
    }
}
