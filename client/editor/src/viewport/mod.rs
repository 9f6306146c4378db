//! The views of the world: their cameras, markers and clicks. Tools get the drags.

mod actions;
mod arrangement;
mod arrows;
mod bookmarks;
#[cfg(test)]
mod data_tests;
mod fading;
mod figure;
mod game_camera;
mod guides;
mod header;
mod icons;
mod isolation;
mod markers;
mod navigation;
mod panel;
mod paths;
mod pointer;
mod props;
mod shading;
mod size;
#[cfg(test)]
mod tests;
mod triad;
#[cfg(test)]
mod view_tests;

use std::cell::RefCell;

use glam::DVec2;
use jarvig_protocol::EntityUuid;
use jarvig_view::{Motion, Overview, ViewId};

pub use self::actions::{FRAME_SELECTION, SNAP};
use self::fading::Occlusion;
use self::guides::Hulls;
pub use self::guides::distance_to_line;
pub use self::paths::{ShownPaths, path_lines};
use self::props::Props;
use crate::framework::{
    Context, Feature, Intent, Level, PickMode, Pointer, Registry, Tool, WorldChange, set_if_changed,
};
use crate::scene::OUTLINED;

pub fn register(registry: &mut Registry) {
    registry.tool(Viewport::default());
    registry.feature(Props::default());
    actions::register(registry);
    shading::register(registry);
    game_camera::register(registry);
    arrangement::register(registry);
    bookmarks::register(registry);
    isolation::register(registry);
    navigation::register(registry);
    figure::register(registry);
    size::register(registry);
    registry.help(
        VIEW_HELP,
        &[
            ("Select", "Click, or drag a box"),
            ("Add, toggle", "Shift, Ctrl"),
            ("Look around", "Right button"),
            ("Set the flying speed", "Right button + wheel"),
            ("Pan", "Middle button"),
            ("Orbit", "Alt + left button"),
            ("Nearer, further", "Wheel, pinch"),
            ("Orbit on a trackpad", "Two fingers"),
            ("Pan, zoom on a trackpad", "Shift, Ctrl + two fingers"),
            ("Cancel a drag or a stroke", "Escape"),
        ],
    );
}

/// The title of the help's section on the views.
pub const VIEW_HELP: &str = "In a view";

#[derive(Default)]
pub struct Viewport {
    /// Where the pointer last was in an orbit.
    orbit: DVec2,
    /// The version of the shapes, and the views' sizes, with which the world was framed.
    framed: Option<(u64, [DVec2; ViewId::COUNT], usize)>,
    /// The versions that the selection's outlines were made from.
    outlined: [u64; 3],
    /// What painting has found out, for each view.
    occlusion: RefCell<[Occlusion; ViewId::COUNT]>,
    hulls: RefCell<Hulls>,
}

/// Hides entities for this user, or shows them again.
pub fn hide(entities: Vec<EntityUuid>, hides: bool) -> Intent {
    Intent::new(move |cx| {
        cx.world.change_hidden(|hidden, ancestry| match hides {
            true => hidden.hide(&entities, ancestry),
            false => hidden.show(&entities, ancestry),
        });
    })
}

/// A click in a view, on an entity or on the sky.
pub fn click(view: ViewId, entity: Option<EntityUuid>, mode: PickMode) -> Intent {
    Intent::new(move |cx| {
        cx.enter_view(view);
        let target = entity.and_then(|entity| cx.click_target(entity));
        if cx.offer_click(target) {
            return;
        }
        // A click on a locked floor deselects. Only one that would do nothing needs explaining.
        let locked = target.filter(|target| cx.world.locked_layer(*target).is_some());
        if let Some(why) = locked.and_then(|target| cx.describe_lock(target))
            && !cx.has_selection()
        {
            cx.show_notice(view.into(), Level::Info, &why);
        }
        cx.pick(Vec::from_iter(target.filter(|_| locked.is_none())), mode);
    })
}

/// A double click on a part of a selected instance goes inside that.
fn double_click(view: ViewId, cx: &Context, part: EntityUuid) -> Option<Intent> {
    let root = cx.click_target(part).filter(|root| *root != part)?;
    cx.selection.contains(root).then(|| {
        Intent::new(move |cx| {
            cx.enter_view(view);
            cx.pick(vec![part], PickMode::Replace);
        })
    })
}

pub fn navigate(view: ViewId, motion: Motion) -> Intent {
    let navigate = Intent::new(move |cx| {
        cx.enter_view(view);
        game_camera::steer(cx, view, motion);
    });
    navigate.keeping_drafts()
}

fn overview(cx: &Context) -> Overview {
    let is_hidden = |entity| cx.world.hidden.contains(entity);
    Overview::new(cx.snapshot(), &cx.world.index, is_hidden)
}

impl Feature for Viewport {
    fn world_changed(&mut self, cx: &mut Context, _: WorldChange) {
        // What a colleague does must not move a camera that has settled.
        cx.views.frames_world &= self.framed.is_none();
    }

    fn update(&mut self, cx: &mut Context) {
        let world = &cx.world;
        let (rows, instances) = (world.hierarchy.version(), world.index.version());
        if set_if_changed(&mut self.outlined, [rows, world.roots.version, instances]) {
            let outlines = cx.scene().instances_under(&world.roots.entities, OUTLINED);
            let extras = &mut cx.views.extras;
            extras.version += u64::from(set_if_changed(&mut extras.outlines, outlines));
        }
        let sizes = cx.views.cameras.map(|camera| camera.size);
        let sources = Some((world.index.shapes_version(), sizes, bookmarks::count(cx)));
        if cx.views.frames_world && world.is_loaded && set_if_changed(&mut self.framed, sources) {
            let overview = overview(cx);
            for view in ViewId::ALL {
                overview.aim(&mut cx.views.cameras[view as usize], view);
            }
            if let Some(first) = bookmarks::first(cx) {
                cx.views.cameras[ViewId::Main as usize].adopt(&first);
            }
        }
    }
}

/// With Alt, a drag that the tool in use does not take orbits the camera.
impl Tool for Viewport {
    fn press(&mut self, _: &mut Context, _: ViewId, pointer: Pointer) -> bool {
        self.orbit = pointer.at;
        pointer.alt
    }

    fn drag(&mut self, cx: &mut Context, view: ViewId, pointer: Pointer, _: f64) {
        let way = pointer.at - std::mem::replace(&mut self.orbit, pointer.at);
        if way != DVec2::ZERO {
            game_camera::steer(cx, view, Motion::Orbit(way));
        }
    }
}
