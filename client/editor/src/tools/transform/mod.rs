//! The default tool: a gizmo that moves, turns and resizes the selection, and a marquee.

mod actions;
mod gizmo;
mod moving;
mod paint;
mod snapping;
#[cfg(test)]
mod tests;

use egui::Ui;
use glam::{DVec2, DVec3};
use jarvig_link::Event as LinkEvent;
use jarvig_protocol::presence::DragDelta;
use jarvig_protocol::{Answer, printable};
use jarvig_view::{Projection, ViewId};

#[cfg(test)]
pub use self::gizmo::Handle;
pub use self::gizmo::HandleShape;
use self::gizmo::{DragInput, Gizmo, HandleDrag};
pub use self::moving::Copies;
use self::moving::Unsaved;
pub use self::snapping::snap_steps;
use self::snapping::{Aim, VertexMode};
use crate::framework::{
    Context, Feature, FeatureSettings, Intent, Level, Pointer, Preview, Registry, Request,
    SceneVersion, Tool, ViewPainter, set_if_changed, stored,
};
use crate::peers::Peers;
use crate::scene::{DragTarget, GizmoMode, VertexFinder};
use crate::viewport::VIEW_HELP;

/// The inspector follows a drag of up to this many entities as it goes.
const INSPECTED_LIVE: usize = 256;

pub fn register(registry: &mut Registry) {
    registry.default_tool(TransformTool::default());
    actions::register(registry);
    registry.view_inputs.push(snapping::follow_key);
    registry.help(
        VIEW_HELP,
        &[
            ("Drag a copy away", "Alt + drag the gizmo"),
            ("Slide over surfaces", "Drag the gizmo's middle"),
            ("Snap, or do not", "Ctrl in a drag"),
            ("Pull both faces of a block", "Shift in a drag"),
        ],
    );
}

#[derive(Default)]
pub struct TransformTool {
    pub mode: GizmoMode,
    /// Whether the gizmo has the entity's axes, and not the world's.
    is_local: bool,
    pub gizmo: Option<Gizmo>,
    gesture: Option<Gesture>,
    unsaved: Unsaved,
    vertex_mode: VertexMode,
    vertices: VertexFinder,
    /// The latest shift or turn, for copies to repeat.
    pub last_move: Option<DragDelta>,
    /// Why the selection cannot be moved, and where it is.
    obstacle: Option<String>,
    blocked_at: Option<DVec3>,
    /// What the obstacle and the gizmo were made from.
    obstacle_sources: Option<(u64, u64, Option<u64>)>,
    gizmo_sources: Option<(SceneVersion, GizmoMode, [bool; 3])>,
}

enum Gesture {
    /// Between two corners.
    Marquee([DVec2; 2]),
    Drag(Box<Drag>),
}

/// The selection, held by a handle.
struct Drag {
    held: HandleDrag,
    aim: Option<Aim>,
    /// Whether copies are dragged away.
    copies: bool,
    targets: Vec<DragTarget>,
    /// The version of the selection.
    selected: u64,
    /// The version of the rows at which its targets were last seen to stand.
    rows: u64,
}

impl TransformTool {
    fn dragged(&self) -> Option<&Drag> {
        match &self.gesture {
            Some(Gesture::Drag(drag)) => Some(drag),
            _ => None,
        }
    }

    /// Ends a drag whose entities are no longer what it took hold of.
    fn check_drag(&mut self, cx: &mut Context) {
        if let Some(Gesture::Drag(drag)) = &mut self.gesture {
            let hierarchy = &cx.world.hierarchy;
            let has_changed = set_if_changed(&mut drag.rows, hierarchy.version());
            let stands = || drag.targets.iter().all(|target| target.stands(hierarchy));
            if drag.selected != cx.selection.version() || has_changed && !stands() {
                cx.views.gesture = None;
            }
        }
    }

