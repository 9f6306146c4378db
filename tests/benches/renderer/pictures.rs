//! The flight's first picture, beside itself without each saving and beside another adapter's.

use anyhow::{Context, Result, ensure};
use image::RgbaImage;
use jarvig_render::Optimizations;
use jarvig_tests::report::{heading, table};

use crate::Options;
use crate::rig::{Device, Rig};

const FILE: &str = "jarvig.png";

pub fn run(device: &Device, options: &Options) -> Result<()> {
    heading(&format!("The picture on {}", device.gpu.adapter_name()));
    let mut rig = Rig::new(device, options, options.entities)?;
    let mut draw = |optimizations| {
        rig.renderer.set_optimizations(optimizations);
        rig.frame(&rig.scene.camera(0))?;
        let ([width, height], pixels) = (options.size, rig.renderer.read_pixels(&rig.view)?);
        RgbaImage::from_raw(width, height, pixels).context("the picture has another size")
    };
    let all = Optimizations::default();
    let picture = draw(all)?;
    if let Some(folder) = &options.pictures {
        picture.save(folder.join(FILE))?;
    }

    let mut others = Vec::new();
    if let Some(folder) = &options.against {
        others.push(("Another adapter's", image::open(folder.join(FILE))?.into()));
    }
    // Without them, a software adapter would take many minutes over a large world.
    if !device.gpu.is_software() || options.entities <= 10_000 {
        let (culling, levels) = (false, false);
        others.push((
            "No levels of detail",
            draw(Optimizations { levels, ..all })?,
        ));
        others.push(("No culling", draw(Optimizations { culling, ..all })?));
    }
    if others.is_empty() {
        return Ok(());
    }
    let rows = others
        .iter()
        .map(|(name, other)| compare(name, &picture, other));
    let header = [
        "Beside",
        "Mean difference, of 255",
        "Pixels that differ",
        "By over 16",
    ];
    table(header, &rows.collect::<Result<Vec<_>>>()?);
    Ok(())
}

fn compare(name: &str, ours: &RgbaImage, other: &RgbaImage) -> Result<[String; 4]> {
    ensure!(
        ours.dimensions() == other.dimensions(),
        "{name} picture has another size"
    );
    let pairs = ours.pixels().zip(other.pixels());
    let gaps: Vec<_> = pairs
        .map(|(a, b)| [0, 1, 2].map(|i| a[i].abs_diff(b[i])))
        .collect();
    let sum: f64 = gaps.as_flattened().iter().copied().map(f64::from).sum();
    let over = |most| {
        let count = gaps
            .iter()
            .filter(|it| it.iter().any(|&gap| gap > most))
            .count();
        format!("{count} ({:.2}%)", count as f64 * 100.0 / gaps.len() as f64)
    };
    let mean = format!("{:.3}", sum / (gaps.len() * 3) as f64);
    Ok([name.into(), mean, over(0), over(16)])
}
