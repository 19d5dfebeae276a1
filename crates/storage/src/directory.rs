//! The layout of a store's directory, and its format version.

use std::{
    ffi::OsStr,
    fs::{self, DirBuilder, File},
    io::{ErrorKind, Write},
    os::unix::fs::FileTypeExt,
    path::{self, Path},
};

use crate::{Error, Result, error::at};

/// The version of the directory format that this release reads and writes.
pub const FORMAT_VERSION: u32 = 1;

pub(crate) const FORMAT_FILE: &str = "FORMAT";
pub(crate) const MARKER_FILE: &str = "HEAD";
pub(crate) const DATABASE_FOLDER: &str = "db";
pub(crate) const DERIVED_FOLDER: &str = "derived";
/// Starts the name of the folder of hard links that a backup holds while it copies.
pub(crate) const CHECKPOINT_PREFIX: &str = ".checkpoint-";

/// Checks that `root` is a store that this release can read.
pub(crate) fn check(root: &Path) -> Result<()> {
    let format = match fs::read(root.join(FORMAT_FILE)) {
        Ok(bytes) => bytes,
        Err(_) if is_vacant(root)? => return Err(Error::Missing(root.to_owned())),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Vec::new()
        }
        Err(error) => return Err(at(root)(error)),
    };
    let version = String::from_utf8_lossy(&format)
        .trim_end()
        .strip_prefix("vouchmem ")
        .and_then(|number| number.parse().ok());
    match version {
        Some(FORMAT_VERSION) => Ok(()),
        Some(found) if found > FORMAT_VERSION => {
            Err(Error::NewerFormat { path: root.to_owned(), found })
        }
        _ => Err(Error::NotAStore(root.to_owned())),
    }
}

pub(crate) fn create(root: &Path) -> Result<()> {
    create_private(root)?;
    write_whole(&root.join(FORMAT_FILE), format!("vouchmem {FORMAT_VERSION}\n").as_bytes())?;
    sync(parent(root))
}

/// Whether nothing is at `path`, or only a directory that a person would call empty.
pub(crate) fn is_vacant(path: &Path) -> Result<bool> {
    match fs::read_dir(path) {
        Ok(entries) => Ok(entries.flatten().all(|entry| is_litter(&entry.file_name()))),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(true),
        Err(error) if error.kind() == ErrorKind::NotADirectory => Ok(false),
        Err(error) => Err(at(path)(error)),
    }
}

fn is_litter(name: &OsStr) -> bool {
    name == "lost+found" || name == ".DS_Store" || name.as_encoded_bytes().starts_with(b".tmp")
}

pub(crate) fn check_holds_nothing_else(root: &Path) -> Result<()> {
    for entry in fs::read_dir(root).map_err(at(root))?.flatten() {
        let name = entry.file_name();
        let is_ours = [FORMAT_FILE, MARKER_FILE, DATABASE_FOLDER, DERIVED_FOLDER]
            .iter()
            .any(|ours| name == *ours)
            || name.to_string_lossy().starts_with(CHECKPOINT_PREFIX)
            || entry.file_type().is_ok_and(|kind| kind.is_socket());
        if !is_ours && !is_litter(&name) {
            return Err(Error::ForeignFile(entry.path()));
        }
    }
    Ok(())
}

/// Checks that neither path is inside the other. `destination` need not exist yet.
pub(crate) fn check_apart(source: &Path, destination: &Path) -> Result<()> {
    let source = source.canonicalize().map_err(at(source))?;
    let absolute = path::absolute(destination).map_err(at(destination))?;
    if absolute
        .ancestors()
        .find_map(|above| above.canonicalize().ok())
        .is_some_and(|nearest| nearest.starts_with(&source))
    {
        return Err(Error::Nested(source));
    }
    match destination.canonicalize() {
        Ok(destination) if source.starts_with(&destination) => Err(Error::Nested(destination)),
        _ => Ok(()),
    }
}

/// Removes the links that a killed backup left, which would keep dropped data on the disk.
pub(crate) fn remove_checkpoints(root: &Path) -> Result<()> {
    for entry in fs::read_dir(root).map_err(at(root))?.flatten() {
        if entry.file_name().to_string_lossy().starts_with(CHECKPOINT_PREFIX) {
            fs::remove_dir_all(entry.path()).map_err(at(&entry.path()))?;
        }
    }
    Ok(())
}

/// Makes a folder and its missing parents, durably and for their owner alone.
pub(crate) fn create_private(path: &Path) -> Result<()> {
    let is_missing = |folder: &&Path| !folder.as_os_str().is_empty() && !folder.exists();
    let missing: Vec<_> = path.ancestors().take_while(is_missing).collect();
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).map_err(at(path))?;
    missing.into_iter().try_for_each(|folder| sync(parent(folder)))
}

/// Replaces the file at `path` durably, and whole or not at all.
pub(crate) fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(parent(path)).map_err(at(path))?;
    file.write_all(bytes).and_then(|()| file.as_file().sync_all()).map_err(at(path))?;
    file.persist(path).map_err(|failure| at(path)(failure.error))?;
    sync(parent(path))
}

pub(crate) fn sync(path: &Path) -> Result<()> {
    File::open(path).and_then(|file| file.sync_all()).map_err(at(path))
}

pub(crate) fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
