//! `jarvig world`: the worlds of a server.

use anyhow::Result;
use jarvig_link as link;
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
        #[arg(long, value_parser = ["bootstrap", "empty", "courtyard", "village"])]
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
        Command::List { deleted: false } => return list(link::list_worlds(invite)?, out),
        Command::List { deleted: true } => return list(link::list_deleted_worlds(invite)?, out),
        Command::Create { name, template } => {
            link::create_world(invite, name, template.as_deref())?;
            let done = format!("Made the world {name}. `jarvig --world {name}` opens it.");
            (name, done)
        }
        Command::Copy { from, to } => {
            link::copy_world(invite, from, to)?;
            (to, format!("Copied {from} to {to}, without its invites"))
        }
        Command::Rename { from, to } => {
            link::rename_world(invite, from, to)?;
            (to, format!("Renamed {from} to {to}"))
        }
        Command::Delete { name } => {
            link::delete_world(invite, name)?;
            let mut done = format!("Deleted {name}");
            // A world whose folder was missing leaves nothing to bring back.
            let deleted = link::list_deleted_worlds(invite).unwrap_or_default();
            if deleted.iter().any(|world| world.name == *name) {
                done += &format!(". For 30 days, `jarvig world undelete {name}` brings it back.");
            }
            (name, done)
        }
        Command::Purge { name } => {
            link::purge_world(invite, name)?;
            (name, format!("Removed the deleted world {name} for good"))
        }
        Command::Undelete { name } => {
            link::undelete_world(invite, name)?;
            (name, format!("Brought back {name}"))
        }
    };
    out.either(json!({"ok": true, "name": name}), done)
}

fn list(worlds: Vec<WorldSummary>, out: &mut Output) -> Result<()> {
    let lengths = worlds.iter().map(|world| world.name.len());
    let width = lengths.max().unwrap_or(0);
    let to_json = |world: WorldSummary| json!({"name": world.name, "server": world.server});
    out.list(worlds, to_json, |world| match world.server {
        Some(server) => format!("{:width$}  loaded on {server}", world.name),
        None => world.name,
    })
}
