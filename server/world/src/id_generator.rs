//! New uuids and order keys.

use jarvig_protocol::{EntityUuid, OrderKey, digest};

/// Hands out uuids and order keys.
pub(crate) struct IdGenerator {
    seed: [u8; 32],
    uuids: u64,
    pub order_serial: u64,
}

impl IdGenerator {
    pub fn new(seed: [u8; 32]) -> Self {
        Self {
            seed,
            uuids: 0,
            order_serial: 0,
        }
    }

    pub fn uuid(&mut self) -> EntityUuid {
        self.uuids += 1;
        EntityUuid::from_random_bits(digest::hash128(self.uuids, &self.seed))
    }

    pub fn serial(&mut self) -> u64 {
        self.order_serial += 1;
        self.order_serial
    }

    pub fn last_key(&mut self) -> OrderKey {
        OrderKey::last(self.serial())
    }
}
