//! What the editor touches must not grow with the world.

use egui::Role;
use egui_kittest::kittest::Queryable;
use glam::{DVec2, DVec3};
use jarvig_link::LinkOptions;
use jarvig_protocol::components::{Described, MeshRenderer, PointLight, Transform};
use jarvig_protocol::wire::Tool;
use jarvig_protocol::{Command, EntityUuid, limits};
use jarvig_view::ViewId::Main;
use jarvig_view::{Motion, Ray};

use super::TestApp;
use super::server::TestServer;
use crate::features;
use crate::framework::{Intent, PickMode, Pointer};
use crate::hierarchy::effort;
use crate::outliner;
use crate::viewport::{self, Viewport};

const SMALL: usize = 10;
const LARGE: usize = 250;

/// Groups of a hundred cubes in a row along X, 200 m apart, and their parents.
fn groups(count: usize) -> (TestServer, Vec<EntityUuid>) {
    let (mut world, cube) = (TestServer::new(), || {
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

    (world, parents)
}

impl TestApp {
    fn among(count: usize) -> (Self, Vec<EntityUuid>) {
        let (world, parents) = groups(count);
        (Self::on(world), parents)
    }

    fn work(&mut self, label: &str) {
        self.intend(Intent::run(self.editor().registry.action(label).unwrap()));
    }

    fn look_at(&mut self, entity: EntityUuid) {
        self.intend(viewport::click(Main, Some(entity), PickMode::Replace));
        self.work("Frame selection");
        self.ui.run();
    }

    /// The rows and the instances that an act and the frame after it touch, and the rows that this
    /// lays out.
    fn effort(&mut self, act: impl FnOnce(&mut Self)) -> [usize; 3] {
        let visits = self.editor().world.index.visits();
        let [rows, _] = effort::of(|| {
            act(self);
            self.ui.step();
        });
        let instances = (self.editor().world.index.visits() - visits) as usize;
        let laid_out = self.ui.query_all_by_role(Role::TreeItem).count();
        self.ui.run();
        [rows, instances, laid_out]
    }
}

/// The cost of all that a user and a colleague do about the first group, while the others are half
/// hidden, and at first half selected.
fn efforts(count: usize) -> Vec<(&'static str, [usize; 3])> {
    let (mut app, parents) = TestApp::among(count);
    let (first, (hidden, selected)) = (parents[0], parents[3..].split_at(count / 2));
    app.intend(viewport::hide(hidden.to_vec(), true));
    app.look_at(first);
    app.context().selection.replace(selected.to_vec());
    app.elsewhere(|world| {
        world.colleague().show_selection(&[first]);
        world.colleague_drags(&[first], false, 0.0);
    });
    let orbit = viewport::navigate(Main, Motion::Orbit(DVec2::X));
    let scroll = outliner::scroll(3.0);
    let mut efforts = vec![
        ("orbit", app.effort(|it| it.intend(orbit))),
        ("scroll", app.effort(|it| it.intend(scroll))),
    ];
    let mut count = |what, act: &dyn Fn(&mut TestApp)| efforts.push((what, app.effort(act)));
    count("their drag", &|app| {
        app.server().colleague_drags_on(1.0);
    });
    count("select", &|app| {
        app.server().dismiss_colleague();
        app.intend(viewport::click(Main, Some(first), PickMode::Replace));
    });
    count("insert", &|app| {
        (app.server()).add_under(Some(first), "New", Transform::default(), None);
    });
    count("rename", &|app| {
        let (target, name) = (app.uuid("New"), "Old".into());
        app.server().change(Command::Rename { target, name });
    });
    count("delete", &|app| {
        let entity = app.uuid("New");
        app.server().remove(entity);
    });
    count("drop", &|app| app.work("Drop to surface"));
    count("marquee", &|app| {
        let corner = |at| Pointer {
            at: DVec2::splat(at),
            ..Pointer::default()
        };
        app.work("Look from the top");
        let editor = &mut app.ui.state_mut().0;
        editor.press::<Viewport>(Main, corner(1.0));
        editor.drag(corner(500.0), 0.0);
        editor.release(corner(500.0));
        assert!(app.selected().len() > 10);
    });
    count("create", &|app| app.work("Point light"));
    assert_eq!(app.requests().len(), 2);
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
    let mut app = TestApp::opening(
        groups(LARGE).0,
        features::registry(),
        LinkOptions::new(Tool::Editor),
    );
    while app.editor().world.loading.is_none() {
        app.ui.step();
    }
    assert!(app.shows("Listing 25,007 entities") && !app.editor().can_edit());
    app.server().add("Late", [0.0; 3], None);
    app.finish_loading();
    assert!(app.shows("25,008 entities"));
}

#[test]
fn what_is_asked_of_an_unfinished_search_waits_for_its_end() {
    let (mut app, parents) = TestApp::among(LARGE);
    let first_match = outliner::select_first_match();
    for (intent, wanted) in [
        (first_match, 1),
        (
            Intent::run(app.editor().registry.action("Select all").unwrap()),
            99,
        ),
    ] {
        app.intend(outliner::search(String::new()));
        app.look_at(parents[0]);
        app.intend(outliner::search("stone 249".into()));
        app.intend(intent);
        assert!(app.editor().world.hierarchy.is_searching() && app.selected().is_empty());
        while app.editor().world.hierarchy.is_searching() {
            app.ui.step();
        }
        assert_eq!(app.selected().len(), wanted);
    }
}

#[test]
fn a_ray_finds_what_has_moved_far_from_its_neighbours() {
    let (mut app, parents) = TestApp::among(SMALL);
    let away = [-500.0, 7.0, 90.0];
    let height = |app: &TestApp| {
        let ray = Ray::down_from(DVec3::from(away).with_y(50.0));
        app.editor().scene().first_hit(&ray).map(|it| it.point.y)
    };
    assert_eq!(height(&app), None);
    app.elsewhere(|world| world.put(parents[4], away));
    assert_eq!(height(&app), Some(7.5));
}

#[test]
fn hiding_follows_rows_that_come_move_and_go() {
    let (mut app, parents) = TestApp::among(2);
    let hidden = |app: &TestApp| app.editor().world.hidden.all().len();
    let reparent = |app: &mut TestApp, parent| {
        let (target, before) = (parents[1], None);
        app.elsewhere(|world| {
            world.change(Command::Reparent {
                target,
                parent,
                before,
            })
        });
        hidden(app)
    };
    app.intend(viewport::hide(vec![parents[0]], true));
    let new = app.elsewhere(|it| it.add_under(Some(parents[0]), "", Transform::default(), None));
    assert_eq!(reparent(&mut app, Some(parents[0])), 201);
    assert_eq!(reparent(&mut app, None), 101);
    app.elsewhere(|world| world.remove(new));
    assert_eq!(hidden(&app), 100);
    app.elsewhere(TestServer::reconnect);
    assert_eq!(hidden(&app), 100);
}

#[test]
fn from_afar_even_a_few_lamps_are_dots() {
    let mut world = TestServer::bare();
    world.add("Lamp", [0.0; 3], Some(PointLight::default().to_data()));
    let mut app = TestApp::on(world);
    for (distance, icons) in [(8.0, 1), (80.0, 0)] {
        app.look_from([0.0, 1.0, distance], [0.0; 3]);
        let view = app.editor().views.camera(Main).projection();
        let markers = app.editor().scene().markers(&view, &app.editor().selection);
        assert_eq!(
            [markers.icons.len(), markers.dots.len()],
            [icons, 1 - icons]
        );
    }
}

#[test]
fn far_lights_are_dots_that_can_be_picked_and_a_selected_one_is_an_icon() {
    let mut app = TestApp::new();
    app.look_at(app.uuid("Crate"));
    let view = app.editor().views.camera(Main).projection();
    let lights = app.elsewhere(|world| {
        let light = |number: u32| {
            let at = DVec2::new((number % 10).into(), (number / 10).into()) * 30.0 + 20.0;
            let at = view.ray(at).at(3.0 * 1.05_f64.powi(number as i32));
            world.add("", at.into(), Some(PointLight::default().to_data()))
        };
        (0..100).map(light).collect::<Vec<_>>()
    });
    let markers = |app: &TestApp| (app.editor().scene()).markers(&view, &app.editor().selection);
    let furthest = markers(&app)
        .dots
        .into_iter()
        .find(|it| it.entity == lights[99]);
    let at = furthest.unwrap().at;
    assert_eq!(markers(&app).icons.len(), 32);
    assert_eq!(markers(&app).pick(at).unwrap().entity, lights[99]);
    app.context().selection.replace([lights[99]]);
    assert_eq!(markers(&app).icons[31].entity, lights[99]);

    // Its marker goes along with a drag.
    let frame = app.editor().world.hierarchy.info(lights[99]).unwrap().frame;
    let pose = Transform::at(view.ray(at + 40.0).at(500.0).into());
    app.context().link.preview([(frame, pose)]);
    app.ui.run();
    assert!(markers(&app).icons[31].at.abs_diff_eq(at + 40.0, 1e-6));
}

#[test]
fn the_inspector_says_so_when_the_selection_is_too_large_for_it() {
    let mut app = TestApp::new();
    app.click("Lamp, Light");
    let many = (0..=limits::INSPECTED_ENTITIES).map(|_| EntityUuid::random());
    app.context().selection.replace(many);
    app.ui.run();
    assert!(app.shows("Select at most 65,536") && app.world().subscribed.is_empty());
}
