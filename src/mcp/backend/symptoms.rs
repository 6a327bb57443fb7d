//! What a server has printed besides its answers, kept in bounded memory to explain a failure.

use std::time::{Duration, Instant};

const KEPT_BYTES: usize = 4096;
const GARBAGE_BYTES: usize = 200;
const SHOWN_LINES: usize = 20;
const FLOOD_WINDOW: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Symptoms {
    /// Apart from the log, which comes in pieces: a line in the middle of a secret would keep it from being masked.
    garbage: Tail,
    log: Tail,
    window: Option<Instant>,
    unasked: usize,
}

/// The end of one stream.
#[derive(Default)]
struct Tail {
    bytes: Vec<u8>,
    is_cut: bool,
}

impl Tail {
    fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
        let excess = self.bytes.len().saturating_sub(KEPT_BYTES);
        self.bytes.drain(..excess);
        self.is_cut |= excess > 0;
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(if self.is_cut { whole_words(&self.bytes).1 } else { &self.bytes }).into_owned()
    }
}

impl Symptoms {
    pub fn note_log(&mut self, output: &[u8]) {
        self.log.push(output);
    }

    pub fn note_garbage(&mut self, line: &[u8]) {
        let start = line.get(..GARBAGE_BYTES).map_or(line, |start| whole_words(start).0);
        if !line.trim_ascii().is_empty() {
            self.garbage.push(&[b"not JSON-RPC: ", start, b"\n"].concat());
        }
    }

    /// Counts a line that answers nothing, and returns how many this window has had.
    pub fn count_unasked(&mut self) -> usize {
        if self.window.is_none_or(|start| start.elapsed() > FLOOD_WINDOW) {
            (self.window, self.unasked) = (Some(Instant::now()), 0);
        }
        self.unasked += 1;
        self.unasked
    }

    pub fn last_output(&self) -> Option<String> {
        let output = self.garbage.text() + &self.log.text();
        let output = output.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "");
        let lines: Vec<_> = output.trim().lines().collect();
        Some(lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n")).filter(|text| !text.is_empty())
    }
}

/// `text` without its last word, and without its first: half of a secret would escape masking.
fn whole_words(text: &[u8]) -> (&[u8], &[u8]) {
    let is_gap = |byte: &u8| byte.is_ascii_whitespace() || *byte == b'"';
    let (first, last) = (text.iter().position(is_gap), text.iter().rposition(is_gap));
    (&text[..last.unwrap_or(0)], &text[first.unwrap_or(text.len())..])
}
