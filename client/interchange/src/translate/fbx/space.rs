//! Units and axes. Each node gets a basis, which leads from its own space in the file into metres
//! with Y up. Its mesh takes the basis in, and its pose is what remains.
//!
//! The file's settings say where things are in the world, but not how the nodes' own spaces lie:
//! Blender and 3ds Max leave meshes as they were modelled, and give the top nodes a scale and a
//! quarter turn instead. Those are found and put into the basis, which moves nothing in the world.

use glam::{DAffine3, DMat3, DVec3};
use ufbx::{CoordinateAxis, Exporter, InheritMode, Node, Scene};

use crate::report::{Result, refuse};
use crate::translate::geometry::Z_UP;
use crate::translate::load::affine;

/// The scales that lead from one unit to another.
const UNIT_RATIOS: [f64; 11] = [
    100.0,
    0.01,
    1000.0,
    0.001,
    1e4,
    2.54,
    1.0 / 2.54,
    25.4,
    30.48,
    0.0254,
    1.0 / 0.0254,
];
/// Exporters work in f32.
const ROUNDING: f64 = 1e-6;

/// A scale, and axes that may be mirrored.
#[derive(Clone, Copy)]
struct Basis {
    scale: f64,
    axes: DMat3,
}

impl Basis {
    fn map(self) -> DAffine3 {
        DAffine3::from_mat3(self.axes * self.scale)
    }

    /// The pose of a node that has this basis, whose parent has `outer`.
    fn pose(self, outer: Self, local: DAffine3) -> DAffine3 {
        outer.map() * local * DAffine3::from_mat3(self.axes.transpose() / self.scale)
    }
}

pub struct Space {
    /// The metres in one unit of the file's world.
    pub unit: f64,
    /// By node.
    bases: Vec<Basis>,
}

impl Space {
    pub fn of(scene: &Scene) -> Result<Self> {
        let (settings, unit) = (&scene.settings, scene.settings.unit_meters);
        if !(1e-12..=1e12).contains(&unit) {
            refuse!("its unit of {unit} m is not usable");
        }
        let x = direction(settings.axes.right).unwrap_or(DVec3::X);
        let y = direction(settings.axes.up).unwrap_or(DVec3::Y);
        let z = direction(settings.axes.front).unwrap_or(x.cross(y));
        let axes = Some(DMat3::from_cols(x, y, z).transpose()).filter(|it| it.determinant() != 0.0);
        let world = Basis {
            scale: unit,
            axes: axes.unwrap_or(DMat3::IDENTITY),
        };
        let is_z_up = is_blender(scene) || settings.original_axis_up == CoordinateAxis::PositiveZ;

        let mut bases = vec![world; scene.nodes.len()];
        let mut pending = vec![(&*scene.root_node, world, true)];
        while let Some((node, mut basis, is_wrapper)) = pending.pop() {
            if node.is_root {
                basis = of_top_nodes(node, basis, is_z_up, is_blender(scene));
            } else if is_wrapper {
                basis = under_wrapper(node, basis);
            }
            for child in &node.children {
                bases[child.element.typed_id as usize] = aimed(child, basis);
                let wraps = is_wrapper && node.children.len() == 1 && child.mesh.is_none();
                pending.push((child, basis, wraps));
            }
        }
        Ok(Self { unit, bases })
    }

    fn basis(&self, node: &Node) -> Basis {
        self.bases[node.element.typed_id as usize]
    }

    /// The metres in one unit of a node's own space.
    pub fn scale(&self, node: &Node) -> f64 {
        self.basis(node).scale
    }

    /// In the frame of `parent`, which need not be the one that it has in the file.
    pub fn pose(&self, node: &Node, parent: &Node) -> DAffine3 {
        let is_own = (node.parent.as_deref()).is_some_and(|own| std::ptr::eq(own, parent));
        let local = if is_own {
            local(node)
        } else {
            relative(node, parent)
        };
        let mut pose = self.basis(node).pose(self.basis(parent), local);
        let round = |x: f64| {
            if (x - x.round()).abs() < ROUNDING {
                x.round() + 0.0
            } else {
                x
            }
        };
        for axis in [0, 1, 2] {
            let axis = pose.matrix3.col_mut(axis);
            // A tiny scale is the artist's.
            if axis.length() > 0.1 {
                *axis = axis.map(round);
            }
        }
        pose
    }

    /// From the space of a node's mesh into the node's new frame.
    pub fn geometry_map(&self, node: &Node) -> DAffine3 {
        self.basis(node).map() * affine(&node.geometry_to_node)
    }
}

pub fn is_blender(scene: &Scene) -> bool {
    matches!(
        scene.metadata.exporter,
        Exporter::BlenderBinary | Exporter::BlenderAscii
    )
}

fn direction(axis: CoordinateAxis) -> Option<DVec3> {
    Some(match axis {
        CoordinateAxis::PositiveX => DVec3::X,
        CoordinateAxis::NegativeX => DVec3::NEG_X,
        CoordinateAxis::PositiveY => DVec3::Y,
        CoordinateAxis::NegativeY => DVec3::NEG_Y,
        CoordinateAxis::PositiveZ => DVec3::Z,
        CoordinateAxis::NegativeZ => DVec3::NEG_Z,
        CoordinateAxis::Unknown => return None,
    })
}

