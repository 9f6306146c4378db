//! `jarvig-server`: owns worlds, and serves them over QUIC.

use std::io::{IsTerminal, Write};
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::error::ErrorKind::{InvalidValue, MissingRequiredArgument};
use clap::{CommandFactory, Parser, Subcommand, ValueEnum};
use jarvig_protocol::{Invite, printable};
use jarvig_server::store::{DataFolder, Hosting, template_named};
use jarvig_server::{Options, maintenance};
use jarvig_world::Template;
use tracing_subscriber::EnvFilter;

/// Serves JARVIG worlds to editors and scripts. It needs no GPU.
#[derive(Parser)]
#[command(name = "jarvig-server", version)]
struct Arguments {
    /// The data folder, or in shared hosting this server's cache; it is made if it is missing
    #[arg(
        long,
        global = true,
        value_name = "DIR",
        default_value = "./jarvig-data"
    )]
    data: PathBuf,
    /// The UDP address to listen on; port 0 picks a free port
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7667", value_parser = socket_address)]
    listen: SocketAddr,
    /// The address to put in invites, if clients reach the server by another than it listens on
    #[arg(long, value_name = "HOST:PORT", value_parser = Invite::parse_address)]
    advertise: Option<(String, u16)>,
    /// What a new world starts with; a world that exists is left as it is
    #[arg(long, default_value = "bootstrap", value_parser = template())]
    template: Template,
    /// Shared hosting: the PostgreSQL database for journals and leases
    #[arg(long, global = true, value_name = "postgres://…")]
    #[arg(env = "JARVIG_DATABASE", hide_env_values = true)]
    database: Option<String>,
    /// Shared hosting: the bucket for snapshots and blobs; AWS_* variables say how to reach it
    #[arg(long, global = true, value_name = "s3://BUCKET", env = "JARVIG_ASSETS")]
    assets: Option<String>,
    /// The TCP address on which to serve /metrics and /healthz
    #[arg(long, value_name = "ADDR", value_parser = socket_address)]
    metrics: Option<SocketAddr>,
    /// How long a world stays in memory after its last client has left
    #[arg(long, value_name = "SECONDS", default_value_t = 300)]
    unload_after: u32,
    /// How much of the disk or the database one world may take
    #[arg(long, value_name = "GIB", default_value = "100", value_parser = gibibytes)]
    world_quota: u64,
    /// Shared hosting: how much of the blobs this server keeps copies of
    #[arg(long, value_name = "GIB", default_value = "20", value_parser = gibibytes)]
    cache_size: u64,
    /// How the log on standard error is written
    #[arg(long, global = true, value_enum, default_value = "text")]
    log_format: LogFormat,
    /// Stop when standard input ends, so as to end with the program that started the server
    #[arg(long)]
    stop_with_stdin: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Copy the data folder's worlds into shared hosting
    MoveIn,
    /// Copy the shared worlds into the data folder
    MoveOut,
    /// Remove blobs that no step of their world's history names
    Collect {
        /// Spare younger ones, which edits made offline may be about to name
        #[arg(long, value_name = "DAYS", default_value_t = 30)]
        older_than: u16,
    },
    /// Check every world for damage; exits with 1 if there is any
    Verify {
        /// Save all that can be saved, and keep the damaged originals
        #[arg(long)]
        repair: bool,
    },
    /// Replace the admin's token; other invites go on working
    Rotate {
        /// Replace the server's key too, which every link names
        #[arg(long)]
        key: bool,
    },
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Clone, Copy, ValueEnum)]
enum LogFormat {
    /// Lines for people
    Text,
    /// An object on each line
    Json,
}

fn template() -> impl TypedValueParser<Value = Template> {
    let names = [
        (
            "bootstrap",
            "Two triangles, three lights and a reflection probe",
        ),
        ("empty", "World Settings alone"),
        ("courtyard", "A small, lit level of blocks"),
    ];
    PossibleValuesParser::new(names.map(|(name, help)| PossibleValue::new(name).help(help)))
        .try_map(|name| template_named(&name))
}

fn socket_address(text: &str) -> Result<SocketAddr, String> {
    let mut addresses = text
        .to_socket_addrs()
        .map_err(|error| format!("{error}; expected HOST:PORT"))?;
    addresses
        .next()
        .ok_or_else(|| "that name has no address".into())
}

fn gibibytes(text: &str) -> Result<u64, &'static str> {
    let size = text.parse::<f64>().ok().filter(|it| *it > 0.0);
    let size = size.ok_or("expected a number of GiB above 0, such as 50 or 0.5")?;
    Ok((size * f64::from(1 << 30)) as u64)
}

fn main() -> ExitCode {
    // Any other error would quote it, token and all.
    if std::env::args_os()
        .skip(1)
        .any(|it| Invite::is_within(&it.to_string_lossy()))
    {
        let advice = "an invite link is for `jarvig`; the server takes none";
        Arguments::command().error(InvalidValue, advice).exit();
    }
    let arguments = Arguments::parse();
    let log = tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::try_from_default_env().unwrap_or_else(|_| "info".into()))
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .with_target(false)
        // Otherwise a log on a full disk or a closed pipe is a panic.
        .log_internal_errors(false);
    match arguments.log_format {
        LogFormat::Text => log.init(),
        LogFormat::Json => log.json().flatten_event(true).with_span_list(false).init(),
    }
    // The commands other than serving are often run through sudo.
    let maintained = (!matches!(arguments.command, None | Some(Command::Completions { .. })))
        .then(|| arguments.data.clone());
    let result = run(arguments);
    maintained.inspect(|it| DataFolder::return_to_owner(it));
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("jarvig-server: {}", printable(&format!("{error:#}")));
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: Arguments) -> anyhow::Result<()> {
    let needs_both = || -> ! {
        let advice = "shared hosting needs both --database and --assets";
        Arguments::command()
            .error(MissingRequiredArgument, advice)
            .exit()
    };
    let hosting = match (arguments.database, arguments.assets) {
        (Some(database), Some(assets)) => Some(Hosting { database, assets }),
        (None, None) => None,
        _ => needs_both(),
    };
    let data = arguments.data;
    match arguments.command {
        Some(Command::MoveIn) => {
            maintenance::move_in(&data, &hosting.unwrap_or_else(|| needs_both()))
        }
        Some(Command::MoveOut) => {
            maintenance::move_out(&data, &hosting.unwrap_or_else(|| needs_both()))
        }
        Some(Command::Collect { older_than }) => {
            let age = Duration::from_hours(24 * u64::from(older_than));
            maintenance::collect(&data, hosting.as_ref(), age)
        }
        Some(Command::Verify { repair }) => maintenance::verify(&data, hosting.as_ref(), repair),
        Some(Command::Rotate { key }) => maintenance::rotate(&data, hosting.as_ref(), key),
        Some(Command::Completions { shell }) => {
            // The generator panics on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(
                shell,
                &mut Arguments::command(),
                "jarvig-server",
                &mut script,
            );
            Ok(std::io::stdout().write_all(&script)?)
        }
        None => jarvig_server::serve(Options {
            data,
            hosting,
            listen: arguments.listen,
            advertise: arguments.advertise,
            metrics: arguments.metrics,
            template: arguments.template,
            unload_after: Duration::from_secs(arguments.unload_after.into()),
            world_quota: arguments.world_quota,
            cache_size: arguments.cache_size,
            stops_with_stdin: arguments.stop_with_stdin,
        }),
    }
}
