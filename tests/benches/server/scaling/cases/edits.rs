//! Commands that change entities and assets.

use jarvig_protocol::components::{
    List, MeshRenderer, PointLight, SphereReflectionProbe, Tags, Terrain,
};
use jarvig_protocol::terrain::{Brush, Heights, Stroke};

use super::*;

pub const CASES: &[Case] = &[
    case(
        "CreateEntity, the level again",
        Commands(|it| {
            let again = |entity| {
                if entity == ROOT {
                    ROOT
                } else {
                    it.size + entity
                }
            };
            Ok(it.each(|entity| create(again(entity), Some(again(it.parent(entity))))))
        }),
    ),
    case(
        "DuplicateEntity",
        Commands(|it| {
            Ok(it.each(|entity| Command::DuplicateEntity {
                target: uuid(entity),
            }))
        }),
    ),
    case(
        "DestroyEntity, parents first",
        Commands(|it| Ok(it.each(destroy))),
    ),
    case(
        "DestroyEntity, children first",
        Commands(|it| Ok(it.children_first(destroy))),
    ),
    case(
        "DuplicateTree of a leaf",
        Commands(|it| {
            it.run(it.each(|entity| create(it.size + entity, Some(entity))))?;
            Ok(it.each(|entity| duplicate_trees([it.size + entity])))
        }),
    ),
    case(
        "DuplicateTree of all",
        Request(|it| Ok(duplicate_trees(0..it.size))),
    ),
    case(
        "DuplicateTreeAs of a leaf",
        Commands(|it| {
            it.run(it.each(|entity| create(it.size + entity, Some(entity))))?;
            Ok(it.each(|entity| Command::DuplicateTreeAs {
                pairs: vec![(uuid(it.size + entity), uuid(2 * it.size + entity))],
            }))
        }),
    ),
    case(
        "DuplicateTreeAs of all",
        Request(|it| {
            let pairs = it.each(|entity| (uuid(entity), uuid(it.size + entity)));
            Ok(Command::DuplicateTreeAs { pairs })
        }),
    ),
    case(
        "DestroyTree of a leaf",
        Commands(|it| Ok(it.children_first(|entity| destroy_trees([entity])))),
    ),
    case(
        "DestroyTree of all",
        Request(|it| Ok(destroy_trees(0..it.size))),
    ),
    case("Rename", Commands(|it| Ok(it.each(rename)))),
    case(
        "Reparent to World",
        Commands(|it| Ok(it.children_first(to_world))),
    ),
    case(
        "Reparent from World, with a child",
        Commands(|it| {
            it.run(it.each(to_world))?;
            it.run(
                (1..it.size)
                    .step_by(2)
                    .map(|entity| reparent(entity, Some(entity - 1), None))
                    .collect(),
            )?;
            Ok((0..it.size)
                .step_by(2)
                .map(|entity| reparent(entity, Some(it.parent(entity)), None))
                .collect())
        }),
    ),
    case(
        "Reparent before one sibling",
        Commands(|it| reorder(it, 1, |_| false)),
    ),
    case(
        "Reparent after one sibling",
        Commands(|it| reorder(it, 1, |_| true)),
    ),
    case(
        "Reparent to the front",
        Commands(|it| reorder(it, 0, |_| true)),
    ),
    case(
        "Reparent between the last two",
        Commands(|it| reorder(it, 1, |it| it % 2 == 0)),
    ),
    case(
        "AddComponent",
        Commands(|it| Ok(it.each(|entity| add(entity, PointLight::default())))),
    ),
    case(
        "AddComponent of Tags",
        Commands(|it| {
            let tags = List(vec!["loot".into(), "indoors".into()]);
            Ok(it.each(|entity| add(entity, Tags { tags: tags.clone() })))
        }),
    ),
    case(
        "RemoveComponent",
        Commands(|it| {
            let component = MeshRenderer::TYPE;
            Ok(it.each(|entity| Command::RemoveComponent {
                target: uuid(entity),
                component,
            }))
        }),
    ),
    case("SetProperty", Commands(|it| Ok(it.each(lift)))),
    case(
        "SetProperty of the root, then CreateEntity under a leaf",
        Commands(|it| {
            let pair = |number| {
                [
                    move_to(ROOT, number as f64),
                    create(it.size + number, Some(it.size - 1)),
                ]
            };
            Ok((0..it.size / 2).flat_map(pair).collect())
        }),
    ),
    case(
        "RecaptureProbe",
        Commands(|it| {
            it.run(it.each(|entity| add(entity, SphereReflectionProbe::default())))?;
            Ok(it.each(|entity| Command::RecaptureProbe {
                target: uuid(entity),
            }))
        }),
    ),
    shapeless("Sculpt", Commands(|it| strokes(it, 512))),
    shapeless(
        "Sculpt, on ten times the terrain",
        Commands(|it| strokes(it, (it.size * 200).isqrt())),
    ),
    shapeless(
        "CreateMaterial",
        Commands(|it| Ok(it.each(create_material))),
    ),
    shapeless(
        "SetMaterialProperty",
        Commands(|it| {
            it.run(it.each(create_material))?;
            Ok(it.each(|number| Command::SetMaterialProperty {
                material: asset(number),
                field: Material::METALLIC,
                value: 0.25.into(),
            }))
        }),
    ),
    shapeless(
        "RenameAsset",
        Commands(|it| {
            it.run(it.each(create_material))?;
            Ok(it.each(|number| Command::RenameAsset {
                asset: asset(number),
                name: "Varnish".into(),
            }))
        }),
    ),
    shapeless(
        "DestroyAssets of one",
        Commands(|it| {
            it.run(it.each(create_material))?;
            Ok(it.each(|number| destroy_assets([number])))
        }),
    ),
    shapeless(
        "DestroyAssets of all",
        Request(|it| {
            it.run(it.each(create_material))?;
            Ok(destroy_assets(0..it.size))
        }),
    ),
    case(
        "DestroyAssets, refused for an entity",
        Refused(|it| {
            it.run(it.each(create_material))?;
            it.run(it.each(|entity| {
                set::<MeshRenderer>(entity, MeshRenderer::MATERIALS, vec![Some(asset(entity))])
            }))?;
            Ok(it.each(|number| destroy_assets([number])))
        }),
    ),
    shapeless(
        "DestroyAssets, refused for a material",
        Refused(|it| {
            add_textured_materials(it)?;
            Ok(it.each(|number| destroy_assets([number])))
        }),
    ),
];

