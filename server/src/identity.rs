//! Who the server is.

use std::sync::Arc;

use anyhow::Context;
use jarvig_protocol::KeyFingerprint;
use quinn::rustls::crypto::ring::sign::any_eddsa_type;
use quinn::rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer};
use quinn::rustls::sign::CertifiedKey;

/// What precedes the seed in the PKCS #8 form of an Ed25519 key (RFC 8410).
const ED25519_PKCS8_PREFIX: [u8; 16] = [
    0x30, 0x2e, 0x02, 0x01, 0x00, 0x30, 0x05, 0x06, 0x03, 0x2b, 0x65, 0x70, 0x04, 0x22, 0x04, 0x20,
];

/// Every key that the server has, each derived from one seed.
pub struct Identity {
    seed: [u8; 32],
    pub key: Arc<CertifiedKey>,
    pub fingerprint: KeyFingerprint,
}

impl Identity {
    pub fn new(seed: [u8; 32]) -> anyhow::Result<Self> {
        let pkcs8 = PrivatePkcs8KeyDer::from([&ED25519_PKCS8_PREFIX[..], &seed].concat());
        let signer = any_eddsa_type(&pkcs8).context("cannot make the server's key")?;
        let public = signer.public_key().context("the key has no public half")?;
        let public = CertificateDer::from(public.to_vec());
        Ok(Self {
            seed,
            fingerprint: KeyFingerprint::of(&public),
            key: Arc::new(CertifiedKey::new(vec![public], signer)),
        })
    }

    /// Signs stateless resets. Being the same after a restart, it lets clients notice one at once.
    /// Servers that share a key differ in `place`, or each could be made to end the others'
    /// connections.
    pub fn reset_key(&self, place: &str) -> [u8; 32] {
        let material = [&self.seed, place.as_bytes()].concat();
        blake3::derive_key("JARVIG reset key 1", &material)
    }

    /// Marks connection ids as this server's: only those are answered with a reset.
    pub fn connection_id_key(&self) -> u64 {
        let [a, b, c, d, e, f, g, h, ..] = blake3::derive_key("JARVIG id key 1", &self.seed);
        u64::from_le_bytes([a, b, c, d, e, f, g, h])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_always_gives_the_same_invite() {
        let secrets = crate::store::Secrets::of_format_1([7; 32]);
        let identity = Identity::new(secrets.key).unwrap();
        let invite = jarvig_protocol::Invite {
            host: "localhost".into(),
            port: 1,
            world: "main".into(),
            key: identity.fingerprint,
            token: secrets.admin_token().unwrap(),
            others: Vec::new(),
        };
        let link = "jarvig://localhost:1/main\
            ?key=47f7d84b6e01104926297fd8abd1a3ed0fc485f46af5194918e442c2df62a760\
            &token=7cec51626bbc8a05d3ad9efbd979c376807226e6736e6d1e0be47d2d19e3b258";
        assert_eq!(invite.to_link(), link);
    }
}
