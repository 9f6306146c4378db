//! The views' cameras, the tool in use, and what the views show besides the saved world.

use glam::DAffine3;
use jarvig_protocol::presence::DragDelta;
use jarvig_protocol::snapshot::ChangeCursor;
use jarvig_protocol::terrain::Heightfield;
use jarvig_protocol::{Command, EntityUuid, RenderInstanceId};
use jarvig_render::{Prop, Shading};
use jarvig_view::{EditorCamera, ViewId};

use super::context::{Context, PlayState};
use super::feature::{Tool, set_if_changed};
use super::layout::Pane;
use super::registry::Registered;
use crate::scene::{DragTarget, Options, Pose, spare_children};

/// The most entities that are looked at for all copies.
const COPIED: usize = 20_000;

pub struct Views {
    pub options: Options,
    pub cameras: [EditorCamera; ViewId::COUNT],
    /// The one that keys act on.
    pub active: ViewId,
    /// Until the user acts or the world changes, the cameras frame the world as its meshes come in.
    pub frames_world: bool,
    /// How often the user has moved each camera.
    pub steered: [u64; ViewId::COUNT],
    /// What the main view shows in place of its own camera.
    pub pawn_camera: Option<EditorCamera>,
    /// Likewise for a view that looks through a game's camera.
    pub game_camera: Option<(ViewId, EditorCamera)>,
    /// The view in which a tool has the left button. To clear it cancels the gesture.
    pub gesture: Option<ViewId>,
    pub shading: Shading,
    /// The height above which nothing shows.
    pub section: Option<f64>,
    pub extras: RenderExtras,
    pub sketch: Sketch,
    /// The index of the tool in use, and of the one that has the gesture.
    pub(super) tool: usize,
    pub(super) gesture_tool: Option<usize>,
    /// The tool that was last in use and has not been put away.
    held_tool: usize,
    /// The version of the hidden entities that the preview was made with. `None` if it is stale.
    previewed: Option<u64>,
    preview_version: u64,
}

/// What the gesture that is under way would send if it ended now. New entities, and new forms of blocks
/// and solids, show here and for colleagues. Strokes on terrains show for colleagues.
#[derive(Default)]
pub struct Sketch {
    /// A tool may add to them.
    pub commands: Vec<Command>,
    /// Rises whenever they are replaced.
    pub version: u64,
}

/// What the renderer draws besides the snapshot.
#[derive(Debug, Default)]
pub struct RenderExtras {
    pub outlines: Vec<RenderInstanceId>,
    /// What each colleague has selected.
    pub peer_outlines: Vec<(String, Vec<RenderInstanceId>)>,
    /// Instances to draw again at these poses.
    pub copies: Vec<(RenderInstanceId, DAffine3)>,
    /// Triggers' volumes and custom types' models, each with its entity.
    pub props: Vec<(EntityUuid, Prop)>,
    /// While the views show what is solid: the entities whose meshes are not, and the colliders.
    pub collision: Option<(Vec<EntityUuid>, Vec<Prop>)>,
    /// If there are any, all other instances are dimmed.
    pub undimmed: Option<Vec<RenderInstanceId>>,
    /// Whoever changes one of the above raises it.
    pub version: u64,
    /// With their players' names.
    pub pawns: Vec<(DAffine3, String)>,
}

/// What is shown in place of the saved world. Of two for one entity, the later counts.
#[derive(Default)]
pub struct Preview {
    pub poses: Vec<(EntityUuid, Pose)>,
    /// Copies that do not exist yet, each with its original.
    pub copies: Vec<(EntityUuid, Pose)>,
    pub terrains: Vec<(EntityUuid, Heightfield)>,
    /// What the gesture that is under way would send, for the inspector.
    pub commands: Vec<Command>,
}

impl Preview {
    /// Adds where a drag takes entities, or their copies.
    pub fn drag(&mut self, targets: &[DragTarget], delta: &DragDelta, copies: bool) {
        let poses = match copies {
            true => &mut self.copies,
            false => &mut self.poses,
        };
        poses.extend((targets.iter()).map(|target| (target.entity, target.after(delta))));
    }
}

/// Differs whenever the scene, its preview or the selection does.
pub type SceneVersion = (ChangeCursor, [u64; 4]);

impl Views {
    pub(super) fn new(tool: usize) -> Self {
        Self {
            options: Options::default(),
            cameras: ViewId::ALL.map(EditorCamera::home),
            active: ViewId::Main,
            frames_world: true,
            steered: [0; ViewId::COUNT],
            pawn_camera: None,
            game_camera: None,
            gesture: None,
            shading: Shading::Lit,
            section: None,
            extras: RenderExtras::default(),
            sketch: Sketch::default(),
            tool,
            gesture_tool: None,
            held_tool: tool,
            previewed: None,
            preview_version: 0,
        }
    }

    /// What a view is drawn from.
    pub fn camera(&self, view: ViewId) -> &EditorCamera {
        let pawn = self.pawn_camera.as_ref().filter(|_| view == ViewId::Main);
        let game = self.game_camera.as_ref().filter(|(own, _)| *own == view);
        (pawn.or(game.map(|(_, camera)| camera))).unwrap_or(&self.cameras[view as usize])
    }

    /// A camera that the user is about to move.
    pub fn steer(&mut self, view: ViewId) -> &mut EditorCamera {
        self.steered[view as usize] += 1;
        self.frames_world = false;
        &mut self.cameras[view as usize]
    }

