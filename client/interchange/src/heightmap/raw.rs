//! Files of bare little-endian heights, which do not say how wide they are.

use super::pixels::{Pixels, check_size};
use crate::report::{Result, refuse};

/// How many times longer than wide a heightmap is thought to be, at most.
const ASPECT: usize = 8;
/// How many times rougher than the best every other oblong must be, and a square.
const OBLONG_MARGIN: f64 = 1.25;
const SQUARE_MARGIN: f64 = 4.0;
/// About how many pixels tell how rough a shape is.
const PROBES: usize = 100_000;

/// A pixel has `depth` bytes: 2 for an integer and 4 for a float. `earlier` is the size of the
/// file's last version.
pub(super) fn read(
    bytes: &[u8],
    depth: usize,
    width: Option<u32>,
    earlier: Option<[usize; 2]>,
    warnings: &mut Vec<String>,
) -> Result<Pixels> {
    let (length, count) = (bytes.len(), bytes.len() / depth);
    let bits = depth * 8;
    if length == 0 {
        refuse!("it is empty");
    }
    if !length.is_multiple_of(depth) {
        refuse!(
            "its {length} bytes are no whole number of {bits}-bit heights: it is cut off, or has fewer bits"
        );
    }
    let value = |index: usize| match depth {
        2 => u16::from_le_bytes(bytes.as_chunks().0[index]).into(),
        _ => f32::from_le_bytes(bytes.as_chunks().0[index]),
    };
    let kept = earlier.filter(|[width, height]| width * height == count);
    let width = match (width.map(|width| width as usize), kept) {
        (Some(width), _) if width == 0 || !count.is_multiple_of(width) => {
            refuse!("its {count} heights of {bits} bits do not make whole rows of {width}")
        }
        (Some(width), _) | (None, Some([width, _])) => width,
        (None, None) => guess_width(count, value, warnings)?,
    };
    let size = [width, count / width];
    check_size(size)?;
    let white = if depth == 2 { u16::MAX.into() } else { 1.0 };
    Ok(Pixels::new(size, (0..count).map(value).collect(), white))
}

/// A length fits an oblong both ways round, and often a square too. Only with the right width is
/// each row like the next.
fn guess_width(
    count: usize,
    value: impl Fn(usize) -> f32,
    warnings: &mut Vec<String>,
) -> Result<usize> {
    let square = Some(count.isqrt()).filter(|side| side * side == count);
    let fits = |width: &usize| {
        let height = count / width;
        count.is_multiple_of(*width)
            && height <= width * ASPECT
            && *width <= height * ASPECT
            && (square == Some(height) || is_usual(*width) && is_usual(height))
    };
    let widths = (1..=(count * ASPECT).isqrt()).filter(fits);
    let mut shapes = Vec::from_iter(widths.map(|width| (roughness(count, width, &value), width)));
    shapes.sort_by(|a, b| a.0.total_cmp(&b.0));
    let is_clearly_best = |(best, _): &&(f64, usize)| {
        shapes[1..].iter().all(|&(other, width)| match square {
            Some(side) if side == width => other > best * SQUARE_MARGIN,
            _ => other > best * OBLONG_MARGIN,
        })
    };
    let best = shapes.first().filter(is_clearly_best).map(|shape| shape.1);
    let Some(width) = best.or(square) else {
        let sizes = shapes.iter().take(4);
        let sizes = Vec::from_iter(sizes.map(|(_, width)| format!("{width}×{}", count / width)));
        let cause = match sizes.is_empty() {
            true => "make no square or usual oblong, so it may be cut off".into(),
            false => format!("may be {}", sizes.join(" or ")),
        };
        refuse!("its {count} heights {cause}; `import --width PIXELS` says how long a row is");
    };
    if square != Some(width) {
        warnings.push(format!(
            "it does not state its size, and is read as {width}×{} pixels; `import --width PIXELS` \
             gives another",
            count / width
        ));
    }
    Ok(width)
}

/// Such as 1,024, 1,025 and 1,536, or Unreal's 1,009.
fn is_usual(side: usize) -> bool {
    let is_round = |side: usize| side.is_power_of_two() || side.is_multiple_of(64);
    side >= 8 && (is_round(side) || is_round(side - 1) || (side - 1).is_multiple_of(63))
}

/// How much the slope changes from row to row, on average.
fn roughness(count: usize, width: usize, value: impl Fn(usize) -> f32) -> f64 {
    let inner = width..count.saturating_sub(width);
    // The golden ratio spreads the probes evenly over rows and columns of any length.
    let probe = |number: usize| (number as f64 * 0.618_033_988_749_895).fract();
    let probes = (0..inner.len().min(PROBES)).map(|number| match inner.len() > PROBES {
        true => width + (probe(number) * inner.len() as f64) as usize,
        false => width + number,
    });
    let at = |index| f64::from(value(index));
    let bends = probes.map(|index| (at(index - width) - 2.0 * at(index) + at(index + width)).abs());
    bends.filter(|bend| bend.is_finite()).sum::<f64>() / inner.len().clamp(1, PROBES) as f64
}
