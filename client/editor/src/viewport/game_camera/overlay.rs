//! The preview of the selected camera, and the mask around the picture of one that is looked through.

use egui::{Align2, Id, Image, Rect, StrokeKind, Ui, vec2};
use glam::DVec2;
use jarvig_protocol::EntityUuid;
use jarvig_view::{GameCamera, ViewId};

use super::{FLY, LOOK_THROUGH, camera_of, looked_through, selected_camera};
use crate::framework::{Context, Editor, Intent, ViewPainter, ViewRenderer, controls};
use crate::theme::viewport::{CAMERA, CAMERA_PREVIEW};
use crate::{theme, widgets};

pub fn show(ui: &Ui, editor: &mut Editor, renderer: &mut dyn ViewRenderer, view: &ViewPainter) {
    let through = looked_through(editor, view.view);
    if let Some(camera) = through.and_then(|entity| camera_of(editor, entity)) {
        mask(view, &camera);
    }
    let has_room = (view.rect.size() - 1.5 * CAMERA_PREVIEW).min_elem() > 0.0;
    let is_shown = view.view == ViewId::Main && has_room && editor.shows_handles();
    if let Some(entity) =
        selected_camera(editor).filter(|entity| is_shown && through != Some(*entity))
    {
        let mut intents = Vec::new();
        let corner = (view.rect, Align2::RIGHT_BOTTOM);
        widgets::card(
            ui,
            Id::unique("camera preview"),
            corner,
            theme::BORDER,
            |ui| {
                ui.set_width(CAMERA_PREVIEW.x);
                intents = preview(ui, editor, renderer, entity);
            },
        );
        editor.apply(intents);
    }
}

fn mask(view: &ViewPainter, camera: &GameCamera) {
    let size = camera.frame_within(view.projection.size).as_vec2();
    let frame = Rect::from_center_size(view.rect.center(), vec2(size.x, size.y));
    let margin = (view.rect.size() - frame.size()).max_elem() / 2.0;
    (view.painter).rect_stroke(frame, 0, (margin, theme::SCRIM), StrokeKind::Outside);
    (view.painter).rect_stroke(frame, 0, (1.5, CAMERA), StrokeKind::Inside);
}

fn preview(
    ui: &mut Ui,
    cx: &Context,
    renderer: &mut dyn ViewRenderer,
    entity: EntityUuid,
) -> Vec<Intent> {
    let name = cx.describe(&[entity]);
    let intents = widgets::heading(ui, &name, |ui| {
        let buttons = [("Fly", FLY), ("Look through", LOOK_THROUGH)].into_iter();
        (buttons.filter_map(|(text, action)| controls::header_button(ui, cx, text, action)))
            .collect()
    });
    let Some(subject) = camera_of(cx, entity) else {
        return intents;
    };
    let (aspect, scale) = (subject.aspect() as f32, ui.pixels_per_point());
    let size = CAMERA_PREVIEW.min(vec2(CAMERA_PREVIEW.y * aspect, CAMERA_PREVIEW.x / aspect));
    let pixels = (size * scale).round().max(vec2(1.0, 1.0));
    let mut own = cx.views.cameras[ViewId::Main as usize];
    own.mount(&subject.camera(DVec2::new(pixels.x.into(), pixels.y.into())));
    match renderer.camera_preview(&own.camera(), [pixels.x as u32, pixels.y as u32]) {
        Ok(texture) => {
            let picture =
                Image::new((texture, pixels / scale)).alt_text(format!("Preview of {name}"));
            ui.vertical_centered(|ui| ui.add(picture));
        }
        Err(error) => drop(ui.label(widgets::small(error.to_string()))),
    }
    intents
}
