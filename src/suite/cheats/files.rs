//! The cheatcodes for files and folders.

use std::{fs, path::Path, time::SystemTime};

use super::{
    disk::{Entry, Use},
    table::prelude::*,
};

/// An error, the path, its depth, whether it is a folder and whether it is a link.
type Listed = (String, String, u64, bool, bool);

pub fn add(vm: &mut Table) {
    vm.on("projectRoot", |cx, ()| give(cx.surroundings().project.root.display().to_string()));
    vm.on("currentFilePath", |cx, ()| give(&cx.session.contract().path));
    let mut on_path = |name: &str, purpose: Use, handler: fn(&mut Cx, &Path) -> Answer| {
        vm.on(name, move |cx, (path,): (String,)| {
            let path = cx.allowed(&path, purpose)?;
            handler(cx, &path)
        });
    };
    on_path("exists", Use::Read, |cx, path| give(cx.is_folder(path)?.is_some()));
    on_path("isDir", Use::Read, |cx, path| give(cx.is_folder(path)? == Some(true)));
    on_path("isFile", Use::Read, |cx, path| give(cx.is_folder(path)? == Some(false)));
    on_path("readFile", Use::Read, |cx, path| give(std::str::from_utf8(&cx.read(path)?)?));
    on_path("readFileBinary", Use::Read, |cx, path| give(cx.read(path)?));
    on_path("readLink", Use::Read, |_, path| give(fs::read_link(path)?.display().to_string()));
    on_path("readLine", Use::Read, read_line);
    on_path("closeFile", Use::Read, close);
    on_path("fsMetadata", Use::Read, metadata);
    on_path("removeFile", Use::Write, |cx, path| {
        require!(cx.is_folder(path)? == Some(false), "there is no file {}", path.display());
        close(cx, path).and_then(|_| cx.put(path, Entry::Removed))
    });
    vm.on("writeFile", |cx, (path, text): (String, String)| write(cx, &path, text.into_bytes().into()));
    vm.on("writeFileBinary", |cx, (path, data): (String, Bytes)| write(cx, &path, data));
    vm.on("writeLine", |cx, (path, line): (String, String)| {
        let path = cx.allowed(&path, Use::Write)?;
        let before = if cx.is_folder(&path)?.is_some() { cx.read(&path)? } else { Bytes::new() };
        cx.write(&path, [&before, line.as_bytes(), b"\n"].concat().into())
    });
    vm.on("copyFile", |cx, (from, to): (String, String)| {
        let contents = cx.allowed(&from, Use::Read).and_then(|from| cx.read(&from))?;
        write(cx, &to, contents.clone()).and(give(contents.len() as u64))
    });
    vm.on("createDir", |cx, (path, recursive): (String, bool)| {
        let path = cx.allowed(&path, Use::Write)?;
        require!(recursive || cx.is_folder(&path)?.is_none(), "{} exists", path.display());
        create_folder(cx, &path, recursive)
    });
    vm.on("removeDir", |cx, (path, recursive): (String, bool)| {
        let path = cx.allowed(&path, Use::Write)?;
        require!(cx.list(&path)?.is_empty() || recursive, "{} is not empty", path.display());
        cx.put(&path, Entry::Removed)
    });
    vm.on("readDir", |cx, (path,)| read_folder(cx, (path, 1, false)));
    vm.on("readDir", |cx, (path, depth)| read_folder(cx, (path, depth, false)));
    vm.on("readDir", read_folder);
}

pub fn write(cx: &mut Cx, path: &str, contents: Bytes) -> Answer {
    let path = cx.allowed(path, Use::Write)?;
    cx.write(&path, contents)
}

fn read_line(cx: &mut Cx, path: &Path) -> Answer {
    let contents = cx.read(path)?;
    let position = cx.cheats().files.edit().positions.entry(path.to_owned()).or_default();
    let line =
        contents.get(*position..).unwrap_or_default().split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
    *position += line.len();
    give(std::str::from_utf8(line)?.lines().next().unwrap_or_default())
}

fn close(cx: &mut Cx, path: &Path) -> Answer {
    cx.cheats().files.edit().positions.remove(path);
    done()
}

fn metadata(cx: &mut Cx, path: &Path) -> Answer {
    cx.session.outside.clock = true;
    let seconds = |time: SystemTime| time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs();
    let (is_folder, length, read_only, times) = match cx.own_entry(path)? {
        Some(Entry::Removed) => return Err(format!("there is no {}", path.display()).into()),
        Some(Entry::Folder) => (true, 0, false, [seconds(SystemTime::now()); 3]),
        Some(Entry::File(contents)) => (false, contents.len() as u64, false, [seconds(SystemTime::now()); 3]),
        None => {
            let real = path.metadata()?;
            let times = [real.modified(), real.accessed(), real.created()].map(|time| time.map_or(0, seconds));
            (real.is_dir(), real.len(), real.permissions().readonly(), times)
        }
    };
    give((is_folder, false, length, read_only, times))
}

fn create_folder(cx: &mut Cx, path: &Path, recursive: bool) -> Answer {
    if let Some(is_folder) = cx.is_folder(path)? {
        require!(is_folder, "{} is a file", path.display());
        return done();
    }
    if let Some(parent) = path.parent().filter(|_| recursive) {
        create_folder(cx, parent, true)?;
    }
    cx.put(path, Entry::Folder)
}

fn read_folder(cx: &mut Cx, (path, depth, follows_links): (String, u64, bool)) -> Answer {
    let (path, mut listed) = (cx.allowed(&path, Use::Read)?, Vec::new());
    walk(cx, &path, 1..=depth, follows_links, &mut listed)?;
    give(listed)
}

fn walk(
    cx: &mut Cx,
    folder: &Path,
    depths: std::ops::RangeInclusive<u64>,
    follows: bool,
    listed: &mut Vec<Listed>,
) -> Answer {
    let (depth, deepest) = depths.into_inner();
    let paths = match cx.list(folder) {
        Err(Stop::Message(why)) => {
            listed.push((why, folder.display().to_string(), depth - 1, false, false));
            return done();
        }
        paths => paths?,
    };
    for path in paths {
        let is_link = path.is_symlink();
        let is_folder = cx.is_folder(&path)? == Some(true) && (follows || !is_link);
        listed.push((String::new(), path.display().to_string(), depth, is_folder, is_link));
        if is_folder && depth < deepest {
            walk(cx, &path, depth + 1..=deepest, follows, listed)?;
        }
    }
    done()
}
