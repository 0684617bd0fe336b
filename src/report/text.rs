//! Wording, and making users' text safe to show.

/// Text for one line of a terminal. What would move the cursor, restyle or reorder the line is spelled out.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\t' | '\n' => shown.push(' '),
            '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => shown.extend(character.escape_default()),
            _ if character.is_control() => shown.extend(character.escape_default()),
            _ => shown.push(character),
        }
    }
    shown
}

/// At most `limit` characters, the last of them `…` if there were more.
pub fn clip_end(text: &str, limit: usize) -> String {
    match text.chars().nth(limit) {
        Some(_) => text.chars().take(limit - 1).chain(['…']).collect(),
        None => text.to_owned(),
    }
}

/// At most `limit` characters, the first of them `…` if there were more.
pub fn clip_start(text: &str, limit: usize) -> String {
    match text.chars().count().saturating_sub(limit) {
        0 => text.to_owned(),
        excess => std::iter::once('…').chain(text.chars().skip(excess + 1)).collect(),
    }
}

/// Such as "1 mutant" or "2 mutants".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_spelled_out() {
        assert_eq!(printable("é\x1b[2J\u{9b}\r\t\u{202e}"), r"é\u{1b}[2J\u{9b}\r \u{202e}");
    }

    #[test]
    fn clipping_counts_characters() {
        assert_eq!([clip_end("ééé", 3), clip_end("éééa", 3), clip_start("aééé", 3)], ["ééé", "éé…", "…éé"]);
    }
}
