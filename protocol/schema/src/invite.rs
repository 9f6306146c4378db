//! Invite links: `jarvig://HOST:PORT/WORLD?key=FINGERPRINT&token=TOKEN`, and where servers share
//! their worlds `&also=HOST:PORT,HOST:PORT`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::limits;

/// All that a client needs to join a world.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invite {
    /// A host name or IP address, without brackets.
    pub host: String,
    /// The server's UDP port.
    pub port: u16,
    /// The world's name.
    pub world: String,
    /// The only server key that the client will talk to.
    pub key: KeyFingerprint,
    /// The proof of who the client is.
    pub token: Token,
    /// The hosts and ports of servers to try when the first does not answer.
    pub others: Vec<(String, u16)>,
}

/// The BLAKE3 hash of a server's public key in DER (SubjectPublicKeyInfo) form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeyFingerprint(blake3::Hash);

impl KeyFingerprint {
    /// The fingerprint of a public key.
    pub fn of(public_key_der: &[u8]) -> Self {
        Self(blake3::hash(public_key_der))
    }
}

impl fmt::Display for KeyFingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A secret. It prints only through [`Invite::to_link`].
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Token(String);

impl Token {
    /// A new token, for an invite.
    pub fn random() -> Self {
        // Each half has 122 random bits.
        let halves = [uuid::Uuid::new_v4(), uuid::Uuid::new_v4()].map(uuid::Uuid::into_bytes);
        Self::from_secret(bytemuck::cast(halves))
    }

    /// The token that stands for these secret bytes.
    pub fn from_secret(secret: [u8; 32]) -> Self {
        Self(blake3::Hash::from_bytes(secret).to_string())
    }

    /// What a server keeps and compares in the token's place.
    pub fn hashed(&self) -> [u8; 32] {
        blake3::derive_key("JARVIG token hash 1", self.0.as_bytes())
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Token(hidden)")
    }
}

/// Why text is not an invite link. It never quotes the text, which may hold a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("this is not an invite link: {0}")]
pub struct InviteError(&'static str);

impl Invite {
    /// Whether text seems to hold a link, even a broken one, and so must not be quoted.
    pub fn is_within(text: &str) -> bool {
        ["jarvig://", "&token=", "?token="]
            .iter()
            .any(|mark| text.contains(mark))
    }

    /// Whether the host means the machine that uses the link.
    pub fn is_local(&self) -> bool {
        let address = self.host.parse::<std::net::IpAddr>();
        address.map_or(self.host == "localhost", |ip| {
            ip.to_canonical().is_loopback()
        })
    }

    /// `HOST:PORT`, with brackets around an IPv6 address.
    pub fn address(&self) -> String {
        Self::format_address(&self.host, self.port)
    }

    /// The reverse of [`Self::parse_address`].
    pub fn format_address(host: &str, port: u16) -> String {
        if host.contains(':') {
            format!("[{host}]:{port}")
        } else {
            format!("{host}:{port}")
        }
    }

    /// The link, token included.
    pub fn to_link(&self) -> String {
        let Self { world, key, .. } = self;
        let (address, token) = (self.address(), &self.token.0);
        let mut link = format!("jarvig://{address}/{world}?key={key}&token={token}");
        for (index, (host, port)) in self.others.iter().enumerate() {
            link += if index == 0 { "&also=" } else { "," };
            link += &Self::format_address(host, *port);
        }
        link
    }

    /// Puts these addresses ahead of the [others](Self::others), of which only
    /// [a few](limits::OTHER_SERVERS) are kept. What is no address is left out.
    pub fn learn_of<'a>(&mut self, addresses: impl IntoIterator<Item = &'a str>) {
        let new = (addresses.into_iter()).filter_map(|text| Self::parse_address(text).ok());
        for other in new.chain(std::mem::take(&mut self.others)) {
            let is_first = other.0 == self.host && other.1 == self.port;
            if self.others.len() < limits::OTHER_SERVERS
                && !is_first
                && !self.others.contains(&other)
            {
                self.others.push(other);
            }
        }
    }

    /// Splits `HOST:PORT`.
    pub fn parse_address(address: &str) -> Result<(String, u16), &'static str> {
        let (host, port) = address.rsplit_once(':').ok_or("the address has no port")?;
        let port = port.parse().ok().filter(|&port| port != 0);
        let port = port.ok_or("the port is not a number from 1 to 65535")?;
        let (host, marks) = match host.strip_prefix('[').and_then(|h| h.strip_suffix(']')) {
            Some(inner) => (inner, ":."),
            None => (host, "-_."),
        };
        if !is_word(host, marks) {
            return Err("the host is not a name or an IP address");
        }
        Ok((host.to_owned(), port))
    }
}

