//! Which servers a client may be sent to. A loopback address leads to the client's own machine, so
//! it is right only if the client has come by such an address, and both servers share a machine.

use std::collections::BTreeSet;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::sync::Mutex;

use jarvig_protocol::Invite;

use crate::system::lock;

pub struct Reachability {
    /// This server's address, unless it serves nobody.
    pub own: Option<String>,
    /// The loopback addresses that were found to be on this machine.
    local: Mutex<BTreeSet<String>>,
}

impl Reachability {
    pub fn new(own: Option<String>) -> Self {
        let local = Mutex::default();
        Self { own, local }
    }

    /// Whether this server's clients find another server at the address that it has registered.
    pub fn includes(&self, other: &str) -> bool {
        let (Some(own), Some(sockets)) = (&self.own, loopback_sockets(other)) else {
            return true;
        };
        let Some(own_sockets) = loopback_sockets(own) else {
            return false;
        };
        if own_sockets.iter().any(|socket| sockets.contains(socket)) {
            return false;
        }
        let mut local = lock(&self.local);
        local.contains(other) || (sockets.iter().any(is_taken) && local.insert(other.into()))
    }

    /// Why this server and one of the others cannot send their clients to each other.
    pub fn conflict(&self, others: &[String]) -> Option<String> {
        lock(&self.local).retain(|address| others.contains(address));
        let own = self.own.as_deref()?;
        let is_loopback = |address: &str| loopback_sockets(address).is_some();
        let cause = |other: &String| match (is_loopback(own), is_loopback(other)) {
            (true, false) => Some(format!(
                "this server has the loopback address {own}, to which the one at {other} cannot \
                 send its clients"
            )),
            _ if self.includes(other) => None,
            (true, true) => Some(format!(
                "this server has the loopback address {own}, and one on another machine has {other}"
            )),
            (false, _) => Some(format!(
                "another server has the loopback address {other}, to which this one cannot send \
                 its clients"
            )),
        };
        Some(format!(
            "{}: give every server of this database an address that other machines can reach, \
             with --listen and --advertise",
            others.iter().find_map(cause)?
        ))
    }
}

/// What an address stands for, if it leads each machine to itself.
fn loopback_sockets(address: &str) -> Option<Vec<SocketAddr>> {
    let (host, port) = Invite::parse_address(address).ok()?;
    let name = host.trim_end_matches('.').to_ascii_lowercase();
    let both = vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()];
    let ips: Vec<IpAddr> = match host.parse().map(|ip: IpAddr| ip.to_canonical()) {
        Ok(ip) if ip.is_loopback() => vec![ip],
        Ok(ip) if ip.is_unspecified() => both,
        Err(_) if name.rsplit('.').next() == Some("localhost") => both,
        _ => return None,
    };
    Some(ips.into_iter().map(|ip| (ip, port).into()).collect())
}

/// Whether something on this machine listens there. Nothing is sent.
fn is_taken(address: &SocketAddr) -> bool {
    UdpSocket::bind(address).is_err_and(|error| error.kind() == io::ErrorKind::AddrInUse)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_that_other_machines_reach_sends_nobody_to_loopback_however_it_is_written() {
        let reach = Reachability::new(Some("one.example:7667".into()));
        for host in [
            "127.0.0.1",
            "127.0.1.1",
            "[::1]",
            "[::ffff:127.0.0.1]",
            "0.0.0.0",
            "LocalHost",
            "two.localhost.",
        ] {
            let other = format!("{host}:7667");
            assert!(!reach.includes(&other), "{other}");
            assert!(
                reach
                    .conflict(std::slice::from_ref(&other))
                    .unwrap()
                    .contains(&other)
            );
        }
        let others = ["localhost.example:7667", "192.0.2.1:7667"].map(String::from);
        assert!(others.iter().all(|it| reach.includes(it)));
        assert_eq!(reach.conflict(&others), None);
    }
}
