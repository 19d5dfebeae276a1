//! Where the socket lies, and who may be at its other end.

use std::{
    fs, io,
    os::unix::{
        fs::{MetadataExt, PermissionsExt, symlink},
        net::{SocketAddr, UnixListener, UnixStream},
    },
    path::{self, Path, PathBuf},
};

use nix::unistd::{Uid, geteuid};

const FILE_NAME: &str = "socket";

pub(crate) fn path(directory: &Path) -> PathBuf {
    directory.join(FILE_NAME)
}

pub(crate) fn connect(directory: &Path) -> io::Result<UnixStream> {
    by_short_path(directory, |path| UnixStream::connect(path))
}

/// Only the process that has the store's lock calls this, so a socket that nobody answers is stale.
pub(crate) fn listen(directory: &Path) -> io::Result<UnixListener> {
    if connect(directory).is_err_and(|error| error.kind() == io::ErrorKind::ConnectionRefused) {
        fs::remove_file(path(directory))?;
    }
    let listener = by_short_path(directory, |path| UnixListener::bind(path))?;
    // Whoever connects before this still has to pass `is_operator`.
    fs::set_permissions(path(directory), fs::Permissions::from_mode(0o600))?;
    Ok(listener)
}

/// A socket's address holds about 100 bytes, so a longer path is reached through a link.
fn by_short_path<T>(directory: &Path, open: impl Fn(&Path) -> io::Result<T>) -> io::Result<T> {
    if SocketAddr::from_pathname(path(directory)).is_ok() {
        return open(&path(directory));
    }
    let private = fs::Permissions::from_mode(0o700);
    let folder = tempfile::Builder::new().permissions(private).tempdir_in("/tmp")?;
    let link = folder.path().join("store");
    symlink(path::absolute(directory)?, &link)?;
    open(&path(&link))
}

/// Whether the other end runs as this user, as root, or as the owner of `owned`.
pub(crate) fn is_operator(stream: &UnixStream, owned: &Path) -> io::Result<bool> {
    let peer = peer(stream)?;
    Ok(peer == geteuid() || peer.is_root() || peer.as_raw() == fs::metadata(owned)?.uid())
}

#[cfg(any(target_os = "linux", target_os = "android"))]
fn peer(stream: &UnixStream) -> io::Result<Uid> {
    use nix::sys::socket::{getsockopt, sockopt::PeerCredentials};

    Ok(getsockopt(stream, PeerCredentials)?.uid().into())
}

#[cfg(not(any(target_os = "linux", target_os = "android")))]
fn peer(stream: &UnixStream) -> io::Result<Uid> {
    Ok(nix::unistd::getpeereid(stream)?.0)
}