    fn find_obstacle(&mut self, cx: &Context) {
        let (peers, roots) = (cx.get::<Peers>(), &cx.world.roots);
        // Only a colleague's drag makes rows outside the selection matter.
        let rows = (!peers.drags.is_empty()).then(|| cx.world.hierarchy.version());
        let sources = Some((roots.version, peers.drags_version, rows));
        if set_if_changed(&mut self.obstacle_sources, sources) {
            let lock = (roots.entities.iter()).find_map(|root| cx.describe_lock(*root));
            let obstacle = lock.or_else(|| peers.colleague_in_the_way(cx));
            self.obstacle = obstacle.map(|text| printable(&text).into_owned());
            self.gizmo_sources = None;
        }
    }
}

impl Feature for TransformTool {
    fn update(&mut self, cx: &mut Context) {
        self.check_drag(cx);
        self.find_obstacle(cx);
        let is_shown = cx.shows_handles() && cx.is_using::<Self>();
        let is_usable = !cx.is_viewer() && !cx.awaits_selection();
        let flags = [is_shown, is_usable, self.is_local];
        let sources = Some((cx.scene_version(), self.mode, flags));
        if set_if_changed(&mut self.gizmo_sources, sources) {
            (self.gizmo, self.blocked_at) = match (self.dragged(), &self.obstacle) {
                _ if !is_shown => (None, None),
                (Some(drag), _) => (Some(drag.held.gizmo()), None),
                (None, Some(_)) => (None, self.place_gizmo(cx).map(|gizmo| gizmo.origin)),
                (None, None) => (self.place_gizmo(cx).filter(|_| is_usable), None),
            };
        }
    }

    fn link_event(&mut self, cx: &mut Context, event: &LinkEvent) {
        match event {
            LinkEvent::LocksChanged => self.obstacle_sources = None,
            LinkEvent::DragRefused(refusal) => {
                cx.views.gesture = None;
                cx.tell(cx.views.pane(), Level::Warning, &refusal.message);
            }
            _ => {}
        }
    }

    fn answered(&mut self, cx: &mut Context, request: &Request, _: &Answer) {
        if self.unsaved.forget(request.id) {
            cx.invalidate_preview();
        }
    }

    fn preview(&mut self, cx: &Context, preview: &mut Preview) {
        for (entity, (_, pose)) in &self.unsaved.moved {
            preview.poses.push((*entity, pose.clone()));
        }
        match self.dragged() {
            Some(drag) if drag.copies => preview.drag(&drag.targets, &drag.held.delta, true),
            Some(drag) => {
                for target in &drag.targets {
                    for (target, pose) in
                        self.with_children(cx, target, target.after(&drag.held.delta))
                    {
                        if drag.targets.len() <= INSPECTED_LIVE {
                            (preview.commands).extend(target.commands(target.entity, &pose, true));
                        }
                        preview.poses.push((target.entity, pose));
                    }
                }
            }
            None => {}
        }
    }

    fn is_in_mode(&self, _: &Context) -> bool {
        self.vertex_mode != VertexMode::Off
    }

    fn escape(&mut self, _: &mut Context) {
        self.vertex_mode = VertexMode::Off;
    }

    fn caption(&self, cx: &Context, _: ViewId) -> Option<String> {
        (self.is_in_mode(cx) && !cx.is_playing()).then(|| {
            let key = cx.key_names(&[actions::VERTICES.binding()]);
            format!("Drag a vertex of the selection onto another vertex  ·  {key} or Esc ends")
        })
    }

    fn save_settings(&self, settings: &mut FeatureSettings) {
        settings.insert("tool".into(), serde_json::json!(self.mode));
        settings.insert("is_local".into(), self.is_local.into());
    }

    fn restore_settings(&mut self, settings: &FeatureSettings) {
        (self.mode, self.is_local) = (stored(settings, "tool"), stored(settings, "is_local"));
    }
}

