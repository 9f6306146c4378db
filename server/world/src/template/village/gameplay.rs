//! Types of the world's own, and the entities that a game would read.

use jarvig_protocol::components::{
    BlockShape, Collider, Described, List, Path, Spawn, Transform, registry,
};
use jarvig_protocol::json::{fresh_field_id, fresh_type_id};
use jarvig_protocol::{
    Command, ComponentData, FieldInfo, FieldKind, Marker, PropertyValue as Value, TypeInfo, builtin,
};

use super::houses::{DOORWAY, STOREHOUSE_DOOR};
use super::landmarks::CAVE;
use super::palette::Palette;
use super::tag;
use crate::template::builder::{Builder, turned};

pub fn build(level: &mut Builder<'_>, with: &Palette) {
    level.add(
        "Spawn",
        Transform::at([0.0, 0.1, 28.0]),
        [Spawn {}.to_data()],
    );
    villagers(level, with);
    treasure(level, with);
    let trigger = Collider {
        size: [3.0, 3.0, 1.5],
        trigger: true,
        ..Collider::default()
    };
    let pose = Transform::at([CAVE[0], 1.5, CAVE[2] - 2.0]);
    level.add("Cave entered", pose, [trigger.to_data(), tag("quest")]);
}

fn villagers(level: &mut Builder<'_>, with: &Palette) {
    let speed = FieldKind::Float { min: 0.0, max: 8.0 };
    let fields = [
        ("greeting", FieldKind::Text, Value::Text("Good day!".into())),
        ("speed", speed, Value::Float(1.2)),
        ("patrol", FieldKind::Entity, Value::Null),
    ];
    let about = "Walks its patrol, and greets the player";
    let villager = define(level, "Villager", about, [0.2, 0.8, 0.3], fields);
    let figure = level.prefab("Characters", "Villager", |level| {
        level.cone(with.teal, ("Cloak", [0.0; 3], [0.75, 1.7, 0.65]));
        level.ball(with.linen, ("Shirt", [0.0, 0.75, 0.0], [0.52, 0.68, 0.4]));
        level.ball(with.skin, ("Head", [0.0, 1.38, 0.0], [0.3; 3]));
        level.cone(with.thatch, ("Hat", [0.0, 1.6, 0.0], [0.62, 0.24, 0.62]));
    });
    let corners = [[3.5, 2.0], [3.5, -5.5], [-3.0, -5.0], [-4.0, 1.5]];
    let round = Path {
        points: List(corners.map(|[x, z]| [x, 0.0, z]).into()),
        closed: true,
        smooth: true,
    };
    let patrol = level.add("Patrol", Transform::at([0.0, 0.1, 0.0]), [round.to_data()]);
    let watchman = level.place(figure, turned([3.5, 0.0, 2.0], 0.5));
    let greeting = Value::Text("The storehouse key? Try the cave.".into());
    let values = [("greeting", greeting), ("patrol", Value::Entity(patrol))];
    level.attach(watchman, component(&villager, values));
    let trader = level.place(figure, turned([-4.6, 0.0, -4.0], 2.0));
    level.attach(trader, component(&villager, [("speed", Value::Float(0.0))]));
}

/// A chest in the cave holds the key to the storehouse.
fn treasure(level: &mut Builder<'_>, with: &Palette) {
    let fields = [
        ("gold", FieldKind::Int { min: 0, max: 9999 }, Value::Int(10)),
        ("holds", FieldKind::Entity, Value::Null),
    ];
    let chest_type = define(
        level,
        "Chest",
        "Gives what it holds",
        [1.0, 0.65, 0.1],
        fields,
    );
    let fields = [
        ("key", FieldKind::Entity, Value::Null),
        ("locked", FieldKind::Bool, Value::Bool(true)),
    ];
    let about = "Opens for whoever has its key";
    let door_type = define(level, "Door", about, [0.1, 0.55, 1.0], fields);

    let chest = level.group("Chest", [CAVE[0], 0.05, CAVE[2] - 7.0], |level| {
        level.cuboid(builtin::WOOD, ("Box", [0.0; 3], [1.1, 0.6, 0.7]));
        for x in [-0.35, 0.35] {
            level.cuboid(with.brass, ("Band", [x, 0.0, 0.0], [0.08, 0.62, 0.74]));
        }
    });
    let key = level.under(chest, |level| {
        level.cuboid(
            with.brass,
            ("Brass key", [0.0, 0.6, 0.0], [0.3, 0.05, 0.08]),
        )
    });
    let values = [("gold", Value::Int(250)), ("holds", Value::Entity(key))];
    level.attach(chest, component(&chest_type, values));

    let leaf = (
        "Storehouse door",
        STOREHOUSE_DOOR,
        [DOORWAY[0], DOORWAY[1], 0.1],
    );
    let door = level.block(BlockShape::Doorway, 0.0, with.red, leaf);
    level.attach(door, component(&door_type, [("key", Value::Entity(key))]));
}

/// Each field has a name, a kind and a default.
fn define<const N: usize>(
    level: &mut Builder<'_>,
    name: &str,
    description: &str,
    color: [f64; 3],
    fields: [(&str, FieldKind, Value); N],
) -> TypeInfo {
    let mut info = TypeInfo {
        id: fresh_type_id(registry(), name),
        name: name.into(),
        is_component: true,
        description: description.into(),
        marker: Marker {
            color: Some(color),
            ..Marker::default()
        },
        ..TypeInfo::default()
    };
    for (name, kind, default) in fields {
        info.fields.push(FieldInfo {
            id: fresh_field_id(&info, name),
            name: name.into(),
            kind,
            unit: String::new(),
            default,
            description: String::new(),
            required: false,
            renamed_options: Vec::new(),
        });
    }
    level.send(Command::define_type(None, info.clone()));
    info
}

fn component<const N: usize>(info: &TypeInfo, values: [(&str, Value); N]) -> ComponentData {
    let by_id = |(name, value)| Some((info.field_named(name)?.id, value));
    ComponentData {
        type_id: info.id,
        fields: values.into_iter().filter_map(by_id).collect(),
    }
}
