//! What the Create menu makes.

use glam::{DQuat, DVec3, EulerRot};
use jarvig_protocol::components::{
    Block, BlockShape, Camera, Collider, Described, DirectionalLight, MeshRenderer, Path,
    PointLight, Spawn, SphereReflectionProbe, SpotLight, Terrain, Transform,
};
use jarvig_protocol::play::EYE_HEIGHT;
use jarvig_protocol::{Aabb, AssetUuid, ComponentData, TypeId, builtin};
use jarvig_view::{EditorCamera, Hit, Ray, ViewMode};

use crate::scene::{Scene, find_mesh, ground, rest, round_to, sized_box, tidy};

/// Ground that is further off than this many metres, and than the pivot, is too near the horizon.
const NEAR_GROUND: f64 = 40.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntityPreset {
    Block(BlockShape),
    /// A built-in one.
    Mesh(AssetUuid),
    Sun,
    PointLight,
    SpotLight,
    Probe,
    Terrain,
    Spawn,
    Camera,
    Trigger,
    Path,
    /// An entity that has one custom component.
    Custom(TypeId),
    Group,
}

impl EntityPreset {
    pub const fn name(self) -> &'static str {
        match self {
            Self::Block(BlockShape::Box) => "Box",
            Self::Block(BlockShape::Ramp) => "Ramp",
            Self::Block(BlockShape::Stairs) => "Stairs",
            Self::Block(BlockShape::Cylinder) => "Cylinder",
            Self::Block(_) => "Block",
            Self::Mesh(builtin::SPHERE) => "Sphere",
            Self::Mesh(builtin::CYLINDER) => "Cylinder",
            Self::Mesh(builtin::PLANE) => "Plane",
            Self::Mesh(_) => "Cube",
            Self::Sun => "Sun",
            Self::PointLight => "Point Light",
            Self::SpotLight => "Spot Light",
            Self::Probe => "Reflection Probe",
            Self::Terrain => "Terrain",
            Self::Spawn => "Spawn",
            Self::Camera => "Camera",
            Self::Trigger => "Trigger",
            Self::Path => "Path",
            Self::Custom(_) => "Entity",
            Self::Group => "Group",
        }
    }

    fn size(self) -> DVec3 {
        match self {
            Self::Block(BlockShape::Ramp) => DVec3::new(2.0, 2.0, 4.0),
            Self::Block(BlockShape::Stairs) => DVec3::new(2.0, 2.0, 3.0),
            Self::Block(_) | Self::Trigger => DVec3::splat(2.0),
            Self::Mesh(builtin::PLANE) => DVec3::new(1.0, 0.0, 1.0),
            Self::Mesh(_) => DVec3::ONE,
            _ => DVec3::ZERO,
        }
    }

    /// The box that is to rest on the floor.
    fn bounds(self, scene: Scene<'_>) -> Aabb {
        let custom = match self {
            Self::Custom(id) => scene.snapshot.custom_type(id),
            _ => None,
        };
        let marked = custom.and_then(|info| {
            let mesh = info
                .marker
                .model
                .and_then(|model| find_mesh(scene.snapshot, model));
            let shape = mesh.and_then(|mesh| scene.shapes.mesh(mesh.blob));
            (shape.map(|shape| shape.bounds)).or(info.marker.size.map(sized_box))
        });
        marked.unwrap_or(sized_box(self.size()))
    }

    /// How far above the floor it floats, where there is room.
    fn clearance(self) -> f64 {
        match self {
            Self::Sun => 4.0,
            Self::SpotLight => 3.0,
            Self::PointLight => 2.0,
            Self::Camera => EYE_HEIGHT,
            Self::Probe => 1.5,
            // In the floor's own plane it would flicker.
            Self::Mesh(builtin::PLANE) => 0.01,
            _ => 0.0,
        }
    }

    /// Each light brings a grey floor to about mid-grey or more, at an exposure of 0.
    fn component(self) -> Option<ComponentData> {
        Some(match self {
            Self::Block(shape) => Block {
                shape,
                size: self.size().into(),
                mapping: jarvig_protocol::components::Mapping::World,
                ..Block::default()
            }
            .to_data(),
            Self::Mesh(mesh) => MeshRenderer {
                mesh,
                ..MeshRenderer::default()
            }
            .to_data(),
            Self::Sun => DirectionalLight {
                intensity: 2.0,
                color: [1.0, 0.95, 0.88],
                ..DirectionalLight::default()
            }
            .to_data(),
            Self::PointLight => PointLight {
                intensity: 12.0,
                range: 10.0,
                ..PointLight::default()
            }
            .to_data(),
            Self::SpotLight => SpotLight {
                intensity: 30.0,
                range: 10.0,
                inner_cone: 0.35,
                ..SpotLight::default()
            }
            .to_data(),
            Self::Probe => SphereReflectionProbe::default().to_data(),
            Self::Terrain => Terrain {
                material: builtin::GRASS,
                ..Terrain::default()
            }
            .to_data(),
            Self::Spawn => Spawn {}.to_data(),
            Self::Camera => Camera::default().to_data(),
            Self::Trigger => Collider {
                size: self.size().into(),
                trigger: true,
                ..Collider::default()
            }
            .to_data(),
            Self::Path => Path::default().to_data(),
            Self::Custom(type_id) => ComponentData {
                type_id,
                fields: Vec::new(),
            },
            Self::Group => return None,
        })
    }

    /// The components of a new one, on the floor in the middle of a view.
    pub fn components(
        self,
        scene: Scene<'_>,
        camera: &EditorCamera,
        grid: Option<f64>,
    ) -> Vec<ComponentData> {
        let own = self.bounds(scene);
        let floor = floor_ahead(scene, camera, own);
        let mut position = rest(own, &floor, grid);
        if self.clearance() > 0.0 {
            let (origin, direction) = (position + DVec3::Y * 0.05, DVec3::Y);
            let ceiling = scene.first_hit(&Ray { origin, direction });
            let room = ceiling.map_or(f64::INFINITY, |hit| 0.8 * (hit.distance + 0.05));
            position.y += self.clearance().min(room);
        }
        let floor = Ray::down_from(position + DVec3::Y * 0.05);
        if self == Self::Terrain
            && scene
                .first_hit(&floor)
                .is_some_and(|hit| hit.distance < 0.1)
        {
            // In the floor's own plane it would flicker.
            position.y -= 0.25;
        }
        let right = camera.orientation() * DVec3::X;
        let heading = (-right.z).atan2(right.x).to_degrees();
        let [yaw, pitch] = match self {
            // The way that the view looks, to the nearest quarter turn.
            Self::Spawn | Self::Camera => [round_to(heading, Some(90.0)), 0.0],
            Self::Sun => [-35.0, -50.0],
            Self::SpotLight => [0.0, -90.0],
            _ => [0.0_f64; 2],
        }
        .map(f64::to_radians);
        let pose = Transform {
            rotation: DQuat::from_euler(EulerRot::YXZ, yaw, pitch, 0.0).to_array(),
            ..Transform::at(position.map(tidy).into())
        };
        let mut components = vec![pose.to_data()];
        components.extend(self.component());
        components
    }
}

