//! Reading an editor's window from its pixels. The places and colours here follow the editor's
//! theme and default layout; nothing else in these tests knows them.

use std::ops::Range;
use std::path::Path;

pub const WIDTH: usize = 1100;
pub const HEIGHT: usize = 640;

/// Points to click.
pub const NAME_FIELD: [usize; 2] = [WIDTH - 30, 113];
pub const FAR_TRIANGLE: [usize; 2] = [590, 320];

const FIRST_ROW: usize = 130;
const ROW: usize = 22;
/// As many rows as fit above the history panel.
const ROWS: usize = 12;
const VIEW: Area = (264..WIDTH - 344, 96..HEIGHT - 210);
const LOG: Area = (264..WIDTH - 344, HEIGHT - 175..HEIGHT - 27);
const INSPECTOR: Area = (WIDTH - 335..WIDTH, 96..HEIGHT - 27);
const STATUS_DOT: [usize; 2] = [16, HEIGHT - 13];

const GOOD: Rgb = [0x56, 0xc8, 0x8b];
const ERROR: Rgb = [0xff, 0x78, 0x78];
const Z_AXIS: Rgb = [0x58, 0x9d, 0xf6];
const FIELD: Rgb = [0x0f, 0x10, 0x13];
const SELECTED: [Rgb; 2] = [[0x45, 0x3b, 0x9c], [0x30, 0x2b, 0x63]];

type Rgb = [u8; 3];
type Area = (Range<usize>, Range<usize>);

/// The middle of a row of the outliner. World's is row 0.
pub fn row_center(row: usize) -> [usize; 2] {
    [120, FIRST_ROW + row * ROW + ROW / 2]
}

fn is(pixel: Rgb, color: Rgb) -> bool {
    (0..3).all(|channel| pixel[channel].abs_diff(color[channel]) <= 2)
}

/// One window's pixels, top row first.
#[derive(PartialEq)]
pub struct Screen(Vec<u8>);

/// The pixels of the perspective view.
pub struct Picture(Vec<Rgb>);

impl Screen {
    /// Cuts a window out of Xvfb's frame buffer, which is an X window dump of 32 bits a pixel.
    pub fn from_xwd(dump: &[u8], left: usize) -> Self {
        let word = |index: usize| u32::from_be_bytes(dump.as_chunks().0[index]) as usize;
        let (header, byte_order, bits, stride, colors) =
            (word(0), word(7), word(11), word(12), word(19));
        assert_eq!((byte_order, bits), (0, 32), "not little-endian BGRX");
        let lines = dump[header + colors * 12..].chunks(stride).take(HEIGHT);
        let lines: Vec<_> = lines.map(|line| &line[left * 4..][..WIDTH * 4]).collect();
        Self(lines.concat())
    }

    pub fn at(&self, [x, y]: [usize; 2]) -> Rgb {
        let pixel = &self.0[(y * WIDTH + x) * 4..];
        [pixel[2], pixel[1], pixel[0]]
    }

    fn pixels(&self, (xs, ys): Area) -> impl Iterator<Item = Rgb> {
        ys.flat_map(move |y| xs.clone().map(move |x| self.at([x, y])))
    }

    fn has(&self, area: Area, color: Rgb) -> bool {
        self.pixels(area).any(|pixel| is(pixel, color))
    }

    /// How many rows of the outliner have a label, World's included.
    pub fn rows(&self) -> usize {
        let has_label = |row: &usize| {
            let y = row_center(*row)[1];
            self.pixels((20..120, y - 4..y + 4))
                .any(|[_, green, _]| green > 150)
        };
        (0..ROWS).take_while(has_label).count()
    }

    pub fn selected_rows(&self) -> Vec<usize> {
        let fill = |row: &usize| self.at([12, row_center(*row)[1]]);
        let selected = |row: &usize| SELECTED.iter().any(|color| is(fill(row), *color));
        (0..ROWS).filter(selected).collect()
    }

    /// How many lines of the output log are red.
    pub fn errors_in_log(&self) -> usize {
        let is_red = |[red, green, _]: Rgb| red > 150 && green < red / 3 * 2;
        let red = LOG.1.filter(|&y| {
            self.pixels((LOG.0, y..y + 1))
                .filter(|it| is_red(*it))
                .count()
                > 20
        });
        red.collect::<Vec<_>>()
            .chunk_by(|above, below| below - above < 5)
            .count()
    }

    pub fn is_saved(&self) -> bool {
        is(self.at(STATUS_DOT), GOOD)
    }

    pub fn is_offline(&self) -> bool {
        is(self.at(STATUS_DOT), ERROR)
    }

    pub fn is_start_screen(&self) -> bool {
        [[4, 300], STATUS_DOT]
            .iter()
            .all(|at| is(self.at(*at), FIELD))
            && self.has(INSPECTOR, SELECTED[0])
    }

    pub fn shows_name_field(&self) -> bool {
        is(self.at(NAME_FIELD), FIELD)
    }

    pub fn shows_probe_up_to_date(&self) -> bool {
        self.has(INSPECTOR, GOOD)
    }

    /// Judged by the axis triad, which comes and goes with them.
    pub fn shows_markers(&self) -> bool {
        self.has(
            (VIEW.0.start..VIEW.0.start + 80, VIEW.1.end - 80..VIEW.1.end),
            Z_AXIS,
        )
    }

    pub fn picture(&self) -> Picture {
        Picture(self.pixels(VIEW).collect())
    }

    pub fn save(&self, path: &Path) {
        let pixel = |x, y| image::Rgb(self.at([x as usize, y as usize]));
        let image = image::RgbImage::from_fn(WIDTH as u32, HEIGHT as u32, pixel);
        image.save(path).ok();
    }
}

impl Picture {
    /// Whether it shows the same from the same place. Shadows keep their resolution for a while, so
    /// two views that got there in different ways may differ in a few pixels.
    pub fn resembles(&self, other: &Self) -> bool {
        self.brighter_than(other) + other.brighter_than(self) < self.0.len() / 200
    }

    /// How many pixels are clearly brighter than they are in the other.
    pub fn brighter_than(&self, other: &Self) -> usize {
        let sum = |[r, g, b]: &Rgb| u32::from(*r) + u32::from(*g) + u32::from(*b);
        let pairs = self.0.iter().zip(&other.0);
        pairs.filter(|(a, b)| sum(a) > sum(b) + 12).count()
    }
}
