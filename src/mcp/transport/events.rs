//! The `text/event-stream` format.

use std::io::{BufReader, Read};
use std::time::Duration;

use crate::mcp::lines::{Line, oversized, read_line};
use crate::model::limits::MESSAGE_BYTES;

const DATA: &[u8] = b"data:";

/// How to take a stream up again after it has ended.
pub struct Resume {
    pub last_id: Option<String>,
    pub delay: Duration,
}

impl Default for Resume {
    fn default() -> Self {
        Self { last_id: None, delay: Duration::from_secs(1) }
    }
}

/// Calls `take` with the type and data of each event, until the stream ends or `take` returns false.
pub fn read(stream: impl Read, resume: &mut Resume, mut take: impl FnMut(&str, Vec<u8>) -> bool) -> Result<(), String> {
    let mut stream = BufReader::new(stream);
    let (mut kind, mut data) = (None, Vec::new());
    while let Some(line) = read_line(&mut stream) {
        let mut line = match line {
            Line::Whole(line) if data.len() + line.len() <= MESSAGE_BYTES => line,
            _ => return Err(format!("sent {}", oversized())),
        };
        if line.is_empty() {
            let (kind, data) = (kind.take(), std::mem::take(&mut data));
            if !data.trim_ascii().is_empty() && !take(kind.as_deref().unwrap_or("message"), data) {
                break;
            }
            continue;
        }
        // JSON breaks lines only between tokens, so they join into the one line that stdio needs.
        if line.starts_with(DATA) {
            line.drain(..DATA.len());
            if data.is_empty() {
                data = line
            } else {
                data.append(&mut line)
            }
            continue;
        }
        let mut halves = line.splitn(2, |&byte| byte == b':');
        let (field, value) = (halves.next().unwrap_or_default(), halves.next().unwrap_or_default().trim_ascii());
        let text = || String::from_utf8_lossy(value).into_owned();
        match field {
            b"event" => kind = Some(text()),
            b"id" => resume.last_id = Some(text()).filter(|id| !id.is_empty()),
            b"retry" => resume.delay = text().parse().map_or(resume.delay, Duration::from_millis),
            _ => {}
        }
    }
    Ok(())
}
