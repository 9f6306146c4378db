//! Entries that hold many edits, written and read without all of those in memory.

use jarvig_world::{Counters, Edit};

use super::codec::{Malformed, Stored};
use super::{Entry, StepRecord};

/// The tags of the two entries that end in a list of edits.
const STEP: u8 = 1;
const CONTENT: u8 = 5;
/// So few edits that the allocator gives each piece the blocks of the last, which are in the
/// processor's cache.
const PIECE: usize = 4;

impl Entry {
    /// Like [`Self::decode_all`], in memory that does not grow with an entry: after its first few
    /// edits, the others follow as [`Entry::Content`].
    pub fn decode_in_pieces(mut bytes: &[u8]) -> impl Iterator<Item = Result<Self, Malformed>> {
        let (mut counters, mut left) = (Counters::default(), 0);
        std::iter::from_fn(move || {
            if bytes.is_empty() && left == 0 {
                return None;
            }
            let mut next = || {
                let mut step = None;
                if left == 0 {
                    match bytes {
                        [STEP, rest @ ..] => {
                            bytes = rest;
                            counters = step.insert(StepRecord::take_head(&mut bytes)?).counters;
                        }
                        [CONTENT, rest @ ..] => {
                            bytes = rest;
                            counters = Stored::take(&mut bytes)?;
                        }
                        _ => return Self::take(&mut bytes),
                    }
                    left = usize::take(&mut bytes)?;
                }
                let edits = (0..left.min(PIECE)).map(|_| Edit::take(&mut bytes));
                let edits: Vec<_> = edits.collect::<Result<_, _>>()?;
                left -= edits.len();
                Ok(match step {
                    Some(head) => Self::Step(StepRecord { edits, ..head }),
                    None => Self::Content(counters, edits),
                })
            };
            Some(next().inspect_err(|_| (bytes, left) = (&[], 0)))
        })
    }

    /// Encodes an [`Entry::Content`] with one edit in memory at a time.
    pub fn encode_content(
        counters: Counters,
        edits: impl Iterator<Item = Edit>,
        out: &mut Vec<u8>,
    ) {
        let mut list = Vec::new();
        let count = edits.inspect(|edit| edit.put(&mut list)).count();
        out.push(CONTENT);
        counters.put(out);
        count.put(out);
        out.extend(list);
    }
}

impl StepRecord {
    /// All that comes before the edits.
    fn take_head(input: &mut &[u8]) -> Result<Self, Malformed> {
        Ok(Self {
            author: Stored::take(input)?,
            tool: Stored::take(input)?,
            time: Stored::take(input)?,
            label: Stored::take(input)?,
            below: Stored::take(input)?,
            counters: Stored::take(input)?,
            edits: Vec::new(),
        })
    }
}

#[cfg(test)]
mod tests {
    use jarvig_world::Template;

    use super::*;

    fn encoded(entry: &Entry) -> Vec<u8> {
        let mut bytes = Vec::new();
        entry.encode_into(&mut bytes);
        bytes
    }

    #[test]
    fn a_step_in_pieces_is_the_step_and_any_part_of_it_is_an_error() {
        let batch = crate::store::first_batch(Template::Bootstrap, [1; 32], 7).unwrap();
        let step = Entry::steps(&batch).unwrap().remove(0);
        let mut content = Vec::new();
        Entry::encode_content(step.counters, step.edits.iter().cloned(), &mut content);
        assert_eq!(content, encoded(&Entry::Content(step.counters, step.edits)));

        let batch = [batch, encoded(&Entry::End(3)), content].concat();
        let mut joined = Vec::new();
        for piece in Entry::decode_in_pieces(&batch) {
            match (piece.unwrap(), joined.last_mut()) {
                (
                    Entry::Content(found, more),
                    Some(
                        Entry::Step(StepRecord {
                            counters, edits, ..
                        })
                        | Entry::Content(counters, edits),
                    ),
                ) => {
                    assert!(found == *counters && more.len() <= PIECE);
                    edits.extend(more);
                }
                (entry, _) => joined.push(entry),
            }
        }
        assert!(joined.into_iter().map(Ok).eq(Entry::decode_all(&batch)));
        for part in (0..batch.len()).map(|end| &batch[..end]) {
            let is_sound = Entry::decode_in_pieces(part).all(|it| it.is_ok());
            assert_eq!(is_sound, Entry::decode_all(part).all(|it| it.is_ok()));
        }
    }
}