/// The floor in the middle of a view. Where that shows a wall, it is the floor before the wall:
/// just clear of it for something with a body, and a metre off for anything else.
pub fn floor_ahead(scene: Scene<'_>, camera: &EditorCamera, own: Aabb) -> Hit {
    let ray = camera.projection().ray(camera.size / 2.0);
    let above = match scene.first_hit(&ray) {
        Some(hit) if hit.normal.y > 0.5 => return hit,
        Some(wall) if own.size() == DVec3::ZERO => wall.point + wall.normal,
        Some(wall) => wall.point + wall.normal * (own.size() / 2.0).max(DVec3::splat(0.01)),
        None => return ground_ahead(camera, &ray),
    };
    let down = Ray::down_from(above);
    let floor = scene.first_hit(&down).or_else(|| ground(&down));
    floor.unwrap_or(level(above))
}

/// Where a ray meets the ground, or else the ground a little way along it.
pub fn ground_ahead(camera: &EditorCamera, ray: &Ray) -> Hit {
    let depth = (camera.pivot() - ray.origin).dot(ray.direction);
    let is_near = |hit: &Hit| hit.distance < NEAR_GROUND.max(3.0 * depth);
    let depth = match camera.mode {
        ViewMode::Perspective => depth.max(5.0),
        _ => depth,
    };
    (ground(ray).filter(is_near)).unwrap_or(level(ray.at(depth).with_y(0.0)))
}

fn level(point: DVec3) -> Hit {
    Hit {
        distance: 0.0,
        point,
        normal: DVec3::Y,
    }
}
