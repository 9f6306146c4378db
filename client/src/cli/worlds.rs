//! `jarvig world`: the worlds of a server.

use anyhow::Result;
use jarvig_protocol::Invite;
use serde_json::json;

use super::output::Output;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the worlds, and where each is loaded
    List,
    /// Make a world
    Create {
        /// Up to 64 of a-z, 0-9, "-" and "_"
        name: String,
        /// What it starts with [default: the server's --template]
        #[arg(long, value_parser = ["bootstrap", "empty", "courtyard"])]
        template: Option<String>,
    },
}

pub fn run(invite: &Invite, command: Command, out: &mut Output) -> Result<()> {
    match command {
        Command::List => list(invite, out),
        Command::Create { name, template } => {
            jarvig_link::create_world(invite, &name, template.as_deref())?;
            Ok(match out.wants_json {
                true => out.json(&json!({"ok": true, "name": name})),
                false => out.line(format_args!(
                    "Made the world {name}. `jarvig --world {name}` opens it."
                )),
            }?)
        }
    }
}

fn list(invite: &Invite, out: &mut Output) -> Result<()> {
    let worlds = jarvig_link::list_worlds(invite)?;
    if out.wants_json {
        let list = (worlds.iter()).map(|it| json!({"name": it.name, "server": it.server}));
        return Ok(out.json(&list.collect())?);
    }
    let width = worlds.iter().map(|it| it.name.len()).max().unwrap_or(0);
    for world in worlds {
        match world.server {
            Some(server) => out.line(format_args!("{:width$}  loaded on {server}", world.name))?,
            None => out.line(world.name)?,
        }
    }
    Ok(())
}
