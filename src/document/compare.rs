//! What differs between two values.

use std::collections::VecDeque;
use std::ops::Range;

use foldhash::HashMap;
use serde_json::Value;

use crate::model::Digest;

/// Whether two values mean the same, by the rules of [`Digest::of_value`].
pub fn same(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            old.len() == new.len() && old.iter().all(|(key, old)| new.get(key).is_some_and(|new| same(old, new)))
        }
        (Value::Array(old), Value::Array(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| same(old, new))
        }
        (Value::String(_), Value::String(_)) | (Value::Number(_), Value::Number(_)) => {
            old == new || Digest::of_value(old) == Digest::of_value(new)
        }
        _ => old == new,
    }
}

pub fn is_empty(value: &Value) -> bool {
    value.as_object().is_some_and(|fields| fields.is_empty()) || value.as_array().is_some_and(Vec::is_empty)
}

pub fn is_container(value: &Value) -> bool {
    value.is_object() || value.is_array()
}

/// What becomes of a place in an array. The numbers are indexes of the old array.
pub enum Fate<'a> {
    Becomes(usize, &'a Value),
    Goes(usize),
    Comes(&'a Value),
}

/// The steps from `old` to `new`, in order and in linear time. Equal members stay where they are.
pub fn align<'a>(old: &[Value], new: &'a [Value]) -> Vec<Fate<'a>> {
    let head = old.iter().zip(new).take_while(|(old, new)| same(old, new)).count();
    let tails = old[head..].iter().rev().zip(new[head..].iter().rev());
    let tail = tails.take_while(|(old, new)| same(old, new)).count();
    let (old_end, new_end) = (old.len() - tail, new.len() - tail);

    let mut places: HashMap<Digest, VecDeque<usize>> = HashMap::default();
    for (index, member) in old.iter().enumerate().take(old_end).skip(head) {
        places.entry(Digest::of_value(member)).or_default().push_back(index);
    }
    let mut fates = Vec::from_iter(between(0..head, &new[..head]));
    let (mut next_old, mut next_new) = (head, head);
    for (index, member) in new.iter().enumerate().take(new_end).skip(head) {
        let Some(places) = places.get_mut(&Digest::of_value(member)) else { continue };
        let Some(place) = std::iter::from_fn(|| places.pop_front()).find(|&place| place >= next_old) else { continue };
        fates.extend(between(next_old..place, &new[next_new..index]));
        fates.push(Fate::Becomes(place, member));
        (next_old, next_new) = (place + 1, index + 1);
    }
    fates.extend(between(next_old..old_end, &new[next_new..new_end]));
    fates.extend(between(old_end..old.len(), &new[new_end..]));
    fates
}

/// Runs of one length are changed in place, which keeps their layout.
fn between(old: Range<usize>, new: &[Value]) -> Vec<Fate<'_>> {
    if old.len() == new.len() {
        old.zip(new).map(|(index, member)| Fate::Becomes(index, member)).collect()
    } else {
        old.map(Fate::Goes).chain(new.iter().map(Fate::Comes)).collect()
    }
}
