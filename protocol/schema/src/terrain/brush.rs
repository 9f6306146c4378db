//! Brushes. The server applies a stroke to the ground as it then is, and an editor previews it
//! with the same code.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::tile::Samples;
use super::window::{Area, Window};
use super::{Heightfield, Heights, TileId, UNITS_PER_METRE};
use crate::limits;
use crate::number::within;

/// The least that a dab costs, in samples.
const LEAST_WORK: usize = 256;

/// What a stroke does to the ground.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Brush {
    /// Each dab adds the strength, in metres.
    Raise,
    /// Each dab takes the strength away, in metres.
    Lower,
    /// Each dab goes the strength's share of the way to the mean of the surroundings.
    Smooth,
    /// Each dab goes the strength's share of the way to one height.
    Flatten,
}

impl Brush {
    /// Each, with its name in JSON.
    #[doc(hidden)]
    pub const ALL: [(Self, &str); 4] = [
        (Self::Raise, "raise"),
        (Self::Lower, "lower"),
        (Self::Smooth, "smooth"),
        (Self::Flatten, "flatten"),
    ];
}

/// One pull of a brush. Lengths are in the terrain's own frame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stroke {
    /// What it does.
    pub brush: Brush,
    /// A dab has its full strength in the middle, and fades to nothing at this distance.
    pub radius: f64,
    /// See [`Brush`].
    pub strength: f64,
    /// What it flattens to. Without one, it is the height at the first dab.
    pub height: Option<f64>,
    /// The X and Z of each dab, in order.
    pub dabs: Vec<[f64; 2]>,
}

impl Stroke {
    /// Says which of its numbers is out of range, if one is.
    pub fn check(&self) -> Result<(), String> {
        let (height, far) = (limits::TERRAIN_HEIGHT, limits::POSITION);
        let strongest = match self.brush {
            Brush::Raise | Brush::Lower => height,
            Brush::Smooth | Brush::Flatten => 1.0,
        };
        let settings = [
            ("radius", self.radius, 1e-3, 1e6),
            ("strength", self.strength, 0.0, strongest),
            ("height", self.height.unwrap_or(0.0), -height, height),
        ];
        let dabs = (self.dabs.as_flattened().iter()).map(|x| ("dabs", *x, -far, far));
        for (name, value, min, max) in settings.into_iter().chain(dabs) {
            within(value, min, max).map_err(|cause| format!("{name}: {cause}"))?;
        }
        Ok(())
    }

    /// The most samples that one dab changes on this ground.
    pub fn work_of_a_dab(&self, ground: &Heightfield) -> usize {
        let across = (2.0 * self.radius / ground.spacing + 1.0) as usize;
        across.min(ground.area().size()[0]).pow(2).max(LEAST_WORK)
    }

    /// The heights that it leaves.
    pub fn apply(&self, ground: &Heightfield) -> Heights {
        let mut sculptor = Sculptor::new(ground.clone(), self.clone());
        sculptor.heights()
    }
}

/// A stroke that is under way.
pub struct Sculptor {
    stroke: Stroke,
    /// After the dabs that are `applied`.
    ground: Heightfield,
    applied: usize,
}

impl Sculptor {
    /// The stroke may have some dabs already.
    pub fn new(ground: Heightfield, stroke: Stroke) -> Self {
        Self {
            stroke,
            ground,
            applied: 0,
        }
    }

    /// The stroke so far.
    pub fn stroke(&self) -> &Stroke {
        &self.stroke
    }

    /// Adds a dab, unless the stroke would then be over [`limits::STROKE_SAMPLES`].
    pub fn dab(&mut self, point: [f64; 2]) -> bool {
        let most = limits::STROKE_SAMPLES / self.stroke.work_of_a_dab(&self.ground);
        let has_room = self.stroke.dabs.len() < most;
        self.stroke.dabs.extend(has_room.then_some(point));
        has_room
    }

