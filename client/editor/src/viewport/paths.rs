//! Paths as the views show them.

use foldhash::HashMap;
use glam::{DAffine3, DVec3};
use jarvig_protocol::components::{Described, Path};
use jarvig_protocol::{Command, EntityUuid, FieldId, PropertyValue, path};

use crate::framework::Context;
use crate::scene::Scene;

/// How many lines draw a smooth span, unless a path would then have more than the second in all.
const STEPS: usize = 16;
const MOST_STEPS: usize = 2048;

/// The paths with the drag that is under way. The snapshot already shows unanswered edits.
pub struct ShownPaths<'a> {
    scene: Scene<'a>,
    unsaved: HashMap<EntityUuid, Vec<(FieldId, &'a PropertyValue)>>,
}

impl<'a> ShownPaths<'a> {
    pub fn new(cx: &'a Context) -> Self {
        let (scene, predictions) = (cx.scene(), &cx.requests.predictions);
        let mut unsaved = HashMap::<_, Vec<_>>::default();
        for command in &predictions.dragged {
            if let Command::SetProperty {
                target,
                component: Path::TYPE,
                field,
                value,
            } = command
            {
                unsaved.entry(*target).or_default().push((*field, value));
            }
        }
        Self { scene, unsaved }
    }

    pub fn get(&self, entity: EntityUuid) -> Option<Path> {
        let mut path: Path = self.scene.data(entity)?;
        for (field, value) in self.unsaved.get(&entity).into_iter().flatten() {
            path.set(*field, value);
        }
        Some(path)
    }
}

/// The lines in the world that draw a path, each with its span.
pub fn path_lines(shown: &Path, world: DAffine3) -> impl Iterator<Item = (usize, [DVec3; 2])> {
    let spans = path::spans(shown);
    let steps = match shown.smooth {
        true => (MOST_STEPS / spans.max(1)).clamp(1, STEPS),
        false => 1,
    };
    (0..spans * steps).map(move |index| {
        let (span, step) = (index / steps, index % steps);
        let ends =
            [step, step + 1].map(|step| path::point_along(shown, span, step as f64 / steps as f64));
        (span, ends.map(|end| world.transform_point3(end)))
    })
}
