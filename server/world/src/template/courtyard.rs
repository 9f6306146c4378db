//! A small level: a walled court with a fountain, an arcade, and stairs up to a house's gallery.
//!
//! The paving's top is at y = 0. The gate is to the south (+Z), and the house to the north. No two
//! blocks that overlap have a visible face in the same plane.

use std::f64::consts::{FRAC_PI_2, PI};

use jarvig_protocol::components::{
    BlockShape, Described, DirectionalLight, Environment, Material, MeshRenderer, PointLight,
    Spawn, SphereReflectionProbe, SpotLight, Transform,
};
use jarvig_protocol::{AssetContent, AssetUuid, builtin};

use super::Content;
use super::builder::{Builder, aimed, sphere};
use crate::id_generator::IdGenerator;

const LAMPLIGHT: [f64; 3] = [1.0, 0.55, 0.22];

pub(super) fn sky() -> Environment {
    Environment {
        upper_color: [0.03, 0.25, 0.85],
        lower_color: [0.72, 0.86, 0.95],
        intensity: 0.55,
        enabled: true,
    }
}

struct Palette {
    paving: AssetUuid,
    plaster: AssetUuid,
    stone: AssetUuid,
    terracotta: AssetUuid,
    teal: AssetUuid,
    timber: AssetUuid,
    grass: AssetUuid,
    water: AssetUuid,
    brass: AssetUuid,
    leaves: AssetUuid,
    glow: AssetUuid,
}

pub(super) fn build(content: &mut Content, id_generator: &mut IdGenerator) {
    let palette = Palette::new(content);
    let mut level = Builder::new(content, id_generator);
    level.group("Ground", [0.0; 3], |level| level.ground(&palette));
    level.group("Walls", [0.0; 3], |level| level.walls(&palette));
    level.group("House", [0.0, 0.0, -9.0], |level| level.house(&palette));
    level.group("Tower", [-8.5, 0.0, -11.0], |level| level.tower(&palette));
    level.group("Gallery", [0.0, 0.0, -7.5], |level| level.gallery(&palette));
    level.group("Arcade", [-8.5, 0.0, 1.5], |level| level.arcade(&palette));
    level.group("Terrace", [7.5, 0.0, 6.5], |level| level.terrace(&palette));
    level.group("Fountain", [0.0, 0.0, 1.0], |level| {
        level.fountain(&palette)
    });
    level.group("Garden", [0.0; 3], |level| level.garden(&palette));
    level.group("Lighting", [0.0; 3], |level| level.lighting(&palette));
    level.add(
        "Spawn",
        Transform::at([0.0, 0.0, 13.0]),
        [Spawn {}.to_data()],
    );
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
            emissive_strength: 30.0,
            ..plain([0.0; 3], 0.0, 1.0)
        };
        let mut add = |name, material: Material| {
            content.asset(name, AssetContent::Material(material.to_fields()))
        };
        Self {
            paving: add("Paving", builtin::grid_material([0.33, 0.26, 0.18])),
            plaster: add("Plaster", builtin::grid_material([0.66, 0.47, 0.27])),
            stone: add("Stone", builtin::grid_material([0.54, 0.47, 0.37])),
            terracotta: add("Terracotta", builtin::grid_material([0.40, 0.11, 0.05])),
            teal: add("Teal", plain([0.02, 0.14, 0.16], 0.0, 0.5)),
            timber: add("Timber", plain([0.14, 0.065, 0.03], 0.0, 0.7)),
            grass: add("Grass", plain([0.12, 0.16, 0.04], 0.0, 1.0)),
            water: add("Water", plain([0.01, 0.11, 0.14], 0.0, 0.08)),
            brass: add("Brass", plain([0.91, 0.68, 0.32], 1.0, 0.15)),
            leaves: add("Leaves", plain([0.045, 0.10, 0.025], 0.0, 0.9)),
            glow: add("Lantern glass", glow),
        }
    }
}

