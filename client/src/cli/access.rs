//! The commands that let people in and out, and show who did.

use anyhow::{Context, Result, bail};
use jarvig_link::Link;
use jarvig_protocol::access::{AuditEvent, InviteSummary};
use jarvig_protocol::wire::{Query, QueryResult, Role};
use jarvig_protocol::{Command, Invite, Token};
use jarvig_view::time;
use serde_json::json;

use super::output::{Output, print_error};
use super::requests::execute;
use super::{OTHER_ANSWER, interrupt};

#[derive(clap::Args)]
pub struct Arguments {
    /// What history will call them
    name: String,
    /// What they may do
    #[arg(long, value_enum)]
    role: RoleName,
    /// How long it works, such as 90m, 12h, 7d or 2w [default: until it is revoked]
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    expires: Option<u64>,
}

fn seconds(text: &str) -> Result<u64, &'static str> {
    let days = jiff::SpanRelativeTo::days_are_24_hours();
    let length = (text.parse()).and_then(|span: jiff::Span| span.to_duration(days));
    match length.map(|length| length.as_secs()) {
        Ok(seconds @ 1..) => Ok(seconds as u64),
        _ => Err("expected a number and s, m, h, d or w, such as 7d"),
    }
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
    let (name, token) = (arguments.name.clone(), Token::random());
    let token_hash = token.hashed();
    let command = match arguments.expires {
        None => Command::Invite {
            name,
            role,
            token_hash,
        },
        Some(seconds) => Command::InviteFor {
            name,
            role,
            token_hash,
            seconds,
        },
    };
    // Once the invite is asked for, its link must be printed.
    interrupt::catch()?;
    link.execute("", &[command])??;
    let invite = Invite {
        token,
        ..link.invite()
    };
    if let Err(error) = out.line(invite.to_link()).and_then(|()| out.flush()) {
        let name = arguments.name;
        let stuck = format!("cannot print the link ({error}), nor take the invite back: revoke it");
        let answer = link.execute("", &[Command::Revoke { name }]);
        answer.context(stuck.clone())?.context(stuck)?;
        bail!("cannot print the link, so the invite was taken back: {error}");
    }
    if invite.is_local() {
        print_error(format_args!(
            "this link names {}, so it works on this machine alone; for a colleague, start the \
             server with --listen 0.0.0.0:{}",
            invite.host, invite.port
        ));
    }
    Ok(())
}

pub fn list(link: &mut Link, out: &mut Output) -> Result<()> {
    let QueryResult::Invites(invites) = link.read(Query::Invites)? else {
        bail!(OTHER_ANSWER)
    };
    let to_json = |invite: &InviteSummary| {
        let terms = invite.terms.as_ref();
        json!({
            "name": invite.name,
            "role": invite.role.to_string(),
            "invited_by": terms.map(|terms| &terms.author),
            "time": terms.map(|terms| time::utc(terms.time)),
            "expires": terms.and_then(|terms| terms.expires).map(time::utc),
            "waiting": invite.is_waiting,
        })
    };
    out.list(&invites, to_json, |invite| {
        let mut line = format!("{:7} {}", invite.role.to_string(), invite.name);
        if let Some(terms) = &invite.terms {
            let (author, time) = (&terms.author, time::local(terms.time));
            line += &format!(", invited by {author} on {time}");
            line.extend(terms.expires.map(|end| match end <= time::now() {
                true => format!(", expired on {}", time::local(end)),
                false => format!(", until {}", time::local(end)),
            }));
        }
        line + if invite.is_waiting { ", waiting" } else { "" }
    })?;
    let none = "Nobody has an invite but the admin. `jarvig invite NAME --role editor` makes one.";
    out.note_if(invites.is_empty(), none)?;
    let wait = "Revoke those who have left, and then `jarvig invites --resume` lets the others in.";
    out.note_if(invites.iter().any(|invite| invite.is_waiting), wait)
}

pub fn resume(link: &mut Link, name: Option<String>, out: &mut Output) -> Result<()> {
    let done = match &name {
        Some(name) => format!("The invite of {name} works"),
        None => "No invite to this world is waiting any more".into(),
    };
    execute(link, Command::ResumeInvites { name }, out, |_| done)
}

pub fn audit(link: &mut Link, out: &mut Output) -> Result<()> {
    let QueryResult::Audit(events) = link.read(Query::Audit)? else {
        bail!(OTHER_ANSWER)
    };
    let to_json = |event: &AuditEvent| {
        json!({
            "time": time::utc(event.time),
            "author": event.author,
            "action": event.action,
            "subject": event.subject,
            "detail": event.detail,
        })
    };
    out.list(&events, to_json, |event| {
        let (time, author, action) = (time::local(event.time), &event.author, &event.action);
        let (subject, detail) = (&event.subject, &event.detail);
        let line = format!("{time}  {author:12} {action:8} {subject:12} {detail}");
        line.trim_end().into()
    })?;
    out.note_if(events.is_empty(), "The audit log has nothing yet.")
}

pub fn revoke(link: &mut Link, name: String, out: &mut Output) -> Result<()> {
    let done = format!("Revoked the invite of {name}");
    execute(link, Command::Revoke { name }, out, |_| done)
}
