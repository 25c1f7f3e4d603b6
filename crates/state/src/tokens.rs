//! Keeps a refresh token that the server has rotated.
//!
//! It is sealed with the token that the user gave, which is stored nowhere here. So the state alone is worthless, and a
//! token that the user enters anew takes over by itself.

use std::fs::File;

use aws_lc_rs::aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey};
use aws_lc_rs::hmac;
use pipewright_record::Fault;
use secrecy::{ExposeSecret, SecretString};

use crate::database::{Database, params};
use crate::store::Home;
use crate::{Journal, Store};

#[derive(Clone)]
pub struct RotatedToken {
    store: Store,
    name: String,
    key: hmac::Tag,
}

/// Keeps every other process from refreshing the token, until it is dropped.
pub struct HeldToken {
    token: RotatedToken,
    /// On a server, this connection holds the lock.
    database: Database,
    _file: Option<File>,
}

impl Journal {
    /// For a run that has a throwaway state, where a rotated token would be lost.
    pub fn with_tokens_in(mut self, store: Store) -> Self {
        self.token_store = Some(store);
        self
    }

    /// Previews get one too: a refresh spends the old token whoever asks.
    pub fn rotated_token(&self, given: &SecretString) -> RotatedToken {
        let given = hmac::Key::new(hmac::HMAC_SHA256, given.expose_secret().as_bytes());
        let name = hmac::sign(&given, b"name").as_ref()[..12].iter().map(|byte| format!("{byte:02x}")).collect();
        RotatedToken {
            store: self.token_store.as_ref().unwrap_or(&self.store).never_cut_off(),
            name,
            key: hmac::sign(&given, b"key"),
        }
    }
}

impl RotatedToken {
    /// Waits until no other process is refreshing this token.
    pub fn hold(self) -> Result<HeldToken, Fault> {
        let mut database = Database::create(&self.store, true)?;
        let _file = match &self.store.home {
            Home::Folder(folder) => Some(folder.lock(&format!("{}.lock", self.name))?),
            Home::Server(server) => {
                database.execute("SELECT pg_advisory_lock($1)", params![server.lock_key(&self.name)])?;
                None
            }
        };
        Ok(HeldToken { token: self, database, _file })
    }

    fn unsealed(&self, mut sealed: Vec<u8>) -> Option<SecretString> {
        let (nonce, sealed) = sealed.split_at_mut_checked(NONCE_LEN)?;
        let nonce = Nonce::try_assume_unique_for_key(nonce).ok()?;
        let key = RandomizedNonceKey::new(&AES_256_GCM, self.key.as_ref()).ok()?;
        Some(str::from_utf8(key.open_in_place(nonce, Aad::empty(), sealed).ok()?).ok()?.into())
    }

    fn sealed(&self, token: &SecretString) -> Result<Vec<u8>, aws_lc_rs::error::Unspecified> {
        let mut sealed = token.expose_secret().as_bytes().to_vec();
        let key = RandomizedNonceKey::new(&AES_256_GCM, self.key.as_ref())?;
        let nonce = key.seal_in_place_append_tag(Aad::empty(), &mut sealed)?;
        Ok([&nonce.as_ref()[..], &sealed].concat())
    }
}

impl HeldToken {
    pub fn read(&mut self) -> Result<Option<SecretString>, Fault> {
        let row = self.database.row("SELECT sealed FROM tokens WHERE name = $1", params![&self.token.name])?;
        Ok(row.and_then(|(sealed,)| self.token.unsealed(sealed)))
    }

    pub fn write(&mut self, token: &SecretString) -> Result<(), Fault> {
        let sealed = self.token.sealed(token).map_err(|error| self.token.store.trouble(error))?;
        let upsert = "INSERT INTO tokens (name, sealed) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET sealed = $2";
        self.database.execute(upsert, params![&self.token.name, &sealed]).map(drop)
    }
}
