//! A server's life: open the data folder, listen, and stop cleanly.

use std::io::Write;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, bail};
use jarvig_protocol::wire::CloseCode;
use jarvig_protocol::{Invite, printable};
use jarvig_world::Template;

use crate::host::Host;
use crate::identity::Identity;
use crate::net;
use crate::store::DataFolder;

const FIRST_WORLD: &str = "main";
/// How long a stopping server waits for its clients to hear of it, and then for its disk.
const STOP_TIME: Duration = Duration::from_secs(3);

pub struct Options {
    pub data: PathBuf,
    pub listen: SocketAddr,
    pub advertise: Option<(String, u16)>,
    pub template: Template,
    pub stops_with_stdin: bool,
}

/// Serves until the process is told to stop.
pub fn serve(options: Options) -> anyhow::Result<()> {
    let runtime = tokio::runtime::Runtime::new().context("cannot start threads")?;
    let result = runtime.block_on(run(options));
    runtime.shutdown_background();
    result
}

async fn run(options: Options) -> anyhow::Result<()> {
    outlive_file_size_limit().context("cannot listen for signals")?;
    let folder = DataFolder::open(&options.data)?;
    let identity = Identity::new(folder.secret()?)?;
    let (store, authority) = folder.open_world(
        FIRST_WORLD,
        options.template,
        identity.admin_token().hashed(),
    )?;
    let backups = folder.backup_source(FIRST_WORLD, &store)?;
    let stop_signal = stop_signal().context("cannot listen for signals")?;
    let endpoint = net::bind(options.listen, &identity)
        .with_context(|| format!("cannot listen on {}", options.listen))?;
    let address = endpoint.local_addr()?;

    let (host, port) = options.advertise.unwrap_or_else(|| reachable(address));
    let invite = Invite {
        host,
        port,
        world: FIRST_WORLD.into(),
        key: identity.fingerprint(),
        token: identity.admin_token(),
    };
    let invite_file = folder.write_admin_invite(&invite)?;

    let (world, mut stopped) = Host::start(FIRST_WORLD, store, authority)?;
    let invite_file = printable(&invite_file.to_string_lossy()).into_owned();
    // Nobody may be reading, and that is no reason to stop.
    writeln!(
        std::io::stdout(),
        "listening on {address} (admin invite in {invite_file})"
    )
    .ok();

    tokio::select! {
        () = net::accept(&endpoint, identity, world.clone(), backups) => {}
        () = stop_signal => {}
        () = end_of_stdin(), if options.stops_with_stdin => {}
        _ = &mut stopped => bail!("the world's thread has failed; what was acknowledged is on disk"),
    }
    tracing::info!("stopping");
    endpoint.close((CloseCode::Done as u32).into(), b"the server has stopped");
    world.stop();
    let wind_down = async { tokio::join!(endpoint.wait_idle(), stopped) };
    tokio::time::timeout(STOP_TIME, wind_down).await.ok();
    Ok(())
}

async fn end_of_stdin() {
    let drain = || std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
    drop(tokio::task::spawn_blocking(drain).await);
}

/// The address for an invite, when none is advertised.
fn reachable(address: SocketAddr) -> (String, u16) {
    let ip = match address.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
        ip => ip,
    };
    if ip != address.ip() {
        tracing::warn!("the invite names {ip}, which works on this machine only: see --advertise");
    }
    (ip.to_string(), address.port())
}

/// Once its signal is caught, such a limit is a failed write like any other.
fn outlive_file_size_limit() -> std::io::Result<()> {
    #[cfg(unix)]
    drop(tokio::signal::unix::signal(libc::SIGXFSZ.into())?);
    Ok(())
}

#[cfg(unix)]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
