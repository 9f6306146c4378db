//! Building a world, and changing it as a colleague would.

use jarvig_link::Presence;
use jarvig_protocol::components::{
    Block, Described, Environment, MeshRenderer, PointLight, SphereReflectionProbe, SpotLight,
    Transform,
};
use jarvig_protocol::presence::DragDelta;
use jarvig_protocol::wire::{Query, QueryResult, Role, Tool};
use jarvig_protocol::{
    Asset, AssetContent, AssetUuid, Command, ComponentData, EntityUuid, FieldId, PropertyValue,
    TypeId,
};

use super::TestApp;
use super::server::{COLLEAGUE, TestServer};

impl TestServer {
    pub fn new() -> Self {
        Self::with_role(Role::Editor)
    }

    /// With World Settings alone.
    pub fn bare() -> Self {
        Self::empty(Role::Editor)
    }

    /// One entity of each sort, all in sight of both cameras, and World Settings last.
    pub fn with_role(role: Role) -> Self {
        let mut server = Self::empty(role);
        let Ok(QueryResult::Content(content)) = server.read(Query::World) else {
            panic!("the world cannot be read");
        };
        let settings = &content.entities[0];
        assert!(settings.component(Environment::TYPE).is_some());
        let light = |intensity, enabled| {
            let range = 8.0;
            PointLight {
                intensity,
                enabled,
                range,
                ..PointLight::default()
            }
            .to_data()
        };
        for (name, at, component) in [
            (
                "Crate",
                [0.0, -1.0, -2.0],
                Some(MeshRenderer::default().to_data()),
            ),
            ("Lamp", [1.0, 0.5, -1.0], Some(light(14.0, true))),
            ("Torch", [1.0, 1.5, -4.0], Some(light(2.0, false))),
            (
                "Spot",
                [-1.0, 1.0, -3.0],
                Some(SpotLight::default().to_data()),
            ),
            (
                "Mirror",
                [0.0, 0.2, -2.8],
                Some(SphereReflectionProbe::default().to_data()),
            ),
            ("", [0.0; 3], None),
        ] {
            let (target, before) = (server.add(name, at, component), Some(settings.uuid));
            server.change(Command::Reparent {
                target,
                parent: None,
                before,
            });
        }
        server.names.push((settings.name.clone(), settings.uuid));
        server
    }

    /// Changes that follow each other are one step, which is made when anything else happens.
    pub fn change(&mut self, command: Command) {
        self.unsent.push(command);
    }

    /// The first entity that was given this name.
    pub fn named(&self, name: &str) -> EntityUuid {
        self.names.iter().find(|(own, _)| own == name).unwrap().1
    }

    pub fn add(
        &mut self,
        name: &str,
        at: [f64; 3],
        component: Option<ComponentData>,
    ) -> EntityUuid {
        self.add_under(None, name, Transform::at(at), component)
    }

    /// With neither a pose nor a component, it is a folder, which has no Transform.
    pub fn add_under(
        &mut self,
        parent: Option<EntityUuid>,
        name: &str,
        local: Transform,
        component: Option<ComponentData>,
    ) -> EntityUuid {
        let uuid = EntityUuid::random();
        let is_placed = component.is_some() || local != Transform::default();
        self.names.push((name.into(), uuid));
        self.change(Command::CreateEntity {
            uuid: Some(uuid),
            name: name.into(),
            parent,
            components: is_placed
                .then(|| local.to_data())
                .into_iter()
                .chain(component)
                .collect(),
        });
        uuid
    }

    pub fn add_block(&mut self, name: &str, at: [f64; 3], size: [f64; 3]) -> EntityUuid {
        self.add(
            name,
            at,
            Some(
                Block {
                    size,
                    ..Block::default()
                }
                .to_data(),
            ),
        )
    }

