//! Custom types, made and read as the command line would.

use egui::Key;
use jarvig_protocol::json::{request_from_json, value_to_json};
use jarvig_protocol::wire::Role;
use jarvig_protocol::{EntityUuid, TypeInfo};
use serde_json::{Value, json};

use super::{COLLEAGUE, TestApp, TestServer};

impl TestServer {
    /// Has the colleague make a step from a command in JSON.
    pub fn run_json(&mut self, command: Value) {
        self.step();
        let commands = request_from_json(self.world().types(), &command).unwrap();
        self.execute(COLLEAGUE, "", &commands);
    }

    pub fn define(&mut self, name: &str, fields: Value) {
        self.run_json(json!({"op": "DefineType", "name": name, "fields": fields}));
    }

    pub fn give(&mut self, entity: &str, component: &str, fields: Value) {
        let target = self.named(entity).to_string();
        self.run_json(
            json!({"op": "AddComponent", "target": target, "component": component, "fields": fields}),
        );
    }

    pub fn type_named(&self, name: &str) -> TypeInfo {
        self.world().types().named(name).unwrap().clone()
    }

    /// The fields of a component that are set, by name.
    pub fn set_fields(&self, entity: EntityUuid, component: &str) -> Value {
        let (info, details) = (
            self.type_named(component),
            self.world().details(entity).unwrap(),
        );
        let set = details.component(info.id).unwrap().iter();
        set.map(|(id, value)| (info.field(*id).unwrap().name.clone(), value_to_json(value)))
            .collect()
    }

    /// The usual world, in which Lamp is a Door with nothing set.
    pub fn with_door(role: Role) -> Self {
        let mut world = Self::with_role(role);
        let fields = json!([
            {"name": "hp", "type": "int", "default": 30},
            {"name": "key", "type": "entity", "required": true},
            {"name": "hinge", "type": "vector", "default": [1, 2, 3]},
        ]);
        world.define("Door", fields);
        world.give("Lamp", "Door", json!({}));
        world
    }
}

impl TestApp {
    pub fn with_door() -> Self {
        Self::on(TestServer::with_door(Role::Editor))
    }

    pub fn enter(&mut self, field: &str, text: &str) {
        self.type_in(field, text);
        self.key(Key::Enter);
    }

    /// Has the server answer all of the editor's requests.
    pub fn serve_all(&mut self) {
        while self.editor().link.pending() > 0 {
            self.elsewhere(TestServer::serve);
        }
    }

    /// The text of the notice that shows in a panel.
    pub fn notice_in(&self, pane: crate::framework::Pane) -> &str {
        self.editor()
            .notice_in(pane)
            .map_or("", |notice| &notice.text)
    }
}
