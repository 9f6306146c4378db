//! Making rooms and solids of blocks, editing solids, and styling faces.

use jarvig_protocol::ErrorKind::{Busy, InvalidOperation, InvalidValue, LimitExceeded};
use jarvig_protocol::block::{BlockForm, hollow};
use jarvig_protocol::components::{Block, Described, Operation, Solid, Transform, unset_value};
use jarvig_protocol::solid::{SolidEdit, StyleChange};
use jarvig_protocol::{
    AssetUuid, ComponentData, EntityUuid, PropertyValue, Refusal, edit_solid, limits, to_solid,
};

use super::{Target, Transaction};
use crate::edit::Edit;

/// What any edit of a solid costs for each of its corners and styles, since it is hashed anew.
const CORNER_WORK: u64 = 64;

impl Target<'_> {
    /// That of its Solid or its Block, with its material.
    fn form(self) -> Result<(BlockForm, AssetUuid), Refusal> {
        let mut owned = [Solid::TYPE, Block::TYPE].into_iter();
        let form = owned.find_map(|type_id| BlockForm::of(&self.owns.component(type_id)?));
        form.ok_or_else(|| InvalidOperation.because(format!("{self} has no Block or Solid")))
    }

    /// The numbers of vertices and faces hold for one shape only.
    fn check_version(self, form: &BlockForm, given: Option<u64>) -> Result<(), Refusal> {
        match (form.solid.as_ref().map(|shape| shape.version()), given) {
            (now, _) if now == given => Ok(()),
            (_, None) => Err(InvalidValue.because(format!(
                "{self} is a solid, so the request needs the version of its shape"
            ))),
            _ => Err(Busy.because(format!(
                "the shape of {self} has changed since this edit was made: look at it, and edit again"
            ))),
        }
    }
}

impl Transaction<'_> {
    pub(super) fn hollow(&mut self, entity: EntityUuid, thickness: f64) -> Result<(), Refusal> {
        let target = self.target(entity)?;
        let block = target
            .owns
            .component(Block::TYPE)
            .and_then(|data| Block::from_fields(&data.fields));
        let block = block
            .ok_or_else(|| InvalidOperation.because(format!("{target} has no Block to hollow")))?;
        let invalid = |cause| InvalidValue.because(format!("{target} cannot be hollowed: {cause}"));
        let parts = hollow(&block, thickness).map_err(invalid)?;
        self.touch(parts.len())?;
        if parts
            .iter()
            .all(|(.., part)| part.operation == Operation::Add)
        {
            self.remove_component(entity, Block::TYPE)?;
            self.follow()?;
        }
        parts.into_iter().try_for_each(|(name, position, part)| {
            let components = vec![Transform::at(position).to_data(), part.to_data()];
            self.create_entity(None, name, Some(entity), components)?;
            self.follow()
        })
    }

    pub(super) fn convert_to_solid(&mut self, entity: EntityUuid) -> Result<(), Refusal> {
        let (form, material) = self.target(entity)?.form()?;
        if form.solid.is_some() {
            return Ok(());
        }
        let solid = to_solid(&form);
        self.touch(solid.style_count())?;
        self.remove_component(entity, Block::TYPE)?;
        self.follow()?;
        self.add_component(entity, Solid::TYPE, solid.to_data(material).fields)
    }

    pub(super) fn edit_solid(
        &mut self,
        entity: EntityUuid,
        version: u64,
        edit: &SolidEdit,
    ) -> Result<(), Refusal> {
        let target = self.target(entity)?;
        let (form, _) = target.form()?;
        let shape = form.solid.as_ref().ok_or_else(|| {
            InvalidOperation.because(format!("{target} is a block: send ConvertToSolid first"))
        })?;
        target.check_version(&form, Some(version))?;
        let expected = shape.check_work();
        self.add_solid_work(expected)?;
        let edited = edit_solid(shape, &form.faces, edit).map_err(|cause| {
            InvalidValue.because(format!("{target} cannot be edited so: {cause}"))
        })?;
        self.add_solid_work(edited.shape.check_work().saturating_sub(expected))?;
        self.touch(form.style_count())?;
        self.set_property_or_override(entity, Solid::TYPE, Solid::SHAPE, edited.shape.into())?;
        self.follow()?;
        self.set_property_or_override(entity, Solid::TYPE, Solid::FACES, edited.styles.into())
    }

    pub(super) fn style_faces(
        &mut self,
        entity: EntityUuid,
        version: Option<u64>,
        faces: &[u32],
        change: &StyleChange,
    ) -> Result<(), Refusal> {
        let target = self.target(entity)?;
        let (form, _) = target.form()?;
        target.check_version(&form, version)?;
        let styles = (change.apply(&form.faces, form.style_count(), faces)).map_err(|cause| {
            InvalidValue.because(format!("{target} cannot be styled so: {cause}"))
        })?;
        self.touch(styles.len())?;
        self.set_property_or_override(entity, form.component(), Solid::FACES, styles.into())
    }

    /// Before an edit that may renumber a solid's faces, writes their styles unchanged. An undo can
    /// then tell whether someone has styled the new faces.
    pub(super) fn pin_face_styles(&mut self, edit: &Edit) -> Result<(), Refusal> {
        let Edit::SetField {
            entity,
            component: component @ Solid::TYPE,
            old: PropertyValue::Polyhedron(old),
            new: PropertyValue::Polyhedron(new),
            ..
        } = edit
        else {
            return Ok(());
        };
        let (entity, component, field) = (*entity, *component, Solid::FACES);
        let styles =
            (self.target(entity)?.owns).field(component, field, unset_value(component, field));
        match styles.filter(|_| old.faces() != new.faces()) {
            Some(styles) => self.emit(Edit::SetField {
                entity,
                component,
                field,
                old: styles.clone(),
                new: styles,
            }),
            None => Ok(()),
        }
    }

    /// Charges an edit's cost before it is applied, because a small edit can cause much work.
    pub(super) fn count_solid_work(&self, edit: &Edit) -> Result<(), Refusal> {
        let size = match edit {
            Edit::InsertEntity(state) => state.component(Solid::TYPE).map_or(0, size_of_solid),
            Edit::InsertComponent { component, .. } if component.type_id == Solid::TYPE => {
                size_of_solid(component)
            }
            Edit::SetField {
                entity,
                component: Solid::TYPE,
                ..
            } => (self.target(*entity)?.owns.component(Solid::TYPE))
                .map_or(0, |data| size_of_solid(&data)),
            _ => return Ok(()),
        };
        self.add_solid_work(size as u64 * CORNER_WORK)
    }

    pub(super) fn add_solid_work(&self, work: u64) -> Result<(), Refusal> {
        self.solid_work.set(self.solid_work.get() + work);
        if self.solid_work.get() > limits::SOLID_WORK {
            let message =
                "the request makes or changes too many large solids: split it into several";
            return Err(LimitExceeded.because(message));
        }
        Ok(())
    }
}

/// In corners and styles.
fn size_of_solid(data: &ComponentData) -> usize {
    let size = |(_, value): &(_, PropertyValue)| match value {
        PropertyValue::Polyhedron(shape) => shape.corner_count(),
        PropertyValue::Faces(styles) => styles.len(),
        _ => 0,
    };
    data.fields.iter().map(size).sum()
}
