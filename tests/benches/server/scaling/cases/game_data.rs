//! Custom types and prefabs.

use jarvig_protocol::{FieldId, PropertyValue};

use super::*;

pub const CASES: &[Case] = &[
    case(
        "AddComponent of a custom type",
        Commands(|it| {
            it.run(vec![Command::define_type(None, door("int"))])?;
            Ok(it.each(add_door))
        }),
    ),
    case(
        "SetProperty of a reference",
        Commands(|it| {
            add_doors(it)?;
            Ok(it.each(|entity| set_door(entity, KEY, uuid(it.parent(entity)))))
        }),
    ),
    case(
        "DefineType that converts all values",
        Request(|it| {
            add_doors(it)?;
            Ok(Command::define_type(Some(door("int")), door("float")))
        }),
    ),
    case(
        "Undo of a RemoveType",
        Request(|it| {
            add_doors(it)?;
            let component = door("int").id;
            it.run(vec![Command::RemoveType { component }])?;
            Ok(Command::Undo)
        }),
    ),
    case("CreatePrefab of all", Request(|_| Ok(make_prefab(ROOT)))),
    case(
        "PlacePrefab of all",
        Request(|it| it.run(vec![make_prefab(ROOT)]).map(|()| place(it.size))),
    ),
    shapeless(
        "PlacePrefab",
        Commands(|it| {
            it.run(vec![make_prefab(0)])?;
            Ok(it.each(|number| place(it.size + number)))
        }),
    ),
    case(
        "Override of a part",
        Commands(|it| it.run(vec![make_prefab(ROOT)]).map(|()| it.each(lift))),
    ),
    case(
        "ApplyOverrides of all",
        Request(|it| override_all(it).map(|()| Command::ApplyOverrides(uuid(ROOT).into()))),
    ),
    case(
        "RevertOverrides of all",
        Request(|it| override_all(it).map(|()| Command::RevertOverrides(uuid(ROOT).into()))),
    ),
    case(
        "UnpackPrefab of all",
        Request(|it| override_all(it).map(|()| Command::UnpackPrefab { target: uuid(ROOT) })),
    ),
    shapeless(
        "ApplyOverrides to all instances",
        Request(|it| {
            it.run(vec![reparent(1, Some(0), None), make_prefab(0)])?;
            it.run(it.each(|number| place(it.size + number)))?;
            it.run(vec![lift(1)])?;
            Ok(Command::ApplyOverrides(uuid(0).into()))
        }),
    ),
];

fn add_door(entity: usize) -> Command {
    Command::AddComponent {
        target: uuid(entity),
        component: door("int").id,
        fields: vec![(HP, 1.into())],
    }
}

fn add_doors(level: &mut Level) -> Result<()> {
    level.run(vec![Command::define_type(None, door("int"))])?;
    level.run(level.each(add_door))
}

fn set_door(entity: usize, field: FieldId, value: impl Into<PropertyValue>) -> Command {
    Command::SetProperty {
        target: uuid(entity),
        component: door("int").id,
        field,
        value: value.into(),
    }
}

fn make_prefab(entity: usize) -> Command {
    Command::CreatePrefab {
        uuid: Some(asset(0)),
        name: "Prop".into(),
        from: uuid(entity),
    }
}

fn place(entity: usize) -> Command {
    Command::PlacePrefab {
        uuid: Some(uuid(entity)),
        prefab: asset(0),
        name: None,
        parent: None,
        pose: Box::default(),
    }
}

fn override_all(level: &mut Level) -> Result<()> {
    level.run(vec![make_prefab(ROOT)])?;
    level.run(level.each(lift))
}
