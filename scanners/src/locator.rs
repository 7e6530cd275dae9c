//! Maps a scanner's spelling of a file to a path of the manifest.

use std::collections::HashMap;

use percent_encoding::percent_decode;
use scanseal_schemas::RepoPath;

use crate::place::{Form, Place, is_absolute};

/// Finds the file that a [`Place`] means. It strips only prefixes that name the scope's own folder, and never
/// guesses from the end of a path.
pub struct Locator {
    /// The parts of the scope's absolute path.
    root: Vec<Vec<u8>>,
    /// What relative spellings may start with, longest first: each tail of the root, and Strix's mount.
    prefixes: Vec<Vec<u8>>,
    /// Where Strix's sandbox shows the scope.
    mount: Vec<u8>,
    paths: HashMap<Vec<u8>, RepoPath>,
}

impl Locator {
    /// `scope_root` is the absolute path of the folder that the scanner was given.
    pub fn new<'a>(scope_root: &str, paths: impl IntoIterator<Item = &'a RepoPath>) -> Self {
        let root: Vec<Vec<u8>> = normal_parts(scope_root.as_bytes()).1.into_iter().map(<[u8]>::to_vec).collect();
        let mounted_name = mounted_name(scope_root);
        let mount = format!("workspace/{mounted_name}/").into_bytes();
        let mut prefixes: Vec<_> = (0..root.len()).map(|start| folder(&root[start..])).collect();
        prefixes.extend([mount.clone(), format!("{mounted_name}/").into_bytes()]);
        prefixes.sort_by_key(|prefix| std::cmp::Reverse(prefix.len()));

        let mut index = HashMap::new();
        for path in paths {
            index.insert(path.as_bytes().to_vec(), path.clone());
            for mangled in mangled_names(path.as_bytes()) {
                index.entry(mangled.into_bytes()).or_insert_with(|| path.clone());
            }
        }
        Self { root, prefixes, mount, paths: index }
    }

    /// The file that the place most likely means.
    pub fn locate(&self, place: &Place) -> Option<&RepoPath> {
        let is_plain = place.base.is_none() && !place.spelling.contains(&b'%');
        let exact = is_plain.then(|| self.paths.get(&*place.spelling)).flatten();
        exact.or_else(|| self.candidates(place).into_iter().next())
    }

    /// Every file that the place can mean, the likeliest first. There are several only when names collide, as
    /// `a b.py` and `a%20b.py` do; a finding should then count against whichever one the change touches.
    pub fn candidates(&self, place: &Place) -> Vec<&RepoPath> {
        let readings = readings(place);
        let exact = readings.iter().filter_map(|reading| self.exactly(reading));
        let stripped = readings.iter().filter_map(|reading| self.without_prefix(reading));
        let mut found = Vec::new();
        for path in exact.chain(stripped) {
            if !found.contains(&path) {
                found.push(path);
            }
        }
        found
    }

    /// Relative to the scope, or absolute and inside it.
    fn exactly(&self, reading: &[u8]) -> Option<&RepoPath> {
        let (climbs, parts) = normal_parts(reading);
        let path = parts.join(&b'/');
        if reading.starts_with(b"/") {
            return self.paths.get(path.strip_prefix(folder(&self.root).as_slice())?);
        }
        self.paths.get(&path).filter(|_| !climbs)
    }

    /// Relative to a folder above or beside the scope, or inside Strix's sandbox.
    fn without_prefix(&self, reading: &[u8]) -> Option<&RepoPath> {
        let path = normal_parts(reading).1.join(&b'/');
        let below = |prefix: &Vec<u8>| self.paths.get(path.strip_prefix(prefix.as_slice())?);
        if reading.starts_with(b"/") { below(&self.mount) } else { self.prefixes.iter().find_map(below) }
    }
}

/// The paths that a place may spell, the likeliest first.
fn readings(place: &Place) -> Vec<Vec<u8>> {
    let spelling = place.spelling.strip_prefix(b"%SRCROOT%/").unwrap_or(&place.spelling);
    let (is_file_uri, literal) = without_file_scheme(spelling);
    let before_fragment = literal.split(|&byte| matches!(byte, b'#' | b'?')).next().unwrap_or_default();
    let mut readings = vec![decoded(literal), literal.to_vec(), decoded(before_fragment)];
    if !is_file_uri && (place.form == Form::Path || has_needless_escape(literal)) {
        readings.swap(0, 1);
    }
    // A backslash is a legal part of a name, so it separates folders only as a second choice.
    let slashed = |path: &Vec<u8>| path.iter().map(|&byte| if byte == b'\\' { b'/' } else { byte }).collect();
    let with_slashes: Vec<Vec<u8>> = readings.iter().filter(|path| path.contains(&b'\\')).map(slashed).collect();
    readings.extend(with_slashes);
    readings.dedup();

    if let Some(base) = place.base.as_ref().filter(|_| !is_absolute(spelling)) {
        let base = without_file_scheme(base).1;
        let under_base = |path: &Vec<u8>| [[&decoded(base), &path[..]].concat(), [base, path].concat()];
        readings = readings.iter().flat_map(under_base).collect();
        readings.dedup();
    }
    readings
}

fn decoded(uri: &[u8]) -> Vec<u8> {
    percent_decode(uri).collect()
}

/// No encoder escapes a letter, a digit or a separator, so such a name really holds its `%`.
fn has_needless_escape(uri: &[u8]) -> bool {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/._-".contains(byte);
    uri.windows(3).any(|escape| escape[0] == b'%' && matches!(&decoded(escape)[..], [byte] if is_plain(byte)))
}

fn without_file_scheme(spelling: &[u8]) -> (bool, &[u8]) {
    let schemes: [(&[u8], usize); 3] = [(b"file://localhost/", 16), (b"file://", 7), (b"file:/", 5)];
    let starts_with = |scheme: &[u8]| spelling.get(..scheme.len()).is_some_and(|at| at.eq_ignore_ascii_case(scheme));
    match schemes.into_iter().find(|(scheme, _)| starts_with(scheme)) {
        Some((_, path_start)) => (true, &spelling[path_start..]),
        None => (false, spelling),
    }
}

/// The parts of a path without `.` and `..`, and whether it climbs above its start.
fn normal_parts(path: &[u8]) -> (bool, Vec<&[u8]>) {
    let (mut climbs, mut parts) = (false, Vec::new());
    for part in path.split(|&byte| byte == b'/') {
        match part {
            b"" | b"." => {}
            b".." => climbs |= parts.pop().is_none(),
            _ => parts.push(part),
        }
    }
    (climbs, parts)
}

fn folder(parts: &[Vec<u8>]) -> Vec<u8> {
    parts.iter().flat_map(|part| part.iter().chain(b"/")).copied().collect()
}

/// Strix mounts a folder under its base name, with unusual characters replaced.
fn mounted_name(scope_root: &str) -> String {
    let name = scope_root.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    name.replace(|character: char| !character.is_ascii_alphanumeric() && !"._-".contains(character), "-")
}

/// What Rust and Go programs print for a name that is not UTF-8. Go replaces each byte, Rust each sequence.
fn mangled_names(name: &[u8]) -> Vec<String> {
    if str::from_utf8(name).is_ok() {
        return Vec::new();
    }
    let by_byte = name.utf8_chunks().map(|chunk| chunk.valid().to_owned() + &"\u{fffd}".repeat(chunk.invalid().len()));
    vec![String::from_utf8_lossy(name).into_owned(), by_byte.collect()]
}
