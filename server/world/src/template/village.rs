//! A village among wooded hills, made of the commands that the editor's tools send.
//!
//! The square is at the origin, at y = 0. The road comes from the south (+Z) over a stream, and goes
//! on to a tower in the north and a cave in the north-west.

mod facets;
mod gameplay;
mod houses;
mod land;
mod landmarks;
mod palette;
mod props;
mod woods;

use jarvig_protocol::components::{Camera, Described, DirectionalLight, Environment, List, Tags};
use jarvig_protocol::{Command, ComponentData, EntityUuid};

use self::palette::Palette;
use self::props::Props;
use super::Content;
use super::builder::{Builder, aimed};
use crate::id_generator::IdGenerator;

/// Each with its eye and what it looks at.
const BOOKMARKS: [(&str, [f64; 3], [f64; 3]); 4] = [
    ("Village", [11.5, 11.0, 32.0], [-1.5, 2.2, -4.0]),
    ("Square", [-2.0, 1.7, 8.5], [1.0, 5.0, -12.0]),
    ("Lookout", [5.0, 16.6, -23.8], [-2.0, 2.0, 2.0]),
    ("Cave", [-16.0, 2.2, -20.0], [-21.0, 2.0, -29.0]),
];

pub(super) fn sky() -> Environment {
    Environment {
        upper_color: [0.03, 0.23, 0.8],
        lower_color: [0.62, 0.85, 0.95],
        intensity: 0.78,
        enabled: true,
    }
}

pub(super) fn build(content: &mut Content, id_generator: &mut IdGenerator) {
    let with = &Palette::new(content);
    let level = &mut Builder::new(content, id_generator);
    let props = &Props::new(level, with);

    let buildings = level.group("Buildings", [0.0; 3], |level| {
        houses::build(level, with, props);
        landmarks::build(level, with, props);
    });
    let street = level.group("Street", [0.0; 3], |level| props.furnish(level, with));
    layer(level, "Buildings", true, &[buildings, street]);

    let gameplay = level.group("Gameplay", [0.0; 3], |level| gameplay::build(level, with));
    layer(level, "Gameplay", true, &[gameplay]);

    let ground = land::build(level, with);
    let scattered = woods::build(level, with, &ground);
    layer(level, "Woods", true, &scattered);

    let sun = DirectionalLight {
        color: [1.0, 0.73, 0.44],
        intensity: 5.2,
        ..DirectionalLight::default()
    };
    let pose = aimed([-28.0, 25.0, 42.0], [0.0; 3]);
    level.add("Sun", pose, [sun.to_data()]);

    let bookmarks = level.group("Bookmarks", [0.0; 3], |level| {
        let camera = Camera::default();
        for (name, eye, target) in BOOKMARKS {
            level.add(
                name,
                aimed(eye, target),
                [camera.to_data(), tag("bookmark")],
            );
        }
    });
    layer(level, "Bookmarks", false, &[bookmarks]);
}

fn layer(level: &mut Builder<'_>, name: &str, exported: bool, members: &[EntityUuid]) {
    level.send(Command::DefineLayer {
        name: name.into(),
        renamed_from: None,
        locked: None,
        exported: Some(exported),
    });
    for &target in members {
        let layer = Some(name.into());
        level.send(Command::SetLayer { target, layer });
    }
}

fn tag(word: &str) -> ComponentData {
    let tags = List(vec![word.into()]);
    Tags { tags }.to_data()
}
