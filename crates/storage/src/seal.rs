//! The seal: a file outside the directory, with a secret and a lower bound on the log.
//!
//! Every commit signs its head with the secret. Someone who can write the directory but not read
//! the seal can therefore neither forge entries nor go back before the bound.

use std::{
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use vouchmem_types::Digest;

use crate::{Checkpoint, Error, Result, Storage, directory, error::at, head::HeadRecord};

pub(crate) struct Seal {
    pub(crate) path: PathBuf,
    secret: [u8; 32],
    /// Noted in the file, so that one store cannot take the seal of another.
    store: PathBuf,
    /// What the file said at open; `None` for a seal that is being made.
    bound: Option<Checkpoint>,
}

impl Seal {
    pub(crate) fn load(path: &Path, store: &Path, reseal: bool) -> Result<Self> {
        let store = std::path::absolute(store).map_err(at(store))?;
        let mut seal = Self { path: path.to_owned(), store, secret: rand::random(), bound: None };
        let text = match fs::read_to_string(path) {
            Ok(text) => text,
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(seal),
            Err(error) => return Err(at(path)(error)),
        };
        let (text, owner) = text.split_once('\n').unwrap_or((&text, ""));
        let parse = |(secret, bound): (&str, &str)| {
            Some((blake3::Hash::from_hex(secret).ok()?, bound.parse().ok()?))
        };
        // Even a reseal refuses a foreign file, which it would overwrite.
        let (secret, bound) = text
            .strip_prefix("vouchmem seal ")
            .and_then(|rest| rest.split_once(' '))
            .and_then(parse)
            .ok_or_else(|| seal.broken("the file is not a seal, so move it away first"))?;
        if !reseal {
            (seal.secret, seal.bound) = (secret.into(), Some(bound));
        } else if let Ok(owner) = fs::canonicalize(owner.trim_end_matches('\n'))
            && directory::check(&owner).is_ok()
            && seal.store.canonicalize().ok().as_ref() != Some(&owner)
        {
            return Err(Error::SealTaken { seal: seal.path, owner });
        }
        Ok(seal)
    }

    pub(crate) fn is_new(&self) -> bool {
        self.bound.is_none()
    }

    pub(crate) fn sign(&self, head: Checkpoint) -> Digest {
        Digest(
            blake3::keyed_hash(
                &self.secret,
                &[&head.length.to_be_bytes()[..], &head.hash.0].concat(),
            )
            .into(),
        )
    }

    pub(crate) fn save(&self, head: Checkpoint) -> Result<()> {
        let text = format!(
            "vouchmem seal {} {head}\n{}\n",
            blake3::Hash::from(self.secret),
            self.store.display()
        );
        directory::create_private(directory::parent(&self.path))?;
        directory::write_whole(&self.path, text.as_bytes())
    }

    /// Checks that the log, which ends at `last`, is one that this seal signed.
    pub(crate) fn check(
        &self,
        storage: &Storage,
        record: &HeadRecord,
        last: Checkpoint,
    ) -> Result<()> {
        let problem = match self.bound {
            None if last.length == 0 => return Ok(()),
            None => "the seal's file is missing",
            Some(bound) if last.length < bound.length => {
                "the log has been cut short or rolled back"
            }
            Some(bound) if !storage.contains(bound)? => "the log has been rewritten",
            Some(_) if record.head != last || record.signature != Some(self.sign(last)) => {
                "the log has entries that were written without the seal"
            }
            Some(_) => return Ok(()),
        };
        Err(self.broken(problem))
    }

    fn broken(&self, problem: &'static str) -> Error {
        Error::SealBroken { seal: self.path.clone(), problem }
    }
}

impl Storage {
    /// To be called on a break in the chain that the log does not already admit to. Under a seal
    /// that is an error: a further commit would sign entries that nobody has vouched for.
    ///
    /// # Errors
    /// When the store was opened with an existing seal.
    pub fn refuse_break_if_sealed(&self) -> Result<()> {
        match &self.seal {
            Some(seal) if !seal.is_new() => {
                Err(seal.broken("entries of the log have been changed or removed"))
            }
            _ => Ok(()),
        }
    }
}