impl Builder<'_> {
    fn ground(&mut self, with: &Palette) {
        self.cuboid(
            with.paving,
            ("Paving", [0.0, -0.5, -2.0], [22.0, 0.5, 25.0]),
        );
        self.cuboid(with.paving, ("Path", [0.0, -0.5, 13.75], [3.0, 0.5, 6.5]));
        self.cuboid(with.grass, ("Lawn", [0.0, -1.1, -1.0], [34.0, 1.0, 36.5]));
    }

    fn walls(&mut self, with: &Palette) {
        for (name, [x, z], size) in [
            ("West wall", [-10.25, 0.0], [0.5, 4.0, 18.0]),
            ("East wall", [10.25, -4.0], [0.5, 4.0, 10.0]),
            ("East wall", [10.25, 5.0], [0.5, 2.0, 8.0]),
            ("South wall", [-6.25, 9.25], [8.5, 1.25, 0.5]),
            ("South wall", [6.25, 9.25], [8.5, 1.25, 0.5]),
            ("Gatepost", [-2.0, 9.25], [0.75, 2.0, 0.75]),
            ("Gatepost", [2.0, 9.25], [0.75, 2.0, 0.75]),
        ] {
            self.cuboid(with.plaster, (name, [x, 0.0, z], size));
            let coping = [size[0] + 0.2, 0.15, size[2] + 0.2];
            self.cuboid(with.terracotta, ("Coping", [x, size[1], z], coping));
        }
    }

    /// Its front is at z = 0.
    fn house(&mut self, with: &Palette) {
        self.cuboid(with.plaster, ("Body", [0.0, 0.0, -2.5], [21.0, 6.5, 5.0]));
        self.cuboid(
            with.stone,
            ("Cornice", [2.25, 6.25, -2.5], [17.0, 0.3, 5.5]),
        );
        for (turn, z) in [(0.0, -0.875), (PI, -4.125)] {
            let slope = ("Roof", [2.375, 6.55, z], [17.25, 1.75, 3.25]);
            self.ramp(turn, with.terracotta, slope);
        }
        self.cuboid(
            with.stone,
            ("Chimney", [6.0, 7.0, -2.5], [1.25, 2.25, 0.75]),
        );
        self.opening("Door", [0.0; 3], [2.25, 2.35], with);
        self.opening("Gallery door", [0.0, 3.0, 0.0], [1.5, 2.35], with);
        for x in [-3.75, 3.75, 7.5] {
            self.opening("Window", [x, 3.9, 0.0], [1.1, 1.45], with);
        }
    }

    /// A pair of leaves in a frame, on a wall that faces south.
    fn opening(&mut self, name: &str, foot: [f64; 3], [width, height]: [f64; 2], with: &Palette) {
        self.group(name, foot, |level| {
            let frame = [width + 0.3, height + 0.15, 0.1];
            level.cuboid(with.stone, ("Frame", [0.0, 0.0, 0.05], frame));
            for x in [-width / 4.0, width / 4.0] {
                let leaf = [width / 2.0 - 0.03, height - 0.1, 0.05];
                level.cuboid(with.teal, ("Leaf", [x, 0.1, 0.125], leaf));
            }
        });
    }

    fn tower(&mut self, with: &Palette) {
        self.cuboid(with.plaster, ("Shaft", [0.0; 3], [4.5, 9.0, 4.5]));
        self.opening("Window", [0.0, 6.0, 2.25], [0.9, 1.6], with);
        for y in [9.0, 11.25] {
            self.cuboid(with.stone, ("Cornice", [0.0, y, 0.0], [4.9, 0.25, 4.9]));
        }
        for (x, z) in [(-1.8, -1.8), (-1.8, 1.8), (1.8, -1.8), (1.8, 1.8)] {
            self.cuboid(with.plaster, ("Pier", [x, 9.25, z], [0.8, 2.0, 0.8]));
        }
        self.cylinder(with.teal, ("Bell", [0.0, 10.25, 0.0], [0.9, 1.0, 0.9]));
        for (turn, z) in [(0.0, 1.375), (PI, -1.375)] {
            let slope = ("Roof", [0.0, 11.5, z], [5.25, 1.5, 2.75]);
            self.ramp(turn, with.terracotta, slope);
        }
    }

    fn gallery(&mut self, with: &Palette) {
        self.cuboid(with.stone, ("Deck", [0.0, 2.75, 0.0], [20.0, 0.25, 3.0]));
        let stairs = ("Stairs", [8.75, 0.0, 4.0], [2.5, 3.0, 5.0]);
        self.block(BlockShape::Stairs, 0.0, with.stone, stairs);
        for x in [-7.0, -2.5, 2.5, 7.0] {
            self.column([x, 0.0, 1.1], with);
        }
        self.group("Railing", [0.25, 3.0, 1.35], |level| {
            level.cuboid(
                with.timber,
                ("Handrail", [0.0, 0.9, 0.0], [14.5, 0.1, 0.16]),
            );
            level.cuboid(with.timber, ("Rail", [0.0, 0.42, 0.0], [14.0, 0.06, 0.06]));
            for x in (-4..=4).map(|post| f64::from(post) * 1.75) {
                level.cuboid(with.timber, ("Post", [x, 0.0, 0.0], [0.12, 0.9, 0.12]));
            }
        });
    }

    fn arcade(&mut self, with: &Palette) {
        for z in [-4.0, -0.5, 3.0, 6.5] {
            self.column([1.5, 0.0, z], with);
        }
        self.cuboid(with.stone, ("Beam", [1.5, 2.75, 0.0], [0.5, 0.25, 15.0]));
        let roof = ("Roof", [0.375, 3.0, 0.0], [15.0, 0.95, 3.75]);
        self.ramp(FRAC_PI_2, with.terracotta, roof);
        for z in [-2.25, 4.75] {
            self.bench([-1.1, 0.0, z], with);
        }
    }

    fn terrace(&mut self, with: &Palette) {
        self.cuboid(with.stone, ("Platform", [0.0; 3], [5.0, 0.4, 5.0]));
        let ramp = ("Ramp", [-3.75, 0.0, 1.0], [2.0, 0.4, 2.5]);
        self.ramp(-FRAC_PI_2, with.stone, ramp);
        let steps = ("Steps", [0.0, 0.0, -2.85], [2.5, 0.4, 0.7]);
        self.block(BlockShape::Stairs, PI, with.stone, steps);
        self.bench([2.0, 0.4, 0.0], with);
    }

    fn bench(&mut self, foot: [f64; 3], with: &Palette) {
        self.group("Bench", foot, |level| {
            level.cuboid(with.timber, ("Seat", [0.0, 0.38, 0.0], [0.6, 0.1, 2.25]));
            for z in [-0.8, 0.8] {
                level.cuboid(with.stone, ("Leg", [0.0, 0.0, z], [0.5, 0.38, 0.25]));
            }
        });
    }

    fn column(&mut self, foot: [f64; 3], with: &Palette) {
        self.group("Column", foot, |level| {
            level.cuboid(with.stone, ("Base", [0.0; 3], [0.65, 0.2, 0.65]));
            level.cylinder(with.stone, ("Shaft", [0.0, 0.2, 0.0], [0.45, 2.35, 0.45]));
            level.cuboid(with.stone, ("Capital", [0.0, 2.55, 0.0], [0.65, 0.2, 0.65]));
        });
    }

    fn fountain(&mut self, with: &Palette) {
        for (material, name, [bottom, top], width) in [
            (with.terracotta, "Step", [0.0, 0.15], 5.5),
            (with.stone, "Basin", [0.15, 0.55], 4.5),
            (with.water, "Water", [0.5, 0.56], 4.0),
            (with.stone, "Stem", [0.56, 1.2], 0.6),
            (with.stone, "Bowl", [1.2, 1.35], 1.75),
            (with.water, "Water", [1.3, 1.36], 1.5),
        ] {
            let size = [width, top - bottom, width];
            self.cylinder(material, (name, [0.0, bottom, 0.0], size));
        }
        self.ball(with.brass, ("Orb", [0.0, 1.33, 0.0], [1.0; 3]));
    }

    fn garden(&mut self, with: &Palette) {
        for foot in [[5.25, 0.0, -3.5], [-4.5, 0.0, -3.75], [-4.5, 0.0, 7.0]] {
            self.group("Tree", foot, |level| {
                level.cuboid(with.terracotta, ("Planter", [0.0; 3], [1.0, 0.6, 1.0]));
                level.cuboid(with.timber, ("Soil", [0.0, 0.55, 0.0], [0.8, 0.06, 0.8]));
                level.cylinder(with.timber, ("Trunk", [0.0, 0.6, 0.0], [0.12, 0.9, 0.12]));
                level.ball(with.leaves, ("Crown", [0.0, 1.3, 0.0], [1.4, 1.3, 1.4]));
            });
        }
        for (x, z, height) in [
            (-13.5, -6.5, 9.0),
            (-14.0, -3.5, 7.5),
            (13.5, -11.0, 9.5),
            (13.5, -7.0, 8.0),
        ] {
            let size = [1.9, height, 1.9];
            self.ball(with.leaves, ("Cypress", [x, -0.75, z], size));
        }
    }

    fn lighting(&mut self, with: &Palette) {
        let sun = DirectionalLight {
            color: [1.0, 0.80, 0.56],
            intensity: 3.8,
            ..DirectionalLight::default()
        };
        let pose = aimed([-7.0, 7.5, 4.0], [1.0, 1.0, 0.0]);
        self.add("Sun", pose, [sun.to_data()]);

        for (at, cord) in [
            ([-4.75, 2.2, -7.75], 0.45),
            ([4.75, 2.2, -7.75], 0.45),
            ([-8.75, 2.3, -0.75], 0.6),
            ([-8.75, 2.3, 6.25], 0.6),
        ] {
            self.group("Lantern", at, |level| level.lantern(cord, with));
        }
        let spot = SpotLight {
            color: LAMPLIGHT,
            intensity: 6.0,
            inner_cone: 0.4,
            outer_cone: 0.8,
            ..SpotLight::default()
        };
        let pose = aimed([0.0, 2.6, -7.25], [0.0, 0.5, -9.0]);
        self.add("Door light", pose, [spot.to_data()]);

        for (name, at, radius, priority) in [
            ("Court probe", [0.0, 2.75, 1.0], 40.0, 0),
            ("Arcade probe", [-8.5, 1.5, 2.75], 7.0, 1),
        ] {
            let probe = SphereReflectionProbe {
                radius,
                priority,
                ..SphereReflectionProbe::default()
            };
            self.add(name, Transform::at(at), [probe.to_data()]);
        }
    }

    fn lantern(&mut self, cord: f64, with: &Palette) {
        let glass = MeshRenderer {
            cast_shadows: false,
            ..sphere(with.glow)
        };
        let pose = Transform {
            scale: [0.22; 3],
            ..Transform::default()
        };
        self.add("Glass", pose, [glass.to_data()]);
        self.cuboid(with.timber, ("Cord", [0.0, 0.1, 0.0], [0.05, cord, 0.05]));
        let light = PointLight {
            color: LAMPLIGHT,
            intensity: 3.0,
            range: 6.0,
            ..PointLight::default()
        };
        self.add("Light", Transform::at([0.0, -0.1, 0.0]), [light.to_data()]);
    }
}
