//! The pictures of the built-in materials. Each tiles, and is made with arithmetic that rounds alike
//! on every machine.

use glam::{DVec2, DVec3};
use jarvig_schema::terrain::{random, value_noise};

/// In pixels.
pub const SIDE: u32 = 256;

/// The sRGB colour, from 0 to 255, at a point of the unit square. Y points down.
pub type Pattern = fn(DVec2) -> DVec3;

pub fn pixels(pattern: Pattern) -> Vec<u8> {
    let pixel = |index: u32| {
        let at = DVec2::new(f64::from(index % SIDE), f64::from(index / SIDE)) + 0.5;
        let colour = pattern(at / f64::from(SIDE)).extend(255.0);
        colour.to_array().map(|x| x.round() as u8)
    };
    (0..SIDE * SIDE).flat_map(pixel).collect()
}

/// From -1 to 1, with this many bumps across and down.
fn noise(seed: u32, at: DVec2, bumps: [i32; 2]) -> f64 {
    value_noise(seed, (at * DVec2::from(bumps.map(f64::from))).into(), bumps)
}

/// Four octaves of noise.
fn clouds(seed: u32, at: DVec2, bumps: [i32; 2]) -> f64 {
    let octave = |(number, weight): (u32, f64)| {
        let shifted = at + 0.37 * f64::from(number);
        weight
            * noise(
                seed + 100 * number,
                shifted,
                bumps.map(|count| count << number),
            )
    };
    (0..).zip([0.45, 0.35, 0.3, 0.25]).map(octave).sum()
}

