//! Attesting keys, and declaring them volatile.

use vouchmem_types::event::{Attest, Volatile};

use crate::{Error, Result, Store, api::namespace, engine::Durability, limits};

impl Store {
    /// Vouches for the present value of a key in the default namespace. From now on, a version
    /// that says anything else is held, and only the operator can delete the key.
    ///
    /// # Errors
    /// When the key has no value.
    pub fn attest(&self, key: &str) -> Result<()> {
        self.attest_in(namespace::DEFAULT, key)
    }

    /// [`attest`](Self::attest), for a key in any namespace.
    ///
    /// # Errors
    /// When the key has no value.
    pub fn attest_in(&self, namespace: &str, key: &str) -> Result<()> {
        self.engine.commit(Durability::Synced, |commit| {
            let state = commit.state();
            let head = state
                .namespace_named(namespace)
                .and_then(|namespace| state.keys[state.key_named(namespace, key)?.0].head);
            let record = head
                .filter(|&head| state.row(head).is_live())
                .ok_or_else(|| Error::NotFound(key.into()))?;
            commit.push(Attest { record })
        })
    }

    /// Declares a key to be scratch state, which may change freely, or takes that back. A key
    /// that ends in `/` stands for all keys with that prefix. Tiers and attestation still hold.
    ///
    /// # Errors
    /// When the namespace or the key is malformed.
    pub fn set_volatile(&self, namespace: &str, key: &str, volatile: bool) -> Result<()> {
        namespace::check(namespace)?;
        limits::check_name("key", key)?;
        self.engine.commit(Durability::Synced, |commit| {
            let namespace = commit.namespace(namespace)?;
            let key = commit.key(namespace, key)?;
            if commit.state().keys[key.0].volatile == volatile {
                Ok(())
            } else {
                commit.push(Volatile { key, volatile })
            }
        })
    }
}
