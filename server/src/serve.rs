//! A server's life: open its worlds' store, listen, and stop cleanly.

use std::convert::Infallible;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, UdpSocket};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use jarvig_protocol::wire::CloseCode;
use jarvig_protocol::{Invite, printable};
use jarvig_world::Template;

use crate::identity::Identity;
use crate::store::{
    CacheFolder, Claim, DataFolder, Deployment, Depot, Hosting, Loaded, Seedling,
    write_admin_invite,
};
use crate::upkeep::say;
use crate::worlds::{STOPPED, Worlds};
use crate::{metrics, net};

const FIRST_WORLD: &str = "main";
/// How long a stopping server waits for its clients to hear of it, and then for its disk.
const STOP_TIME: Duration = Duration::from_secs(3);

pub struct Options {
    pub data: PathBuf,
    pub hosting: Option<Hosting>,
    pub listen: SocketAddr,
    pub advertise: Option<(String, u16)>,
    pub metrics: Option<SocketAddr>,
    pub template: Template,
    pub unload_after: Duration,
    pub stops_with_stdin: bool,
}

pub fn template_named(name: &str) -> Result<Template, String> {
    match name {
        "bootstrap" => Ok(Template::Bootstrap),
        "empty" => Ok(Template::Empty),
        "courtyard" => Ok(Template::Courtyard),
        _ => Err("the templates are bootstrap, empty and courtyard".into()),
    }
}

/// All that a server has before its first client.
struct Opened {
    depot: Arc<dyn Depot>,
    identity: Identity,
    socket: UdpSocket,
    metrics: Option<TcpListener>,
    invite: Invite,
    /// The invite's world, if it is a data folder's.
    loaded: Option<Loaded>,
}

/// Serves until the process is told to stop.
pub fn serve(options: Options) -> anyhow::Result<()> {
    let runtime = tokio::runtime::Runtime::new().context("cannot start threads")?;
    (runtime.block_on(async { outlive_file_size_limit() })).context("cannot listen for signals")?;
    let opened = open(&options)?;
    let depot = opened.depot.clone();
    let result = runtime.block_on(run(opened, options));
    depot.leave();
    runtime.shutdown_background();
    result
}

fn open(options: &Options) -> anyhow::Result<Opened> {
    let cannot_listen = |address| format!("cannot listen on {address}");
    let bind = || {
        let socket =
            UdpSocket::bind(options.listen).with_context(|| cannot_listen(options.listen))?;
        let address = socket.local_addr()?;
        anyhow::Ok((
            socket,
            options
                .advertise
                .clone()
                .unwrap_or_else(|| reachable(address)),
        ))
    };
    let (depot, world, loaded, (socket, (host, port))): (Arc<dyn Depot>, _, _, _) =
        match &options.hosting {
            // A folder that cannot be served is refused now, and not when a client comes.
            None => {
                let folder = DataFolder::open(&options.data, None)?;
                let world = first_world(&folder, options.template)?;
                let loaded = match folder.claim(&world, None)? {
                    Claim::Held(loaded) => Some(*loaded),
                    _ => None,
                };
                folder.sweep();
                (Arc::new(folder), world, loaded, bind()?)
            }
            Some(hosting) => {
                let (cache, (socket, at)) = (CacheFolder::open(&options.data)?, bind()?);
                let address = Invite::format_address(&at.0, at.1);
                let deployment = Deployment::open(hosting, cache, Some(address), None)?;
                let world = first_world(&deployment, options.template)?;
                (Arc::new(deployment), world, None, (socket, at))
            }
        };
    let listen = |address| TcpListener::bind(address).with_context(|| cannot_listen(address));
    let identity = Identity::new(depot.secret())?;
    let mut invite = Invite {
        host,
        port,
        world,
        key: identity.fingerprint(),
        token: identity.admin_token(),
        others: Vec::new(),
    };
    invite.learn_of(depot.servers().iter().map(String::as_str));
    Ok(Opened {
        metrics: options.metrics.map(listen).transpose()?,
        depot,
        identity,
        socket,
        invite,
        loaded,
    })
}

/// The world that the admin's invite names. It is made if there is none at all.
fn first_world(depot: &dyn Depot, template: Template) -> anyhow::Result<String> {
    let worlds = depot.worlds()?;
    match worlds.first() {
        None => drop(depot.create(FIRST_WORLD, &Seedling::new(template)?)?),
        Some(first) if worlds.iter().all(|it| it.name != FIRST_WORLD) => {
            return Ok(first.name.clone());
        }
        Some(_) => {}
    }
    Ok(FIRST_WORLD.into())
}

async fn run(opened: Opened, options: Options) -> anyhow::Result<()> {
    let Opened {
        depot,
        identity,
        socket,
        metrics,
        invite,
        loaded,
    } = opened;
    let stop_signal = stop_signal().context("cannot listen for signals")?;
    let place = options.hosting.as_ref().map(|_| invite.address());
    let endpoint = net::endpoint(socket, &identity, &place.unwrap_or_default())?;
    let invite_file = write_admin_invite(&options.data, &invite)?;
    let worlds = Worlds::new(
        depot.clone(),
        invite.address(),
        invite.token.hashed(),
        options.unload_after,
    );
    if let Some(loaded) = loaded {
        worlds.adopt(&invite.world, loaded).await?;
    }
    let invite_file = printable(&invite_file.to_string_lossy()).into_owned();
    let mut line = format!(
        "listening on {} (admin invite in {invite_file})",
        endpoint.local_addr()?
    );
    if let Some(listener) = metrics {
        line += &format!("; metrics on {}", listener.local_addr()?);
        listener.set_nonblocking(true)?;
        tokio::spawn(metrics::serve(listener.try_into()?, depot.clone()));
    }
    say(line);

    tokio::select! {
        () = net::accept(&endpoint, worlds.clone(), options.template) => {}
        () = stop_signal => {}
        () = end_of_stdin(), if options.stops_with_stdin => {}
        never = renew_invite(&options.data, invite, &*depot), if options.hosting.is_some() => match never {},
    }
    tracing::info!("stopping");
    endpoint.close((CloseCode::Done as u32).into(), STOPPED.as_bytes());
    let wind_down = async { tokio::join!(endpoint.wait_idle(), worlds.stop()) };
    tokio::time::timeout(STOP_TIME, wind_down).await.ok();
    Ok(())
}

/// Adds servers that start later to the admin's invite.
async fn renew_invite(folder: &Path, mut invite: Invite, depot: &dyn Depot) -> Infallible {
    loop {
        tokio::time::sleep(Duration::from_secs(1)).await;
        let before = invite.clone();
        invite.learn_of(depot.servers().iter().map(String::as_str));
        if invite != before
            && let Err(error) = write_admin_invite(folder, &invite)
        {
            tracing::warn!("{error}");
        }
    }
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
