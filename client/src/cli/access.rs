//! The commands that let people in and out.

use anyhow::{Result, bail};
use jarvig_link::Link;
use jarvig_protocol::wire::{Query, QueryResult, Role};
use jarvig_protocol::{Command, Invite, Token};
use serde_json::json;

use super::history::OTHER_ANSWER;
use super::output::Output;
use super::requests::execute;

#[derive(clap::Args)]
pub struct Arguments {
    /// What history will call them
    name: String,
    /// What they may do
    #[arg(long, value_enum)]
    role: RoleName,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum RoleName {
    /// Look, and read history
    Viewer,
    /// Also change the world
    Editor,
    /// Also invite, revoke and back up
    Admin,
}

/// The token is made here, so the server never holds more than its hash. The link is printed alone,
/// with or without `--json`.
pub fn invite(link: &mut Link, arguments: Arguments, out: &mut Output) -> Result<()> {
    let role = match arguments.role {
        RoleName::Viewer => Role::Viewer,
        RoleName::Editor => Role::Editor,
        RoleName::Admin => Role::Admin,
    };
    let token = Token::random();
    let command = Command::Invite {
        name: arguments.name,
        role,
        token_hash: token.hashed(),
    };
    link.execute("", &[command])??;
    Ok(out.line(
        Invite {
            token,
            ..link.invite()
        }
        .to_link(),
    )?)
}

pub fn list(link: &mut Link, out: &mut Output) -> Result<()> {
    let QueryResult::Invites(invites) = link.read(Query::Invites)? else {
        bail!(OTHER_ANSWER)
    };
    if out.wants_json {
        let list = invites
            .iter()
            .map(|(name, role)| json!({"name": name, "role": role.to_string()}));
        return Ok(out.json(&list.collect())?);
    }
    for (name, role) in &invites {
        out.line(format_args!("{:7} {name}", role.to_string()))?;
    }
    if invites.is_empty() {
        out.line(
            "Nobody has an invite but the admin. `jarvig invite NAME --role editor` makes one.",
        )?;
    }
    Ok(())
}

pub fn revoke(link: &mut Link, name: String, out: &mut Output) -> Result<()> {
    execute(link, Command::Revoke { name: name.clone() }, out, |_| {
        format!("Revoked the invite of {name}")
    })
}