/// Says why no world can have this name, if none can. One that passes is a plain folder name on
/// every system, also where case is ignored.
pub fn check_world_name(name: &str) -> Result<(), String> {
    let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_".contains(c);
    let most = limits::WORLD_NAME_BYTES;
    match name.as_bytes() {
        _ if !name.chars().all(allowed) => {
            Err("a world's name has only a-z, 0-9, \"-\" and \"_\"".into())
        }
        _ if !(1..=most).contains(&name.len()) => {
            Err(format!("a world's name has from 1 to {most} characters"))
        }
        [b'-' | b'_', ..] => Err("a world's name starts with a letter or a digit".into()),
        b"con"
        | b"prn"
        | b"aux"
        | b"nul"
        | [b'c', b'o', b'm', b'0'..=b'9']
        | [b'l', b'p', b't', b'0'..=b'9'] => Err(format!(
            "\"{name}\" is a device on Windows, and cannot name a world"
        )),
        _ => Ok(()),
    }
}

fn is_word(text: &str, marks: &str) -> bool {
    let allowed = |c: char| c.is_ascii_alphanumeric() || marks.contains(c);
    (1..256).contains(&text.len()) && text.chars().all(allowed)
}

impl FromStr for Invite {
    type Err = InviteError;

    fn from_str(text: &str) -> Result<Self, InviteError> {
        // It may have been read from a file with its byte order mark.
        let text = crate::text::decode_text(text.as_bytes()).unwrap_or_default();
        let rest = text.trim().strip_prefix("jarvig://");
        let rest = rest.ok_or(InviteError("it does not start with jarvig://"))?;
        let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (address, world) = path.split_once('/').unwrap_or((path, ""));
        let (host, port) = Self::parse_address(address).map_err(InviteError)?;
        if !is_word(world, "-_") {
            return Err(InviteError("it names no world after the address"));
        }
        let parameter = |name: &str| {
            let mut pairs = query.split('&').filter_map(|pair| pair.split_once('='));
            pairs.find(|(key, _)| *key == name).map(|(_, value)| value)
        };
        let key = parameter("key").ok_or(InviteError("it has no key"))?;
        let key = key.parse().map(KeyFingerprint);
        let key = key.map_err(|_| InviteError("its key is not 64 hex digits"))?;
        let token = parameter("token").filter(|token| is_word(token, "-_"));
        let token = token.ok_or(InviteError(
            "it has no token (a shell cuts a link at the & unless it is in quotes)",
        ))?;
        let others = parameter("also")
            .into_iter()
            .flat_map(|list| list.split(','));
        if others
            .clone()
            .any(|other| Self::parse_address(other).is_err())
        {
            return Err(InviteError("one of its other servers is not HOST:PORT"));
        }
        let mut invite = Self {
            host,
            port,
            world: world.to_owned(),
            key,
            token: Token(token.to_owned()),
            others: Vec::new(),
        };
        invite.learn_of(others);
        Ok(invite)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn invite(host: &str) -> Invite {
        Invite {
            host: host.into(),
            port: 7667,
            world: "main".into(),
            key: KeyFingerprint::of(b"key"),
            token: Token::from_secret([0xab; 32]),
            others: Vec::new(),
        }
    }

    #[test]
    fn a_link_reads_back_even_from_a_windows_text_file() {
        for invite in ["127.0.0.1", "::1", "build-box.example"].map(invite) {
            let saved = format!("\u{feff}{}\r\n", invite.to_link());
            assert_eq!(saved.parse(), Ok(invite));
        }
    }

    #[test]
    fn a_broken_link_names_its_fault() {
        let link = invite("localhost").to_link();
        for (broken, cause) in [
            (link.replace("jarvig:", "https:"), "start with jarvig://"),
            (link.replace(":7667", ""), "no port"),
            (link.replace("7667", "99999"), "port is not"),
            (link.replace("/main", "/../x"), "no world"),
            (link.replace("key=", "key=0"), "64 hex digits"),
            (link.clone() + "&also=b:1,c", "other servers"),
            (link.split('&').next().unwrap().into(), "in quotes"),
        ] {
            let error = broken.parse::<Invite>().unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }

    #[test]
    fn a_link_carries_a_few_other_servers_and_the_latest_first() {
        let mut invite = invite("a");
        invite.learn_of(["b:1", "a:7667", "nonsense"]);
        invite.learn_of(["[::1]:2", "b:1"]);
        assert!(invite.to_link().ends_with("&also=[::1]:2,b:1"));
        assert_eq!(invite.to_link().parse(), Ok(invite.clone()));
        let many: Vec<_> = (1..99).map(|port| format!("c:{port}")).collect();
        invite.learn_of(many.iter().map(String::as_str));
        assert_eq!(invite.others.len(), limits::OTHER_SERVERS);
    }

    #[test]
    fn a_worlds_name_is_a_plain_folder_name_everywhere() {
        for good in ["main", "2", "level_01-b", "console", &"x".repeat(64)] {
            assert_eq!(check_world_name(good), Ok(()));
        }
        let bad = r". .. ../x /x a/b a\b c: Main main.new nul com1 -x é".split(' ');
        for bad in bad.chain(["", "a b", "a\0", &"x".repeat(65)]) {
            assert!(check_world_name(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn debug_output_hides_the_token() {
        assert!(!format!("{:?}", invite("localhost")).contains("abab"));
    }
}
