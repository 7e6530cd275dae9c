//! Maps a scanner's spelling of a file to a path of the manifest.

mod mentions;

use std::collections::{BTreeMap, HashMap};
use std::sync::OnceLock;

use percent_encoding::percent_decode;
use scanseal_schemas::RepoPath;
use scanseal_schemas::policy::definition::Spelling;

use self::mentions::Names;
use crate::place::{Extent, Place, is_absolute};

/// Finds the file that a [`Place`] means. It strips only prefixes that name the scope's own folder, and never
/// guesses from the end of a finding's location.
pub struct Locator {
    /// The scope's absolute path, without its first `/` and with a last one.
    root: Vec<u8>,
    /// What relative spellings may start with, longest first: each tail of the root, and Strix's mount.
    prefixes: Vec<Vec<u8>>,
    /// Where Strix's sandbox shows the scope.
    mount: Vec<u8>,
    paths: BTreeMap<Vec<u8>, RepoPath>,
    /// The files whose names are not UTF-8, by what programs print for them.
    mangled: HashMap<Vec<u8>, Vec<RepoPath>>,
    /// Made when a sentence is first searched, which most scans never need.
    names: OnceLock<Names>,
}

impl Locator {
    /// `scope_root` is the absolute path of the folder that the scanner was given.
    pub fn new<'a>(scope_root: &str, paths: impl IntoIterator<Item = &'a RepoPath>) -> Self {
        let root = normal_parts(scope_root.as_bytes()).1;
        let mounted_name = mounted_name(scope_root);
        let mount = format!("workspace/{mounted_name}/").into_bytes();
        let mut prefixes: Vec<_> = (0..root.len()).map(|start| folder(&root[start..])).collect();
        prefixes.extend([mount.clone(), format!("{mounted_name}/").into_bytes()]);
        prefixes.sort_by_key(|prefix| std::cmp::Reverse(prefix.len()));

        let paths: BTreeMap<_, _> = paths.into_iter().map(|path| (path.as_bytes().to_vec(), path.clone())).collect();
        let mut mangled: HashMap<_, Vec<_>> = HashMap::new();
        for path in paths.values() {
            for name in mangled_names(path.as_bytes()) {
                mangled.entry(name.into_bytes()).or_default().push(path.clone());
            }
        }
        Self { root: folder(&root), prefixes, mount, paths, mangled, names: OnceLock::new() }
    }

    /// The file that the place most likely means.
    pub fn locate(&self, place: &Place) -> Option<&RepoPath> {
        let is_plain = place.base.is_none() && !place.spelling.contains(&b'%');
        let exact = is_plain.then(|| self.paths.get(&*place.spelling)).flatten();
        exact.or_else(|| self.files(&self.in_scope(&readings(place))).into_iter().next())
    }

    /// Every file that the place can mean, the likeliest first: for whatever speaks against a change. There are
    /// several when names collide, as `a b.py` and `a%20b.py` do, or when a scanner says that it skipped a folder.
    /// An absolute path outside the scope may have been written from the repository's root, so that is tried last.
    pub fn candidates(&self, place: &Place) -> Vec<&RepoPath> {
        if place.extent == Extent::Sentence {
            return self.mentioned_in(&place.spelling);
        }
        let mut paths = self.possible_paths(place);
        if place.extent == Extent::FileOrSubfolder {
            paths.retain(|path| !path.is_empty());
        }
        let files = self.files(&paths);
        if !files.is_empty() || place.extent == Extent::File {
            return files;
        }
        let below = self.files_below(&paths);
        if !below.is_empty() {
            return below;
        }
        self.ending_with(&place.spelling).unwrap_or_else(|| self.in_a_copy(place))
    }

    /// A scanner may name what it skipped by the path of its own copy, such as `/build/src/a.py`.
    fn in_a_copy(&self, place: &Place) -> Vec<&RepoPath> {
        let readings = readings(place);
        if !self.in_scope(&readings).is_empty() {
            return Vec::new();
        }
        let absolute = readings.iter().filter(|reading| reading.starts_with(b"/"));
        let mut tails =
            absolute.flat_map(|path| (1..path.len()).filter(|&at| path[at - 1] == b'/').map(|at| &path[at..]));
        tails.find_map(|tail| self.paths.get(tail)).into_iter().collect()
    }

    /// The file that the place means beyond doubt: for whatever speaks for a change.
    #[doc(hidden)]
    pub fn certain(&self, place: &Place) -> Option<&RepoPath> {
        let likeliest = self.locate(place)?;
        (self.candidates(place) == [likeliest]).then_some(likeliest)
    }

    fn possible_paths(&self, place: &Place) -> Vec<Vec<u8>> {
        let readings = readings(place);
        let mut paths = self.in_scope(&readings);
        let absolute = readings.iter().filter(|reading| reading.starts_with(b"/"));
        let outside = absolute.filter(|reading| self.exactly(reading).is_none());
        paths.extend(outside.map(|reading| normal_parts(reading).1.join(&b'/')));
        paths
    }

    /// The paths from the scope's folder that these readings give, the likeliest first.
    fn in_scope(&self, readings: &[Vec<u8>]) -> Vec<Vec<u8>> {
        let exact = readings.iter().filter_map(|reading| self.exactly(reading));
        exact.chain(readings.iter().flat_map(|reading| self.without_prefix(reading))).collect()
    }

    /// Relative to the scope, or absolute and inside it.
    fn exactly(&self, reading: &[u8]) -> Option<Vec<u8>> {
        let (climbs, parts) = normal_parts(reading);
        let path = parts.join(&b'/');
        if reading.starts_with(b"/") { below(&self.root, &path) } else { (!climbs).then_some(path) }
    }

    /// Relative to a folder above or beside the scope, or inside Strix's sandbox.
    fn without_prefix(&self, reading: &[u8]) -> Vec<Vec<u8>> {
        let path = normal_parts(reading).1.join(&b'/');
        let prefixes = if reading.starts_with(b"/") { std::slice::from_ref(&self.mount) } else { &self.prefixes };
        prefixes.iter().filter_map(|prefix| below(prefix, &path)).collect()
    }

    fn files(&self, paths: &[Vec<u8>]) -> Vec<&RepoPath> {
        let named = |path| self.paths.get(path).into_iter().chain(self.mangled.get(path).into_iter().flatten());
        distinct(paths.iter().flat_map(named))
    }

    /// An empty path is the scope's own folder.
    fn files_below(&self, folders: &[Vec<u8>]) -> Vec<&RepoPath> {
        distinct(folders.iter().flat_map(|path| {
            let prefix = folder(&normal_parts(path).1);
            let from_prefix = self.paths.range(prefix.clone()..);
            from_prefix.take_while(move |(path, _)| path.starts_with(&prefix)).map(|(_, file)| file)
        }))
    }
}

