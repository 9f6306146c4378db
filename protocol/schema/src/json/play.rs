//! What a script can ask of a run, as JSON.

use serde_json::Value;

use super::{Keys, number, numbers};
use crate::Refusal;
use crate::play::{Control, Heading, PawnInput, PawnPose, TICKS_PER_SECOND};

pub(super) const OPS: [&str; 5] = ["Play", "Pause", "Resume", "Stop", "Walk"];
const LONGEST_WALK: f64 = 3600.0;

/// A request that concerns the run, and not the world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PlayRequest {
    /// To be sent as it is.
    Control(Control),
    /// One input, held for a while. Only its first step jumps.
    Walk {
        /// What is pressed. Its heading counts only if `turns`.
        input: PawnInput,
        /// Whether the pawn takes the input's heading, or keeps its own.
        turns: bool,
        /// For how many steps.
        ticks: u32,
    },
}

/// The request, if its op is one of those that concern the run.
pub fn play_request_from_json(request: &Value) -> Result<Option<PlayRequest>, Refusal> {
    let op = request["op"].as_str().filter(|op| OPS.contains(op));
    let Some((op, object)) = op.zip(request.as_object()) else {
        return Ok(None);
    };
    let known = vec!["op"];
    let mut keys = Keys { object, op, known };
    let request = match op {
        "Play" => PlayRequest::Control(Control::Play(PawnPose {
            position: keys.optional("position", position)?.unwrap_or_default(),
            heading: keys.optional("heading", heading)?.unwrap_or_default(),
        })),
        "Pause" | "Resume" => PlayRequest::Control(Control::Pause(op == "Pause")),
        "Stop" => PlayRequest::Control(Control::Stop),
        _ => walk(&mut keys)?,
    };
    keys.finish().map(|()| Some(request))
}

fn walk(keys: &mut Keys<'_, '_>) -> Result<PlayRequest, Refusal> {
    let within = |given, min: f64, max: f64| {
        let value = number(given)
            .ok()
            .filter(|value| (min..=max).contains(value));
        value.ok_or_else(|| format!("expected a number from {min} to {max}"))
    };
    let pace = |given| Ok((within(given, -1.0, 1.0)? * f64::from(i8::MAX)).round() as i8);
    let flag = |given: &Value| given.as_bool().ok_or("expected true or false".to_owned());
    let seconds = keys.required("seconds", |given| within(given, 0.0, LONGEST_WALK))?;
    let heading = keys.optional("heading", heading)?;
    Ok(PlayRequest::Walk {
        input: PawnInput {
            heading: heading.unwrap_or_default(),
            forward: keys.optional("forward", pace)?.unwrap_or(0),
            right: keys.optional("right", pace)?.unwrap_or(0),
            jump: keys.optional("jump", flag)?.unwrap_or(false),
            run: keys.optional("run", flag)?.unwrap_or(false),
        },
        turns: heading.is_some(),
        ticks: (seconds * f64::from(TICKS_PER_SECOND)).round() as u32,
    })
}

fn position(given: &Value) -> Result<[f64; 3], String> {
    numbers(given).ok_or_else(|| "expected three numbers (x, y, z)".into())
}

fn heading(given: &Value) -> Result<Heading, String> {
    number(given).map(Heading::from_radians)
}
