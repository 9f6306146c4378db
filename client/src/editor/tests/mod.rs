//! The whole editor, short of its window: real panels driven by label, over a scripted world.

mod content;
mod history;
mod inspector;
mod keys;
mod outliner;
mod past;
mod safety;
mod scale;
mod screens;
mod shell;
mod stage;
mod undo;
mod world;

use std::any::Any;
use std::time::Instant;

use egui::{Event, Key, Modifiers, PointerButton, Pos2, Role};
use egui_kittest::kittest::Queryable;
use egui_kittest::{Harness, Node};
use jarvig_protocol::{Command, EntityUuid};

pub use self::past::Past;
use self::screens::Screens;
use self::world::ScriptedWorld;
use super::input::{self, InputPacer};
use super::state::{Editor, Stage};
use super::{panels, theme};

/// An editor, and a user at it. Each thing that they do runs until the editor is idle.
struct Desk {
    ui: Harness<'static, (Editor, Screens)>,
}

impl Desk {
    fn new() -> Self {
        Self::on(ScriptedWorld::new())
    }

    fn on(world: ScriptedWorld) -> Self {
        let editor = Editor::new("main", Box::new(world), Stage::new(|| {}).unwrap());
        let frame = |ui: &mut egui::Ui, (editor, screens): &mut (Editor, Screens)| {
            editor.update(Instant::now());
            screens.drawn.clear();
            panels::show(ui, editor, screens);
            // As the link's waker does.
            let world: &ScriptedWorld = (&*editor.link as &dyn Any).downcast_ref().unwrap();
            if !world.news.is_empty() {
                ui.request_repaint();
            }
        };
        let builder = Harness::builder().with_size([1440.0, 900.0]);
        let builder = builder.with_max_steps(20).with_context_setup(|ctx| {
            theme::install(ctx);
            input::configure(ctx);
        });
        Self {
            ui: builder.build_ui_state(frame, (editor, Screens::default())),
        }
    }

    fn editor(&self) -> &Editor {
        &self.ui.state().0
    }

    fn screens(&mut self) -> &mut Screens {
        &mut self.ui.state_mut().1
    }

    fn world(&self) -> &ScriptedWorld {
        (&*self.editor().link as &dyn Any).downcast_ref().unwrap()
    }

    /// Has something happen at the server.
    fn elsewhere<T>(&mut self, change: impl FnOnce(&mut ScriptedWorld) -> T) -> T {
        let link: &mut dyn Any = &mut *self.ui.state_mut().0.link;
        let result = change(link.downcast_mut().unwrap());
        self.ui.run();
        result
    }

    fn uuid(&self, name: &str) -> EntityUuid {
        self.world().named(name)
    }

    fn requests(&self) -> &[Vec<Command>] {
        &self.world().requests
    }

    fn selected(&self) -> &[EntityUuid] {
        self.editor().selection.entities()
    }

    fn shows(&self, text: &str) -> bool {
        self.ui.query_all_by_label_contains(text).next().is_some()
    }

    fn logged(&self, text: &str) -> usize {
        let lines = self.editor().log.lines().iter();
        lines.filter(|line| line.text.contains(text)).count()
    }

    fn click(&mut self, label: &str) {
        self.ui.get_by_label(label).click();
        self.ui.run();
    }

    fn ctrl_click(&mut self, label: &str) {
        (self.ui.get_by_label(label)).click_modifiers(Modifiers::COMMAND);
        self.ui.run();
    }

    fn click_at(&mut self, at: Pos2, modifiers: Modifiers) {
        self.ui.hover_at(at);
        for pressed in [true, false] {
            let event = button(at, PointerButton::Primary, pressed);
            self.ui.event_modifiers(event, modifiers);
        }
        self.ui.run();
    }

    fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.ui.key_press_modifiers(modifiers, key);
        self.ui.run();
    }

    fn wheel(&mut self, notches: f32) {
        self.ui.event(Event::MouseWheel {
            unit: egui::MouseWheelUnit::Line,
            delta: egui::vec2(0.0, notches),
            phase: egui::TouchPhase::Move,
            source: egui::MouseWheelSource::Wheel,
            modifiers: Modifiers::NONE,
        });
        self.ui.run();
    }

    fn key(&mut self, key: Key) {
        self.press(Modifiers::NONE, key);
    }

    fn field<'a>(&'a self, label: &'a str) -> Node<'a> {
        self.ui.get_by_role_and_label(Role::TextInput, label)
    }

    fn value(&self, label: &str) -> String {
        self.field(label).value().unwrap()
    }

    /// Clicks a field and types, which replaces what it held.
    fn type_in(&mut self, label: &str, text: &str) {
        self.field(label).click();
        self.ui.run();
        self.ui.event(Event::Text(text.into()));
        self.ui.run();
    }

    /// Delivers events as the window does when they have piled up behind a slow frame.
    fn all_at_once(&mut self, mut events: Vec<Event>) {
        let (mut pacer, mut more) = (InputPacer::default(), true);
        while more {
            more = pacer.pace(&mut events);
            self.ui.input_mut().events.append(&mut events);
            self.ui.step();
        }
        self.ui.run();
    }
}

fn button(pos: Pos2, button: PointerButton, pressed: bool) -> Event {
    Event::PointerButton {
        pos,
        button,
        pressed,
        modifiers: Modifiers::NONE,
    }
}

fn click_events(at: Pos2) -> Vec<Event> {
    let [down, up] = [true, false].map(|pressed| button(at, PointerButton::Primary, pressed));
    vec![Event::PointerMoved(at), down, up]
}

fn key_event(key: Key) -> Event {
    Event::Key {
        key,
        physical_key: None,
        pressed: true,
        repeat: false,
        modifiers: Modifiers::NONE,
    }
}
