//! Watches JSON on its way to the parser, for the limits that the parser cannot enforce.

use std::io::{self, Read};

use scanseal_schemas::limits;

/// The parser does not count levels inside values that it skips.
const MAX_DEPTH: usize = 128;
/// The parser holds a whole string or number before anyone can pay for it.
const MAX_TOKEN_BYTES: u64 = 16 << 20;
const OUTLINE_MEMBERS: usize = 64;
const OUTLINE_TEXT_BYTES: usize = 256;

/// The first keys of a file's outermost object, each with its value if that is a string.
#[derive(Default)]
pub(crate) struct Outline(Vec<(String, Option<String>)>);

impl Outline {
    pub(crate) fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(key, _)| key.as_str())
    }

    pub(crate) fn text(&self, key: &str) -> Option<&str> {
        self.0.iter().find(|(own, _)| own == key)?.1.as_deref()
    }
}

pub(super) struct Guard<R> {
    inner: R,
    depth: usize,
    state: State,
    token_bytes: u64,
    /// The start of the latest string at the outermost level.
    outer_text: Vec<u8>,
    /// Whether a key of the outline is waiting for its value.
    is_after_key: bool,
    pub(super) outline: Outline,
}

#[derive(Clone, Copy)]
enum State {
    Structure,
    String,
    Escape,
}

impl<R> Guard<R> {
    pub(super) fn new(inner: R) -> Self {
        Self {
            inner,
            depth: 0,
            state: State::Structure,
            token_bytes: 0,
            outer_text: Vec::new(),
            is_after_key: false,
            outline: Outline::default(),
        }
    }

    fn in_structure(&mut self, byte: u8) -> io::Result<()> {
        if !byte.is_ascii_digit() {
            self.token_bytes = 0;
        }
        match byte {
            b'"' => {
                self.state = State::String;
                self.outer_text.clear();
            }
            b'[' | b'{' if self.depth == MAX_DEPTH => {
                return Err(io::Error::other(format!("it is nested deeper than the limit of {MAX_DEPTH}")));
            }
            b'[' | b'{' => self.depth += 1,
            b']' | b'}' => self.depth = self.depth.saturating_sub(1),
            b':' if self.depth == 1 && self.outline.0.len() < OUTLINE_MEMBERS => {
                self.outline.0.push((String::from_utf8_lossy(&self.outer_text).into_owned(), None));
                self.is_after_key = true;
            }
            b',' => self.is_after_key = false,
            _ => {}
        }
        Ok(())
    }

    fn end_string(&mut self) {
        self.state = State::Structure;
        if self.depth == 1
            && self.is_after_key
            && let Some((_, value)) = self.outline.0.last_mut()
        {
            *value = Some(String::from_utf8_lossy(&self.outer_text).into_owned());
        }
    }
}

impl<R: Read> Read for Guard<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        for &byte in &buffer[..count] {
            self.token_bytes += 1;
            match (self.state, byte) {
                (State::Structure, _) => self.in_structure(byte)?,
                (State::Escape, _) => self.state = State::String,
                (State::String, b'"') => self.end_string(),
                (State::String, b'\\') => self.state = State::Escape,
                (State::String, _) if self.depth == 1 && self.outer_text.len() < OUTLINE_TEXT_BYTES => {
                    self.outer_text.push(byte);
                }
                (State::String, _) => {}
            }
            if self.token_bytes > MAX_TOKEN_BYTES {
                let limit = limits::describe(MAX_TOKEN_BYTES);
                return Err(io::Error::other(format!("a string or a number in it is over the limit of {limit}")));
            }
        }
        Ok(count)
    }
}
