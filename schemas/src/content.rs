//! What a file's bytes show that its name does not.

use encoding_rs::UTF_8;

const LFS_VERSIONS: [&str; 3] = [
    "version https://git-lfs.github.com/spec/",
    "version https://hawser.github.com/spec/",
    "version http://git-media.io/v/2",
];
/// Git LFS reads no more of a pointer. The other traits are declared within as many bytes, too.
const START_BYTES: usize = 1024;
/// Encodings in which plain ASCII can spell other characters, and so hide code from a scanner that assumes UTF-8.
const ESCAPING_CODECS: [&str; 6] = ["utf7", "u7", "unicodeescape", "rawunicodeescape", "punycode", "idna"];

/// What is special about a file's content.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ContentTraits {
    /// It stands for a file in Git LFS, whose content git does not have.
    pub is_lfs_pointer: bool,
    /// It starts with `#!`.
    pub is_script: bool,
    /// It is text that scanners are known to misread: UTF-16, UTF-32, bare carriage returns, or a declared UTF-7.
    pub is_oddly_encoded: bool,
    /// The oddness may lie in one line, so a scanner can miss that line and still report a probe at the end.
    pub can_hide_code: bool,
}

/// Finds a file's traits while its bytes stream past.
#[derive(Default)]
pub struct TraitFinder {
    start: Vec<u8>,
    size: usize,
    ends_with_return: bool,
    has_bare_return: bool,
    has_line_feed: bool,
}

impl TraitFinder {
    pub fn update(&mut self, bytes: &[u8]) {
        let Some(&last) = bytes.last() else { return };
        self.start.extend(bytes.iter().take(START_BYTES - self.start.len()));
        self.size += bytes.len();
        self.has_bare_return = self.has_bare_return
            || (self.ends_with_return && bytes[0] != b'\n')
            || memchr::memchr_iter(b'\r', bytes).any(|at| bytes.get(at + 1).is_some_and(|&next| next != b'\n'));
        self.has_line_feed = self.has_line_feed || bytes.contains(&b'\n');
        self.ends_with_return = last == b'\r';
    }

    pub fn finish(self) -> ContentTraits {
        let start = self.start.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&self.start);
        let is_binary = start.contains(&0);
        let can_hide_code =
            !is_binary && ((self.has_bare_return && self.has_line_feed) || declares_escaping_codec(start));
        ContentTraits {
            is_lfs_pointer: is_lfs_pointer(start, self.size),
            is_script: start.starts_with(b"#!"),
            is_oddly_encoded: WideText::of(start).is_some() || can_hide_code || (!is_binary && self.has_bare_return),
            can_hide_code,
        }
    }
}

/// Git LFS skips white space and the lines of extensions. It takes a longer file too, if all that it reads is a pointer's
/// version, id and size.
fn is_lfs_pointer(start: &[u8], size: usize) -> bool {
    if memchr::memmem::find(start, b"version http").is_none() {
        return false;
    }
    let text = String::from_utf8_lossy(start);
    let mut lines = text.trim().lines().filter(|line| !line.is_empty() && !line.starts_with("ext-"));
    lines.next().is_some_and(|first| LFS_VERSIONS.iter().any(|version| first.starts_with(version)))
        && (size <= START_BYTES || lines.count() == 2)
}

/// Whether only a line feed ends lines. Python also ends one at a lone carriage return and JavaScript at U+2028, so
/// with those a scanner's line number can point at other text than it flagged.
pub fn has_plain_lines(content: &[u8]) -> bool {
    let ends_a_line = |at: usize| matches!(content[at..], [b'\r', ..] | [0xe2, 0x80, 0xa8 | 0xa9, ..]);
    memchr::memchr2_iter(b'\r', 0xe2, content).all(|at| !ends_a_line(at) || content[at..].starts_with(b"\r\n"))
}

/// A file's text, in UTF-8, UTF-16 or UTF-32. Bytes that are not text become U+FFFD.
pub fn lossy_text(content: &[u8]) -> std::borrow::Cow<'_, str> {
    match WideText::of(content) {
        Some(wide) => wide.decode(content).into(),
        None => UTF_8.decode(content).0,
    }
}

/// The bytes of some text in the encoding of a file.
pub fn encode_like(content: &[u8], text: &str) -> Vec<u8> {
    WideText::of(content).map_or_else(|| text.into(), |wide| wide.encode(text))
}

