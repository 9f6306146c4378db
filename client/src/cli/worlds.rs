//! `jarvig world`: the worlds of a server.

use anyhow::Result;
use jarvig_protocol::Invite;
use jarvig_protocol::wire::WorldSummary;
use serde_json::json;

use super::output::Output;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the worlds, and where each is loaded
    List {
        /// List the deleted worlds that can be brought back
        #[arg(long)]
        deleted: bool,
    },
    /// Make a world
    Create {
        /// Up to 64 of a-z, 0-9, "-" and "_"
        name: String,
        /// What it starts with [default: the server's --template]
        #[arg(long, value_parser = ["bootstrap", "empty", "courtyard"])]
        template: Option<String>,
    },
    /// Make a world with another's content and history, and none of its invites
    Copy { from: String, to: String },
    /// Give a world another name; its users' links go on working
    Rename { from: String, to: String },
    /// Delete a world; it can be brought back for 30 days
    Delete { name: String },
    /// Bring back a deleted world, with its invites
    Undelete { name: String },
    /// Remove a deleted world for good, to free its room now
    Purge { name: String },
}

pub fn run(invite: &Invite, command: Command, out: &mut Output) -> Result<()> {
    let (name, done) = match &command {
        Command::List { deleted: false } => return list(jarvig_link::list_worlds(invite)?, out),
        Command::List { deleted: true } => {
            return list(jarvig_link::list_deleted_worlds(invite)?, out);
        }
        Command::Create { name, template } => {
            jarvig_link::create_world(invite, name, template.as_deref())?;
            (
                name,
                format!("Made the world {name}. `jarvig --world {name}` opens it."),
            )
        }
        Command::Copy { from, to } => {
            jarvig_link::copy_world(invite, from, to)?;
            (to, format!("Copied {from} to {to}, without its invites"))
        }
        Command::Rename { from, to } => {
            jarvig_link::rename_world(invite, from, to)?;
            (to, format!("Renamed {from} to {to}"))
        }
        Command::Delete { name } => {
            jarvig_link::delete_world(invite, name)?;
            // A world whose folder was missing leaves nothing to bring back.
            let mut deleted = jarvig_link::list_deleted_worlds(invite)
                .into_iter()
                .flatten();
            let way_back = format!(". For 30 days, `jarvig world undelete {name}` brings it back.");
            let is_kept = deleted.any(|it| it.name == *name);
            (
                name,
                format!("Deleted {name}{}", if is_kept { &way_back } else { "" }),
            )
        }
        Command::Purge { name } => {
            jarvig_link::purge_world(invite, name)?;
            (name, format!("Removed the deleted world {name} for good"))
        }
        Command::Undelete { name } => {
            jarvig_link::undelete_world(invite, name)?;
            (name, format!("Brought back {name}"))
        }
    };
    Ok(match out.wants_json {
        true => out.json(&json!({"ok": true, "name": name})),
        false => out.line(done),
    }?)
}

fn list(worlds: Vec<WorldSummary>, out: &mut Output) -> Result<()> {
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
