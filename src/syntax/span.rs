//! Byte ranges in a source text, and their lines and columns.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A range of bytes, end-exclusive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    /// The empty span at an offset, for insertions.
    pub fn at(offset: usize) -> Self {
        Self::new(offset, offset)
    }

    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }

    pub fn contains(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }
}

/// A place as editors count it: from 1, with columns in UTF-16 units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// Converts between byte offsets and positions in one text.
#[derive(Clone, Debug)]
pub struct LineIndex {
    starts: Vec<usize>,
}

impl LineIndex {
    pub fn new(text: &str) -> Self {
        let after_breaks = text.match_indices('\n').map(|(offset, _)| offset + 1);
        Self { starts: std::iter::once(0).chain(after_breaks).collect() }
    }

    /// The line, from 1, that holds an offset.
    pub fn line(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start <= offset)
    }

    pub fn position(&self, text: &str, offset: usize) -> Position {
        let line = self.line(offset);
        Position { line, column: text[self.starts[line - 1]..offset].encode_utf16().count() + 1 }
    }

    /// The offset of a position, if the text has it.
    pub fn offset(&self, text: &str, position: Position) -> Option<usize> {
        let start = *self.starts.get(position.line.checked_sub(1)?)?;
        let end = self.starts.get(position.line).map_or(text.len(), |next| next - 1);
        let mut column = 1;
        for (offset, character) in text[start..end].char_indices() {
            if column == position.column {
                return Some(start + offset);
            }
            column += character.len_utf16();
        }
        (column == position.column).then_some(end)
    }

    /// A line's text without its line break.
    pub fn line_text<'a>(&self, text: &'a str, line: usize) -> &'a str {
        text[self.starts[line - 1]..].lines().next().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_utf16_units_and_convert_back() {
        let text = "a\r\né😀x\n";
        let lines = LineIndex::new(text);
        let offset = text.find('x').unwrap();
        let position = lines.position(text, offset);
        assert_eq!(position, Position { line: 2, column: 4 });
        assert_eq!(lines.offset(text, position), Some(offset));
        assert_eq!(lines.offset(text, Position { line: 2, column: 9 }), None);
        assert_eq!(lines.line_text(text, 1), "a");
    }
}
