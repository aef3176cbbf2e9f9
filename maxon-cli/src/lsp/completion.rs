//! Completion of the members after a dot.
//!
//! Text in the middle of typing rarely parses. So the checker is given a repaired copy, in which the selection is a
//! complete call: first within its line, and failing that as a statement of its own.

use std::ops::Range;

use lsp_types::*;
use maxon_sema::index::{Symbol, SymbolKind};
use maxon_syntax::{FileId, SourceMap, Span};

use super::workspace::Workspace;
use super::{analysis, navigation};
use crate::frontend::Front;

const PLACEHOLDER: &str = "member";

pub(crate) fn complete(workspace: &mut Workspace<'_>, params: CompletionParams) -> Option<CompletionResponse> {
    let at = params.text_document_position;
    let mut files = workspace.program_of(&at.text_document.uri)?;
    let index = files.iter().position(|file| file.uri == at.text_document.uri)?;
    let mut original = SourceMap::new();
    let id = original.add_bytes("", &files[index].bytes);
    let text = original[id].text();
    let attempts = repairs(text, files[index].lines(text).offset(text, at.position))?;
    attempts.into_iter().find_map(|(text, cursor)| {
        files[index].bytes = text.into();
        let Front { sources, checked, .. } =
            analysis::check(&files, workspace.options, Some(Span::new(FileId(index as u32), cursor..cursor)));
        let items: Vec<_> = checked.index.members.iter().map(|member| item(&sources, member)).collect();
        (!items.is_empty()).then_some(CompletionResponse::Array(items))
    })
}

/// The texts to try, each with the offset of the selected name. There are none unless a dot precedes the cursor's word.
fn repairs(text: &str, cursor: usize) -> Option<[(String, usize); 2]> {
    let (before, after) = (text[..cursor].trim_end_matches(is_word), text[cursor..].trim_start_matches(is_word));
    let receiver = before.strip_suffix('.')?;
    let line: Range<usize> = before.rfind('\n').map_or(0, |at| at + 1)..after.find('\n').unwrap_or(after.len());
    let call = if after.starts_with('(') { "" } else { "()" };
    let alone = format!("{}_ = {}.", &text[..line.start], trailing_operand(&receiver[line.start..]));
    Some([
        (format!("{before}{PLACEHOLDER}{call}{after}"), before.len()),
        (format!("{alone}{PLACEHOLDER}(){}", &after[line.end..]), alone.len()),
    ])
}

fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// The chain of names, selections and calls that a line ends with.
fn trailing_operand(line: &str) -> &str {
    let mut depth = 0;
    let outside = line.char_indices().rev().find(|&(_, character)| {
        match character {
            ')' | ']' => depth += 1,
            '(' | '[' if depth > 0 => depth -= 1,
            _ => return depth == 0 && character != '.' && !is_word(character),
        }
        false
    });
    &line[outside.map_or(0, |(at, character)| at + character.len_utf8())..]
}

fn item(sources: &SourceMap, member: &Symbol) -> CompletionItem {
    let kind = match member.kind {
        SymbolKind::Function => CompletionItemKind::FUNCTION,
        SymbolKind::Method => CompletionItemKind::METHOD,
        SymbolKind::Type => CompletionItemKind::STRUCT,
        SymbolKind::Interface => CompletionItemKind::INTERFACE,
        SymbolKind::Variable | SymbolKind::Parameter => CompletionItemKind::VARIABLE,
        SymbolKind::Field => CompletionItemKind::FIELD,
        SymbolKind::Case => CompletionItemKind::ENUM_MEMBER,
    };
    let markdown = |value| Documentation::MarkupContent(MarkupContent { kind: MarkupKind::Markdown, value });
    CompletionItem {
        label: member.name.clone(),
        kind: Some(kind),
        detail: navigation::signature(sources, member),
        documentation: navigation::documentation(sources, member).map(markdown),
        ..Default::default()
    }
}
