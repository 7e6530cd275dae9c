//! What a file's bytes show that its name does not.

use encoding_rs::{Encoding, UTF_8};

const LFS_VERSIONS: [&[u8]; 2] =
    [b"version https://git-lfs.github.com/spec/", b"version https://hawser.github.com/spec/"];
/// Git LFS takes no larger file for a pointer. The other traits are declared within as many bytes, too.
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
}

/// Finds a file's traits while its bytes stream past.
#[derive(Default)]
pub struct TraitFinder {
    start: Vec<u8>,
    size: usize,
    ends_with_return: bool,
    has_bare_return: bool,
}

impl TraitFinder {
    pub fn update(&mut self, bytes: &[u8]) {
        let Some(&last) = bytes.last() else { return };
        self.start.extend(bytes.iter().take(START_BYTES - self.start.len()));
        self.size += bytes.len();
        self.has_bare_return = self.has_bare_return
            || (self.ends_with_return && bytes[0] != b'\n')
            || memchr::memchr_iter(b'\r', bytes).any(|at| bytes.get(at + 1).is_some_and(|&next| next != b'\n'));
        self.ends_with_return = last == b'\r';
    }

    pub fn finish(self) -> ContentTraits {
        let start = self.start.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&self.start);
        let is_binary = start.contains(&0);
        ContentTraits {
            is_lfs_pointer: self.size <= START_BYTES
                && LFS_VERSIONS.iter().any(|version| start.trim_ascii_start().starts_with(version)),
            is_script: start.starts_with(b"#!"),
            is_oddly_encoded: is_wide_text(start)
                || (!is_binary && (self.has_bare_return || declares_escaping_codec(start))),
        }
    }
}

/// Whether only a line feed ends lines. Python also ends one at a lone carriage return and JavaScript at U+2028, so
/// with those a scanner's line number can point at other text than it flagged.
pub fn has_plain_lines(content: &[u8]) -> bool {
    let ends_a_line = |at: usize| matches!(content[at..], [b'\r', ..] | [0xe2, 0x80, 0xa8 | 0xa9, ..]);
    (0..content.len()).all(|at| !ends_a_line(at) || content[at..].starts_with(b"\r\n"))
}

/// A file's text, by its byte-order mark if it has one. Bytes that are not text become U+FFFD.
pub fn lossy_text(content: &[u8]) -> std::borrow::Cow<'_, str> {
    UTF_8.decode(content).0
}

/// UTF-16 or UTF-32. Without a byte-order mark, Latin text has a NUL beside each letter.
fn is_wide_text(start: &[u8]) -> bool {
    let is_letter = |byte: u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    let alternates = |nul: usize| start.chunks_exact(2).take(16).all(|pair| pair[nul] == 0 && is_letter(pair[1 - nul]));
    Encoding::for_bom(start).is_some_and(|(encoding, _)| encoding != UTF_8)
        || start.starts_with(b"\0\0\xfe\xff")
        || (start.len() >= 4 && (alternates(0) || alternates(1)))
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
