//! Reading lines of a bounded length.

use std::io::{self, BufRead, Read};

use serde::Deserialize;

use super::message::Id;
use crate::model::limits::MESSAGE_BYTES;

const SHORT_BYTES: usize = 256 * 1024;

pub enum Line {
    /// Without its line end.
    Whole(Vec<u8>),
    /// The start of a line that is past the limit. The rest is still unread.
    TooLong(Vec<u8>),
}

/// The next line, or nothing once `input` has ended.
pub fn read_line(input: &mut impl BufRead) -> Option<Line> {
    let mut line = Vec::new();
    input.take(SHORT_BYTES as u64).read_until(b'\n', &mut line).ok().filter(|&count| count > 0)?;
    if line.len() == SHORT_BYTES && !line.ends_with(b"\n") {
        // A block this large comes straight from the system, and so goes back to it when its call is over.
        let rest = MESSAGE_BYTES + 1 - SHORT_BYTES;
        line.reserve_exact(rest);
        input.take(rest as u64).read_until(b'\n', &mut line).ok()?;
        line.shrink_to_fit();
    }
    line.pop_if(|last| *last == b'\n');
    if line.len() > MESSAGE_BYTES {
        return Some(Line::TooLong(line));
    }
    line.pop_if(|last| *last == b'\r');
    Some(Line::Whole(line))
}

/// Completes the sentence "it sent …".
pub fn oversized() -> String {
    format!("a message larger than the limit of {} MiB", MESSAGE_BYTES >> 20)
}

/// Skips the rest of a line that is too long, and finds its id without keeping it in memory.
pub fn skip_line(start: &[u8], input: &mut impl BufRead) -> Option<Id> {
    #[derive(Deserialize)]
    struct Envelope {
        id: Option<Id>,
    }
    let line = io::BufReader::new(start.chain(RestOfLine(&mut *input)));
    let envelope = serde_json::from_reader::<_, Envelope>(line);
    input.skip_until(b'\n').ok()?;
    envelope.ok()?.id
}

struct RestOfLine<R>(R);

impl<R: BufRead> Read for RestOfLine<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut rest = self.0.fill_buf()?.split(|&byte| byte == b'\n').next().unwrap_or_default();
        let count = rest.read(buffer)?;
        self.0.consume(count);
        Ok(count)
    }
}
