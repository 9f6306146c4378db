//! The editor around its views.

mod clipboard;
mod dock;
mod fields;
mod focus;
mod palette;
mod rows;
mod start;

use egui::accesskit::Toggled;
use egui_kittest::kittest::NodeT;
use jarvig_protocol::components::{Described, MeshRenderer, Transform};

use super::*;
use crate::editor::actions::{self, Action};
use crate::editor::layout::Pane;
use crate::editor::state::Intent;

const CTRL_SHIFT: Modifiers = Modifiers::COMMAND.plus(Modifiers::SHIFT);

impl Desk {
    /// The usual world, then Hall, which holds Table, which holds Cup.
    fn furnished() -> Self {
        let mut world = ScriptedWorld::new();
        let mut parent = None;
        for name in ["Hall", "Table", "Cup"] {
            let mesh = MeshRenderer::default().to_data();
            parent =
                Some(world.add_under(parent, name, Transform::at([1.0, 0.0, 0.0]), Some(mesh)));
        }
        world.start_over();
        Self::on(world)
    }

    fn labels(&self, role: Role) -> Vec<String> {
        let nodes = self.ui.query_all_by_role(role);
        nodes.filter_map(|it| it.accesskit_node().label()).collect()
    }

    fn selected_names(&self) -> String {
        let names = self
            .selected()
            .iter()
            .map(|it| &*self.world().row(*it).name);
        names.collect::<Vec<_>>().join(" ")
    }

    fn write(&mut self, text: &str) {
        self.ui.event(Event::Text(text.into()));
        self.ui.run();
    }

    fn hover_over(&mut self, label: &str) {
        self.ui.get_by_label(label).hover();
        self.ui.run();
    }

    fn perform(&mut self, action: Action) {
        self.ui.state_mut().0.apply([Intent::Run(action)]);
        self.ui.run();
    }

    /// Presses at one place and moves to another, and keeps the button down.
    fn carry(&mut self, from: Pos2, to: Pos2) {
        self.ui.hover_at(from);
        self.ui.event(button(from, PointerButton::Primary, true));
        self.ui.hover_at(from + egui::vec2(12.0, 0.0));
        self.ui.hover_at(to);
        self.ui.run_steps(2);
    }

    fn put_down(&mut self, at: Pos2) {
        self.ui.event(button(at, PointerButton::Primary, false));
        self.ui.run();
    }
}

fn is_chosen(node: &Node<'_>) -> bool {
    let node = node.accesskit_node();
    node.toggled() == Some(Toggled::True) || node.is_selected() == Some(true)
}
