//! What the editor touches must not grow with the world.

use glam::{DVec2, DVec3};
use jarvig_protocol::components::{Described, MeshRenderer, PointLight, Transform};
use jarvig_protocol::presence::{Drag, DragDelta};
use jarvig_protocol::snapshot::SnapshotDiff;
use jarvig_protocol::{OutlineDelta, limits};

use super::*;
use crate::editor::actions::{Action, StageAction};
use crate::editor::link::News;
use crate::editor::model::effort;
use crate::editor::model::stage::ViewId::Main;
use crate::editor::model::stage::bounds::Ray;
use crate::editor::model::stage::camera::{Lens, Motion};
use crate::editor::model::stage::things::Thing;
use crate::editor::state::{Intent, OutlinerIntent, Picking, Pointer, StageIntent};

const SMALL: usize = 10;
const LARGE: usize = 250;

/// Groups of a hundred cubes in a row along X, 200 m apart, and their parents.
fn groups(count: usize) -> (ScriptedWorld, Vec<EntityUuid>) {
    let (mut world, cube) = (ScriptedWorld::new(), || {
        Some(MeshRenderer::default().to_data())
    });
    let group = |number: usize| {
        let parent = world.add("Group", [200.0 * (number + 1) as f64, 3.0, 0.0], cube());
        for child in 1..100 {
            let at = Transform::at([child % 10, 0, child / 10].map(|it| f64::from(it * 2)));
            world.add_under(Some(parent), &format!("Stone {number}"), at, cube());
        }
        parent
    };
    let parents = (0..count).map(group).collect();
    world.news.clear();
    (world, parents)
}

impl Desk {
    fn among(count: usize) -> (Self, Vec<EntityUuid>) {
        let (world, parents) = groups(count);
        let mut desk = Self::on(world);
        desk.begin_loading();
        desk.finish_loading();
        (desk, parents)
    }

    fn scripted(&mut self) -> &mut ScriptedWorld {
        let link: &mut dyn Any = &mut *self.ui.state_mut().0.link;
        link.downcast_mut().unwrap()
    }

    fn begin_loading(&mut self) {
        self.scripted().start_over();
        self.ui.step();
    }

    fn finish_loading(&mut self) {
        while !self.editor().has_world {
            self.ui.step();
        }
        self.ui.run();
    }

    fn intend(&mut self, intent: Intent) {
        self.ui.state_mut().0.apply([intent]);
    }

    fn work(&mut self, action: StageAction) {
        self.intend(Intent::Run(Action::Stage(action)));
    }

    fn look_at(&mut self, entity: EntityUuid) {
        self.intend(Intent::Stage(StageIntent::Pick(
            Main,
            Some(entity),
            Picking::Replace,
        )));
        self.work(StageAction::FrameSelection);
        self.ui.run();
    }

    /// The rows and the instances that an act and the frame after it touch, and the rows that this
    /// lays out.
    fn effort(&mut self, act: impl FnOnce(&mut Self)) -> [usize; 3] {
        let [rows, _, instances] = effort::of(|| {
            act(self);
            self.ui.step();
        });
        let laid_out = self.ui.query_all_by_role(Role::TreeItem).count();
        self.ui.run();
        [rows, instances, laid_out]
    }
}

