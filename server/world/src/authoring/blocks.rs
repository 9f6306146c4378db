//! Making rooms and solids of blocks, editing solids, and styling faces.

use jarvig_protocol::ErrorKind::{Busy, InvalidOperation, InvalidValue};
use jarvig_protocol::block::{BlockForm, hollow};
use jarvig_protocol::components::{Block, Described, Operation, Solid, Transform};
use jarvig_protocol::solid::{SolidEdit, StyleChange};
use jarvig_protocol::{AssetUuid, EntityUuid, Refusal, edit_solid, to_solid};

use super::{Target, Transaction};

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
        let edited = edit_solid(shape, &form.faces, edit).map_err(|cause| {
            InvalidValue.because(format!("{target} cannot be edited so: {cause}"))
        })?;
        // Faces count as entities do, which bounds the work of one request.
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
}
