//! Users' text in GitHub-flavoured Markdown, where it has to stay text.

use super::text::printable;

/// Prose on one line, fit for a heading or a table cell too. What is `in backticks` stays code.
pub fn text(text: &str) -> String {
    let text = printable(text);
    let parts: Vec<_> = text.split('`').collect();
    if parts.len() % 2 == 0 || text.contains("``") {
        return escape(&text);
    }
    parts.iter().enumerate().map(|(index, part)| if index % 2 == 0 { escape(part) } else { code(part) }).collect()
}

/// Code on one line, fit for a table cell too.
pub fn code(text: &str) -> String {
    let text = printable(text);
    // No code span reads the same inside and outside a table if it has a `|`.
    if text.contains(['`', '|']) || text.trim().is_empty() {
        format!("<code>{}</code>", escape(&text))
    } else {
        format!("`{text}`")
    }
}

/// A fenced block that the lines cannot close.
pub fn block(language: &str, lines: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let body: String = lines.into_iter().map(|line| printable(line.as_ref()) + "\n").collect();
    let longest_run = body.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(longest_run + 1));
    format!("{fence}{language}\n{body}{fence}\n")
}

/// A row of a table, from cells that are Markdown already.
pub fn row(cells: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    cells.into_iter().map(|cell| format!("| {} ", cell.as_ref())).collect::<String>() + "|\n"
}

fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if r"\`*_[]<>&|~#$!".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_in_prose_is_escaped_and_code_is_kept() {
        assert_eq!(text("<b>[a](b)\n`x < 1` *"), r"\<b\>\[a\](b) `x < 1` \*");
        assert_eq!(text("`a || b`"), r"<code>a \|\| b</code>");
        assert_eq!(text("a ` <b>"), r"a \` \<b\>");
        assert_eq!(text("`a``<b>`"), r"\`a\`\`\<b\>\`");
    }

    #[test]
    fn a_fence_is_longer_than_any_in_the_block() {
        assert_eq!(block("diff", ["```"]), "````diff\n```\n````\n");
    }
}