impl Tool for TransformTool {
    fn press(&mut self, cx: &mut Context, view: ViewId, pointer: Pointer) -> bool {
        let (projection, at) = (cx.views.camera(view).projection(), pointer.at);
        let Some((held, aim)) = self.grip(cx, &projection, at) else {
            self.gesture = (!pointer.alt).then_some(Gesture::Marquee([at; 2]));
            return !pointer.alt;
        };
        match cx.link.grab(cx.world.roots.entities.clone(), pointer.alt) {
            Ok(()) => {
                self.gesture = Some(Gesture::Drag(Box::new(Drag {
                    held,
                    aim,
                    copies: pointer.alt,
                    targets: self.targets(cx, pointer.alt),
                    selected: cx.selection.version(),
                    rows: cx.world.hierarchy.version(),
                })));
            }
            Err(refusal) => cx.tell(view.into(), Level::Warning, &refusal.message),
        }
        true
    }

    fn drag(&mut self, cx: &mut Context, view: ViewId, pointer: Pointer, _: f64) {
        match &mut self.gesture {
            Some(Gesture::Marquee([_, corner])) => *corner = pointer.at,
            Some(Gesture::Drag(drag)) => {
                let before = drag.held.delta;
                let pull = DragInput {
                    at: pointer.at,
                    snap: snap_steps(cx, pointer),
                    is_mirrored: pointer.shift,
                };
                let (projection, held) = (cx.views.camera(view).projection(), &mut drag.held);
                let grid = pull.snap.map(|steps| steps.of(GizmoMode::Move));
                let aimed = (drag.aim.as_mut()).and_then(|aim| {
                    aim.follow(
                        cx,
                        &self.vertices,
                        &held.start,
                        (&projection, pointer.at),
                        grid,
                    )
                });
                match aimed {
                    Some((delta, readout)) => (held.delta, held.readout) = (delta, readout.into()),
                    None => held.pull(&projection, pull),
                }
                if drag.held.delta != before {
                    cx.link.drag(drag.held.delta);
                    cx.invalidate_preview();
                    cx.request_frame();
                }
            }
            None => {}
        }
    }

    fn release(&mut self, cx: &mut Context, view: ViewId, pointer: Pointer) {
        match self.gesture.take() {
            Some(Gesture::Marquee(area)) => {
                let projection = cx.views.camera(view).projection();
                let mut inside = cx.scene().enclosed(&projection, area);
                if cx.views.options.shows_markers {
                    inside.extend(cx.scene().marked_within(&projection, area));
                }
                cx.pick_targets(inside, pointer.pick_mode());
            }
            Some(Gesture::Drag(drag)) => {
                self.save_move(
                    cx,
                    drag.held.gizmo(),
                    &drag.targets,
                    drag.held.delta,
                    drag.copies,
                );
                // Only now, so that colleagues have the new poses before they lose the preview.
                cx.link.release();
                cx.invalidate_preview();
            }
            None => {}
        }
    }

    fn cancel(&mut self, cx: &mut Context) {
        if let Some(Gesture::Drag(_)) = self.gesture.take() {
            cx.link.release();
            cx.invalidate_preview();
        }
    }

    fn has_handle_at(&self, projection: &Projection, at: DVec2) -> bool {
        self.vertex_mode == VertexMode::Off
            && (self.gizmo).is_some_and(|gizmo| gizmo.hit(projection, at).is_some())
    }

    fn put_away(&mut self, _: &mut Context) {
        self.vertex_mode = VertexMode::Off;
    }

    fn adjust(&mut self, cx: &mut Context, larger: bool) {
        // A block's faces keep to the grid.
        let faces = self.gizmo.and_then(|gizmo| gizmo.faces);
        let mode = faces.map_or(self.mode, |_| GizmoMode::Move);
        cx.views.options.steps.shift(mode, larger);
    }

    fn paint(&self, cx: &Context, painter: &ViewPainter) {
        paint::paint(self, cx, painter);
    }

    fn buttons(&self, cx: &Context, ui: &mut Ui) -> Vec<Intent> {
        actions::buttons(cx, ui)
    }

    fn options(&self, cx: &Context, ui: &mut Ui) -> Vec<Intent> {
        actions::options(cx, ui)
    }
}