/// The cost of all that a user and a colleague do about the first group, while the others are half
/// hidden, and at first half selected.
fn efforts(count: usize) -> Vec<(&'static str, [usize; 3])> {
    let (mut desk, parents) = Desk::among(count);
    let (first, (hidden, selected)) = (parents[0], parents[3..].split_at(count / 2));
    desk.intend(Intent::Stage(StageIntent::Hide(hidden.to_vec(), true)));
    desk.look_at(first);
    desk.ui.state_mut().0.selection.replace(selected.to_vec());
    desk.elsewhere(|world| {
        world.greet("user-2", &[first]);
        world.colleagues[0].0.drag = Some(Drag {
            number: 1,
            entities: vec![first],
            copies: false,
        });
    });
    let orbit = StageIntent::Navigate(Main, Motion::Orbit(DVec2::X));
    let scroll = OutlinerIntent::Scroll(3.0);
    let mut efforts = vec![
        ("orbit", desk.effort(|it| it.intend(Intent::Stage(orbit)))),
        (
            "scroll",
            desk.effort(|it| it.intend(Intent::Outliner(scroll))),
        ),
    ];
    let mut count = |what, act: &dyn Fn(&mut Desk)| efforts.push((what, desk.effort(act)));
    count("their drag", &|desk| {
        desk.scripted().colleagues[0].2 = Some(DragDelta {
            translation: [1.0, 0.0, 0.0],
            ..DragDelta::default()
        });
        desk.scripted().news.push_back(News::Presence);
    });
    count("select", &|desk| {
        desk.scripted().colleagues.clear();
        desk.scripted().news.push_back(News::Presence);
        desk.intend(Intent::Stage(StageIntent::Pick(
            Main,
            Some(first),
            Picking::Replace,
        )));
    });
    count("insert", &|desk| {
        (desk.scripted()).add_under(Some(first), "New", Transform::default(), None);
    });
    count("rename", &|desk| {
        let (world, mut delta) = (desk.scripted(), OutlineDelta::default());
        delta
            .rows
            .push_mut(world.row(world.named("New")).clone())
            .name = "Old".into();
        world.announce(delta);
    });
    count("delete", &|desk| {
        let entity = desk.uuid("New");
        desk.scripted().remove(entity);
    });
    count("drop", &|desk| desk.work(StageAction::DropToSurface));
    count("marquee", &|desk| {
        let corner = |at| Pointer {
            at: DVec2::splat(at),
            ..Pointer::default()
        };
        desk.work(StageAction::Look(Lens::Top));
        desk.intend(Intent::Stage(StageIntent::Press(Main, corner(1.0))));
        desk.intend(Intent::Stage(StageIntent::Release(corner(500.0))));
        assert!(desk.selected().len() > 10);
    });
    count("create", &|desk| {
        desk.work(StageAction::Create(Thing::PointLight))
    });
    assert_eq!(desk.requests().len(), 2);
    efforts
}

#[test]
fn a_frame_or_an_edit_touches_as_much_in_a_large_world_as_in_a_small_one() {
    let small = efforts(SMALL);
    assert_eq!(small, efforts(LARGE));
    assert!(
        small
            .iter()
            .all(|(_, it)| it[0] > 0 && (20..45).contains(&it[2]))
    );
}

#[test]
fn a_large_world_shows_that_it_is_loading_and_what_happens_meanwhile_waits() {
    let mut desk = Desk::on(groups(LARGE).0);
    desk.begin_loading();
    assert!(desk.shows("Listing 25,007 entities") && !desk.editor().can_edit());
    desk.scripted().add("Late", [0.0; 3], None);
    desk.finish_loading();
    assert!(desk.shows("25,008 entities"));
}

#[test]
fn what_is_asked_of_an_unfinished_search_waits_for_its_end() {
    let (mut desk, parents) = Desk::among(LARGE);
    let first_match = Intent::Outliner(OutlinerIntent::SelectFirstMatch);
    for (intent, wanted) in [(first_match, 1), (Intent::Run(Action::SelectAll), 99)] {
        desk.intend(Intent::Outliner(OutlinerIntent::Search(String::new())));
        desk.look_at(parents[0]);
        desk.intend(Intent::Outliner(OutlinerIntent::Search("stone 249".into())));
        desk.intend(intent);
        assert!(desk.editor().outliner.is_searching() && desk.selected().is_empty());
        while desk.editor().outliner.is_searching() {
            desk.ui.step();
        }
        assert_eq!(desk.selected().len(), wanted);
    }
}