/// Rises smoothly from 0 to 1 between two values.
fn step(from: f64, to: f64, value: f64) -> f64 {
    let share = ((value - from) / (to - from)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}

fn mix(from: [u8; 3], to: [u8; 3], share: f64) -> DVec3 {
    let [from, to] = [from, to].map(|colour| DVec3::from(colour.map(f64::from)));
    from + (to - from) * share.clamp(0.0, 1.0)
}

/// The nearest of some scattered points, `count` across and down.
struct Cell {
    /// From 0 to 1, the same all over the cell.
    tone: f64,
    /// From its point, in cells.
    offset: DVec2,
    /// How much further the next point is.
    margin: f64,
}

fn cell(seed: u32, at: DVec2, count: [i32; 2]) -> Cell {
    let at = at * DVec2::from(count.map(f64::from));
    let (mut nearest, mut next) = ((9.0, [0; 2], DVec2::ZERO), 9.0_f64);
    for index in 0..9 {
        let corner = at.floor() + DVec2::new(f64::from(index % 3 - 1), f64::from(index / 3 - 1));
        let id = [0, 1].map(|axis| (corner[axis] as i32).rem_euclid(count[axis]));
        let offset = at - corner - DVec2::new(random(seed, id), random(seed + 1, id));
        next = next.min(offset.length().max(nearest.0));
        if offset.length() < nearest.0 {
            nearest = (offset.length(), id, offset);
        }
    }
    let (distance, id, offset) = nearest;
    Cell {
        tone: random(seed + 2, id),
        offset,
        margin: next - distance,
    }
}

/// One of the bricks, boards or tiles that are laid in rows.
struct Piece {
    /// From 0 to 1, the same all over the piece.
    tone: f64,
    /// From 0 to 1 across and down it.
    within: DVec2,
    /// How far its nearest edge is, in pixels.
    edge: f64,
}

/// Each row is shifted by `shift` of its number, in pieces, and each joint by up to `jitter`.
fn piece(at: DVec2, [columns, rows]: [i32; 2], jitter: f64, shift: fn(i32) -> f64) -> Piece {
    let y = at.y * f64::from(rows);
    let row = (y.floor() as i32).rem_euclid(rows);
    let x = at.x * f64::from(columns) + shift(row);
    let joint =
        |column: i32| f64::from(column) + jitter * random(7, [column.rem_euclid(columns), row]);
    let column = x.floor() as i32 - i32::from(x < joint(x.floor() as i32));
    let (left, width) = (joint(column), joint(column + 1) - joint(column));
    let within = DVec2::new((x - left) / width, y - y.floor());
    let size = DVec2::new(width / f64::from(columns), 1.0 / f64::from(rows)) * f64::from(SIDE);
    let edges = within.min(1.0 - within) * size;
    // Corners are a little rounded.
    let edge = 4.0 - (4.0 - edges).max(DVec2::ZERO).length();
    Piece {
        tone: random(8, [column.rem_euclid(columns), row]),
        within,
        edge,
    }
}

fn by_halves(row: i32) -> f64 {
    f64::from(row % 2) / 2.0
}

pub fn grass(at: DVec2) -> DVec3 {
    let colour = mix(
        [80, 108, 54],
        [118, 136, 72],
        0.5 + 0.42 * clouds(1, at, [11, 11]),
    );
    let blades = noise(2, at, [200, 90]) + noise(3, DVec2::new(at.x + at.y, at.y), [150, 70]);
    colour * (1.0 + 0.11 * blades + 0.07 * noise(4, at, [48, 48]))
}

pub fn dirt(at: DVec2) -> DVec3 {
    let earth = mix(
        [134, 110, 82],
        [174, 150, 114],
        0.55 + 0.45 * clouds(11, at, [9, 9]),
    );
    let earth = earth * (1.0 + 0.08 * noise(12, at, [160, 160]));
    let pebble = cell(13, at, [26, 26]);
    let size = 0.9 * (pebble.tone - 0.62);
    let cover = step(0.0, 0.1, size - pebble.offset.length());
    let stone = mix(
        [140, 130, 116],
        [188, 178, 162],
        pebble.tone - 2.0 * pebble.offset.y - 0.4,
    );
    earth + (stone - earth) * cover
}

pub fn rock(at: DVec2) -> DVec3 {
    let bent = at + 0.035 * DVec2::new(clouds(21, at, [6, 6]), clouds(22, at, [6, 6]));
    let (slab, chip) = (cell(23, bent, [5, 7]), cell(26, bent, [14, 17]));
    let tone = 0.25 + 0.3 * slab.tone + 0.2 * chip.tone + 0.45 * clouds(29, at, [8, 12]);
    let facets = 1.0 - 0.13 * slab.offset.y - 0.08 * chip.offset.x;
    let crack = (1.0 - step(0.0, 0.07, slab.margin)) * step(-0.5, 0.5, noise(30, at, [9, 9]));
    let grain = 1.0 + 0.06 * noise(31, at, [170, 170]);
    mix([96, 94, 92], [156, 150, 140], tone) * facets * grain * (1.0 - 0.45 * crack)
}

pub fn sand(at: DVec2) -> DVec3 {
    let wave =
        14.0 * at.y + 2.0 * at.x + 0.9 * noise(41, at, [4, 4]) + 0.25 * noise(42, at, [11, 11]);
    let ripple = step(0.0, 0.5, (wave - wave.round()).abs());
    let colour = mix(
        [194, 170, 124],
        [218, 198, 154],
        0.5 + 0.5 * clouds(43, at, [5, 5]),
    );
    colour * (0.97 + 0.05 * ripple + 0.04 * noise(44, at, [220, 220]))
}

pub fn brick(at: DVec2) -> DVec3 {
    let (brick, grain) = (
        piece(at, [6, 18], 0.0, by_halves),
        noise(51, at, [150, 150]),
    );
    let clay = mix(
        [126, 60, 46],
        [180, 102, 72],
        brick.tone + 0.4 * clouds(52, at, [12, 12]),
    );
    let mortar = mix([150, 142, 130], [184, 176, 162], 0.5 + 0.5 * grain);
    let clay = clay * (1.04 + 0.06 * grain - 0.1 * brick.within.y);
    mortar + (clay - mortar) * step(0.4, 1.5, brick.edge + 0.35 * grain)
}

pub fn stone(at: DVec2) -> DVec3 {
    let bent = at + 0.006 * DVec2::new(noise(61, at, [20, 20]), noise(62, at, [14, 14]));
    let block = piece(bent, [5, 8], 0.6, |row| random(63, [row, 0]));
    let tone = 0.15 + 0.7 * block.tone + 0.4 * clouds(64, at, [14, 14]);
    let face = mix([122, 120, 116], [176, 168, 150], tone) * (1.06 - 0.12 * block.within.y);
    let face = face * (0.84 + 0.16 * step(1.0, 4.0, block.edge));
    let mortar = DVec3::new(84.0, 80.0, 72.0);
    (mortar + (face - mortar) * step(0.3, 1.7, block.edge))
        * (1.0 + 0.05 * noise(65, at, [160, 160]))
}

pub fn wood(at: DVec2) -> DVec3 {
    let board = piece(at, [1, 10], 0.0, |row| random(71, [row, 0]));
    let own = DVec2::new(at.x, at.y + 0.008 * noise(72, at, [6, 10])) + board.tone;
    let grain = 0.3 * noise(73, own, [4, 70]) + 0.2 * noise(74, own, [10, 190]);
    let colour = mix(
        [104, 70, 42],
        [166, 122, 78],
        0.2 + 0.6 * board.tone + grain,
    );
    colour * (0.45 + 0.55 * step(0.0, 1.6, board.edge))
}

pub fn plaster(at: DVec2) -> DVec3 {
    let colour = mix(
        [212, 202, 180],
        [234, 226, 208],
        0.55 + 0.55 * clouds(81, at, [5, 5]),
    );
    colour * (1.0 + 0.018 * noise(82, at, [130, 130]))
}

pub fn roof(at: DVec2) -> DVec3 {
    // The lower edge of each tile is round, and shows the row below at its corners.
    let upper = piece(at, [10, 10], 0.0, by_halves);
    let across = 2.0 * upper.within.x - 1.0;
    let overhang = upper.within.y - (1.0 - 0.3 * across * across);
    let (tile, down) = match overhang > 0.0 {
        true => (
            piece(at + DVec2::new(0.0, 0.1), [10, 10], 0.0, by_halves),
            overhang,
        ),
        false => (upper, overhang + 1.0),
    };
    let clay = mix(
        [140, 66, 46],
        [188, 104, 68],
        tile.tone + 0.35 * clouds(91, at, [10, 10]),
    );
    let gap = step(0.0, 0.07, tile.within.x.min(1.0 - tile.within.x));
    let shade = (0.55 + 0.45 * step(0.0, 0.4, down)) * (0.65 + 0.35 * gap);
    clay * shade * (1.0 + 0.04 * noise(92, at, [150, 150]))
}
