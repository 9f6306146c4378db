//! A spot light's inner cone is at most its outer. A prefab and an override can each set one.

use super::Property;
use crate::components::{Described, SpotLight};
use crate::{ComponentData, EntityDetails};

pub(super) const INNER: Property = Property::Field(SpotLight::TYPE, SpotLight::INNER_CONE);
pub(super) const OUTER: Property = Property::Field(SpotLight::TYPE, SpotLight::OUTER_CONE);

impl ComponentData {
    /// The inner and the outer cone, if it is a spot light whose inner is the wider.
    #[doc(hidden)]
    pub fn crossed_cones(&self) -> Option<[f64; 2]> {
        let fields = (self.type_id == SpotLight::TYPE).then_some(&self.fields)?;
        let light = SpotLight::from_fields(fields)?;
        (light.inner_cone > light.outer_cone).then_some([light.inner_cone, light.outer_cone])
    }
}

impl EntityDetails {
    /// Gives the `yielding` cone the angle of the other, if they are crossed.
    pub(super) fn uncross_cones(&mut self, yielding: Property) {
        if let Some([inner, outer]) = self
            .components
            .iter()
            .find_map(ComponentData::crossed_cones)
        {
            let angle = if yielding == INNER { outer } else { inner };
            self.set(yielding, &angle.into());
        }
    }
}
