//! A small level: a walled court with a fountain, an arcade, and stairs up to a gallery.
//!
//! The paving's top is at y = 0. The gate is to the south (+Z), and the gallery to the north.

use std::f64::consts::{FRAC_PI_2, PI};

use glam::{DQuat, DVec3};
use jarvig_protocol::components::BlockShape::{self, Box, Cylinder, Ramp, Stairs};
use jarvig_protocol::components::{
    Block, Described, DirectionalLight, Environment, Material, MeshRenderer, PointLight,
    SphereReflectionProbe, SpotLight, Transform,
};
use jarvig_protocol::{AssetContent, AssetUuid, Command, ComponentData, EntityUuid, builtin};

use super::Content;
use crate::session::Mint;

const LAMPLIGHT: [f64; 3] = [1.0, 0.58, 0.26];

pub(super) fn sky() -> Environment {
    Environment {
        upper_color: [0.33, 0.52, 0.95],
        lower_color: [0.62, 0.52, 0.45],
        intensity: 0.3,
        enabled: true,
    }
}

struct Palette {
    paving: AssetUuid,
    plaster: AssetUuid,
    stone: AssetUuid,
    terracotta: AssetUuid,
    teal: AssetUuid,
    water: AssetUuid,
    brass: AssetUuid,
    leaves: AssetUuid,
    glow: AssetUuid,
}

struct Builder<'a> {
    content: &'a mut Content,
    mint: &'a mut Mint,
    /// What new entities go under.
    parent: Option<EntityUuid>,
}

pub(super) fn build(content: &mut Content, mint: &mut Mint) {
    let palette = Palette::new(content);
    let mut level = Builder {
        content,
        mint,
        parent: None,
    };
    level.group("Ground", [0.0; 3], |it| it.ground(&palette));
    level.group("Walls", [0.0; 3], |it| it.walls(&palette));
    level.group("Gallery", [0.0, 0.0, -7.5], |it| it.gallery(&palette));
    level.group("Arcade", [-8.5, 0.0, 1.5], |it| it.arcade(&palette));
    level.group("Fountain", [0.0, 0.0, 1.0], |it| it.fountain(&palette));
    level.group("Garden", [0.0; 3], |it| it.garden(&palette));
    level.group("Lighting", [0.0; 3], |it| it.lighting(&palette));
}

impl Palette {
    fn new(content: &mut Content) -> Self {
        let plain = |[red, green, blue]: [f64; 3], metallic, roughness| Material {
            base_color: [red, green, blue, 1.0],
            metallic,
            roughness,
            ..Material::default()
        };
        let glow = Material {
            emissive: LAMPLIGHT,
            emissive_strength: 6.0,
            ..plain([0.0; 3], 0.0, 1.0)
        };
        let mut add =
            |name, it: Material| content.asset(name, AssetContent::Material(it.to_fields()));
        Self {
            paving: add("Paving", builtin::grid_material([0.30, 0.28, 0.26])),
            plaster: add("Plaster", builtin::grid_material([0.62, 0.50, 0.36])),
            stone: add("Stone", builtin::grid_material([0.60, 0.58, 0.54])),
            terracotta: add("Terracotta", builtin::grid_material([0.50, 0.16, 0.07])),
            teal: add("Teal", builtin::grid_material([0.04, 0.20, 0.22])),
            water: add("Water", plain([0.01, 0.10, 0.14], 0.0, 0.05)),
            brass: add("Brass", plain([0.91, 0.68, 0.32], 1.0, 0.15)),
            leaves: add("Leaves", plain([0.08, 0.19, 0.05], 0.0, 0.9)),
            glow: add("Lantern glass", glow),
        }
    }
}

