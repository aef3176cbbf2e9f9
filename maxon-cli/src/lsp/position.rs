//! Byte offsets to and from the protocol's positions, whose columns count UTF-16 units.

use lsp_types::Position;
use maxon_syntax::SourceFile;

pub(crate) fn at(file: &SourceFile, offset: u32) -> Position {
    let line = file.line(offset) - 1;
    let before =
        &file.text()[file.line_starts()[line as usize] as usize..file.text().floor_char_boundary(offset as usize)];
    Position::new(line, before.encode_utf16().count() as u32)
}

/// A position beyond its line means the line's end, and one beyond the text means the text's.
pub(crate) fn offset(file: &SourceFile, position: Position) -> usize {
    let Some(&start) = file.line_starts().get(position.line as usize) else { return file.text().len() };
    let line = file.text()[start as usize..].lines().next().unwrap_or_default();
    let mut units = 0;
    let beyond = line.char_indices().find(|(_, character)| {
        units += character.len_utf16();
        units > position.character as usize
    });
    start as usize + beyond.map_or(line.len(), |(at, _)| at)
}

#[cfg(test)]
mod tests {
    use maxon_syntax::SourceMap;

    use super::*;

    #[test]
    fn columns_count_utf16_units() {
        let mut sources = SourceMap::new();
        let id = sources.add("a.maxon", "é\r\n😀x\r\n");
        let file = &sources[id];
        assert_eq!(at(file, 8), Position::new(1, 2));
        assert_eq!(offset(file, Position::new(1, 2)), 8);
        assert_eq!(offset(file, Position::new(1, 1)), 4, "inside a surrogate pair");
        assert_eq!(offset(file, Position::new(0, 99)), 2, "beyond the line");
        assert_eq!(offset(file, Position::new(99, 0)), 11, "beyond the text");
    }
}