fn relative(node: &Node, to: &Node) -> DAffine3 {
    affine(&to.node_to_world).inverse() * affine(&node.node_to_world)
}

/// A node's map into its parent's space, however it inherits that one's scale.
fn local(node: &Node) -> DAffine3 {
    let parent = node
        .parent
        .as_ref()
        .filter(|_| node.inherit_mode != InheritMode::Normal);
    let exact = parent.map(|parent| relative(node, parent));
    exact
        .filter(DAffine3::is_finite)
        .unwrap_or_else(|| affine(&node.node_to_parent))
}

/// The linear maps of a node's children. Lights and cameras have turns of their own.
fn child_maps(node: &Node) -> Vec<DMat3> {
    let children = node
        .children
        .iter()
        .filter(|it| it.light.is_none() && it.camera.is_none());
    children.map(|child| local(child).matrix3).collect()
}

fn count_scaled(maps: &[DMat3], scale: f64) -> usize {
    let has_scale = |map: &&DMat3| (0..3).all(|i| (map.col(i).length() / scale - 1.0).abs() < 1e-4);
    maps.iter().filter(has_scale).count()
}

/// How far up the Y of each node would point with these axes, from -1 to 1.
fn uprightness(maps: &[DMat3], outer: Basis, axes: DMat3) -> impl Iterator<Item = f64> {
    maps.iter().map(move |map| {
        (outer.axes * *map * axes.transpose())
            .y_axis
            .normalize_or_zero()
            .y
    })
}

fn count_upright(maps: &[DMat3], outer: Basis, axes: DMat3) -> usize {
    uprightness(maps, outer, axes)
        .filter(|&up| up > 0.999)
        .count()
}

fn of_top_nodes(root: &Node, world: Basis, is_z_up: bool, is_blender: bool) -> Basis {
    let maps = child_maps(root);
    let to_metres = 1.0 / world.scale;
    // Of those that fit equally many nodes, the last wins.
    let scales = UNIT_RATIOS.into_iter().chain([to_metres, 1.0]);
    let fitting = scales.map(|scale| (count_scaled(&maps, scale), scale));
    let scale = match fitting.max_by_key(|(count, _)| *count) {
        Some((count, scale)) if count > 0 && (is_blender || 2 * count > maps.len()) => scale,
        // The artist has scaled them all, or there are only lights and cameras.
        _ if is_blender => {
            let all = Vec::from_iter(root.children.iter().map(|it| local(it).matrix3));
            let maps = if maps.is_empty() { &all } else { &maps };
            let logs = maps.iter().map(|map| map.determinant().abs().cbrt().ln());
            let mean = logs.sum::<f64>() / maps.len() as f64;
            if (mean - to_metres.ln()).abs() < mean.abs() {
                to_metres
            } else {
                1.0
            }
        }
        _ => 1.0,
    };
    let [declared, native] = [world.axes, Z_UP].map(|axes| count_upright(&maps, world, axes));
    let is_native = match is_z_up {
        // Blender applies its turn only together with its scale.
        true if is_blender && scale == to_metres && scale != 1.0 => true,
        // With no scale left on the nodes, Blender may have applied the turn too.
        true if native == declared && is_blender && scale != to_metres => {
            let sum = |axes| uprightness(&maps, world, axes).sum::<f64>();
            sum(Z_UP) >= sum(world.axes)
        }
        true => native >= declared,
        false => native == maps.len() && declared == 0,
    };
    Basis {
        scale: world.scale * scale,
        axes: if is_native && world.axes.determinant() > 0.0 {
            Z_UP
        } else {
            world.axes
        },
    }
}

/// A file that has passed through a second program has the first one's scale and turn one level down.
fn under_wrapper(wrapper: &Node, outer: Basis) -> Basis {
    let maps = child_maps(wrapper);
    let fits_all = |&scale: &f64| !maps.is_empty() && count_scaled(&maps, scale) == maps.len();
    let Some(scale) = UNIT_RATIOS.into_iter().find(fits_all) else {
        return outer;
    };
    let turned = Z_UP * outer.axes;
    Basis {
        scale: outer.scale * scale,
        axes: if count_upright(&maps, outer, turned) == maps.len() {
            turned
        } else {
            outer.axes
        },
    }
}

/// FBX lights shine along -Y and cameras look along X, where ours use -Z.
fn aimed(node: &Node, basis: Basis) -> Basis {
    let [right, up, back] = match (&node.mesh, &node.light, &node.camera) {
        (None, Some(_), _) => [DVec3::X, DVec3::NEG_Z, DVec3::Y],
        (None, None, Some(_)) => [DVec3::Z, DVec3::Y, DVec3::NEG_X],
        _ => return basis,
    };
    let axes = DMat3::from_cols(right * basis.axes.determinant(), up, back).transpose();
    // Blender never applies its scale to these.
    let fits = |&scale: &f64| count_scaled(&[local(node).matrix3], scale) == 1;
    let is_top = node.node_depth == 1 && node.children.is_empty();
    let leftover = UNIT_RATIOS.into_iter().find(fits).filter(|_| is_top);
    let unit = node.element.scene.settings.unit_meters;
    Basis {
        axes,
        scale: leftover.map_or(basis.scale, |scale| unit * scale),
    }
}
