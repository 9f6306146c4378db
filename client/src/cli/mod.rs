//! The command line. `docs/manual/command-line.md` is its manual.

mod access;
mod backup;
mod export;
mod files;
mod history;
mod inspect;
mod interrupt;
mod layers;
mod output;
mod play;
mod progress;
mod render;
mod requests;
mod search;
mod types;
mod worlds;

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use clap::{CommandFactory, Parser, Subcommand};
use jarvig_link::{Link, LinkOptions, LinkState};
use jarvig_protocol::wire::Tool;
use jarvig_protocol::{EntityUuid, Invite, Subscription};
use tracing_subscriber::EnvFilter;

use output::{Output, print_error};

const OTHER_ANSWER: &str = "the server answered another question";

/// Edits a JARVIG world. With no command it opens the editor, on its start screen if no server is
/// given.
#[derive(Parser)]
#[command(name = "jarvig", version)]
struct Arguments {
    /// An invite link, or a file that holds one
    #[arg(short, long, global = true, value_name = "LINK_OR_FILE")]
    #[arg(env = "JARVIG_SERVER", hide_env_values = true)]
    server: Option<OsString>,
    /// Another world than the invite's; the server's own invite is good for all
    #[arg(short, long, global = true, value_name = "W", value_parser = world_name)]
    world: Option<String>,
    /// Print JSON for programs instead of text for people
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Print the world's revision, size and hash, and who is connected
    Status,
    /// List every entity, in tree order
    Outline,
    /// Print one entity and its components
    Show {
        /// The entity, as `outline` lists it
        uuid: EntityUuid,
    },
    /// List what there is to draw: instances, lights and probes
    Snapshot,
    /// Print a line for each update, until interrupted
    Watch,
    /// Describe every component and its fields, or save or load the world's own types
    Types(types::Arguments),
    /// List the entities that match a search, such as: torch tag:loot type:Door 'Enemy.hp>20'
    Find {
        #[arg(required = true, value_name = "QUERY")]
        terms: Vec<String>,
    },
    /// List broken references, empty required fields and other likely mistakes; fails if there are any
    Check,
    /// Carry out requests given as JSON Lines, and print a JSON result for each
    Do {
        /// Where to read them; standard input if it is left out or "-"
        file: Option<PathBuf>,
    },
    /// Draw the world into a PNG file
    Render(render::Arguments),
    /// Add glTF, FBX or OBJ models, textures or heightmaps to the world, or update them from newer versions
    Import(files::ImportArguments),
    /// Write the world as a model (F.glb) or as level text (F.json)
    Export(export::Arguments),
    /// Replace the world's content with level text, as one step that can be undone
    Load {
        /// The level text, as `export` wrote it
        #[arg(value_name = "F.json")]
        file: PathBuf,
    },
    /// List the world's meshes, materials and textures
    Assets,
    /// List the layers, and which are locked or left out of exports
    Layers,
    /// List the steps that made the world, newest first
    History(history::Arguments),
    /// Name the present revision; with no name, list the checkpoints
    Checkpoint {
        name: Option<String>,
        /// Remove the name; the history stays
        #[arg(long, requires = "name")]
        delete: bool,
    },
    /// List the locked entities, and who locked them
    Locks,
    /// Put the world back as it was at a checkpoint, as a new step that can be undone
    Restore {
        /// The checkpoint
        name: String,
        /// Put back only this entity; may be repeated
        #[arg(long = "entity", value_name = "UUID")]
        entities: Vec<EntityUuid>,
    },
    /// List what has changed since a checkpoint
    Diff {
        /// The checkpoint
        name: String,
    },
    /// Make an invite for a new user, and print its link
    Invite(access::Arguments),
    /// List the users who have invites
    Invites {
        /// After a start from a backup, let this user's invite work again, or everyone's
        #[arg(long, value_name = "NAME")]
        resume: Option<Option<String>>,
    },
    /// List who invited, revoked, backed up or changed worlds, newest first
    Audit,
    /// Void a user's invite, and end their connections
    Revoke {
        /// The name on the invite
        name: String,
    },
    /// Copy the server's data folder to this machine, while people go on working
    Backup {
        /// A folder that is absent or empty, or an earlier backup to bring up to date
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// List, make, copy, rename or delete the server's worlds
    #[command(subcommand)]
    World(worlds::Command),
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
}

/// Treats an invite link anywhere in the arguments as the server, so that no error quotes its
/// token.
fn with_links_flagged(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut flagged = Vec::<OsString>::new();
    for argument in arguments {
        let text = argument.to_string_lossy();
        let follows_flag = (flagged.last()).is_none_or(|last| last == "-s" || last == "--server");
        let has_flag = follows_flag || text.starts_with("-s") || text.starts_with("--server=");
        if Invite::is_within(&text) && !has_flag {
            // Ahead of the command, and of any "--".
            flagged.insert(1, format!("--server={text}").into());
        } else {
            flagged.push(argument);
        }
    }
    flagged
}

fn world_name(text: &str) -> Result<String, String> {
    jarvig_protocol::check_world_name(text).map(|()| text.into())
}

/// Runs the command that the arguments name, or else the editor.
pub fn main() -> ExitCode {
    let arguments = Arguments::parse_from(with_links_flagged(std::env::args_os()));
    let (world, command) = (arguments.world, arguments.command);
    if let Some(Command::Completions { shell }) = command {
        // The generator panics on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut Arguments::command(), "jarvig", &mut script);
        let written = io::Write::write_all(&mut io::stdout(), &script);
        return written.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    let server = arguments.server.filter(|server| !server.is_empty());
    if server.is_none() && (command.is_some() || world.is_some()) {
        let advice = "no server: give an invite link or its file with -s, or set JARVIG_SERVER \
                      (a server writes one to admin.invite in its data folder)";
        let kind = clap::error::ErrorKind::MissingRequiredArgument;
        Arguments::command().error(kind, advice).exit();
    }
    start_log(match command {
        Some(_) => "error,jarvig=warn",
        None => "error,jarvig=info",
    });
    let to_world = |invite: Invite| Invite {
        world: world.unwrap_or(invite.world),
        ..invite
    };
    let invite = server.map(|server| read_invite(&server).map(to_world));
    let ended = invite
        .transpose()
        .and_then(|invite| match (invite, command) {
            (Some(invite), Some(command)) => {
                run(&invite, command, &mut Output::new(arguments.json))
            }
            (invite, _) => jarvig_editor::run(invite).map(|()| ExitCode::SUCCESS),
        });
    ended.unwrap_or_else(|error| {
        if !output::is_broken_pipe(&error) {
            print_error(format_args!("{error:#}"));
        }
        ExitCode::FAILURE
    })
}

/// A command that leaves some of its work undone reports that itself, and gives a failing code.
fn run(invite: &Invite, command: Command, out: &mut Output) -> anyhow::Result<ExitCode> {
    let link = || connect(invite);
    match command {
        Command::Status => inspect::status(&mut link()?, out),
        Command::Outline => inspect::outline(&follow(invite, Subscription::ROWS)?, out),
        Command::Show { uuid } => inspect::show(&mut link()?, uuid, out),
        Command::Snapshot => inspect::snapshot(&follow(invite, Subscription::SCENE)?, out),
        Command::Watch => inspect::watch(&mut follow(invite, Subscription::WORLD)?, out),
        Command::Types(arguments) => types::run(&mut link()?, arguments, out),
        Command::Find { terms } => search::find(&mut link()?, &terms.join(" "), out),
        Command::Check => return search::check(&mut link()?, out),
        Command::Do { file } => return requests::run(invite, file, out),
        Command::Render(arguments) => render::run(invite, arguments, out),
        Command::Import(arguments) => return files::import(&mut link()?, arguments, out),
        Command::Export(arguments) => export::run(&mut link()?, arguments, out),
        Command::Load { file } => files::load(&mut link()?, &file, out),
        Command::Assets => files::assets(&mut link()?, out),
        Command::Layers => layers::list(&mut link()?, out),
        Command::History(arguments) => history::list(&mut link()?, arguments, out),
        Command::Checkpoint { name, delete } => match name {
            Some(name) if delete => history::delete_checkpoint(&mut link()?, name, out),
            name => history::checkpoint(&mut link()?, name, out),
        },
        Command::Locks => history::locks(&mut follow(invite, Subscription::ROWS)?, out),
        Command::Restore { name, entities } => history::restore(&mut link()?, name, entities, out),
        Command::Diff { name } => history::diff(&mut link()?, name, out),
        Command::Invite(arguments) => access::invite(&mut link()?, arguments, out),
        Command::Invites { resume: None } => access::list(&mut link()?, out),
        Command::Invites { resume: Some(name) } => access::resume(&mut link()?, name, out),
        Command::Audit => access::audit(&mut link()?, out),
        Command::Revoke { name } => access::revoke(&mut link()?, name, out),
        Command::Backup { folder } => return backup::run(invite, &folder, out),
        Command::World(command) => worlds::run(invite, command, out),
        // It needs no server, so it was handled earlier.
        Command::Completions { .. } => Ok(()),
    }?;
    out.flush().map(|()| ExitCode::SUCCESS)
}

fn start_log(default: &str) {
    tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::try_from_default_env().unwrap_or_else(|_| default.into()))
        .with_writer(io::stderr)
        .with_ansi(io::stderr().is_terminal())
        .with_target(false)
        // Otherwise a log on a full disk or a closed pipe is a panic.
        .log_internal_errors(false)
        .init();
}

/// Anything that looks like a link is taken for one, so that no error quotes a token as a path.
fn read_invite(link_or_file: &OsStr) -> anyhow::Result<Invite> {
    let text = link_or_file.to_string_lossy();
    if text.contains("://") || text.contains("token=") {
        return Ok(text.parse()?);
    }
    let mut bytes = Vec::new();
    File::open(link_or_file)
        .and_then(|file| file.take(8192).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read the invite file {text}"))?;
    let link = jarvig_protocol::decode_text(&bytes);
    (link.unwrap_or_default().parse()).with_context(|| format!("in the file {text}"))
}

/// Connects a link that downloads nothing of the world.
fn connect(invite: &Invite) -> anyhow::Result<Link> {
    follow(invite, Subscription::NOTHING)
}

/// Connects a link that unparks this thread when it has events.
fn follow(invite: &Invite, subscription: Subscription) -> anyhow::Result<Link> {
    let thread = std::thread::current();
    let options = LinkOptions::new(Tool::Script).waker(move || thread.unpark());
    Ok(Link::connect(invite, options.subscription(subscription))?)
}

/// Times an outage, for commands that poll a link themselves.
#[derive(Default)]
struct OutageTimer {
    offline_since: Option<Instant>,
}

impl OutageTimer {
    /// Parks until there may be events, unless the link has given up or been offline too long.
    fn wait(&mut self, link: &Link) -> anyhow::Result<()> {
        match link.state() {
            LinkState::Refused(cause) => bail!("{cause}"),
            LinkState::Offline(cause) => {
                let since = self.offline_since.get_or_insert_with(Instant::now);
                if since.elapsed() >= jarvig_link::PATIENCE {
                    bail!("gave up after {:?}: {cause}", jarvig_link::PATIENCE);
                }
            }
            LinkState::Connecting | LinkState::Online => self.offline_since = None,
        }
        std::thread::park_timeout(Duration::from_millis(20));
        Ok(())
    }
}
