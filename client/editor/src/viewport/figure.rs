//! A person for scale, who stands beside the selection, or with none at the pointer.

use std::cell::Cell;

use egui::{Align2, Key, Shape, Stroke, vec2};
use glam::DVec3;
use jarvig_view::{Hit, Ray};

use super::size::SelectionSize;
use crate::framework::{
    Action, Context, Feature, FeatureSettings, Menu, Registry, SHIFT, SceneVersion, ViewPainter,
    stored,
};
use crate::scene::ground;
use crate::theme::{self, viewport::FIGURE};

const SHOWS_KEY: &str = "shows_figure";
/// In metres, as are all that follow.
const HEIGHT: f64 = 1.8;
const HEAD_RADIUS: f64 = 0.115;
/// How far the figure stands from a wall, or from the selection.
const CLEARANCE: f64 = 0.4;
/// Half of the trunk, an arm and a leg. Each corner is a way aside, and a height.
const LIMBS: [[[f64; 2]; 4]; 3] = [
    [[-0.01, 1.56], [0.22, 1.47], [0.16, 0.86], [-0.01, 0.86]],
    [[0.16, 1.47], [0.24, 1.47], [0.32, 0.8], [0.25, 0.79]],
    [[0.01, 0.9], [0.17, 0.9], [0.17, 0.0], [0.07, 0.0]],
];

const SHOW: Action = Action::outside_play("Figure for scale", |cx| {
    cx.with(|figure: &mut Figure, _| figure.is_shown ^= true)
})
.key(SHIFT, Key::M)
.checked(|cx| cx.get::<Figure>().is_shown);

pub fn register(registry: &mut Registry) {
    registry.feature(Figure::default());
    registry.menu(Menu::View, 410, &[SHOW]);
    (registry.view_overlays).push(|_, editor, _, painter| {
        let figure = editor.get::<Figure>();
        if figure.is_shown && editor.shows_handles() {
            figure.place(editor, painter);
            figure.feet.get().inspect(|feet| paint(painter, *feet));
        }
    });
}

#[derive(Default)]
pub struct Figure {
    is_shown: bool,
    pub feet: Cell<Option<DVec3>>,
    /// The ray, and the scene, by which it was last placed.
    placed: Cell<Option<([DVec3; 2], SceneVersion)>>,
}

impl Feature for Figure {
    fn save_settings(&self, settings: &mut FeatureSettings) {
        if self.is_shown {
            settings.insert(SHOWS_KEY.into(), true.into());
        }
    }

    fn restore_settings(&mut self, settings: &FeatureSettings) {
        self.is_shown = stored(settings, SHOWS_KEY);
    }
}

impl Figure {
    /// It stays where it is while the pointer is in no view.
    fn place(&self, cx: &Context, painter: &ViewPainter) {
        let (ray, otherwise) = match (cx.get::<SelectionSize>().bounds, painter.pointer) {
            (Some(bounds), _) if painter.view == cx.views.active => {
                let right = cx.views.camera(painter.view).orientation() * DVec3::X;
                let axis = if right.x.abs() < right.z.abs() { 2 } else { 0 };
                let mut beside = bounds.center().with_y(bounds.min.y);
                beside[axis] += (bounds.size()[axis] / 2.0 + CLEARANCE).copysign(right[axis]);
                (
                    Ray::down_from(beside + DVec3::Y * HEIGHT / 2.0),
                    Some(beside),
                )
            }
            (None, Some(pointer)) => (painter.projection.ray(pointer), None),
            _ => return,
        };
        let sources = Some(([ray.origin, ray.direction], cx.scene_version()));
        if self.placed.replace(sources) != sources {
            self.feet.set(floor(cx, &ray).or(otherwise));
        }
    }
}

/// Where a ray meets a floor or the ground, or else the floor before the wall that it meets.
fn floor(cx: &Context, ray: &Ray) -> Option<DVec3> {
    let cast = |ray: &Ray| cx.scene().first_hit(ray).or_else(|| ground(ray));
    let Hit { point, normal, .. } = cast(ray)?;
    let before = point + normal * CLEARANCE;
    Some(match normal.y > 0.5 {
        true => point,
        false => cast(&Ray::down_from(before)).map_or(before, |hit| hit.point),
    })
}

/// Upright, and turned to the eye.
fn paint(painter: &ViewPainter, feet: DVec3) {
    let view = &painter.projection;
    let right = DVec3::Y.cross(view.toward_eye(feet));
    let right = if right.length() > 1e-3 {
        right.normalize()
    } else {
        DVec3::X
    };
    let in_world = |[aside, up]: [f64; 2]| feet + right * aside + DVec3::Y * up;
    let place = |point| Some(painter.place(view.place(in_world(point))?));
    let head = [0.0, HEIGHT - HEAD_RADIUS];
    let (Some(center), Some(_)) = (place(head), place([0.0; 2])) else {
        return;
    };
    let radius = (HEAD_RADIUS / view.metres_per_point(in_world(head))) as f32;
    for (fill, edge) in [
        (theme::SHADOW, Stroke::new(2.5, theme::SHADOW)),
        (FIGURE, Stroke::NONE),
    ] {
        for (limb, side) in LIMBS.iter().flat_map(|limb| [(limb, 1.0), (limb, -1.0)]) {
            let corners = limb
                .iter()
                .filter_map(|[aside, up]| place([aside * side, *up]));
            painter
                .painter
                .add(Shape::convex_polygon(corners.collect(), fill, edge));
        }
        painter.painter.circle(center, radius, fill, edge);
    }
    // From afar, the label would be all that shows.
    if radius > 2.0 && view.point(in_world(head)).is_some() {
        let above = center - vec2(0.0, radius + 2.0 * theme::GAP);
        painter.tag(above, Align2::CENTER_BOTTOM, &format!("{HEIGHT} m"));
    }
}
