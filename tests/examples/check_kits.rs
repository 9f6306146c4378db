//! Takes a folder of textured models through real processes: each must import, show its texture to
//! a client that has no files, duplicate and delete.
//!
//! Usage: `check_kits FOLDER [SHEET.png]`. The sheet shows every model as it was drawn.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use glam::{DQuat, DVec3};
use image::{GenericImageView, RgbImage};
use jarvig_link::Link;
use jarvig_protocol::blob::MeshData;
use jarvig_protocol::components::{Described, DirectionalLight, MeshRenderer, Transform};
use jarvig_protocol::{Command, EntityUuid, PropertyValue, builtin};
use jarvig_tests::{Server, run};

/// Each model is scaled to fit a cell, one metre wide, of a square grid that faces the camera.
const CELL_PIXELS: u32 = 160;

struct Model {
    file: String,
    root: EntityUuid,
    /// The entities that draw its meshes, and how many primitives each has.
    parts: Vec<(EntityUuid, usize)>,
}

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let folder = arguments
        .next()
        .context("usage: check_kits FOLDER [SHEET.png]")?;
    let server = Server::with_template("empty");
    let results = server
        .run(&["import", "--json", &folder])
        .success()
        .json_lines();
    let columns = (results.len() as f64).sqrt().ceil() as u32;

    let mut link = server.link();
    let mut models = Vec::new();
    for (index, result) in (0..).zip(&results) {
        let file = result["file"]
            .as_str()
            .context("a result names its file")?
            .to_owned();
        let root = result["root"]
            .as_str()
            .context("a result names its root")?
            .parse()?;
        let cell = DVec3::new(f64::from(index % columns), -f64::from(index / columns), 0.0);
        let parts = place(&mut link, root, cell).with_context(|| file.clone())?;
        models.push(Model { file, root, parts });
    }
    let sun = DirectionalLight {
        intensity: 2.0,
        cast_shadows: false,
        ..Default::default()
    };
    let components = vec![sun.to_data()];
    let sun = Command::CreateEntity {
        uuid: None,
        name: "Sun".into(),
        parent: None,
        components,
    };
    link.execute("", &[sun])??;

    let textured = render(&server, columns)?;
    if let Some(sheet) = arguments.next() {
        textured.save(Path::new(&sheet))?;
    }
    let whiten = |&(target, primitives): &(EntityUuid, usize)| Command::SetProperty {
        target,
        component: MeshRenderer::TYPE,
        field: MeshRenderer::MATERIALS,
        value: PropertyValue::Assets(vec![Some(builtin::MATERIAL); primitives]),
    };
    link.execute(
        "",
        &models
            .iter()
            .flat_map(|it| &it.parts)
            .map(whiten)
            .collect::<Vec<_>>(),
    )??;
    let white = render(&server, columns)?;

    for (index, model) in (0..).zip(&models) {
        let (x, y) = (index % columns * CELL_PIXELS, index / columns * CELL_PIXELS);
        let [textured, white] =
            [&textured, &white].map(|it| it.view(x, y, CELL_PIXELS, CELL_PIXELS));
        let pairs = textured.pixels().zip(white.pixels());
        let tinted = pairs.filter(|(a, b)| a.2[2].abs_diff(b.2[2]) > 4).count();
        ensure!(
            tinted > 50,
            "{} looks the same without its texture",
            model.file
        );
        duplicate_and_delete(&mut link, model).with_context(|| model.file.clone())?;
    }
    ensure!(link.replica().entity_count() == 2, "entities are left over");
    println!(
        "{} models import, show textured, duplicate and delete",
        models.len()
    );
    Ok(())
}

/// Fits a model into the cell around `centre`, turned to show three sides, and gives its parts.
fn place(link: &mut Link, root: EntityUuid, centre: DVec3) -> Result<Vec<(EntityUuid, usize)>> {
    let (replica, scene) = (link.replica(), link.replica().snapshot());
    let is_ours = |entity| {
        std::iter::successors(Some(entity), |it| replica.row(*it)?.parent).any(|it| it == root)
    };
    let (mut parts, mut low, mut high) = (Vec::new(), DVec3::INFINITY, DVec3::NEG_INFINITY);
    for instance in scene.instances().filter(|it| is_ours(it.record.entity)) {
        for id in scene.materials_of(instance.record) {
            let material = &scene
                .material(id)
                .context("a material is missing")?
                .material;
            ensure!(
                material.base_color_texture.is_some(),
                "a material has no texture"
            );
        }
        let mesh = scene
            .mesh(instance.record.mesh)
            .context("a mesh is missing")?;
        let primitives = MeshData::decode(&link.blobs().fetch(mesh.blob)?)?.primitives;
        for position in primitives.iter().flat_map(|it| &it.positions) {
            let point = instance
                .world
                .transform_point3(position.map(f64::from).into());
            (low, high) = (low.min(point), high.max(point));
        }
        parts.push((instance.record.entity, primitives.len()));
    }
    ensure!(!parts.is_empty(), "it draws nothing");
    let rotation = DQuat::from_rotation_x(0.5) * DQuat::from_rotation_y(-0.5);
    let scale = 0.85 / low.distance(high);
    let position = centre - rotation * low.midpoint(high) * scale;
    let pose = [
        (Transform::POSITION, position.to_array().into()),
        (Transform::ROTATION, rotation.to_array().into()),
        (Transform::SCALE, [scale; 3].into()),
    ];
    let (target, component) = (root, Transform::TYPE);
    let commands = pose.map(|(field, value)| Command::SetProperty {
        target,
        component,
        field,
        value,
    });
    link.execute("", &commands)??;
    Ok(parts)
}

fn render(server: &Server, columns: u32) -> Result<RgbImage> {
    let (middle, side) = (f64::from(columns - 1) / 2.0, columns * CELL_PIXELS);
    let distance = f64::from(columns) / 2.0 / 30f64.to_radians().tan();
    let file = server.scratch().join("sheet.png");
    let mut jarvig = server.jarvig();
    jarvig.args([
        "render",
        "--eye",
        &format!("{middle},{},{distance}", -middle),
    ]);
    jarvig
        .args(["--size", &format!("{side}x{side}"), "--out"])
        .arg(&file);
    let warnings = run(&mut jarvig, b"").success().stderr;
    ensure!(!warnings.contains("warning"), "{warnings}");
    Ok(image::open(file)?.into_rgb8())
}

fn duplicate_and_delete(link: &mut Link, model: &Model) -> Result<()> {
    let drawn = |link: &Link| link.replica().snapshot().instance_count();
    let (before, parts) = (drawn(link), model.parts.len());
    let tree = link
        .execute(
            "",
            &[Command::DuplicateTree {
                targets: vec![model.root],
            }],
        )??
        .created[0];
    let part = link
        .execute(
            "",
            &[Command::DuplicateEntity {
                target: model.parts[0].0,
            }],
        )??
        .created[0];
    ensure!(
        drawn(link) == before + parts + 1,
        "its copies are not drawn"
    );
    link.execute("", &[Command::DestroyEntity { target: part }])??;
    link.execute(
        "",
        &[Command::DestroyTree {
            targets: vec![model.root, tree],
        }],
    )??;
    ensure!(drawn(link) == before - parts, "it is still drawn");
    Ok(())
}
