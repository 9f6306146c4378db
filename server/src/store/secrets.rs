//! What a server's key and its admin's token are derived from, and the text that holds them.
//! The contexts of the derivations are part of the stored format.

use std::fmt::Write;
use std::io;

use blake3::Hash;
use jarvig_protocol::Token;

use crate::system::random;

/// None of the three tells anything of another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Secrets {
    /// The seed of the server's Ed25519 key.
    pub key: [u8; 32],
    /// The seed of the admin's token. A backup has none.
    admin: Option<[u8; 32]>,
    /// The hash of the token that the admin had when this data was backed up.
    pub former_admin: Option<[u8; 32]>,
}

impl Secrets {
    pub fn random() -> io::Result<Self> {
        Ok(Self {
            key: random()?,
            admin: Some(random()?),
            former_admin: None,
        })
    }

    /// Format 1 had one secret for both.
    pub fn of_format_1(secret: [u8; 32]) -> Self {
        Self {
            key: blake3::derive_key("JARVIG server key 1", &secret),
            admin: Some(secret),
            former_admin: None,
        }
    }

    pub fn admin_token(&self) -> Option<Token> {
        let token =
            |seed: [u8; 32]| Token::from_secret(blake3::derive_key("JARVIG admin token 1", &seed));
        self.admin.map(token)
    }

    /// Makes a token for the admin, if there is none.
    pub fn with_admin(self) -> io::Result<Self> {
        let admin = Some(self.admin.map_or_else(random, Ok)?);
        Ok(Self { admin, ..self })
    }

    pub fn with_new_admin(self) -> io::Result<Self> {
        let admin = Some(random()?);
        Ok(Self { admin, ..self })
    }

    /// Voids every token that the admin has had.
    pub fn rotated(self, with_key: bool) -> io::Result<Self> {
        let new = Self::random()?;
        let key = if with_key { new.key } else { self.key };
        Ok(Self { key, ..new })
    }

    /// Keeps the key, and of the admin's token only the hash.
    pub fn for_backup(self) -> Self {
        let former_admin = self.admin_token().map(|token| token.hashed());
        Self {
            admin: None,
            former_admin,
            ..self
        }
    }

    /// A name and a value in hex on each line, and last a checksum.
    pub fn to_text(self) -> String {
        let mut text = String::new();
        for (name, value) in [
            ("key", Some(self.key)),
            ("admin", self.admin),
            ("former-admin", self.former_admin),
        ] {
            value.map(|bytes| writeln!(text, "{name} {}", Hash::from_bytes(bytes)));
        }
        format!("{text}checksum {}\n", blake3::hash(text.as_bytes()))
    }

    /// `None` if the text is damaged.
    pub fn from_text(bytes: &[u8]) -> Option<Self> {
        let text = jarvig_protocol::decode_text(bytes)?;
        let words: Vec<_> = text.split_whitespace().collect();
        if let [Ok(secret), Ok(hash)] = words.iter().map(Hash::from_hex).collect::<Vec<_>>()[..] {
            return (blake3::hash(secret.as_bytes()) == hash)
                .then(|| Self::of_format_1(secret.into()));
        }
        let value = |name| {
            let [_, value] = words.as_chunks().0.iter().find(|[word, _]| *word == name)?;
            Hash::from_hex(value).ok().map(<[u8; 32]>::from)
        };
        let secrets = Self {
            key: value("key")?,
            admin: value("admin"),
            former_admin: value("former-admin"),
        };
        let is_intact = secrets.to_text().split_whitespace().eq(words);
        is_intact.then_some(secrets)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_text_reads_back_and_no_changed_or_cut_one_does() {
        let restored = Secrets::random()
            .unwrap()
            .for_backup()
            .with_admin()
            .unwrap();
        let text = restored.to_text();
        assert!(Secrets::from_text(text.replace('\n', "\r\n").as_bytes()) == Some(restored));
        for at in 0..text.len() - 1 {
            let mut bytes = text.clone().into_bytes();
            assert!(Secrets::from_text(&bytes[..at]).is_none(), "{at}");
            bytes[at] ^= 0x10;
            assert!(Secrets::from_text(&bytes).is_none(), "{at}");
        }
    }

    #[test]
    fn a_backup_of_format_1_secrets_has_nothing_that_gives_the_token() {
        let text = Secrets::of_format_1([7; 32]).for_backup().to_text();
        assert!(!text.contains(&"07".repeat(32)));
        assert!(
            Secrets::from_text(text.as_bytes())
                .unwrap()
                .admin_token()
                .is_none()
        );
    }
}
