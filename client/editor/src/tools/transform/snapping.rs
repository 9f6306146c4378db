//! Dragging the selection over surfaces, and from a vertex to a vertex.

use egui::{KeyboardShortcut, Response};
use glam::{DQuat, DVec2, DVec3};
use jarvig_protocol::EntityUuid;
use jarvig_protocol::presence::DragDelta;
use jarvig_view::{Projection, ViewId};

use super::TransformTool;
use super::actions::VERTICES;
use super::gizmo::{Gizmo, Handle, HandleDrag};
use crate::framework::{Context, Editor, Intent, Pointer};
use crate::scene::{Body, GizmoMode, Steps, VertexFinder, clean, ground};

/// What a gesture keeps to. Ctrl does the opposite of the setting.
pub fn snap_steps(cx: &Context, pointer: Pointer) -> Option<Steps> {
    let options = &cx.views.options;
    (options.snaps != pointer.ctrl).then_some(options.steps)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum VertexMode {
    #[default]
    Off,
    /// Its key is still down. If it has been used meanwhile, it ends with that.
    Held {
        is_used: bool,
    },
    On,
}

/// Tells a tap of the key from holding it for a drag.
pub fn follow_key(canvas: &Response, editor: &mut Editor, _: ViewId) {
    let is_down =
        |key: &KeyboardShortcut| canvas.ctx.input(|input| input.key_down(key.logical_key));
    if let VertexMode::Held { is_used } = editor.get::<TransformTool>().vertex_mode
        && editor.views.gesture.is_none()
        && !(VERTICES.binding().keys(&editor.preferences).iter()).any(is_down)
    {
        let mode = if is_used {
            VertexMode::Off
        } else {
            VertexMode::On
        };
        editor.apply([
            Intent::with(move |tool: &mut TransformTool, _| tool.vertex_mode = mode)
                .keeping_drafts(),
        ]);
    }
}

/// What a drag looks for under the pointer.
#[derive(Clone, Copy, Debug)]
pub enum Aim {
    /// With the box around the selection as it was.
    Surface(Body),
    /// With the one that it has found.
    Vertex(Option<DVec3>),
}

fn is_selected(cx: &Context, entity: EntityUuid) -> bool {
    (cx.scene().lineage(entity)).any(|above| cx.selection.contains(above))
}

impl TransformTool {
    /// The vertex of the selection that a press here would take hold of.
    pub(super) fn vertex_at(&self, cx: &Context, view: &Projection, at: DVec2) -> Option<DVec3> {
        self.gizmo.filter(|_| self.vertex_mode != VertexMode::Off)?;
        (self.vertices).nearest(cx.scene(), view, at, |entity| is_selected(cx, entity))
    }

    /// What a press takes hold of.
    pub(super) fn grip(
        &mut self,
        cx: &Context,
        view: &Projection,
        at: DVec2,
    ) -> Option<(HandleDrag, Option<Aim>)> {
        let gizmo = self.gizmo?;
        if self.vertex_mode == VertexMode::Off {
            let handle = gizmo.hit(view, at)?;
            let slides = (gizmo.mode, handle) == (GizmoMode::Move, Handle::Center);
            let body = slides
                .then(|| cx.scene().body_of(&cx.world.roots.entities))
                .flatten();
            return Some((
                HandleDrag::new(gizmo, handle, view, at)?,
                body.map(Aim::Surface),
            ));
        }
        let gizmo = Gizmo {
            mode: GizmoMode::Move,
            origin: self.vertex_at(cx, view, at)?,
            axes: DQuat::IDENTITY,
            faces: None,
            anchor: None,
        };
        if let VertexMode::Held { is_used } = &mut self.vertex_mode {
            *is_used = true;
        }
        Some((
            HandleDrag::new(gizmo, Handle::Center, view, at)?,
            Some(Aim::Vertex(None)),
        ))
    }
}

impl Aim {
    /// The move to what is under the pointer, if anything is, and its name.
    pub fn follow(
        &mut self,
        cx: &Context,
        vertices: &VertexFinder,
        start: &Gizmo,
        (view, at): (&Projection, DVec2),
        grid: Option<f64>,
    ) -> Option<(DragDelta, &'static str)> {
        let (scene, is_other) = (cx.scene(), |entity| !is_selected(cx, entity));
        match self {
            Self::Vertex(found) => {
                *found = vertices.nearest(scene, view, at, is_other);
                Some((
                    start.shift(((*found)? - start.origin).map(clean)),
                    "To the vertex",
                ))
            }
            Self::Surface(body) => {
                let ray = view.ray(at);
                let near = scene.near(|bounds| ray.meets_box(bounds));
                let others = near.filter(|part| {
                    ray.meets_box(&scene.extent(part)) && is_other(part.record.entity)
                });
                let hit = scene.broad_face(&ray, others).or_else(|| ground(&ray))?;
                let turned = match cx.views.options.turns_to_surface {
                    true => body.turned_to(hit.normal),
                    false => *body,
                };
                let anchor = start
                    .anchor
                    .map_or(DVec3::ZERO, |arm| start.origin + arm - body.pivot);
                let seated = turned.seated(&hit, body.rotation.inverse() * anchor, grid);
                let turn = Some(seated.rotation * body.rotation.inverse())
                    .filter(|turn| turn.xyz().length() > 1e-9);
                let delta = DragDelta {
                    pivot: body.pivot.into(),
                    rotation: turn.unwrap_or(DQuat::IDENTITY).normalize().to_array(),
                    ..start.shift(seated.pivot - body.pivot)
                };
                Some((delta, "On the surface"))
            }
        }
    }
}
