//! The URL of the database, read as libpq reads it. No error quotes it: it may hold a password.

use std::io;
use std::net::IpAddr;

use percent_encoding::percent_decode_str;
use tokio_postgres::config::{Config, Host, SslMode, TargetSessionAttrs};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::tls::{self, Mode};

const DEFAULT_PORT: u16 = 5432;

pub struct Address {
    /// For each host, the ways to connect to it, in the order in which to try them.
    pub hosts: Vec<Vec<Config>>,
    pub tls: MakeRustlsConnect,
}

pub fn parse(url: &str) -> io::Result<Address> {
    read(url).map_err(|cause| io::Error::other(format!("--database: {cause}")))
}

fn read(url: &str) -> Result<Address, String> {
    let rest = (url.strip_prefix("postgres://")).or_else(|| url.strip_prefix("postgresql://"));
    let rest = rest.ok_or("expected postgres://USER:PASSWORD@HOST/DATABASE")?;
    let (login, rest) = rest.split_at(rest.find('@').map_or(0, |at| at + 1));
    let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
    // Otherwise a part of the password would be looked up as a host, or quoted as a database.
    if place.contains('@') || login.contains("password=") {
        return Err("write each @ but the one before the host as %40".into());
    }
    let (hosts, database) = place.split_once('/').unwrap_or((place, ""));

    let (mut options, mut places, mut others) = (tls::Options::default(), Vec::new(), Vec::new());
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        let text = Some(percent_decode_str(value).decode_utf8_lossy().into_owned());
        let text = text.filter(|text| !text.is_empty());
        match key {
            "sslmode" => options.mode = Some(text.unwrap_or_default().parse()?),
            "sslrootcert" => options.roots = text,
            "sslcert" => options.certificate = text,
            "sslkey" => options.key = text,
            "host" => places.extend(value.split(',').map(|host| format!("host={host}"))),
            "hostaddr" | "port" => places.push(pair.to_owned()),
            // Only a primary is of any use.
            "target_session_attrs" => {}
            _ => others.push(pair),
        }
    }
    let config = |url: String| {
        url.parse::<Config>().map_err(|error| {
            let cause = std::error::Error::source(&error).map(|cause| cause.to_string());
            match cause.unwrap_or_else(|| error.to_string()) {
                // The option's name may be the end of a password that has a ? or an & in it.
                cause if cause.contains("unknown") && is_ambiguous(query) => {
                    "an option is unknown; in a password, write @ as %40 and & as %26".into()
                }
                cause => cause,
            }
        })
    };
    let others = others.join("&");
    let mut common = config(format!("postgres://{login}/{database}?{others}"))?;
    common.application_name("jarvig-server");
    common.target_session_attrs(TargetSessionAttrs::ReadWrite);
    let places = config(format!("postgres://@{hosts}?{}", places.join("&")))?;

    let is_plain_by_default = is_local(&places) && !options.names_a_certificate();
    let mode = options.mode.unwrap_or(match is_plain_by_default {
        true => Mode::Disable,
        false => Mode::VerifyFull,
    });
    Ok(Address {
        hosts: each_host(&places, &common, mode)?,
        tls: MakeRustlsConnect::new(options.client(mode)?),
    })
}

fn is_ambiguous(query: &str) -> bool {
    query.contains('@') || query.contains("password=")
}

/// Gives `common` each host of `places` in turn.
fn each_host(places: &Config, common: &Config, mode: Mode) -> Result<Vec<Vec<Config>>, String> {
    let (names, addresses) = (places.get_hosts(), places.get_hostaddrs());
    let (count, ports) = (names.len().max(addresses.len()), places.get_ports());
    if count == 0 {
        return Err("it names no host".into());
    }
    let fits = |length| length == 0 || length == count;
    if !fits(names.len()) || !fits(addresses.len()) || !(ports.len() == 1 || fits(ports.len())) {
        return Err("its lists of host, hostaddr and port differ in length".into());
    }
    let ways = |index: usize| {
        let (mut config, mut modes) = (common.clone(), mode.attempts());
        config.port(*ports.get(index).or(ports.first()).unwrap_or(&DEFAULT_PORT));
        match names.get(index) {
            Some(Host::Tcp(name)) => config.host(name),
            #[cfg(unix)]
            Some(Host::Unix(path)) => {
                modes = Mode::Disable.attempts();
                config.host_path(path)
            }
            None => config.host(addresses[index].to_string()),
        };
        if let Some(address) = addresses.get(index) {
            config.hostaddr(*address);
        }
        let with = |mode: &SslMode| config.ssl_mode(*mode).clone();
        modes.iter().map(with).collect()
    };
    Ok((0..count).map(ways).collect())
}

