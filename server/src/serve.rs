//! A server's life: open its worlds' store, listen, and stop cleanly.

use std::convert::Infallible;
use std::net::{TcpListener, UdpSocket};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use jarvig_protocol::wire::CloseCode;
use jarvig_protocol::{Invite, printable};
use jarvig_world::Template;

use crate::admin_invite::{AdminInvite, FIRST_WORLD, admins_world, reachable};
use crate::identity::Identity;
use crate::maintenance::print_line;
use crate::options::Options;
use crate::store::{
    CacheFolder, DataFolder, Deployment, Loaded, NewWorld, StorageBackend, missing_world, repair,
    trash,
};
use crate::system::unix_millis;
use crate::worlds::{STOPPED, Worlds};
use crate::{metrics, monitoring, net};

/// How long a stopping server waits for its clients to hear of it, and then for its disk.
const STOP_TIME: Duration = Duration::from_secs(3);

/// All that a server has before its first client.
struct Opened {
    storage: Arc<dyn StorageBackend>,
    identity: Identity,
    socket: UdpSocket,
    metrics: Option<TcpListener>,
    invite: Invite,
    /// The invite's world, if it is a data folder's.
    loaded: Option<Loaded>,
}

/// Serves until the process is told to stop.
pub fn serve(options: &Options) -> anyhow::Result<()> {
    let runtime = tokio::runtime::Runtime::new().context("cannot start threads")?;
    (runtime.block_on(async { outlive_file_size_limit() })).context("cannot listen for signals")?;
    let opened = open(options)?;
    let storage = opened.storage.clone();
    let result = runtime.block_on(run(opened, options));
    storage.leave();
    runtime.shutdown_background();
    result
}

fn open(options: &Options) -> anyhow::Result<Opened> {
    let cannot_listen = |address| format!("cannot listen on {address}");
    let listen = |address| TcpListener::bind(address).with_context(|| cannot_listen(address));
    // Both come before anything is upgraded.
    let metrics = options.metrics.map(listen).transpose()?;
    let bind = || {
        let socket =
            UdpSocket::bind(options.listen).with_context(|| cannot_listen(options.listen))?;
        let address = socket.local_addr()?;
        let advertised = options.advertise.clone();
        anyhow::Ok((socket, advertised.unwrap_or_else(|| reachable(address))))
    };
    let (socket, host, port, world, loaded);
    let storage: Arc<dyn StorageBackend> = if let Some(hosting) = options.hosting() {
        let cache = CacheFolder::open(&options.data, options.cache_size)?;
        (socket, (host, port)) = bind()?;
        let address = Invite::format_address(&host, port);
        let deployment = Deployment::open(&hosting, cache, Some(address), None)?;
        (world, loaded) = (first_world(&deployment, options.template)?, None);
        Arc::new(deployment)
    } else {
        let folder = DataFolder::open(&options.data, None)?;
        (socket, (host, port)) = bind()?;
        world = first_world(&folder, options.template)?;
        loaded = load_first_world(&folder, &world)?;
        Arc::new(folder)
    };
    let secrets = storage.secrets();
    let identity = Identity::new(secrets.key)?;
    let mut invite = Invite {
        host,
        port,
        world,
        key: identity.fingerprint,
        token: secrets.admin_token().context("the admin has no token")?,
        others: Vec::new(),
    };
    invite.learn_of(storage.servers().iter().map(String::as_str));
    Ok(Opened {
        metrics,
        storage,
        identity,
        socket,
        invite,
        loaded,
    })
}

/// The world that the admin's invite names. It is made if there is none at all.
fn first_world(storage: &dyn StorageBackend, template: Template) -> anyhow::Result<String> {
    repair::install_repaired(storage)?;
    if let Some(name) = admins_world(storage)? {
        return Ok(name);
    }
    storage.create(FIRST_WORLD, &NewWorld::new(template)?)?;
    Ok(FIRST_WORLD.into())
}

/// A folder with nothing to serve is refused now, and not when a client comes. One with other
/// worlds serves those.
fn load_first_world(folder: &DataFolder, name: &str) -> anyhow::Result<Option<Loaded>> {
    let loaded = match folder.claim(name, None) {
        Ok(claimed) => claimed.ok(),
        Err(error) if folder.world_names()?.iter().all(|other| other == name) => {
            return Err(error.into());
        }
        Err(error) => {
            tracing::error!(world = name, "cannot load the world: {error}");
            metrics::METRICS.failed_loads.inc();
            None
        }
    };
    folder.prepare()?;
    for name in folder.missing()? {
        tracing::error!(world = name, "{}", missing_world(&name));
    }
    Ok(loaded)
}

async fn run(opened: Opened, options: &Options) -> anyhow::Result<()> {
    let (storage, invite) = (opened.storage, opened.invite);
    let stop_signal = stop_signal().context("cannot listen for signals")?;
    let is_shared = options.hosting().is_some();
    let place = is_shared.then(|| invite.address());
    let endpoint = net::endpoint(opened.socket, &opened.identity, &place.unwrap_or_default())?;
    let admin_invite = Arc::new(AdminInvite::write(&*storage, invite.clone())?);
    let worlds = Worlds::new(storage.clone(), &invite, options);
    if let Some(loaded) = opened.loaded {
        worlds.adopt(&invite.world, loaded).await?;
    }
    let invite_file = printable(&admin_invite.file.to_string_lossy()).into_owned();
    let address = endpoint.local_addr()?;
    let mut line = format!("listening on {address} (admin invite in {invite_file})");
    if let Some(listener) = opened.metrics {
        line += &format!("; metrics on {}", listener.local_addr()?);
        listener.set_nonblocking(true)?;
        tokio::spawn(monitoring::serve(listener.try_into()?, storage.clone()));
    }
    print_line(line);

    let service = net::Service {
        worlds: worlds.clone(),
        template: options.template,
        admin_invite: admin_invite.clone(),
    };
    tokio::select! {
        () = net::accept(&endpoint, service) => {}
        never = empty_trash(storage.clone()) => match never {},
        never = worlds.watch_for_rollbacks(), if is_shared => match never {},
        () = stop_signal => {}
        () = end_of_stdin(), if options.stop_with_stdin => {}
        never = renew_invite(&admin_invite, &*storage), if is_shared => match never {},
    }
    tracing::info!("stopping");
    endpoint.close((CloseCode::Done as u32).into(), STOPPED.as_bytes());
    let wind_down = async { tokio::join!(endpoint.wait_idle(), worlds.stop()) };
    tokio::time::timeout(STOP_TIME, wind_down).await.ok();
    Ok(())
}

/// Adds servers that start later to the admin's invite.
async fn renew_invite(invite: &AdminInvite, storage: &dyn StorageBackend) -> Infallible {
    loop {
        tokio::time::sleep(Duration::from_secs(1)).await;
        invite.follow_servers(storage);
    }
}

/// Removes for good the deleted worlds whose time was up an hour ago and still is, so that a clock
/// which is wrong for a while costs none.
async fn empty_trash(storage: Arc<dyn StorageBackend>) -> Infallible {
    loop {
        let (storage, before) = (storage.clone(), unix_millis());
        tokio::time::sleep(Duration::from_hours(1)).await;
        let empty = move || trash::empty(&*storage, before.min(unix_millis()));
        if let Ok(Err(error)) = tokio::task::spawn_blocking(empty).await {
            tracing::warn!("cannot remove deleted worlds: {error}");
        }
    }
}

async fn end_of_stdin() {
    let drain = || std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
    drop(tokio::task::spawn_blocking(drain).await);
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
