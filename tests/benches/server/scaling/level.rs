//! Worlds of three shapes, and short ways to spell commands for them.

use anyhow::Result;
use jarvig_protocol::components::{Described, MeshRenderer, Transform, registry};
use jarvig_protocol::json::definitions_from_json;
use jarvig_protocol::{
    Asset, AssetContent, AssetUuid, Command, ComponentData, EntityUuid, FieldId, PropertyValue,
    TypeInfo, digest,
};
use serde_json::json;

use super::server::Server;

/// A deep world has this many chains at any size, so they are 100 long, and then 1,000.
const CHAINS: usize = 20;
/// The entity that all the others stand under.
pub const ROOT: usize = usize::MAX;
/// The fields of a [`door`].
pub const HP: FieldId = FieldId(300);
pub const KEY: FieldId = FieldId(301);

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Flat,
    Deep,
    /// Flat, after each entity was moved and reordered, and half were deleted and made again.
    Edited,
}

impl Shape {
    pub fn name(self) -> &'static str {
        match self {
            Self::Flat => "flat",
            Self::Deep => "deep",
            Self::Edited => "much edited",
        }
    }
}

/// Its entities are numbered from 0, parents first.
pub struct Level {
    pub server: Server,
    pub size: usize,
    shape: Shape,
}

impl Level {
    pub fn build(server: Server, shape: Shape, size: usize) -> Result<Self> {
        let mut level = Self {
            server,
            size,
            shape,
        };
        level.run(vec![create(ROOT, None)])?;
        level.run(level.each(|it| create(it, Some(level.parent(it)))))?;
        if shape == Shape::Edited {
            // 7,919 is a prime, so this visits each entity once.
            let shuffled = |it: usize| it * 7919 % size;
            let mut edits = level.each(|it| move_to(shuffled(it), -1.0));
            edits.extend(level.each(|it| reparent(it, Some(ROOT), Some(shuffled(it + 1)))));
            edits.extend((0..size / 2).map(|it| destroy(shuffled(it))));
            edits.extend((0..size / 2).map(|it| create(shuffled(it), Some(ROOT))));
            level.server.run(edits, 20)?;
        }
        Ok(level)
    }

    pub fn parent(&self, entity: usize) -> usize {
        match self.shape {
            Shape::Deep if !entity.is_multiple_of(self.size / CHAINS) => entity - 1,
            _ => ROOT,
        }
    }

    pub fn each<T>(&self, make: impl FnMut(usize) -> T) -> Vec<T> {
        (0..self.size).map(make).collect()
    }

    pub fn children_first<T>(&self, make: impl FnMut(usize) -> T) -> Vec<T> {
        (0..self.size).rev().map(make).collect()
    }

    /// Carries out commands as one request.
    pub fn run(&mut self, commands: Vec<Command>) -> Result<()> {
        self.server.run(commands, usize::MAX)
    }
}

pub fn uuid(entity: usize) -> EntityUuid {
    EntityUuid::from_random_bits(digest::hash128(0, &entity))
}

pub fn asset(number: usize) -> AssetUuid {
    AssetUuid::from_random_bits(digest::hash128(1, &number))
}

pub fn create(entity: usize, parent: Option<usize>) -> Command {
    let pose = Transform {
        rotation: [0.0, 0.6, 0.0, 0.8],
        ..Transform::at([(entity % 100) as f64, 0.0, (entity / 100 % 1000) as f64])
    };
    Command::CreateEntity {
        uuid: Some(uuid(entity)),
        name: "Prop".into(),
        parent: parent.map(uuid),
        components: vec![pose.to_data(), MeshRenderer::default().to_data()],
    }
}

pub fn destroy(entity: usize) -> Command {
    let target = uuid(entity);
    Command::DestroyEntity { target }
}

pub fn duplicate_trees(entities: impl IntoIterator<Item = usize>) -> Command {
    let targets = entities.into_iter().map(uuid).collect();
    Command::DuplicateTree { targets }
}

pub fn destroy_trees(entities: impl IntoIterator<Item = usize>) -> Command {
    let targets = entities.into_iter().map(uuid).collect();
    Command::DestroyTree { targets }
}

pub fn reparent(entity: usize, parent: Option<usize>, before: Option<usize>) -> Command {
    Command::Reparent {
        target: uuid(entity),
        parent: parent.map(uuid),
        before: before.map(uuid),
    }
}

pub fn add(entity: usize, component: impl Described) -> Command {
    let ComponentData { type_id, fields } = component.to_data();
    Command::AddComponent {
        target: uuid(entity),
        component: type_id,
        fields,
    }
}

pub fn set<T: Described>(
    entity: usize,
    field: FieldId,
    value: impl Into<PropertyValue>,
) -> Command {
    Command::SetProperty {
        target: uuid(entity),
        component: T::TYPE,
        field,
        value: value.into(),
    }
}

pub fn move_to(entity: usize, height: f64) -> Command {
    set::<Transform>(entity, Transform::POSITION, [0.0, height, 0.0])
}

pub fn named_asset(number: usize, content: AssetContent) -> Box<Asset> {
    Box::new(Asset {
        uuid: asset(number),
        name: "Paint".into(),
        folder: String::new(),
        source: None,
        content,
    })
}

pub fn create_asset(number: usize, content: AssetContent) -> Command {
    Command::CreateAsset(named_asset(number, content))
}

pub fn create_material(number: usize) -> Command {
    create_asset(number, AssetContent::Material(Vec::new()))
}

pub fn destroy_assets(numbers: impl IntoIterator<Item = usize>) -> Command {
    let assets = numbers.into_iter().map(asset).collect();
    Command::DestroyAssets { assets }
}

/// The one custom type, with an `hp` of this kind.
pub fn door(hp: &str) -> TypeInfo {
    let fields = json!([
        {"id": HP.0, "name": "hp", "type": hp},
        {"id": KEY.0, "name": "key", "type": "entity"},
    ]);
    let defined = definitions_from_json(registry(), &[json!({"name": "Door", "fields": fields})]);
    defined.expect("the definition is valid").remove(0)
}

pub fn lock(entities: impl IntoIterator<Item = usize>, locked: bool) -> Command {
    let targets = entities.into_iter().map(uuid).collect();
    Command::Lock { targets, locked }
}

pub fn checkpoint(number: usize) -> Command {
    let name = number.to_string();
    Command::Checkpoint { name }
}

/// To checkpoint 0. With no entities, it restores the world.
pub fn restore(entities: impl IntoIterator<Item = usize>) -> Command {
    Command::Restore {
        checkpoint: "0".into(),
        entities: entities.into_iter().map(uuid).collect(),
    }
}
