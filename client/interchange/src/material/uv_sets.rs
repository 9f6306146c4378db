//! Which of a file's sets of texture coordinates goes where in a mesh.

use crate::file::Int;

/// The `TEXCOORD_n` that each of the two sets which the views can draw comes from. One that is above
/// 1 changes places with the set that it displaces.
#[derive(Clone, Copy)]
pub struct UvSources(pub [Int; 2]);

impl Default for UvSources {
    fn default() -> Self {
        Self([Int(0), Int(1)])
    }
}

impl UvSources {
    /// For the sets that a material's drawn textures read. Sets 0 and 1 keep their numbers, so that
    /// materials can be swapped between meshes, and a higher set takes whichever place is free.
    pub fn choose(wanted: impl Iterator<Item = Int> + Clone) -> Self {
        let mut chosen = Self::default()
            .0
            .map(|own| wanted.clone().find(|&set| set == own));
        for set in wanted {
            if !chosen.contains(&Some(set))
                && let Some(free) = chosen.iter_mut().rfind(|place| place.is_none())
            {
                *free = Some(set);
            }
        }
        Self([0, 1].map(|place| chosen[place].unwrap_or(Int(place))))
    }

    /// The mesh's number for a set of the file, and likewise the other way.
    pub fn renumber(self, set: usize) -> usize {
        let place = self.0.iter().position(|source| source.0 == set);
        place
            .or(self.0.get(set).map(|source| source.0))
            .unwrap_or(set)
    }
}
