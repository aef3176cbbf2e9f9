//! Byte offsets to and from the protocol's positions.
//!
//! The protocol counts columns in UTF-16 units and ends a line at a lone CR too. It also counts a byte-order mark in an
//! open document, which the compiler drops.

use lsp_types::Position;

/// Where the lines of one text start.
pub(crate) struct Lines {
    starts: Vec<usize>,
    has_mark: bool,
}

impl Lines {
    /// `has_mark` says whether the editor has a byte-order mark before `text`.
    pub fn of(text: &str, has_mark: bool) -> Lines {
        let breaks = text.match_indices(['\n', '\r']).filter(|&(at, _)| !text[at..].starts_with("\r\n"));
        Lines { starts: [0].into_iter().chain(breaks.map(|(at, _)| at + 1)).collect(), has_mark }
    }

    pub fn position(&self, text: &str, offset: u32) -> Position {
        let offset = text.floor_char_boundary(offset as usize);
        let line = self.starts.partition_point(|&start| start <= offset) - 1;
        let units = text[self.starts[line]..offset].encode_utf16().count() + self.units_before(line);
        Position::new(line as u32, units as u32)
    }

    /// A position beyond its line means the line's end, and one beyond the text means the text's.
    pub fn offset(&self, text: &str, position: Position) -> usize {
        let Some(&start) = self.starts.get(position.line as usize) else { return text.len() };
        let line = text[start..].split(['\n', '\r']).next().unwrap_or_default();
        let mut units = self.units_before(position.line as usize);
        let beyond = line.char_indices().find(|(_, character)| {
            units += character.len_utf16();
            units > position.character as usize
        });
        start + beyond.map_or(line.len(), |(at, _)| at)
    }

    fn units_before(&self, line: usize) -> usize {
        usize::from(self.has_mark && line == 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_utf16_units() {
        let text = "é\r\n😀x\r\n";
        let lines = Lines::of(text, false);
        assert_eq!(lines.position(text, 8), Position::new(1, 2));
        assert_eq!(lines.offset(text, Position::new(1, 2)), 8);
        assert_eq!(lines.offset(text, Position::new(1, 1)), 4, "inside a surrogate pair");
        assert_eq!(lines.offset(text, Position::new(0, 99)), 2, "beyond the line");
        assert_eq!(lines.offset(text, Position::new(99, 0)), 11, "beyond the text");
    }
}
