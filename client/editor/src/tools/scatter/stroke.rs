//! A stroke of the scatter brush: where it places things, and which it erases.

use std::collections::VecDeque;
use std::f64::consts::TAU;

use foldhash::{HashMap, HashSet};
use glam::{DQuat, DVec3, I64Vec3};
use jarvig_protocol::components::{Tags, Transform};
use jarvig_protocol::snapshot::RenderInstance;
use jarvig_protocol::{Aabb, EntityUuid, RenderInstanceId};
use jarvig_view::{Hit, Ray};

use super::settings::Settings;
use crate::scene::Scene;

/// What marks the group that a stroke makes. Its children are what the brush erases, and never paints on.
pub const TAG: &str = "scatter";
/// The most that one stroke places.
pub const MOST: usize = 50_000;
/// The most places that are tried in one frame. The rest of a large brush fills in over the next.
const TRIES: usize = 400;
/// Likewise, the most plots that are looked at.
const VISITS: usize = 20_000;
/// In radii: a pointer that goes this much further away at once has gone over an edge.
const LEAP: f64 = 8.0;
/// The most dabs that one move of the pointer is divided into.
const DABS: f64 = 256.0;

/// The scattered entity that an entity is, or is part of.
pub fn scattered(scene: Scene<'_>, entity: EntityUuid) -> Option<EntityUuid> {
    let is_group = |frame| {
        scene
            .snapshot
            .data::<Tags>(frame)
            .is_some_and(|it| it.tags.0.iter().any(|tag| tag == TAG))
    };
    let lineage = || scene.hierarchy.lineage(entity);
    let mut pairs = lineage().zip(lineage().skip(1));
    pairs
        .find(|(_, parent)| is_group(parent.frame))
        .map(|(row, _)| row.uuid)
}

/// Points, by the cubes that they are in.
struct Crowd {
    width: f64,
    cells: HashMap<I64Vec3, Vec<DVec3>>,
}

impl Crowd {
    fn cell(&self, at: DVec3) -> I64Vec3 {
        (at / self.width).floor().as_i64vec3()
    }

    fn add(&mut self, at: DVec3) {
        self.cells.entry(self.cell(at)).or_default().push(at);
    }

    /// `distance` is at most half of its width.
    fn has_any_within(&self, distance: f64, at: DVec3) -> bool {
        let corners = Aabb {
            min: at - distance,
            max: at + distance,
        }
        .corners();
        let cells = corners
            .into_iter()
            .filter_map(|corner| self.cells.get(&self.cell(corner)));
        cells.flatten().any(|other| other.distance(at) < distance)
    }
}

/// A square of a grid across one axis, which holds one entity at most.
type Plot = (usize, [i64; 2]);

/// A short part of the brush's way.
#[derive(Clone, Copy)]
struct Dab {
    from: DVec3,
    to: Hit,
    /// How many of its plots have been looked at.
    visited: i64,
}

impl Dab {
    fn nearest(&self, point: DVec3) -> DVec3 {
        let way = self.to.point - self.from;
        let share = (point - self.from).dot(way) / way.length_squared().max(1e-12);
        self.from + way * share.clamp(0.0, 1.0)
    }

    fn bounds(&self, radius: f64) -> Aabb {
        Aabb {
            min: self.from.min(self.to.point) - radius,
            max: self.from.max(self.to.point) + radius,
        }
    }
}

pub struct Stroke {
    settings: Settings,
    random: fastrand::Rng,
    /// Whether each instance that the brush has come near is a surface.
    known: HashMap<RenderInstanceId, bool>,
    /// The scattered entities that it has come near, and where they stand.
    pub found: HashMap<EntityUuid, DVec3>,
    crowd: Crowd,
    taken: HashSet<Plot>,
    /// What earlier strokes have erased, though the server has yet to say so.
    gone: HashSet<EntityUuid>,
    last: Option<Hit>,
    /// Those that it has yet to finish, oldest first.
    dabs: VecDeque<Dab>,
}

