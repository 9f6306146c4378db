//! What users ask for. They choose from what their replicas show, which may be out of date, and
//! from so few entities and values that they often collide.

use fastrand::Rng;
use jarvig_link::Replica;
use jarvig_protocol::components::{
    Block, Described, DirectionalLight, Material, MeshRenderer, PointLight, SphereReflectionProbe,
    SpotLight, Tags, Terrain, Transform,
};
use jarvig_protocol::history::HistoryFilter;
use jarvig_protocol::terrain::{Brush, Paint, PaintStroke, Stroke};
use jarvig_protocol::wire::{Query, Role};
use jarvig_protocol::{
    Asset, AssetContent, AssetUuid, BlobHash, Class, Command, ComponentData, EntityOutlineInfo,
    EntityUuid, FieldId, PropertyValue, Sampler, TextureBinding, builtin,
};
use jarvig_world::Template;

use crate::run::Context;

/// Past this, nobody copies whole trees.
pub const CROWD: usize = 24;

pub struct Workload<'a> {
    pub dice: &'a mut Rng,
    pub replica: &'a Replica,
    /// Those that it chooses from.
    pub rows: Vec<&'a EntityOutlineInfo>,
    has_undo: bool,
    has_game_data: bool,
}

impl<'a> Workload<'a> {
    pub fn new(replica: &'a Replica, cx: &'a mut Context) -> Self {
        let mut rows: Vec<_> = replica.rows().collect();
        rows.sort_unstable_by_key(|row| row.uuid);
        Self {
            dice: &mut cx.dice,
            replica,
            rows,
            has_undo: cx.has_undo,
            has_game_data: cx.has_game_data,
        }
    }

    pub fn query(&mut self) -> Query {
        match self.dice.u8(..6) {
            0 => Query::Existing(self.entities()),
            1 => Query::History(HistoryFilter {
                entity: Some(self.entity()),
                ..Default::default()
            }),
            2 => Query::Diff(self.checkpoint()),
            3 => Query::Checkpoints,
            4 => Query::Trees(self.entities()),
            _ => Query::Status,
        }
    }

    pub fn request(&mut self) -> Vec<Command> {
        if self.has_game_data
            && self.dice.bool()
            && let Some(commands) = self.game_data_request()
        {
            return commands;
        }
        vec![match self.dice.u8(..100) {
            0..16 if self.has_undo => Command::Undo,
            16..23 if self.has_undo => Command::Redo,
            23..29 => Command::Revert {
                revision: self.replica.revision().saturating_sub(self.dice.u64(..12)),
            },
            29..34 => Command::Checkpoint {
                name: self.checkpoint(),
            },
            34..36 => Command::Restore {
                checkpoint: self.checkpoint(),
                entities: Vec::new(),
            },
            36..40 => Command::Restore {
                checkpoint: self.checkpoint(),
                entities: self.entities(),
            },
            40 => Command::Invite {
                name: "guest".into(),
                role: Role::Viewer,
                token_hash: [1; 32],
            },
            41 => Command::Revoke {
                name: "guest".into(),
            },
            42..46 => return self.import(),
            46..60 => return (0..self.dice.u8(2..4)).map(|_| self.edit()).collect(),
            _ => self.edit(),
        }]
    }

    pub fn entities(&mut self) -> Vec<EntityUuid> {
        (0..self.dice.u8(1..4)).map(|_| self.entity()).collect()
    }

