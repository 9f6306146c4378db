//! How surfaces are shaded, and the section that takes roofs off. Both hold for all views.

use std::collections::BTreeMap;

use egui::{DragValue, Key, Ui};
use foldhash::HashMap;
use jarvig_protocol::collider::SizedShape;
use jarvig_protocol::components::{Collider, ColliderShape};
use jarvig_protocol::snapshot::{ChangeCursor, RenderSceneSnapshot};
use jarvig_protocol::{EntityUuid, FrameId, MeshId, limits};
use jarvig_render::{Prop, Shading};
use jarvig_view::{Ray, ViewId};

use crate::framework::{
    Action, Context, Feature, Intent, Menu, PLAIN, Registry, SHIFT, WorldChange, set_if_changed,
};
use crate::scene::{find_mesh, round_to};
use crate::text::{format_size, parse_number};
use crate::widgets;

const MODES: [(Shading, &str); 4] = [
    (Shading::Lit, "Lit"),
    (Shading::Unlit, "Unlit"),
    (Shading::Wireframe, "Wireframe"),
    (Shading::Collision, "Collision"),
];
/// How far above the floor a new section is, in metres: through doors and windows.
const ABOVE_THE_FLOOR: f64 = 1.75;

const SHOW: [Action; 4] = [
    showing::<0>("Lit shading"),
    showing::<1>("Unlit shading"),
    showing::<2>("Wireframe shading"),
    showing::<3>("Show what is solid"),
];
const NEXT: Action = Action::outside_play("Next shading", |cx| {
    cx.views.shading = MODES[(cx.views.shading as usize + 1) % MODES.len()].0
})
.key(PLAIN, Key::Z);
const SECTION: Action = Action::outside_play("Section", toggle_section)
    .key(SHIFT, Key::S)
    .checked(|cx| cx.views.section.is_some());

const fn showing<const MODE: usize>(label: &'static str) -> Action {
    Action::new(label, |cx| cx.views.shading = MODES[MODE].0)
        .checked(|cx| cx.views.shading == MODES[MODE].0)
}

pub fn register(registry: &mut Registry) {
    registry.feature(CollisionView::default());
    registry.menu(Menu::View, 450, &SHOW);
    registry.menu(Menu::View, 460, &[NEXT, SECTION]);
}

/// It starts above the foot of the selection, else above the lowest floor in the middle of the view.
fn toggle_section(cx: &mut Context) {
    if cx.views.section.take().is_some() {
        return;
    }
    let (scene, camera) = (cx.scene(), cx.views.camera(cx.views.active));
    let selected = scene
        .bounds_of_trees(&cx.world.roots.entities)
        .map(|bounds| bounds.min.y);
    let ahead = scene.first_hit(&camera.projection().ray(camera.size / 2.0));
    let below = |hit: &jarvig_view::Hit| {
        scene.first_hit(&Ray::down_from(hit.point - glam::DVec3::Y * 0.01))
    };
    let lowest = std::iter::successors(ahead, below)
        .take(32)
        .last()
        .map(|hit| hit.point.y);
    cx.views.section = Some(round_to(
        selected.or(lowest).unwrap_or(0.0) + ABOVE_THE_FLOOR,
        Some(0.25),
    ));
}

/// For a view's header, which is laid out from the right.
pub fn controls(ui: &mut Ui, cx: &Context, view: ViewId) -> [Option<Intent>; 2] {
    let (name, modes) = (
        format!("{} shading", view.title()),
        MODES.map(|(mode, name)| (mode, name.to_owned())),
    );
    let mode = widgets::toolbar_choice(ui, &name, cx.views.shading, modes);
    let height = cx.views.section.and_then(|mut height| {
        let field = (DragValue::new(&mut height)
            .speed(0.05)
            .range(-limits::POSITION..=limits::POSITION))
        .custom_formatter(|height, _| format!("Section {}", format_size(&[height])))
        .custom_parser(|text| parse_number(text.trim_start_matches("Section"), "m"));
        let field = ui
            .add(field.update_while_editing(false))
            .accessible_name(format!("{} section", view.title()));
        field
            .on_hover_text("Nothing above this height shows. Drag, or click and type.")
            .changed()
            .then_some(height)
    });
    [
        mode.map(|mode| Intent::new(move |cx| cx.views.shading = mode)),
        height.map(|height| Intent::new(move |cx| cx.views.section = Some(height))),
    ]
}

/// Puts colliders in the place of what their entities draw, while the views show what is solid.
#[derive(Default)]
struct CollisionView {
    made_from: Option<ChangeCursor>,
    stand_ins: BTreeMap<FrameId, StandIn>,
    /// Only an update from the server changes these, and the snapshot does not say which.
    hidden_meshes: HashMap<FrameId, MeshId>,
    knows_hidden_meshes: bool,
}

/// What shows for a collider, and the entity whose own mesh then does not.
type StandIn = (Option<EntityUuid>, Vec<Prop>);

