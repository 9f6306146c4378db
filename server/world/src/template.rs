//! What a new world starts with.

mod builder;
mod courtyard;
mod village;

use glam::{DQuat, DVec3};
use jarvig_protocol::blob::{ImageEncoding, MeshData, Primitive, TextureData};
use jarvig_protocol::components::{
    Described, DirectionalLight, Environment, Material, MeshRenderer, PointLight,
    SphereReflectionProbe, SpotLight, Transform,
};
use jarvig_protocol::{
    Asset, AssetContent, AssetUuid, BlobHash, Command, ComponentData, Filter, Sampler,
    TextureBinding, digest,
};

use crate::id_generator::IdGenerator;

/// The content of a new world. Each also has World Settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Template {
    /// Two triangles, a light of each kind and a reflection probe.
    Bootstrap,
    /// Nothing else.
    Empty,
    /// A small, lit level of blocks.
    Courtyard,
    /// A village among hills: terrain, cut blocks, solids, prefabs and game data.
    Village,
}

impl Template {
    /// The blobs that must be stored before the world is made.
    pub fn blobs(self) -> Vec<Vec<u8>> {
        match self {
            Self::Bootstrap => self.content(&mut IdGenerator::new([0; 32])).1,
            Self::Empty | Self::Courtyard | Self::Village => Vec::new(),
        }
    }

    pub(crate) fn sky(self) -> Environment {
        match self {
            Self::Courtyard => courtyard::sky(),
            Self::Village => village::sky(),
            Self::Bootstrap | Self::Empty => Environment::default(),
        }
    }

    pub(crate) fn content(self, id_generator: &mut IdGenerator) -> (Vec<Command>, Vec<Vec<u8>>) {
        let mut content = Content::default();
        match self {
            Self::Bootstrap => content.bootstrap(),
            Self::Empty => {}
            Self::Courtyard => courtyard::build(&mut content, id_generator),
            Self::Village => village::build(&mut content, id_generator),
        }
        (content.commands, content.blobs)
    }
}

#[derive(Default)]
struct Content {
    commands: Vec<Command>,
    blobs: Vec<Vec<u8>>,
}

impl Content {
    fn bootstrap(&mut self) {
        let checker = Material {
            roughness: 0.85,
            base_color_texture: Some(Box::new(TextureBinding::new(self.checker()))),
            ..Material::default()
        };
        let corners = [[-0.6, -0.5], [0.6, -0.5], [0.0, 0.6]];
        self.triangle("Near Triangle", -2.0, corners, ("Checker", checker));

        let gold = Material {
            base_color: [0.95, 0.72, 0.15, 1.0],
            metallic: 1.0,
            roughness: 0.2,
            emissive: [0.35, 0.12, 0.02],
            ..Material::default()
        };
        let corners = [[-2.4, -1.8], [2.4, -1.8], [0.0, 2.2]];
        self.triangle("Far Triangle", -5.0, corners, ("Gold", gold));

        let sun = DirectionalLight {
            color: [1.0, 0.96, 0.90],
            intensity: 0.35,
            ..DirectionalLight::default()
        };
        self.entity("Directional Light", &Transform::default(), sun.to_data());

        let blue = PointLight {
            color: [0.30, 0.48, 1.0],
            intensity: 14.0,
            range: 0.0,
            ..PointLight::default()
        };
        self.entity(
            "Blue Point Light",
            &Transform::at([1.25, 0.7, -0.8]),
            blue.to_data(),
        );

        let warm = SpotLight {
            color: [1.0, 0.40, 0.12],
            intensity: 22.0,
            range: 0.0,
            inner_cone: 0.20,
            outer_cone: 0.75,
            ..SpotLight::default()
        };
        let mut pose = Transform::at([0.15, 1.35, -3.1]);
        let aim = (DVec3::new(0.0, 0.2, -5.0) - DVec3::from(pose.position)).normalize();
        pose.rotation = DQuat::from_rotation_arc(DVec3::NEG_Z, aim).to_array();
        self.entity("Warm Spot Light", &pose, warm.to_data());

        let probe = SphereReflectionProbe::default().to_data();
        self.entity("Reflection Probe", &Transform::at([0.0, 0.2, -3.5]), probe);
    }

    fn checker(&mut self) -> AssetUuid {
        const SIDE: u32 = 8;
        const COLORS: [[u8; 4]; 2] = [[220, 40, 30, 255], [250, 210, 40, 255]];
        let color = |i: u32| COLORS[(i / SIDE + i % SIDE) as usize % 2];
        let texture = TextureData {
            width: SIDE,
            height: SIDE,
            encoding: ImageEncoding::Rgba8,
            bytes: &(0..SIDE * SIDE).flat_map(color).collect::<Vec<u8>>(),
        };
        let blob = self.blob(texture.encode());
        let sampler = Sampler {
            magnify: Filter::Nearest,
            ..Sampler::default()
        };
        self.asset("Checker", AssetContent::Texture { blob, sampler })
    }

    fn triangle(&mut self, name: &str, z: f64, corners: [[f32; 2]; 3], surface: (&str, Material)) {
        let material = Material {
            two_sided: true,
            ..surface.1
        };
        let materials = vec![self.asset(surface.0, AssetContent::Material(material.to_fields()))];
        let primitives = vec![Primitive {
            positions: corners.map(|[x, y]| [x, y, 0.0]).into(),
            normals: vec![[0.0, 0.0, 1.0]; 3],
            uv0: vec![[0.0, 1.0], [1.0, 1.0], [0.5, 0.0]],
            indices: vec![0, 1, 2],
            ..Primitive::default()
        }];
        let blob = self.blob(MeshData { primitives }.encode());
        let mesh = self.asset(name, AssetContent::Mesh { blob, materials });
        let renderer = MeshRenderer {
            mesh,
            ..MeshRenderer::default()
        };
        self.entity(name, &Transform::at([0.0, 0.0, z]), renderer.to_data());
    }

    fn blob(&mut self, bytes: Vec<u8>) -> BlobHash {
        let hash = BlobHash::of(&bytes);
        self.blobs.push(bytes);
        hash
    }

    fn asset(&mut self, name: &str, content: AssetContent) -> AssetUuid {
        let uuid = AssetUuid::from_random_bits(digest::hash128(0, &(name, &content)));
        let asset = Asset {
            uuid,
            name: name.into(),
            folder: String::new(),
            source: None,
            content,
        };
        self.commands.push(Command::CreateAsset(Box::new(asset)));
        uuid
    }

    fn entity(&mut self, name: &str, pose: &Transform, payload: ComponentData) {
        self.commands.push(Command::CreateEntity {
            uuid: None,
            name: name.into(),
            parent: None,
            components: vec![pose.to_data(), payload],
        });
    }
}