    /// The active view's panel, where the answer to a tool's work shows.
    pub fn pane(&self) -> Pane {
        self.active.into()
    }
}

impl Context {
    /// Makes a view the one that keys act on.
    pub fn enter_view(&mut self, view: ViewId) -> &mut EditorCamera {
        (self.pane, self.views.active) = (view.into(), view);
        self.views.frames_world = false;
        &mut self.views.cameras[view as usize]
    }

    /// Replaces the [`Sketch`]. A tool empties it when its gesture ends.
    pub fn sketch(&mut self, commands: Vec<Command>) {
        if set_if_changed(&mut self.views.sketch.commands, commands) {
            self.views.sketch.version += 1;
            self.request_frame();
        }
    }

    pub fn frame_selection(&mut self) {
        let roots = self.scene().topmost(&self.selection);
        let bounds = self.scene().bounds_of_trees(&roots);
        if let Some(bounds) = bounds.filter(|_| self.play == PlayState::Off) {
            self.views.steer(self.views.active).frame(bounds);
        }
    }

    /// Whether handles, markers and colleagues show. They are in the authored world, which a player
    /// is not in.
    pub fn shows_handles(&self) -> bool {
        self.views.options.shows_markers && !self.is_playing()
    }

    pub fn use_tool<T: Tool>(&mut self) {
        self.views.tool = self.index_of::<T>();
    }

    pub fn is_using<T: Tool>(&self) -> bool {
        self.views.tool == self.index_of::<T>()
    }

    pub fn is_using_default_tool(&self) -> bool {
        self.views.tool == self.registry.default_tool
    }

    /// Every tool, with whether it is the one in use.
    pub fn tools(&self) -> impl Iterator<Item = (&dyn Tool, bool)> {
        self.registered().filter_map(|(index, state)| match state {
            Registered::Tool(tool) => Some((&**tool, index == self.views.tool)),
            Registered::Feature(_) => None,
        })
    }

    /// The tool in use, unless it is running.
    pub fn tool(&self) -> Option<&dyn Tool> {
        self.tools()
            .find_map(|(tool, is_in_use)| is_in_use.then_some(tool))
    }

    /// Has the tool in use take a larger or a smaller step.
    pub fn adjust_tool(&mut self, larger: bool) {
        self.with_tool(self.views.tool, |tool, cx| tool.adjust(cx, larger));
    }

    pub(super) fn with_tool<R>(
        &mut self,
        index: usize,
        work: impl FnOnce(&mut dyn Tool, &mut Self) -> R,
    ) -> Option<R> {
        self.with_index(index, |state, cx| match state {
            Registered::Tool(tool) => Some(work(&mut **tool, cx)),
            Registered::Feature(_) => None,
        })?
    }

    /// Tells a tool that its gesture has been cancelled, and that another has taken its place.
    pub(super) fn follow_tool(&mut self) {
        let has_ended = self.views.gesture.is_none();
        if let Some(index) = self.views.gesture_tool.take_if(|_| has_ended) {
            self.with_tool(index, |tool, cx| tool.cancel(cx));
        }
        let held = self.views.held_tool;
        if has_ended && set_if_changed(&mut self.views.held_tool, self.views.tool) {
            self.with_tool(held, |tool, cx| tool.put_away(cx));
        }
    }

    /// Whether Escape has something to end before it deselects.
    pub fn can_escape(&self) -> bool {
        self.views.gesture.is_some()
            || !self.is_using_default_tool()
            || self.features().any(|feature| feature.is_in_mode(self))
    }

    pub fn scene_version(&self) -> SceneVersion {
        let world = &self.world;
        let versions = [
            world.hierarchy.version(),
            world.roots.version,
            world.index.shapes_version(),
            self.views.preview_version,
        ];
        (self.snapshot().cursor(), versions)
    }

    /// Has every feature asked again for its [preview](Feature::preview).
    pub fn invalidate_preview(&mut self) {
        self.views.previewed = None;
    }

    pub(super) fn is_preview_stale(&self) -> bool {
        self.views.previewed != Some(self.world.hidden.version())
    }

    pub(super) fn refresh_preview(&mut self) {
        let mut preview = Preview::default();
        self.each_feature(|feature, cx| feature.preview(cx, &mut preview));
        spare_children(self.scene(), &mut preview.poses);
        let poses = preview.poses.iter();
        let poses = poses.filter_map(|(entity, pose)| pose.preview(self.scene(), *entity));
        self.link.preview(poses.collect::<Vec<_>>());
        self.link.preview_terrains(preview.terrains);
        self.requests.predictions.set_dragged(preview.commands);

        let scene = self.scene();
        let trees = preview.copies.iter().filter_map(|(source, pose)| {
            let map = pose.carries(scene, *source)?;
            let parts = scene.parts(*source, COPIED);
            let shown = parts.filter(move |part| !scene.hidden.contains(part.record.entity));
            Some(shown.map(move |part| (part.id, map * part.world)))
        });
        let copies = trees.flatten().take(COPIED).collect();
        let (views, hidden) = (&mut self.views, self.world.hidden.version());
        views.extras.version += u64::from(set_if_changed(&mut views.extras.copies, copies));
        (views.previewed, views.preview_version) = (Some(hidden), views.preview_version + 1);
    }
}
