//! A small file system that can really be filled.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Result, ensure};

/// A tmpfs, unmounted when dropped.
pub struct SmallDisk(PathBuf);

fn run(command: &mut Command) -> Result<()> {
    let output = command.output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(())
}

impl SmallDisk {
    pub fn mount(folder: &Path) -> Result<Self> {
        run(Command::new("mount").args(["-t", "tmpfs", "-o", "size=12m", "tmpfs"]).arg(folder))?;
        Ok(Self(folder.to_owned()))
    }

    /// Takes all the free space but `spare` bytes.
    pub fn fill(&self, spare: usize) -> Result<()> {
        let mut ballast = File::create(self.0.join("ballast"))?;
        let end = io::copy(&mut io::repeat(0).take(1 << 30), &mut ballast);
        ensure!(
            end.is_err_and(|error| error.kind() == io::ErrorKind::StorageFull),
            "it never fills"
        );
        Ok(ballast.set_len(ballast.metadata()?.len().saturating_sub(spare as u64))?)
    }

    /// Also enlarges the disk, since RocksDB goes on only once a whole write buffer would fit.
    pub fn free(&self) -> Result<()> {
        fs::remove_file(self.0.join("ballast"))?;
        run(Command::new("mount").args(["-o", "remount,size=128m"]).arg(&self.0))
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        if let Err(error) = run(Command::new("umount").arg("--lazy").arg(&self.0)) {
            eprintln!("could not unmount {}: {error}", self.0.display());
        }
    }
}