#[test]
fn a_ray_finds_what_has_moved_far_from_its_neighbours() {
    let (mut desk, parents) = Desk::among(SMALL);
    let (frame, away) = (desk.world().row(parents[4]).frame, [-500.0, 7.0, 90.0]);
    let height = |desk: &Desk| {
        let ray = Ray::down_from(DVec3::from(away).with_y(50.0));
        desk.editor().scene().first_hit(&ray).map(|it| it.point.y)
    };
    assert_eq!(height(&desk), None);
    desk.elsewhere(|world| {
        let mut diff = SnapshotDiff::default();
        diff.frames
            .push_mut(world.snapshot.frame(frame).unwrap().clone())
            .local = Transform::at(away);
        world.snapshot.apply(diff).unwrap();
        world.announce(OutlineDelta::default());
    });
    assert_eq!(height(&desk), Some(7.5));
}

#[test]
fn hiding_follows_rows_that_come_move_and_go() {
    let (mut desk, parents) = Desk::among(2);
    let hidden = |desk: &Desk| desk.editor().stage.hidden.all().len();
    let reparent = |desk: &mut Desk, parent| {
        desk.elsewhere(|world| {
            let mut delta = OutlineDelta::default();
            delta.rows.push_mut(world.row(parents[1]).clone()).parent = parent;
            world.announce(delta);
        });
        hidden(desk)
    };
    desk.intend(Intent::Stage(StageIntent::Hide(vec![parents[0]], true)));
    let new = desk.elsewhere(|it| it.add_under(Some(parents[0]), "", Transform::default(), None));
    assert_eq!(reparent(&mut desk, Some(parents[0])), 201);
    assert_eq!(reparent(&mut desk, None), 101);
    desk.elsewhere(|world| world.remove(new));
    assert_eq!(hidden(&desk), 100);
    desk.elsewhere(ScriptedWorld::start_over);
    assert_eq!(hidden(&desk), 100);
}

#[test]
fn far_lights_are_dots_that_can_be_picked_and_a_selected_one_is_an_icon() {
    let mut desk = Desk::new();
    desk.look_at(desk.uuid("Crate"));
    let view = desk.editor().stage.camera(Main).projection();
    let lights = desk.elsewhere(|world| {
        let light = |number: u32| {
            let at = DVec2::new((number % 10).into(), (number / 10).into()) * 30.0 + 20.0;
            let at = view.ray(at).at(10.0 * 1.05_f64.powi(number as i32));
            world.add("", at.into(), Some(PointLight::default().to_data()))
        };
        (0..100).map(light).collect::<Vec<_>>()
    });
    let markers = |desk: &Desk| (desk.editor().scene()).markers(&view, &desk.editor().selection);
    let furthest = markers(&desk)
        .dots
        .into_iter()
        .find(|it| it.entity == lights[99]);
    let at = furthest.unwrap().at;
    assert_eq!(markers(&desk).icons.len(), 32);
    assert_eq!(markers(&desk).pick(at).unwrap().entity, lights[99]);
    desk.ui.state_mut().0.selection.replace([lights[99]]);
    assert_eq!(markers(&desk).icons[31].entity, lights[99]);

    // Its marker goes along with a drag.
    let frame = desk.world().row(lights[99]).frame;
    let pose = Transform::at(view.ray(at + 40.0).at(500.0).into());
    desk.elsewhere(|world| world.snapshot.preview([(frame, pose)]));
    assert!(markers(&desk).icons[31].at.abs_diff_eq(at + 40.0, 1e-6));
}

#[test]
fn the_inspector_says_so_when_the_selection_is_too_large_for_it() {
    let mut desk = Desk::new();
    let many = (0..=limits::INSPECTED_ENTITIES).map(|_| EntityUuid::random());
    desk.ui.state_mut().0.selection.replace(many);
    desk.ui.run();
    assert!(desk.shows("Select at most 65,536") && desk.world().subscribed.is_empty());
}
