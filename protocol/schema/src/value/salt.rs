//! The uuids of an instance's parts.

use serde::{Deserialize, Serialize};

use crate::EntityUuid;
use crate::hash::hash128;

/// Turns the sources of a prefab into the uuids of one instance's parts, and back.
///
/// Uuids form a group: their bits combine by exclusive or, and their versions, which are never 0,
/// by addition modulo 15. So no instance stores its parts' uuids, and an entity keeps its uuid when
/// it goes into a prefab or comes out of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Salt(pub EntityUuid);

impl Salt {
    /// It changes nothing, so two uuids of version 4 give a third. It is also the source of a
    /// prefab's root, and so is no uuid that a script would count up from.
    pub(crate) const NEUTRAL: Self = Self(EntityUuid(*b"jarvig\x40\0\x80\0\0\0root"));

    /// That of a new instance. It is a hash, so that roots whose uuids count up do not give the
    /// same parts.
    pub fn of(root: EntityUuid) -> Self {
        Self(EntityUuid::from_random_bits(hash128(0x5a17, &root)))
    }

    /// The uuid of the part with this source.
    #[inline]
    pub fn part_of(self, source: EntityUuid) -> EntityUuid {
        let [a, b, neutral] =
            [self.0, source, Self::NEUTRAL.0].map(|uuid| u128::from_ne_bytes(uuid.0));
        with_version(
            (a ^ b ^ neutral).to_ne_bytes(),
            version(self.0) + version(source) + 11,
        )
    }

    /// The source of the part with this uuid.
    #[inline]
    pub fn source_of(self, part: EntityUuid) -> EntityUuid {
        self.inverse().part_of(part)
    }

    /// The salt that takes this one back.
    pub fn inverse(self) -> Self {
        Self(with_version(self.0.0, 23 - version(self.0)))
    }

    /// The salt that does what both do.
    pub fn then(self, other: Self) -> Self {
        Self(self.part_of(other.0))
    }
}

fn version(uuid: EntityUuid) -> u8 {
    uuid.0[6] >> 4
}

/// `version` counts modulo 15, and is at least 1.
fn with_version(mut bytes: [u8; 16], version: u8) -> EntityUuid {
    bytes[6] = bytes[6] & 15 | ((version - 1) % 15 + 1) << 4;
    EntityUuid(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn uuids_of_every_version_go_there_and_back() {
        let uuid = |bits, version| with_version(EntityUuid::from_random_bits(bits).0, version);
        for (a, b) in (1..=15).flat_map(|a| (1..=15).map(move |b| (a, b))) {
            let (salt, source) = (Salt(uuid(0x1234_5678, a)), uuid(u128::MAX / 7, b));
            let part = salt.part_of(source);
            assert_eq!(EntityUuid::try_from(part.0), Ok(part));
            assert_eq!(salt.source_of(part), source);
            assert_eq!(salt.then(salt).part_of(source), salt.part_of(part));
            assert_eq!(salt.then(salt.inverse()), Salt::NEUTRAL);
        }
        assert_eq!(version(Salt(uuid(1, 4)).part_of(uuid(2, 4))), 4);
    }
}
