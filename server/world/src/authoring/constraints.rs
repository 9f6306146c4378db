//! Rules between two fields of one component. They are checked at the end of a request, so that
//! one request can change both.

use std::fmt::Display;

use jarvig_protocol::ErrorKind::InvalidValue;
use jarvig_protocol::components::{Described, SpotLight, Terrain};
use jarvig_protocol::{ComponentData, EntityUuid, FieldId, Refusal, TypeId, limits};

use super::Transaction;

/// A rule that a component breaks.
pub(super) struct Violation {
    pub fields: [FieldId; 2],
    /// For an undo that would violate the rule: what someone must have changed since.
    pub later_change: &'static str,
    pub message: String,
}

pub(super) fn violation(data: &ComponentData, owner: impl Display) -> Option<Violation> {
    match data.type_id {
        SpotLight::TYPE => data.crossed_cones().map(|[inner, outer]| Violation {
            fields: [SpotLight::INNER_CONE, SpotLight::OUTER_CONE],
            later_change: "changed its other cone",
            message: format!(
                "SpotLight.inner_cone of {owner}: {inner} is wider than its outer_cone of {outer}"
            ),
        }),
        Terrain::TYPE => {
            let ground = Terrain::from_fields(&data.fields)?.ground();
            if ground.layers.len() > limits::TERRAIN_LAYERS {
                let (count, limit) = (ground.layers.len(), limits::TERRAIN_LAYERS);
                return Some(Violation {
                    fields: [Terrain::LAYERS; 2],
                    later_change: "changed its layers",
                    message: format!(
                        "Terrain.layers of {owner}: it has {count}; the limit is {limit}"
                    ),
                });
            }
            let (size, spacing, limit) = (ground.size, ground.spacing, limits::TERRAIN_CELLS);
            (!ground.fits()).then(|| Violation {
                fields: [Terrain::SIZE, Terrain::SPACING],
                later_change: "changed its size or spacing",
                message: format!(
                    "Terrain.size of {owner}: {size} is more than {limit} times its spacing of {spacing}"
                ),
            })
        }
        _ => None,
    }
}

impl Transaction<'_> {
    pub(super) fn watch_constraints(&mut self, entity: EntityUuid, component: TypeId) {
        if matches!(component, SpotLight::TYPE | Terrain::TYPE) {
            self.constraints_to_check.push((entity, component));
        }
    }

    pub(super) fn check_constraints(&self) -> Result<(), Refusal> {
        let first = self
            .constraints_to_check
            .iter()
            .find_map(|&(uuid, component)| {
                let target = self.at(self.world.registry.resolve(uuid)?);
                violation(&target.owns.component(component)?, target)
            });
        first.map_or(Ok(()), |broken| Err(InvalidValue.because(broken.message)))
    }
}
