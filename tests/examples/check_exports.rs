//! Imports each good model of a corpus into a real server, exports the world as a GLB, imports
//! that into an empty world, and compares what the two show, and their exports. So too for the courtyard,
//! and for a terrain. The village is only exported.
//!
//! Usage: `check_exports CORPUS OUT`. `OUT` gets the exports, for a validator, and contact sheets
//! of the models in the order of `CORPUS/expected.tsv`, which `sheets.txt` lists.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use glam::{DQuat, DVec3};
use image::{ImageBuffer, Luma, RgbaImage, imageops};
use jarvig_link::{Blobs, Link};
use jarvig_protocol::blob::MeshData;
use jarvig_protocol::snapshot::Geometry;
use jarvig_protocol::snapshot::LightKind;
use jarvig_protocol::wire::Query;
use jarvig_protocol::{BlobHash, Command, Content};
use jarvig_render::{BlobSource, BlobState, Camera, Gpu, Optimizations, Renderer, View};
use jarvig_tests::{Glb, Server};
use serde_json::json;

const SIDE: u32 = 160;
const COLUMNS: u32 = 8;
const ROWS: u32 = 5;
/// Two pictures are the same if at most this share of their pixels differ by more than `SHADES`.
const STRAY_PIXELS: f64 = 0.002;
const SHADES: u8 = 3;

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [corpus, out] = &arguments[..] else {
        bail!("usage: check_exports CORPUS OUT");
    };
    let (corpus, out) = (Path::new(corpus), Path::new(out));
    fs::create_dir_all(out)?;
    let table = fs::read_to_string(corpus.join("expected.tsv"))?;
    let rows = table
        .lines()
        .map(|line| line.split('\t').collect::<Vec<_>>());
    let models: Vec<_> = rows
        .filter(|it| it.get(1) == Some(&"ok"))
        .map(|it| it[0])
        .collect();
    ensure!(!models.is_empty(), "the table lists no good model");

    let mut studio = Studio::new()?;
    let (mut pictures, mut list, mut failures) = (Vec::new(), String::new(), 0);
    let heightmap = out.join("hills.png");
    hills().save(&heightmap)?;
    let models = models.iter().map(|name| (*name, Some(corpus.join(name))));
    let others = [("terrain", Some(heightmap)), ("courtyard", None)];
    for (index, (name, model)) in models.chain(others).enumerate() {
        let picture = studio.round_trip(model.as_deref(), &out.join(format!("{index:03}.glb")));
        pictures.push(picture.unwrap_or_else(|error| {
            println!("MISMATCH {name}: {error:#}");
            failures += 1;
            RgbaImage::new(SIDE, SIDE)
        }));
        writeln!(list, "{index:03} {name}")?;
    }
    let village = out.join("village.glb").display().to_string();
    Server::with_template("village")
        .run(&["export", &village])
        .success();
    for (number, pictures) in pictures.chunks((COLUMNS * ROWS) as usize).enumerate() {
        let mut sheet = RgbaImage::new(COLUMNS * SIDE, ROWS * SIDE);
        for (cell, picture) in (0..).zip(pictures) {
            let [x, y] = [cell % COLUMNS, cell / COLUMNS].map(|it| i64::from(it * SIDE));
            imageops::replace(&mut sheet, picture, x, y);
        }
        sheet.save(out.join(format!("sheet-{number}.png")))?;
    }
    fs::write(out.join("sheets.txt"), list)?;
    ensure!(
        failures == 0,
        "{failures} exports do not show what their worlds did"
    );
    println!(
        "{} exports import with the same triangles, bounds, lights, picture, game data and collision",
        pictures.len()
    );
    Ok(())
}

/// A heightmap whose sides end in the middle of a chunk.
fn hills() -> ImageBuffer<Luma<u16>, Vec<u16>> {
    ImageBuffer::from_fn(161, 161, |x, y| {
        let wave = (f64::from(x) / 17.0).sin() * (f64::from(y) / 23.0).cos();
        Luma([(32_000.0 * (1.0 + wave)) as u16])
    })
}

/// One server and one GPU device, for one world after another.
struct Studio {
    server: Server,
    link: Link,
    gpu: Gpu,
    renderer: Renderer,
    empty: Content,
    /// A bright sky and a sun, as few models bring a light.
    lit: Content,
    courtyard: Content,
}

