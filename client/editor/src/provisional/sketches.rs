//! Telling colleagues of this user's gesture, and hearing of theirs.

use std::collections::BTreeMap;
use std::time::Duration;

use jarvig_platform::Instant;
use jarvig_protocol::Sculptor;
use jarvig_protocol::blob::decode_commands;
use jarvig_protocol::components::registry;
use jarvig_protocol::presence::PeerId;
use jarvig_protocol::terrain::Heightfield;
use jarvig_protocol::{Command, EntityUuid, FieldId, PropertyValue, TypeId, limits};

use crate::framework::{Context, Preview};

const INTERVAL: Duration = Duration::from_millis(80);
/// Colleagues see the last so many commands of a longer sketch.
const TOLD: usize = 300;

#[derive(Default)]
pub struct Broadcast {
    /// The version and the length of the sketch that they have.
    told: (u64, usize),
    at: Option<Instant>,
}

impl Broadcast {
    /// How long until they are to hear of a change. Its end cannot wait.
    pub fn wakes_in(&self, cx: &Context) -> Option<Duration> {
        let sketch = &cx.views.sketch;
        let at = self.at.filter(|_| !sketch.commands.is_empty());
        let wait = at.map_or(Duration::ZERO, |at| {
            (at + INTERVAL).saturating_duration_since(cx.now)
        });
        (self.told != (sketch.version, sketch.commands.len())).then_some(wait)
    }

    pub fn follow(&mut self, cx: &mut Context) {
        if self.wakes_in(cx) == Some(Duration::ZERO) {
            let (version, commands) = (cx.views.sketch.version, &cx.views.sketch.commands);
            (self.told, self.at) = (
                (version, commands.len()),
                (!commands.is_empty()).then_some(cx.now),
            );
            cx.link
                .show_sketch(&commands[commands.len().saturating_sub(TOLD)..]);
        }
    }
}

#[derive(Default)]
struct PeerSketch {
    bytes: Vec<u8>,
    commands: Vec<Command>,
    /// Its stroke on a terrain so far, and what that leaves.
    stroke: Option<(EntityUuid, Sculptor, Heightfield)>,
}

#[derive(Default)]
pub struct PeerSketches {
    all: BTreeMap<PeerId, PeerSketch>,
    /// Rises whenever one changes.
    pub version: u64,
    taken: u64,
}

fn is_valid(component: TypeId, field: FieldId, value: &PropertyValue) -> bool {
    let field = registry().get(component).and_then(|info| info.field(field));
    field.is_some_and(|field| field.kind.check(value.clone()).is_ok())
}

/// Whether it is of a sort that gestures make, with values that the server would take.
fn is_shown(command: &Command) -> bool {
    use jarvig_protocol::components::{Described, Transform};
    let are_valid = |component, fields: &[(FieldId, PropertyValue)]| {
        fields
            .iter()
            .all(|(field, value)| is_valid(component, *field, value))
    };
    match command {
        Command::CreateEntity { components, .. } => components
            .iter()
            .all(|data| are_valid(data.type_id, &data.fields)),
        Command::PlacePrefab { pose, .. } => are_valid(Transform::TYPE, pose),
        Command::SetProperty {
            component,
            field,
            value,
            ..
        } => *component != Transform::TYPE && is_valid(*component, *field, value),
        Command::Hollow { .. } | Command::Sculpt { .. } | Command::Paint { .. } => true,
        _ => false,
    }
}

fn stroke_of(command: &Command) -> Option<(EntityUuid, &[[f64; 2]])> {
    match command {
        Command::Sculpt { target, stroke } => Some((*target, &stroke.dabs)),
        Command::Paint { target, stroke } => Some((*target, &stroke.dabs)),
        _ => None,
    }
}

impl PeerSketch {
    /// Only the dabs that are new are applied.
    fn follow_stroke(&mut self, cx: &Context) -> Option<()> {
        let before = self.stroke.take();
        let (command, (target, dabs)) = self
            .commands
            .iter()
            .find_map(|it| Some((it, stroke_of(it)?)))?;
        let ground = &cx.snapshot().terrain(target)?.ground;
        (ground.work_of(command) <= limits::STROKE_SAMPLES).then_some(())?;
        let resumed = before.and_then(|(_, mut sculptor, _)| {
            let (terrain, known) = stroke_of(sculptor.command())?;
            // A ramp has two dabs, of which the last moves.
            let known = &known[..if sculptor.is_ramp() {
                known.len().min(1)
            } else {
                known.len()
            }];
            let more = dabs.strip_prefix(known).filter(|_| terrain == target)?;
            more.iter()
                .all(|dab| sculptor.dab(*dab))
                .then_some(sculptor)
        });
        let mut sculptor =
            resumed.unwrap_or_else(|| Sculptor::new(ground.clone(), command.clone()));
        let left = sculptor.ground().ok()?;
        self.stroke = Some((target, sculptor, left));
        Some(())
    }
}

impl PeerSketches {
    pub fn commands(&self) -> impl Iterator<Item = &Command> {
        self.all.values().flat_map(|sketch| &sketch.commands)
    }

    /// Whether any has changed since this was last asked.
    pub fn take_change(&mut self) -> bool {
        std::mem::replace(&mut self.taken, self.version) != self.version
    }

    pub fn follow(&mut self, cx: &mut Context) {
        let (mut known, before) = (std::mem::take(&mut self.all), self.version);
        let colleagues = cx.replica().colleagues().map(|peer| &peer.colleague);
        // A gesture is in the authored world, which a player is not in.
        for colleague in colleagues.filter(|it| !it.sketch.is_empty() && !cx.is_playing()) {
            let mut sketch = known.remove(&colleague.peer_id).unwrap_or_default();
            if sketch.bytes != colleague.sketch {
                sketch.bytes.clone_from(&colleague.sketch);
                sketch.commands = decode_commands(&sketch.bytes).unwrap_or_default();
                sketch.commands.truncate(TOLD);
                sketch.commands.retain(is_shown);
                sketch.follow_stroke(cx);
                self.version += 1;
            }
            self.all.insert(colleague.peer_id, sketch);
        }
        self.version += u64::from(!known.is_empty());
        if self.version != before {
            cx.invalidate_preview();
        }
    }

    pub fn preview(&self, preview: &mut Preview) {
        let strokes = self
            .all
            .values()
            .filter_map(|sketch| sketch.stroke.as_ref());
        preview
            .terrains
            .extend(strokes.map(|(terrain, _, ground)| (*terrain, ground.clone())));
    }
}
