//! Fills a live server with the standard world. `scripts/fill` builds and runs this.

use std::time::Instant;

use anyhow::{Context, Result, bail};
use jarvig_link::{Link, LinkOptions};
use jarvig_protocol::wire::Tool;
use jarvig_protocol::{Invite, limits, printable};
use jarvig_tests::report::time;
use jarvig_tests::standard::StandardWorld;

fn main() -> std::process::ExitCode {
    let Err(error) = fill() else {
        return std::process::ExitCode::SUCCESS;
    };
    eprintln!("error: {}", printable(&format!("{error:#}")));
    std::process::ExitCode::FAILURE
}

fn fill() -> Result<()> {
    let words = std::env::args_os().skip(1);
    let words: Vec<_> = words.map(|it| it.to_string_lossy().into_owned()).collect();
    let [count, invite] = &words[..] else {
        bail!("give a number of entities, and an invite link or a file that holds one");
    };
    let entities: usize = (count.replace([',', '_'], "").parse())
        .with_context(|| format!("\"{count}\" is not a number of entities"))?;
    let invite: Invite = match invite.contains("://") {
        true => invite.parse()?,
        false => (std::fs::read_to_string(invite))
            .with_context(|| format!("cannot read the invite file {invite}"))?
            .parse()?,
    };

    let mut link = Link::connect(&invite, LinkOptions::new(Tool::Script).cache(None))?;
    let room = limits::ENTITIES.saturating_sub(link.replica().entity_count());
    if entities > room {
        bail!("this world has room for {room} more entities");
    }
    let (world, start) = (StandardWorld::new(entities), Instant::now());
    if (world.entities.first()).is_some_and(|first| link.replica().row(*first).is_some()) {
        bail!("this world has been filled already");
    }
    world.fill(&mut link)?;
    let (side, elapsed) = (world.side(), time(start.elapsed()));
    println!("added {entities} entities, {side} m across, in {elapsed}");
    Ok(())
}