impl Stroke {
    pub fn new(settings: Settings, seed: u64, gone: HashSet<EntityUuid>) -> Self {
        Self {
            settings,
            random: fastrand::Rng::with_seed(seed),
            known: HashMap::default(),
            found: HashMap::default(),
            crowd: Crowd {
                width: 2.0 * settings.spacing.max(0.01),
                cells: HashMap::default(),
            },
            taken: HashSet::default(),
            gone,
            last: None,
            dabs: VecDeque::new(),
        }
    }

    fn pitch(&self) -> f64 {
        (100.0 / self.settings.density).sqrt()
    }

    fn plot(&self, axis: usize, at: DVec3) -> Plot {
        let across = |next: usize| (at[(axis + next) % 3] / self.pitch()).floor() as i64;
        (axis, [across(1), across(2)])
    }

    /// The surfaces among the instances whose boxes pass a test, each with its box.
    fn surfaces<'a>(
        &mut self,
        scene: Scene<'a>,
        passes: impl Fn(&Aabb) -> bool,
    ) -> Vec<(RenderInstance<'a>, Aabb)> {
        let is_surface = |instance: &RenderInstance<'_>| {
            if let Some(known) = self.known.get(&instance.id) {
                return *known;
            }
            // What a gesture shows has no row.
            let entity =
                Some(instance.record.entity).filter(|entity| scene.hierarchy.contains(*entity));
            let item = entity.and_then(|entity| scattered(scene, entity));
            if let Some(item) = item {
                let at = scene.frame(Some(item)).translation;
                if self.found.insert(item, at).is_none() {
                    self.crowd.add(at);
                    self.taken.extend([0, 1, 2].map(|axis| self.plot(axis, at)));
                }
            }
            *self
                .known
                .entry(instance.id)
                .or_insert(entity.is_some() && item.is_none())
        };
        let near = scene.near(&passes).filter(is_surface);
        near.map(|instance| (instance, scene.extent(&instance)))
            .filter(|(_, bounds)| passes(bounds))
            .collect()
    }

    /// Where a ray meets a surface, or else the ground, through all that is scattered.
    pub fn aim(&mut self, scene: Scene<'_>, ray: &Ray) -> Option<Hit> {
        let surfaces = self.surfaces(scene, |bounds| ray.meets_box(bounds));
        scene
            .cast(ray, surfaces.into_iter().map(|(instance, _)| instance))
            .or_else(|| crate::scene::ground(ray))
    }

    /// Adds the way from where the brush last was.
    pub fn move_to(&mut self, to: &Hit) {
        let (last, radius) = (self.last.replace(*to), self.settings.radius);
        if last.is_some_and(|last| last.point == to.point) {
            return;
        }
        let last = last.filter(|last| (last.distance - to.distance).abs() < LEAP * radius);
        let from = last.map_or(to.point, |last| last.point);
        let count = (from.distance(to.point) / (2.0 * radius))
            .ceil()
            .clamp(1.0, DABS);
        let at = |step: u32| to.point + (from - to.point) * (1.0 - f64::from(step) / count);
        self.dabs.extend((0..count as u32).map(|step| Dab {
            from: at(step),
            to: Hit {
                point: at(step + 1),
                ..*to
            },
            visited: 0,
        }));
    }

    /// The scattered entities that are under the brush on its way to a point.
    pub fn erase(&mut self, scene: Scene<'_>, to: &Hit) -> Vec<EntityUuid> {
        self.move_to(to);
        let (radius, mut erased) = (self.settings.radius, Vec::new());
        while let Some(dab) = self.dabs.pop_front() {
            self.surfaces(scene, |bounds| bounds.meets(&dab.bounds(radius)));
            let under = (self.found).extract_if(|_, at| dab.nearest(*at).distance(*at) <= radius);
            erased.extend(
                under
                    .map(|(entity, _)| entity)
                    .filter(|entity| self.gone.insert(*entity)),
            );
        }
        erased
    }

    /// Whether a brush that is held still would place more.
    pub fn has_more(&self) -> bool {
        !self.dabs.is_empty()
    }

    /// The next of the surfaces' points at which the brush places something.
    pub fn paint(&mut self, scene: Scene<'_>) -> Vec<Hit> {
        let (mut hits, mut left) = (Vec::new(), [TRIES, VISITS]);
        while let Some(dab) = self.dabs.pop_front() {
            if let Some(rest) = self.fill(scene, dab, &mut left, &mut hits) {
                self.dabs.push_front(rest);
                break;
            }
        }
        hits
    }

    /// Gives back what is left of a dab when the tries or the visits have run out.
    fn fill(
        &mut self,
        scene: Scene<'_>,
        dab: Dab,
        [tries, visits]: &mut [usize; 2],
        hits: &mut Vec<Hit>,
    ) -> Option<Dab> {
        let (to, radius, pitch) = (&dab.to, self.settings.radius, self.pitch());
        let around = dab.bounds(radius);
        let surfaces = self.surfaces(scene, |bounds| bounds.meets(&around));
        let axis = match to.normal.y.abs() > 0.3 {
            true => 1,
            false => to.normal.abs().max_position(),
        };
        let outward = DVec3::AXES[axis] * to.normal[axis].signum();
        let [(_, low), (_, high)] = [around.min, around.max].map(|at| self.plot(axis, at));
        let [rows, columns] = [0, 1].map(|side| high[side] - low[side] + 1);
        for visited in dab.visited..rows.saturating_mul(columns) {
            if *tries == 0 || *visits == 0 {
                return Some(Dab { visited, ..dab });
            }
            *visits -= 1;
            let plot = (
                axis,
                [low[0] + visited / columns, low[1] + visited % columns],
            );
            let mut at = to.point;
            for next in [1, 2] {
                at[(axis + next) % 3] = (plot.1[next - 1] as f64 + self.random.f64()) * pitch;
            }
            let centre = dab.nearest(at);
            at[axis] = centre[axis];
            if at.distance_squared(centre) > radius * radius || !self.taken.insert(plot) {
                continue;
            }
            *tries -= 1;
            // From the open side of the surface, but from no further than a roof might be.
            let hit = [0.5_f64.min(radius), radius].into_iter().find_map(|lift| {
                let ray = Ray {
                    origin: at + outward * lift,
                    direction: -outward,
                };
                let near = surfaces.iter().filter(|(_, bounds)| ray.meets_box(bounds));
                let hit = scene.cast(&ray, near.map(|(instance, _)| *instance));
                hit.filter(|hit| hit.distance <= lift + radius)
            });
            let on_the_grid = || {
                (axis == 1 && to.point.y == 0.0 && surfaces.is_empty())
                    .then_some(Hit { point: at, ..*to })
            };
            let Some(hit) = hit.or_else(on_the_grid) else {
                continue;
            };
            let slope = hit.normal.y.clamp(-1.0, 1.0).acos().to_degrees();
            if slope <= self.settings.slope + 1e-6
                && !self.crowd.has_any_within(self.settings.spacing, hit.point)
            {
                self.crowd.add(hit.point);
                hits.push(hit);
            }
        }
        None
    }

    /// One of so many assets.
    pub fn choose(&mut self, count: usize) -> usize {
        self.random.usize(..count)
    }

    /// The pose of something that stands on a surface, with its foot this far below its origin.
    pub fn pose(&mut self, on: &Hit, foot: f64) -> Transform {
        let Settings {
            scale: [least, most],
            turns,
            leans,
            ..
        } = self.settings;
        let scale = least + (most - least) * self.random.f64();
        let up = if leans { on.normal } else { DVec3::Y };
        let turn = DQuat::from_rotation_y(TAU * self.random.f64() * f64::from(turns));
        let millimetres = |value: f64| (value * 1e3).round() / 1e3 + 0.0;
        Transform {
            position: (on.point + up * foot * scale).map(millimetres).into(),
            rotation: (DQuat::from_rotation_arc(DVec3::Y, up) * turn).to_array(),
            scale: [millimetres(scale); 3],
        }
    }
}
