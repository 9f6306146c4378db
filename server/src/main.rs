//! `jarvig-server`: owns a world, and serves it over QUIC.

use std::io::IsTerminal;
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, ValueEnum};
use jarvig_protocol::{Invite, printable};
use jarvig_world::Template;
use tracing_subscriber::EnvFilter;

/// Serves a JARVIG world to editors and scripts. It needs no GPU.
#[derive(Parser)]
#[command(name = "jarvig-server", version)]
struct Arguments {
    /// The data folder; it is made if it is missing
    #[arg(long, value_name = "DIR", default_value = "./jarvig-data")]
    data: PathBuf,
    /// The UDP address to listen on; port 0 picks a free port
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7667", value_parser = socket_address)]
    listen: SocketAddr,
    /// The address to put in invites, if clients reach the server by another than it listens on
    #[arg(long, value_name = "HOST:PORT", value_parser = Invite::parse_address)]
    advertise: Option<(String, u16)>,
    /// What a new world starts with; a world that exists is left as it is
    #[arg(long, value_enum, default_value = "bootstrap")]
    template: TemplateName,
    /// Stop when standard input ends, so as to end with the program that started the server
    #[arg(long)]
    stop_with_stdin: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum TemplateName {
    /// Two triangles, three lights and a reflection probe
    Bootstrap,
    /// World Settings alone
    Empty,
    /// A small, lit level of blocks
    Courtyard,
}

fn socket_address(text: &str) -> Result<SocketAddr, String> {
    let mut addresses = text
        .to_socket_addrs()
        .map_err(|error| format!("{error}; expected HOST:PORT"))?;
    addresses
        .next()
        .ok_or_else(|| "that name has no address".into())
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::try_from_default_env().unwrap_or_else(|_| "info".into()))
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .with_target(false)
        // Otherwise a log on a full disk or a closed pipe is a panic.
        .log_internal_errors(false)
        .init();
    let options = jarvig_server::Options {
        data: arguments.data,
        listen: arguments.listen,
        advertise: arguments.advertise,
        stops_with_stdin: arguments.stop_with_stdin,
        template: match arguments.template {
            TemplateName::Bootstrap => Template::Bootstrap,
            TemplateName::Empty => Template::Empty,
            TemplateName::Courtyard => Template::Courtyard,
        },
    };
    match jarvig_server::serve(options) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("jarvig-server: {}", printable(&format!("{error:#}")));
            ExitCode::FAILURE
        }
    }
}
