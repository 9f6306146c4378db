//! Invite links: `jarvig://HOST:PORT/WORLD?key=FINGERPRINT&token=TOKEN`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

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
    /// `HOST:PORT`, with brackets around an IPv6 address.
    pub fn address(&self) -> String {
        let Self { host, port, .. } = self;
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
        format!("jarvig://{address}/{world}?key={key}&token={token}")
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

fn is_word(text: &str, marks: &str) -> bool {
    let allowed = |c: char| c.is_ascii_alphanumeric() || marks.contains(c);
    (1..256).contains(&text.len()) && text.chars().all(allowed)
}

impl FromStr for Invite {
    type Err = InviteError;

    fn from_str(text: &str) -> Result<Self, InviteError> {
        let text = text.trim_start_matches('\u{feff}').trim();
        let rest = text.strip_prefix("jarvig://");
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
        Ok(Self {
            host,
            port,
            world: world.to_owned(),
            key,
            token: Token(token.to_owned()),
        })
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
            (link.split('&').next().unwrap().into(), "in quotes"),
        ] {
            let error = broken.parse::<Invite>().unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }

    #[test]
    fn debug_output_hides_the_token() {
        assert!(!format!("{:?}", invite("localhost")).contains("abab"));
    }
}
