//! The Faces tool: a material for each face of a block or a solid, and how its textures lie.

mod styling;
#[cfg(test)]
mod tests;
mod toolbar;

use egui::Ui;
use glam::DVec2;
use jarvig_protocol::solid::StyleChange;
use jarvig_protocol::{AssetUuid, block};
use jarvig_view::{Ray, ViewId};

use self::styling::{Patch, Step};
use crate::framework::{
    Context, Feature, Intent, Level, PlayState, Pointer, Registry, Tool, ViewPainter,
};
use crate::scene;
use crate::theme::{self, viewport::HELD};
use crate::tools::draw::surface_along;
use crate::tools::solid::Subject;

/// In points: how far apart a fast stroke looks for faces.
const SPACING: f64 = 6.0;
/// In metres: a face that is this near to the surface under the pointer is that surface.
const SAME_SURFACE: f64 = 0.01;

pub fn register(registry: &mut Registry) {
    registry.tool(FacesTool::default());
    toolbar::register(registry);
}

#[derive(Default)]
pub struct FacesTool {
    /// What a stroke does. With no material, it only selects.
    brush: StyleChange,
    /// The faces of the last stroke.
    selected: Vec<Patch>,
    stroke: Option<Stroke>,
    /// A number that is being scrubbed, with the faces as they were before.
    scrub: Option<(Vec<Patch>, StyleChange)>,
}

struct Stroke {
    last: DVec2,
    /// Whether it paints whole blocks.
    coats: bool,
}

/// The block or solid along a ray, and the place of its face's style. The wall of a hole has none.
fn face_along(cx: &Context, ray: &Ray) -> Option<(Subject, Option<u32>)> {
    let (surface, instance) = surface_along(cx.scene(), ray)?;
    let of = Subject::of(cx, instance.record.entity)?;
    let gaps = (of.hits(ray)).map(|(face, hit)| (face, (hit.distance - surface.distance).abs()));
    let face = (gaps.filter(|it| it.1 < SAME_SURFACE)).min_by(|a, b| a.1.total_cmp(&b.1));
    let place = face.map(|(face, _)| block::style_places(&of.form)[face as usize] as u32);
    Some((of, place))
}

impl FacesTool {
    fn material(&self) -> Option<AssetUuid> {
        self.brush.material.flatten()
    }

    /// The selected faces that are within reach, as they show now.
    fn patches(&self, cx: &Context) -> impl Iterator<Item = Patch> {
        let patches = self.selected.iter().filter_map(|patch| patch.renewed(cx));
        patches.filter(|patch| patch.of.out_of_reach(cx).is_none())
    }

    /// Takes a face's material and placement as the brush, and selects it.
    fn pick_up(&mut self, cx: &Context, of: Subject, place: Option<u32>) {
        let instance = cx.scene().instance(of.entity);
        let own = instance.and_then(|it| cx.snapshot().material((*it.record.overrides.first()?)?));
        let places = place.into_iter().collect();
        let patch = Patch { of, places };
        self.brush = StyleChange {
            material: Some(patch.style().material.or(own.map(|it| it.asset))),
            ..StyleChange::placement(patch.style())
        };
        self.selected = Vec::from_iter(place.map(|_| patch));
    }

    /// Adds what is along a ray to the stroke, or says why not.
    fn touch(&mut self, cx: &Context, ray: &Ray, is_whole: bool) -> Result<(), String> {
        let (of, place) =
            face_along(cx, ray).ok_or("Only blocks and solids have faces to paint")?;
        let obstacle = match self.material() {
            Some(_) => of.obstacle(cx),
            None => of.out_of_reach(cx),
        };
        if let Some(obstacle) = obstacle {
            return Err(obstacle);
        }
        let hole = "The wall of a hole has the block's own material, which Shift paints";
        let places = match is_whole {
            true => (0..of.form.style_count() as u32).collect(),
            false => [place.ok_or(hole)?].into(),
        };
        match (self.selected.iter_mut()).find(|patch| patch.of.entity == of.entity) {
            Some(patch) if patch.of.shape == of.shape => patch.places.extend(places),
            Some(_) => {}
            None => self.selected.push(Patch { of, places }),
        }
        Ok(())
    }

    fn stroke_step(&self) -> Step {
        match (self.material(), &self.stroke) {
            (Some(material), Some(Stroke { coats: true, .. })) => {
                Step::coat(&self.selected, material, self.brush)
            }
            (Some(_), Some(_)) => Step::of(&self.selected, self.brush),
            _ => Step::default(),
        }
    }

    fn scrub_to(&mut self, cx: &mut Context, change: StyleChange) {
        let patches =
            (self.scrub.take()).map_or_else(|| self.patches(cx).collect(), |(before, _)| before);
        cx.sketch(Step::of(&patches, change).shown);
        self.scrub = Some((patches, change));
    }

