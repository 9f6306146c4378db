//! Making rooms of blocks.

use jarvig_protocol::ErrorKind::{InvalidOperation, InvalidValue};
use jarvig_protocol::block::hollow;
use jarvig_protocol::components::{Block, Described, Operation, Transform};
use jarvig_protocol::{EntityUuid, Refusal};

use super::Transaction;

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
}
