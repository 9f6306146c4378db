//! Making, placing, swapping and unpacking.

use jarvig_protocol::ErrorKind::{InvalidOperation, NotFound};
use jarvig_protocol::components::{Described, Transform};
use jarvig_protocol::prefab::{INSTANCE, Instance, Prefab, Salt};
use jarvig_protocol::{
    Asset, AssetContent, AssetKind, AssetUuid, ComponentData, EntityDetails, EntityUuid, FieldId,
    Fields, PropertyValue, Refusal,
};

use super::super::terrain::field_edit;
use super::{Mode, Transaction};
use crate::edit::Edit;
use crate::prefabs::Placed;
use crate::registry::EntityHandle;

impl Transaction<'_> {
    pub(in super::super) fn create_prefab(
        &mut self,
        uuid: Option<AssetUuid>,
        name: String,
        from: EntityUuid,
    ) -> Result<(), Refusal> {
        self.take_out_of_edited(from)?;
        let top = self.target(from)?.unprotected("become a prefab")?;
        if top.record.members.is_part() {
            return Err(InvalidOperation.because(format!(
                "{top} is a part of a prefab already: unpack that, or make one of a copy"
            )));
        }
        let name = if name.is_empty() {
            top.record.name.to_string()
        } else {
            name
        };
        let tree = self.tree_of(top.handle)?;
        let entities: Vec<_> = tree.iter().map(|entity| entity.uuid).collect();
        let random = || {
            AssetUuid::from_random_bits(u128::from_be_bytes(self.id_generator.uuid().to_bytes()))
        };
        let (prefab, content) = (
            uuid.unwrap_or_else(random),
            AssetContent::Prefab(Prefab::of_tree(tree)),
        );
        self.create_asset(Box::new(Asset {
            uuid: prefab,
            name,
            folder: String::new(),
            source: None,
            content,
        }))?;
        self.in_mode(Mode::Settled, |this| {
            for &entity in &entities {
                this.unroot(entity)?;
                this.mark(entity, entity != from)?;
            }
            this.root(
                from,
                Instance {
                    prefab,
                    salt: Salt::of(from),
                    overrides: Vec::new(),
                },
            )
        })
    }

    /// An entity and its descendants, as a read of content gives them.
    pub(super) fn tree_of(&mut self, top: EntityHandle) -> Result<Vec<EntityDetails>, Refusal> {
        let tree = self
            .world
            .registry
            .subtree(top)
            .filter_map(|(handle, _)| self.world.content_of(handle));
        let tree: Vec<_> = tree.collect();
        self.touch(tree.len()).map(|()| tree)
    }

    /// Makes an entity the root of an instance.
    pub(super) fn root(
        &mut self,
        entity: EntityUuid,
        mut instance: Instance,
    ) -> Result<(), Refusal> {
        let (salt, overrides) = (instance.salt, std::mem::take(&mut instance.overrides));
        self.emit(Edit::InsertComponent {
            entity,
            component: instance.into_data(),
        })?;
        self.prefabs.stale(entity).tree = true;
        self.add_overrides((entity, salt), overrides)
    }

    /// Takes the instance and its overrides from an entity, if it is a root.
    pub(super) fn unroot(&mut self, entity: EntityUuid) -> Result<(), Refusal> {
        let Some(component) = self.target(entity)?.owns.component(INSTANCE) else {
            return Ok(());
        };
        self.drop_overrides(entity)?;
        self.emit(Edit::RemoveComponent { entity, component })
    }

    pub(in super::super) fn place_prefab(
        &mut self,
        prefab: AssetUuid,
        (uuid, name, parent): (Option<EntityUuid>, Option<String>, Option<EntityUuid>),
        pose: Fields,
    ) -> Result<(), Refusal> {
        self.check_asset("a new instance", prefab, Some(AssetKind::Prefab))?;
        self.check_room(self.world.assets.count_entities(prefab)?)?;
        let asset = self.world.assets.get(prefab);
        let Some((asset, root)) =
            asset.and_then(|asset| Some((asset, asset.as_prefab()?.nodes.first()?)))
        else {
            return Err(NotFound.because(format!("prefab {prefab} does not exist")));
        };
        let mut fields = root.component(Transform::TYPE).cloned().unwrap_or_default();
        fields.extend(pose);
        let (name, salt) = (
            name.unwrap_or_else(|| asset.name.clone()),
            Salt(Prefab::ROOT),
        );
        let instance = Instance {
            prefab,
            salt,
            overrides: Vec::new(),
        };
        let components = vec![
            ComponentData {
                type_id: Transform::TYPE,
                fields,
            },
            instance.into_data(),
        ];
        self.create_entity(uuid, &name, parent, components)
    }

    /// The instance whose root a command names. `verb` completes "only a whole instance can be".
    pub(super) fn whole_instance(&self, root: EntityUuid, verb: &str) -> Result<Placed, Refusal> {
        let target = self.target(root)?;
        self.world.placed(root)?.ok_or_else(|| {
            InvalidOperation.because(match self.world.root_of(root) {
                Some(root) => format!(
                    "{target} is a part of {}, and only a whole instance can be {verb}",
                    self.world.title(root)
                ),
                None => format!("{target} is no instance of a prefab"),
            })
        })
    }

    pub(in super::super) fn swap_prefab(
        &mut self,
        root: EntityUuid,
        prefab: AssetUuid,
    ) -> Result<(), Refusal> {
        let placed = self.whole_instance(root, "swapped")?;
        self.check_asset(self.target(root)?, prefab, Some(AssetKind::Prefab))?;
        let value = |prefab| {
            PropertyValue::Instance(Box::new(Instance {
                prefab,
                salt: placed.salt,
                overrides: Vec::new(),
            }))
        };
        self.emit(field_edit(
            root,
            (INSTANCE, FieldId(0)),
            [placed.prefab, prefab].map(value),
        ))
    }

    pub(in super::super) fn unpack_prefab(&mut self, root: EntityUuid) -> Result<(), Refusal> {
        let placed = self.whole_instance(root, "unpacked")?;
        self.in_mode(Mode::Settled, |this| {
            this.detach(root, Some(&placed)).map(drop)
        })
    }
}