/// Puts each entity among two new siblings, before the one at `place` or before one that `leads`.
fn reorder(level: &mut Level, place: usize, leads: fn(usize) -> bool) -> Result<Vec<Command>> {
    let [parent, first, second] = [0, 1, 2].map(|it| level.size + it);
    let siblings = [first, second].map(|it| create(it, Some(parent)));
    level.run([&[create(parent, None)], &siblings[..]].concat())?;
    let mut next = first + place;
    Ok(level.children_first(|entity| {
        let command = reparent(entity, Some(parent), Some(next));
        if leads(entity) {
            next = entity;
        }
        command
    }))
}

/// The terrain is sculpted all over already, since a stroke on flat ground costs less.
fn strokes(level: &mut Level, metres: usize) -> Result<Vec<Command>> {
    let terrain = Terrain {
        size: metres as f64,
        heights: Heights::from_fn(metres / 2, |x, z| f64::from((x + z) % 7)),
        ..Terrain::default()
    };
    level.run(vec![add(ROOT, terrain)])?;
    Ok((0..level.size / 20).map(sculpt).collect())
}

fn sculpt(number: usize) -> Command {
    let stroke = Stroke {
        brush: Brush::Raise,
        radius: 8.0,
        strength: 0.1,
        height: None,
        dabs: vec![[37, 101].map(|stride| (number * stride % 499) as f64 - 250.0)],
    };
    Command::Sculpt {
        target: uuid(ROOT),
        stroke: stroke.into(),
    }
}
