//! Rearranging indices and vertices.

use jarvig_protocol::blob::{Attribute, Primitive};

/// How a primitive's indices make triangles.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Topology {
    List,
    Strip,
    Fan,
}

impl Topology {
    /// How many indices a list of the triangles that `indices` make has.
    pub fn corners(self, indices: usize) -> usize {
        match self {
            Self::List => indices - indices % 3,
            Self::Strip | Self::Fan => indices.saturating_sub(2).saturating_mul(3),
        }
    }

    /// Three indices for each triangle, all wound like the first.
    pub fn to_list(self, mut indices: Vec<u32>) -> Vec<u32> {
        let windows = indices.windows(3);
        match self {
            Self::List => {
                indices.truncate(self.corners(indices.len()));
                indices
            }
            Self::Strip => windows
                .enumerate()
                .flat_map(|(i, w)| [w[0], w[1 + i % 2], w[2 - i % 2]])
                .collect(),
            Self::Fan => windows.flat_map(|w| [w[1], w[2], indices[0]]).collect(),
        }
    }
}

/// The vertices that `indices` use, in order. The indices are changed to count among those.
pub fn compact(indices: &mut [u32], vertices: usize) -> Vec<u32> {
    // A table is faster, but only worth its size if the primitive may use much of the accessor.
    if vertices > indices.len() {
        let mut used = indices.to_vec();
        used.sort_unstable();
        used.dedup();
        for index in indices {
            *index = used.partition_point(|&vertex| vertex < *index) as u32;
        }
        return used;
    }
    let mut table = vec![0; vertices];
    for &index in &*indices {
        table[index as usize] = 1;
    }
    let mut used = Vec::new();
    for (vertex, entry) in table.iter_mut().enumerate().filter(|(_, e)| **e != 0) {
        *entry = used.len() as u32;
        used.push(vertex as u32);
    }
    for index in indices {
        *index = table[*index as usize];
    }
    used
}

/// Gives each corner its value from `corner_values`, splitting the vertices whose corners differ.
/// Returns the value of each vertex.
pub fn split_vertices<const N: usize>(
    primitive: &mut Primitive,
    corner_values: impl IntoIterator<Item = [f32; N]>,
) -> Vec<[f32; N]> {
    let mut known = foldhash::HashMap::default();
    let (mut originals, mut values) = (Vec::new(), Vec::new());
    for (index, value) in primitive.indices.iter_mut().zip(corner_values) {
        let original = *index;
        *index = *known.entry((original, bits(value))).or_insert_with(|| {
            originals.push(original);
            values.push(value);
            values.len() as u32 - 1
        });
    }
    fn gather<T: Copy>(values: &mut Vec<T>, originals: &[u32]) {
        if !values.is_empty() {
            *values = originals.iter().map(|&i| values[i as usize]).collect();
        }
    }
    gather(&mut primitive.positions, &originals);
    gather(&mut primitive.normals, &originals);
    gather(&mut primitive.tangents, &originals);
    gather(&mut primitive.uv0, &originals);
    gather(&mut primitive.uv1, &originals);
    gather(&mut primitive.colors, &originals);
    for Attribute { width, values, .. } in &mut primitive.attributes {
        let vertex = |&i: &u32| &values[i as usize * *width..][..*width];
        *values = originals.iter().flat_map(vertex).copied().collect();
    }
    values
}

/// A key under which equal vectors are equal: adding zero turns -0.0 into 0.0.
pub fn bits<const N: usize>(vector: [f32; N]) -> [u32; N] {
    vector.map(|x| (x + 0.0).to_bits())
}
