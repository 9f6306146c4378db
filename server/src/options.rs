//! The server's options, as its command line gives them.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use jarvig_protocol::Invite;
use jarvig_world::Template;

use crate::store::{Hosting, template_named};

#[derive(Args)]
#[group(skip)]
pub struct Options {
    /// The data folder, or in shared hosting this server's cache; it is made if it is missing
    #[arg(long, global = true, value_name = "DIR")]
    #[arg(default_value = "./jarvig-data")]
    pub data: PathBuf,
    /// The UDP address to listen on; port 0 picks a free port
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7667", value_parser = socket_address)]
    pub listen: SocketAddr,
    /// The address to put in invites, if clients reach the server by another than it listens on
    #[arg(long, value_name = "HOST:PORT", value_parser = Invite::parse_address)]
    pub advertise: Option<(String, u16)>,
    /// What a new world starts with; a world that exists is left as it is
    #[arg(long, default_value = "bootstrap", value_parser = template())]
    pub template: Template,
    /// Shared hosting: the PostgreSQL database for journals and leases
    #[arg(long, global = true, value_name = "postgres://…")]
    #[arg(env = "JARVIG_DATABASE", hide_env_values = true)]
    pub database: Option<String>,
    /// Shared hosting: the bucket for snapshots and blobs; AWS_* variables say how to reach it
    #[arg(long, global = true, value_name = "s3://BUCKET", env = "JARVIG_ASSETS")]
    pub assets: Option<String>,
    /// The TCP address on which to serve /metrics and /healthz
    #[arg(long, value_name = "ADDR", value_parser = socket_address)]
    pub metrics: Option<SocketAddr>,
    /// How long a world stays in memory after its last client has left
    #[arg(long, value_name = "SECONDS", default_value_t = 300)]
    pub unload_after: u32,
    /// How much of the disk or the database one world may take
    #[arg(long, value_name = "GIB", default_value = "100", value_parser = gibibytes)]
    pub world_quota: u64,
    /// Shared hosting: how much of the blobs this server keeps copies of
    #[arg(long, value_name = "GIB", default_value = "20", value_parser = gibibytes)]
    pub cache_size: u64,
    /// How the log on standard error is written
    #[arg(long, global = true, value_enum, default_value = "text")]
    pub log_format: LogFormat,
    /// Stop when standard input ends, so as to end with the program that started the server
    #[arg(long)]
    pub stop_with_stdin: bool,
}

impl Options {
    /// Where the shared worlds are, if both halves of that are given.
    pub fn hosting(&self) -> Option<Hosting> {
        let (database, assets) = self.database.clone().zip(self.assets.clone())?;
        Some(Hosting { database, assets })
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum LogFormat {
    /// Lines for people
    Text,
    /// An object on each line
    Json,
}

fn template() -> impl TypedValueParser<Value = Template> {
    let bootstrap = "Two triangles, three lights and a reflection probe";
    let names = [
        ("bootstrap", bootstrap),
        ("empty", "World Settings alone"),
        ("courtyard", "A small, lit level of blocks"),
        ("village", "Houses among hills, with prefabs and game data"),
    ];
    PossibleValuesParser::new(names.map(|(name, help)| PossibleValue::new(name).help(help)))
        .try_map(|name| template_named(&name))
}

fn socket_address(text: &str) -> Result<SocketAddr, String> {
    let invalid = |error| format!("{error}; expected HOST:PORT");
    let first = text.to_socket_addrs().map_err(invalid)?.next();
    first.ok_or_else(|| "that name has no address".into())
}

fn gibibytes(text: &str) -> Result<u64, &'static str> {
    let size = text.parse::<f64>().ok().filter(|size| *size > 0.0);
    let size = size.ok_or("expected a number of GiB above 0, such as 50 or 0.5")?;
    Ok((size * f64::from(1 << 30)) as u64)
}