    pub fn edit(&mut self) -> Command {
        let target = self.entity();
        match self.dice.u8(..39) {
            0..5 => Command::CreateEntity {
                uuid: (self.dice.u8(..4) == 0).then(|| self.recurring()),
                name: self.name(),
                parent: self.parent(),
                components: (0..self.dice.u8(..3))
                    .map(|it| self.component(it == 0))
                    .collect(),
            },
            5..7 => Command::DuplicateEntity { target },
            7 if self.replica.entity_count() < CROWD => Command::DuplicateTree {
                targets: self.entities(),
            },
            7..10 => Command::DestroyEntity { target },
            10 => Command::DestroyTree {
                targets: vec![target],
            },
            11..14 => Command::Rename {
                target,
                name: self.name(),
            },
            14..18 => Command::Reparent {
                target,
                parent: self.parent(),
                before: None,
            },
            18..20 => {
                let next = self.dice.choice(&self.rows);
                let (parent, before) = (next.and_then(|it| it.parent), next.map(|it| it.uuid));
                Command::Reparent {
                    target,
                    parent,
                    before,
                }
            }
            20..22 => {
                let is_transform = self.dice.u8(..4) == 0;
                let ComponentData { type_id, fields } = self.component(is_transform);
                Command::AddComponent {
                    target,
                    component: type_id,
                    fields,
                }
            }
            22..24 => {
                let is_transform = self.dice.bool();
                Command::RemoveComponent {
                    target,
                    component: self.component(is_transform).type_id,
                }
            }
            24 => Command::RecaptureProbe {
                target: self.of_class(Class::Probe),
            },
            25..27 => Command::SetMaterialProperty {
                material: self.assets()[1],
                field: [Material::METALLIC, Material::ROUGHNESS][self.dice.usize(..2)],
                value: (f64::from(self.dice.u8(..3)) / 2.0).into(),
            },
            27 if self.dice.bool() => Command::MoveAssets {
                assets: self.assets()[self.dice.usize(..3)..].into(),
                folder: self.name(),
            },
            27 => Command::RenameAsset {
                asset: self.assets()[self.dice.usize(..3)],
                name: self.name(),
            },
            28 => Command::DestroyAssets {
                assets: self.assets()[self.dice.usize(..3)..].into(),
            },
            29 if self.replica.entity_count() < CROWD => Command::DuplicateTreeAs {
                pairs: vec![(target, self.recurring())],
            },
            30..32 if self.dice.bool() => {
                let materials =
                    [builtin::GRID, builtin::DIRT, self.assets()[1]].map(Paint::Material);
                let paint = materials
                    .get(self.dice.usize(..4))
                    .copied()
                    .unwrap_or(Paint::Hole);
                Command::Paint {
                    target: self.of_class(Class::Terrain),
                    stroke: Box::new(PaintStroke {
                        radius: 2.0,
                        dabs: vec![[f64::from(self.dice.u8(..3)), 0.0]],
                        ..PaintStroke::everywhere(paint)
                    }),
                }
            }
            30..32 => Command::Sculpt {
                target: self.of_class(Class::Terrain),
                stroke: Box::new(Stroke {
                    brush: Brush::ALL[self.dice.usize(..Brush::ALL.len())].0,
                    radius: 2.0,
                    strength: 0.5,
                    height: None,
                    dabs: vec![[f64::from(self.dice.u8(..3)), 0.0]],
                }),
            },
            _ => self.set_property(target),
        }
    }

    fn set_property(&mut self, target: EntityUuid) -> Command {
        fn set<T: Described>(
            target: EntityUuid,
            field: FieldId,
            value: impl Into<PropertyValue>,
        ) -> Command {
            Command::SetProperty {
                target,
                component: T::TYPE,
                field,
                value: value.into(),
            }
        }
        let (pose, angle) = (self.pose(), f64::from(self.dice.u8(..8)) / 8.0);
        let (mesh, light) = (self.of_class(Class::Mesh), self.of_class(Class::Light));
        let [_, wood, log] = self.assets();
        match self.dice.u8(..11) {
            0..3 => set::<Transform>(target, Transform::POSITION, pose.position),
            3 => set::<Transform>(target, Transform::ROTATION, pose.rotation),
            4 => set::<Transform>(target, Transform::SCALE, pose.scale),
            5 => set::<MeshRenderer>(mesh, MeshRenderer::MESH, log),
            6 => set::<MeshRenderer>(mesh, MeshRenderer::MATERIALS, vec![Some(wood)]),
            7 => set::<MeshRenderer>(mesh, MeshRenderer::VISIBLE, self.dice.bool()),
            8 => set::<SpotLight>(light, SpotLight::INNER_CONE, angle),
            9 => set::<SpotLight>(light, SpotLight::OUTER_CONE, angle),
            _ => set::<PointLight>(light, PointLight::ENABLED, self.dice.bool()),
        }
    }