impl CollisionView {
    /// There is none for a collider that is just what its entity draws.
    fn stand_in(&self, snapshot: &RenderSceneSnapshot, frame: FrameId) -> Option<StandIn> {
        let (collider, pose) = (
            snapshot.data::<Collider>(frame)?,
            *snapshot.world_pose(frame)?,
        );
        let prop = |mesh, world| Prop {
            mesh,
            world,
            tint: None,
        };
        if !collider.trigger
            && matches!(collider.shape, ColliderShape::Mesh | ColliderShape::Convex)
        {
            return Some((None, vec![prop(*self.hidden_meshes.get(&frame)?, pose)]));
        }
        let shape = SizedShape::of(&collider).filter(|_| !collider.trigger);
        let parts = shape.into_iter().flat_map(SizedShape::parts);
        let props = parts
            .filter_map(|(mesh, local)| Some(prop(find_mesh(snapshot, mesh)?.id, pose * local)));
        Some((
            Some(snapshot.data_in(frame).next()?.entity),
            props.collect(),
        ))
    }

    /// Reads the frames that have changed, and says whether that changes what shows.
    fn follow(&mut self, snapshot: &RenderSceneSnapshot) -> bool {
        let then = self.made_from.replace(snapshot.cursor());
        let changes = then.and_then(|then| snapshot.data_changes_since(then));
        let mut frames = match changes {
            Some(frames) => frames.to_vec(),
            None => (self
                .stand_ins
                .keys()
                .copied()
                .chain(snapshot.frames_with_data()))
            .collect(),
        };
        if set_if_changed(&mut self.knows_hidden_meshes, true) {
            let now = snapshot.hidden_meshes().map(|it| (it.frame, it.mesh));
            let before = std::mem::replace(&mut self.hidden_meshes, now.collect());
            if before != self.hidden_meshes {
                frames.extend(before.keys().chain(self.hidden_meshes.keys()));
            }
        }
        let mut has_changed = changes.is_none();
        for frame in frames {
            let new = self.stand_in(snapshot, frame);
            has_changed |= self.stand_ins.remove(&frame) != new;
            self.stand_ins.extend(new.map(|new| (frame, new)));
        }
        has_changed
    }
}

impl Feature for CollisionView {
    fn world_changed(&mut self, _: &mut Context, _: WorldChange) {
        self.knows_hidden_meshes = false;
    }

    fn update(&mut self, cx: &mut Context) {
        let collision = if cx.views.shading != Shading::Collision {
            *self = Self::default();
            None
        } else if self.follow(cx.snapshot()) {
            let replaced = self.stand_ins.values().filter_map(|(entity, _)| *entity);
            let solids = self.stand_ins.values().flat_map(|(_, props)| props);
            Some((replaced.collect(), solids.copied().collect()))
        } else {
            return;
        };
        let extras = &mut cx.views.extras;
        extras.version += u64::from(set_if_changed(&mut extras.collision, collision));
    }
}

#[cfg(test)]
mod tests {
    use jarvig_protocol::Command;
    use jarvig_protocol::components::Described;

    use super::*;
    use crate::testing::{TestApp, TestServer};

    #[test]
    fn under_a_section_tools_reach_the_floor_and_not_the_roof() {
        let mut world = TestServer::bare();
        world.add_block("Floor", [0.0, 9.5, 0.0], [8.0, 1.0, 8.0]);
        world.add_block("Roof", [0.0, 13.5, 0.0], [8.0, 1.0, 8.0]);
        let mut app = TestApp::on(world);
        app.look_from([0.1, 30.0, 0.5], [0.0, 14.0, 0.0]);
        let top = |app: &TestApp| {
            app.editor()
                .scene()
                .first_hit(&Ray::down_from(glam::DVec3::Y * 30.0))
                .unwrap()
        };
        assert_eq!(top(&app).point.y, 14.0);
        app.press(SHIFT, Key::S);
        assert_eq!(
            (
                app.editor().views.section,
                top(&app).point.y,
                top(&app).distance
            ),
            (Some(10.75), 10.0, 20.0)
        );
        app.press(SHIFT, Key::S);
        assert_eq!(top(&app).point.y, 14.0);
    }

    #[test]
    fn what_is_solid_shows_colliders_in_place_of_their_entities() {
        let mut world = TestServer::bare();
        let [_, ball, ghost] =
            ["Wall", "Ball", "Ghost"].map(|name| world.add_block(name, [0.0; 3], [1.0; 3]));
        for (target, shape) in [(ball, ColliderShape::Sphere), (ghost, ColliderShape::None)] {
            let fields = Collider {
                shape,
                ..Collider::default()
            }
            .to_fields();
            world.change(Command::AddComponent {
                target,
                component: Collider::TYPE,
                fields,
            });
        }
        let mut app = TestApp::on(world);
        (0..3).for_each(|_| app.key(Key::Z));
        let (replaced, solids) = app.editor().views.extras.collision.clone().unwrap();
        assert_eq!((replaced, solids.len()), (vec![ball, ghost], 1));
        app.elsewhere(|world| {
            world.put(ball, [5.0, 0.0, 0.0]);
            world.remove(ghost);
        });
        let (replaced, solids) = app.editor().views.extras.collision.clone().unwrap();
        assert_eq!((replaced, solids[0].world.translation.x), (vec![ball], 5.0));
        app.key(Key::Z);
        assert_eq!(
            (
                app.editor().views.shading,
                &app.editor().views.extras.collision
            ),
            (Shading::Lit, &None)
        );
    }
}
