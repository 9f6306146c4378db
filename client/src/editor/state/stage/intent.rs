//! What the user did in a view or asked of one, and what comes of it.

use glam::DVec2;
use jarvig_protocol::presence::SeatId;
use jarvig_protocol::{AssetUuid, EntityUuid};

use super::{Editor, Pointer, Stage};
use crate::editor::actions::{PlayAction, StageAction};
use crate::editor::model::stage::brush::BrushSettings;
use crate::editor::model::stage::camera::{Lens, Motion};
use crate::editor::model::stage::dropping::Hover;
use crate::editor::model::stage::options::Tool;
use crate::editor::model::stage::walker::Stride;
use crate::editor::model::stage::{DraggedAsset, ViewId};

/// What a click or a marquee does with the selection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Picking {
    Replace,
    Add,
    Toggle,
}

/// What the views tell the editor.
#[derive(Clone, Debug, PartialEq)]
pub enum StageIntent {
    /// Hides entities for this user, or shows them again.
    Hide(Vec<EntityUuid>, bool),
    /// A click in a view, on an entity or on the sky.
    Pick(ViewId, Option<EntityUuid>, Picking),
    /// The left button has begun to drag, from where it was pressed.
    Press(ViewId, Pointer),
    Drag(Pointer),
    Release(Pointer),
    /// The drag has ended without a release.
    Cancel,
    /// The left button has put the brush down.
    Dab(ViewId, Pointer),
    /// It has been held for so many seconds more.
    Pull(Pointer, f64),
    SetBrush(BrushSettings),
    Walk(Stride),
    Navigate(ViewId, Motion),
    Look(ViewId, Lens),
    Expose(ViewId, f32),
    AutoExpose(ViewId, bool),
    /// A view has this size, in points.
    Fit(ViewId, DVec2),
    SetStep(Tool, f64),
    DropAsset(ViewId, Hover),
    /// Makes an entity for a mesh in the middle of the view.
    PlaceMesh(AssetUuid),
    /// Gives a mesh or a material to the selection.
    GiveSelection(DraggedAsset),
    Visit(SeatId),
    Follow(Option<SeatId>),
}

impl StageIntent {
    pub(in crate::editor::state) fn needs_a_frame(&self) -> bool {
        !matches!(self, Self::Fit(..) | Self::Drag(_) | Self::Walk(_))
    }
}

impl Stage {
    fn is_on(&self, action: StageAction) -> Option<bool> {
        Some(match action {
            StageAction::Use(tool) => self.options.tool == tool && !self.options.sculpts,
            StageAction::Sculpt(kind) => {
                self.options.sculpts && kind.is_none_or(|it| it == self.options.brush.kind)
            }
            StageAction::ToggleLocal => self.options.is_local,
            StageAction::ToggleSnap => self.options.snaps,
            StageAction::ToggleMarkers => self.options.shows_markers,
            StageAction::ToggleGrid => self.options.shows_grid,
            StageAction::ToggleWorkLight => self.options.keeps_work_light,
            StageAction::ToggleAutoExposure => self.camera(self.view).auto_exposure,
            StageAction::Look(lens) => self.camera(self.view).lens == lens,
            _ => return None,
        })
    }
}

impl Editor {
    pub(in crate::editor::state) fn is_on_stage(&self, action: StageAction) -> Option<bool> {
        match action {
            StageAction::Run(PlayAction::Pause) => Some(self.is_paused()),
            _ => self.stage.is_on(action),
        }
    }

    pub(in crate::editor::state) fn handle_stage(&mut self, intent: StageIntent) {
        use StageIntent::*;
        match intent {
            Hide(entities, true) => self.stage.hidden.hide(&entities, &self.outliner),
            Hide(entities, false) => self.stage.hidden.show(&entities, &self.outliner),
            Pick(view, entity, picking) => {
                self.enter(view);
                self.pick(entity.into_iter().collect(), picking);
            }
            Press(view, pointer) => self.press(view, pointer),
            Drag(pointer) => self.drag(pointer),
            Release(pointer) => self.release(pointer),
            Cancel => self.cancel_gesture(),
            Dab(view, pointer) => self.begin_stroke(view, pointer),
            Pull(pointer, seconds) => self.pull_stroke(pointer, seconds),
            SetBrush(brush) => self.stage.options.brush = brush.tamed(),
            Walk(stride) => self.walk(stride),
            Navigate(view, motion) => {
                self.enter(view);
                self.steer(view).apply(motion);
            }
            // These would move the camera that a player is to come back to.
            Look(ViewId::Main, _) | Visit(_) | Follow(_) if self.stage.is_playing() => {}
            Look(view, lens) => {
                self.enter(view);
                self.steer(view).lens = lens;
            }
            Expose(view, stops) => self.enter(view).set_exposure(stops),
            AutoExpose(view, is_on) => self.enter(view).auto_exposure = is_on,
            Fit(view, size) => self.stage.cameras[view as usize].size = size,
            SetStep(tool, step) => self.stage.options.steps.set(tool, step),
            DropAsset(view, hover) => self.drop_asset(view, &hover),
            PlaceMesh(mesh) => self.place_mesh(mesh),
            GiveSelection(asset) => self.give_selection(asset),
            Visit(seat) => self.visit(seat),
            Follow(seat) => self.follow_colleague(seat),
        }
    }

