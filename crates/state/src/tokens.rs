//! Keeps a refresh token that the server has rotated.
//!
//! It is sealed with the token that the user gave, which is stored nowhere here. So the file alone is worthless, and a
//! token that the user enters anew takes over by itself.

use std::fs::{self, File};
use std::io::Write;

use aws_lc_rs::aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey};
use aws_lc_rs::hmac;
use pipewright_record::Fault;
use secrecy::{ExposeSecret, SecretString};

use crate::{Journal, StateFolder};

pub struct TokenFile {
    folder: StateFolder,
    name: String,
    key: hmac::Tag,
}

impl Journal {
    /// Previews get one too: a refresh spends the old token whoever asks.
    pub fn token_file(&self, given: &SecretString) -> TokenFile {
        let given = hmac::Key::new(hmac::HMAC_SHA256, given.expose_secret().as_bytes());
        let name = hmac::sign(&given, b"name").as_ref()[..12].iter().map(|byte| format!("{byte:02x}")).collect();
        TokenFile { folder: self.folder.clone(), name, key: hmac::sign(&given, b"key") }
    }
}

impl TokenFile {
    /// Waits until no other process is refreshing this token. Held until the file is dropped.
    pub fn lock(&self) -> Result<File, Fault> {
        let lock = self.folder.open(&format!("{}.lock", self.name))?;
        lock.lock().map(|()| lock).map_err(|error| self.folder.trouble(error))
    }

    pub fn read(&self) -> Option<SecretString> {
        let mut sealed = fs::read(self.folder.file(&format!("{}.token", self.name))).ok()?;
        let (nonce, sealed) = sealed.split_at_mut_checked(NONCE_LEN)?;
        let nonce = Nonce::try_assume_unique_for_key(nonce).ok()?;
        let key = RandomizedNonceKey::new(&AES_256_GCM, self.key.as_ref()).ok()?;
        Some(str::from_utf8(key.open_in_place(nonce, Aad::empty(), sealed).ok()?).ok()?.into())
    }

    pub fn write(&self, token: &SecretString) -> Result<(), Fault> {
        let write = || -> Result<(), Box<dyn std::error::Error>> {
            let mut sealed = token.expose_secret().as_bytes().to_vec();
            let key = RandomizedNonceKey::new(&AES_256_GCM, self.key.as_ref())?;
            let nonce = key.seal_in_place_append_tag(Aad::empty(), &mut sealed)?;
            let mut file = tempfile::NamedTempFile::new_in(self.folder.file(""))?;
            file.write_all(&[&nonce.as_ref()[..], &sealed].concat())?;
            file.as_file().sync_all()?;
            file.persist(self.folder.file(&format!("{}.token", self.name)))?;
            Ok(())
        };
        write().map_err(|error| self.folder.trouble(error))
    }
}
