//! Measures the renderer against its targets. `scripts/bench` builds and runs this, and
//! `docs/performance.md` explains the figures.

mod bevy;
mod floor;
mod frames;
/// The renderer's own, so that Bevy gets the same levels of detail.
#[path = "../../../client/render/src/assets/lod.rs"]
mod levels;
mod pictures;
mod rig;
mod scene;
mod thread;

use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use self::rig::Device;

const USAGE: &str = "the parts are bevy, frames, pictures and thread, and the flags --entities=N, \
                     --size=WxH, --frames=N, --draft, --bevy=PROGRAM, --pictures=FOLDER and \
                     --against=FOLDER";

struct Options {
    entities: usize,
    size: [u32; 2],
    /// How many frames of the camera's flight are measured.
    frames: usize,
    draft: bool,
    bevy: Option<PathBuf>,
    /// Where to save pictures.
    pictures: Option<PathBuf>,
    /// Where another adapter saved them.
    against: Option<PathBuf>,
}

impl Options {
    /// A software adapter gets a smaller job, unless the flags say otherwise.
    fn new(is_software: bool, flags: &[String]) -> Option<Self> {
        let (entities, size, frames) = match is_software {
            true => (10_000, [640, 360], 5),
            false => (1_000_000, [1920, 1080], scene::FLIGHT),
        };
        let mut options = Self {
            entities,
            size,
            frames,
            draft: false,
            bevy: None,
            pictures: None,
            against: None,
        };
        for flag in flags {
            match flag.split_once('=').unwrap_or((flag, "")) {
                ("--bench", "") => {}
                ("--draft", "") => options.draft = true,
                ("--entities", count) => options.entities = count.parse().ok()?,
                ("--frames", count) => options.frames = count.parse().ok()?,
                ("--size", size) => {
                    let (width, height) = size.split_once('x')?;
                    options.size = [width.parse().ok()?, height.parse().ok()?];
                }
                ("--bevy", path) => options.bevy = Some(path.into()),
                ("--pictures", path) => options.pictures = Some(path.into()),
                ("--against", path) => options.against = Some(path.into()),
                _ => return None,
            }
        }
        (options.entities >= 1000 && options.frames > 0).then_some(options)
    }

    /// The powers of ten from 1,000, and the largest world.
    fn sizes(&self) -> impl Iterator<Item = usize> {
        let powers = std::iter::successors(Some(1000), |it| Some(it * 10));
        (powers.take_while(|&it| it < self.entities)).chain([self.entities])
    }
}

fn main() -> Result<()> {
    // `cargo test --benches` runs this too, without the flag that `cargo bench` adds.
    let (flags, mut parts): (Vec<_>, Vec<_>) = std::env::args()
        .skip(1)
        .partition(|word| word.starts_with("--"));
    if !flags.iter().any(|flag| flag == "--bench") {
        return Ok(());
    }
    let device = Device::open()?;
    let options = Options::new(device.gpu.is_software(), &flags).context(USAGE)?;
    if let Some(folder) = &options.pictures {
        std::fs::create_dir_all(folder)?;
    }
    if parts.is_empty() {
        parts.extend(["frames", "thread", "pictures"].map(String::from));
        parts.extend(options.bevy.is_some().then(|| "bevy".into()));
    }
    for part in parts {
        match part.as_str() {
            "bevy" => bevy::run(&device, &options)?,
            "frames" => frames::run(&device, &options)?,
            "pictures" => pictures::run(&device, &options)?,
            "thread" => thread::run(&device, &options)?,
            _ => bail!("\"{part}\" is not a benchmark: {USAGE}"),
        }
    }
    Ok(())
}
