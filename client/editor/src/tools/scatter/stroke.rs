//! A stroke of the scatter brush: where it places things, and which it erases.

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

pub struct Stroke {
    settings: Settings,
    random: fastrand::Rng,
    /// Whether each instance that the brush has come near is a surface.
    known: HashMap<RenderInstanceId, bool>,
    /// The scattered entities that it has come near, and where they stand.
    pub found: HashMap<EntityUuid, DVec3>,
    crowd: Crowd,
    taken: HashSet<Plot>,
    /// Where it last dabbed, and whether it has tried all places there.
    last: Option<(DVec3, bool)>,
}

impl Stroke {
    pub fn new(settings: Settings, seed: u64) -> Self {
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
            last: None,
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

    /// The way from its last dab to this one.
    fn sweep(&mut self, to: DVec3) -> ([DVec3; 2], Aabb) {
        let radius = self.settings.radius;
        // Over an edge, the pointer jumps to what lies far behind.
        let from = self
            .last
            .map(|(at, _)| at)
            .filter(|at| at.distance(to) < 8.0 * radius)
            .unwrap_or(to);
        self.last = Some((to, true));
        (
            [from, to],
            Aabb {
                min: from.min(to) - radius,
                max: from.max(to) + radius,
            },
        )
    }

    /// The scattered entities that are under the brush on its way to a point.
    pub fn erase(&mut self, scene: Scene<'_>, to: DVec3) -> Vec<EntityUuid> {
        let (way, around) = self.sweep(to);
        self.surfaces(scene, |bounds| bounds.meets(&around));
        let radius = self.settings.radius;
        let under = self
            .found
            .extract_if(|_, at| nearest_on(way, *at).distance(*at) <= radius);
        under.map(|(entity, _)| entity).collect()
    }

    /// Whether a brush that is held still would place more.
    pub fn has_more(&self) -> bool {
        self.last.is_some_and(|(_, is_done)| !is_done)
    }

    /// The surfaces' points at which the brush places something on its way to `to`.
    pub fn paint(&mut self, scene: Scene<'_>, to: &Hit) -> Vec<Hit> {
        if self.last == Some((to.point, true)) {
            return Vec::new();
        }
        let (way, around) = self.sweep(to.point);
        let surfaces = self.surfaces(scene, |bounds| bounds.meets(&around));
        let axis = if to.normal.y.abs() > 0.3 {
            1
        } else {
            to.normal.abs().max_position()
        };
        let (outward, radius, pitch) = (
            DVec3::AXES[axis] * to.normal[axis].signum(),
            self.settings.radius,
            self.pitch(),
        );
        let [(_, low), (_, high)] = [around.min, around.max].map(|at| self.plot(axis, at));
        let (mut hits, mut tries) = (Vec::new(), 0);
        for plot in (low[0]..=high[0]).flat_map(|u| (low[1]..=high[1]).map(move |v| (axis, [u, v])))
        {
            let mut at = to.point;
            for next in [1, 2] {
                at[(axis + next) % 3] = (plot.1[next - 1] as f64 + self.random.f64()) * pitch;
            }
            let centre = nearest_on(way, at);
            at[axis] = centre[axis];
            if at.distance_squared(centre) > radius * radius || self.taken.contains(&plot) {
                continue;
            } else if tries == TRIES {
                self.last = Some((way[0].lerp(way[1], 0.5), false));
                break;
            }
            tries += 1;
            self.taken.insert(plot);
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
        hits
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

fn nearest_on([from, to]: [DVec3; 2], point: DVec3) -> DVec3 {
    from.lerp(
        to,
        ((point - from).dot(to - from) / from.distance_squared(to).max(1e-12)).clamp(0.0, 1.0),
    )
}
