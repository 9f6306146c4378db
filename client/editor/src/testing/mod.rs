//! The whole editor short of its window, for tests: real panels driven by label, on a real server.

mod first_level;
mod renderer;
mod scale;
mod server;
mod types;
mod views;
mod world;

use std::time::Duration;

use egui::accesskit::Toggled;
use egui::{Event, Key, Modifiers, PointerButton, Pos2, Rect, Role, Ui};
use egui_kittest::kittest::{NodeT, Queryable};
use egui_kittest::{Harness, Node};
use jarvig_link::LinkOptions;
use jarvig_platform::Instant;
use jarvig_protocol::components::{Described, MeshRenderer, Transform};
use jarvig_protocol::wire::Tool;
use jarvig_protocol::{Command, EntityUuid};

pub use self::renderer::FakeRenderer;
pub use self::server::{ADMIN, COLLEAGUE, TestServer, USER, invite};
pub use self::views::X;
pub use self::world::{brick, moss, move_to, set_vector, with_materials};
use crate::framework::{Context, Editor, Intent, Registry, World};
use crate::shell::input::{self, InputPacer};
use crate::widgets::keys;
use crate::{features, shell, theme};

/// An editor, and a user at it. Each thing that they do runs until the editor is idle.
pub struct TestApp {
    pub ui: Harness<'static, (Editor, FakeRenderer, TestServer)>,
}

impl TestApp {
    pub fn new() -> Self {
        Self::on(TestServer::new())
    }

    pub fn on(server: TestServer) -> Self {
        let mut app = Self::opening(server, features::registry(), LinkOptions::new(Tool::Editor));
        app.finish_loading();
        app
    }

    /// One whose link is not let in before its next frame.
    pub fn opening(mut server: TestServer, registry: Registry, options: LinkOptions) -> Self {
        let editor = Editor::new(
            registry,
            server.open_editor(options),
            World::new("main", false, || {}),
        );
        let frame =
            |ui: &mut Ui, (editor, renderer, server): &mut (Editor, FakeRenderer, TestServer)| {
                server.step();
                editor.update(Instant::now());
                renderer.drawn.clear();
                shell::show(ui, editor, renderer);
                // As the link's waker does.
                if server.step() {
                    ui.request_repaint();
                }
            };
        let builder = Harness::builder().with_size([1440.0, 900.0]);
        let builder = builder.with_max_steps(20).with_context_setup(|ctx| {
            theme::install(ctx);
            input::configure(ctx);
        });
        server.go_offline();
        let mut ui = builder.build_ui_state(frame, (editor, FakeRenderer::default(), server));
        ui.state_mut().2.go_online();
        Self { ui }
    }

    pub fn finish_loading(&mut self) {
        while !self.editor().world.is_loaded {
            self.ui.step();
        }
        self.ui.run();
    }

    /// Ends every pause between queries, and runs until those have their answers.
    pub fn wait(&mut self) {
        self.ui
            .state_mut()
            .0
            .update(Instant::now() + Duration::from_secs(60));
        self.ui.run();
    }

    pub fn context(&mut self) -> &mut Context {
        self.ui.state_mut().0.context_mut()
    }

    /// Applies an intent, and draws no frame.
    pub fn intend(&mut self, intent: Intent) {
        self.ui.state_mut().0.apply([intent]);
    }

    pub fn server(&mut self) -> &mut TestServer {
        &mut self.ui.state_mut().2
    }

    pub fn request_labels(&self) -> &[String] {
        &self.editor().requests.sent.0
    }

    /// Has a colleague lock an entity just before the oldest request is served.
    pub fn refuse_by_locking(&mut self, name: &str) {
        self.elsewhere(|world| {
            world.lock(world.named(name));
            world.serve();
        });
    }

    /// Where the notice of that refusal is.
    pub fn refusal_rect(&self) -> Rect {
        let text = &self.editor().notice.as_ref().unwrap().text;
        assert!(text.contains("user-2"), "{text}");
        self.ui.get_by_label(text).rect()
    }

    /// Serves the oldest request a frame of the stream at a time, and checks the editor after each.
    pub fn serve_slowly(&mut self, check: impl Fn(&Self)) {
        self.server().is_lagging = true;
        self.elsewhere(TestServer::serve);
        let frames = std::iter::from_fn(|| {
            self.elsewhere(TestServer::deliver_frame)
                .then(|| check(self))
        });
        assert!(frames.count() >= 2, "an update, and then an answer");
        self.server().is_lagging = false;
    }

    pub fn editor(&self) -> &Editor {
        &self.ui.state().0
    }

    pub fn renderer(&mut self) -> &mut FakeRenderer {
        &mut self.ui.state_mut().1
    }

    pub fn world(&self) -> &TestServer {
        &self.ui.state().2
    }

    /// Has something happen at the server.
    pub fn elsewhere<T>(&mut self, change: impl FnOnce(&mut TestServer) -> T) -> T {
        let result = change(self.server());
        self.ui.run();
        result
    }

    pub fn uuid(&self, name: &str) -> EntityUuid {
        self.world().named(name)
    }

    pub fn requests(&self) -> &[Vec<Command>] {
        &self.editor().requests.sent.1
    }

    /// What a request copies with children.
    pub fn duplicated(&self, request: usize) -> Vec<EntityUuid> {
        match &self.requests()[request][..] {
            [Command::DuplicateTreeAs { pairs }] => {
                pairs.iter().map(|(source, _)| *source).collect()
            }
            other => panic!("{other:?}"),
        }
    }