    /// The heights after the stroke so far.
    pub fn heights(&mut self) -> Heights {
        if let (Brush::Flatten, Some(first)) = (self.stroke.brush, self.stroke.dabs.first()) {
            (self.stroke.height).get_or_insert_with(|| self.ground.height_at(*first));
        }
        let mut canvas = Canvas {
            ground: &self.ground,
            tiles: HashMap::default(),
        };
        for dab in &self.stroke.dabs[self.applied..] {
            canvas.dab(&self.stroke, *dab);
        }
        let tiles = canvas.tiles.into_iter().map(|(id, tile)| (id, *tile));
        self.ground.heights = self.ground.heights.with(tiles);
        self.applied = self.stroke.dabs.len();
        self.ground.heights.clone()
    }
}

/// A ground, with the tiles that dabs have been near unpacked.
struct Canvas<'a> {
    ground: &'a Heightfield,
    tiles: HashMap<TileId, Box<Samples>>,
}

impl Canvas<'_> {
    fn tile(&mut self, id: TileId) -> &mut Samples {
        (self.tiles.entry(id)).or_insert_with(|| Box::new(self.ground.heights.samples(id)))
    }

    fn read(&mut self, area: Area) -> Window {
        let mut window = Window::flat(area);
        area.tiles().for_each(|id| window.read(id, self.tile(id)));
        window
    }

    fn dab(&mut self, stroke: &Stroke, centre: [f64; 2]) {
        let (ground, radius) = (self.ground, stroke.radius);
        let sample = |at: f64| (at / ground.spacing).clamp(-1e6, 1e6);
        let low = centre.map(|x| sample(x - radius).floor() as i32);
        let high = centre.map(|x| sample(x + radius).ceil() as i32);
        let area = Area::new(low, high).within(ground.area());
        if area.count() == 0 {
            return;
        }
        let mut window = self.read(area);
        let blur = (sample(radius / 8.0) as i32).clamp(1, 64);
        let means = (stroke.brush == Brush::Smooth)
            .then(|| SummedAreaTable::of(&self.read(area.grown(blur).within(ground.area()))));
        let level = stroke.height.unwrap_or(0.0) * UNITS_PER_METRE;
        for (sample, value) in area.samples().zip(&mut window.values) {
            let [x, z] =
                [0, 1].map(|axis| (ground.coordinate(sample[axis]) - centre[axis]) / radius);
            let (fade, now) = ((1.0 - x * x - z * z).max(0.0), f64::from(*value));
            let way = match (stroke.brush, &means) {
                (_, Some(sums)) => sums.mean(Area::new(sample, sample).grown(blur)) - now,
                (Brush::Raise, _) => UNITS_PER_METRE,
                (Brush::Lower, _) => -UNITS_PER_METRE,
                _ => level - now,
            };
            *value = (now + way * stroke.strength * fade * fade).round() as i32;
        }
        area.tiles().for_each(|id| window.write(id, self.tile(id)));
    }
}

/// For each sample of a window, the sum of all before it along both axes, which gives any
/// rectangle's mean in constant time.
struct SummedAreaTable {
    samples: Area,
    corners: Area,
    sums: Vec<i64>,
}

impl SummedAreaTable {
    fn of(window: &Window) -> Self {
        let samples = window.area;
        let corners = Area::new(samples.low, samples.high.map(|i| i + 1));
        let mut sums = vec![0; corners.count()];
        for ([x, z], value) in samples.samples().zip(&window.values) {
            let at = |sample| sums[corners.place(sample)];
            let sum = i64::from(*value) + at([x + 1, z]) + at([x, z + 1]) - at([x, z]);
            sums[corners.place([x + 1, z + 1])] = sum;
        }
        Self {
            samples,
            corners,
            sums,
        }
    }

    fn mean(&self, area: Area) -> f64 {
        let area = area.within(self.samples);
        let ([left, near], [right, far]) = (area.low, area.high.map(|i| i + 1));
        let at = |sample| self.sums[self.corners.place(sample)];
        let sum = at([right, far]) - at([left, far]) - at([right, near]) + at([left, near]);
        sum as f64 / area.count() as f64
    }
}