    /// A texture, a material and a mesh, made of the blobs that the first scene brought.
    fn import(&mut self) -> Vec<Command> {
        static BLOBS: std::sync::LazyLock<Vec<BlobHash>> = std::sync::LazyLock::new(|| {
            Template::Bootstrap
                .blobs()
                .iter()
                .map(|it| BlobHash::of(it))
                .collect()
        });
        let [bark, wood, log] = self.assets();
        let base_color_texture = Some(Box::new(TextureBinding::new(bark)));
        let material = Material {
            base_color_texture,
            ..Material::default()
        };
        let assets = [
            (
                bark,
                AssetContent::Texture {
                    blob: BLOBS[0],
                    sampler: Sampler::default(),
                },
            ),
            (wood, AssetContent::Material(material.to_fields())),
            (
                log,
                AssetContent::Mesh {
                    blob: BLOBS[1],
                    materials: vec![wood],
                },
            ),
        ];
        let create = |(uuid, content)| {
            let (name, source) = (self.name(), None);
            Command::CreateAsset(Box::new(Asset {
                uuid,
                name,
                folder: String::new(),
                source,
                content,
            }))
        };
        assets.map(create).into()
    }

    fn assets(&mut self) -> [AssetUuid; 3] {
        let first = 3 * self.dice.u128(..2);
        [0, 1, 2].map(|part| AssetUuid::from_random_bits(first + part))
    }

    fn component(&mut self, is_transform: bool) -> ComponentData {
        if is_transform {
            return self.pose().to_data();
        }
        let mesh = if self.dice.bool() {
            builtin::SPHERE
        } else {
            self.assets()[2]
        };
        match self.dice.u8(..8) {
            5 => Terrain {
                size: 8.0,
                ..Terrain::default()
            }
            .to_data(),
            4 => Block {
                material: self.assets()[1],
                ..Block::default()
            }
            .to_data(),
            0 => DirectionalLight::default().to_data(),
            1 => PointLight::default().to_data(),
            2 => SpotLight::default().to_data(),
            3 if self.dice.bool() => Tags::default().to_data(),
            3 => SphereReflectionProbe::default().to_data(),
            _ => MeshRenderer {
                mesh,
                ..MeshRenderer::default()
            }
            .to_data(),
        }
    }

    fn pose(&mut self) -> Transform {
        let rotations = [
            [0.0, 0.0, 0.0, 1.0],
            [0.0, 0.6, 0.0, 0.8],
            [0.3, -0.2, 0.5, 0.7],
        ];
        let scales = [
            [1.0; 3],
            [1.0; 3],
            [2.0; 3],
            [1.0, -1.0, 1.0],
            [3.0, 1.0, 0.5],
        ];
        Transform {
            position: [(); 3].map(|()| f64::from(self.dice.i8(-1..2))),
            rotation: self.dice.choice(rotations).unwrap(),
            scale: self.dice.choice(scales).unwrap(),
        }
    }

    /// One of a few uuids that come and go.
    fn recurring(&mut self) -> EntityUuid {
        EntityUuid::from_random_bits(self.dice.u128(..3))
    }

    pub fn entity(&mut self) -> EntityUuid {
        let row = self.dice.choice(&self.rows).map(|row| row.uuid);
        row.filter(|_| self.dice.u8(..20) > 0)
            .unwrap_or_else(|| self.recurring())
    }

    fn of_class(&mut self, class: Class) -> EntityUuid {
        self.among(|row| row.class == Some(class))
    }

    /// One that suits, if any does.
    pub fn among(&mut self, suits: impl Fn(&EntityOutlineInfo) -> bool) -> EntityUuid {
        let rows = self.rows.iter().filter(|row| suits(row));
        let uuids: Vec<_> = rows.map(|row| row.uuid).collect();
        self.dice.choice(uuids).unwrap_or_else(|| self.entity())
    }

    pub fn parent(&mut self) -> Option<EntityUuid> {
        (self.dice.u8(..4) > 0).then(|| self.entity())
    }

    fn name(&mut self) -> String {
        self.dice
            .choice(["", "Crate", "Door", "灯"])
            .unwrap()
            .into()
    }

    fn checkpoint(&mut self) -> String {
        format!("checkpoint-{}", self.dice.u8(..2))
    }
}