/// What a world shows.
struct Shown {
    triangles: usize,
    bounds: Option<[DVec3; 2]>,
    lights: Vec<Vec<f64>>,
    probes: usize,
}

impl Studio {
    fn new() -> Result<Self> {
        let server = Server::with_template("courtyard");
        let mut link = server.link();
        let courtyard = link.content(Query::World)?;

        let blank = Server::with_template("empty");
        let empty = blank.link().content(Query::World)?;
        let rotation = (DQuat::from_rotation_y(0.7) * DQuat::from_rotation_x(-0.7)).to_array();
        let result = blank.request(&json!([
            {"op": "SetProperty", "target": blank.uuid("World Settings"), "component": "Environment", "field": "intensity", "value": 0.4},
            {"op": "CreateEntity", "name": "Sun", "components": {
                "Transform": {"rotation": rotation},
                "DirectionalLight": {"intensity": 2, "cast_shadows": false},
            }},
        ]));
        ensure!(result["ok"] == true, "{result}");
        let (lit, gpu) = (blank.link().content(Query::World)?, Gpu::headless()?);
        let mut renderer = Renderer::new(&gpu);
        // A block is simplified before it is stretched, and its baked mesh after, so their coarser
        // levels differ where the export is exact.
        renderer.set_optimizations(Optimizations {
            levels: false,
            ..Optimizations::default()
        });
        Ok(Self {
            server,
            link,
            gpu,
            renderer,
            empty,
            lit,
            courtyard,
        })
    }

    /// Gives the picture of the model, or with none, of the courtyard.
    fn round_trip(&mut self, model: Option<&Path>, export: &Path) -> Result<RgbaImage> {
        self.load(model.map_or(&self.courtyard, |_| &self.lit).clone())?;
        if let Some(model) = model {
            self.run("import", model)?;
        }
        let before = self.measure()?;
        let [least, greatest] = before.bounds.unwrap_or([DVec3::NEG_ONE, DVec3::ONE]);
        let (centre, radius) = (least.midpoint(greatest), least.distance(greatest) / 2.0);
        // The camera sees nothing nearer than 10 cm, so a smaller model is shown enlarged.
        let scale = if radius < 0.15 { radius.recip() } else { 1.0 };
        let direction = DVec3::new(0.6, 0.5, 1.0).normalize();
        let camera =
            Camera::looking_at((centre + direction * radius * 2.0) * scale, centre * scale);
        self.run("export", export)?;
        let first = self.draw(&camera, scale)?;

        self.load(self.empty.clone())?;
        self.run("import", export)?;
        before.compare(&self.measure()?)?;
        let again = self.server.scratch().join("again.glb");
        self.run("export", &again)?;
        Glb::read(export)?.compare(&Glb::read(&again)?)?;
        let second = self.draw(&camera, scale)?;
        let differs = |(a, b): &(&image::Rgba<u8>, &image::Rgba<u8>)| {
            a.0.into_iter()
                .zip(b.0)
                .any(|(a, b)| a.abs_diff(b) > SHADES)
        };
        let strays = first.pixels().zip(second.pixels()).filter(differs).count();
        if strays as f64 > STRAY_PIXELS * f64::from(SIDE * SIDE) {
            first.save(export.with_extension("before.png"))?;
            second.save(export.with_extension("after.png"))?;
            bail!(
                "{strays} pixels differ; both pictures are beside {}",
                export.display()
            );
        }
        Ok(first)
    }

    fn load(&mut self, content: Content) -> Result<()> {
        self.link
            .execute("", &[Command::Load(Box::new(content))])??;
        Ok(())
    }

    fn run(&mut self, command: &str, file: &Path) -> Result<()> {
        let finished = self
            .server
            .run(&[command, file.to_str().context("a path is not UTF-8")?]);
        ensure!(finished.code == Some(0), "{}", finished.stderr);
        self.link.status()?;
        Ok(())
    }