fn distinct<'a>(files: impl IntoIterator<Item = &'a RepoPath>) -> Vec<&'a RepoPath> {
    let mut seen = std::collections::BTreeSet::new();
    files.into_iter().filter(|file| seen.insert(*file)).collect()
}

/// The rest of a path below a folder that ends in `/`. It is empty for the folder itself.
fn below(folder: &[u8], path: &[u8]) -> Option<Vec<u8>> {
    if folder.strip_suffix(b"/") == Some(path) {
        Some(Vec::new())
    } else {
        path.strip_prefix(folder).map(<[u8]>::to_vec)
    }
}

/// The paths that a place may spell, the likeliest first.
fn readings(place: &Place) -> Vec<Vec<u8>> {
    let spelling = place.spelling.strip_prefix(b"%SRCROOT%/").unwrap_or(&place.spelling);
    let (is_file_uri, literal) = without_file_scheme(spelling);
    let before_fragment = literal.split(|&byte| matches!(byte, b'#' | b'?')).next().unwrap_or_default();
    let mut readings = vec![decoded(literal), literal.to_vec(), decoded(before_fragment)];
    if !is_file_uri && (place.form == Spelling::Path || has_needless_escape(literal)) {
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
    let mut climbs = false;
    let mut parts = Vec::new();
    for part in path.split(|&byte| byte == b'/') {
        match part {
            b"" | b"." => {}
            b".." => climbs |= parts.pop().is_none(),
            _ => parts.push(part),
        }
    }
    (climbs, parts)
}

fn folder(parts: &[&[u8]]) -> Vec<u8> {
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
