//! A bot that gives a light to every entity that anyone names "Lamp".
//!
//! ```sh
//! jarvig invite lamplighter --role editor > lamplighter.invite
//! cargo run -p jarvig-link --example lamplighter -- lamplighter.invite
//! ```

use std::collections::HashSet;
use std::error::Error;
use std::time::Duration;

use jarvig_link::components::{Described, PointLight};
use jarvig_link::{Command, Event, Link, LinkOptions, LinkState, Tool, printable};

fn main() -> Result<(), Box<dyn Error>> {
    let file = std::env::args_os()
        .nth(1)
        .ok_or("usage: lamplighter INVITE_FILE")?;
    let invite = std::fs::read_to_string(file)?.parse()?;
    let mut link = Link::connect(&invite, LinkOptions::new(Tool::Script))?;
    // Each gets one try, so that someone who takes a light away again has the last word.
    let mut seen = HashSet::new();
    loop {
        // The link reconnects by itself, and each request lands exactly once.
        match link.wait(Duration::from_secs(60)) {
            Some(Event::Updated(_)) => {}
            Some(Event::Answered(_, Err(refusal))) => eprintln!("{}", printable(&refusal.message)),
            Some(Event::Disconnected(cause)) if matches!(link.state(), LinkState::Refused(_)) => {
                return Err(cause.to_string().into());
            }
            _ => continue,
        }
        let lamps =
            (link.replica().rows()).filter(|row| &*row.name == "Lamp" && row.class.is_none());
        let new: Vec<_> = lamps
            .map(|row| row.uuid)
            .filter(|uuid| seen.insert(*uuid))
            .collect();
        for target in new {
            let light = PointLight {
                intensity: 20.0,
                ..PointLight::default()
            };
            let add = Command::AddComponent {
                target,
                component: PointLight::TYPE,
                fields: light.to_fields(),
            };
            link.request("Light a lamp", &[add])?;
        }
    }
}
