//! A file of records that are appended one by one, so that a crash loses none that were written.
//!
//! It only saves time, so no failure of it is an error: a line that is cut short or changed is passed over.

use std::{
    collections::HashMap,
    fs::{self, File},
    io::Write,
    path::Path,
};

use alloy_primitives::{hex, keccak256};

use crate::project::write_atomically;

/// Past this size the file is cut to half of it, the newest records.
const MAX_BYTES: usize = 64 << 20;

#[derive(Default)]
pub struct Journal {
    /// Those of earlier runs, by key, the oldest first.
    records: HashMap<String, Vec<String>>,
    file: Option<File>,
}

impl Journal {
    pub fn open(path: &Path, read: bool) -> Self {
        let mut bytes = fs::read(path).unwrap_or_default();
        if bytes.len() > MAX_BYTES {
            bytes.drain(..bytes.len() - MAX_BYTES / 2);
            let _ = write_atomically(path, &bytes);
        }
        let mut records = HashMap::<_, Vec<_>>::new();
        for line in String::from_utf8_lossy(&bytes).lines().filter(|_| read) {
            if let Some((key, record)) = line.split_once(' ') {
                records.entry(key.to_owned()).or_default().push(record.to_owned());
            }
        }
        Self { records, file: File::options().create(true).append(true).open(path).ok() }
    }

    /// The records under a key, the newest first.
    pub fn get(&self, key: &str) -> impl Iterator<Item = &str> {
        let lines = self.records.get(key).into_iter().flatten().rev();
        lines
            .filter_map(|line| line.split_once(' '))
            .filter(move |(sum, text)| *sum == checksum(key, text))
            .map(|(_, text)| text)
    }

    /// One write, which other processes' writes do not split. The line before it may lack its end.
    pub fn append(&self, key: &str, record: &str) {
        if let Some(mut file) = self.file.as_ref() {
            let _ = file.write_all(format!("\n{key} {} {record}", checksum(key, record)).as_bytes());
        }
    }
}

fn checksum(key: &str, record: &str) -> String {
    hex::encode(&keccak256([key, record].concat())[..8])
}