/// UTF-16 or UTF-32.
#[derive(Clone, Copy)]
struct WideText {
    unit_bytes: usize,
    is_big_endian: bool,
}

impl WideText {
    /// By the byte-order mark. Without one, Latin text has NULs beside most letters.
    fn of(content: &[u8]) -> Option<Self> {
        let all = [(4, false), (4, true), (2, false), (2, true)];
        all.into_iter().map(|(unit_bytes, is_big_endian)| Self { unit_bytes, is_big_endian }).find(|wide| {
            let units: Vec<_> = wide.units(content).take(16).collect();
            let is_letter = |&&unit: &&u32| {
                u8::try_from(unit).is_ok_and(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace())
            };
            let letters = units.iter().filter(is_letter).count();
            let has_no_controls = units.iter().all(|unit| (9..=0x10_ffff).contains(unit));
            units.first() == Some(&0xfeff) || (letters >= 2 && letters * 2 > units.len() && has_no_controls)
        })
    }

    fn units(self, content: &[u8]) -> impl Iterator<Item = u32> {
        let append = |value: u32, &byte: &u8| value << 8 | u32::from(byte);
        content.chunks_exact(self.unit_bytes).map(move |unit| match self.is_big_endian {
            true => unit.iter().fold(0, append),
            false => unit.iter().rfold(0, append),
        })
    }

    fn decode(self, content: &[u8]) -> String {
        let characters = self.units(content).filter(|&unit| unit != 0xfeff);
        characters.map(|unit| char::from_u32(unit).unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
    }

    fn encode(self, text: &str) -> Vec<u8> {
        match (self.unit_bytes, self.is_big_endian) {
            (2, true) => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            (2, false) => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            (_, true) => text.chars().map(u32::from).flat_map(u32::to_be_bytes).collect(),
            (_, false) => text.chars().map(u32::from).flat_map(u32::to_le_bytes).collect(),
        }
    }
}

/// Python and Ruby obey `coding: NAME` in a comment on the first two lines.
fn declares_escaping_codec(start: &[u8]) -> bool {
    let comments = start.split(|&byte| byte == b'\n').take(2).filter(|line| line.trim_ascii_start().starts_with(b"#"));
    comments.map(|line| String::from_utf8_lossy(line).to_lowercase().replace(['-', '_'], "")).any(|line| {
        let mut names = line.split("coding").skip(1).map(|rest| rest.trim_start_matches([':', '=', ' ', '\t']));
        names.any(|name| ESCAPING_CODECS.iter().any(|codec| name.starts_with(codec)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The same whether the bytes come whole or one at a time.
    fn traits(bytes: &[u8]) -> ContentTraits {
        let [whole, by_byte] = [bytes.len(), 1].map(|size| {
            let mut finder = TraitFinder::default();
            bytes.chunks(size).for_each(|chunk| finder.update(chunk));
            finder.finish()
        });
        assert_eq!(whole, by_byte);
        whole
    }

    #[test]
    fn odd_encodings_are_told_from_ordinary_and_binary_files() {
        let odd: [&[u8]; 6] = [
            b"\xff\xfea\0",
            b"a\0=\x001\0\n\0",
            b"\0a\0=",
            b"a\rb\n",
            b"# -*- coding: UTF-7 -*-\n",
            b"#!/x\n#coding=unicode_escape",
        ];
        odd.iter().for_each(|bytes| assert!(traits(bytes).is_oddly_encoded, "{bytes:?}"));
        let plain: [&[u8]; 5] =
            [b"a\r\nb\r\n", b"\xef\xbb\xbfa\n", b"\x89PNG\0\0\rx", b"# coding: utf-8\n", b"x = 'coding: utf-7'"];
        plain.iter().for_each(|bytes| assert!(!traits(bytes).is_oddly_encoded, "{bytes:?}"));
    }

    #[test]
    fn a_pointer_is_short_and_starts_with_its_version() {
        let pointer = "version https://git-lfs.github.com/spec/v1\r\noid sha256:00\r\nsize 1\r\n";
        assert!(traits(pointer.as_bytes()).is_lfs_pointer);
        assert!(!traits(format!("# {pointer}").as_bytes()).is_lfs_pointer);
        assert!(!traits(pointer.repeat(20).as_bytes()).is_lfs_pointer);
        assert!(traits(b"\xef\xbb\xbf#!/bin/sh").is_script && !traits(b" #!").is_script);
    }
}
