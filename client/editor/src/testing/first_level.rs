//! Follows the manual's tutorial, in which all that is pressed or chosen is in bold.

use std::collections::VecDeque;

use egui::{Key, Modifiers, PointerButton};
use egui_kittest::kittest::Queryable;
use glam::DVec3;
use jarvig_protocol::builtin;
use jarvig_protocol::wire::{Query, QueryResult};
use jarvig_view::ViewId::Main;

use super::{TestApp, TestServer};
use crate::files::Files;
use crate::framework::{CTRL, PLAIN, SHIFT};
use crate::tools::transform::Handle;
use crate::widgets::keys;

const PAGE: &str = include_str!("../../../../docs/manual/first-level.md");

struct Reader {
    app: TestApp,
    unread: VecDeque<&'static str>,
}

impl Reader {
    fn next(&mut self) -> &'static str {
        self.unread.pop_front().expect("the page has more steps")
    }

    fn next_key(&mut self) -> (Modifiers, Key) {
        let text = self.next();
        let (modifiers, name) = match text.split_once('+') {
            Some(("Shift", name)) => (SHIFT, name),
            Some(("Ctrl", name)) => (CTRL, name),
            _ => (PLAIN, text),
        };
        (modifiers, Key::from_name(name).expect(text))
    }

    fn press(&mut self) {
        let (modifiers, key) = self.next_key();
        self.app.press(modifiers, key);
        self.app.serve_all();
    }

    /// Opens a menu or a list, and clicks the entry that appears.
    fn choose(&mut self, list: &str, entry: &str) {
        let elsewhere = self.app.ui.query_all_by_label_contains(entry);
        let elsewhere = Vec::from_iter(elsewhere.map(|node| node.rect()));
        self.app.click(list);
        (self.app.ui.get_all_by_label_contains(entry))
            .find(|node| !elsewhere.contains(&node.rect()))
            .expect(entry)
            .click();
        self.app.ui.run();
        self.app.serve_all();
    }

    fn choose_from_menu(&mut self) {
        let (menu, entry) = self.next().split_once(" › ").expect("a menu's entry");
        self.choose(menu, entry);
    }

    fn choose_material(&mut self) {
        let material = self.next();
        self.choose("Material to draw with", material);
    }

    fn drag(&mut self, way: &[[f64; 3]]) {
        let way = Vec::from_iter(way.iter().map(|point| self.app.place_of(Main, *point)));
        (self.app).sweep(PointerButton::Primary, PLAIN, [way[0], way[1]]);
        for at in &way[2..] {
            self.app.ui.hover_at(*at);
            self.app.ui.run_steps(2);
        }
        self.app.let_go(PointerButton::Primary);
        self.app.serve_all();
    }

    fn build_the_house(&mut self) {
        self.press();
        self.choose_material();
        self.drag(&[[-2.0, 0.0, -7.0], [4.0, 0.0, -2.0]]);
        self.press();
        self.press();
        self.drag(&[[-0.75, 2.5, -2.0], [0.75, 0.0, -2.0]]);
        self.press();
        self.drag(&[[1.75, 2.5, -2.0], [3.0, 1.25, -2.0]]);
        self.choose_from_menu();
        self.choose_material();
        self.drag(&[[3.93, 3.5, -2.07], [-2.0, 3.5, -7.0]]);
        self.press();
        let roof = self.app.selected_corners();
        assert_eq!(roof, [[-2.0, 3.5, -7.0], [4.0, 5.5, -2.0]]);
    }

    fn paint_the_path(&mut self) {
        self.press();
        let [from, to] = [-1.5, 5.0].map(|z| self.app.place_of(Main, [0.0, 0.0, z]));
        self.app.carry(from, to);
        self.app.put_down(to);
        self.app.serve_all();
        let ground = &self
            .app
            .editor()
            .snapshot()
            .terrains()
            .next()
            .unwrap()
            .ground;
        assert_eq!(ground.layers, [Some(builtin::DIRT)]);
    }

    fn plant_the_wood(&mut self) {
        self.choose_from_menu();
        self.choose_material();
        self.drag(&[[-5.25, 0.0, 0.75], [-4.75, 0.0, 1.25]]);
        self.press();
        let cylinder = self.app.selected()[0];
        self.choose_from_menu();
        self.choose_material();
        self.drag(&[[-6.25, 0.0, 2.25], [-3.75, 0.0, -0.25]]);
        self.app.click_in_world([-3.75, 4.0, -0.25]);
        self.app.serve_all();
        self.press();
        self.app.pull_handle(Handle::Axis(1), PLAIN, 1.25);
        self.app.serve_all();
        let crown = self.app.selected_corners();
        assert_eq!(crown, [[-6.25, 1.25, -0.25], [-3.75, 5.25, 2.25]]);

        self.app.renderer().mesh = Some(cylinder);
        let trunk = self.app.place_of(Main, [-5.0, 0.2, 1.0]);
        self.app.click_at(trunk, SHIFT);
        self.choose_from_menu();
        self.app.write("Fir");
        self.press();

        self.app.ui.hover_at(self.app.canvas(Main).center());
        self.app.wheel(-3.0);
        self.press();
        self.drag(&[[-15.0, 0.0, 2.0], [-13.0, 0.0, -17.0], [10.0, 0.0, -18.0]]);
    }

    fn walk_in(&mut self) {
        self.choose_from_menu();
        let (modifiers, key) = self.next_key();
        self.app.ui.key_press_modifiers(modifiers, key);
        while self.app.editor().views.pawn_camera.is_none() {
            self.app.ui.step();
        }
        let (modifiers, key) = self.next_key();
        for event in keys::keystroke(modifiers, key) {
            self.app.ui.event(event);
            self.app.ui.run_steps(12);
        }
        // On the floor, against the back wall.
        let eye = self.app.renderer().drawn[&Main].position;
        assert!(eye.distance(DVec3::new(0.0, 1.9, -6.45)) < 0.1, "{eye}");
        self.press();
        assert!(!self.app.editor().is_playing());
    }

    /// The JSON of the GLB. The dialog would write it over a connection of its own, which no
    /// `TestServer` takes.
    fn export(&mut self) -> serde_json::Value {
        self.press();
        assert!(self.app.editor().get::<Files>().dialog.is_some());
        let Ok(QueryResult::Content(content)) = self.app.server().read(Query::World) else {
            panic!("the world cannot be read");
        };
        let folder = tempfile::tempdir().unwrap();
        let (path, types) = (
            folder.path().join("level.glb"),
            self.app.editor().replica().types(),
        );
        let fetch = &mut |hash| Ok(builtin::blob(hash).unwrap().into());
        jarvig_interchange::write_glb(&path, (&content, types), Default::default(), fetch, &|| {
            Ok(())
        })
        .unwrap();
        let bytes = std::fs::read(path).unwrap();
        let length = u32::from_le_bytes(bytes[12..16].try_into().unwrap());
        serde_json::from_slice(&bytes[20..][..length as usize]).unwrap()
    }
}

