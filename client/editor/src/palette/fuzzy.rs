//! Finding a command by a few of its letters.

/// How well `query` fits `text`, if each of its words has its letters there in order. Letters
/// count for more when they begin a word or follow each other, and a short text beats a long one.
pub fn score(query: &str, text: &str) -> Option<i32> {
    let letters: Vec<_> = text.to_lowercase().chars().collect();
    let query = query.to_lowercase();
    let words = query.split_whitespace().map(|word| best(word, &letters));
    Some(words.sum::<Option<i32>>()? * 16 - letters.len() as i32)
}

fn best(word: &str, letters: &[char]) -> Option<i32> {
    let worth = |at: usize| match at.checked_sub(1) {
        None => 8,
        Some(before) if !letters[before].is_alphanumeric() => 6,
        Some(_) => 0,
    };
    // For each place, the best score of the letters so far if the last of them stands there.
    let mut ends: Vec<Option<i32>> = vec![None; letters.len()];
    for (index, wanted) in word.chars().enumerate() {
        let (mut earlier, mut previous) = ((index == 0).then_some(0), None);
        for (at, end) in ends.iter_mut().enumerate() {
            let reached = earlier.max(previous.map(|score| score + 7));
            let reached = reached.filter(|_| letters[at] == wanted);
            previous = std::mem::replace(end, reached.map(|score| score + worth(at)));
            earlier = earlier.max(previous);
        }
    }
    ends.into_iter().max()?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn initials_runs_and_words_in_any_order_find_a_command() {
        let texts = [
            "Duplicate",
            "Duplicate with children",
            "Delete with children",
            "Undo",
        ];
        let first = |query| {
            let scored = texts.iter().filter_map(|it| Some((score(query, it)?, *it)));
            scored.max().map(|(_, text)| text)
        };
        assert_eq!(first("DUP"), Some("Duplicate"));
        assert_eq!(first("duwc"), Some("Duplicate with children"));
        assert_eq!(first("child del"), Some("Delete with children"));
        assert_eq!(first("u"), Some("Undo"));
        assert_eq!(first("odnu"), None);
    }
}
