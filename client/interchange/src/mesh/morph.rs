//! The default weights of morph targets.

use std::collections::BTreeMap;

use crate::file::{Budget, Int, schema};
use crate::report::Result;

/// The targets whose weight is not zero, in order, each with the bits of that weight.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Morph(Vec<(usize, u32)>);

impl Morph {
    pub fn new(weights: &[f32]) -> Self {
        let targets = (0..weights.len()).filter(|&target| weights[target] != 0.0);
        Self(targets.map(|i| (i, weights[i].to_bits())).collect())
    }

    /// Those of a primitive's targets that have a weight.
    pub fn targets_of<'a>(
        &self,
        primitive: &'a schema::Primitive,
        budget: &Budget,
    ) -> Result<Vec<(&'a BTreeMap<String, Int>, f32)>> {
        let targets = (self.0.iter()).map_while(|&(index, bits)| {
            Some((primitive.targets.get(index)?, f32::from_bits(bits)))
        });
        let targets: Vec<_> = targets.collect();
        budget.unpack(size_of_val(&targets[..]))?;
        Ok(targets)
    }
}