impl Builder<'_> {
    fn ground(&mut self, with: &Palette) {
        self.block(
            "Paving",
            Box,
            [0.0, -0.5, 0.0],
            [21.0, 0.5, 19.0],
            with.paving,
        );
        self.block("Terrace", Box, [7.0, 0.0, 6.5], [6.0, 0.5, 5.0], with.stone);
        let ramp = block(Ramp, [2.0, 0.5, 3.0], with.stone);
        self.add("Terrace ramp", turned([2.5, 0.25, 7.0], -FRAC_PI_2), [ramp]);
    }

    fn walls(&mut self, with: &Palette) {
        for (name, foot, size) in [
            ("North wall", [0.0, 0.0, -9.25], [21.0, 6.5, 0.5]),
            ("West wall", [-10.25, 0.0, 0.0], [0.5, 4.0, 18.0]),
            ("East wall", [10.25, 0.0, 0.0], [0.5, 4.0, 18.0]),
            ("South wall", [-6.25, 0.0, 9.25], [8.5, 1.5, 0.5]),
            ("South wall", [6.25, 0.0, 9.25], [8.5, 1.5, 0.5]),
        ] {
            self.block(name, Box, foot, size, with.plaster);
            let (top, coping) = (
                [foot[0], size[1], foot[2]],
                [size[0] + 0.25, 0.25, size[2] + 0.25],
            );
            self.block("Coping", Box, top, coping, with.terracotta);
        }
        for x in [-2.0, 2.0] {
            self.block(
                "Gatepost",
                Box,
                [x, 0.0, 9.25],
                [1.0, 2.25, 1.0],
                with.stone,
            );
        }
    }

    fn gallery(&mut self, with: &Palette) {
        self.block("Deck", Box, [0.0, 2.75, 0.0], [20.0, 0.25, 3.0], with.stone);
        self.block(
            "Parapet",
            Box,
            [-1.25, 3.0, 1.375],
            [17.5, 0.75, 0.25],
            with.plaster,
        );
        self.block(
            "Stairs",
            Stairs,
            [8.75, 0.0, 4.0],
            [2.5, 3.0, 5.0],
            with.stone,
        );
        for x in [-7.0, -3.5, 3.5, 7.0] {
            self.column([x, 0.0, 1.125], with);
        }
        self.block("Door", Box, [0.0, 0.0, -1.45], [2.5, 2.5, 0.1], with.teal);
        for x in [-6.0, -2.0, 2.0, 6.0] {
            self.block(
                "Shutters",
                Box,
                [x, 4.0, -1.45],
                [1.25, 1.75, 0.1],
                with.teal,
            );
        }
    }

    fn arcade(&mut self, with: &Palette) {
        for z in [-4.5, -1.0, 2.5, 6.0] {
            self.column([1.5, 0.0, z], with);
        }
        self.block("Beam", Box, [1.5, 2.75, 0.0], [0.5, 0.25, 15.0], with.stone);
        let roof = block(Ramp, [15.0, 1.0, 3.75], with.terracotta);
        self.add("Roof", turned([0.375, 3.5, 0.0], FRAC_PI_2), [roof]);
        for z in [-2.75, 4.25] {
            self.block("Bench", Box, [-1.125, 0.0, z], [0.75, 0.5, 2.5], with.teal);
        }
    }

    fn column(&mut self, foot: [f64; 3], with: &Palette) {
        self.group("Column", foot, |it| {
            it.block("Base", Box, [0.0; 3], [0.75, 0.25, 0.75], with.stone);
            it.block(
                "Shaft",
                Cylinder,
                [0.0, 0.25, 0.0],
                [0.5, 2.25, 0.5],
                with.stone,
            );
            it.block(
                "Capital",
                Box,
                [0.0, 2.5, 0.0],
                [0.75, 0.25, 0.75],
                with.stone,
            );
        });
    }

    fn fountain(&mut self, with: &Palette) {
        self.block("Step", Cylinder, [0.0; 3], [5.5, 0.2, 5.5], with.terracotta);
        self.block(
            "Basin",
            Cylinder,
            [0.0, 0.2, 0.0],
            [4.5, 0.4, 4.5],
            with.stone,
        );
        self.block(
            "Water",
            Cylinder,
            [0.0, 0.56, 0.0],
            [4.0, 0.05, 4.0],
            with.water,
        );
        self.block(
            "Plinth",
            Cylinder,
            [0.0, 0.6, 0.0],
            [0.75, 0.65, 0.75],
            with.stone,
        );
        self.ball("Orb", [0.0, 1.85, 0.0], 1.25, with.brass);
    }

    fn garden(&mut self, with: &Palette) {
        for foot in [[8.5, 0.5, 7.5], [5.5, 0.0, -3.0], [-4.5, 0.0, 7.0]] {
            self.group("Tree", foot, |it| {
                it.block(
                    "Planter",
                    Box,
                    [0.0; 3],
                    [1.25, 0.75, 1.25],
                    with.terracotta,
                );
                it.block(
                    "Trunk",
                    Cylinder,
                    [0.0, 0.75, 0.0],
                    [0.15, 1.0, 0.15],
                    with.paving,
                );
                it.ball("Crown", [0.0, 2.4, 0.0], 1.75, with.leaves);
            });
        }
    }

    fn lighting(&mut self, with: &Palette) {
        let sun = DirectionalLight {
            color: [1.0, 0.84, 0.64],
            intensity: 3.0,
            ..DirectionalLight::default()
        };
        let pose = aimed([6.0, 8.0, 6.0], [-3.0, 1.0, -4.0]);
        self.add("Sun", pose, [sun.to_data()]);

        for at in [
            [-5.25, 2.25, -8.0],
            [5.25, 2.25, -8.0],
            [-9.25, 2.25, -1.25],
            [-9.25, 2.25, 5.75],
        ] {
            self.group("Lantern", at, |it| it.lantern(with));
        }
        let spot = SpotLight {
            color: LAMPLIGHT,
            intensity: 12.0,
            inner_cone: 0.4,
            outer_cone: 0.8,
            ..SpotLight::default()
        };
        let pose = aimed([0.0, 2.6, -7.25], [0.0, 0.5, -9.0]);
        self.add("Door light", pose, [spot.to_data()]);

        for (name, at, radius, priority) in [
            ("Court probe", [0.0, 3.0, 1.0], 16.0, 0),
            ("Gallery probe", [0.0, 1.5, -7.5], 4.0, 1),
        ] {
            let probe = SphereReflectionProbe {
                radius,
                priority,
                ..SphereReflectionProbe::default()
            };
            self.add(name, Transform::at(at), [probe.to_data()]);
        }
    }

    fn lantern(&mut self, with: &Palette) {
        // A shade that cast shadows would keep all of the light in.
        let glass = MeshRenderer {
            cast_shadows: false,
            ..sphere(with.glow)
        };
        self.add("Glass", scaled([0.0; 3], 0.25), [glass.to_data()]);
        self.block(
            "Cord",
            Cylinder,
            [0.0, 0.125, 0.0],
            [0.05, 0.625, 0.05],
            with.teal,
        );
        let light = PointLight {
            color: LAMPLIGHT,
            intensity: 4.0,
            ..PointLight::default()
        };
        self.add(
            "Light",
            Transform::at([0.0, -0.125, 0.0]),
            [light.to_data()],
        );
    }

    /// `foot` is the middle of its underside.
    fn block(
        &mut self,
        name: &str,
        shape: BlockShape,
        foot: [f64; 3],
        size: [f64; 3],
        material: AssetUuid,
    ) {
        let pose = Transform::at([foot[0], foot[1] + size[1] / 2.0, foot[2]]);
        self.add(name, pose, [block(shape, size, material)]);
    }

    fn ball(&mut self, name: &str, centre: [f64; 3], diameter: f64, material: AssetUuid) {
        self.add(name, scaled(centre, diameter), [sphere(material).to_data()]);
    }

    fn group(&mut self, name: &str, at: [f64; 3], fill: impl FnOnce(&mut Self)) {
        let group = self.add(name, Transform::at(at), []);
        let outer = self.parent.replace(group);
        fill(self);
        self.parent = outer;
    }

    fn add<const N: usize>(
        &mut self,
        name: &str,
        pose: Transform,
        payload: [ComponentData; N],
    ) -> EntityUuid {
        let uuid = self.mint.uuid();
        self.content.commands.push(Command::CreateEntity {
            uuid: Some(uuid),
            name: name.into(),
            parent: self.parent,
            components: [pose.to_data()].into_iter().chain(payload).collect(),
        });
        uuid
    }
}

fn block(shape: BlockShape, size: [f64; 3], material: AssetUuid) -> ComponentData {
    Block {
        shape,
        size,
        material,
    }
    .to_data()
}

fn sphere(material: AssetUuid) -> MeshRenderer {
    MeshRenderer {
        mesh: builtin::SPHERE,
        materials: vec![Some(material)],
        ..MeshRenderer::default()
    }
}

fn scaled(position: [f64; 3], factor: f64) -> Transform {
    Transform {
        scale: [factor; 3],
        ..Transform::at(position)
    }
}

fn turned(position: [f64; 3], about_y: f64) -> Transform {
    Transform {
        rotation: DQuat::from_rotation_y(about_y).to_array(),
        ..Transform::at(position)
    }
}

/// Upright, with its −Z towards `target`.
fn aimed(position: [f64; 3], target: [f64; 3]) -> Transform {
    let aim = (DVec3::from(target) - DVec3::from(position)).normalize();
    let (yaw, pitch) = (aim.x.atan2(aim.z) - PI, aim.y.asin());
    Transform {
        rotation: (DQuat::from_rotation_y(yaw) * DQuat::from_rotation_x(pitch)).to_array(),
        ..Transform::at(position)
    }
}