fn is_local(config: &Config) -> bool {
    let is_here = |host: &Host| match host {
        Host::Tcp(name) => {
            name == "localhost" || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
        }
        #[cfg(unix)]
        Host::Unix(_) => true,
    };
    config.get_hosts().iter().all(is_here) && config.get_hostaddrs().iter().all(IpAddr::is_loopback)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machine_is_reached_without_tls_unless_the_url_says_so() {
        for (url, mode) in [
            ("postgres://u@localhost/d", SslMode::Disable),
            (
                "postgres://u@[::1]:5433/d?connect_timeout=3",
                SslMode::Disable,
            ),
            (
                "postgres://u@127.0.0.1/d?sslmode=verify-full",
                SslMode::Require,
            ),
            ("postgresql://u@db.example/d", SslMode::Require),
            ("postgres://u@localhost,db.example/d", SslMode::Require),
            ("postgres://u@/d?hostaddr=192.0.2.1", SslMode::Require),
            (
                "postgres://u@db.example/d?sslmode=disable",
                SslMode::Disable,
            ),
            #[cfg(unix)]
            (
                "postgres://u@/d?host=/run/postgresql&sslmode=require",
                SslMode::Disable,
            ),
        ] {
            for way in parse(url).unwrap().hosts.concat() {
                assert_eq!(way.get_ssl_mode(), mode, "{url}");
            }
        }
    }

    #[test]
    fn each_host_has_its_port_and_the_whole_password() {
        for url in [
            "postgres://u:a?b=c/d@one:1,two:2/d?sslmode=require",
            "postgres://u:a%3Fb=c%2Fd@/d?host=one,two&port=1,2&sslmode=require",
        ] {
            let ways = parse(url).unwrap().hosts.concat();
            assert_eq!(ways.len(), 2);
            for (way, (name, port)) in ways.iter().zip([("one", 1), ("two", 2)]) {
                assert_eq!(way.get_hosts(), [Host::Tcp(name.into())]);
                assert_eq!(
                    (way.get_ports(), way.get_dbname()),
                    (&[port][..], Some("d"))
                );
                assert_eq!(way.get_password(), Some(&b"a?b=c/d"[..]));
            }
        }
    }

    #[test]
    fn a_bad_url_is_refused_by_its_fault_and_without_its_password() {
        for (url, cause) in [
            ("mysql://u:hunter2@h/d", "expected postgres://"),
            ("postgres://u:hunter2@h:x/d", "port"),
            ("postgres://u:hunter2@/d", "no host"),
            ("postgres://u:hunter2@h/d?colour=red", "`colour`"),
            ("postgres://u:hunter2@h/d?sslmode=yes", "sslmode is one of"),
            (
                "postgres://u:hunter2@h/d?sslrootcert=no%20such",
                "\"no such\"",
            ),
            (
                "postgres://u:hunter2@h/d?sslrootcert=system&sslmode=require",
                "needs sslmode=verify-full",
            ),
            ("postgres://u:hunter2@h/d?sslcert=a", "sslkey"),
            ("postgres://u:a@hunter2@h/d", "%40"),
            ("postgres://u:a@h/hunter2@h/d", "%40"),
            ("postgres://u:a@h?hunter2=x@h/d", "%40"),
            ("postgres://h/d?password=a@hunter2", "%40"),
            ("postgres://h/d?password=a&hunter2=b", "%26"),
        ] {
            let error = parse(url).err().unwrap().to_string();
            assert!(
                error.contains(cause) && !error.contains("hunter2"),
                "{error}"
            );
        }
    }
}
