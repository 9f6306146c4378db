//! `jarvig-server`: owns worlds, and serves them over QUIC.

use std::io::{IsTerminal, Write};
use std::process::ExitCode;
use std::time::Duration;

use clap::error::ErrorKind::{InvalidValue, MissingRequiredArgument};
use clap::{CommandFactory, Parser, Subcommand};
use jarvig_protocol::{Invite, printable};
use jarvig_server::store::DataFolder;
use jarvig_server::{LogFormat, Options, maintenance};
use tracing_subscriber::EnvFilter;

/// Serves JARVIG worlds to editors and scripts. It needs no GPU.
#[derive(Parser)]
#[command(name = "jarvig-server", version)]
struct Arguments {
    #[command(flatten)]
    options: Options,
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

fn main() -> ExitCode {
    // Any other error would quote it, token and all.
    let mut words = std::env::args_os().skip(1);
    if words.any(|word| Invite::is_within(&word.to_string_lossy())) {
        let advice = "an invite link is for `jarvig`; the server takes none";
        Arguments::command().error(InvalidValue, advice).exit();
    }
    let Arguments { options, command } = Arguments::parse();
    let log = tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::try_from_default_env().unwrap_or_else(|_| "info".into()))
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .with_target(false)
        // Otherwise a log on a full disk or a closed pipe is a panic.
        .log_internal_errors(false);
    match options.log_format {
        LogFormat::Text => log.init(),
        LogFormat::Json => log.json().flatten_event(true).with_span_list(false).init(),
    }
    let result = run(command.as_ref(), &options);
    // The commands other than serving are often run through sudo.
    if !matches!(command, None | Some(Command::Completions { .. })) {
        DataFolder::return_to_owner(&options.data);
    }
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("jarvig-server: {}", printable(&format!("{error:#}")));
            ExitCode::FAILURE
        }
    }
}

fn run(command: Option<&Command>, options: &Options) -> anyhow::Result<()> {
    let mut usage = Arguments::command();
    let (data, hosting) = (&options.data, options.hosting());
    let is_shared = options.database.is_some() || options.assets.is_some();
    match (command, hosting.as_ref()) {
        (Some(Command::MoveIn), Some(hosting)) => maintenance::move_in(data, hosting),
        (Some(Command::MoveOut), Some(hosting)) => maintenance::move_out(data, hosting),
        (Some(Command::MoveIn | Command::MoveOut), None) => needs_both(),
        (_, None) if is_shared => needs_both(),
        (Some(&Command::Collect { older_than }), hosting) => {
            let age = Duration::from_hours(24 * u64::from(older_than));
            maintenance::collect(data, hosting, age)
        }
        (Some(&Command::Verify { repair }), hosting) => maintenance::verify(data, hosting, repair),
        (Some(&Command::Rotate { key }), hosting) => maintenance::rotate(data, hosting, key),
        (Some(&Command::Completions { shell }), _) => {
            // The generator panics on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut usage, "jarvig-server", &mut script);
            Ok(std::io::stdout().write_all(&script)?)
        }
        (None, _) => jarvig_server::serve(options),
    }
}

fn needs_both() -> ! {
    let advice = "shared hosting needs both --database and --assets";
    Arguments::command()
        .error(MissingRequiredArgument, advice)
        .exit()
}
