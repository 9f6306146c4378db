//! The requests of `jarvig do` that concern the run.

use std::time::{Duration, Instant};

use anyhow::Result;
use jarvig_link::{Link, LinkError, Replica};
use jarvig_protocol::json::PlayRequest;
use jarvig_protocol::play::{PawnInput, TICK};
use jarvig_protocol::{ErrorKind, Refusal};
use serde_json::{Value, json};

/// Returns once it is done. No other request of the link may be under way.
pub fn carry_out(link: &mut Link, request: PlayRequest) -> Result<Result<(), Refusal>> {
    match request {
        PlayRequest::Control(control) => match link.play(control) {
            Err(LinkError::Refused(refusal)) => Ok(Err(refusal)),
            done => Ok(Ok(done?)),
        },
        PlayRequest::Walk {
            input,
            turns,
            ticks,
        } => Ok(walk(link, input, turns, ticks)),
    }
}

/// At the pace of the run, and until the server has carried out every step.
fn walk(link: &mut Link, mut input: PawnInput, turns: bool, mut ticks: u32) -> Result<(), Refusal> {
    let mut due = Instant::now();
    loop {
        let refuse = |cause| Err(ErrorKind::InvalidOperation.because(cause));
        let Some(pawn) = link.replica().own_pawn() else {
            return refuse(
                "there is no pawn to walk: send Play first, and again after a lost connection",
            );
        };
        if ticks == 0 && link.unsettled_inputs() == 0 {
            return Ok(());
        }
        if link.replica().run().is_some_and(|run| run.is_paused) {
            return refuse("the run is paused");
        }
        if !turns {
            input.heading = pawn.pose.heading;
        }
        while due <= Instant::now() {
            if ticks > 0 && link.steer(input) {
                (ticks, input.jump) = (ticks - 1, false);
            }
            due += TICK;
        }
        let pause = due.saturating_duration_since(Instant::now());
        link.wait(pause.max(Duration::from_millis(1)));
    }
}

/// Null if there is no run. Only a player is told where the pawns are.
pub fn run_to_json(replica: &Replica) -> Value {
    let Some(run) = replica.run() else {
        return Value::Null;
    };
    let players = run.players.iter().map(|(id, name)| {
        let pawn = replica.pawn(*id);
        json!({
            "name": name,
            "own": run.own == Some(*id),
            "position": pawn.map(|pawn| pawn.pose.position),
            "heading": pawn.map(|pawn| pawn.pose.heading.radians()),
            "grounded": pawn.map(|pawn| pawn.is_grounded),
        })
    });
    json!({"revision": run.revision, "paused": run.is_paused, "players": players.collect::<Value>()})
}
