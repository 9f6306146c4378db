//! The file `admin.invite`, kept true while the server runs.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Mutex;

use jarvig_protocol::Invite;

use crate::store::{StorageBackend, StoreError, audit, read_admin_invite, write_admin_invite};
use crate::system::lock;

pub const FIRST_WORLD: &str = "main";

pub struct AdminInvite {
    pub file: PathBuf,
    invite: Mutex<Invite>,
}

impl AdminInvite {
    pub fn write(storage: &dyn StorageBackend, invite: Invite) -> Result<Self, StoreError> {
        let file = write_admin_invite(storage.path(), &invite)?;
        Ok(Self {
            file,
            invite: Mutex::new(invite),
        })
    }

    /// Adds the servers that have started since.
    pub fn follow_servers(&self, storage: &dyn StorageBackend) {
        self.change(storage, |invite| {
            invite.learn_of(storage.servers().iter().map(String::as_str))
        });
    }

    /// Follows its world, if that has been renamed.
    pub fn follow_worlds(&self, storage: &dyn StorageBackend) {
        if let Ok(Some(world)) = admins_world(storage) {
            self.change(storage, |invite| invite.world = world);
        }
    }

    fn change(&self, storage: &dyn StorageBackend, change: impl FnOnce(&mut Invite)) {
        let mut invite = lock(&self.invite);
        let before = invite.clone();
        change(&mut invite);
        if *invite != before
            && let Err(error) = write_admin_invite(storage.path(), &invite)
        {
            tracing::warn!("{error}");
        }
    }
}

/// The world that the admin's invite names, unless there is none at all. It stays the same world
/// through renames, and also once it is deleted or missing: no script may find itself in another.
pub fn admins_world(storage: &dyn StorageBackend) -> Result<Option<String>, StoreError> {
    let names = storage.world_names()?;
    let last = read_admin_invite(storage.path()).map_or(FIRST_WORLD.into(), |invite| invite.world);
    if names.is_empty() || names.contains(&last) {
        return Ok(names.first().map(|_| last));
    }
    let events = audit::read(storage)?;
    let name = audit::present_name(&events, &last).unwrap_or(last);
    let was_deleted = events
        .iter()
        .any(|event| event.action == "delete" && event.subject == name);
    let is_known = was_deleted || names.contains(&name) || storage.missing()?.contains(&name);
    Ok(if is_known {
        Some(name)
    } else {
        names.into_iter().next()
    })
}

/// The address for invites, when none is advertised. A server that listens on every interface is
/// meant to be reached from other machines.
pub fn reachable(address: SocketAddr) -> (String, u16) {
    let mut ip = address.ip();
    if ip.is_unspecified() {
        let interfaces = if_addrs::get_if_addrs().unwrap_or_default();
        let running = interfaces.iter().filter(|link| link.is_oper_up());
        ip = outward(ip, running.map(|link| (&*link.name, link.ip())));
        tracing::info!(
            "invites name {ip}; if colleagues reach this machine by another address, give --advertise"
        );
    }
    (ip.to_string(), address.port())
}

/// The likeliest of a machine's interfaces: one of the family that is listened on, and last those that lead only to its
/// containers and virtual machines.
fn outward<'a>(listening: IpAddr, interfaces: impl Iterator<Item = (&'a str, IpAddr)>) -> IpAddr {
    const INWARD: [&str; 9] = [
        "docker",
        "br-",
        "virbr",
        "veth",
        "vEthernet",
        "vmnet",
        "vbox",
        "lxc",
        "cni",
    ];
    let is_usable = |(_, ip): &(&str, IpAddr)| match ip {
        IpAddr::V4(ip) => !ip.is_loopback() && !ip.is_link_local(),
        IpAddr::V6(ip) => listening.is_ipv6() && !ip.is_loopback() && !ip.is_unicast_link_local(),
    };
    let rank = |(name, ip): &(&str, IpAddr)| {
        (
            INWARD.iter().any(|prefix| name.starts_with(prefix)),
            ip.is_ipv4() != listening.is_ipv4(),
        )
    };
    let loopback = if listening.is_ipv4() {
        Ipv4Addr::LOCALHOST.into()
    } else {
        Ipv6Addr::LOCALHOST.into()
    };
    interfaces
        .filter(is_usable)
        .min_by_key(rank)
        .map_or(loopback, |(_, ip)| ip)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_on_every_interface_names_the_one_that_leads_out() {
        let all = [
            ("lo", "127.0.0.1"),
            ("docker0", "198.51.100.1"),
            ("eth0", "fe80::1"),
            ("eth0", "2001:db8::7"),
            ("eth0", "192.0.2.7"),
        ];
        let pick = |listening: &str, count| {
            let interfaces = all
                .iter()
                .take(count)
                .map(|(name, ip)| (*name, ip.parse().unwrap()));
            outward(listening.parse().unwrap(), interfaces).to_string()
        };
        assert_eq!(pick("0.0.0.0", 5), "192.0.2.7");
        assert_eq!(pick("::", 5), "2001:db8::7");
        assert_eq!(pick("0.0.0.0", 4), "198.51.100.1");
        assert_eq!(pick("0.0.0.0", 1), "127.0.0.1");
    }
}