#[test]
fn the_first_level_is_built_walked_and_exported_as_the_manual_says() {
    let mut reader = Reader {
        app: TestApp::on(TestServer::bare()),
        unread: PAGE.split("**").skip(1).step_by(2).collect(),
    };
    reader.choose_from_menu();
    reader.choose_from_menu();
    reader.build_the_house();
    reader.paint_the_path();
    reader.plant_the_wood();
    reader.walk_in();
    let model = reader.export();
    assert_eq!(reader.unread, [""; 0]);

    let item = |list: &str, index: &serde_json::Value| Some(&model[list][index.as_u64()? as usize]);
    // The material and the number of triangles of each node with this name.
    let drawn = |name: &str| {
        let nodes = model["nodes"].as_array().unwrap().iter();
        Vec::from_iter(
            nodes
                .filter(|node| node["name"] == name)
                .filter_map(|node| {
                    let primitive = &item("meshes", &node["mesh"])?["primitives"][0];
                    let material = item("materials", &primitive["material"])?["name"].as_str()?;
                    let indices = item("accessors", &primitive["indices"])?["count"].as_u64()?;
                    Some((material.trim_start_matches("builtin:"), indices / 3))
                }),
        )
    };
    assert_eq!(drawn("North wall"), [("brick", 12)]);
    assert!(drawn("South wall")[0].1 > 60 && drawn("Opening").is_empty());
    let materials = ["Terrain", "Roof", "Cylinder", "Cone"].map(|name| drawn(name)[0].0);
    assert_eq!(materials, ["grass", "roof", "wood", "grass"]);
    assert!(drawn("Cone").len() > 30 && drawn("Cone").len() == drawn("Cylinder").len());
    let lights = &model["extensions"]["KHR_lights_punctual"]["lights"];
    assert_eq!(lights[0]["type"], "directional");
}
