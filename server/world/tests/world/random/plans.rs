//! Random commands. Their targets are chosen when they run, from the world as it then is.

use jarvig_protocol::components::{
    Described, DirectionalLight, Environment, MeshRenderer, PointLight, Spawn,
    SphereReflectionProbe, SpotLight, Tags, Terrain, Transform,
};
use jarvig_protocol::terrain::{Brush, Paint, PaintStroke, Stroke};
use jarvig_protocol::{
    AssetUuid, Command, ComponentData, EntityUuid, FieldId, PropertyValue, TypeId, builtin,
};
use jarvig_world::EntityState;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::{collection, option};

use crate::assets::{material_with, mesh, stored_blobs, texture};
use crate::commands::*;
use crate::fixture::Census;

#[derive(Clone, Copy, Debug)]
pub enum Pick {
    Living(Index),
    /// One of a few uuids, which come and go within a request and between requests.
    Fixed(u8),
}

#[derive(Clone, Debug)]
pub enum Plan {
    Create(Option<u8>, Option<Pick>, Vec<ComponentData>),
    Duplicate(Pick),
    Destroy(Pick),
    DuplicateTrees(Vec<Pick>),
    DestroyTrees(Vec<Pick>),
    Rename(Pick, &'static str),
    Reparent(Pick, Option<Pick>),
    PutBefore(Pick, Pick),
    Add(Pick, ComponentData),
    Remove(Pick, TypeId),
    Set(Pick, (TypeId, FieldId, PropertyValue)),
    Recapture(Pick),
    Sculpt(Pick, Brush, [f64; 2]),
    Paint(Pick, Paint, [f64; 2]),
    /// A texture, a material and a mesh.
    Import(u8),
}

fn paint() -> impl Strategy<Value = Paint> {
    let materials = [builtin::GRID, builtin::DIRT, builtin::ROCK, imported(0)[1]];
    select(
        [
            &materials.map(Paint::Material)[..],
            &[Paint::Hole, Paint::Fill],
        ]
        .concat(),
    )
}

fn fixed(number: u8) -> EntityUuid {
    EntityUuid::from_random_bits(number.into())
}

/// The texture, material and mesh of an import.
fn imported(number: u8) -> [AssetUuid; 3] {
    [0, 1, 2].map(|part| AssetUuid::from_random_bits((number * 3 + part).into()))
}

impl Pick {
    /// Prefers the living entities that `suit` the command, so that most commands succeed.
    fn among(self, census: &Census, suit: impl Fn(&EntityState) -> bool) -> EntityUuid {
        let states = census.entities.iter().map(|(state, _)| state);
        let suitable: Vec<_> = states.filter(|state| suit(state)).collect();
        match self {
            Self::Living(index) if suitable.is_empty() => index.get(&census.entities).0.uuid,
            Self::Living(index) => index.get(&suitable).uuid,
            Self::Fixed(number) => fixed(number),
        }
    }
}

impl Plan {
    pub fn commands(self, census: &Census) -> Vec<Command> {
        let any = |pick: Pick| pick.among(census, |_| true);
        let all = |picks: Vec<Pick>| picks.into_iter().map(any).collect::<Vec<_>>();
        let with = |pick: Pick, component: TypeId| {
            pick.among(census, |state| {
                state
                    .components
                    .iter()
                    .any(|data| data.type_id == component)
            })
        };
        vec![match self {
            Self::Create(uuid, parent, components) => Command::CreateEntity {
                uuid: uuid.map(fixed),
                name: "New".into(),
                parent: parent.map(any),
                components,
            },
            Self::Duplicate(pick) => duplicate(any(pick)),
            Self::Destroy(pick) => destroy(any(pick)),
            Self::DuplicateTrees(picks) => duplicate_trees(&all(picks)),
            Self::DestroyTrees(picks) => destroy_trees(&all(picks)),
            Self::Rename(pick, name) => rename(any(pick), name),
            Self::Reparent(pick, parent) => reparent(any(pick), parent.map(any)),
            Self::PutBefore(pick, next) => {
                let next = any(next);
                let found = census.entities.iter().find(|(state, _)| state.uuid == next);
                put_before(
                    any(pick),
                    found.and_then(|(state, _)| state.place.parent),
                    next,
                )
            }
            Self::Add(pick, data) => add(any(pick), data),
            Self::Remove(pick, component) => Command::RemoveComponent {
                target: with(pick, component),
                component,
            },
            Self::Set(pick, (component, field, value)) => Command::SetProperty {
                target: with(pick, component),
                component,
                field,
                value,
            },
            Self::Recapture(pick) => recapture(with(pick, SphereReflectionProbe::TYPE)),
            Self::Sculpt(pick, brush, dab) => Command::Sculpt {
                target: with(pick, Terrain::TYPE),
                stroke: Box::new(Stroke {
                    brush,
                    radius: 6.0,
                    strength: 0.5,
                    height: Some(1.0),
                    dabs: vec![dab],
                }),
            },
            Self::Paint(pick, paint, dab) => Command::Paint {
                target: with(pick, Terrain::TYPE),
                stroke: Box::new(PaintStroke {
                    radius: 6.0,
                    dabs: vec![dab],
                    ..PaintStroke::everywhere(paint)
                }),
            },
            Self::Import(number) => {
                let ([pixels, triangles], [bark, wood, log]) = (stored_blobs(), imported(number));
                return vec![
                    create_asset(bark, "Bark", texture(pixels)),
                    create_asset(wood, "Wood", material_with(bark)),
                    create_asset(log, "Log", mesh(triangles, &[wood])),
                ];
            }
        }]
    }
}

fn pick() -> impl Strategy<Value = Pick> {
    prop_oneof![12 => any::<Index>().prop_map(Pick::Living), 1 => (0..3u8).prop_map(Pick::Fixed)]
}

fn position() -> impl Strategy<Value = [f64; 3]> {
    prop_oneof![
        8 => prop::array::uniform3(-10.0..10.0),
        2 => select(vec![[0.0; 3], [-0.0, 1.0, 0.0]]),
        1 => select(vec![[9e11, 0.0, 0.0], [2e12; 3], [f64::NAN; 3]]),
    ]
}

fn rotation() -> impl Strategy<Value = [f64; 4]> {
    prop_oneof![Just([0.0, 0.0, 0.0, 1.0]), prop::array::uniform4(-1.0..1.0)]
}

fn scale() -> impl Strategy<Value = [f64; 3]> {
    prop_oneof![
        4 => Just([1.0; 3]),
        4 => select(vec![[2.0; 3], [0.5; 3], [-1.0; 3], [1.0, -1.0, 1.0], [3.0, 1.0, 0.5]]),
        1 => select(vec![[1e4; 3], [1e-4; 3], [0.0; 3]]),
    ]
}

fn transform() -> impl Strategy<Value = ComponentData> {
    (position(), rotation(), scale()).prop_map(|(position, rotation, scale)| {
        Transform {
            position,
            rotation,
            scale,
        }
        .to_data()
    })
}

fn payload() -> impl Strategy<Value = ComponentData> {
    let others = vec![
        plain::<DirectionalLight>(),
        plain::<PointLight>(),
        plain::<SpotLight>(),
        plain::<SphereReflectionProbe>(),
        plain::<Spawn>(),
        plain::<Tags>(),
        Terrain {
            size: 20.0,
            ..Terrain::default()
        }
        .to_data(),
    ];
    prop_oneof![
        8 => Just(plain::<MeshRenderer>()),
        16 => select(others),
        1 => Just(plain::<Environment>()),
    ]
}

fn components() -> impl Strategy<Value = Vec<ComponentData>> {
    (option::weighted(0.7, transform()), option::of(payload()))
        .prop_map(|(transform, payload)| transform.into_iter().chain(payload).collect())
}

fn field<T: Described>(
    field: FieldId,
    values: impl Strategy<Value: Into<PropertyValue>> + 'static,
) -> BoxedStrategy<(TypeId, FieldId, PropertyValue)> {
    let component = T::TYPE;
    values
        .prop_map(move |value| (component, field, value.into()))
        .boxed()
}

fn property() -> impl Strategy<Value = (TypeId, FieldId, PropertyValue)> {
    let [_, wood, log] = imported(0);
    let materials = vec![
        vec![],
        vec![None],
        vec![Some(wood)],
        vec![None, Some(builtin::MATERIAL)],
    ];
    prop_oneof![
        4 => field::<Transform>(Transform::POSITION, position()),
        1 => field::<Tags>(Tags::TAGS, collection::vec(Just(String::from("loot").into()), 0..3).prop_map(PropertyValue::List)),
        2 => field::<Transform>(Transform::ROTATION, rotation()),
        2 => field::<Transform>(Transform::SCALE, scale()),
        1 => field::<MeshRenderer>(MeshRenderer::MESH, select(vec![builtin::CUBE, builtin::PLANE, log])),
        1 => field::<MeshRenderer>(MeshRenderer::MATERIALS, select(materials)),
        2 => field::<MeshRenderer>(MeshRenderer::VISIBLE, any::<bool>()),
        2 => field::<PointLight>(PointLight::ENABLED, any::<bool>()),
        1 => field::<SpotLight>(SpotLight::INNER_CONE, 0.0..1.0),
        1 => field::<SphereReflectionProbe>(SphereReflectionProbe::ENABLED, any::<bool>()),
        1 => field::<Terrain>(Terrain::SIZE, select(vec![9.5, 130.0, 3000.0])),
        1 => field::<Terrain>(Terrain::MATERIAL, select(vec![wood, builtin::MATERIAL])),
        1 => field::<Environment>(Environment::INTENSITY, -0.1..1.0),
    ]
}

pub fn plan() -> impl Strategy<Value = Plan> {
    let picks = || collection::vec(pick(), 0..3);
    let parent = || option::weighted(0.8, pick());
    prop_oneof![
        8 => (option::weighted(0.3, 0..3u8), parent(), components())
            .prop_map(|(uuid, parent, components)| Plan::Create(uuid, parent, components)),
        2 => pick().prop_map(Plan::Duplicate),
        4 => pick().prop_map(Plan::Destroy),
        1 => picks().prop_map(Plan::DuplicateTrees),
        1 => picks().prop_map(Plan::DestroyTrees),
        1 => (pick(), select(vec!["", "New", "灯"])).prop_map(|(pick, name)| Plan::Rename(pick, name)),
        5 => (pick(), parent()).prop_map(|(pick, parent)| Plan::Reparent(pick, parent)),
        3 => (pick(), pick()).prop_map(|(pick, next)| Plan::PutBefore(pick, next)),
        2 => (pick(), prop_oneof![transform(), payload()]).prop_map(|(pick, data)| Plan::Add(pick, data)),
        2 => (pick(), 1..=10u16).prop_map(|(pick, id)| Plan::Remove(pick, TypeId(id))),
        6 => (pick(), property()).prop_map(|(pick, property)| Plan::Set(pick, property)),
        1 => pick().prop_map(Plan::Recapture),
        2 => (pick(), select(Brush::ALL.to_vec()), prop::array::uniform2(-9.0..9.0))
            .prop_map(|(pick, (brush, _), dab)| Plan::Sculpt(pick, brush, dab)),
        3 => (pick(), paint(), prop::array::uniform2(-9.0..9.0))
            .prop_map(|(pick, paint, dab)| Plan::Paint(pick, paint, dab)),
        1 => (0..2u8).prop_map(Plan::Import),
    ]
}
