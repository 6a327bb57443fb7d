//! The two versions in a text with git's conflict markers.

/// Ours and theirs, each with the lines that they share. Nothing unless the markers are there, and in order.
pub fn sides(text: &str) -> Option<[String; 2]> {
    if !text.contains("<<<<<<<") {
        return None;
    }
    let mut sides = [String::new(), String::new()];
    // The last marker, and how long each is: git makes them longer for the outer of nested conflicts.
    let (mut after, mut length) = (b'>', 0);
    for line in text.split_inclusive('\n') {
        let first = line.as_bytes()[0];
        let run = line.bytes().take_while(|&byte| byte == first).count();
        let is_marker =
            b"<|=>".contains(&first) && run >= 7 && line[run..].chars().next().is_none_or(char::is_whitespace);
        match (after, first) {
            (b'>', b'<') if is_marker => (after, length) = (first, run),
            (b'<', b'|' | b'=') | (b'|', b'=') | (b'=', b'>') if is_marker && run == length => after = first,
            (b'>', _) => sides.iter_mut().for_each(|side| side.push_str(line)),
            (b'<', _) => sides[0].push_str(line),
            (b'=', _) => sides[1].push_str(line),
            _ => {}
        }
    }
    (after == b'>' && length > 0).then_some(sides)
}
