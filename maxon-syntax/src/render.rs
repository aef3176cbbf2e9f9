//! Diagnostics as text, for people and for tools.

use std::ops::Range;

use codespan_reporting::diagnostic as report;
use codespan_reporting::files::{Error, Files};
use codespan_reporting::term::termcolor::Buffer;
use codespan_reporting::term::{self, Config};
use serde_json::{Value, json};

use crate::{Diagnostic, FileId, SourceMap, Span};

/// The longest source line that is quoted, in bytes. A diagnostic on a longer one is given in short form.
const LONGEST_QUOTED_LINE: usize = 2000;

/// A way to write diagnostics.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// With the source lines, labels and help.
    #[default]
    Human,
    /// As [`Format::Human`], with terminal colours.
    Colored,
    /// One line each: `error E3142: main.maxon:7:10: message`.
    Short,
    /// One JSON object on each line.
    Json,
}

/// Writes `diagnostics`. Each ends in a newline.
///
/// A span that does not lie in `sources`, as in MIR that was built without any text, is left out.
pub fn render(sources: &SourceMap, diagnostics: &[Diagnostic], format: Format) -> String {
    let one = |diagnostic| {
        let diagnostic = &without_stray_spans(sources, diagnostic);
        match format {
            Format::Human => human(sources, diagnostic, Buffer::no_color()),
            Format::Colored => human(sources, diagnostic, Buffer::ansi()),
            Format::Short => short(sources, diagnostic),
            Format::Json => format!("{}\n", object(sources, diagnostic)),
        }
    };
    diagnostics.iter().map(one).collect()
}

fn without_stray_spans(sources: &SourceMap, diagnostic: &Diagnostic) -> Diagnostic {
    let has_text = |span: &Span| sources.get(span.file).is_some_and(|file| file.text().get(span.range()).is_some());
    let mut shown = diagnostic.clone();
    shown.span = shown.span.filter(has_text);
    shown.labels.retain(|label| has_text(&label.span));
    shown
}

fn short(sources: &SourceMap, diagnostic: &Diagnostic) -> String {
    let place = diagnostic.span.map(|span| {
        let at = sources.location(span);
        format!("{}:{}:{}: ", sources.path(span.file), at.line, at.column)
    });
    let line = format!("error {}: {}{}", diagnostic.code, place.unwrap_or_default(), diagnostic.message);
    line.replace('\n', "\\n") + "\n"
}

fn object(sources: &SourceMap, diagnostic: &Diagnostic) -> Value {
    let place = |span: Span| {
        let (start, end) = (sources.location(span), sources[span.file].location(span.end));
        json!({
            "file": sources.path(span.file),
            "line": start.line, "column": start.column, "endLine": end.line, "endColumn": end.column,
        })
    };
    let labels = diagnostic.labels.iter().map(|label| json!({ "span": place(label.span), "text": label.text }));
    json!({
        "code": diagnostic.code.to_string(),
        "message": diagnostic.message,
        "span": diagnostic.span.map(place),
        "labels": labels.collect::<Vec<_>>(),
        "notes": diagnostic.notes,
        "help": diagnostic.help,
    })
}

fn human(sources: &SourceMap, diagnostic: &Diagnostic, mut buffer: Buffer) -> String {
    let files = Sources(sources);
    // A construct of many lines is shown by its first.
    let first_line = |span: Span| {
        let line = files.line_range(span.file, sources.line(span) as usize - 1).ok()?;
        let text = sources[span.file].text();
        let end = line.start + text[line.clone()].trim_end_matches(['\r', '\n']).len();
        (line.len() <= LONGEST_QUOTED_LINE).then(|| (span.start as usize).min(end)..(span.end as usize).min(end))
    };
    if diagnostic.span.is_some_and(|span| first_line(span).is_none()) {
        return short(sources, diagnostic);
    }
    let primary = diagnostic.span.and_then(|span| Some(report::Label::primary(span.file, first_line(span)?)));
    let secondary = diagnostic.labels.iter().filter_map(|label| {
        Some(report::Label::secondary(label.span.file, first_line(label.span)?).with_message(&label.text))
    });
    let notes = diagnostic.notes.iter().map(|note| format!("note: {note}"));
    let report = report::Diagnostic::error()
        .with_code(diagnostic.code)
        .with_message(&diagnostic.message)
        .with_labels_iter(primary.into_iter().chain(secondary))
        .with_notes_iter(notes.chain(diagnostic.help.iter().map(|help| format!("help: {help}"))));
    match term::emit_to_write_style(&mut buffer, &Config::default(), &files, &report) {
        Ok(()) => String::from_utf8_lossy(buffer.as_slice()).into_owned(),
        Err(_) => short(sources, diagnostic),
    }
}

/// A [`SourceMap`] as codespan-reporting sees it.
struct Sources<'a>(&'a SourceMap);

impl<'a> Files<'a> for Sources<'a> {
    type FileId = FileId;
    type Name = &'a str;
    type Source = &'a str;

    fn name(&self, file: FileId) -> Result<&'a str, Error> {
        Ok(self.0.path(file))
    }

    fn source(&self, file: FileId) -> Result<&'a str, Error> {
        Ok(self.0[file].text())
    }

    fn line_index(&self, file: FileId, offset: usize) -> Result<usize, Error> {
        Ok(self.0[file].line(offset as u32) as usize - 1)
    }

    fn line_range(&self, file: FileId, line: usize) -> Result<Range<usize>, Error> {
        let (starts, text) = (self.0[file].line_starts(), self.0[file].text());
        let start = *starts.get(line).ok_or(Error::LineTooLarge { given: line, max: starts.len() - 1 })?;
        Ok(start as usize..starts.get(line + 1).map_or(text.len(), |&next| next as usize))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Code;

    #[test]
    fn a_span_without_text_is_left_out() {
        let mut sources = SourceMap::new();
        let file = sources.add("a.maxon", "é");
        let plain = Diagnostic::new(Code(8001), None, "odd");
        let strays =
            [Span::new(FileId(7), 0..1), Span::new(file, 1..2), Span::new(file, 0..9), Span { file, start: 2, end: 0 }];
        for span in strays {
            let stray = Diagnostic::new(Code(8001), span, "odd").with_label(span, "here");
            for format in [Format::Human, Format::Colored, Format::Short, Format::Json] {
                let shown = |diagnostic| render(&sources, std::slice::from_ref(diagnostic), format);
                assert_eq!(shown(&stray), shown(&plain));
            }
        }
    }
}