    fn measure(&self) -> Result<Shown> {
        let scene = self.link.replica().snapshot();
        let (mut triangles, mut bounds) = (0, None);
        for instance in scene.instances() {
            let record = instance.record;
            let primitives = match scene.geometry(record) {
                Some(Geometry::Unit(unit)) => unit.mesh().primitives,
                Some(Geometry::Carved(carving)) => carving.mesh().primitives.clone(),
                Some(Geometry::Chunk(chunk)) => {
                    let layers = chunk.layer_meshes().into_iter().map(|(_, mesh)| mesh);
                    layers.chain([chunk.mesh()]).collect()
                }
                Some(Geometry::Mesh(mesh)) => {
                    let blob = scene.mesh(mesh).context("no mesh")?.blob;
                    MeshData::decode(&self.link.blobs().fetch(blob)?)?.primitives
                }
                None => Vec::new(),
            };
            for primitive in primitives {
                triangles += primitive.indices.len() / 3;
                for position in primitive.positions {
                    let point = instance
                        .world
                        .transform_point3(position.map(f64::from).into());
                    let [least, greatest] = bounds.unwrap_or([point; 2]);
                    bounds = Some([least.min(point), greatest.max(point)]);
                }
            }
        }
        let lights = scene.lights().map(|(light, pose)| {
            let shape = match light.kind {
                LightKind::Directional => [0.0; 4],
                LightKind::Point { range } => [1.0, range, 0.0, 0.0],
                LightKind::Spot {
                    range,
                    inner_cone,
                    outer_cone,
                } => [2.0, range, inner_cone, outer_cone],
            };
            let (power, shadows) = (
                light.color.map(|it| it * light.intensity),
                [light.cast_shadows.into()],
            );
            [&shape[..], &power, &shadows, &pose.to_cols_array()].concat()
        });
        Ok(Shown {
            triangles,
            bounds,
            lights: lights.collect(),
            probes: scene.probes().count(),
        })
    }

    fn draw(&mut self, camera: &Camera, scale: f64) -> Result<RgbaImage> {
        if scale != 1.0 {
            let roots = self
                .link
                .replica()
                .rows()
                .filter(|it| it.parent.is_none() && it.class.is_none());
            let enlarge = roots.map(|row| json!({"op": "SetProperty", "target": row.uuid.to_string(), "component": "Transform", "field": "scale", "value": vec![scale; 3]}));
            ensure!(
                self.server.request(&enlarge.collect())["changed"] == true,
                "it cannot be enlarged"
            );
            self.link.status()?;
        }
        let blobs = Source(self.link.blobs().clone());
        loop {
            while self.link.poll().is_some() {}
            let progress = self
                .renderer
                .prepare(self.link.replica().snapshot(), &blobs);
            ensure!(progress.warnings.is_empty(), "{:?}", progress.warnings);
            if progress.is_settled() {
                break;
            }
            self.link.wait(Duration::from_millis(2));
        }
        let mut view = View::new(&self.gpu, [SIDE; 2])?;
        self.renderer.draw(&mut view, camera);
        let pixels = self.renderer.read_pixels(&view)?;
        if let Some(error) = self.gpu.take_errors().first() {
            bail!("the GPU reported an error: {error}");
        }
        RgbaImage::from_raw(SIDE, SIDE, pixels).context("the picture has another size")
    }
}

impl Shown {
    fn compare(&self, after: &Self) -> Result<()> {
        let counts = |it: &Self| [it.triangles, it.lights.len(), it.probes];
        let (old, new) = (counts(self), counts(after));
        ensure!(
            old == new,
            "triangles, lights and probes were {old:?}, and are {new:?}"
        );
        let is_near = |a: &[f64], b: &[f64]| {
            a.iter()
                .zip(b)
                .all(|(a, b)| (a - b).abs() <= 1e-4 * a.abs().max(1.0))
        };
        let corners = |it: &Self| {
            it.bounds
                .unwrap_or_default()
                .map(|it| it.to_array())
                .concat()
        };
        let (old, new) = (corners(self), corners(after));
        ensure!(
            is_near(&old, &new),
            "the bounds were {old:?}, and are {new:?}"
        );
        for light in &self.lights {
            ensure!(
                after.lights.iter().any(|it| is_near(light, it)),
                "no light is like {light:?}"
            );
        }
        Ok(())
    }
}

struct Source(Blobs);

impl BlobSource for Source {
    fn poll(&self, hash: BlobHash) -> BlobState {
        (self.0.fetch(hash)).map_or_else(
            |error| BlobState::Failed(error.to_string()),
            BlobState::Ready,
        )
    }
}