    pub(super) fn pick(&mut self, mut entities: Vec<EntityUuid>, picking: Picking) {
        self.commit();
        entities.retain(|it| self.outliner.info(*it).is_some() && !self.stage.is_hidden(*it));
        let (old, new): (_, foldhash::HashSet<_>) = (&self.selection, entities.iter().collect());
        let keeps = |it: &&EntityUuid| picking != Picking::Replace && !new.contains(it);
        let joins = |it: &&EntityUuid| picking != Picking::Toggle || !old.contains(**it);
        let kept = old.entities().iter().filter(keeps);
        let all: Vec<_> = kept.chain(entities.iter().filter(joins)).copied().collect();
        self.selection.replace(all);
        self.filter_follows_selection();
        if let Some(last) = entities.pop().filter(|it| self.selection.contains(*it)) {
            self.outliner.reveal(last);
        }
    }

    pub(in crate::editor::state) fn can_run_stage(&self, action: StageAction) -> bool {
        use StageAction::*;
        let roots = &self.stage.chosen.roots;
        match action {
            Run(action) => self.can_run_play(action),
            ToggleWorkLight | ToggleAutoExposure => true,
            // The plain keys walk.
            _ if self.stage.is_in_play() => false,
            FrameSelection | Hide => !self.selection.is_empty(),
            Group | DropToSurface | Nudge(_) => !roots.is_empty(),
            Ungroup => self.stage.chosen.has_group,
            SelectParent => self.stage.chosen.has_parent,
            ShowAll => !self.stage.hidden.all().is_empty(),
            VisitNext | FollowNext => !self.seats().is_empty(),
            _ => true,
        }
    }

    fn parents(&self) -> impl Iterator<Item = EntityUuid> {
        (self.stage.chosen.roots.iter()).filter_map(|it| self.outliner.info(*it)?.parent)
    }

    pub(in crate::editor::state) fn run_stage(&mut self, action: StageAction) {
        use StageAction::*;
        let (view, options) = (self.stage.view, &mut self.stage.options);
        match action {
            Create(thing) => self.create(thing),
            Group => self.group(),
            Ungroup => self.ungroup(),
            Use(tool) => {
                (options.tool, options.shows_markers, options.sculpts) = (tool, true, false)
            }
            Sculpt(kind) => {
                (options.sculpts, options.brush.kind) = (true, kind.unwrap_or(options.brush.kind))
            }
            SmallerStep | LargerStep if options.sculpts => {
                options.brush.radius *= if action == LargerStep { 1.25 } else { 0.8 };
                options.brush = options.brush.tamed();
            }
            Run(action) => self.run_play(action),
            ToggleLocal => options.is_local ^= true,
            ToggleSnap => options.snaps ^= true,
            SmallerStep | LargerStep => {
                // A block's faces keep to the grid.
                let has_faces = self.stage.looks.gizmo.is_some_and(|it| it.faces.is_some());
                let tool = if has_faces { Tool::Move } else { options.tool };
                options.steps.shift(tool, action == LargerStep);
            }
            DropToSurface => self.drop_to_surface(),
            Nudge(way) => self.nudge(way),
            SelectParent => self.pick(self.parents().collect(), Picking::Replace),
            FrameSelection => self.frame_selection(),
            ResetCamera => self.reset_camera(),
            Look(lens) => self.steer(view).lens = lens,
            Hide => {
                self.stage
                    .hidden
                    .hide(self.selection.entities(), &self.outliner);
                self.pick(Vec::new(), Picking::Replace);
            }
            ShowAll => self.stage.hidden.show_all(),
            ToggleMarkers => options.shows_markers ^= true,
            ToggleGrid => options.shows_grid ^= true,
            ToggleWorkLight => options.keeps_work_light ^= true,
            ToggleAutoExposure => self.enter(view).auto_exposure ^= true,
            VisitNext => self.visit_next(),
            FollowNext => self.follow_next(),
        }
    }
}
