//! Short ways to spell commands.

use jarvig_protocol::components::{Described, Transform};
use jarvig_protocol::{
    Asset, AssetContent, AssetUuid, Command, ComponentData, EntityUuid, FieldId, PropertyValue,
};

/// A component with every field at its default.
pub fn plain<T: Described>() -> ComponentData {
    T::default().to_data()
}

pub fn create(
    uuid: EntityUuid,
    name: &str,
    parent: Option<EntityUuid>,
    components: &[ComponentData],
) -> Command {
    Command::CreateEntity {
        uuid: Some(uuid),
        name: name.into(),
        parent,
        components: components.into(),
    }
}

pub fn duplicate(target: EntityUuid) -> Command {
    Command::DuplicateEntity { target }
}

pub fn destroy(target: EntityUuid) -> Command {
    Command::DestroyEntity { target }
}

pub fn duplicate_trees(targets: &[EntityUuid]) -> Command {
    Command::DuplicateTree {
        targets: targets.into(),
    }
}

pub fn destroy_trees(targets: &[EntityUuid]) -> Command {
    Command::DestroyTree {
        targets: targets.into(),
    }
}

pub fn rename(target: EntityUuid, name: &str) -> Command {
    Command::Rename {
        target,
        name: name.into(),
    }
}

pub fn reparent(target: EntityUuid, parent: Option<EntityUuid>) -> Command {
    Command::Reparent {
        target,
        parent,
        before: None,
    }
}

pub fn put_before(target: EntityUuid, parent: Option<EntityUuid>, before: EntityUuid) -> Command {
    Command::Reparent {
        target,
        parent,
        before: Some(before),
    }
}

pub fn add(target: EntityUuid, ComponentData { type_id, fields }: ComponentData) -> Command {
    Command::AddComponent {
        target,
        component: type_id,
        fields,
    }
}

pub fn remove<T: Described>(target: EntityUuid) -> Command {
    Command::RemoveComponent {
        target,
        component: T::TYPE,
    }
}

pub fn set<T: Described>(
    target: EntityUuid,
    field: FieldId,
    value: impl Into<PropertyValue>,
) -> Command {
    Command::SetProperty {
        target,
        component: T::TYPE,
        field,
        value: value.into(),
    }
}

pub fn move_to(target: EntityUuid, position: [f64; 3]) -> Command {
    set::<Transform>(target, Transform::POSITION, position)
}

pub fn recapture(target: EntityUuid) -> Command {
    Command::RecaptureProbe { target }
}

pub fn create_asset(uuid: AssetUuid, name: &str, content: AssetContent) -> Command {
    Command::CreateAsset(Box::new(Asset {
        uuid,
        name: name.into(),
        folder: String::new(),
        source: None,
        content,
    }))
}