    pub fn selected(&self) -> &[EntityUuid] {
        self.editor().selection.entities()
    }

    pub fn shows(&self, text: &str) -> bool {
        self.ui.query_all_by_label_contains(text).next().is_some()
    }

    pub fn logged(&self, text: &str) -> usize {
        let lines = self.editor().log.lines().iter();
        lines.filter(|line| line.text.contains(text)).count()
    }

    pub fn click(&mut self, label: &str) {
        self.ui.get_by_label(label).click();
        self.ui.run();
    }

    pub fn ctrl_click(&mut self, label: &str) {
        (self.ui.get_by_label(label)).click_modifiers(Modifiers::COMMAND);
        self.ui.run();
    }

    pub fn click_at(&mut self, at: Pos2, modifiers: Modifiers) {
        self.ui.hover_at(at);
        for pressed in [true, false] {
            let event = button(at, PointerButton::Primary, pressed);
            self.ui.event_modifiers(event, modifiers);
        }
        self.ui.run();
    }

    pub fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.ui.key_press_modifiers(modifiers, key);
        self.ui.run();
    }

    pub fn wheel(&mut self, notches: f32) {
        self.ui.event(Event::MouseWheel {
            unit: egui::MouseWheelUnit::Line,
            delta: egui::vec2(0.0, notches),
            phase: egui::TouchPhase::Move,
            source: egui::MouseWheelSource::Wheel,
            modifiers: Modifiers::NONE,
        });
        self.ui.run();
    }

    pub fn key(&mut self, key: Key) {
        self.press(Modifiers::NONE, key);
    }

    pub fn field<'a>(&'a self, label: &'a str) -> Node<'a> {
        self.ui.get_by_role_and_label(Role::TextInput, label)
    }

    pub fn value(&self, label: &str) -> String {
        self.field(label).value().unwrap()
    }

    /// Clicks a field and types, which replaces what it held.
    pub fn type_in(&mut self, label: &str, text: &str) {
        self.field(label).click();
        self.ui.run();
        self.ui.event(Event::Text(text.into()));
        self.ui.run();
    }

    /// Delivers events as the window does when they have piled up behind a slow frame.
    pub fn all_at_once(&mut self, mut events: Vec<Event>) {
        let (mut pacer, mut more) = (InputPacer::default(), true);
        while more {
            more = pacer.pace(&self.ui.ctx, self.editor().keymap(), &mut events);
            self.ui.input_mut().events.append(&mut events);
            self.ui.step();
        }
        self.ui.run();
    }

    /// Keeps these down from now on.
    pub fn hold_keys(&mut self, modifiers: Modifiers) {
        self.ui.event(Event::ModifiersChanged(modifiers));
        self.ui.run_steps(2);
    }

    /// Presses a key and lets it go, with the window's pacing of input.
    pub fn press_paced(&mut self, modifiers: Modifiers, key: Key) {
        self.all_at_once(keys::keystroke(modifiers, key));
    }

    /// The usual world, then Hall, which holds Table, which holds Cup.
    pub fn furnished() -> Self {
        let mut world = TestServer::new();
        let mut parent = None;
        for name in ["Hall", "Table", "Cup"] {
            let mesh = MeshRenderer::default().to_data();
            parent =
                Some(world.add_under(parent, name, Transform::at([1.0, 0.0, 0.0]), Some(mesh)));
        }
        Self::on(world)
    }

    pub fn labels(&self, role: Role) -> Vec<String> {
        let nodes = self.ui.query_all_by_role(role);
        nodes.filter_map(|it| it.accesskit_node().label()).collect()
    }

    pub fn selected_names(&self) -> String {
        let names = self
            .selected()
            .iter()
            .map(|it| &*self.editor().world.hierarchy.info(*it).unwrap().name);
        names.collect::<Vec<_>>().join(" ")
    }

    pub fn write(&mut self, text: &str) {
        self.ui.event(Event::Text(text.into()));
        self.ui.run();
    }

    pub fn hover_over(&mut self, label: &str) {
        self.ui.get_by_label(label).hover();
        self.ui.run();
    }

    pub fn perform(&mut self, label: &str) {
        self.intend(Intent::run(self.editor().registry.action(label).unwrap()));
        self.ui.run();
    }

    /// Presses at one place and moves to another, and keeps the button down.
    pub fn carry(&mut self, from: Pos2, to: Pos2) {
        self.ui.hover_at(from);
        self.ui.event(button(from, PointerButton::Primary, true));
        self.ui.hover_at(from + egui::vec2(12.0, 0.0));
        self.ui.hover_at(to);
        self.ui.run_steps(2);
    }

    pub fn put_down(&mut self, at: Pos2) {
        self.ui.event(button(at, PointerButton::Primary, false));
        self.ui.run();
    }
}

pub fn button(pos: Pos2, button: PointerButton, pressed: bool) -> Event {
    Event::PointerButton {
        pos,
        button,
        pressed,
        modifiers: Modifiers::NONE,
    }
}

pub fn click_events(at: Pos2) -> Vec<Event> {
    let [down, up] = [true, false].map(|pressed| button(at, PointerButton::Primary, pressed));
    vec![Event::PointerMoved(at), down, up]
}

pub fn key_event(key: Key) -> Event {
    keys::event(Modifiers::NONE, key, true)
}

pub fn is_chosen(node: &Node<'_>) -> bool {
    let node = node.accesskit_node();
    node.toggled() == Some(Toggled::True) || node.is_selected() == Some(true)
}
