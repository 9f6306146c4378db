//! The commands that let people in and out, and show who did.

use anyhow::{Context, Result, bail};
use jarvig_link::Link;
use jarvig_protocol::access::{AuditEvent, InviteSummary};
use jarvig_protocol::wire::{Query, QueryResult, Role};
use jarvig_protocol::{Command, Invite, Token};
use serde_json::json;

use super::history::OTHER_ANSWER;
use super::interrupt;
use super::output::{Output, print_error};
use super::requests::execute;
use jarvig_view::time;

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

fn seconds(text: &str) -> Result<u64, String> {
    let length = text
        .parse::<jiff::Span>()
        .and_then(|it| it.to_duration(jiff::SpanRelativeTo::days_are_24_hours()));
    let seconds = length.ok().and_then(|it| it.as_secs().try_into().ok());
    (seconds.filter(|it| *it > 0))
        .ok_or_else(|| "expected a number and s, m, h, d or w, such as 7d".into())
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
        let revoked = link.execute("", &[Command::Revoke { name }]);
        revoked
            .map_err(anyhow::Error::from)
            .and_then(|it| Ok(it?))
            .with_context(|| {
                format!("cannot print the link ({error}), nor take the invite back: revoke it")
            })?;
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
    if out.wants_json {
        let list = invites.iter().map(|it| {
            let terms = it.terms.as_ref();
            json!({
                "name": it.name,
                "role": it.role.to_string(),
                "invited_by": terms.map(|it| &it.author),
                "time": terms.map(|it| time::utc(it.time)),
                "expires": terms.and_then(|it| it.expires).map(time::utc),
                "waiting": it.is_waiting,
            })
        });
        return Ok(out.json(&list.collect())?);
    }
    for InviteSummary {
        name,
        role,
        terms,
        is_waiting,
    } in &invites
    {
        let mut line = format!("{:7} {name}", role.to_string());
        if let Some(terms) = terms {
            line += &format!(
                ", invited by {} on {}",
                terms.author,
                time::local(terms.time)
            );
            line.extend(terms.expires.map(|it| {
                let has_passed = i128::from(it) <= jiff::Timestamp::now().as_millisecond().into();
                let word = if has_passed { "expired on" } else { "until" };
                format!(", {word} {}", time::local(it))
            }));
        }
        out.line(line + if *is_waiting { ", waiting" } else { "" })?;
    }
    if invites.is_empty() {
        out.line(
            "Nobody has an invite but the admin. `jarvig invite NAME --role editor` makes one.",
        )?;
    } else if invites.iter().any(|it| it.is_waiting) {
        out.line(
            "Revoke those who have left, and then `jarvig invites --resume` lets the others in.",
        )?;
    }
    Ok(())
}

pub fn resume(link: &mut Link, name: Option<String>, out: &mut Output) -> Result<()> {
    execute(
        link,
        Command::ResumeInvites { name: name.clone() },
        out,
        |_| match name {
            Some(name) => format!("The invite of {name} works"),
            None => "No invite to this world is waiting any more".into(),
        },
    )
}

pub fn audit(link: &mut Link, out: &mut Output) -> Result<()> {
    let QueryResult::Audit(events) = link.read(Query::Audit)? else {
        bail!(OTHER_ANSWER)
    };
    if out.wants_json {
        let list = events.iter().map(|it| {
            json!({"time": time::utc(it.time), "author": it.author, "action": it.action, "subject": it.subject, "detail": it.detail})
        });
        return Ok(out.json(&list.collect())?);
    }
    for AuditEvent {
        time,
        author,
        action,
        subject,
        detail,
    } in &events
    {
        let line = format!(
            "{}  {author:12} {action:8} {subject:12} {detail}",
            time::local(*time)
        );
        out.line(line.trim_end())?;
    }
    if events.is_empty() {
        out.line("The audit log has nothing yet.")?;
    }
    Ok(())
}

pub fn revoke(link: &mut Link, name: String, out: &mut Output) -> Result<()> {
    execute(link, Command::Revoke { name: name.clone() }, out, |_| {
        format!("Revoked the invite of {name}")
    })
}
