//! What a table holds.

use jarvig_protocol::SlotId;
use jarvig_protocol::digest::Streamed;
use jarvig_protocol::wire::UpdateWriter;

/// Extraction and both hashes look at one record alone, so a change to one
/// record never has to visit another.
pub(crate) trait Record: Clone {
    type Id: SlotId;
    type Streamed: Streamed + PartialEq;

    /// What clients are told, if anything.
    fn extract(&self, id: Self::Id) -> Option<Self::Streamed>;

    /// The record's share of the replica hash.
    fn streamed(&self, id: Self::Id) -> u64 {
        self.extract(id).map_or(0, |streamed| streamed.digest())
    }

    /// The record's share of the authored hash. It covers no id but uuids.
    fn authored(&self) -> u128;

    /// What tells clients that a record has gone.
    fn removal(old: &Self::Streamed) -> impl Streamed;

    /// Tells clients that a record is different.
    fn write_change(
        _old: &Self::Streamed,
        new: &Self::Streamed,
        out: &mut UpdateWriter<impl FnMut(Vec<u8>)>,
    ) {
        out.push(new);
    }
}