    pub fn add_material(&mut self, uuid: AssetUuid, name: &str, file: Option<&str>) {
        let source = |file: &str| jarvig_protocol::AssetSource {
            file: file.into(),
            place: "materials/0".into(),
        };
        self.change(Command::CreateAsset(Box::new(Asset {
            uuid,
            name: name.into(),
            folder: String::new(),
            source: file.map(source),
            content: AssetContent::Material(Vec::new()),
        })));
    }

    pub fn remove(&mut self, target: EntityUuid) {
        self.change(Command::DestroyEntity { target });
    }

    pub fn set(
        &mut self,
        target: EntityUuid,
        component: TypeId,
        field: FieldId,
        value: PropertyValue,
    ) {
        self.change(Command::SetProperty {
            target,
            component,
            field,
            value,
        });
    }

    pub fn put(&mut self, entity: EntityUuid, at: [f64; 3]) {
        self.change(move_to(entity, at));
    }

    pub fn lock(&mut self, entity: EntityUuid) {
        let (targets, locked) = (vec![entity], true);
        self.execute(COLLEAGUE, "", &[Command::Lock { targets, locked }]);
    }

    pub fn checkpoint(&mut self, name: &str) {
        self.execute(COLLEAGUE, "", &[Command::Checkpoint { name: name.into() }]);
    }

    /// A step that moves these entities a little.
    pub fn nudge(&mut self, author: &'static str, label: &str, entities: &[EntityUuid]) {
        let at = [1.0, 1.0, -1.0 - self.revision() as f64 / 8.0];
        let moves: Vec<_> = entities.iter().map(|entity| move_to(*entity, at)).collect();
        self.execute(author, label, &moves);
    }

    /// Steps that are named for their revisions, and each make a folder.
    pub fn many_steps(&mut self, author: &'static str, tool: Tool, steps: usize) {
        self.step();
        let first = self.revision() + 1;
        for revision in (first..).take(steps) {
            let (uuid, name, parent, components) = Default::default();
            let create = [Command::CreateEntity {
                uuid,
                name,
                parent,
                components,
            }];
            (self
                .link(author, tool, false)
                .request(&format!("Step {revision}"), &create))
            .unwrap();
        }
        self.step();
    }

    /// Has the colleague drag entities this far along X, or with none end their drag.
    pub fn colleague_drags(&mut self, entities: &[EntityUuid], copies: bool, x: f64) {
        match entities {
            [] => self.colleague().release(),
            _ => self.colleague().grab(entities.to_vec(), copies).unwrap(),
        }
        self.colleague_drags_on(x);
    }

    pub fn colleague_drags_on(&mut self, x: f64) {
        self.colleague().drag(DragDelta {
            translation: [x, 0.0, 0.0],
            ..DragDelta::default()
        });
    }

    /// The editor, as the colleague sees it.
    pub fn editor_as_seen(&mut self) -> Presence {
        self.colleague()
            .replica()
            .colleagues()
            .next()
            .unwrap()
            .clone()
    }
}

pub fn set_vector<T: Described>(
    target: EntityUuid,
    field: jarvig_protocol::FieldId,
    to: [f64; 3],
) -> Command {
    Command::SetProperty {
        target,
        component: T::TYPE,
        field,
        value: PropertyValue::Vec3(to),
    }
}

pub fn move_to(target: EntityUuid, position: [f64; 3]) -> Command {
    set_vector::<Transform>(target, Transform::POSITION, position)
}

pub fn brick() -> AssetUuid {
    AssetUuid::from_random_bits(1)
}

pub fn moss() -> AssetUuid {
    AssetUuid::from_random_bits(2)
}

/// With two materials of the world's own, and a wall of the first.
pub fn with_materials() -> TestApp {
    let mut world = TestServer::new();
    world.add_material(brick(), "Cinder", None);
    world.add_material(moss(), "Moss", Some("Forest.glb"));
    let wall = Block {
        material: brick(),
        ..Block::default()
    };
    world.add("Wall", [0.0, 0.0, -6.0], Some(wall.to_data()));
    TestApp::on(world)
}