    fn end_scrub(&mut self, cx: &mut Context) {
        if let Some((patches, change)) = self.scrub.take() {
            cx.sketch(Vec::new());
            Step::of(&patches, change).send(cx, "Place textures on", &patches);
        }
    }
}

impl Feature for FacesTool {
    fn update(&mut self, cx: &mut Context) {
        if self.scrub.is_some() && cx.play != PlayState::Off {
            self.cancel(cx);
        }
    }

    fn is_in_mode(&self, _: &Context) -> bool {
        !self.selected.is_empty()
    }

    fn escape(&mut self, cx: &mut Context) {
        self.cancel(cx);
    }

    fn caption(&self, cx: &Context, _: ViewId) -> Option<String> {
        let advice = match self.material() {
            Some(_) => {
                "Drag over faces to paint. Shift paints a whole block; Ctrl picks up a look."
            }
            None => "Choose a material to paint with, or drag over faces to select them.",
        };
        (cx.is_using::<Self>() && !cx.is_playing()).then(|| advice.into())
    }
}

impl Tool for FacesTool {
    fn starts_on_press(&self) -> bool {
        true
    }

    fn press(&mut self, cx: &mut Context, view: ViewId, pointer: Pointer) -> bool {
        let ray = cx.views.camera(view).projection().ray(pointer.at);
        if pointer.alt {
            return false;
        } else if pointer.ctrl {
            (face_along(cx, &ray).into_iter()).for_each(|(of, place)| self.pick_up(cx, of, place));
            return false;
        }
        if (self.material()).is_some_and(|it| scene::find_material(cx.snapshot(), it).is_none()) {
            self.brush = StyleChange::default();
        }
        // Where nothing is painted, Shift adds to the selection.
        let adds = pointer.shift && self.material().is_none();
        self.selected = if adds {
            self.patches(cx).collect()
        } else {
            Vec::new()
        };
        let (last, coats) = (pointer.at, pointer.shift && !adds);
        if let Err(cause) = self.touch(cx, &ray, coats)
            && cx.scene().first_hit(&ray).is_some()
        {
            cx.show_notice(view.into(), Level::Info, &cause);
        }
        (self.stroke, self.scrub) = (Some(Stroke { last, coats }), None);
        cx.sketch(self.stroke_step().shown);
        true
    }

    fn drag(&mut self, cx: &mut Context, view: ViewId, pointer: Pointer, _: f64) {
        let Some(stroke) = self.stroke.as_mut().filter(|it| it.last != pointer.at) else {
            return;
        };
        let (from, coats) = (
            std::mem::replace(&mut stroke.last, pointer.at),
            stroke.coats,
        );
        let view = cx.views.camera(view).projection();
        let steps = (from.distance(pointer.at) / SPACING).ceil().min(64.0);
        for step in 1..=steps as u32 {
            let ray = view.ray(from.lerp(pointer.at, f64::from(step) / steps));
            // A stroke passes over what it cannot paint.
            self.touch(cx, &ray, coats).ok();
        }
        cx.sketch(self.stroke_step().shown);
    }

    fn release(&mut self, cx: &mut Context, _: ViewId, _: Pointer) {
        cx.sketch(Vec::new());
        self.stroke_step().send(cx, "Paint", &self.selected);
        self.stroke = None;
    }

    fn cancel(&mut self, cx: &mut Context) {
        (self.selected, self.stroke, self.scrub) = (Vec::new(), None, None);
        cx.sketch(Vec::new());
    }

    fn put_away(&mut self, cx: &mut Context) {
        self.cancel(cx);
    }

    fn paint(&self, cx: &Context, painter: &ViewPainter) {
        // A tint would hide the look that is being chosen.
        let outline = |patch: &Patch, color| {
            let faces = patch
                .faces()
                .filter(|it| patch.of.faces_eye(*it, &painter.projection));
            faces.for_each(|face| patch.of.paint_face(painter, face, color, 0.0));
        };
        let hovered = (painter.pointer).and_then(|at| face_along(cx, &painter.projection.ray(at)));
        if let Some((of, place)) = hovered.filter(|(of, _)| of.out_of_reach(cx).is_none()) {
            let places = place.into_iter().collect();
            outline(&Patch { of, places }, theme::TEXT_STRONG);
        }
        self.patches(cx).for_each(|it| outline(&it, HELD));
    }

    fn buttons(&self, cx: &Context, ui: &mut Ui) -> Vec<Intent> {
        toolbar::buttons(cx, ui)
    }

    fn options(&self, cx: &Context, ui: &mut Ui) -> Vec<Intent> {
        toolbar::options(self, cx, ui)
    }
}
