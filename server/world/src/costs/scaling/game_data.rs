//! The same for custom types and prefabs.

use jarvig_protocol::json::fresh_type_id;
use jarvig_protocol::{FieldId, FieldInfo, FieldKind, TypeInfo};

use super::*;

const HP: FieldId = FieldId(300);
const WHOLE: FieldKind = FieldKind::Int { min: 0, max: 9 };
const REAL: FieldKind = FieldKind::Float { min: 0.0, max: 9.0 };

fn door(kind: FieldKind) -> TypeInfo {
    let hp = FieldInfo {
        id: HP,
        name: "hp".into(),
        default: kind.plain_value(),
        kind,
        unit: String::new(),
        description: String::new(),
        required: false,
        renamed_options: Vec::new(),
    };
    TypeInfo {
        id: fresh_type_id(jarvig_protocol::components::registry(), "Door"),
        name: "Door".into(),
        is_component: true,
        fields: vec![hp],
        ..TypeInfo::default()
    }
}

fn add_door(index: usize) -> Command {
    Command::AddComponent {
        target: uuid(index),
        component: door(WHOLE).id,
        fields: vec![(HP, 1.into())],
    }
}

fn set_hp(index: usize) -> Command {
    Command::SetProperty {
        target: uuid(index),
        component: door(WHOLE).id,
        field: HP,
        value: 2.into(),
    }
}

fn prefab() -> AssetUuid {
    AssetUuid::from_random_bits(1)
}

fn place(index: usize) -> Command {
    Command::PlacePrefab {
        uuid: Some(uuid(index)),
        prefab: prefab(),
        name: None,
        parent: None,
        pose: Box::default(),
    }
}

/// Entity 0 becomes an instance, and those up to `size` its parts. Each is a door.
fn make_prefab(session: &mut EngineSession, size: usize) {
    let mut commands = vec![Command::define_type(None, door(WHOLE))];
    commands.extend((0..size).map(|it| create_under(it, (it > 0).then_some(0))));
    commands.extend((0..size).map(add_door));
    commands.push(Command::CreatePrefab {
        uuid: Some(prefab()),
        name: String::new(),
        from: uuid(0),
    });
    run(session, commands);
}

fn with_its_undo(commands: Vec<Command>) -> impl FnOnce(&mut EngineSession) {
    move |session| {
        let (edits, _) = run(session, commands);
        run(session, Work::Invert(&edits));
    }
}

/// Each changes every door.
fn type_changes() -> [Command; 3] {
    let revise = |kind| Command::define_type(Some(door(WHOLE)), door(kind));
    let component = door(WHOLE).id;
    [
        revise(REAL),
        revise(FieldKind::Bool),
        Command::RemoveType { component },
    ]
}

#[test]
fn changing_a_type_or_a_prefab_that_has_many_instances_and_undoing_that() {
    let edit = vec![Command::EditPrefab { target: uuid(0) }, set_hp(1)];
    let grow = vec![edit[0].clone(), create_under(1 << 20, Some(1))];
    for commands in type_changes()
        .map(|it| vec![it])
        .into_iter()
        .chain([edit, grow])
    {
        assert_scales(100, |session, size| {
            make_prefab(session, 2);
            run(session, Vec::from_iter((2..size).map(place)));
            run(session, Vec::from_iter((2..size).step_by(2).map(set_hp)));
            with_its_undo(commands.clone())
        });
    }
}

#[test]
fn changing_a_type_or_an_instance_that_has_many_parts_and_undoing_that() {
    let target = uuid(0);
    let others = [
        place(1 << 20),
        Command::ApplyOverrides(target.into()),
        Command::RevertOverrides(target.into()),
        Command::UnpackPrefab { target },
        Command::DuplicateEntity { target },
        Command::DestroyEntity { target },
    ];
    for command in type_changes().into_iter().chain(others) {
        assert_scales(100, |session, size| {
            make_prefab(session, size);
            run(session, Vec::from_iter((0..size).step_by(2).map(set_hp)));
            with_its_undo(vec![command.clone()])
        });
    }
}

#[test]
fn placing_and_overriding_one_at_a_time() {
    assert_scales(100, |session, size| {
        make_prefab(session, 2);
        one_by_one((2..size).flat_map(|it| [place(it), set_hp(it)]))
    });
    assert_scales(100, |session, size| {
        make_prefab(session, size);
        one_by_one((0..size).map(set_hp))
    });
}
