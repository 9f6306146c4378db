//! Skinned meshes in their rest pose.
//!
//! glTF places a skinned mesh by its joints and not by its node, and exporters rely on that to
//! turn or scale a character. So the joints' pose is baked into the vertices.

use glam::{DMat4, Mat3, Mat4, Vec3, Vec4};
use jarvig_protocol::blob::Primitive;

use crate::file::{Accessor, Document};
use crate::report::{At, Result, refuse};
use crate::scene::Scene;

/// For each joint, the map from the mesh as stored into its node's frame.
pub struct Pose(Vec<Mat4>);

/// Four of the joints that move each vertex, and by how much.
pub struct Influences {
    pub joints: Vec<[f32; 4]>,
    pub weights: Vec<[f32; 4]>,
}

impl Pose {
    /// The pose of a node's skin, unless it has none or the skin leaves the mesh as it is.
    pub fn of(document: &Document<'_>, scene: &Scene, node: usize) -> Result<Option<Self>> {
        let Some(index) = document.json.nodes[node].skin else {
            return Ok(None);
        };
        let skin = document.json.skins.find("skins", index)?;
        let joints = skin.joints.len();
        document.budget.unpack(joints * size_of::<Mat4>())?;
        let inverse_binds = (skin.inverse_bind_matrices).map(|i| Accessor::open(document, i));
        let inverse_binds = inverse_binds.transpose()?;
        if (inverse_binds.as_ref()).is_some_and(|found| found.width != 16 || found.count < joints) {
            refuse!("skins/{index}: it lacks an inverse bind matrix for each of {joints} joints");
        }

        let into_node = DMat4::from(scene.frame(node).inverse());
        let mut matrices = Vec::with_capacity(joints);
        for (slot, &joint) in skin.joints.iter().enumerate() {
            (document.json.nodes.find("nodes", joint)).at(format_args!("skins/{index}"))?;
            let inverse_bind = inverse_binds.as_ref().map_or(Mat4::IDENTITY, |accessor| {
                Mat4::from_cols_array(&accessor.floats(slot, [0.0; 16]))
            });
            let matrix = into_node * DMat4::from(scene.frame(joint.0)) * inverse_bind.as_dmat4();
            matrices.push(matrix.as_mat4());
        }
        let is_still = |matrix: &Mat4| matrix.abs_diff_eq(Mat4::IDENTITY, 1e-5);
        Ok((!matrices.iter().all(is_still)).then_some(Self(matrices)))
    }

    /// Moves the vertices. Normals and tangents are left for the caller to normalise.
    pub fn apply(&self, primitive: &mut Primitive, influences: &[Influences]) -> Result<()> {
        let mut mirrored = 0;
        for vertex in 0..primitive.positions.len() {
            let matrix = self.blend(vertex, influences)?;
            let linear = Mat3::from_mat4(matrix);
            let handedness = linear.determinant().signum();
            mirrored += usize::from(handedness < 0.0);

            let position = &mut primitive.positions[vertex];
            *position = (linear * Vec3::from(*position) + matrix.w_axis.truncate()).into();
            if let Some(normal) = primitive.normals.get_mut(vertex) {
                // The inverse transpose, but for a factor that may be zero.
                let (x, y, z) = (linear.x_axis, linear.y_axis, linear.z_axis);
                let cofactors = Mat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
                *normal = (cofactors * Vec3::from(*normal) * handedness).into();
            }
            if let Some(tangent) = primitive.tangents.get_mut(vertex) {
                let direction = linear * Vec4::from(*tangent).truncate();
                *tangent = direction.extend(tangent[3] * handedness).into();
            }
        }
        if mirrored * 2 > primitive.positions.len() {
            for triangle in primitive.indices.as_chunks_mut::<3>().0 {
                triangle.swap(1, 2);
            }
        }
        Ok(())
    }

    fn blend(&self, vertex: usize, influences: &[Influences]) -> Result<Mat4> {
        let (mut sum, mut total) = (Mat4::ZERO, 0.0);
        for set in influences {
            let pairs = set.joints[vertex].into_iter().zip(set.weights[vertex]);
            for (joint, weight) in pairs.filter(|&(_, weight)| weight > 0.0) {
                let Some(matrix) = self.0.get(joint as usize) else {
                    refuse!("joint {joint} is past its skin's {} joints", self.0.len());
                };
                sum += *matrix * weight;
                total += weight;
            }
        }
        Ok(match total > 0.0 {
            true => sum * total.recip(),
            false => Mat4::IDENTITY,
        })
    }
}
