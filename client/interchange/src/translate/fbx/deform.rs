//! A mesh in the shape that its blend shapes and skin give it at rest.

use glam::{DAffine3, DVec3};
use ufbx::{Mesh, Node};

use crate::file::Budget;
use crate::report::Result;
use crate::translate::geometry::Placing;
use crate::translate::load::{affine, vector};

/// `map` leads from the mesh's own space into the frame of `node`.
pub fn at_rest(node: &Node, mesh: &Mesh, map: DAffine3, budget: &Budget) -> Result<Placing> {
    let points = mesh.vertices.len();
    budget.unpack(points * size_of::<DAffine3>())?;
    let mut offsets = vec![ufbx::Vec3::default(); points];
    let channels = mesh
        .blend_deformers
        .iter()
        .flat_map(|blend| blend.channels.iter());
    for key in channels.flat_map(|channel| channel.keyframes.iter()) {
        // Any number of channels may name one shape.
        budget.unpack(size_of_val(key))?;
        if key.effective_weight != 0.0 {
            budget.unpack(key.shape.num_offsets * size_of::<DVec3>())?;
            ufbx::add_blend_shape_vertex_offsets(&key.shape, &mut offsets, key.effective_weight);
        }
    }

    // A skin gives places in the world.
    let from_world = map * affine(&node.geometry_to_world).inverse();
    let skin = mesh
        .skin_deformers
        .first()
        .filter(|_| from_world.is_finite());
    budget.unpack(skin.map_or(0, |skin| size_of_val(&*skin.weights)))?;
    let maps = offsets.into_iter().enumerate().map(|(point, offset)| {
        let map = match skin.filter(|skin| point < skin.vertices.len()) {
            Some(skin) => {
                from_world * affine(&skin.get_skin_vertex_matrix(point, &node.geometry_to_world))
            }
            None => map,
        };
        map * DAffine3::from_translation(vector(offset))
    });
    Ok(Placing::Deformed(maps.collect()))
}
