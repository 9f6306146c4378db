//! The output log's panel, and what it says of the connection.

mod panel;

use egui::Key;
use jarvig_link::Event as LinkEvent;

use crate::framework::{Action, Context, DockArea, Feature, Level, Menu, Pane, Panel, Registry};
use crate::text::count;

const CLEAR: Action =
    Action::new("Clear output log", |cx| cx.log.clear()).when(|cx| !cx.log.lines().is_empty());

pub fn register(registry: &mut Registry) {
    registry.feature(ConnectionLog);
    registry.menu(Menu::Window, 301, &[CLEAR]);
    registry.panel(Panel {
        pane: Pane("Log"),
        title: "Output log",
        number: 7,
        go_to_label: "Go to the output log",
        toggle_key: Some(Key::L),
        area: DockArea::Bottom,
        focuses_control: true,
        show: |ui, editor, _| panel::show(ui, editor),
    });
}

struct ConnectionLog;

impl Feature for ConnectionLog {
    fn link_event(&mut self, cx: &mut Context, event: &LinkEvent) {
        let (level, line) = match (event, cx.link.held()) {
            (LinkEvent::Connected, _) => (Level::Info, format!("Connected to {}", cx.title())),
            (LinkEvent::Disconnected(cause), _) => {
                (Level::Warning, format!("Not connected: {cause}"))
            }
            (LinkEvent::Fault(cause), _) => {
                let line = format!("This copy of the world went wrong and is reloading: {cause}");
                (Level::Error, line)
            }
            (LinkEvent::Held, Some(hold)) => {
                let edits = count(hold.requests.len(), "edit is", "edits are");
                let line = format!("{edits} held, because {}", hold.reason);
                (Level::Warning, line)
            }
            _ => return,
        };
        cx.log.write(level, &line);
    }
}
