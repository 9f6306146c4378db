//! `jarvig render`: one picture of the world, without a window.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use glam::{DVec3, UVec2};
use jarvig_link::Replica;
use jarvig_protocol::{EntityUuid, Invite, Subscription, limits, printable};
use jarvig_render::{Camera, Gpu, Renderer, View};
use jarvig_view::{GameCamera, LinkBlobs, Shapes, first_camera};
use serde_json::json;

use super::output::{Output, print_each};
use super::{OutageTimer, follow};

const USUAL_SIZE: [u32; 2] = [1280, 720];

#[derive(clap::Args)]
pub struct Arguments {
    /// The PNG file to write
    #[arg(long, value_name = "F.png")]
    out: PathBuf,
    /// Show the whole level, as the editor does on a first visit
    #[arg(long, conflicts_with_all = ["eye", "target"])]
    frame: bool,
    /// Look through this entity's Camera
    #[arg(long, value_name = "UUID", conflicts_with_all = ["frame", "eye", "target"])]
    camera: Option<EntityUuid>,
    /// Where the camera is, in metres
    #[arg(long, value_name = "X,Y,Z", default_value = "0,0,0")]
    #[arg(value_parser = point, allow_hyphen_values = true)]
    eye: DVec3,
    /// What it looks at [default: along -Z]
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true)]
    target: Option<DVec3>,
    /// The picture's size, in pixels [default: 1280x720, or as much of it as --camera's shape fills]
    #[arg(long, value_name = "WxH", value_parser = size)]
    size: Option<[u32; 2]>,
    /// In stops, of which each doubles the light; or "auto", to meter the picture
    #[arg(long, value_name = "EV", default_value = "0")]
    #[arg(value_parser = exposure, allow_hyphen_values = true)]
    exposure: Exposure,
}

#[derive(Clone, Copy)]
enum Exposure {
    Stops(f32),
    Auto,
}

pub fn run(invite: &Invite, arguments: Arguments, out: &mut Output) -> Result<()> {
    let (eye, target) = (arguments.eye, arguments.target);
    if target == Some(eye) {
        bail!("--target is the same point as --eye, so the camera has no direction");
    }
    let parts = (arguments.camera).map_or(Subscription::SCENE, |_| Subscription::WORLD);
    let mut link = follow(invite, parts)?;
    let chosen = (arguments.camera).map(|entity| game_camera(link.replica(), entity));
    let chosen = chosen.transpose()?;
    let size = arguments.size.unwrap_or_else(|| {
        let usual = UVec2::from(USUAL_SIZE).as_dvec2();
        let filled = chosen.as_ref().map_or(usual, |own| own.frame_within(usual));
        filled.round().as_uvec2().max(UVec2::ONE).into()
    });
    let gpu = Gpu::headless()?;
    let (mut renderer, mut view) = (Renderer::new(&gpu), View::new(&gpu, size)?);
    let (blobs, mut outage_timer) = (LinkBlobs(link.blobs().clone()), OutageTimer::default());
    let shapes = arguments.frame.then(|| Shapes::new(|| {}));
    loop {
        while link.poll().is_some() {}
        let snapshot = link.replica().snapshot();
        let progress = match &shapes {
            Some(shapes) => renderer.prepare(snapshot, &shapes.watching(&blobs)),
            None => renderer.prepare(snapshot, &blobs),
        };
        print_each("warning", &progress.warnings);
        let is_reading = shapes.as_ref().is_some_and(Shapes::is_reading);
        if progress.is_settled() && !is_reading {
            break;
        }
        if progress.assets_pending > 0 || is_reading {
            outage_timer.wait(&link)?;
        }
    }
    let snapshot = link.replica().snapshot();
    let mut camera = match (chosen, &shapes) {
        (Some(chosen), _) => chosen.camera(UVec2::from(size).as_dvec2()),
        (_, Some(shapes)) => first_camera(snapshot, shapes, UVec2::from(size).as_dvec2()),
        _ => Camera::looking_at(eye, target.unwrap_or(eye + DVec3::NEG_Z)),
    };
    match arguments.exposure {
        Exposure::Stops(stops) => camera.exposure = stops,
        Exposure::Auto => camera.auto_exposure = true,
    }
    renderer.draw(&mut view, &camera);
    let (pixels, stats) = (renderer.read_pixels(&view)?, renderer.read_stats(&view)?);
    if let Some(error) = gpu.take_errors().first() {
        bail!("the GPU reported an error: {error}");
    }

    let (color, format) = (image::ColorType::Rgba8, image::ImageFormat::Png);
    let file = arguments.out.display();
    image::save_buffer_with_format(&arguments.out, &pixels, size[0], size[1], color, format)
        .with_context(|| format!("cannot write {file}"))?;
    let adapter = gpu.adapter_name();
    let json = json!({
        "adapter": adapter,
        "instances_drawn": stats.instances_drawn,
        "draw_calls": stats.draw_calls,
        "probe_cubes": stats.probe_cubes,
    });
    out.either(json, format_args!("Wrote {file}, drawn by {adapter}"))
}

fn game_camera(replica: &Replica, entity: EntityUuid) -> Result<GameCamera> {
    let row = replica.rows().find(|row| row.uuid == entity);
    let row = row.with_context(|| format!("--camera: there is no entity {entity}"))?;
    GameCamera::in_frame(replica.snapshot(), row.frame)
        .with_context(|| format!("--camera: {} has no Camera", printable(row.label())))
}

fn point(text: &str) -> Result<DVec3, String> {
    let most = limits::POSITION;
    let number = |text: &str| text.trim().parse().ok().filter(|x: &f64| x.abs() <= most);
    match text.split(',').map(number).collect::<Vec<_>>()[..] {
        [Some(x), Some(y), Some(z)] => Ok(DVec3::new(x, y, z)),
        _ => Err(format!(
            "expected three numbers within ±{most:e}, such as 0,1.5,4"
        )),
    }
}

fn size(text: &str) -> Result<[u32; 2], String> {
    let sides = 1..=limits::TEXTURE_SIDE;
    let side = |text: &str| text.parse().ok().filter(|side| sides.contains(side));
    match text.split(['x', 'X']).map(side).collect::<Vec<_>>()[..] {
        [Some(width), Some(height)] => Ok([width, height]),
        _ => Err(format!(
            "expected two sides from 1 to {}, such as 1280x720",
            sides.end()
        )),
    }
}

fn exposure(text: &str) -> Result<Exposure, &'static str> {
    if text.eq_ignore_ascii_case("auto") {
        return Ok(Exposure::Auto);
    }
    match text.parse() {
        Ok(stops @ -100.0..=100.0) => Ok(Exposure::Stops(stops)),
        _ => Err("expected a number from -100 to 100, or auto"),
    }
}
