//! solc's answers, kept by a hash of the compiler and its input.

use std::{
    fs,
    path::{Path, PathBuf},
    time::SystemTime,
};

use alloy_primitives::{B256, Keccak256, keccak256};
use foundry_compilers::solc::Solc;

use super::{Project, write_atomically};

/// The least recently used answers go once all of them pass this size.
const MAX_BYTES: u64 = 256 << 20;

/// A place for one answer. The cache only saves time, so no failure of it is an error.
pub(super) struct CachedBuild(PathBuf);

impl CachedBuild {
    pub fn of(project: &Project, solc: &Solc, input: &str) -> Option<Self> {
        let mut key = Keccak256::new();
        key.update(format!("{} {}\n", solc.solc.display(), solc.version));
        key.update(input);
        Some(Self(project.out_dir("cache/builds").ok()?.join(format!("{:x}", key.finalize()))))
    }

    pub fn read(&self) -> Option<Vec<u8>> {
        let mut contents = fs::read(&self.0).ok()?;
        let output = contents.split_off(contents.len().min(B256::len_bytes()));
        let _ = fs::File::options().write(true).open(&self.0).and_then(|file| file.set_modified(SystemTime::now()));
        (keccak256(&output).as_slice() == contents).then_some(output)
    }

    pub fn write(&self, output: &[u8]) {
        if write_atomically(&self.0, &[keccak256(output).as_slice(), output].concat()).is_ok() {
            self.0.parent().into_iter().for_each(evict);
        }
    }
}

fn evict(folder: &Path) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files: Vec<_> = entries
        .filter_map(|entry| {
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), entry.path()))
        })
        .collect();
    files.sort();
    let mut kept = 0;
    for (_, size, path) in files.into_iter().rev() {
        kept += size;
        if kept > MAX_BYTES {
            let _ = fs::remove_file(path);
        }
    }
}
